package io.tidewire.replicator.migration;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.model.task.Phase;
import io.tidewire.replicator.model.task.RunningDdl;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.ddl.DdlJobs;
import io.tidewire.replicator.mysql.sink.merge.MergeStore;
import io.tidewire.replicator.mysql.sink.state.ComparisonLog;
import io.tidewire.replicator.mysql.sink.state.FindingStore;
import io.tidewire.replicator.mysql.sink.state.MappingStore;
import io.tidewire.replicator.mysql.sink.state.Seal;
import io.tidewire.replicator.mysql.sink.state.StateFormat;
import io.tidewire.replicator.mysql.sink.state.StatusRow;
import io.tidewire.replicator.mysql.sink.state.StoredTasks;
import io.tidewire.replicator.mysql.sink.state.SwitchStore;
import io.tidewire.replicator.mysql.sink.state.TableRows;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A task's status as stored on the target. The names of the components are those of the JSON form.
 *
 * @param running whether a replicator has written its heartbeat in the last seconds
 * @param lagSeconds the age of the oldest change that may not be applied yet
 * @param stopCode the stable name of the reason why the task has stopped
 * @param recopying the tables that wait to be copied again, or are being copied, each with its reason
 * @param copyWaitsFor what holds up a copy, such as another session's lock on the source
 * @param comparison the comparison that is due because the binlog may lack changes
 * @param leftOut for each table, what the target's definition lacks
 * @param findings as the replicator, or a cut-over, has last seen them
 * @param sealedAt when the task was cut over, in UTC as ISO 8601
 * @param proxies the addresses of those in front of the task
 * @param merged the merged tables that the task writes to
 */
public record TaskStatus(
        String task,
        String phase,
        boolean running,
        @Nullable Position position,
        @Nullable Long lagSeconds,
        long spoolBytes,
        @Nullable RunningDdl ddl,
        @Nullable Failure lastError,
        @Nullable String stopCode,
        @Nullable FirstCopy firstCopy,
        Map<String, String> recopying,
        @Nullable String copyWaitsFor,
        @Nullable Comparison comparison,
        Map<String, List<String>> leftOut,
        List<Finding> findings,
        @Nullable String sealedAt,
        List<String> proxies,
        List<MergeStore.Progress> merged) {

    /** How far the first copy is. {@code rows} counts those of the tables that are unfinished. */
    public record FirstCopy(long tablesCopied, long tables, long rows) {
        static FirstCopy of(Collection<TableState> states) {
            return new FirstCopy(
                    states.stream()
                            .map(TableState::status)
                            .filter(status ->
                                    status == TableState.Status.COPIED || status == TableState.Status.STREAMING)
                            .count(),
                    states.size(),
                    states.stream()
                            .filter(state -> state.status() == TableState.Status.COPYING)
                            .mapToLong(state -> state.remaining().rows())
                            .sum());
        }
    }

    /** A {@code dueInSeconds} of 0 means that the comparison is running, or about to start. */
    public record Comparison(String reason, long dueInSeconds) {}

    /** The time is in UTC, as ISO 8601. */
    public record Failure(String at, String message) {}

    /** What the task has yet to do although its checkpoint has passed the cause. */
    public Optional<String> unfinishedWork() {
        if (ddl != null) {
            return Optional.of("finish " + ddl.statement());
        }
        return recopying.isEmpty()
                ? merged.stream()
                        .filter(table -> table.changesDue() > 0)
                        .findFirst()
                        .map(table -> "change " + table.table())
                : Optional.of("copy " + recopying.keySet());
    }

    /** The status of the task named {@code only}, or of all tasks if that is null. */
    public static List<TaskStatus> read(Session target, @Nullable String only) {
        target.doing("reading the status");
        List<TaskStatus> all = StateFormat.of(target) == 0
                ? List.of()
                : StoredTasks.all(target).stream()
                        .filter(task -> only == null || task.name().equals(only))
                        .map(task -> of(target, task))
                        .toList();
        if (all.isEmpty()) {
            throw new StopException(
                    StopCode.UNKNOWN_TASK, "The target has no task" + (only == null ? "" : " " + only) + ".");
        }
        return all;
    }

    /** The tables that are not streaming, each with the reason or its progress. The map can be added to. */
    static Map<String, String> recopying(Map<TableName, TableState> states) {
        Map<String, String> recopying = new LinkedHashMap<>();
        states.forEach((name, state) -> {
            if (state.status() != TableState.Status.STREAMING) {
                recopying.put(
                        name.toString(),
                        state.status() == TableState.Status.PENDING
                                ? state.reason()
                                : state.remaining().rows() + " rows are copied so far");
            }
        });
        return recopying;
    }

    private static TaskStatus of(Session target, StoredTask task) {
        StatusRow row = StatusRow.read(target, task.name());
        boolean current = StateFormat.isCurrent(target);
        TableRows tables = new TableRows(target, task.name());
        Map<TableName, TableState> states = tables.states();
        Map<String, String> recopying = recopying(task.position().isPresent() ? states : Map.of());
        if (current) {
            tables.recopyRequests().forEach((name, request) -> recopying.put(name.toString(), request.reason()));
        }
        Map<String, List<String>> leftOut = new LinkedHashMap<>();
        new MappingStore(target, task.name())
                .all()
                .forEach((name, mapping) -> leftOut.put(name.toString(), mapping.leftOut()));
        leftOut.values().removeIf(List::isEmpty);
        return new TaskStatus(
                task.name(),
                row.phase().toString(),
                row.running(),
                task.position().orElse(null),
                row.lagSeconds().orElse(null),
                row.spoolBytes(),
                new DdlJobs(target).running(task.name(), current).orElse(null),
                row.error().isEmpty() ? null : new Failure(row.errorAt().toString(), row.error()),
                current && row.phase() == Phase.STOPPED
                        ? StatusRow.stopCode(target, task.name()).orElse(null)
                        : null,
                task.position().isPresent() ? null : FirstCopy.of(states.values()),
                recopying,
                current && row.running()
                        ? StatusRow.waitsFor(target, task.name()).orElse(null)
                        : null,
                current
                        ? new ComparisonLog(target, task.name())
                                .due()
                                .map(due -> new Comparison(due.reason(), due.secondsToWait()))
                                .orElse(null)
                        : null,
                leftOut,
                new FindingStore(target, task.name()).read(),
                Seal.of(target, task.name()).map(seal -> seal.at().toString()).orElse(null),
                current
                        ? new SwitchStore(target, task.name())
                                .proxies().stream()
                                        .filter(SwitchStore.Proxy::alive)
                                        .map(proxy -> proxy.report().address())
                                        .sorted()
                                        .toList()
                        : List.of(),
                new MergeStore(target).progressOf(task.name()));
    }
}
