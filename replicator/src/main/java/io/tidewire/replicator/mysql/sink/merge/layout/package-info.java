/** Works out the definition of a merged table from those of its shards, and the DDL that leads there. It talks to no server. */
package io.tidewire.replicator.mysql.sink.merge.layout;
