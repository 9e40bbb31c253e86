package io.tidewire.replicator.mysql.sink.state;

import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.support.Records;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The migration from state format 5, which kept a table's state in the tables object, stale and copy. Its pending_write lacked one
 * column. It had no schema history, so the first run starts one from the target's tables.
 */
final class Format5 {
    static final int VERSION = 5;
    static final String OWNERS = "SELECT db, name, task FROM tidewire.object";

    /** What was left of a copy. {@code doubts} says whether the target may have changed a value. */
    record Rest(List<KeyRange> ranges, long rows, boolean doubts) {}

    private Format5() {}

    /** Format 5 compared doubtful values only at the end of a copy, and format 6 does so for each range, so such a copy starts again. */
    private static TableState copying(Session target, TableName name, Rest rest) {
        return rest.doubts() || new Catalog(target).columns(name).stream().anyMatch(Column::generated)
                ? TableState.pending(true, "the rows that the earlier release has copied were not compared yet")
                : TableState.of(TableState.Status.COPYING, rest.ranges(), rest.rows(), false);
    }

    static Map<TableName, TableState> states(Session target, String task) {
        Map<TableName, TableState> states = new TreeMap<>();
        rows(target, "'' FROM tidewire.object", task).forEach((name, none) -> states.put(name, TableState.STREAMING));
        rows(target, "rest FROM tidewire.copy", task)
                .forEach((name, rest) -> states.put(name, copying(target, name, Records.parse(rest, Rest.class))));
        rows(target, "reason FROM tidewire.stale", task)
                .forEach((name, reason) -> states.put(name, TableState.pending(states.containsKey(name), reason)));
        return states;
    }

    private static Map<TableName, String> rows(Session target, String columnAndTable, String task) {
        return target.query("SELECT db, name, " + columnAndTable + " WHERE task = ?", task).stream()
                .collect(toMap(row -> new TableName(row.text(0), row.text(1)), row -> row.text(2)));
    }

    /**
     * Call it once the tables of format 6 exist. It holds every task meanwhile, so that no replicator of the earlier release writes
     * to the old tables after they were read. Such a replicator refuses the new format when it next takes its task.
     */
    static void migrate(Session target) {
        List<String> held = new ArrayList<>();
        try {
            for (StoredTask task : StoredTasks.all(target)) {
                if (NamedLock.tryLock(target, task.name())) {
                    held.add(task.name());
                } else if (StateFormat.of(target) == VERSION) {
                    throw new RetryException(
                            "The target's tidewire database cannot be upgraded while a replicator of the earlier release, or its last statement, holds task "
                                    + task.name() + ". Stop all those replicators.");
                }
            }
            if (StateFormat.of(target) == VERSION) {
                move(target, held);
            }
        } finally {
            held.forEach(task -> NamedLock.release(target, task));
        }
    }

    private static void move(Session target, List<String> tasks) {
        if (new Catalog(target)
                        .columns(new TableName("tidewire", "pending_write"))
                        .size()
                == 5) {
            target.execute("ALTER TABLE tidewire.pending_write ADD table_total INT NULL");
        }
        target.begin();
        for (String task : tasks) {
            SqlStateStore.fenceOff(target, task);
            states(target, task).forEach((name, state) -> new TableRows(target, task).putState(name, state, false));
        }
        target.execute("REPLACE INTO tidewire.format VALUES (" + StateFormat.VERSION + ")");
        target.execute("COMMIT");
        for (String table : List.of("object", "stale", "copy")) {
            target.execute("DROP TABLE IF EXISTS tidewire." + table);
        }
    }
}
