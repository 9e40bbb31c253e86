package io.tidewire.replicator.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.ddl.DdlRunner;
import io.tidewire.replicator.ddl.Jobs;
import io.tidewire.replicator.ddl.Plan;
import io.tidewire.replicator.ddl.Step;
import io.tidewire.replicator.ddl.Translator;
import io.tidewire.replicator.ddl.Views;
import io.tidewire.replicator.schema.Catalog;
import io.tidewire.replicator.schema.Entry;
import io.tidewire.replicator.schema.KeyOrder;
import io.tidewire.replicator.schema.KeyRange;
import io.tidewire.replicator.schema.Notes;
import io.tidewire.replicator.schema.Table;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.schema.TableStop;
import io.tidewire.replicator.server.ServerError;
import io.tidewire.replicator.server.Sql;
import io.tidewire.replicator.source.Source;
import io.tidewire.replicator.source.SourceStatement;
import io.tidewire.replicator.state.CopyLog;
import io.tidewire.replicator.state.TaskState;
import io.tidewire.replicator.target.Target;
import io.tidewire.replicator.target.TargetLimits;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Puts the definitions of a snapshot on the target. Each object is recorded as the task's before it is made, so
 * after a crash the copy can start again, and drops only what it made.
 */
final class Definer {

    private final Source source;
    private final Target target;
    private final TaskState state;
    private final List<Table> tables;
    private final Snapshot snapshot;
    private final DdlRunner runner;
    private final Translator translator;
    private final String markers;
    private final Set<TableName> wanted;
    private final Set<TableName> replaced;
    private final Set<Entry> inTheWay = new LinkedHashSet<>();
    private final Map<TableName, Plan> plans = new HashMap<>();

    /**
     * Stops, with nothing written, at what the target cannot take.
     *
     * @param replaced the names that are dropped if they are the task's
     * @param kept the tables of the snapshot that are defined already
     */
    Definer(
            Source source,
            Target target,
            TaskState state,
            Snapshot snapshot,
            Set<TableName> replaced,
            Set<TableName> kept) {
        this.source = source;
        this.target = target;
        this.state = state;
        tables = snapshot.tables().stream()
                .map(source::routed)
                .filter(table -> !kept.contains(source.normal(table.name())))
                .toList();
        this.snapshot = snapshot;
        this.replaced = replaced;
        runner = new DdlRunner(source, target);
        translator = new Translator(source, target);
        markers = "tidewire copy " + UUID.nameUUIDFromBytes(state.task().getBytes(UTF_8));
        target.session().doing("looking at its tables");
        new Jobs(target.session()).await(markers);
        wanted = new TreeSet<>(snapshot.views().keySet());
        for (Table table : tables) {
            TargetLimits.check(table, source, target.coverage().widened(), target.session());
            plans.put(table.name(), translator.definition(definition(table), true));
            wanted.add(source.normal(table.name()));
        }
        Room room = new Room(target.session(), target.ownership()::has, target.ownership()::otherOwner);
        room.requireDistinct(Stream.concat(
                        wanted.stream(), target.ownership().all().stream().filter(name -> !replaced.contains(name)))
                .toList());
        replaced.stream()
                .filter(target.ownership()::has)
                .forEach(name -> target.catalog().entry(name).ifPresent(inTheWay::add));
        wanted.forEach(name -> room.stranger(name, inTheWay).ifPresent(inTheWay::add));
    }

    private SourceStatement definition(Table table) {
        return SourceStatement.ofBytes(source, table.name().database(), table.definition());
    }

    /** A proxy takes a repeated text for a retry, so each statement has its own marker. */
    private String marker() {
        return markers + " " + Long.toHexString(ThreadLocalRandom.current().nextLong());
    }

    private void run(Plan plan, SourceStatement origin) {
        plan.steps().forEach(step -> runner.run(step, origin, marker()));
        if (plan.notes().stream()
                .anyMatch(noted -> !noted.notes().equals(target.notes().get(noted.name())))) {
            state.transact(() -> plan.notes().forEach(noted -> target.notes().put(noted.name(), noted.notes())));
        }
    }

    /** Those whose names on the target pass the test. */
    void defineDatabases(Predicate<String> wantedDatabases) {
        for (Catalog.Database database : snapshot.databases()) {
            String name = source.onTarget(database.name());
            if (wantedDatabases.test(name)) {
                defineDatabase(name, database);
            }
        }
    }

    private void defineDatabase(String name, Catalog.Database like) {
        SourceStatement create = creation(source, name, like);
        run(translator.database(create, target.catalog().database(name).isPresent()), create);
    }

    static SourceStatement creation(Source source, String name, Catalog.Database like) {
        return SourceStatement.of(
                source,
                "CREATE DATABASE " + Sql.name(name) + " CHARACTER SET " + like.charset() + " COLLATE "
                        + Sql.name(like.collation()));
    }

    /** Gives the tables that it has made. They are recorded as unfinished, in one transaction with the given work. */
    Set<TableName> defineTables(Runnable alongWith) {
        source.rules().routes().destinations().stream()
                .filter(name -> target.catalog().database(name).isEmpty()
                        && wanted.stream().anyMatch(table -> table.database().equals(name)))
                .forEach(name -> runner.run(Step.of("CREATE DATABASE " + Sql.name(name)), marker()));
        inTheWay.forEach(entry -> runner.run(Step.drop(entry), marker()));
        state.transact(() -> {
            for (TableName name : replaced) {
                target.ownership().remove(name);
                target.notes().put(name, Notes.NONE);
                target.keys().remove(name);
            }
            wanted.forEach(target.ownership()::add);
        });
        // A column's default may name a sequence.
        tables.stream()
                .sorted(Comparator.comparing(table -> table.entry().kind() != Entry.Kind.SEQUENCE))
                .forEach(this::define);
        defineViews();
        state.transact(() -> {
            snapshot.views().keySet().stream()
                    .filter(target.ownership()::has)
                    .forEach(view -> target.keys().put(view, List.of()));
            for (Table table : tables) {
                target.keys().put(source.normal(table.name()), table.foreignKeys());
                target.copies()
                        .put(
                                source.normal(table.name()),
                                KeyOrder.of(table).isPresent()
                                        ? new CopyLog.Rest(List.of(KeyRange.ALL), 0, false)
                                        : CopyLog.Rest.NO_WAY_ON);
            }
            alongWith.run();
        });
        target.forgetAll();
        return tables.stream().map(table -> source.normal(table.name())).collect(Collectors.toSet());
    }

    private void define(Table table) {
        SourceStatement definition = definition(table);
        try {
            try {
                run(requireNonNull(plans.get(table.name())), definition);
            } catch (ServerError e) {
                // No temporary table has partitions, so these could not be tried.
                if (!target.isOtherKind()
                        || !e.refusesSql()
                        || !definition.classified().body().has("PARTITION", "BY")) {
                    throw e;
                }
                run(translator.definition(definition, false), definition);
            }
        } catch (ServerError e) {
            throw new TableStop(
                    table.name(),
                    (e.refusesSql() ? "the target refuses its definition. " : "it could not be created on the target. ")
                            + e.getMessage());
        }
    }

    /** Views can rest on one another, so those that fail are tried again for as long as others succeed. */
    private void defineViews() {
        Views views = new Views(source, target);
        Map<TableName, SourceStatement> definitions = snapshot.views();
        Set<TableName> left = new TreeSet<>(definitions.keySet());
        Map<TableName, ServerError> refusals = new TreeMap<>();
        do {
            refusals.clear();
            for (TableName view : left) {
                SourceStatement definition = requireNonNull(definitions.get(view));
                views.define(target.isOtherKind() ? definition.inUtf8() : definition, marker())
                        .ifPresent(refusal -> refusals.put(view, refusal));
            }
        } while (left.retainAll(refusals.keySet()));
        refusals.forEach(views::leaveOut);
        state.transact(() -> left.forEach(target.ownership()::remove));
    }
}
