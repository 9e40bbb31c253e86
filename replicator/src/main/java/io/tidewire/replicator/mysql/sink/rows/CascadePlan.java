package io.tidewire.replicator.mysql.sink.rows;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Works out what InnoDB did to other rows when it deleted some rows of a table, or updated one row. The plan reads the
 * target before those changes are applied, and writes nothing. If the result is uncertain, it calls
 * {@link KeyQueries#giveUp}.
 */
final class CascadePlan {
    /**
     * What a cascade does through one key: to the child rows that have one of {@code values}, by these statements.
     *
     * @param byBytes whether it reaches only rows with the very bytes of a value, and none that a collation calls equal
     */
    record Effect(
            Cascade cascade, CascadeAction action, Set<KeyValue> values, boolean byBytes, List<String> statements) {}

    /** A foreign key, and what that key does to the child table. */
    private record Step(Cascade cascade, CascadeAction action) {}

    private final CascadeGraph graph;
    private final KeyQueries queries;
    private final TargetTable root;
    private final CascadeAction rootAction;
    private final Set<Step> possible = new HashSet<>();
    private final Map<Step, Set<KeyValue>> followed = new HashMap<>();
    private final List<Effect> effects = new ArrayList<>();
    private final List<Spellings> outdated = new ArrayList<>();
    private long values;

    private CascadePlan(CascadeGraph graph, KeyQueries queries, TargetTable root, CascadeAction rootAction) {
        this.graph = graph;
        this.queries = queries;
        this.root = root;
        this.rootAction = rootAction;
    }

    /** What has to be done after {@code changes}, which are either deletes from one table or a single update. */
    static List<Effect> of(CascadeGraph graph, KeyQueries queries, List<RowWrite> changes) {
        RowWrite first = changes.get(0);
        graph.reach(first.table());
        CascadePlan plan = new CascadePlan(graph, queries, first.table(), actionOf(first));
        plan.listPossibleSteps();
        Map<List<Integer>, Set<KeyValue>> old = new HashMap<>();
        plan.descend(
                first.table(),
                plan.rootAction,
                Set.of(),
                cascade -> old.computeIfAbsent(cascade.parentColumns(), columns -> plan.oldValues(cascade, changes)));
        plan.outdated.forEach(Spellings::forget);
        return plan.effects;
    }

    private static CascadeAction actionOf(RowWrite change) {
        Row after = change.after();
        if (after == null) {
            return CascadeAction.DELETE;
        }
        BitSet changed = after.differences(requireNonNull(change.before()));
        changed.and(change.table().cascadeRole().onUpdate());
        return new CascadeAction(changed.stream()
                .boxed()
                .collect(toMap(
                        column -> column,
                        column ->
                                Optional.ofNullable((byte[]) after.get(column)).map(ByteBuffer::wrap))));
    }

    /** The parent values before the changes. If a partial image lacks the referenced columns, they are read from the target. */
    private Set<KeyValue> oldValues(Cascade cascade, List<RowWrite> changes) {
        Set<KeyValue> old = new LinkedHashSet<>();
        List<KeyValue> toRead = new ArrayList<>();
        for (RowWrite change : changes) {
            Row before = requireNonNull(change.before());
            if (before.hasAll(cascade.parentColumns())) {
                KeyValue.of(before, cascade.parentColumns()).ifPresent(old::add);
            } else if (root.identifies(before) && !root.isCopying() && KeyQueries.canFind(root, root.key())) {
                KeyValue.of(before, root.key()).ifPresent(toRead::add);
            } else {
                queries.giveUp(cascade.uncertain("a partial row image lacks the parent values that the key refers to"));
            }
        }
        queries.conditions(root, root.key(), toRead, false)
                .forEach(condition -> old.addAll(queries.values(cascade, root, cascade.parentColumns(), condition)));
        return old;
    }

    /** Lists the steps that the change could take, whatever rows there are. */
    private void listPossibleSteps() {
        Deque<Step> next = new ArrayDeque<>(steps(root, rootAction));
        while (!next.isEmpty()) {
            Step step = next.remove();
            if (possible.add(step)) {
                next.addAll(steps(step.cascade().child(), step.action()));
            }
        }
    }

    private List<Step> steps(TargetTable parent, CascadeAction action) {
        return graph.from(parent).stream()
                .flatMap(cascade -> action.through(cascade).map(inChild -> new Step(cascade, inChild)).stream())
                .toList();
    }

    /**
     * Follows each key of a table whose rows an action changes.
     *
     * @param updated the tables that the cascade has updated on its way here
     * @param oldValues gives what those rows had in the columns that a key refers to
     */
    private void descend(
            TargetTable table,
            CascadeAction action,
            Set<TargetTable> updated,
            Function<Cascade, Set<KeyValue>> oldValues) {
        Set<TargetTable> updatedNow = new HashSet<>(updated);
        if (!action.deletes()) {
            updatedNow.add(table);
        }
        for (Step step : steps(table, action)) {
            Cascade cascade = step.cascade();
            // InnoDB refuses a cascade that updates a table twice, so a logged change cannot have matched rows here.
            if (updatedNow.contains(cascade.child())) {
                continue;
            }
            if (!cascade.hasSameColumnTypes()) {
                queries.giveUp(
                        cascade.uncertain(
                                "the key's columns differ in type from the parent's, or have a type that Tidewire cannot compare"));
            }
            if (queries.hasGivenUp()) {
                return;
            }
            Set<KeyValue> seen = followed.computeIfAbsent(step, key -> new HashSet<>());
            Set<KeyValue> parents = oldValues.apply(cascade).stream()
                    .filter(value -> action.changes(cascade, value) && seen.add(value))
                    .collect(toCollection(LinkedHashSet::new));
            values += parents.size();
            queries.checkValueLimit(cascade, values);
            if (!parents.isEmpty()) {
                follow(step, parents, updatedNow);
            }
        }
    }

    private void follow(Step step, Set<KeyValue> parents, Set<TargetTable> updated) {
        Cascade cascade = step.cascade();
        TargetTable child = cascade.child();
        CascadeAction action = step.action();
        uncertainMatch(step, parents).ifPresent(queries::giveUp);
        if (queries.hasGivenUp()) {
            return;
        }
        Optional<Spellings> spellings = graph.spellings(cascade);
        Set<KeyValue> spelled =
                spellings.map(known -> known.of(parents, queries)).orElse(parents);
        List<String> conditions = queries.conditions(child, cascade.columns(), spelled, spellings.isPresent());
        uncertainResult(step).ifPresent(reason -> {
            if (conditions.stream().anyMatch(condition -> queries.hasRows(child, condition))) {
                queries.giveUp(cascade.uncertain(reason));
            }
        });
        String head = head(child, action);
        effects.add(new Effect(
                cascade,
                action,
                spelled,
                spellings.isPresent()
                        || cascade.parts()
                                .noneMatch(part -> cascade.column(part).family() == Family.TEXT),
                conditions.stream()
                        .map(condition -> head + " WHERE " + condition)
                        .toList()));
        if (action.assigned().values().stream().anyMatch(Optional::isPresent)) {
            // The new values are the parent's. But in the key's other columns a child keeps its own spelling,
            // and the changed columns may serve other keys too.
            boolean asParent = spelled.size() == parents.size() && cascade.hasUniqueParent();
            graph.spellingsOf(child).stream()
                    .filter(other -> action.setsAny(other.childColumnsIn(child))
                            && !(asParent && spellings.equals(Optional.of(other))))
                    .forEach(outdated::add);
        }
        Map<List<Integer>, Set<KeyValue>> read = new HashMap<>();
        descend(
                child,
                action,
                updated,
                next -> read.computeIfAbsent(next.parentColumns(), columns -> {
                    Set<KeyValue> found = new LinkedHashSet<>();
                    for (String condition : conditions) {
                        found.addAll(queries.values(next, child, columns, condition));
                        queries.checkValueLimit(next, found.size());
                    }
                    return found;
                }));
    }

    /** Present if even the child rows that the source matched cannot be identified. */
    private Optional<Recopy> uncertainMatch(Step step, Set<KeyValue> parents) {
        Cascade cascade = step.cascade();
        TargetTable child = cascade.child();
        if (child.isCopying()
                && (step.action().setsAny(child.key())
                        || !steps(child, step.action()).isEmpty())) {
            return Optional.of(new Recopy(child.name(), "a change may have cascaded while it was being copied"));
        }
        if (cascade.parts()
                .anyMatch(part -> !Collations.pads(cascade.column(part).collation())
                        && parents.stream().anyMatch(value -> cascade.paddingDiffers(part, value.part(part))))) {
            return Optional.of(cascade.uncertain(
                    "the key joins a CHAR and a VARCHAR under a collation in which trailing spaces count"));
        }
        return Optional.empty();
    }

    /** Why the source may have left other values in the rows that a step finds. Empty if the result is certain. */
    private Optional<String> uncertainResult(Step step) {
        Cascade cascade = step.cascade();
        TargetTable child = cascade.child();
        CascadeAction action = step.action();
        boolean rootToo = child.equals(root) && isReferredTo(step);
        if (rootToo
                || possible.stream()
                        .anyMatch(other -> !other.equals(step)
                                && other.cascade().child().equals(child)
                                && (disturbs(step, other) || disturbs(other, step)))) {
            return Optional.of("several foreign keys act on the same rows, in an order that the binlog does not show");
        }
        if (cascade.parts()
                .anyMatch(part -> action.value(cascade.columns().get(part))
                        .filter(value -> cascade.paddingDiffers(part, value))
                        .isPresent())) {
            return Optional.of("InnoDB pads the value that it passes between a CHAR and a VARCHAR");
        }
        boolean recomputes = IntStream.range(0, child.columns().size())
                .filter(child::isDoubtful)
                .mapToObj(column -> child.columns().get(column).expression())
                .anyMatch(expression -> action.assigned().keySet().stream()
                        .anyMatch(column -> expression.contains(
                                Sql.name(child.columns().get(column).name()))));
        return recomputes || child.feedsPlainColumn(action.assigned().keySet())
                ? Optional.of(
                        "a generated column depends on that key, and the target may compute the column differently")
                : Optional.empty();
    }

    /**
     * Whether the update of {@code one} can change which rows {@code other} finds in that table, or what their children get.
     */
    private boolean disturbs(Step one, Step other) {
        boolean sameKey = one.cascade().equals(other.cascade());
        return isReferredTo(one)
                || (!sameKey && one.action().setsAny(other.cascade().columns()));
    }

    private boolean isReferredTo(Step step) {
        return graph.from(step.cascade().child()).stream()
                .anyMatch(next -> step.action().setsAny(next.parentColumns()));
    }

    private String head(TargetTable table, CascadeAction action) {
        if (action.deletes()) {
            return "DELETE FROM " + table.storage().quoted();
        }
        StringJoiner update = new StringJoiner(",", "UPDATE " + table.storage().quoted() + " SET ", "");
        for (int i = 0; i < table.columns().size(); i++) {
            Column column = table.columns().get(i);
            String name = Sql.name(column.name());
            if (action.assigned().containsKey(i)) {
                update.add(name + "="
                        + action.value(i)
                                .map(bytes -> queries.literal(column, bytes))
                                .orElse("NULL"));
            } else if (column.updatesItself()) {
                update.add(name + "=" + name); // A cascade of InnoDB leaves ON UPDATE CURRENT_TIMESTAMP alone.
            }
        }
        return update.toString();
    }
}
