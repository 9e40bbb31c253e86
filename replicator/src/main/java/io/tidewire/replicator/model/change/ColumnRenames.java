package io.tidewire.replicator.model.change;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.schema.TableClauses;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/** Finds the columns that an ALTER TABLE gives another name. */
public final class ColumnRenames {
    private ColumnRenames() {}

    /** The old name of each renamed column, by its new name. Both are in lower case. */
    public static Map<String, String> of(SourceStatement statement) {
        Map<String, String> renames = new TreeMap<>();
        if (statement.kind() != StatementKind.ALTER_TABLE) {
            return renames;
        }
        Function<Token, String> name = token -> statement.decode(token.value()).toLowerCase(Locale.ROOT);
        TableClauses clauses = TableClauses.of(statement.classified());
        for (TableClauses.ColumnClause column : clauses.columns()) {
            Optional.ofNullable(column.replaces())
                    .ifPresent(old -> renames.put(name.apply(column.name()), name.apply(old)));
        }
        for (Tokens in : clauses.others()) {
            if (in.accept("RENAME", "COLUMN")) {
                in.acceptCondition();
                renames.put(name.apply(in.peek(2)), name.apply(in.peek()));
            }
        }
        renames.entrySet().removeIf(rename -> rename.getKey().equals(rename.getValue()));
        return renames;
    }
}
