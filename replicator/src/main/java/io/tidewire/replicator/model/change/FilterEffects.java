package io.tidewire.replicator.model.change;

import static java.util.stream.Collectors.toSet;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Token;
import io.tidewire.replicator.model.rules.Condition;
import io.tidewire.replicator.model.rules.Filters;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.model.schema.TableName;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Finds the DDL that cannot be run on a table which lacks some of the source's rows, columns or foreign keys. */
public final class FilterEffects {
    private static final Set<StatementKind> KINDS = EnumSet.of(
            StatementKind.CREATE_TABLE,
            StatementKind.ALTER_TABLE,
            StatementKind.CHANGE_INDEX,
            StatementKind.RENAME_TABLE);

    private FilterEffects() {}

    /** Whether the tables of a statement have to be copied in its place. It has the source's names. */
    public static boolean needsCopy(SourceStatement statement) {
        Router router = statement.router();
        Filters filters = router.filters();
        if ((filters.isEmpty() && router.rules().merges().isEmpty()) || !KINDS.contains(statement.kind())) {
            return false;
        }
        List<TableName> names = statement.tables();
        if (IntStream.range(0, names.size() / 2)
                .anyMatch(pair -> !filters.treatsAlike(names.get(2 * pair), filters, names.get(2 * pair + 1)))) {
            return true;
        }
        if (statement.kind() == StatementKind.RENAME_TABLE) {
            return false;
        }
        TableName table = names.get(0);
        return !Collections.disjoint(statement.words(), filters.droppedFrom(table))
                || (statement.kind() != StatementKind.CHANGE_INDEX
                        && TableClauses.of(statement.classified()).all().stream()
                                .flatMap(clause ->
                                        ForeignKey.parse(clause, table.database(), statement::decode).stream())
                                .anyMatch(key -> LeftOut.foreignKey(router, table, key)))
                || (statement.kind() == StatementKind.ALTER_TABLE
                        && filters.conditionOf(table)
                                .filter(condition -> mayChangeRows(statement, condition))
                                .isPresent());
    }

    /** Whether an ALTER may change what the condition reads, or gives rows values that depend on the rows left out. */
    private static boolean mayChangeRows(SourceStatement alter, Condition condition) {
        Set<String> read =
                condition.columns().map(name -> name.toLowerCase(Locale.ROOT)).collect(toSet());
        Predicate<Token> isRead = token ->
                token.isName() && read.contains(alter.decode(token.value()).toLowerCase(Locale.ROOT));
        TableClauses clauses = TableClauses.of(alter.classified());
        return alter.words().contains("ignore")
                || clauses.has("CONVERT", "TO")
                || clauses.columns().stream()
                        .anyMatch(column -> isRead.test(column.name())
                                || Optional.ofNullable(column.replaces())
                                        .filter(isRead)
                                        .isPresent()
                                || column.definition().has("AUTO_INCREMENT")
                                || column.definition().has("SERIAL"))
                || clauses.others().stream()
                        .anyMatch(clause -> clause.peek().is("DROP", "RENAME")
                                && !clause.peek(1).is("INDEX", "KEY")
                                && clause.toList().stream().anyMatch(isRead));
    }
}
