/** Tables that a DBA has made on the target. */
package io.tidewire.replicator.mysql.sink.design;
