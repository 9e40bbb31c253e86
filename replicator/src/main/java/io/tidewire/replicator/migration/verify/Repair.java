package io.tidewire.replicator.migration.verify;

import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.RecopyRequest;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.mysql.sink.merge.MergedTable;
import io.tidewire.replicator.mysql.sink.state.Seal;
import io.tidewire.replicator.mysql.sink.state.StateFormat;
import io.tidewire.replicator.mysql.sink.state.StoredTasks;
import io.tidewire.replicator.mysql.sink.state.TableRows;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has tasks copy again what differs. Only a task writes to its tables, since only it knows which of the binlog's changes they have.
 *
 * @param catchUp runs a task that no replicator is running, until it has caught up
 */
record Repair(Servers servers, Verifier.CatchUp catchUp) {
    private static final Logger LOG = LoggerFactory.getLogger(Repair.class);

    /** Changes that a task has yet to apply would pass for differences, so a task that is not running catches up first. */
    void prepare(List<TableName> names) throws InterruptedException {
        List<StoredTask> all = tasks();
        List<StoredTask> tasks = names.stream()
                .flatMap(name -> taskOf(name, all).stream())
                .distinct()
                .toList();
        if (tasks.isEmpty()) {
            throw new StopException(
                    StopCode.ORDER_REFUSED,
                    "No task on the target has finished a first copy of these tables from this source, and --repair writes only through a task.");
        }
        tasks.forEach(task -> Seal.requireNone(servers.target, task.name()));
        for (StoredTask task : tasks) {
            try {
                catchUpUnlessRunning(task);
            } catch (StopException e) {
                LOG.warn(
                        "Task {} cannot catch up, perhaps for the very rows that differ. {}",
                        task.name(),
                        e.getMessage());
            }
        }
    }

    /** The tasks that have finished their first copy from this source. */
    private List<StoredTask> tasks() {
        return StateFormat.of(servers.target) == 0
                ? List.of()
                : StoredTasks.all(servers.target).stream()
                        .filter(task -> task.position()
                                .filter(at -> at.server()
                                        .equals(servers.source.server().flavor().identity()))
                                .isPresent())
                        .toList();
    }

    private Optional<StoredTask> taskOf(TableName name, List<StoredTask> tasks) {
        TableName normal = servers.router.normal(name);
        return tasks.stream()
                .filter(task -> task.selection().has(normal)
                        && task.rules().routes().toTarget(normal).equals(Optional.of(servers.router.onTarget(name))))
                .findFirst();
    }

    private void catchUpUnlessRunning(StoredTask task) throws InterruptedException {
        if (!new LiveTask(servers, task).runs()) {
            LOG.info("No replicator runs task {}, so this command does until the task has caught up", task.name());
            catchUp.run(task);
        }
    }

    /** Stores the requests. A running task takes them by itself, and the next comparison waits for it. */
    void request(Map<TableName, RecopyRequest> requests) throws InterruptedException {
        StateFormat.ensure(servers.target);
        List<StoredTask> tasks = tasks();
        Map<String, StoredTask> asked = new TreeMap<>();
        requests.forEach((name, request) -> taskOf(name, tasks).ifPresent(task -> {
            if (servers.router.mergedTableOf(name).isPresent()
                    && task.rules().merges().originColumn().isEmpty()) {
                LOG.warn(
                        "{} cannot be repaired alone without --origin-column. {}",
                        name,
                        MergedTable.howToStartAnew(
                                servers.router.mergedTableOf(name).orElseThrow()));
                return;
            }
            LOG.info(
                    "Repairing {}",
                    request.ranges().isEmpty() ? name : request.ranges().size() + " key ranges of " + name);
            new TableRows(servers.target, task.name()).requestRecopy(servers.router.onTarget(name), request);
            asked.put(task.name(), task);
        }));
        for (StoredTask task : asked.values()) {
            catchUpUnlessRunning(task);
        }
    }
}
