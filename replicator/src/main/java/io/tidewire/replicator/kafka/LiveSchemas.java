package io.tidewire.replicator.kafka;

import static java.util.Objects.requireNonNull;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.SchemaResolver;
import io.tidewire.replicator.model.api.SourceDefinitions;
import io.tidewire.replicator.model.api.SourceReader;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Works out a DDL's result without a server to try it on. A table's present definition on the source is that result, unless the binlog has a
 * later DDL on it. In that case it is only a {@link Table#isGuess guess}.
 */
public final class LiveSchemas implements SchemaResolver {
    private final ChangeSource source;
    private final TaskTables tables;
    private final SourceLimits limits;

    /** The last DDL on each table or database, by the source's names, in the binlog that was searched ahead of the task. */
    private final Map<TableName, Transaction> lastDdl = new HashMap<>();

    private Optional<Position> searched = Optional.empty();

    public LiveSchemas(ChangeSource source, TaskTables tables, SourceLimits limits) {
        this.source = source;
        this.tables = tables;
        this.limits = limits;
    }

    @Override
    public Map<TableName, TableSchema> after(Ddl ddl, Set<TableName> names) {
        SourceStatement statement = ddl.statement();
        List<TableName> named = statement.tables();
        Map<TableName, TableSchema> after = new TreeMap<>();
        Stream.concat(names.stream(), named.stream())
                .forEach(name -> tables.schema(name).ifPresent(schema -> after.put(name, schema)));
        boolean renames =
                statement.kind() == StatementKind.RENAME_TABLE || statement.kind() == StatementKind.ALTER_TABLE;
        for (int i = 0; renames && i + 1 < named.size(); i += 2) {
            after.put(
                    named.get(i + 1),
                    renamed(
                            requireNonNull(after.remove(named.get(i))),
                            source.router().onSource(named.get(i + 1))));
        }
        if (statement.kind() != StatementKind.RENAME_TABLE) {
            TableName name = named.get(renames ? named.size() - 1 : 0);
            after.put(name, read(name, ddl, Optional.ofNullable(after.get(name))));
        }
        after.keySet().retainAll(names);
        return after;
    }

    private static TableSchema renamed(TableSchema schema, TableName name) {
        Table table = schema.table();
        return new TableSchema(
                new Table(table.entry().named(name), table.columns(), table.indexes(), table.definition()),
                schema.foreignKeys());
    }

    private TableSchema read(TableName name, Ddl ddl, Optional<TableSchema> before) {
        TableName onSource = source.router().onSource(name);
        // A table with a later DDL that is known already is not worth a question, unless there is nothing else to guess
        // from.
        Optional<SourceDefinitions> found = before.isPresent() && hasLaterDdl(onSource, ddl)
                ? Optional.empty()
                : Optional.of(definitions(source, limits, name::equals));
        Optional<Table> now =
                found.flatMap(definitions -> definitions.tables().stream().findFirst());
        if (now.isPresent() && searchUpTo(ddl.end(), found.orElseThrow().position()) && !hasLaterDdl(onSource, ddl)) {
            return new TableSchema(now.get(), source.router().onTarget(now.get().foreignKeys()));
        }
        Table guess = now.or(() -> before.map(TableSchema::table)
                        .filter(table -> !table.columns().isEmpty()))
                .orElse(new Table(new Entry(onSource, Entry.Kind.TABLE, "", ""), List.of(), List.of(), ""));
        return new TableSchema(guess.asGuess(), List.of());
    }

    /** The source's present definitions of some tables, which {@code wanted} knows by the names in the messages. */
    public static SourceDefinitions definitions(ChangeSource source, SourceLimits limits, Predicate<TableName> wanted) {
        try (SourceReader reader = source.reader(KafkaLoader.READING, limits)) {
            return reader.definitions(wanted);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RetryException("The replicator was interrupted while reading a definition.", e);
        }
    }

    private boolean hasLaterDdl(TableName onSource, Ddl ddl) {
        return Stream.of(onSource, TableName.ofDatabase(onSource.database()))
                .map(lastDdl::get)
                .anyMatch(last -> last != null && !last.liesBefore(ddl.end()));
    }

    /** Each piece of the binlog is searched once. Returns false if the source no longer has it. */
    private boolean searchUpTo(Position from, Position end) {
        lastDdl.values().removeIf(last -> last.liesBefore(from));
        Position start = searched.filter(at -> at.reaches(from)).orElse(from);
        try {
            if (!start.reaches(end)) {
                source.firstBetween(start, end, transaction -> {
                    transaction.statements().stream()
                            .filter(statement -> statement.kind().definesData())
                            .flatMap(LiveSchemas::redefined)
                            .forEach(name -> lastDdl.put(name, transaction));
                    return false;
                });
            }
            searched = Optional.of(end);
            return true;
        } catch (StopException e) {
            return false;
        }
    }

    private static Stream<TableName> redefined(SourceStatement statement) {
        if (statement.isOnDatabase()) {
            return statement.kind() == StatementKind.ALTER_DATABASE
                    ? Stream.empty()
                    : Stream.of(TableName.ofDatabase(statement.namedDatabase()));
        }
        return statement.kind() == StatementKind.TRUNCATE_TABLE ? Stream.empty() : statement.changedTables().stream();
    }
}
