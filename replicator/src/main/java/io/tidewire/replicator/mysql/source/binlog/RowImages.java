package io.tidewire.replicator.mysql.source.binlog;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** Reads the row images of one table, as one table map describes them. Immutable. */
final class RowImages implements Row.Decoder {
    private final Table table;
    private final TableName onTarget;
    private final BitSet everyColumn = new BitSet();
    private final LoggedType[] types;
    private final Column[] columns;

    /** The {@link Cells#width} of each column whose values can be decoded lazily, and 0 for the other columns. */
    private final int[] widths;

    RowImages(Table table, TableName onTarget, List<LoggedType> types) {
        this.onTarget = onTarget;
        everyColumn.set(0, table.columns().size());
        this.table = table;
        this.types = types.toArray(LoggedType[]::new);
        columns = table.columns().toArray(Column[]::new);
        widths = IntStream.range(0, columns.length)
                .map(i -> Cells.width(types.get(i)))
                .toArray();
    }

    Table table() {
        return table;
    }

    /** The target's name for the table, which stops and copy requests use. */
    TableName onTarget() {
        return onTarget;
    }

    /** Reads which columns an event's images have. All images that have every column share one set. */
    BitSet presentColumns(Bytes in) {
        return types.length == columns.length && in.skipFullBitmap(types.length)
                ? everyColumn
                : in.bitmap(types.length);
    }

    /** The number of columns, including the hidden ones that only the binlog shows. */
    int loggedColumns() {
        return types.length;
    }

    /** One bit for each JSON column of the table says whether its value is a list of edits. */
    BitSet editedColumns(Bytes in) {
        BitSet edited = new BitSet();
        if ((in.packed() & 1) != 0) {
            int[] json = IntStream.range(0, types.length)
                    .filter(i -> types[i].code() == LoggedType.JSON)
                    .toArray();
            in.bitmap(json.length).stream().forEach(bit -> edited.set(json[bit]));
        }
        return edited;
    }

    Row read(Bytes in, BitSet present, BitSet edited) {
        Row row = new Row(columns.length, present, this, in.data());
        int nulls = in.skipBitmap(present.cardinality());
        int place = 0;
        for (int i = present.nextSetBit(0); i >= 0; i = present.nextSetBit(i + 1)) {
            readValue(in, row, i, in.bit(nulls, place++), edited.get(i));
        }
        return row;
    }

    /** Reads a full after image that lacks its {@link UnchangedValues}. */
    Row readSharing(Bytes in, Row before) {
        Row row = before.twin();
        int shared = in.skipBitmap(types.length);
        int nulls = in.skipBitmap(types.length);
        for (int i = 0; i < types.length; i++) {
            if (!in.bit(shared, i)) {
                if (i < columns.length) {
                    row.clear(i);
                }
                readValue(in, row, i, in.bit(nulls, i), false);
            }
        }
        return row;
    }

    private void readValue(Bytes in, Row row, int column, boolean isNull, boolean edited) {
        if (column >= columns.length) {
            in.skip(isNull ? 0 : 8); // a hidden hash or row id
        } else if (isNull) {
            row.set(column, null);
        } else if (widths[column] != 0 && !edited) {
            int start = in.offset();
            in.skip(widths[column] > 0 ? widths[column] : in.little(-widths[column]));
            row.place(column, start, in.offset());
        } else {
            row.set(column, readAtOnce(in, column, edited));
        }
    }

    private Object readAtOnce(Bytes in, int column, boolean edited) {
        return edited
                ? BinaryJson.edits(in.slice(in.little(types[column].size())))
                : Cells.read(in, types[column], columns[column]);
    }

    @Override
    public Object decode(int column, byte[] event, int start, int end) {
        return Cells.read(new Bytes(event, start, end), types[column], columns[column]);
    }

    @Override
    public boolean isJson(int column) {
        return types[column].code() == LoggedType.JSON;
    }
}
