package io.tidewire.replicator.mysql.source.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.replicator.model.rules.Ignore;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Rewrites one table's events without its dropped columns. That happens as they are read, ahead of the schema history, so it
 * rests on the column names in the table map. Immutable.
 */
final class ColumnRemoval {
    private final List<LoggedType> types;
    private final BitSet removed = new BitSet();
    private final Event map;

    /** {@code dropped} are names in lower case. */
    ColumnRemoval(Event original, Set<String> dropped) {
        TableMap parsed = new TableMap(original);
        types = parsed.types();
        List<String> names = parsed.columnNames();
        if (names.size() != types.size()) {
            throw new StopException(
                    StopCode.BINLOG_SETTINGS,
                    "the binlog does not name the columns of " + TableMap.name(original)
                            + ", so a dropped column cannot be kept out of the spool. Set binlog_row_metadata=FULL on the source.");
        }
        IntStream.range(0, names.size())
                .filter(i -> dropped.contains(names.get(i).toLowerCase(Locale.ROOT)))
                .forEach(removed::set);
        if (!removed.isEmpty() && types.stream().anyMatch(type -> extent(type) == 0)) {
            throw new StopException(
                    StopCode.FILTER_UNUSABLE,
                    TableMap.name(original) + " has a time column in an old format, so a"
                            + " dropped column cannot be found in its rows. Run ALTER TABLE ... FORCE for it on the source.");
        }
        map = removed.isEmpty() ? original : rewriteMap(original, names);
    }

    private static int extent(LoggedType type) {
        return switch (type.code()) {
            case LoggedType.COMPRESSED_VARCHAR -> type.size() > 255 ? -2 : -1;
            case LoggedType.COMPRESSED_BLOB -> -type.size();
            default -> Cells.extent(type);
        };
    }

    /** The table map. Of its optional metadata, only the column names are left. */
    Event map() {
        return map;
    }

    private Event rewriteMap(Event original, List<String> names) {
        Bytes in = original.body();
        TableMap.readName(in);
        ByteArrayOutputStream out = startOf(original, in);
        Bytes codes = in.slice(in.packed());
        Bytes metadata = in.slice(in.packed());
        ByteArrayOutputStream keptCodes = new ByteArrayOutputStream();
        ByteArrayOutputStream keptMetadata = new ByteArrayOutputStream();
        ByteArrayOutputStream keptNames = new ByteArrayOutputStream();
        for (int i = 0; i < types.size(); i++) {
            int code = codes.u8();
            int start = metadata.offset();
            LoggedType.read(code, metadata);
            if (!removed.get(i)) {
                keptCodes.write(code);
                keptMetadata.write(metadata.data(), start, metadata.offset() - start);
                writeCounted(keptNames, names.get(i).getBytes(UTF_8));
            }
        }
        writeCounted(out, keptCodes.toByteArray());
        writeCounted(out, keptMetadata.toByteArray());
        copyBitmap(in, out, IntStream.range(0, types.size()).toArray());
        out.write(TableMap.COLUMN_NAME);
        writeCounted(out, keptNames.toByteArray());
        return new Event(out.toByteArray());
    }

    /** A write, update or delete event of the table. A compressed one comes out plain. */
    Event rows(Event event) {
        if (removed.isEmpty()) {
            return event;
        }
        Bytes in = RowsEvent.afterHeader(event);
        ByteArrayOutputStream out = startOf(event, in);
        if (in.packed() != types.size()) {
            throw Bytes.malformed("rows with other columns than their table map");
        }
        writePacked(out, types.size() - removed.cardinality());
        int[] all = IntStream.range(0, types.size()).toArray();
        int[] first = copyBitmap(in, out, all).stream().toArray();
        int[] second = RowsEvent.kind(event) == Ignore.Event.UPDATE
                ? copyBitmap(in, out, all).stream().toArray()
                : null;
        int[] json = IntStream.of(all)
                .filter(i -> types.get(i).code() == LoggedType.JSON)
                .toArray();
        int plainType = RowsEvent.plainType(event.type());
        Bytes rows = plainType == event.type() ? in : new Bytes(in.inflate());
        while (rows.remaining() > 0 && first.length > 0) {
            copyImage(rows, out, first);
            if (event.type() == RowsEvent.PARTIAL_UPDATE) {
                long options = rows.packed();
                writePacked(out, options);
                copyBitmap(rows, out, (options & 1) != 0 ? json : new int[0]);
            }
            if (second != null) {
                copyImage(rows, out, second);
            }
        }
        byte[] rewritten = out.toByteArray();
        rewritten[Event.TYPE_OFFSET] = (byte) plainType;
        return new Event(rewritten);
    }

    private void copyImage(Bytes in, ByteArrayOutputStream out, int[] columns) {
        BitSet nulls = copyBitmap(in, out, columns);
        for (int i = nulls.nextClearBit(0); i < columns.length; i = nulls.nextClearBit(i + 1)) {
            int start = in.offset();
            int extent = extent(types.get(columns[i]));
            in.skip(extent > 0 ? extent : in.little(-extent));
            if (!removed.get(columns[i])) {
                out.write(in.data(), start, in.offset() - start);
            }
        }
    }

    /** Copies a bitmap that has a bit for each of {@code columns}, and returns it as it was. */
    private BitSet copyBitmap(Bytes in, ByteArrayOutputStream out, int[] columns) {
        BitSet bits = in.bitmap(columns.length);
        BitSet kept = new BitSet();
        int count = 0;
        for (int i = 0; i < columns.length; i++) {
            if (!removed.get(columns[i])) {
                kept.set(count++, bits.get(i));
            }
        }
        out.writeBytes(Arrays.copyOf(kept.toByteArray(), (count + 7) / 8));
        return bits;
    }

    /** A new event with all that the cursor has passed. */
    private static ByteArrayOutputStream startOf(Event event, Bytes in) {
        ByteArrayOutputStream out = new ByteArrayOutputStream(event.length());
        out.write(event.data(), event.start(), in.offset() - event.start());
        return out;
    }

    private static void writeCounted(ByteArrayOutputStream out, byte[] bytes) {
        writePacked(out, bytes.length);
        out.writeBytes(bytes);
    }

    /** {@code value} is below 2^24. */
    private static void writePacked(ByteArrayOutputStream out, long value) {
        out.writeBytes(
                value < 251
                        ? new byte[] {(byte) value}
                        : new byte[] {(byte) 253, (byte) value, (byte) (value >> 8), (byte) (value >> 16)});
    }
}
