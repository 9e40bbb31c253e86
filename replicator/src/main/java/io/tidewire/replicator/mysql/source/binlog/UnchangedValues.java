package io.tidewire.replicator.mysql.source.binlog;

import io.tidewire.replicator.stop.StopException;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Takes out of an update event's after images the values that their before images have too. Most updates change little of
 * a row, so this nearly halves what the spool writes and the applier reads. It needs only the table map. Not thread-safe.
 *
 * <p>The event gets the flag {@link RowsEvent#SHARES_VALUES}, and each after image starts with a bitmap of those columns.
 */
final class UnchangedValues {
    /** A smaller event has too little to save. */
    private static final int SMALLEST_EVENT = 512;

    /** A buffer above this size is not kept for the next event. */
    private static final int LARGEST_KEPT = 1 << 20;

    private byte[] out = new byte[0];
    private int length;

    /** The {@link Cells#extent} of each column. Empty if some value cannot be skipped without the table's definition. */
    static int[] extents(Event tableMap) {
        try {
            int[] extents = new TableMap(tableMap)
                    .types().stream().mapToInt(Cells::extent).toArray();
            return IntStream.of(extents).anyMatch(extent -> extent == 0) ? new int[0] : extents;
        } catch (StopException unknownType) {
            return new int[0]; // The task stops there if it needs that table's rows.
        }
    }

    static boolean mayShorten(Event rows) {
        return rows.length() >= SMALLEST_EVENT && RowsEvent.isPlainUpdate(rows);
    }

    /** Returns the event itself if it has partial images, or little to save. Otherwise the result is valid until the next call. */
    Event shorten(Event update, int[] extents) {
        Bytes in = RowsEvent.afterHeader(update);
        int columns = extents.length;
        if (columns == 0 || in.packed() != columns || !in.skipFullBitmap(columns) || !in.skipFullBitmap(columns)) {
            return update;
        }
        int most = update.length() / 4 * 3;
        out = out.length >= most && out.length <= LARGEST_KEPT ? out : new byte[most];
        length = 0;
        byte[] data = update.data();
        int[] before = new int[columns + 1];
        for (int copied = update.start(); in.remaining() > 0; copied = in.offset()) {
            int nulls = in.skipBitmap(columns);
            for (int i = 0; i < columns; i++) {
                before[i] = in.offset();
                skip(in, in.bit(nulls, i) ? 0 : extents[i]);
            }
            before[columns] = in.offset();
            int shared = length + in.offset() - copied;
            if (!append(data, copied, in.offset(), most) || !appendAfterImage(in, extents, before, shared, most)) {
                return update;
            }
        }
        Event shorter = new Event(out, 0, length);
        RowsEvent.mark(shorter, RowsEvent.SHARES_VALUES);
        return shorter;
    }

    private boolean appendAfterImage(Bytes in, int[] extents, int[] before, int shared, int most) {
        byte[] data = in.data();
        int nulls = in.skipBitmap(extents.length);
        length += in.offset() - nulls;
        if (!append(data, nulls, in.offset(), most)) {
            return false;
        }
        Arrays.fill(out, shared, shared + in.offset() - nulls, (byte) 0);
        for (int i = 0; i < extents.length; i++) {
            int start = in.offset();
            skip(in, in.bit(nulls, i) ? 0 : extents[i]);
            if (in.offset() > start && Arrays.equals(data, start, in.offset(), data, before[i], before[i + 1])) {
                out[shared + (i >> 3)] |= (byte) (1 << (i & 7));
            } else if (!append(data, start, in.offset(), most)) {
                return false;
            }
        }
        return true;
    }

    private static void skip(Bytes in, int extent) {
        in.skip(extent >= 0 ? extent : in.little(-extent));
    }

    private boolean append(byte[] data, int start, int end, int most) {
        if (end - start > most - length) {
            return false;
        }
        System.arraycopy(data, start, out, length, end - start);
        length += end - start;
        return true;
    }
}
