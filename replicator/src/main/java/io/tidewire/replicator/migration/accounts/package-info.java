/** The SQL that makes the source's accounts on TiDB. */
package io.tidewire.replicator.migration.accounts;
