package io.tidewire.replicator.mysql.sink.rows;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.RowChunks;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Compacts the updates to one table whose images lack columns, as under binlog_row_image=MINIMAL. They change no unique value, so
 * they can wait until all other changes of their batch are written.
 */
final class PartialUpdates {
    /** The server searches a statement's list of keys once for each row. */
    private static final int ROWS_PER_UPDATE = 200;

    /** The {@code before} image of the first update, and the last value of each column that any update has changed. */
    private record Update(Row before, Row changes) {}

    private final TargetTable table;
    private final Map<RowKey, Update> byKey = new TreeMap<>();

    PartialUpdates(TargetTable table) {
        this.table = table;
    }

    /** Returns false, and keeps nothing, if the update has to be applied in its place. */
    boolean add(RowKey key, Row before, Row after) {
        BitSet columns = after.differences(before);
        if (table.mayLackRow()
                || table.sharesKeys()
                || !table.canUpsert(columns)
                || columns.stream().mapToObj(table.columns()::get).anyMatch(PartialUpdates::needsItsBeforeImage)) {
            return false;
        }
        byKey.merge(
                key,
                new Update(before, after.changesFrom(before)),
                (first, next) -> new Update(first.before(), next.changes().over(first.changes())));
        return true;
    }

    /** JSON may come as edits. And TiDB can take a new value of either type for the old one. */
    private static boolean needsItsBeforeImage(Column column) {
        return column.family() == Family.JSON || (column.family() == Family.ENUM && column.mayHaveEmptyLabel());
    }

    boolean isEmpty() {
        return byKey.isEmpty();
    }

    boolean has(RowKey key) {
        return byKey.containsKey(key);
    }

    /** Drops the updates of a row that is deleted. */
    void forget(RowKey key) {
        byKey.remove(key);
    }

    void release(RowOperations operations, int statementBytes) {
        Map<BitSet, List<Row>> byColumns = new HashMap<>();
        for (Update update : byKey.values()) {
            Row key = update.before().only(table.key());
            byColumns
                    .computeIfAbsent(update.changes().differences(key), columns -> new ArrayList<>())
                    .add(update.changes().over(key));
        }
        byKey.clear();
        byColumns.forEach((columns, rows) -> {
            RowChunks chunks = new RowChunks(ROWS_PER_UPDATE, statementBytes, some -> write(operations, columns, some));
            rows.forEach(chunks::add);
            chunks.flush();
        });
    }

    private void write(RowOperations operations, BitSet columns, List<Row> rows) {
        BulkUpdate.withAnyGaps(table, columns, rows).ifPresentOrElse(operations::update, () -> {
            for (Row row : rows) {
                Row key = row.only(table.key());
                operations.update(table, key, row.changesFrom(key));
            }
        });
    }
}
