package io.tidewire.replicator.migration;

import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.RecopyRequest;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.Seal;
import io.tidewire.replicator.mysql.sink.state.StateFormat;
import io.tidewire.replicator.mysql.sink.state.TableRows;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.List;
import java.util.Map;

/** The recopy command: an operator's request to copy tables again. A running task acts on it within seconds. */
public final class RecopyOrder {
    private RecopyOrder() {}

    /** Each name is database.table, as the source spells it. */
    public static void give(Session target, StoredTask task, List<TableName> tables) {
        Seal.requireNone(target, task.name());
        if (task.position().isEmpty()) {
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

    /** Whether the task has created this table. An unknown table is still copied if the source has it. */
    public static boolean isKnown(Session target, StoredTask task, TableName table) {
        return task.name().equals(TableRows.owners(target).get(onTarget(task, table)));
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
