package io.tidewire.replicator.mysql.sink.rows;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.mysql.client.SortKeys;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import io.tidewire.replicator.mysql.sink.table.TargetTables;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * The cascading foreign keys among the tables that a task follows. The task's own thread loads the keys, and parallel
 * writers may then read them. All tables that cascade by text are written by one connection at a time.
 */
public final class CascadeGraph implements AutoCloseable {
    private final Router router;
    private final TaskTables tables;
    private final TargetTables target;
    private final boolean otherKind;
    private final boolean storedAsUtf8;
    private final SortKeys sortKeys;
    private final Map<TargetTable, List<Cascade>> children = new ConcurrentHashMap<>();
    private final Map<TargetTable, Set<TargetTable>> reach = new ConcurrentHashMap<>();
    private final Map<Cascade, Spellings> spellings = new ConcurrentHashMap<>();
    private final Map<TargetTable, List<Spellings>> tracked = new ConcurrentHashMap<>();
    private long generation;

    public CascadeGraph(
            SortKeys sortKeys,
            Router router,
            TaskTables tables,
            TargetTables target,
            Flavor sourceFlavor,
            Flavor targetFlavor) {
        this.sortKeys = sortKeys;
        this.router = router;
        this.tables = tables;
        this.target = target;
        otherKind = !sourceFlavor.isSameKind(targetFlavor);
        storedAsUtf8 = targetFlavor.has(Quirk.TEXT_STORED_AS_UTF8);
    }

    /** The tables that a change to {@code parent} can cascade to. The first call loads them: make it on the task's thread. */
    public Set<TargetTable> reach(TargetTable parent) {
        if (generation != tables.generation()) {
            refresh();
        }
        Set<TargetTable> found = reach.get(parent);
        if (found == null) {
            found = new HashSet<>();
            for (Deque<TargetTable> next = new ArrayDeque<>(List.of(parent)); !next.isEmpty(); ) {
                for (Cascade cascade : children.computeIfAbsent(next.remove(), this::load)) {
                    if (found.add(cascade.child())) {
                        next.add(cascade.child());
                    }
                }
            }
            reach.put(parent, found);
        }
        return found;
    }

    private List<Cascade> load(TargetTable parent) {
        return tables.foreignKeys().referringTo(router.normal(parent.name())).stream()
                .filter(link ->
                        link.key().cascades() && tables.state(link.child()).takesRows())
                .map(link -> Cascade.of(parent, target.get(link.child()), link.key()))
                .toList();
    }

    /** A scan for {@link Spellings} is slow, so its result is kept when a DDL changes only other tables. */
    private void refresh() {
        generation = tables.generation();
        children.clear();
        reach.clear();
        spellings
                .keySet()
                .removeIf(cascade -> !target.isCurrent(cascade.parent()) || !target.isCurrent(cascade.child()));
        tracked.clear();
        spellings.forEach(this::track);
    }

    /** The keys that refer to {@code parent}. Call {@link #reach} first, for that table or for a table that cascades to it. */
    List<Cascade> from(TargetTable parent) {
        return requireNonNull(children.get(parent));
    }

    /** Empty where the target's own comparison finds the children that the source found. */
    Optional<Spellings> spellings(Cascade cascade) {
        if (cascade.comparesLikeSource(otherKind)) {
            return Optional.empty();
        }
        return Optional.of(spellings.computeIfAbsent(cascade, key -> {
            Spellings created = new Spellings(key, sortKeys, storedAsUtf8);
            track(key, created);
            return created;
        }));
    }

    private void track(Cascade cascade, Spellings of) {
        Stream.of(cascade.parent(), cascade.child())
                .distinct()
                .forEach(table ->
                        tracked.computeIfAbsent(table, key -> new ArrayList<>()).add(of));
    }

    /** The spellings that a change to this table can affect. */
    List<Spellings> spellingsOf(TargetTable table) {
        return tracked.getOrDefault(table, List.of());
    }

    /** Call it after a rollback, as spellings were checked against rows that are now gone. */
    public void forgetSpellings() {
        spellings.values().forEach(Spellings::forget);
    }

    @Override
    public void close() {
        sortKeys.close();
    }
}
