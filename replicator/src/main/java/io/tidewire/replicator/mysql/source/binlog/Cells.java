package io.tidewire.replicator.mysql.source.binlog;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import java.util.Arrays;

/** Decodes one value of a row image into the form that {@link Row} holds, with no zone or character set involved. */
final class Cells {
    private static final int[] BYTES_FOR_DIGITS = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};

    private Cells() {}

    /**
     * The size of a fixed-width value in bytes, or the negated size of the length prefix of a variable-width value. 0 for a type that is rare.
     */
    static int width(LoggedType type) {
        int fraction = (type.scale() + 1) / 2;
        return switch (type.code()) {
            case LoggedType.TINY, LoggedType.YEAR -> 1;
            case LoggedType.SHORT -> 2;
            case LoggedType.INT24, LoggedType.DATE -> 3;
            case LoggedType.LONG, LoggedType.FLOAT -> 4;
            case LoggedType.LONGLONG, LoggedType.DOUBLE -> 8;
            case LoggedType.DECIMAL -> storedSize(type.size() - type.scale()) + storedSize(type.scale());
            case LoggedType.ENUM, LoggedType.SET -> type.size();
            case LoggedType.TIME -> 3 + fraction;
            case LoggedType.TIMESTAMP -> 4 + fraction;
            case LoggedType.DATETIME -> 5 + fraction;
            case LoggedType.VARCHAR, LoggedType.STRING -> type.size() > 255 ? -2 : -1;
            case LoggedType.BLOB, LoggedType.JSON -> -type.size();
            default -> 0;
        };
    }

    /** Like {@link #width}, also for the types that are decoded at once. 0 where it takes the table's definition to tell. */
    static int extent(LoggedType type) {
        return switch (type.code()) {
            case LoggedType.BIT -> (type.size() + 7) / 8;
            case LoggedType.GEOMETRY, LoggedType.VECTOR -> -type.size();
            default -> width(type);
        };
    }

    static Object read(Bytes in, LoggedType type, Column column) {
        int size = type.size();
        return switch (type.code()) {
            case LoggedType.TINY -> integer(in, 1, column);
            case LoggedType.SHORT -> integer(in, 2, column);
            case LoggedType.INT24 -> integer(in, 3, column);
            case LoggedType.LONG -> integer(in, 4, column);
            case LoggedType.LONGLONG -> integer(in, 8, column);
            case LoggedType.VARCHAR -> in.bytes(in.little(size > 255 ? 2 : 1));
            case LoggedType.BLOB, LoggedType.GEOMETRY, LoggedType.VECTOR -> in.bytes(in.little(size));
            case LoggedType.COMPRESSED_VARCHAR -> expand(in.slice(in.little(size > 255 ? 2 : 1)));
            case LoggedType.COMPRESSED_BLOB -> expand(in.slice(in.little(size)));
            case LoggedType.STRING -> {
                // The server omits the trailing zero bytes of a BINARY(n), although they count in comparisons.
                byte[] value = in.bytes(in.little(size > 255 ? 2 : 1));
                yield column.family() == Family.TEXT ? value : Arrays.copyOf(value, size);
            }
            case LoggedType.JSON -> BinaryJson.read(in.slice(in.little(size)));
            default -> printed(in, type, column).getBytes(US_ASCII);
        };
    }

    private static String printed(Bytes in, LoggedType type, Column column) {
        return switch (type.code()) {
            case LoggedType.FLOAT -> Double.toString(Float.intBitsToFloat((int) in.little(4)));
            case LoggedType.DOUBLE -> Double.toString(Double.longBitsToDouble(in.little(8)));
            case LoggedType.DECIMAL -> decimal(in, type.size(), type.scale());
            case LoggedType.BIT -> Long.toUnsignedString(in.big((type.size() + 7) / 8));
            case LoggedType.ENUM, LoggedType.SET -> Long.toUnsignedString(in.little(type.size()));
            case LoggedType.YEAR -> {
                int year = in.u8();
                yield String.valueOf(year == 0 ? 0 : 1900 + year);
            }
            case LoggedType.DATE -> Temporals.date(in);
            case LoggedType.TIME -> Temporals.time(in, type.scale());
            case LoggedType.DATETIME -> Temporals.datetime(in, type.scale());
            case LoggedType.TIMESTAMP -> Temporals.timestamp(in, type.scale());
            case LoggedType.OLD_TIME -> Temporals.oldTime(in, column.scale());
            case LoggedType.OLD_DATETIME -> Temporals.oldDatetime(in, column.scale());
            case LoggedType.OLD_TIMESTAMP -> Temporals.oldTimestamp(in, column.scale());
            default -> throw Bytes.malformed("a value of " + type);
        };
    }

    private static byte[] integer(Bytes in, int size, Column column) {
        long value = in.little(size);
        int spare = 64 - 8 * size;
        if (value << spare < 0) { // only then does the sign matter
            return (column.unsigned() ? Long.toUnsignedString(value) : Long.toString((value << spare) >> spare))
                    .getBytes(US_ASCII);
        }
        int length = 1;
        for (long rest = value / 10; rest > 0; rest /= 10) {
            length++;
        }
        byte[] digits = new byte[length];
        for (int i = length - 1; i >= 0; i--, value /= 10) {
            digits[i] = (byte) ('0' + value % 10);
        }
        return digits;
    }

    /** A value of a COMPRESSED column is empty, or plain after a zero byte, or deflated. */
    private static byte[] expand(Bytes value) {
        if (value.remaining() == 0) {
            return new byte[0];
        }
        return value.from(0).u8() == 0 ? value.from(1).bytes(value.remaining() - 1L) : value.inflate();
    }

    /** Groups of nine digits, big-endian. The first bit is set for a positive number; a negative one is inverted. */
    static String decimal(Bytes in, int precision, int scale) {
        int whole = precision - scale;
        if (whole < 0 || precision == 0) {
            throw Bytes.malformed("a DECIMAL(" + precision + "," + scale + ")");
        }
        byte[] stored = in.bytes(storedSize(whole) + storedSize(scale));
        boolean negative = stored[0] >= 0;
        stored[0] ^= (byte) 0x80;
        for (int i = 0; negative && i < stored.length; i++) {
            stored[i] = (byte) ~stored[i];
        }
        Bytes groups = new Bytes(stored);
        StringBuilder out = new StringBuilder(precision + 3);
        boolean isZero = true;
        for (int left = whole; left > 0; ) {
            int count = left % 9 == 0 ? 9 : left % 9;
            long group = groups.big(BYTES_FOR_DIGITS[count]);
            if (!isZero || group != 0) {
                pad(out, group, isZero ? 0 : count);
                isZero = false;
            }
            left -= count;
        }
        out.append(isZero ? "0" : "").append(scale > 0 ? "." : "");
        for (int left = scale; left > 0; left -= 9) {
            int count = Math.min(left, 9);
            long group = groups.big(BYTES_FOR_DIGITS[count]);
            pad(out, group, count);
            isZero &= group == 0;
        }
        return (negative && !isZero ? out.insert(0, '-') : out).toString();
    }

    private static int storedSize(int digits) {
        return digits / 9 * 4 + BYTES_FOR_DIGITS[digits % 9];
    }

    /** Appends a number with zeros before it, up to a width. */
    static StringBuilder pad(StringBuilder out, long number, int width) {
        int zeros = width - 1;
        for (long rest = number / 10; rest > 0; rest /= 10) {
            zeros--;
        }
        for (; zeros > 0; zeros--) {
            out.append('0');
        }
        return out.append(number);
    }
}
