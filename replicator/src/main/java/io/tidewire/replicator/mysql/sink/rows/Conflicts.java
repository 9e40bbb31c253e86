package io.tidewire.replicator.mysql.sink.rows;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Says which unique key values of one table a change takes or frees, as the target compares them. Two changes with a value
 * in common conflict. A change whose values are unknown conflicts with every other change to its table. Immutable.
 */
public final class Conflicts {

    /** How equal values may differ. */
    private enum Equality {
        EXACT,
        PADDED,
        PLAIN_TEXT,
        UNKNOWN
    }

    private record Part(int column, long prefix, Equality equality, boolean isUnicode) {}

    private final List<List<Part>> keys = new ArrayList<>();
    private final long seed;
    private final boolean wholeTable;
    private final boolean insertsMayDeadlock;
    /** The columns by which the rows of a table without a unique index conflict. Empty if all its rows do. */
    private final int[] wholeRow;

    /**
     * With {@code locksGaps}, all changes to a table conflict if it has a second unique key or a prefix key. InnoDB locks
     * the gaps beside a secondary unique value that it checks, and the row after a prefix, so parallel writers would
     * deadlock.
     */
    public Conflicts(TargetTable table, boolean locksGaps) {
        seed = table.name().hashCode();
        for (Index index : table.definition().indexes()) {
            if (index.unique()) {
                keys.add(IntStream.range(0, index.columns().size())
                        .mapToObj(i -> part(
                                table, index.columns().get(i), index.prefixes().get(i)))
                        .toList());
            }
        }
        insertsMayDeadlock = locksGaps
                && (keys.size() > (table.key().isEmpty() ? 0 : 1)
                        || keys.stream().flatMap(List::stream).anyMatch(part -> part.prefix() > 0));
        wholeTable = table.key().isEmpty()
                || insertsMayDeadlock
                || keys.stream().flatMap(List::stream).anyMatch(part -> part.equality() == Equality.UNKNOWN);
        // InnoDB locks the rows that a search passes. And without an index, each writer would scan the table.
        boolean spreadsRows =
                keys.isEmpty() && !locksGaps && !table.definition().indexes().isEmpty() && EqualRows.suits(table);
        wholeRow = spreadsRows
                ? EqualRows.digested(table).stream().mapToInt(Integer::intValue).toArray()
                : new int[0];
    }

    private static Part part(TargetTable table, String name, long prefix) {
        int position = table.definition().indexOf(name);
        Column column = position < 0 ? null : table.columns().get(position);
        Equality equality = column == null || column.generated()
                ? Equality.UNKNOWN
                : switch (column.family()) {
                    case INTEGER, DECIMAL, BIT, YEAR, TEMPORAL, BINARY, OPAQUE, ENUM -> Equality.EXACT;
                    case TEXT ->
                        Collations.isBytewise(column.collation())
                                ? Equality.PADDED
                                : Collations.isPlain(column.collation()) ? Equality.PLAIN_TEXT : Equality.UNKNOWN;
                    default -> Equality.UNKNOWN;
                };
        return new Part(
                position, prefix, equality, column != null && column.collation().matches("utf8mb[34]_(?!swedish).*"));
    }

    /** Whether even inserts of different values can make two writers wait for each other. */
    boolean insertsMayDeadlock() {
        return insertsMayDeadlock;
    }

    /** Gives {@code out} a hash of each key value. Returns false if the change conflicts with the whole table. */
    boolean keys(RowWrite change, LongConsumer out) {
        if (wholeRow.length > 0) {
            return hashWhole(change.before(), out) && hashWhole(change.result(), out);
        }
        if (wholeTable) {
            return false;
        }
        Row before = change.before();
        Row after = change.after();
        Row result = change.result();
        for (int i = 0; i < keys.size(); i++) {
            List<Part> key = keys.get(i);
            // An update does not change a column that its images lack.
            boolean untouched = before != null
                    && after != null
                    && !hasAll(before, key)
                    && key.stream().noneMatch(part -> after.has(part.column()));
            if (!untouched && !(hash(i, before, out) && hash(i, result, out))) {
                return false;
            }
        }
        return before == null || change.table().identifies(before);
    }

    private boolean hashWhole(@Nullable Row row, LongConsumer out) {
        if (row == null) {
            return true;
        }
        long hash = seed;
        for (int column : wholeRow) {
            if (!row.has(column)) {
                return false;
            }
            // A text column can hold the source's JSON, which is not bytes. Leaving it out only adds conflicts.
            int value = row.get(column) instanceof byte[] bytes ? Arrays.hashCode(bytes) : 0;
            hash = (Long.rotateLeft(hash, 23) ^ value) * 0x100000001B3L;
        }
        out.accept(hash);
        return true;
    }

    private static boolean hasAll(Row row, List<Part> key) {
        for (Part part : key) {
            if (!row.has(part.column())) {
                return false;
            }
        }
        return true;
    }

    private boolean hash(int index, @Nullable Row row, LongConsumer out) {
        if (row == null) {
            return true;
        }
        long hash = seed * 31 + index;
        for (Part part : keys.get(index)) {
            if (!(row.get(part.column()) instanceof byte[] stored)) {
                return row.has(part.column()); // NULL equals nothing
            }
            boolean ignoresCase = part.equality() == Equality.PLAIN_TEXT;
            byte[] value = !ignoresCase || Collations.isPrintableAscii(stored)
                    ? stored
                    : part.isUnicode() ? Accents.remove(stored) : null;
            if (value == null) {
                return false;
            }
            // A prefix counts characters. Cutting at as many bytes can only add conflicts, never miss one.
            int length = (int) (part.prefix() > 0 ? Math.min(part.prefix(), value.length) : value.length);
            while (length > 0
                    && (part.equality() == Equality.EXACT
                            ? part.prefix() > 0 && value[length - 1] == 0
                            : value[length - 1] == ' ')) {
                length--;
            }
            for (int i = 0; i < length; i++) {
                hash = (hash ^ (ignoresCase ? value[i] | 0x20 : value[i])) * 0x100000001B3L;
            }
            hash = Long.rotateLeft(hash, 23) + 1;
        }
        out.accept(hash);
        return true;
    }
}
