package io.tidewire.replicator.migration.cutover;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.mysql.source.StatementReach;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Reads from the binlog what has happened to the selection since a position. Other databases may go on changing. */
public record SourceChanges(MysqlSource source, Session from) {
    /** The first change, as a fragment of a message such as ", such as to shop.orders". */
    public Optional<String> firstSince(Position position) {
        StatementReach reach = new StatementReach(from);
        return first(position, transaction -> change(transaction, reach).isPresent())
                .flatMap(transaction -> change(transaction, reach));
    }

    /** The tables that a DDL has changed, unless it was Tidewire's own. */
    public Set<TableName> redefinedSince(Position position) {
        Set<TableName> tables = new TreeSet<>();
        first(position, transaction -> {
            transaction.statements().stream()
                    .filter(statement ->
                            statement.changesSelection() && !statement.text().startsWith("/* tidewire "))
                    .flatMap(statement -> statement.changedTables().stream())
                    .filter(source.router().selection()::has)
                    .forEach(tables::add);
            return false;
        });
        return tables;
    }

    private Optional<Transaction> first(Position position, Predicate<Transaction> test) {
        Position end = new Catalog(from).binlogEnd();
        return position.reaches(end) ? Optional.empty() : source.firstBetween(position, end, test);
    }

    /** How a transaction may change the selection. Empty if it cannot. */
    private Optional<String> change(Transaction transaction, StatementReach reach) {
        return Stream.concat(
                        transaction.tables().stream().sorted().map(table -> ", such as to " + table),
                        transaction.statements().stream().flatMap(statement -> {
                            if (!statement.isStatementFormatWrite()
                                    || statement.tables().stream()
                                            .anyMatch(source.router().selection()::has)) {
                                return Stream.of("")
                                        .filter(none ->
                                                statement.isStatementFormatWrite() || statement.changesSelection());
                            }
                            return reach
                                    .doubt(statement)
                                    .map(doubt -> ": it has logged " + statement + " as a statement, and " + doubt)
                                    .stream();
                        }))
                .findFirst();
    }
}
