package io.tidewire.replicator.mysql.sink.rows;

import java.util.List;
import java.util.Set;

/** Buffers one table's changes, and emits fewer operations that have the same effect. */
interface Compactor {
    void add(RowWrite change);

    /**
     * Takes the deletion of every row that has the bytes of one of these values, as a cascade does it. Returns false if it cannot, and the caller then
     * has to {@link #release} before it deletes them.
     */
    default boolean deleteWhere(List<Integer> columns, Set<KeyValue> values) {
        return false;
    }

    /** Emits the operations for all buffered changes, and empties the buffer. */
    void release();
}
