package io.tidewire.replicator.kafka;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.replicator.kafka.canal.DdlMessages;
import io.tidewire.replicator.kafka.canal.Stamp;
import io.tidewire.replicator.kafka.state.KafkaStore;
import io.tidewire.replicator.kafka.target.KafkaTarget;
import io.tidewire.replicator.kafka.target.Placement;
import io.tidewire.replicator.model.api.SchemaResolver;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Records;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends each DDL once, or has its tables sent again where a consumer could not follow it. It also tells the engine the DDL's result. */
final class DdlSender implements SchemaResolver {
    private static final Logger LOG = LoggerFactory.getLogger(DdlSender.class);
    static final String LAST = "ddl";

    /** The last DDL, and the tables that have to be sent again for it. The names of the components are part of the stored format. */
    record Sent(Ddl.Id id, List<TableName> again, String reason) {}

    private final KafkaTarget target;
    private final Feed feed;
    private final KafkaStore store;
    private final TaskTables tables;
    private final SchemaResolver resolver;
    private final KafkaLoader loader;
    private @Nullable Ddl resolved;
    private Map<TableName, TableSchema> result = Map.of();

    /** {@code resolver} gets only the DDL that defines or renames tables, all of which the task follows. */
    DdlSender(
            KafkaTarget target,
            Feed feed,
            KafkaStore store,
            TaskTables tables,
            SchemaResolver resolver,
            KafkaLoader loader) {
        this.target = target;
        this.feed = feed;
        this.store = store;
        this.tables = tables;
        this.resolver = resolver;
        this.loader = loader;
    }

    void apply(Ddl ddl, Consumer<Recopy> requestCopy) {
        Optional<Sent> earlier = store.get(LAST, Sent.class)
                .filter(last ->
                        Transaction.samePlace(last.id().place(), ddl.id().place())
                                && last.id().step() >= ddl.id().step());
        Sent sent = earlier.orElseGet(() -> send(ddl));
        requestCopy.accept(new Recopy(sent.again(), sent.reason()));
    }

    private Sent send(Ddl ddl) {
        SourceStatement statement = ddl.statement();
        if (!statement.kind().definesData()) {
            throw new StopException(
                    StopCode.UNKNOWN_STATEMENT,
                    "Tidewire does not know what this statement changes: " + statement
                            + ". Keep binlog_format=ROW in every session.");
        }
        if (isOnViews(statement)) {
            LOG.info("Left out at {}, as views are not sent: {}", ddl.id().place(), statement);
            return new Sent(ddl.id(), List.of(), "");
        }

        Optional<String> unusable = isDrop(statement) ? Optional.empty() : whyUnusable(ddl);
        LOG.info(
                "{} at {}: {}",
                unusable.isPresent() || !target.sendsDdl() ? "Left out" : "Sending",
                ddl.id().place(),
                statement);
        Optional<String> reason = unusable.or(() -> whyRowsChange(ddl));
        Sent sent = new Sent(ddl.id(), reason.isPresent() ? statement.changedTables() : List.of(), reason.orElse(""));
        Stamp stamp = Stamp.of(statement.settings().epochMicros() / 1_000_000, ddl.end());
        store.transact(() -> {
            if (isDrop(statement)) {
                sendDrop(statement, stamp);
            } else if (unusable.isEmpty()) {
                feed.send(DdlMessages.of(statement), statement.changedTables(), stamp);
                Map<TableName, TableSchema> after = resolve(ddl);
                statement.changedTables().forEach(name -> {
                    if (after.containsKey(name)) {
                        loader.noteSent(name);
                    } else if (target.sendsDdl()) {
                        loader.forget(name);
                    }
                });
            }
            store.put(LAST, Records.print(sent));
        });
        statement.tables().forEach(feed::forget);
        return sent;
    }

    private static boolean isOnViews(SourceStatement statement) {
        return statement.kind() == StatementKind.DEFINE_VIEW || statement.kind() == StatementKind.DROP_VIEW;
    }

    private static boolean isDrop(SourceStatement statement) {
        return statement.isOnDatabase()
                ? statement.kind() == StatementKind.DROP_DATABASE
                        || statement.classified().tokens().sees("CREATE", "OR")
                : statement.classified().tokens().sees("DROP") && statement.kind() != StatementKind.CHANGE_INDEX;
    }

    private boolean isDropped(SourceStatement drop, TableName name) {

        return tables.owns(name)
                && !Ddl.keepsDropped(drop, name, tables.coverage())
                && (drop.isOnDatabase() || loader.isView(name) == (drop.kind() == StatementKind.DROP_VIEW));
    }

    /** A DROP that also reaches tables which consumers are to keep, or have never got, becomes one for each of the others. */
    private void sendDrop(SourceStatement drop, Stamp stamp) {
        List<TableName> named = drop.isOnDatabase() ? tables.ownedIn(drop.namedDatabase()) : drop.tables();
        List<TableName> dropped =
                named.stream().filter(name -> isDropped(drop, name)).toList();
        if (dropped.size() == named.size()
                && named.stream()
                        .allMatch(
                                name -> !drop.isOnDatabase() || name.database().equals(drop.namedDatabase()))) {
            feed.send(DdlMessages.of(drop), dropped, stamp);
        } else {
            dropped.stream()
                    .filter(loader::wasSent)
                    .forEach(name -> feed.send(DdlMessages.drop(name), List.of(), stamp));
        }
        dropped.forEach(loader::forget);
    }

    /** Why a consumer could not run the statement, or its result is not known. */
    private Optional<String> whyUnusable(Ddl ddl) {
        SourceStatement statement = ddl.statement();
        List<TableName> names = statement.tables();
        if (!names.stream().allMatch(tables::follows)) {
            return Optional.of("its DDL involves a table that is not selected, or is sent again");
        }
        List<TableName> needed = switch (statement.kind()) {
            case CREATE_TABLE -> names.subList(1, names.size());
            case ALTER_TABLE, CHANGE_INDEX, TRUNCATE_TABLE -> names.subList(0, 1);
            case RENAME_TABLE ->
                IntStream.range(0, names.size())
                        .filter(i -> i % 2 == 0 && !names.subList(0, i).contains(names.get(i)))
                        .mapToObj(names::get)
                        .toList();
            default -> List.of();
        };
        if (!needed.stream()
                .allMatch(
                        name -> tables.schema(name).filter(TableSchema::hasRows).isPresent())) {
            return Optional.of("its DDL involves a view, or a table that the task does not know");
        } else if (statement.isLossy()
                || !statement.survivesUtf8()
                || statement.asServersText().isPresent()) {
            return Optional.of("its DDL cannot be written in UTF-8");
        } else if (statement.kind() == StatementKind.ALTER_TABLE
                && names.size() > 1
                && statement.words().contains("partition")) {
            return Optional.of("its DDL has moved rows between tables");
        }
        try {
            resolve(ddl);
            return Optional.empty();
        } catch (StopException e) {
            if (e.stopCode() == StopCode.ACCESS_DENIED) {
                throw e;
            }
            return Optional.of("the result of its DDL cannot be worked out (" + e.getMessage() + ")");
        }
    }

    private Optional<String> whyRowsChange(Ddl ddl) {
        SourceStatement statement = ddl.statement();
        if (isDrop(statement) || statement.isOnDatabase()) {
            return Optional.empty();
        }
        List<TableName> names = statement.tables();
        Router router = statement.router();
        Map<TableName, TableSchema> after = resolve(ddl);
        boolean renames = statement.kind() != StatementKind.CREATE_TABLE && names.size() > 1;
        if (renames
                && (!target.sendsDdl()
                        || names.stream()
                                        .map(name -> target.placement().describe(router.onSource(name), name))
                                        .distinct()
                                        .count()
                                > 1)) {
            return Optional.of("under its new name, consumers lack its rows");
        }
        List<Table> defined = statement.changedTables().stream()
                .map(after::get)
                .filter(Objects::nonNull)
                .filter(TableSchema::hasRows)
                .map(TableSchema::table)
                .toList();
        if (defined.stream()
                .anyMatch(table -> table.isGuess()
                        && tables.state(router.onTarget(table.name())).isInCopy())) {
            return Optional.of("several DDL came while it was being copied");
        }
        defined.stream().filter(table -> !table.isGuess()).forEach(loader::requireUsable);
        if (statement.kind() != StatementKind.ALTER_TABLE || defined.isEmpty()) {
            return Optional.empty();
        }
        Table before = tables.schema(names.get(0)).orElseThrow().table();
        boolean byKey = target.placement()
                .partitionRuleOf(router.onSource(names.get(0)))
                .filter(Placement.PartitionRule::usesKey)
                .isPresent();
        return UnloggedEffects.of(statement, before, defined.get(0))
                .or(() -> Optional.of("its key, which chooses a row's partition, has changed")
                        .filter(any -> byKey && mayChangeKey(statement, before, defined.get(0))));
    }

    private static boolean mayChangeKey(SourceStatement alter, Table before, Table after) {
        Function<Table, List<String>> key = table ->
                table.key().stream().map(table.columnNames()::get).sorted().toList();
        return (before.isGuess() || after.isGuess())
                ? !Collections.disjoint(alter.words(), Set.of("primary", "unique", "key", "drop"))
                : !key.apply(before).equals(key.apply(after));
    }

    private Map<TableName, TableSchema> resolve(Ddl ddl) {
        if (!ddl.equals(resolved)) {
            SourceStatement statement = ddl.statement();
            Set<TableName> names = new TreeSet<>(statement.changedTables());
            tables.keysAffectedBy(statement).stream().filter(tables::follows).forEach(names::add);
            boolean changesNothing = statement.isOnDatabase()
                    || statement.kind() == StatementKind.TRUNCATE_TABLE
                    || (statement.classified().tokens().sees("CREATE", "TABLE", "IF")
                            && tables.owns(statement.tables().get(0)));
            if (statement.kind() == StatementKind.DEFINE_VIEW) {
                result = Map.of(
                        statement.tables().get(0),
                        TableSchema.ofView(
                                statement.router().onSource(statement.tables().get(0)), ""));
            } else {
                result = changesNothing ? unchanged(names) : resolver.after(ddl, names);
            }
            resolved = ddl;
        }
        return result;
    }

    private Map<TableName, TableSchema> unchanged(Collection<TableName> names) {
        Map<TableName, TableSchema> schemas = new TreeMap<>();
        names.forEach(name -> tables.schema(name).ifPresent(schema -> schemas.put(name, schema)));
        return schemas;
    }

    /** A table that is sent again keeps its old schema until then, and with that its place among the task's tables. */
    @Override
    public Map<TableName, TableSchema> after(Ddl ddl, Set<TableName> names) {
        SourceStatement statement = ddl.statement();
        if (isDrop(statement)) {
            return unchanged(
                    names.stream().filter(name -> !isDropped(statement, name)).toList());
        }
        Map<TableName, TableSchema> after =
                statement.tables().stream().allMatch(tables::follows) ? new TreeMap<>(resolve(ddl)) : unchanged(names);
        after.keySet().retainAll(names);
        return after;
    }
}
