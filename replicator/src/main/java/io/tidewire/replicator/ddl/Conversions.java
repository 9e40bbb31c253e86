package io.tidewire.replicator.ddl;

import io.tidewire.core.sql.Token;
import io.tidewire.replicator.schema.Column;
import io.tidewire.replicator.schema.Family;
import io.tidewire.replicator.schema.TableClauses;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * The changes of a column's type that give the same values on every kind of server. A value that no longer fits is not
 * their concern: the statement runs in strict mode, and fails.
 */
final class Conversions {
    private Conversions() {}

    static boolean keepsValues(Column old, TableClauses.ColumnClause now, UnaryOperator<String> decode) {
        String type = now.type();
        Family family = Family.of(type);
        List<Token> arguments = now.arguments();
        return switch (old.family()) {
            case INTEGER -> family == Family.INTEGER || family == Family.DECIMAL;
            case DECIMAL -> family == Family.DECIMAL && number(arguments, 1) >= old.scale();
            case FLOATING ->
                type.equals(old.type())
                        && (arguments.isEmpty() || (arguments.size() == 2 && number(arguments, 1) == old.scale()));
            case TEMPORAL -> type.equals(old.type()) && number(arguments, 0) >= old.scale();
            // CHAR strips trailing spaces, and BINARY pads.
            case TEXT ->
                (family == Family.TEXT && (!type.equals("char") || old.type().equals("char")))
                        || (type.equals("json") && old.type().equals("longtext"));
            case BINARY ->
                family == Family.BINARY
                        && (!type.equals("binary")
                                || (old.type().equals("binary") && number(arguments, 0) == old.octets()));
            case ENUM, SET -> {
                List<String> labels = arguments.stream()
                        .map(label -> decode.apply(label.value()))
                        .toList();
                yield type.equals(old.type()) && Collections.indexOfSubList(labels, old.labels()) == 0;
            }
            default -> type.equals(old.type());
        };
    }

    private static long number(List<Token> arguments, int index) {
        return index < arguments.size() && arguments.get(index).value().matches("\\d{1,10}")
                ? Long.parseLong(arguments.get(index).value())
                : 0;
    }
}
