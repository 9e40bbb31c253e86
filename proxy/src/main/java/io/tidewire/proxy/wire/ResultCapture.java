package io.tidewire.proxy.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps a copy of the columns and rows of a response, up to a limit. The packets are decoded only on demand. */
public final class ResultCapture {
    /** What a column's values are. */
    public enum Kind {
        EXACT_NUMBER,
        FLOAT,
        DOUBLE,
        OTHER
    }

    private record Column(int type, boolean unsigned) {}

    private static final int UNSIGNED_FLAG = 32;
    private static final int LONGEST_TEMPORAL = 12;
    private static final int OVERHEAD = 32;

    private final boolean binary;
    private final int limit;
    private final List<byte[]> definitions = new ArrayList<>();
    private final List<byte[]> rows = new ArrayList<>();
    private int bytes;
    private boolean whole = true;

    public ResultCapture(int command, int limit) {
        binary = command == Command.COM_STMT_EXECUTE;
        this.limit = limit;
    }

    /** Must be called before the packet is given to the response. */
    public void accept(Response response, Packet packet) {
        if (whole && (response.awaitsColumn() || response.isRow(packet))) {
            bytes += packet.length() + OVERHEAD;
            whole = packet.isWhole() && bytes <= limit && response.results() == 0;
            if (whole) {
                (response.awaitsColumn() ? definitions : rows)
                        .add(packet.payloadReader().rest());
            } else {
                rows.clear();
            }
        }
    }

    /** False if the response was too large, or had several results. */
    public boolean isWhole() {
        return whole;
    }

    public int bytes() {
        return whole ? bytes : 0;
    }

    private List<Column> columns() {
        return definitions.stream()
                .map(definition -> {
                    PayloadReader in = new PayloadReader(definition);
                    for (int name = 0; name < 6; name++) {
                        in.skip(in.lengthEncodedInt());
                    }
                    return new Column(in.skip(7).u8(), (in.u16() & UNSIGNED_FLAG) != 0);
                })
                .toList();
    }

    public List<Kind> kinds() {
        return columns().stream()
                .map(column -> switch (column.type()) {
                    case 0, 1, 2, 3, 8, 9, 246 -> Kind.EXACT_NUMBER;
                    case 4 -> Kind.FLOAT;
                    case 5 -> Kind.DOUBLE;
                    default -> Kind.OTHER;
                })
                .toList();
    }

    /** The values as undecoded text, with null for NULL. A date or time of the binary protocol is its bytes. */
    public List<List<@Nullable String>> rows() {
        List<Column> columns = columns();
        return rows.stream().map(row -> values(new PayloadReader(row), columns)).toList();
    }

    private List<@Nullable String> values(PayloadReader in, List<Column> columns) {
        BitSet nulls = binary ? BitSet.valueOf(in.skip(1).bytes((columns.size() + 9) / 8)) : new BitSet();
        List<@Nullable String> values = new ArrayList<>();
        for (Column column : columns) {
            values.add(nulls.get(values.size() + 2) ? null : binary ? binaryValue(in, column) : text(in));
        }
        return values;
    }

    private static @Nullable String text(PayloadReader in) {
        long length = in.lengthEncodedIntOrNull();
        return length < 0 ? null : in.text(length);
    }

    private static @Nullable String binaryValue(PayloadReader in, Column column) {
        return switch (column.type()) {
            case 1 -> integer(in, 1, column);
            case 2, 13 -> integer(in, 2, column);
            case 3, 9 -> integer(in, 4, column);
            case 8 -> integer(in, 8, column);
            case 4 -> Float.toString(Float.intBitsToFloat(in.i32()));
            case 5 -> Double.toString(Double.longBitsToDouble(in.integer(8, true)));
            // Servers differ in how many trailing zero fields they leave out.
            case 7, 10, 11, 12 -> new String(Arrays.copyOf(in.bytes(in.u8()), LONGEST_TEMPORAL), ISO_8859_1);
            default -> text(in);
        };
    }

    private static String integer(PayloadReader in, int length, Column column) {
        long value = in.integer(length, column.unsigned());
        return column.unsigned() ? Long.toUnsignedString(value) : Long.toString(value);
    }
}
