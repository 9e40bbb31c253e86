package io.tidewire.replicator.schema;

import io.tidewire.core.sql.ObjectName;
import io.tidewire.core.sql.Tokens;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** A foreign key, from the child's side. An action is CASCADE, SET NULL, or RESTRICT for any that changes no row. */
public record ForeignKey(
        List<String> columns, TableName parent, List<String> parentColumns, String onDelete, String onUpdate) {
    public static final String RESTRICT = "RESTRICT";

    /**
     * Reads a clause of a table definition, if it declares a foreign key.
     *
     * @param decode turns a name's token text into the name
     */
    public static Optional<ForeignKey> parse(Tokens clause, String childDatabase, UnaryOperator<String> decode) {
        Tokens in = clause.copy();
        List<String> columns = List.of();
        if (in.has("FOREIGN", "KEY")) {
            while (!in.atEnd() && !in.sees("(")) {
                in.next();
            }
            columns = names(in, decode);
        }
        if (!in.seek("REFERENCES")) {
            return Optional.empty();
        }
        ObjectName written = in.objectName();
        String database = written.database();
        TableName parent =
                new TableName(database == null ? childDatabase : decode.apply(database), decode.apply(written.name()));
        return Optional.of(
                new ForeignKey(columns, parent, names(in, decode), action(in, "DELETE"), action(in, "UPDATE")));
    }

    private static List<String> names(Tokens in, UnaryOperator<String> decode) {
        return in.sees("(")
                ? in.group().items().stream()
                        .map(item -> decode.apply(item.peek().value()))
                        .toList()
                : List.of();
    }

    private static String action(Tokens in, String event) {
        if (in.has("ON", event, "CASCADE")) {
            return "CASCADE";
        }
        return in.has("ON", event, "SET", "NULL") ? "SET NULL" : RESTRICT;
    }

    /** Whether a change to the parent changes rows of the child. The binlog does not carry those rows. */
    public boolean cascades() {
        return !onDelete.equals(RESTRICT) || !onUpdate.equals(RESTRICT);
    }

    public boolean updatesChildRows() {
        return onDelete.equals("SET NULL") || !onUpdate.equals(RESTRICT);
    }
}
