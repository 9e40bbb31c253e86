/** The switch of live applications between source and target, and the part that a proxy plays in it. */
package io.tidewire.replicator.migration.switchover;
