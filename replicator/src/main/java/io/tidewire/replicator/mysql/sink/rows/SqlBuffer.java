package io.tidewire.replicator.mysql.sink.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** SQL that is being built, as bytes. */
final class SqlBuffer {
    private static final boolean[] ESCAPED = new boolean[256];

    static {
        "'\\\0".chars().forEach(special -> ESCAPED[special] = true);
    }

    private byte[] bytes = new byte[1024];
    private int length;

    byte[] bytes() {
        return bytes;
    }

    int length() {
        return length;
    }

    void clear() {
        length = 0;
    }

    SqlBuffer add(String sql) {
        return add(sql.getBytes(UTF_8));
    }

    SqlBuffer add(byte[] sql) {
        reserve(sql.length);
        System.arraycopy(sql, 0, bytes, length, sql.length);
        length += sql.length;
        return this;
    }

    SqlBuffer add(char ascii) {
        reserve(1);
        bytes[length++] = (byte) ascii;
        return this;
    }

    /**
     * Adds any bytes as a string literal. The session reads utf8mb4, in which no byte of a multi-byte character is ASCII. So
     * the server recognizes every quote and backslash, whatever character set the bytes are really in.
     */
    SqlBuffer quote(byte[] value) {
        reserve(2 * value.length + 2);
        bytes[length++] = '\'';
        for (int at = 0; at < value.length; at++) {
            int special = nextSpecial(value, at);
            System.arraycopy(value, at, bytes, length, special - at);
            length += special - at;
            at = special;
            if (at < value.length) {
                bytes[length++] = '\\';
                bytes[length++] = value[at] == 0 ? (byte) '0' : value[at];
            }
        }
        bytes[length++] = '\'';
        return this;
    }

    private static int nextSpecial(byte[] value, int from) {
        for (int at = from; at < value.length; at++) {
            if (ESCAPED[value[at] & 0xFF]) {
                return at;
            }
        }
        return value.length;
    }

    void reserve(int more) {
        if (length + more > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(length + more, 2 * bytes.length));
        }
    }
}
