package io.tidewire.replicator.binlog;

import io.tidewire.replicator.schema.Column;
import io.tidewire.replicator.schema.Row;
import io.tidewire.replicator.schema.RowChange;
import io.tidewire.replicator.schema.TableStop;
import io.tidewire.replicator.schema.TargetTable;
import io.tidewire.replicator.server.Flavor;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the rows of a write, update or delete event, in all its versions. */
final class RowsEvent {
    private static final int NO_FOREIGN_KEY_CHECKS = 2;

    /** From 9.6, MySQL cascades above the storage engine, and logs the children's rows too. */
    private static final int CASCADES_LOGGED = 16;

    private static final int PARTIAL_UPDATE = 39;
    private static final int FIRST_COMPRESSED = 166;

    /** The types of write event. Update and delete follow each. */
    private static final int WRITE_V1 = 23;

    private static final int WRITE_V2 = 30;
    private static final int COMPRESSED_WRITE_V2 = 169;

    private static final BitSet NONE = new BitSet();
    private static final int[] WRITES = {WRITE_V1, WRITE_V2, FIRST_COMPRESSED, COMPRESSED_WRITE_V2};

    private RowsEvent() {}

    static boolean isRows(int type) {
        return firstOfItsVersion(type) > 0;
    }

    private static int firstOfItsVersion(int type) {
        for (int write : WRITES) {
            if (type >= write && type <= write + 2) {
                return write;
            }
        }
        return type == PARTIAL_UPDATE ? WRITE_V2 : 0;
    }

    /** Whether it is the empty event, with no table, by which a server may end a statement. */
    static boolean isPlaceholder(Event event) {
        return (TableMap.tableId(event) & 0xFFFFFF) == 0xFFFFFF;
    }

    static void read(Event event, Flavor source, List<LoggedType> types, TargetTable table, Consumer<RowChange> out) {
        int type = event.type();
        int write = firstOfItsVersion(type);
        boolean insert = type == write;
        boolean delete = type == write + 2;
        Bytes in = event.body();
        in.skip(6);
        int flags = in.u16();
        boolean cascade =
                (flags & NO_FOREIGN_KEY_CHECKS) == 0 && !(source == Flavor.MYSQL && (flags & CASCADES_LOGGED) != 0);
        if (write == WRITE_V2 || write == COMPRESSED_WRITE_V2) {
            in.skip(in.u16() - 2L);
        }
        if (in.packed() != types.size()) {
            throw Bytes.malformed("rows with other columns than their table map");
        }
        BitSet first = table.shared(in.bitmap(types.size()));
        BitSet second = insert || delete ? first : table.shared(in.bitmap(types.size()));
        if (first.isEmpty()) {
            throw new TableStop(
                    table.name(),
                    "the source logged rows without any column, which cannot be counted."
                            + " Set binlog_row_image=FULL.");
        }
        if (type >= FIRST_COMPRESSED) {
            in = new Bytes(in.inflate());
        }
        while (in.remaining() > 0) {
            Row before = insert ? null : image(in, first, NONE, types, table, null);
            BitSet edited = type == PARTIAL_UPDATE ? editedColumns(in, types) : NONE;
            Row after = delete ? null : image(in, second, edited, types, table, before);
            if (insert && after != null) {
                table.complete(after);
            }
            out.accept(new RowChange(table, before, after, cascade));
        }
    }

    /** One bit for each JSON column of the table says whether its value is a list of edits. */
    private static BitSet editedColumns(Bytes in, List<LoggedType> types) {
        BitSet edited = new BitSet();
        if ((in.packed() & 1) != 0) {
            int[] json = IntStream.range(0, types.size())
                    .filter(i -> types.get(i).code() == LoggedType.JSON)
                    .toArray();
            in.bitmap(json.length).stream().forEach(bit -> edited.set(json[bit]));
        }
        return edited;
    }

    /** A value that an update leaves as it was is held once for both images. */
    private static Row image(
            Bytes in, BitSet present, BitSet edited, List<LoggedType> types, TargetTable table, @Nullable Row earlier) {
        List<Column> columns = table.original().columns();
        Row row = new Row(columns.size(), present);
        int nulls = in.skipBitmap(present.cardinality());
        int place = 0;
        for (int i = present.nextSetBit(0); i >= 0; i = present.nextSetBit(i + 1)) {
            boolean isNull = in.bit(nulls, place++);
            if (i >= columns.size()) {
                in.skip(isNull ? 0 : 8); // a hidden hash column
            } else if (isNull) {
                row.set(i, null);
            } else if (edited.get(i)) {
                row.set(i, BinaryJson.edits(in.slice(in.little(types.get(i).size()))));
            } else {
                Object value = table.held(i, Cells.read(in, types.get(i), columns.get(i)));
                row.set(
                        i,
                        earlier != null
                                        && earlier.get(i) instanceof byte[] old
                                        && value instanceof byte[] now
                                        && Arrays.equals(old, now)
                                ? old
                                : value);
            }
        }
        return row;
    }
}
