package io.tidewire.replicator.migration;

import static java.util.stream.Collectors.toSet;

import io.tidewire.replicator.model.rules.Merges;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.RecopyRequest;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.merge.Member;
import io.tidewire.replicator.mysql.sink.merge.MergeStore;
import io.tidewire.replicator.mysql.sink.merge.MergedTable;
import io.tidewire.replicator.mysql.sink.state.Seal;
import io.tidewire.replicator.mysql.sink.state.StateFormat;
import io.tidewire.replicator.mysql.sink.state.StatusRow;
import io.tidewire.replicator.mysql.sink.state.TableRows;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** The recopy command: an operator's request to copy tables again. A running task acts on it within seconds. */
public final class RecopyOrder {
    private RecopyOrder() {}

    /** Forgets the checkpoint, so that the next run copies everything again. */
    public static void startOver(Session target, String task) {
        Seal.requireNone(target, task);
        if (StatusRow.read(target, task).running()) {
            throw new StopException(
                    StopCode.ORDER_REFUSED, "Task " + task + " is running. End its replicators before it starts over.");
        }
        target.execute("DELETE FROM tidewire.progress WHERE task = ?", task);
    }

    /** Each name is database.table, as the source spells it. A merged table's name stands for the task's shards of it. */
    public static void give(Session target, StoredTask task, List<TableName> named) {
        Seal.requireNone(target, task.name());
        List<TableName> tables = named.stream()
                .flatMap(name -> shardsOf(target, task, name).orElse(List.of(name)).stream())
                .distinct()
                .toList();
        requireRemovable(target, task, tables);
        if (task.position().isEmpty()
                && tables.stream()
                        .anyMatch(
                                name -> task.rules().merges().destination(name).isEmpty())) {
            throw new StopException(
                    StopCode.ORDER_REFUSED,
                    "Task " + task.name() + " has not finished its first copy, which covers every table.");
        }
        Map<TableName, String> owners = TableRows.owners(target);
        for (TableName table : tables) {
            if (!task.selection().has(table)) {
                throw new StopException(
                        StopCode.ORDER_REFUSED,
                        "Task " + task.name() + " covers " + task.selection() + ", which " + table + " is not in.");
            }
            TableName targetName = onTarget(task, table);
            if (!task.name().equals(owners.get(targetName))) {
                owners.keySet().stream()
                        .filter(owned -> owned.inLowerCase().equals(targetName.inLowerCase())
                                && task.name().equals(owners.get(owned)))
                        .findFirst()
                        .ifPresent(otherSpelling -> {
                            throw new StopException(
                                    StopCode.ORDER_REFUSED,
                                    "Task " + task.name() + " has " + otherSpelling + ", in that letter case.");
                        });
            }
        }
        StateFormat.ensure(target);
        TableRows tableRows = new TableRows(target, task.name());
        // Tables that a foreign key joins can change their collation only in one copy, so the task has to see all at
        // once.
        target.begin();
        tables.forEach(
                table -> tableRows.requestRecopy(onTarget(task, table), new RecopyRequest("an operator asked for it")));
        target.execute("COMMIT");
    }

    private static Optional<List<TableName>> shardsOf(Session target, StoredTask task, TableName merged) {
        return Optional.of(new MergeStore(target)
                        .membersOf(task.name()).stream()
                                .filter(member -> member.role() == Member.Role.SHARD
                                        && member.merged().equals(merged))
                                .flatMap(member -> task.rules().routes().toSource(member.name()).stream())
                                .toList())
                .filter(shards -> !shards.isEmpty());
    }

    /** Without an origin column, a merged table can lose only all its rows. */
    private static void requireRemovable(Session target, StoredTask task, List<TableName> tables) {
        Merges merges = task.rules().merges();
        Set<TableName> asked = tables.stream()
                .flatMap(name -> task.rules().routes().toTarget(name).stream())
                .collect(toSet());
        Predicate<Member> isAsked = member -> member.task().equals(task.name()) && asked.contains(member.name());
        for (TableName merged : tables.stream()
                .flatMap(name -> merges.destination(name).stream())
                .distinct()
                .toList()) {
            List<Member> members = new MergeStore(target).membersOf(merged);
            if (merges.originColumn().isEmpty()
                    && members.stream().anyMatch(isAsked)
                    && !members.stream().allMatch(isAsked)
                    && new Catalog(target).entry(merged).isPresent()) {
                throw new StopException(
                        StopCode.ORIGIN_NEEDED,
                        "Without --origin-column, the rows of one shard of " + merged
                                + " cannot be told from the others'. " + MergedTable.howToStartAnew(merged));
            }
        }
    }

    /** Whether the task has created this table. An unknown table is still copied if the source has it. */
    public static boolean isKnown(Session target, StoredTask task, TableName table) {
        return shardsOf(target, task, table).isPresent()
                || new TableRows(target, task.name())
                        .states().entrySet().stream()
                                .anyMatch(state -> state.getValue().owned()
                                        && state.getKey().equals(onTarget(task, table)));
    }

    private static TableName onTarget(StoredTask task, TableName table) {
        return task.rules()
                .routes()
                .toTarget(table)
                .orElseThrow(() -> new StopException(
                        StopCode.ORDER_REFUSED,
                        "Task " + task.name() + " gives the name " + table + " to another table."));
    }
}
