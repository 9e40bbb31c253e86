package io.tidewire.replicator.engine.table;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import io.tidewire.replicator.model.api.SchemaHistory;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.Coverage;
import io.tidewire.replicator.model.rules.Ignore;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.ForeignKeys;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.stop.StopCode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The stored state and schema history of each of a task's tables. Call the methods that change them in a transaction of the state
 * store.
 */
public final class TableStates implements TaskTables, SchemaHistory {
    private static final Logger LOG = LoggerFactory.getLogger(TableStates.class);

    private static final TableState EXCLUDED =
            new TableState(TableState.Status.EXCLUDED, false, "", TableState.Remaining.NOTHING);

    private final StateStore store;
    private final Router router;
    private final Map<TableName, TableState> states = new HashMap<>();
    /** The tables that are not streaming. */
    private final Set<TableName> incomplete = new TreeSet<>();

    private final StoredSchemas schemas;
    private final Map<TableName, Long> versions = new HashMap<>();
    private final Set<TableName> givenUpInCopy;
    private long versionOfAll;
    private long generation;
    private Coverage coverage;
    private boolean inFirstCopy;
    private Optional<Position> replayEnd;

    /**
     * Loads the states, and gives up the tables that are no longer selected. Those tables stay on the target.
     *
     * @param resumes whether the task goes on from its checkpoint
     */
    public TableStates(StateStore store, StoredTask stored, Router router, boolean resumes, boolean sinkFoldsCase) {
        this.store = store;
        this.router = router;
        inFirstCopy = stored.position().isEmpty();
        schemas = new StoredSchemas(store.tables(), router.foldsCase() || sinkFoldsCase);
        store.tables().states().forEach(this::remember);
        Coverage selected = new Coverage(router.selection(), router.rules());
        List<TableName> unselected = states.keySet().stream()
                .filter(name -> !selected.has(name))
                .sorted()
                .toList();
        List<TableName> left = unselected.stream().filter(this::owns).toList();
        givenUpInCopy = unselected.stream().filter(incomplete::contains).collect(toSet());
        coverage = !resumes || router.selection().isWithin(stored.selection())
                ? selected
                : new Coverage(
                        router.selection(),
                        stored.selection()
                                .without(left.stream()
                                        .flatMap(name -> router.routes().toSource(name).stream())
                                        .toList()),
                        router.rules());
        if (!left.isEmpty()) {
            LOG.warn(
                    "{} tables, such as {}, are no longer selected. They stay on the target as they are",
                    left.size(),
                    left.get(0));
        }
        List<TableName> outdated = states.keySet().stream()
                .filter(name -> resumes
                        && selected.has(name)
                        && owns(name)
                        && RuleChanges.needCopy(router.onSource(name), stored.rules(), router.rules(), store.task()))
                .toList();
        replayEnd = resumes ? store.replayEnd() : Optional.empty();
        store.transact(() -> {
            unselected.forEach(this::remove);
            outdated.forEach(name -> put(name, TableState.pending(true, "its --where or --drop-column has changed")));
            if (resumes) {
                store.putRules(coverage.copied(), router.rules());
            }
        });
    }

    @Override
    public TableState state(TableName name) {
        return coverage.has(name) ? states.getOrDefault(name, TableState.STREAMING) : EXCLUDED;
    }

    /** The tables that this run no longer selects, and that an earlier run had not finished copying. */
    public Set<TableName> givenUpInCopy() {
        return givenUpInCopy;
    }

    @Override
    public boolean owns(TableName name) {
        TableState state = states.get(name);
        return state != null && state.owned();
    }

    @Override
    public Set<TableName> owned() {
        return states.keySet().stream().filter(this::owns).collect(toSet());
    }

    @Override
    public Set<TableName> pending() {
        return incomplete(state -> state.status() == TableState.Status.PENDING);
    }

    /** The tables that are not streaming, and whose state passes {@code test}. */
    public Set<TableName> incomplete(Predicate<TableState> test) {
        return incomplete.stream()
                .filter(name -> coverage.has(name) && test.test(state(name)))
                .collect(toCollection(TreeSet::new));
    }

    @Override
    public boolean hasOutdatedTables() {
        return incomplete.stream().anyMatch(name -> isPending(name) || isBeside(name));
    }

    @Override
    public boolean isComplete() {
        return incomplete.isEmpty() && !coverage.isWidening();
    }

    @Override
    public boolean isInFirstCopy() {
        return inFirstCopy;
    }

    @Override
    public Coverage coverage() {
        return coverage;
    }

    @Override
    public Optional<TableSchema> schema(TableName name) {
        return schemas.get(name);
    }

    public boolean hasSchema(TableName name) {
        return schemas.has(name);
    }

    @Override
    public ForeignKeys foreignKeys() {
        return schemas.foreignKeys();
    }

    @Override
    public long version(TableName name) {
        return Math.max(versionOfAll, versions.getOrDefault(name, 0L));
    }

    @Override
    public long generation() {
        return generation;
    }

    @Override
    public long versionOfSource(TableName table) {
        return version(router.onTarget(table));
    }

    /** Ignore rules do not apply while a table is copying, since it has no rows yet that ignoring an event would preserve. */
    @Override
    public boolean wants(TableName table, Ignore.Event event) {
        TableName name = router.onTarget(table);
        TableState state = state(name);
        return state.takesRows()
                && (state.lacksRows() || !coverage.ignoredFor(name).contains(event));
    }

    @Override
    public Table schemaOf(TableName table) {
        TableName name = router.onTarget(table);
        return schema(name)
                .filter(TableSchema::hasRows)
                .map(TableSchema::table)
                .orElseThrow(() -> new TableStop(
                        StopCode.TABLE_MISSING,
                        name,
                        "the binlog has rows for it, but this task has neither copied it nor seen it created."));
    }

    public void put(TableName name, TableState state) {
        if (!state.equals(states.get(name))) {
            store.tables().putState(name, state, router.isShard(name));
            remember(name, state);
            changed(name, false);
        }
    }

    private void remember(TableName name, TableState state) {
        states.put(name, state);
        if (state.status() == TableState.Status.STREAMING) {
            incomplete.remove(name);
        } else {
            incomplete.add(name);
        }
    }

    /** Records that the sink's object of this name belongs to the task. The table's status does not change. */
    public void own(TableName name) {
        TableState old = states.getOrDefault(name, TableState.STREAMING);
        put(name, new TableState(old.status(), true, old.reason(), old.remaining()));
    }

    /** Records that the sink has nothing of the task's under this name. A pending name stays pending. */
    public void disown(TableName name) {
        TableState old = states.get(name);
        remove(name);
        if (old != null && old.status() == TableState.Status.PENDING) {
            put(name, TableState.pending(false, old.reason()));
        }
    }

    public void remove(TableName name) {
        if (states.remove(name) != null || schemas.has(name)) {
            incomplete.remove(name);
            store.tables().remove(name);
            changed(name, schemas.forget(name));
        }
    }

    public void putSchema(TableName name, TableSchema schema) {
        changed(name, schemas.put(name, schema));
    }

    @Override
    public void invalidate(TableName name) {
        changed(name, false);
    }

    private void changed(TableName name, boolean foreignKeys) {
        versions.put(name, ++generation);
        if (foreignKeys || versions.size() > 2 * states.size()) {
            versionOfAll = generation;
            versions.clear();
        }
    }

    public void putCheckpoint(Position position) {
        store.putCheckpoint(position, inFirstCopy);
    }

    /** Forgets an earlier run, except for the tables that it created. Those become pending, and the first copy replaces them. */
    public void startAfresh() {
        inFirstCopy = true;
        store.startAfresh();
        store.putRules(router.selection(), router.rules());
        store.tables().recopyRequests().forEach(store.tables()::removeRecopyRequest);
        for (TableName name : List.copyOf(states.keySet())) {
            if (owns(name)) {
                put(name, TableState.pending(true, "the task starts afresh"));
            } else {
                remove(name);
            }
        }
    }

    @Override
    public boolean isReplaying() {
        return replayEnd.isPresent();
    }

    /** Whether the task is replaying, and needs to do so no further. */
    public boolean isReplayDone(Position checkpoint) {
        return replayEnd.filter(checkpoint::reaches).isPresent();
    }

    /** Starts a replay, or with no position ends it. No writer may be at work. */
    public void replayUntil(Optional<Position> end) {
        store.putReplayEnd(end);
        replayEnd = end;
        versionOfAll = ++generation;
    }

    public void endFirstCopy() {
        store.endFirstCopy();
        inFirstCopy = false;
    }

    /** Extends coverage to the whole selection. Drops the stored XA transactions, which lack the rows of the new tables. */
    public void widen() {
        coverage = coverage.widened();
        store.putRules(router.selection(), router.rules());
        store.preparedXa().clear();
        versionOfAll = ++generation;
    }
}
