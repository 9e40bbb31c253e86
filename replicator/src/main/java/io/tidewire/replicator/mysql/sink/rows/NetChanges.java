package io.tidewire.replicator.mysql.sink.rows;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.RowChunks;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Compacts the changes to a table with a key into one net change for each key. An update becomes a delete and an insert,
 * unless {@link Overwrites} can make it in place. All deletes run before any insert, so unique values can move between rows
 * in any order.
 *
 * <p>Rows are told apart by the bytes of their keys. That is right under any collation, because an image has a key as it is
 * stored: a change of key from 'a' to 'A' is a delete of one row and an insert of another.
 *
 * <p>The deletes of cascades wait too. They run after the deletes by key and before everything else, and a buffered row that one of
 * them has reached is not written. {@link PartialUpdates} run last.
 */
final class NetChanges implements Compactor {
    /** Longer conditions make optimizers give up on the index. */
    static final int KEYS_PER_DELETE = 500;

    private static final int ROWS_PER_INSERT = 2_000;

    /** The net change to the row with one key. */
    private static final class NetChange {
        final RowKey key;

        /** The before image of the first delete or update of this key. */
        @Nullable
        Row removed;

        /** Whether the {@link #removed} row existed before these changes. If not, the source had no row with this key. */
        boolean existed;

        @Nullable
        Row last;

        /** The {@link NetChanges#time} of {@link #last}. */
        long written;

        NetChange(RowKey key) {
            this.key = key;
        }
    }

    private final TargetTable table;
    private final int[] key;
    private final boolean keyIsGenerated;
    private final RowOperations operations;
    private final int statementBytes;
    private final IntSupplier keysPerDelete;
    /** In the order of their first change, which is often sorted already. */
    private final Map<RowKey, NetChange> byKey = new LinkedHashMap<>();

    private final PartialUpdates partialUpdates;
    private CascadedDeletes cascaded = new CascadedDeletes();

    /** Counts changes and cascades, so that they can be put in order. */
    private long time;

    private boolean hasPartialInserts;

    NetChanges(TargetTable table, RowOperations operations, int statementBytes, IntSupplier keysPerDelete) {
        this.keysPerDelete = keysPerDelete;
        this.table = table;
        this.operations = operations;
        this.statementBytes = statementBytes;
        partialUpdates = new PartialUpdates(table);
        key = table.key().stream().mapToInt(Integer::intValue).toArray();
        keyIsGenerated =
                table.key().stream().anyMatch(i -> table.columns().get(i).generated());
    }

    @Override
    public void add(RowWrite change) {
        Row before = change.before();
        Row result = change.result();
        if (!canCompact(before, result)) {
            if (!addPartialUpdate(before, change.after())) {
                release();
                operations.change(change);
            }
            return;
        }
        if (before != null && !partialUpdates.isEmpty()) {
            RowKey changed = RowKey.of(before, key);
            if (result == null) {
                partialUpdates.forget(changed);
            } else if (partialUpdates.has(changed)) {
                release(); // The before image has values that the target has yet to get.
            }
        }
        NetChange net = null;
        if (before != null) {
            net = netChangeOf(before);
            if (net.removed == null) {
                net.removed = before;
                net.existed = net.last == null;
            }
            net.last = null;
        }
        if (result != null) {
            if (net == null || before == null || !RowStatements.hasSameKey(table, before, result)) {
                net = netChangeOf(result);
                if (net.last != null && table.sharesKeys()) {
                    release(); // Two shards have this key. Both rows go to the target, which refuses the second.
                    net = netChangeOf(result);
                }
            }
            net.last = result;
            net.written = ++time;
            hasPartialInserts |= before == null && table.cascadeRole().takesPart() && !table.isFullImage(result);
        }
    }

    private boolean addPartialUpdate(@Nullable Row before, @Nullable Row after) {
        return before != null
                && after != null
                && table.identifies(before)
                && !keyIsGenerated
                && partialUpdates.add(RowKey.of(before, key), before, after);
    }

    @Override
    public boolean deleteWhere(List<Integer> columns, Set<KeyValue> values) {
        if (hasPartialInserts || !partialUpdates.isEmpty() || !CascadedDeletes.canTrack(table, columns)) {
            return false;
        }
        cascaded.add(columns, values, ++time);
        return true;
    }

    private boolean canCompact(@Nullable Row before, @Nullable Row result) {
        if (before == null) {
            return table.identifies(requireNonNull(result));
        }
        // After a partial image, a generated key column could be out of date.
        return table.identifies(before) && (result == null || (table.isFullImage(result) && !keyIsGenerated));
    }

    private NetChange netChangeOf(Row row) {
        return byKey.computeIfAbsent(RowKey.of(row, key), NetChange::new);
    }

    @Override
    public void release() {
        // Rows in the order of their key cost the target less.
        List<NetChange> sorted = new ArrayList<>(byKey.values());
        sorted.sort((one, other) -> one.key.compareTo(other.key));
        byKey.clear();
        List<Row> deletes = new ArrayList<>();
        List<Row> transientRows = new ArrayList<>();
        Overwrites overwrites = new Overwrites(table, operations, statementBytes);
        List<Row> inserts = new ArrayList<>();
        for (NetChange net : sorted) {
            if (net.last != null && cascaded.reachedAfter(net.last, net.written)) {
                net.last = null;
            }
            Row first = net.existed ? net.removed : null;
            if (first != null && net.last != null && cascaded.spare(first) && overwrites.add(first, net.last)) {
                continue;
            }
            if (net.removed != null && (net.existed || net.last == null)) {
                (net.existed ? deletes : transientRows).add(net.removed);
            }
            if (net.last != null) {
                inserts.add(net.last);
            }
        }
        int keys = deletes.size() > 1 || transientRows.size() > 1 ? keysPerDelete.getAsInt() : 1;
        inChunks(deletes, keys, rows -> operations.deleteByKey(table, rows, rows.size()));
        cascaded.forEach((columns, values) -> operations.deleteWhere(table, columns, values));
        cascaded = new CascadedDeletes();
        hasPartialInserts = false;
        inChunks(transientRows, keys, rows -> operations.deleteByKey(table, rows, 0));
        overwrites.release((columns, sameColumns) ->
                inChunks(sameColumns, ROWS_PER_INSERT, rows -> operations.overwrite(table, columns, rows)));
        inChunks(inserts, ROWS_PER_INSERT, rows -> operations.insert(table, rows));
        if (table.hasDoubtfulColumns()) {
            inChunks(
                    sorted.stream()
                            .map(net -> net.last)
                            .filter(Objects::nonNull)
                            .toList(),
                    RowStatements.ROWS_PER_CHECK,
                    rows -> operations.confirmComputed(table, rows));
        }
        partialUpdates.release(operations, statementBytes);
    }

    private void inChunks(List<Row> rows, int most, Consumer<List<Row>> statement) {
        RowChunks chunks = new RowChunks(most, statementBytes, statement);
        rows.forEach(chunks::add);
        chunks.flush();
    }
}
