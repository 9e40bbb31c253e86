package io.tidewire.replicator.kafka;

import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.model.schema.Widening;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the ALTER TABLE after which a consumer's rows are no longer the source's, although the binlog has no rows for it. */
final class UnloggedEffects {
    private UnloggedEffects() {}

    /** The reason, as a clause, why a table has to be sent again. */
    static Optional<String> of(SourceStatement alter, Table before, Table after) {
        TableClauses clauses = TableClauses.of(alter.classified());
        if (alter.classified().tokens().until("TABLE").has("IGNORE")
                || clauses.has("TABLESPACE")
                || clauses.has("CONVERT", "PARTITION")
                || clauses.has("CONVERT", "TABLE")
                || Stream.of("DROP", "TRUNCATE", "EXCHANGE").anyMatch(verb -> clauses.has(verb, "PARTITION"))) {
            return Optional.of("its DDL may have added or removed rows");
        }
        boolean known = !before.isGuess() && !after.isGuess();
        if (clauses.has("CONVERT", "TO")
                && !(known
                        && before.columnNames().stream()
                                .allMatch(name -> keepsValues(before.column(name), after.column(name), false)))) {
            return Optional.of("its DDL may have changed its text");
        }
        if (clauses.has("PRIMARY", "KEY")
                && !(known
                        && after.key().stream()
                                .map(after.columns()::get)
                                .allMatch(column -> before.column(column.name())
                                        .filter(Column::nullable)
                                        .isEmpty()))) {
            return Optional.of("its new primary key may have replaced NULLs");
        }
        return clauses.columns().stream()
                .filter(clause -> {
                    Token old = clause.replaces();
                    return old == null
                            ? !hasPlainDefault(clause)
                            : !known
                                    || !keepsValues(
                                            before.column(alter.decode(old.value())),
                                            after.column(
                                                    alter.decode(clause.name().value())),
                                            alter.settings().isStrict());
                })
                .findFirst()
                .map(clause -> "the binlog does not show the values that its DDL has given "
                        + alter.decode(clause.name().value()));
    }

    /** Whether all rows get one value for a new column, which the DDL's text tells. */
    private static boolean hasPlainDefault(TableClauses.ColumnClause column) {
        Tokens definition = column.definition();
        List<Token> value = column.defaultValue();
        boolean isNull = value.size() == 1 && value.get(0).is("NULL");
        return !column.generated()
                && !definition.has("AUTO_INCREMENT")
                && !definition.has("SERIAL")
                // A TIMESTAMP's default depends on the session, and may be the time.
                && (!column.type().is("timestamp")
                        || isNull
                        || (value.isEmpty() && definition.has("NULL") && !definition.has("NOT", "NULL")))
                && value.stream()
                        .allMatch(token -> token.type() == Token.Type.STRING
                                || token.keyword().matches("NULL|TRUE|FALSE|[-+.BXN]|_\\w+|\\d\\w*"));
    }

    /** Whether the text of every value stays. In strict mode, only a TIMESTAMP that becomes NOT NULL gets values for its NULLs. */
    private static boolean keepsValues(Optional<Column> before, Optional<Column> after, boolean strict) {
        return before.flatMap(old -> after.filter(now -> Widening.holds(now, old)
                        && now.scale() == old.scale()
                        && (now.nullable()
                                || !old.nullable()
                                || (strict && !now.type().equals("timestamp")))
                        && now.expression().equals(old.expression())
                        && (old.extra().contains("auto_increment")
                                || !now.extra().contains("auto_increment"))))
                .isPresent();
    }
}
