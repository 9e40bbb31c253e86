/** Evaluates a --where on the binlog's rows, with the result that the source gives for the same rows in a query. */
package io.tidewire.replicator.mysql.source.filter;
