/** A task's state, in a compacted topic. */
package io.tidewire.replicator.kafka.state;
