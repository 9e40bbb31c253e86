/** Merges shards into one table, which several tasks may share. They agree through the tidewire database alone. */
package io.tidewire.replicator.mysql.sink.merge;
