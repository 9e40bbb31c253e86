package io.tidewire.replicator.dialect;

import io.tidewire.core.sql.Token;
import io.tidewire.replicator.schema.Collations;
import io.tidewire.replicator.schema.Column;
import io.tidewire.replicator.schema.Family;
import io.tidewire.replicator.server.Sql;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Knows the changes of a column's type that give the same values on every kind of server. A value that no longer fits is
 * not their concern: the statement runs in strict mode, and fails.
 */
final class Conversions {
    private Conversions() {}

    /** A condition for the rows whose values the target may convert otherwise than the source. */
    static Optional<String> doubtful(Column old, ColumnDefinition now, Function<Token, String> decode) {
        String name = Sql.name(old.name());
        ColumnType type = now.type();
        String charset = Collations.charsetOf(now.collation());
        boolean keepsText = old.collation().isEmpty()
                || charset.equals(old.charset())
                || (charset.equals("utf8mb4") && !old.charset().equals("binary"));
        if (!keepsValues(old, type, decode)
                || (type.hasCollation()
                        && (!keepsText
                                || (charset.equals("binary") && old.collation().isEmpty())))) {
            return Optional.of(name + " IS NOT NULL");
        }
        // Each server drops the spaces that do not fit by its own rule, and a stand-in may be wider than the type.
        if (old.family() == Family.TEXT && type.family() == Family.TEXT && !widens(old, type, charset)) {
            return Optional.of(
                    "CHAR_LENGTH(" + name + ") > " + (type.length() > 0 ? type.length() : bytes(type.type()) / 4));
        }
        return Optional.empty();
    }

    private static boolean widens(Column old, ColumnType type, String charset) {
        if (old.type().endsWith("char")) {
            return old.length() <= (type.type().endsWith("char") ? type.length() : bytes(type.type()) / 4);
        }
        return type.type().endsWith("text") && charset.equals(old.charset()) && bytes(type.type()) >= bytes(old.type());
    }

    private static long bytes(String text) {
        return (1L
                        << (8
                                * (List.of("tinytext", "text", "mediumtext", "longtext")
                                                .indexOf(text)
                                        + 1)))
                - 1;
    }

    private static boolean keepsValues(Column old, ColumnType now, Function<Token, String> decode) {
        String type = now.type();
        Family family = now.family();
        boolean printed = family == Family.TEXT && !old.declared().contains("zerofill");
        return switch (old.family()) {
            case INTEGER -> family == Family.INTEGER || family == Family.DECIMAL || printed;
            case DECIMAL -> (family == Family.DECIMAL && now.number(1) >= old.scale()) || printed;
            case FLOATING ->
                type.equals(old.type())
                        && (now.arguments().isEmpty()
                                || (now.arguments().size() == 2 && old.isScaled() && now.number(1) == old.scale()));
            case TEMPORAL ->
                (type.equals(old.type()) && now.number(0) >= old.scale())
                        || (old.type().equals("date") && type.equals("datetime"));
            // CHAR strips trailing spaces, and BINARY pads.
            case TEXT ->
                family == Family.TEXT && (!type.equals("char") || old.type().equals("char"));
            case BINARY ->
                family == Family.BINARY
                        && (!type.equals("binary") || (old.type().equals("binary") && now.number(0) == old.octets()));
            case ENUM, SET -> {
                List<String> labels = now.arguments().stream()
                        .map(label -> label.size() == 1 && label.get(0).type() == Token.Type.STRING
                                ? decode.apply(label.get(0))
                                : "\0")
                        .toList();
                yield type.equals(old.type()) && Collections.indexOfSubList(labels, old.labels()) == 0;
            }
            default -> type.equals(old.type());
        };
    }
}
