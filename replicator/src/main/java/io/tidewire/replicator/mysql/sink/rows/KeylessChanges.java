package io.tidewire.replicator.mysql.sink.rows;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.RowChunks;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The changes to a table without a key, in their order. Finding a row there may take a full scan, so repeated updates of one
 * row are merged into one update. Consecutive inserts go into one statement. Many updates and deletes become
 * {@link RowOperations#deleteEqual} and inserts.
 */
final class KeylessChanges implements Compactor {
    private static final int ROWS_PER_INSERT = 2_000;

    private static final int ROWS_PER_SCAN = 5_000;

    /** A search for one row stops at that row, so a few such searches cost less than two whole scans. */
    private static final int FEWEST_TO_DELETE_AT_ONCE = 6;

    private final TargetTable table;
    private final RowOperations operations;
    private final int statementBytes;
    private final int[] columns;

    /** Whether updates may be merged. With a unique index, even a nullable one, a value has to be freed before it is reused. */
    private final boolean merges;

    private final List<RowWrite> changes = new ArrayList<>();

    /** The index in {@link #changes} of each update, by the row that the update produces. */
    private final Map<RowKey, Integer> updates = new HashMap<>();

    KeylessChanges(TargetTable table, RowOperations operations, int statementBytes) {
        this.table = table;
        this.operations = operations;
        this.statementBytes = statementBytes;
        columns = IntStream.range(0, table.columns().size())
                .filter(i -> !table.columns().get(i).generated())
                .toArray();
        // Two JSON values that print alike can differ in their types.
        merges = table.definition().indexes().stream().noneMatch(Index::unique)
                && table.columns().stream().noneMatch(column -> column.family() == Family.JSON);
    }

    @Override
    public void add(RowWrite change) {
        Row before = change.before();
        Row result = change.result();
        if (before == null) {
            changes.add(change);
        } else if (!merges || !table.isFullImage(before)) {
            updates.clear();
            changes.add(change);
        } else {
            Integer earlier = updates.remove(RowKey.of(before, columns));
            int place = earlier == null ? changes.size() : earlier;
            if (earlier == null) {
                changes.add(change);
            } else {
                changes.set(place, new RowWrite(table, changes.get(place).before(), result, false));
            }
            if (result != null) {
                updates.put(RowKey.of(result, columns), place);
            }
        }
    }

    @Override
    public void release() {
        List<RowWrite> searches =
                changes.stream().filter(change -> change.before() != null).toList();
        if (merges
                && searches.size() >= FEWEST_TO_DELETE_AT_ONCE
                && EqualRows.suits(table)
                && searches.stream().allMatch(change -> table.isFullImage(requireNonNull(change.before())))) {
            releaseAtOnce();
        } else {
            releaseInOrder();
        }
        changes.clear();
        updates.clear();
    }

    /** Without a unique index the order is free, except that a row has to be inserted before it is deleted. */
    private void releaseAtOnce() {
        RowChunks inserts = inserts();
        List<@Nullable Row> added = new ArrayList<>();
        Map<RowKey, Deque<Integer>> places = new HashMap<>();
        List<Row> removed = new ArrayList<>();
        for (RowWrite change : changes) {
            Row before = change.before();
            Row result = change.result();
            if (before != null) {
                Deque<Integer> equal = places.get(RowKey.of(before, columns));
                if (equal == null || equal.isEmpty()) {
                    removed.add(before);
                } else {
                    added.set(equal.pop(), null);
                }
            }
            if (result != null && table.isFullImage(result)) {
                places.computeIfAbsent(RowKey.of(result, columns), key -> new ArrayDeque<>(1))
                        .push(added.size());
                added.add(result);
            } else if (result != null) {
                inserts.add(result); // Its defaults are unknown, so any delete may be for this row.
            }
        }
        inserts.flush();
        RowChunks deletes = new RowChunks(
                table.definition().indexes().isEmpty() ? ROWS_PER_SCAN : NetChanges.KEYS_PER_DELETE,
                statementBytes,
                rows -> operations.deleteEqual(table, rows));
        removed.forEach(deletes::add);
        deletes.flush();
        added.stream().filter(Objects::nonNull).forEach(inserts::add);
        inserts.flush();
    }

    private RowChunks inserts() {
        return new RowChunks(ROWS_PER_INSERT, statementBytes, rows -> operations.insert(table, rows));
    }

    private void releaseInOrder() {
        RowChunks inserts = inserts();
        for (RowWrite change : changes) {
            if (change.before() == null) {
                inserts.add(requireNonNull(change.after()));
            } else {
                inserts.flush();
                operations.change(change);
            }
        }
        inserts.flush();
    }
}
