package io.tidewire.replicator.engine.copy;

import static java.util.stream.Collectors.toSet;

import io.tidewire.replicator.engine.table.TableStates;
import io.tidewire.replicator.model.api.Loader;
import io.tidewire.replicator.model.api.SourceDefinitions;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.Coverage;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.ChildKey;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.TableState;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes tables from pending to empty. Each name is recorded as the task's before the sink creates it, so after a crash the copy
 * starts again and drops only what it created.
 */
final class TableSetup {
    private static final Logger LOG = LoggerFactory.getLogger(TableSetup.class);

    private final Copier.Parts parts;
    private final TableStates tables;
    private final Router router;

    /** The pending views that wait until no table is built beside an old one, whose columns they would find. */
    private Set<TableName> postponed = Set.of();

    TableSetup(Copier.Parts parts) {
        this.parts = parts;
        tables = parts.tables();
        router = parts.source().router();
    }

    /** Whether there is anything to create. */
    boolean hasWork() {
        Set<TableName> pending = tables.pending();
        return tables.coverage().isWidening()
                || (!pending.isEmpty() && !(postponed.containsAll(pending) && isAnyBeside()));
    }

    private boolean isAnyBeside() {
        return !tables.incomplete(state -> state.remaining().beside()).isEmpty();
    }

    /** Starts the task afresh. {@code started} runs before anything is created. */
    void createAll(SourceDefinitions all, Runnable started) {
        parts.store().transact(() -> tables.owned().forEach(parts.sink().loader()::forgetFallbacks));
        create(
                all,
                tables.owned(),
                false,
                database -> true,
                () -> {
                    parts.store().transact(tables::startAfresh);
                    started.run();
                },
                () -> tables.putCheckpoint(all.position()));
    }

    /**
     * Creates the pending tables, and those that a wider selection adds. The checkpoint has to be at the definitions' position.
     */
    void createPending(SourceDefinitions from) {
        if (!childrenAgree()) {
            return;
        }
        Coverage before = tables.coverage();
        Set<TableName> replaced = new HashSet<>(tables.pending());
        if (!replaced.isEmpty()) {
            LOG.info("Copying {} again at {}", tables.pending(), from.position());
        }
        if (before.isWidening()) {
            LOG.info("Copying the tables that {} adds, from {} on", router.selection(), from.position());
        }
        // An earlier attempt may have begun to create the tables that a wider selection adds.
        tables.owned().stream().filter(name -> !before.has(name)).forEach(replaced::add);
        create(
                from,
                replaced,
                !tables.isInFirstCopy(),
                database -> (before.isWidening() && !before.hasDatabase(database))
                        || router.routes()
                                .toSource(database)
                                .filter(router.rules().merges()::hasShardsIn)
                                .isPresent(),
                () -> {},
                before.isWidening() ? tables::widen : () -> {});
    }

    /**
     * On the source, a foreign key follows renames of its parent table and columns. The target misses those renames for a pending
     * or unselected parent, so a child whose foreign keys now differ is made pending too, and false is returned.
     */
    private boolean childrenAgree() {
        Set<TableName> children = Stream.concat(
                        parts.requests().keysIntoPending().stream(),
                        tables.foreignKeys().all().stream()
                                .filter(reference -> !tables.coverage()
                                        .has(router.normal(reference.key().parent()))))
                .map(ChildKey::child)
                .filter(tables::follows)
                .collect(toSet());
        List<TableName> changed = parts.source().foreignKeys(children).entrySet().stream()
                .filter(child -> !ForeignKey.areAlike(
                        child.getValue(), tables.foreignKeys().of(child.getKey())))
                .map(Map.Entry::getKey)
                .toList();
        parts.requests().add(new Recopy(changed, "its foreign key has changed with a table that is copied again"));
        return changed.isEmpty();
    }

    /**
     * Creates tables and views.
     *
     * @param beforeWriting runs once the sink has accepted all definitions
     * @param withLastCommit runs in the transaction after which the tables are empty
     */
    private void create(
            SourceDefinitions from,
            Set<TableName> replaced,
            boolean keepsOld,
            Predicate<String> isNewDatabase,
            Runnable beforeWriting,
            Runnable withLastCommit) {
        Map<TableName, Table> created = new LinkedHashMap<>();
        from.tables().forEach(table -> created.put(router.onTarget(table.name()), table));
        boolean postpones =
                keepsOld && (isAnyBeside() || created.keySet().stream().anyMatch(tables::owns));
        postponed = postpones ? from.views().keySet() : Set.of();
        Map<TableName, SourceStatement> views = postpones ? Map.of() : from.views();
        Loader.Creation creation = parts.sink().loader().plan(from.tables(), views, replaced, keepsOld);
        beforeWriting.run();
        List<Database> databases = from.databases().stream()
                .filter(database -> isNewDatabase.test(router.onTarget(database.name())))
                .toList();
        creation.prepare(databases);

        Map<TableName, TableSchema> history = new TreeMap<>();
        created.forEach(
                (name, table) -> history.put(name, new TableSchema(table, router.onTarget(table.foreignKeys()))));
        views.keySet().forEach(name -> history.put(name, TableSchema.ofView(router.onSource(name), "")));
        parts.store().transact(() -> {
            replaced.forEach(tables::disown);
            history.keySet().forEach(name -> tables.put(name, TableState.pending(true, "its copy has not begun")));
            creation.record();
        });
        Set<TableName> leftOut = creation.create();
        history.replaceAll(creation::asHeld);

        for (Database database : databases) {
            TableName name = TableName.ofDatabase(router.onTarget(database.name()));
            history.put(name, TableSchema.ofView(name, database.collation()));
        }
        parts.schemas().putAll(history);
        parts.store().transact(() -> {
            replaced.stream().filter(name -> !history.containsKey(name)).forEach(tables::remove);
            views.keySet().forEach(name -> tables.put(name, TableState.STREAMING));
            leftOut.forEach(tables::remove);
            postponed.forEach(
                    name -> tables.put(name, TableState.pending(false, "it may read a table that is being copied")));
            created.keySet()
                    .forEach(name -> tables.put(
                            name,
                            TableState.of(
                                    TableState.Status.EMPTY,
                                    List.of(),
                                    0,
                                    creation.beside().contains(name))));
            withLastCommit.run();
        });
    }
}
