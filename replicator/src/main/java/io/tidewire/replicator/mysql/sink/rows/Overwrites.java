package io.tidewire.replicator.mysql.sink.rows;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * Rows of one table that change in place, each in the form that costs the target least: a {@link BulkUpdate}, an UPDATE of its own, an upsert
 * with the rows that change the same columns, or an upsert of whole rows.
 */
final class Overwrites {

    private record Update(Row before, Row after) {}

    private final TargetTable table;
    private final BitSet unsuitedToBulk;
    private final int statementBytes;
    /** The candidates for a {@link BulkUpdate}, by the columns that they change. */
    private final Map<BitSet, List<Update>> candidates = new HashMap<>();

    private final RowOperations operations;
    private final BitSet garbled;
    private final long statementCost;
    private final Map<BitSet, List<Row>> byColumns = new HashMap<>();
    private final List<Runnable> updates = new ArrayList<>();

    Overwrites(TargetTable table, RowOperations operations, int statementBytes) {
        this.table = table;
        this.statementBytes = statementBytes;
        unsuitedToBulk = BulkUpdate.unsuitedColumns(table);
        this.operations = operations;
        garbled = garbledBy(operations.target(), table);
        statementCost = operations.target().statementCost();
    }

    /** The columns that the target's upsert is not known to pass on exactly. A row that needs one of them is replaced whole. */
    static BitSet garbledBy(Flavor target, TargetTable table) {
        BitSet garbled = new BitSet();
        // TiDB updates an index only if its value compares as changed, which nearly equal JSON does not.
        boolean indexesExpressions = table.definition().indexesExpressions();
        for (int i = 0;
                target.has(Quirk.UPSERT_GARBLES_BITS) && i < table.columns().size();
                i++) {
            Column column = table.columns().get(i);
            boolean passes = switch (column.family()) {
                case JSON -> !indexesExpressions;
                case ENUM ->
                    !column.mayHaveEmptyLabel() && column.charset().startsWith("utf8"); // It passes as its label.
                case FLOATING -> !column.isScaled();
                default -> passesAsString(column);
            };
            garbled.set(i, !passes || column.generated());
        }
        return garbled;
    }

    /** Whether every server stores exactly the value that an expression gives as a string of the session. */
    static boolean passesAsString(Column column) {
        return switch (column.family()) {
            case INTEGER, DECIMAL, TEMPORAL, BINARY -> true;
            case TEXT -> column.charset().startsWith("utf8");
            default -> false;
        };
    }

    /** Takes an update if an upsert is certain to turn {@code before} into {@code after}, and to count as a change. */
    boolean add(Row before, Row after) {
        // A server that logs statements warns of each upsert beside a second unique key.
        if (table.isCopying()
                || table.isReplaying()
                || !table.isFullImage(after)
                || !(table.hasOnlyItsKey() || operations.target().takesParallelWriters())) {
            return false;
        }
        BitSet columns = after.differences(before);
        if (!table.canUpsert(columns) || !surelyChanges(before, columns)) {
            return false;
        }
        boolean replaces =
                columns.intersects(garbled) || table.upsertColumns().assigned().intersects(garbled);
        if (replaces && !table.hasOnlyItsKey() && after.size() - after.size(columns) <= statementCost) {
            return false; // A DELETE and an INSERT cost less than this REPLACE.
        }
        if (!columns.intersects(unsuitedToBulk)) {
            candidates.computeIfAbsent(columns, key -> new ArrayList<>()).add(new Update(before, after));
        } else {
            addAlone(columns, before, after);
        }
        return true;
    }

    private void addAlone(BitSet changed, Row before, Row after) {
        BitSet columns = (BitSet) changed.clone();
        columns.or(table.upsertColumns().assigned());
        if (columns.intersects(garbled)) {
            columns = table.everyColumn();
        }
        if (after.size() > statementCost && sentSize(after, columns) - after.size(changed) > statementCost) {
            updates.add(() -> operations.update(table, before, after.changesFrom(before)));
        } else {
            byColumns.computeIfAbsent(columns, key -> new ArrayList<>()).add(after);
        }
    }

    private long sentSize(Row row, BitSet columns) {
        return row.size(table.upsertColumns().sentFor(columns));
    }

    private void releaseInBulk(BitSet changed, List<Update> all) {
        for (int start = 0, end = 0; start < all.size(); start = end) {
            for (long bytes = 0;
                    end < all.size() && end - start < NetChanges.KEYS_PER_DELETE && bytes < statementBytes;
                    end++) {
                bytes += all.get(end).after().size(changed);
            }
            List<Update> some = all.subList(start, end);
            BulkUpdate.of(table, changed, some.stream().map(Update::after).toList())
                    .ifPresentOrElse(
                            operations::update,
                            () -> some.forEach(one -> addAlone(changed, one.before(), one.after())));
        }
    }

    private boolean surelyChanges(Row before, BitSet differences) {
        for (int i = differences.nextSetBit(0); i >= 0; i = differences.nextSetBit(i + 1)) {
            Column column = table.columns().get(i);
            boolean exact = switch (column.family()) {
                case JSON -> false;
                case ENUM -> !column.mayHaveEmptyLabel();
                case FLOATING -> !column.isScaled();
                default -> true;
            };
            if (exact && !column.generated() && before.knows(i)) {
                return true;
            }
        }
        return false;
    }

    /** Emits the UPDATEs, and gives {@code upserts} each group of other rows, with the columns to set. Nothing is emitted earlier. */
    void release(BiConsumer<BitSet, List<Row>> upserts) {
        candidates.forEach(this::releaseInBulk);
        updates.forEach(Runnable::run);
        List<Row> whole = new ArrayList<>();
        byColumns.forEach((columns, rows) -> {
            Row first = rows.get(0);
            if (rows.size() * (first.size() - sentSize(first, columns)) > statementCost) {
                upserts.accept(columns, rows);
            } else {
                whole.addAll(rows);
            }
        });
        upserts.accept(table.everyColumn(), whole);
    }
}
