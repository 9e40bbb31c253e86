package io.tidewire.replicator.mysql.sink.rows;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.BitSet;
import java.util.List;

/** What a {@link Compactor} emits. Operations run in order, and a batch fails if one affects an unexpected number of rows. */
interface RowOperations {
    Flavor target();

    /** Inserts rows that have the same columns. Absent columns take their defaults, as on the source. */
    void insert(TargetTable table, List<Row> rows);

    /** Deletes the rows that have the same keys as {@code rows}. It has to find {@code expected} rows. */
    void deleteByKey(TargetTable table, List<Row> rows, int expected);

    /** Deletes however many rows have the bytes of one of these values. */
    void deleteWhere(TargetTable table, List<Integer> columns, List<KeyValue> values);

    /** Deletes one equal row for each of {@code rows}, which are whole rows of a table without a key. */
    void deleteEqual(TargetTable table, List<Row> rows);

    /** Sets {@code columns} of existing rows, by an upsert. Each row has to exist, and to differ in one of those columns. */
    void overwrite(TargetTable table, BitSet columns, List<Row> rows);

    void update(BulkUpdate update);

    /** Sets the columns that {@code after} has, in the one row that {@code before} matches. */
    void update(TargetTable table, Row before, Row after);

    /** Checks that the target has computed the source's values for the generated columns of these rows, which it has stored. */
    void confirmComputed(TargetTable table, List<Row> rows);

    /** Applies one change by itself. */
    void change(RowWrite change);
}
