package io.tidewire.replicator.mysql.sink.state;

import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Records;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads the tasks that are stored on a target. Any session can do so, without a task's lease. */
public final class StoredTasks {
    private StoredTasks() {}

    /** The target must have the tidewire database. */
    public static List<StoredTask> all(Session target) {
        Map<String, String> collations = new HashMap<>();
        Map<String, Rules.Shaping> shapings = new HashMap<>();
        if (StateFormat.isCurrent(target)) {
            target.query("SELECT task, rules FROM tidewire.shaping_rule")
                    .forEach(row -> shapings.put(row.text(0), Records.parse(row.text(1), Rules.Shaping.class)));
            target.query("SELECT task, rules FROM tidewire.collation_rule")
                    .forEach(row -> collations.put(row.text(0), row.text(1)));
        }
        return target
                .query(
                        "SELECT task, server_id, includes, excludes, renames, ignores, lane, " + PositionColumns.NAMES
                                + " FROM tidewire.task LEFT JOIN tidewire.rules USING (task) LEFT JOIN tidewire.progress USING (task) ORDER BY task")
                .stream()
                .map(row -> new StoredTask(
                        row.text(0),
                        row.number(1),
                        Selection.ofLines(row.text(2), row.text(3)),
                        Rules.ofLines(row.text(4), row.text(5), collations.getOrDefault(row.text(0), ""))
                                .with(shapings.getOrDefault(row.text(0), Rules.NONE.shaping())),
                        PositionColumns.read(row, 7).filter(at -> row.number(6) == 0),
                        PositionColumns.read(row, 7).filter(at -> row.number(6) != 0)))
                .toList();
    }

    public static Optional<StoredTask> find(Session target, String name) {
        return StateFormat.of(target) == 0
                ? Optional.empty()
                : all(target).stream().filter(task -> task.name().equals(name)).findFirst();
    }

    public static StoredTask require(Session target, String name) {
        return find(target, name)
                .orElseThrow(() -> new StopException(
                        StopCode.UNKNOWN_TASK,
                        "The target has no task " + name + ". Name one with --task; tidewire status lists them."));
    }
}
