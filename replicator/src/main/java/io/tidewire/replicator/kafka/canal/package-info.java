/** Canal's flat message. */
package io.tidewire.replicator.kafka.canal;
