package io.tidewire.replicator.mysql.sink.merge;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.rules.Ignore;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.RecopyRequest;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.load.NameConflicts;
import io.tidewire.replicator.mysql.sink.merge.layout.Change;
import io.tidewire.replicator.mysql.sink.merge.layout.Form;
import io.tidewire.replicator.mysql.sink.merge.layout.Layout;
import io.tidewire.replicator.mysql.sink.state.SqlStateStore;
import io.tidewire.replicator.mysql.sink.state.TableRows;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Readies merged tables for the shards that a copy is about to read, or that were loaded some other way. */
record ShardSetup(
        Session session, StateStore store, Router router, TaskTables tables, Membership members, Forms forms) {
    /**
     * Takes the old rows of shards out of their merged tables, and makes members of the shards that the source still has.
     *
     * @param shards the source's definitions, by the names under which the task keeps their state
     * @param replaced the shards whose rows go
     * @param loaded whether the merged tables have the shards' rows already
     */
    void run(Map<TableName, Table> shards, Set<TableName> replaced, boolean loaded) {
        Stream.concat(shards.keySet().stream(), replaced.stream())
                .distinct()
                .collect(groupingBy(members::mergedOf, TreeMap::new, toList()))
                .forEach((merged, names) -> run(merged, names, shards, loaded));
    }

    private void run(TableName merged, List<TableName> names, Map<TableName, Table> shards, boolean loaded) {
        Map<TableName, Form> joining = new TreeMap<>();
        names.stream()
                .filter(shards::containsKey)
                .forEach(name -> joining.put(name, formOf(name, requireNonNull(shards.get(name)))));
        List<Member> old = names.stream()
                .flatMap(name -> members.find(name).stream())
                .filter(member -> member.merged().equals(merged))
                .toList();
        old.stream()
                .filter(member -> member.role() == Member.Role.LEFT
                        && tables.coverage().ignoredFor(member.name()).contains(Ignore.Event.DROP))
                .findFirst()
                .ifPresent(kept -> {
                    throw new TableStop(
                            StopCode.KEPT_ROWS_AT_RISK,
                            kept.name(),
                            "the source has made it again, and " + merged + " has kept its old rows.");
                });
        MergedTable state = members.read(merged);
        List<Member> all = new MergeStore(session).membersOf(merged);
        boolean alone = Set.copyOf(old).containsAll(all);
        boolean isLost = state.exists()
                && !state.holdsRows()
                && new Catalog(session).entry(merged).isEmpty();
        if (!alone && !isLost && !loaded) {
            old.stream()
                    .filter(shard -> !members.canRemoveRows(shard))
                    .findFirst()
                    .ifPresent(shard -> copyAllIfFirst(merged, all, old));
            old.forEach(shard -> members.removeRows(
                    shard,
                    tables.state(shard.name()).reason().isEmpty()
                            ? "it is selected again"
                            : tables.state(shard.name()).reason()));
        }
        List<Member> gone = old.stream()
                .filter(member -> !joining.containsKey(member.name()))
                .toList();
        members.join(merged, joining, gone, loaded, table -> {
            if (!table.exists()) {
                return first(merged, loaded);
            } else if (isLost || (alone && !loaded && table.forms().isEmpty())) {
                return anew(
                        merged,
                        table,
                        isLost,
                        all.stream().filter(member -> !old.contains(member)).toList(),
                        !joining.isEmpty());
            } else if (alone && !loaded) {
                throw new RetryException("Another task has joined " + merged + " meanwhile.");
            } else if (!table.layout().origin().equalsIgnoreCase(origin())) {
                throw new StopException(
                        StopCode.RULES_CHANGED,
                        "the other shards of " + merged + " are merged with "
                                + (table.layout().origin().isEmpty()
                                        ? "no --origin-column"
                                        : "--origin-column " + table.layout().origin())
                                + ".");
            }
            return table;
        });
        if (isLost) {
            throw new RetryException(merged + " was gone, and has been made anew. All its shards are copied again.");
        }
    }

    private String origin() {
        return router.rules().merges().originColumn();
    }

    private Form formOf(TableName name, Table source) {
        try {
            return forms.of(source.definition());
        } catch (ServerError e) {
            throw e.refusesSql()
                    ? new TableStop(
                            StopCode.DEFINITION_REFUSED, name, "the target refuses its definition. " + e.getMessage())
                    : e;
        } catch (TableStop e) {
            throw e.at(name);
        }
    }

    /** A first copy has nothing to lose. So where one shard cannot start again alone, all do, if they are all this task's. */
    private void copyAllIfFirst(TableName merged, List<Member> all, List<Member> old) {
        if (tables.isInFirstCopy()
                && all.stream()
                        .allMatch(member -> member.task().equals(store.task()) && member.role() == Member.Role.SHARD)) {
            all.stream()
                    .filter(member -> !old.contains(member))
                    .forEach(member -> requestCopy(member, "another shard of " + merged + " is"));
            throw new RetryException(
                    "The copy of " + merged + " starts again, as without --origin-column one shard's cannot.");
        }
    }

    private void requestCopy(Member shard, String reason) {
        new TableRows(session, shard.task()).requestRecopy(shard.name(), new RecopyRequest(reason));
    }

    /** The state of a table that no task has written to. One that is there already is used as it is. */
    private MergedTable first(TableName merged, boolean loaded) {
        Optional<Entry> entry = loaded
                ? Optional.of(new Catalog(session)
                        .entry(merged)
                        .orElseThrow(() -> new StopException(
                                StopCode.TABLE_MISSING,
                                "The target lacks " + merged + ", which --start-at takes to be loaded.")))
                : new NameConflicts(
                                session,
                                name -> false,
                                name -> Optional.ofNullable(
                                        TableRows.owners(session).get(name)))
                        .foreignEntry(merged, Set.of());
        if (entry.filter(found -> found.kind() != Entry.Kind.TABLE || found.lacksTransactions())
                .isPresent()) {
            throw new StopException(
                    StopCode.NAME_CONFLICT,
                    "The target's " + merged + " is not a table with transactions. Drop it there.");
        }
        return new MergedTable(Layout.empty(origin()), Map.of(), List.of(), "", entry.isPresent());
    }

    /** The state of a table that starts again without rows. {@code others} are the shards that lose theirs without having asked. */
    private MergedTable anew(
            TableName merged, MergedTable table, boolean isLost, List<Member> others, boolean hasShards) {
        for (Member other : others) {
            new MergeStore(session).remove(other);
            if (other.role() == Member.Role.SHARD) {
                requestCopy(other, merged + " has been made anew");
            }
        }
        others.stream()
                .map(Member::task)
                .distinct()
                .filter(task -> !task.equals(store.task()))
                .forEach(task -> SqlStateStore.restart(session, task));
        boolean stays = !isLost && (table.designed() || !hasShards);
        Change emptying = new Change(
                Change.Kind.TABLE,
                "",
                Table.encode((stays ? "TRUNCATE TABLE " : "DROP TABLE IF EXISTS ") + merged.quoted()),
                false);
        return stays
                ? table.withChanges(
                        Stream.concat(table.changes().stream(), Stream.of(emptying))
                                .toList(),
                        table.sentAt())
                : new MergedTable(Layout.empty(origin()), Map.of(), List.of(emptying), "", false);
    }
}
