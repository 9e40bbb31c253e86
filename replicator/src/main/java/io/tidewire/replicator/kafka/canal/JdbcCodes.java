package io.tidewire.replicator.kafka.canal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import org.jspecify.annotations.Nullable;

/** The values of a message's sqlType: the constants of java.sql.Types, as Canal chooses them. */
final class JdbcCodes {
    private static final int BIT = -7;
    private static final int TINYINT = -6;
    private static final int BIGINT = -5;
    private static final int CHAR = 1;
    private static final int DECIMAL = 3;
    private static final int INTEGER = 4;
    private static final int SMALLINT = 5;
    private static final int REAL = 7;
    private static final int DOUBLE = 8;
    private static final int VARCHAR = 12;
    private static final int DATE = 91;
    private static final int TIME = 92;
    private static final int TIMESTAMP = 93;
    private static final int OTHER = 1111;
    private static final int BLOB = 2004;
    private static final int CLOB = 2005;

    private JdbcCodes() {}

    static int of(Column column) {
        return switch (column.type()) {
            case "tinyint" -> TINYINT;
            case "smallint" -> SMALLINT;
            case "mediumint", "int", "enum" -> INTEGER;
            case "bigint" -> BIGINT;
            case "decimal" -> DECIMAL;
            case "float" -> REAL;
            case "double" -> DOUBLE;
            case "bit", "set" -> BIT;
            case "date" -> DATE;
            case "time" -> TIME;
            case "datetime", "timestamp" -> TIMESTAMP;
            case "char", "uuid", "inet4", "inet6" -> CHAR;
            case "varchar", "year", "json" -> VARCHAR;
            default -> column.family() == Family.TEXT ? CLOB : BLOB;
        };
    }

    /** Whether the code depends on the value. */
    static boolean varies(Column column) {
        return column.family() == Family.SET
                || column.family() == Family.JSON
                || (column.family() == Family.INTEGER
                        && column.unsigned()
                        && !column.type().equals("mediumint"));
    }

    /** For a column whose code {@link #varies}. An unsigned value above the signed range gets the next larger type. */
    static int of(Column column, @Nullable Object value) {
        int code = of(column);
        if (column.family() != Family.INTEGER) {
            return value != null ? code : column.family() == Family.SET ? BLOB : OTHER;
        }
        long number = value == null ? 0 : Long.parseUnsignedLong(new String((byte[]) value, US_ASCII));
        return switch (code) {
            case TINYINT -> number > Byte.MAX_VALUE ? SMALLINT : code;
            case SMALLINT -> number > Short.MAX_VALUE ? INTEGER : code;
            case INTEGER -> number > Integer.MAX_VALUE ? BIGINT : code;
            default -> number < 0 ? DECIMAL : code;
        };
    }
}
