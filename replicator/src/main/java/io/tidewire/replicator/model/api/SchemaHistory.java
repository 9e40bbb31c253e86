package io.tidewire.replicator.model.api;

import io.tidewire.replicator.model.rules.Ignore;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;

/** The source's tables as they were at the task's position in the binlog. Names here are the source's. */
public interface SchemaHistory {
    /** Whether the task applies this kind of change to the table. Other changes need no decoding. */
    boolean wants(TableName table, Ignore.Event event);

    /** Stops the task if it has no such table. */
    Table schemaOf(TableName table);

    /** A counter that changes whenever an earlier answer of this interface may have become invalid. */
    long generation();

    /** Like {@link #generation}, for the answers about one table. */
    default long versionOfSource(TableName table) {
        return generation();
    }
}
