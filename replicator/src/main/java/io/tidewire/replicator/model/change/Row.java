package io.tidewire.replicator.model.change;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.schema.Table;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A row image. A column is absent, NULL, or has a value: a {@link Json} or {@link JsonEdits} for MySQL's JSON, and otherwise
 * bytes. Those are the stored bytes of a string, or the ASCII text of a number, date or time. ENUM, SET and BIT are numbers, and
 * a TIMESTAMP is in UTC.
 *
 * <p>Most values in a binlog are never written, so a row holds offsets into its event and decodes a value only on demand.
 */
public final class Row {
    /** Decodes the values of one table's events. Thread-safe. */
    public interface Decoder {
        Object decode(int column, byte[] event, int start, int end);

        boolean isJson(int column);
    }

    /** The overhead of one value beyond its bytes, in memory or in SQL. */
    private static final int CELL_OVERHEAD = 16;

    /** Escapes and casts can make JSON this much longer as SQL. */
    private static final int JSON_GROWTH = 4;

    private static final byte[] NO_EVENT = {};
    private static final int[] NO_OFFSETS = {};

    private final int columns;
    private final @Nullable Decoder decoder;
    private final byte[] event;

    /** The start and end offset of each column's value in the event. The end is 0 if the value is not in the event. */
    private final int[] offsets;

    private @Nullable Object @Nullable [] values;
    private BitSet present;
    private long size;

    /** The rows of one event share the set {@code present}. A row copies the set before it adds a column. */
    public Row(int columns, BitSet present) {
        this(columns, present, null, NO_EVENT);
    }

    /** For a row whose values may be decoded later from {@code event}, which must not be modified. */
    public Row(int columns, BitSet present, @Nullable Decoder decoder, byte[] event) {
        this.columns = columns;
        this.present = present;
        this.decoder = decoder;
        this.event = event;
        offsets = decoder == null ? NO_OFFSETS : new int[2 * columns];
    }

    public void set(int column, @Nullable Object value) {
        if (value != null) {
            if (values == null) {
                values = new Object[columns];
            }
            values[column] = value;
        }
        if (!present.get(column)) {
            present = (BitSet) present.clone();
            present.set(column);
        }
        size += CELL_OVERHEAD + sizeOf(value);
    }

    /** Replaces the value of a column that is present. */
    public void replace(int column, Object value) {
        clear(column);
        set(column, value);
    }

    /** Takes away the value of a column that is present. The caller gives it another. */
    public void clear(int column) {
        size -= sizeOfCell(column);
        if (decoder != null) {
            offsets[2 * column + 1] = 0;
        }
        if (values != null) {
            values[column] = null;
        }
    }

    /** A row with the same values, which can be changed apart from this one. */
    public Row twin() {
        Row twin = new Row(columns, present, decoder, event);
        System.arraycopy(offsets, 0, twin.offsets, 0, offsets.length);
        twin.values = values == null ? null : values.clone();
        twin.size = size;
        return twin;
    }

    /** This row with one more column at its end. {@code everyColumn} is the set that the full images of that width share. */
    public Row with(Object value, BitSet everyColumn) {
        Row wider = new Row(columns + 1, present.nextClearBit(0) >= columns ? everyColumn : present, decoder, event);
        System.arraycopy(offsets, 0, wider.offsets, 0, offsets.length);
        wider.values = values == null ? null : Arrays.copyOf(values, columns + 1);
        wider.size = size;
        wider.set(columns, value);
        return wider;
    }

    /** Whether the image has every value that an INSERT into the table would need to produce the same row. */
    public boolean isFullImage(Table table) {
        for (int i = 0; i < columns; i++) {
            if (!knows(i) && !table.columns().get(i).generated()) {
                return false;
            }
        }
        return true;
    }

    /** Sets the offsets of a present column's value in the event. */
    public void place(int column, int start, int end) {
        offsets[2 * column] = start;
        offsets[2 * column + 1] = end;
        size += sizeOfCell(column);
    }

    private long sizeOfCell(int column) {
        if (!isInEvent(column)) {
            return CELL_OVERHEAD + sizeOf(decoded(column));
        }
        long length = (long) offsets[2 * column + 1] - offsets[2 * column];
        return CELL_OVERHEAD + (requireNonNull(decoder).isJson(column) ? JSON_GROWTH * length : length);
    }

    private boolean isInEvent(int column) {
        return decoder != null && offsets[2 * column + 1] != 0;
    }

    private @Nullable Object decoded(int column) {
        return values == null ? null : values[column];
    }

    private static long sizeOf(@Nullable Object value) {
        if (value instanceof JsonEdits list) {
            return list.edits().stream()
                    .mapToLong(edit -> 32 + edit.path().length() + sizeOf(edit.value()))
                    .sum();
        }
        return value instanceof byte[] bytes
                ? bytes.length
                : value instanceof Json json ? JSON_GROWTH * json.size() : 0;
    }

    public boolean has(int column) {
        return present.get(column);
    }

    public boolean hasAll(List<Integer> some) {
        for (int column : some) {
            if (!has(column)) {
                return false;
            }
        }
        return true;
    }

    /** Whether the image has the column's full value. False if the column is absent, or has only partial JSON updates. */
    public boolean knows(int column) {
        return has(column) && !(decoded(column) instanceof JsonEdits);
    }

    public @Nullable Object get(int column) {
        return isInEvent(column)
                ? requireNonNull(decoder).decode(column, event, offsets[2 * column], offsets[2 * column + 1])
                : decoded(column);
    }

    public boolean hasSameColumns(Row other) {
        return present.equals(other.present);
    }

    /** Whether both images have the column's full value, and the values are equal. Equal JSON that MySQL has laid out
     * differently, as after an update in place, may count as different. */
    @SuppressWarnings("ReferenceEquality") // the images of one update can share the very bytes
    public boolean agrees(Row other, int column) {
        if (isInEvent(column) && other.isInEvent(column) && Objects.equals(decoder, other.decoder)) {
            int at = 2 * column;
            return (event == other.event
                            && offsets[at] == other.offsets[at]
                            && offsets[at + 1] == other.offsets[at + 1])
                    || Arrays.equals(
                            event, offsets[at], offsets[at + 1], other.event, other.offsets[at], other.offsets[at + 1]);
        }
        return knows(column) && other.knows(column) && Objects.deepEquals(get(column), other.get(column));
    }

    /** The approximate size of the values as SQL, in bytes. */
    public long size() {
        return size;
    }

    /** Like {@link #size()}, for some of the columns. */
    public long size(BitSet some) {
        long sum = 0;
        for (int i = some.nextSetBit(0); i >= 0; i = some.nextSetBit(i + 1)) {
            sum += sizeOfCell(i);
        }
        return sum;
    }

    /** The approximate heap size of the row, including its part of the event. */
    public long footprint() {
        return 64L + 4L * offsets.length + (values == null ? size : 2 * size);
    }

    /** This image, with the columns that it lacks taken from an earlier one. */
    public Row over(Row earlier) {
        if (present.nextClearBit(0) >= columns) {
            return this;
        }
        BitSet both = (BitSet) present.clone();
        both.or(earlier.present);
        Row merged = new Row(columns, both);
        for (int i = 0; i < columns; i++) {
            if (both.get(i)) {
                merged.set(i, has(i) ? get(i) : earlier.get(i));
            }
        }
        return merged;
    }

    /** The columns that this image has, and that are absent or different in {@code earlier}. */
    @SuppressWarnings("ReferenceEquality") // as in agrees
    public BitSet differences(Row earlier) {
        BitSet differences = new BitSet(columns);
        if (event == earlier.event
                && present == earlier.present
                && decoder != null
                && values == null
                && earlier.values == null) {
            for (int at = 0; at < offsets.length; at += 2) {
                if ((offsets[at] != earlier.offsets[at] || offsets[at + 1] != earlier.offsets[at + 1])
                        && !agrees(earlier, at / 2)) {
                    differences.set(at / 2);
                }
            }
            return differences;
        }
        for (int i = 0; i < columns; i++) {
            if (has(i) && !agrees(earlier, i)) {
                differences.set(i);
            }
        }
        return differences;
    }

    /** This image with just some of its columns. */
    public Row only(List<Integer> kept) {
        BitSet some = new BitSet(columns);
        kept.forEach(some::set);
        Row part = new Row(columns, some);
        kept.forEach(i -> part.set(i, get(i)));
        return part;
    }

    /** This image without the values that are the same in {@code earlier}. */
    public Row changesFrom(Row earlier) {
        Row changes = new Row(columns, differences(earlier));
        changes.present.stream().forEach(i -> changes.set(i, get(i)));
        return changes;
    }
}
