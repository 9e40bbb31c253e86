package io.tidewire.replicator.model.api;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import java.util.BitSet;
import java.util.List;

/** Says where keys lie in the source's order, which only the source knows for every collation. */
public interface RangeJudge {
    /** The indexes of those rows whose keys lie in any of these ranges of their table. */
    BitSet within(Table table, List<KeyRange> ranges, List<Row> rows);
}
