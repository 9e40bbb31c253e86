package io.tidewire.replicator.mysql.source.binlog;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.rules.Ignore;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.stop.StopCode;
import java.util.BitSet;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads the rows of a write, update or delete event, in all its versions. */
final class RowsEvent {
    /** Flags of our own, which {@link ReplaceMarker} sets and the spool keeps. */
    static final int REPLACED = 0x8000;

    static final int PERHAPS_REPLACED = 0x4000;

    /** See {@link UnchangedValues}. */
    static final int SHARES_VALUES = 0x2000;

    private static final int NO_FOREIGN_KEY_CHECKS = 2;

    /** From 9.6, MySQL cascades above the storage engine, and logs the children's rows too. */
    private static final int CASCADES_LOGGED = 16;

    static final int PARTIAL_UPDATE = 39;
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

    /** The type of the same event without compression. */
    static int plainType(int type) {
        return type < FIRST_COMPRESSED
                ? type
                : type - firstOfItsVersion(type) + (type < COMPRESSED_WRITE_V2 ? WRITE_V1 : WRITE_V2);
    }

    /** Whether this is the empty event, with no table, with which a server may end a statement. */
    static boolean isPlaceholder(Event event) {
        return (TableMap.tableId(event) & 0xFFFFFF) == 0xFFFFFF;
    }

    /** Whether this is a MariaDB update event whose after image lacks columns. */
    static boolean isPartialUpdate(Event event) {
        if (event.type() != WRITE_V1 + 1 && event.type() != FIRST_COMPRESSED + 1) {
            return false;
        }
        Bytes in = event.body();
        in.skip(8);
        int columns = (int) in.packed();
        in.skipBitmap(columns);
        return !in.skipFullBitmap(columns);
    }

    /** Whether this is an update event that is neither compressed nor has partial JSON values. */
    static boolean isPlainUpdate(Event event) {
        return event.type() == WRITE_V1 + 1 || event.type() == WRITE_V2 + 1;
    }

    /** A cursor at the event's count of columns. */
    static Bytes afterHeader(Event event) {
        int write = firstOfItsVersion(event.type());
        Bytes in = event.body();
        in.skip(8);
        if (write == WRITE_V2 || write == COMPRESSED_WRITE_V2) {
            in.skip(in.u16() - 2L);
        }
        return in;
    }

    static void mark(Event event, int flag) {
        event.data()[event.start() + Event.HEADER + 7] |= (byte) (flag >> 8);
    }

    static Ignore.Event kind(Event event) {
        int offset = event.type() - firstOfItsVersion(event.type());
        return offset == 0 ? Ignore.Event.INSERT : offset == 2 ? Ignore.Event.DELETE : Ignore.Event.UPDATE;
    }

    /** Returns a request for a copy, and reads no further, at a row that the event does not describe well enough. */
    static Optional<Recopy> read(
            Event event, Flavor source, RowImages images, long statement, Consumer<RowChange> out) {
        Table table = images.table();
        int type = event.type();
        int write = firstOfItsVersion(type);
        boolean insert = type == write;
        boolean delete = type == write + 2;
        Bytes in = afterHeader(event);
        int flags = event.body().from(6).u16();
        boolean checked = (flags & NO_FOREIGN_KEY_CHECKS) == 0;
        RowChange.Cascades cascades = (flags & CASCADES_LOGGED) != 0 && source.has(Feature.LOGGED_CASCADES_FLAG)
                ? (checked ? RowChange.Cascades.LOGGED : RowChange.Cascades.CHILD_ROW)
                : (checked ? RowChange.Cascades.UNLOGGED : RowChange.Cascades.NONE);
        if (in.packed() != images.loggedColumns()) {
            throw Bytes.malformed("rows with other columns than their table map");
        }
        BitSet first = images.presentColumns(in);
        BitSet second = insert || delete ? first : images.presentColumns(in);
        if (first.isEmpty()) {
            throw new TableStop(
                    StopCode.BINLOG_SETTINGS,
                    images.onTarget(),
                    "the source logged rows without any column, which cannot be counted. Set binlog_row_image=FULL.");
        }
        if (!insert && first.nextSetBit(0) >= table.columns().size()) {
            return Optional.of(new Recopy(
                    images.onTarget(),
                    "the binlog names a row only by a hidden key; set binlog_row_image=FULL to avoid that"));
        }
        if (type >= FIRST_COMPRESSED) {
            in = new Bytes(in.inflate());
        }
        while (in.remaining() > 0) {
            Row before = insert ? null : images.read(in, first, NONE);
            BitSet edited = type == PARTIAL_UPDATE ? images.editedColumns(in) : NONE;
            Row after = delete
                    ? null
                    : (flags & SHARES_VALUES) != 0
                            ? images.readSharing(in, requireNonNull(before))
                            : images.read(in, second, edited);
            if (before != null
                    && after != null
                    && (flags & (REPLACED | PERHAPS_REPLACED)) != 0
                    && !after.isFullImage(table)) {
                if ((flags & REPLACED) != 0) {
                    // MariaDB logs a REPLACE as an update only if no foreign key refers to the table, so nothing
                    // cascades.
                    out.accept(new RowChange(table, before, null, statement, RowChange.Cascades.NONE));
                    before = null;
                } else if (keepsUniqueKey(table, before, after)) {
                    return Optional.of(
                            new Recopy(
                                    images.onTarget(),
                                    "the binlog does not show whether a REPLACE has reset the columns that it lacks; set binlog_row_image=FULL to avoid that"));
                }
            }
            out.accept(new RowChange(table, before, after, statement, cascades));
        }
        return Optional.empty();
    }

    /** Whether an update has all columns of a unique key and may leave them unchanged, as a REPLACE does. */
    private static boolean keepsUniqueKey(Table table, Row before, Row after) {
        return table.indexes().stream()
                .filter(Index::unique)
                .anyMatch(index -> index.columns().stream()
                        .map(table::indexOf)
                        .allMatch(column -> column < 0
                                || table.columns().get(column).generated()
                                || (after.has(column)
                                        && (!before.has(column)
                                                || table.columns().get(column).family() == Family.TEXT
                                                || after.agrees(before, column)))));
    }
}
