package io.tidewire.replicator.model.schema;

import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Says which column types can stand in for one another. Both columns are one server's. */
public final class Widening {
    private static final List<String> INTEGERS = List.of("tinyint", "smallint", "mediumint", "int", "bigint");
    private static final int MOST_DIGITS = 65;

    private Widening() {}

    /** Whether an ALTER from the narrow type to the wide one changes no value. */
    public static boolean holds(Column wide, Column narrow) {
        if (wide.family() != narrow.family()) {
            return false;
        }
        boolean signs = narrow.unsigned() || !wide.unsigned();
        return switch (wide.family()) {
            case INTEGER -> signs && wide.largestInteger().compareTo(narrow.largestInteger()) >= 0;
            case DECIMAL ->
                signs
                        && wide.scale() >= narrow.scale()
                        && wide.precision() - wide.scale() >= narrow.precision() - narrow.scale();
            case TEMPORAL -> wide.type().equals(narrow.type()) && wide.scale() >= narrow.scale();
            case BIT -> wide.precision() >= narrow.precision();
            case ENUM, SET ->
                holdsCharset(wide, narrow) && Collections.indexOfSubList(wide.labels(), narrow.labels()) == 0;
            // CHAR drops trailing spaces, and BINARY pads.
            case TEXT ->
                holdsCharset(wide, narrow)
                        && (!wide.type().equals("char") || narrow.type().equals("char"))
                        && holdsLength(wide, narrow);
            case BINARY ->
                wide.type().equals("binary")
                        ? wide.declared().equals(narrow.declared())
                        : wide.octets() >= narrow.octets();
            case FLOATING -> wide.declared().equals(narrow.declared());
            default -> wide.type().equals(narrow.type());
        };
    }

    private static boolean holdsCharset(Column wide, Column narrow) {
        return wide.charset().equals(narrow.charset())
                || (wide.charset().equals("utf8mb4") && narrow.charset().matches("utf8mb3|ascii"));
    }

    private static boolean holdsLength(Column wide, Column narrow) {
        if (wide.length() > 0 || wide.type().endsWith("char")) {
            return narrow.type().endsWith("char") && wide.length() >= narrow.length();
        }
        return bytes(wide) >= bytes(narrow);
    }

    /** TiDB reports four times the bytes that a TEXT type holds. */
    private static long bytes(Column column) {
        int size = List.of("tinytext", "text", "mediumtext", "longtext").indexOf(column.type());
        return size < 0 ? column.octets() : (1L << (8 * size + 8)) - 1;
    }

    /** The smallest number type that holds two others, of which neither holds the other. */
    public static Optional<Column> common(Column one, Column other) {
        int scale = Math.max(one.scale(), other.scale());
        int precision = scale + Math.max(one.precision() - one.scale(), other.precision() - other.scale());
        Stream<Column> candidates = one.family() == Family.INTEGER
                ? INTEGERS.stream().map(type -> number(type, type, 0, 0))
                : Stream.of(number("decimal", "decimal(" + precision + "," + scale + ")", precision, scale));
        return candidates
                .filter(wide -> wide.precision() <= MOST_DIGITS && holds(wide, one) && holds(wide, other))
                .findFirst();
    }

    private static Column number(String type, String declared, int precision, int scale) {
        return new Column("", type, Family.of(type), declared, false, 0, precision, scale, "", "", "", "");
    }
}
