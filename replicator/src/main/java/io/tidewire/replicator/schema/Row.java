package io.tidewire.replicator.schema;

import io.tidewire.replicator.json.Json;
import io.tidewire.replicator.json.JsonEdits;
import java.util.BitSet;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A row image. A column is absent, NULL, or has a value: a {@link Json} or {@link JsonEdits} for MySQL's JSON, and else
 * bytes. Those are the stored bytes of a string, and the ASCII of a number, date or time. ENUM, SET and BIT are
 * numbers, and a TIMESTAMP is in UTC.
 */
public final class Row {
    private final @Nullable Object[] values;
    private BitSet present;
    private long size;

    /** The rows of one event have the same columns, and share that set. It is copied if one of them gets more. */
    public Row(int columns, BitSet present) {
        values = new Object[columns];
        this.present = present;
    }

    public void set(int column, @Nullable Object value) {
        values[column] = value;
        if (!present.get(column)) {
            present = (BitSet) present.clone();
            present.set(column);
        }
        size += 16 + sizeOf(value);
    }

    private static long sizeOf(@Nullable Object value) {
        if (value instanceof JsonEdits list) {
            return list.edits().stream()
                    .mapToLong(edit -> 32 + edit.path().length() + sizeOf(edit.value()))
                    .sum();
        }
        return value instanceof byte[] bytes ? bytes.length : value instanceof Json json ? 4 * json.size() : 0;
    }

    public boolean has(int column) {
        return present.get(column);
    }

    /** Whether it has the column's value itself, rather than nothing or edits. */
    public boolean knows(int column) {
        return has(column) && !(values[column] instanceof JsonEdits);
    }

    public @Nullable Object get(int column) {
        return values[column];
    }

    public boolean hasSameColumns(Row other) {
        return present.equals(other.present);
    }

    /** Whether both know the column, and its value is the same. */
    public boolean agrees(Row other, int column) {
        return knows(column) && other.knows(column) && Objects.deepEquals(values[column], other.values[column]);
    }

    /** About how many bytes its values take. */
    public long size() {
        return size;
    }

    /** This image, with the columns that it lacks taken from an earlier one. */
    public Row over(Row earlier) {
        if (present.nextClearBit(0) >= values.length) {
            return this;
        }
        BitSet both = (BitSet) present.clone();
        both.or(earlier.present);
        Row merged = new Row(values.length, both);
        for (int i = 0; i < values.length; i++) {
            if (has(i) || earlier.has(i)) {
                merged.set(i, has(i) ? values[i] : earlier.values[i]);
            }
        }
        return merged;
    }
}
