package io.tidewire.replicator.mysql.source.binlog;

import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;

/**
 * A column's type as a table map states it.
 *
 * @param size the most bytes of a string, the bytes of a BLOB's length or of an ENUM or SET, the precision of a
 *     DECIMAL, or the bits of a BIT
 * @param scale the digits after the point
 */
record LoggedType(int code, int size, int scale) {
    static final int TINY = 1;
    static final int SHORT = 2;
    static final int LONG = 3;
    static final int FLOAT = 4;
    static final int DOUBLE = 5;
    static final int OLD_TIMESTAMP = 7;
    static final int LONGLONG = 8;
    static final int INT24 = 9;
    static final int DATE = 10;
    static final int OLD_TIME = 11;
    static final int OLD_DATETIME = 12;
    static final int YEAR = 13;
    static final int VARCHAR = 15;
    static final int BIT = 16;
    static final int TIMESTAMP = 17;
    static final int DATETIME = 18;
    static final int TIME = 19;
    static final int COMPRESSED_BLOB = 140;
    static final int COMPRESSED_VARCHAR = 141;
    static final int VECTOR = 242;
    static final int JSON = 245;
    static final int DECIMAL = 246;
    static final int ENUM = 247;
    static final int SET = 248;
    static final int BLOB = 252;
    static final int STRING = 254;
    static final int GEOMETRY = 255;

    /** Reads the metadata that a type has. */
    static LoggedType read(int code, Bytes metadata) {
        return switch (code) {
            case TINY, SHORT, INT24, LONG, LONGLONG, YEAR, DATE, OLD_TIMESTAMP, OLD_TIME, OLD_DATETIME ->
                new LoggedType(code, 0, 0);
            case FLOAT, DOUBLE, BLOB, COMPRESSED_BLOB, JSON, GEOMETRY, VECTOR -> new LoggedType(code, metadata.u8(), 0);
            case TIMESTAMP, DATETIME, TIME -> new LoggedType(code, 0, metadata.u8());
            case VARCHAR, COMPRESSED_VARCHAR -> new LoggedType(code, metadata.u16(), 0);
            case DECIMAL -> new LoggedType(code, metadata.u8(), metadata.u8());
            case BIT -> new LoggedType(code, metadata.u8() + 8 * metadata.u8(), 0);
            case STRING -> {
                // The first byte is the real type, with two inverted bits of a length above 255 mixed in.
                int first = metadata.u8();
                yield new LoggedType(first | 0x30, metadata.u8() | ((~first & 0x30) << 4), 0);
            }
            default -> throw Bytes.malformed("a column of the unknown type " + code);
        };
    }

    /** Whether a value of this type means the same in the column. */
    boolean fits(Column column) {
        String type = column.type();
        return switch (code) {
            case TINY, SHORT, INT24, LONG, LONGLONG, FLOAT, DOUBLE, YEAR, DATE -> type.equals(name());
            case OLD_TIMESTAMP, OLD_TIME, OLD_DATETIME -> type.equals(name());
            case TIMESTAMP, DATETIME, TIME -> type.equals(name()) && scale == column.scale();
            case DECIMAL -> type.equals(name()) && size == column.precision() && scale == column.scale();
            case BIT -> type.equals(name()) && size == column.precision();
            case ENUM, SET, VECTOR -> type.equals(name());
            case VARCHAR -> type.matches("varchar|varbinary|vector") && size == column.octets();
            case COMPRESSED_VARCHAR -> type.matches("varchar|varbinary") && size - 1 == column.octets();
            case STRING ->
                switch (type) {
                    case "char", "binary" -> size == column.octets();
                    case "uuid", "inet6" -> size == 16;
                    default -> type.equals("inet4") && size == 4;
                };
            case BLOB, COMPRESSED_BLOB -> type.equals(blobSize() + "blob") || type.equals(blobSize() + "text");
            case JSON -> type.equals("json") || type.equals("longtext");
            case GEOMETRY -> column.family() == Family.OPAQUE || type.equals("longblob"); // an operator's choice
            default -> false;
        };
    }

    boolean hasSign() {
        return switch (code) {
            case TINY, SHORT, INT24, LONG, LONGLONG, FLOAT, DOUBLE, DECIMAL, YEAR -> true;
            default -> false;
        };
    }

    boolean hasCharset(Flavor source) {
        return switch (code) {
            case VARCHAR, COMPRESSED_VARCHAR, STRING, BLOB, COMPRESSED_BLOB, VECTOR -> true;
            default -> code == GEOMETRY && source.has(Quirk.GEOMETRY_HAS_LOGGED_CHARSET);
        };
    }

    String blobSize() {
        return size == 1 ? "tiny" : size == 2 ? "" : size == 3 ? "medium" : "long";
    }

    String name() {
        return switch (code) {
            case TINY -> "tinyint";
            case SHORT -> "smallint";
            case INT24 -> "mediumint";
            case LONG -> "int";
            case LONGLONG -> "bigint";
            case FLOAT -> "float";
            case DOUBLE -> "double";
            case DECIMAL -> "decimal";
            case BIT -> "bit";
            case YEAR -> "year";
            case DATE -> "date";
            case TIME, OLD_TIME -> "time";
            case DATETIME, OLD_DATETIME -> "datetime";
            case TIMESTAMP, OLD_TIMESTAMP -> "timestamp";
            case ENUM -> "enum";
            case SET -> "set";
            case JSON -> "json";
            case VECTOR -> "vector";
            case GEOMETRY -> "geometry";
            case VARCHAR, COMPRESSED_VARCHAR -> "varchar or varbinary of " + size + " bytes";
            case STRING -> "char or binary of " + size + " bytes";
            case BLOB, COMPRESSED_BLOB -> blobSize() + "text or " + blobSize() + "blob";
            default -> "type " + code;
        };
    }

    @Override
    public String toString() {
        return switch (code) {
            case DECIMAL -> name() + "(" + size + "," + scale + ")";
            case BIT -> name() + "(" + size + ")";
            default -> scale > 0 ? name() + "(" + scale + ")" : name();
        };
    }
}
