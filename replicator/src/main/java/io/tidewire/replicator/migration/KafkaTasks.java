package io.tidewire.replicator.migration;

import io.tidewire.replicator.kafka.client.Brokers;
import io.tidewire.replicator.kafka.state.Heartbeat;
import io.tidewire.replicator.kafka.state.Orders;
import io.tidewire.replicator.kafka.state.Presence;
import io.tidewire.replicator.kafka.state.StateTopic;
import io.tidewire.replicator.kafka.state.StoredState;
import io.tidewire.replicator.kafka.target.Cluster;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.rules.Routes;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.Phase;
import io.tidewire.replicator.model.task.RecopyRequest;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What status and recopy do for the tasks of a Kafka target. */
public final class KafkaTasks {
    private KafkaTasks() {}

    /** The status of the task named {@code only}, or of all tasks if that is null. */
    public static List<TaskStatus> status(Cluster cluster, @Nullable String only) {
        try (Brokers brokers = new Brokers(cluster)) {
            return tasks(brokers, only).stream()
                    .map(task -> status(brokers, task))
                    .toList();
        }
    }

    private static List<String> tasks(Brokers brokers, @Nullable String only) {
        String prefix = StateTopic.prefixOf(brokers.url());
        List<String> tasks = brokers.topics().stream()
                .filter(name -> name.startsWith(prefix))
                .map(name -> name.substring(prefix.length()))
                .filter(task -> !task.contains(".") && (only == null || task.equals(only)))
                .sorted()
                .toList();
        if (tasks.isEmpty()) {
            throw new StopException(
                    StopCode.UNKNOWN_TASK, "The target has no task" + (only == null ? "" : " " + only) + ".");
        }
        return tasks;
    }

    private static TaskStatus status(Brokers brokers, String task) {
        try (StateTopic topic = new StateTopic(brokers, task, Clock.SYSTEM)) {
            StoredState state = new StoredState(task, topic.readState(false));
            topic.readNotices();
            Optional<Heartbeat> beat = Heartbeat.last(topic);
            boolean running = beat.filter(last -> last.isRunning(Clock.SYSTEM)).isPresent();
            Optional<Position> position = state.read().position();
            Map<String, String> recopying = TaskStatus.recopying(position.isPresent() ? state.states() : Map.of());
            new Orders(topic.notices(), state)
                    .open()
                    .forEach((name, request) -> recopying.put(name.toString(), request.reason()));
            return new TaskStatus(
                    task,
                    beat.map(Heartbeat::phase).orElse(Phase.STARTING).toString(),
                    running,
                    position.orElse(null),
                    beat.flatMap(last -> Optional.ofNullable(last.lagSeconds())
                                    .map(lag -> lag
                                            + (running ? 0 : Clock.SYSTEM.now().getEpochSecond() - last.at())))
                            .orElse(null),
                    beat.map(Heartbeat::spoolBytes).orElse(0L),
                    null,
                    beat.map(Heartbeat::error)
                            .map(error -> new TaskStatus.Failure(error.at(), error.text()))
                            .orElse(null),
                    beat.map(Heartbeat::stopCode).orElse(null),
                    position.isPresent()
                            ? null
                            : TaskStatus.FirstCopy.of(state.states().values()),
                    recopying,
                    beat.map(Heartbeat::waitsFor)
                            .filter(reason -> running && !reason.isEmpty())
                            .orElse(null),
                    null,
                    Map.of(),
                    Presence.findingsIn(topic),
                    null,
                    List.of(),
                    List.of());
        }
    }

    /** {@code tables} have the source's names, or are {@link RecopyRequest.EVERYTHING}. */
    public static void recopy(Cluster cluster, String task, List<TableName> tables) {
        try (Brokers brokers = new Brokers(cluster);
                StateTopic topic = new StateTopic(brokers, tasks(brokers, task).get(0), Clock.SYSTEM)) {
            StoredState state = new StoredState(task, topic.readState(false));
            Routes routes = state.read().rules().routes();
            Orders.give(
                    brokers,
                    topic,
                    tables.stream()
                            .map(table -> table.equals(RecopyRequest.EVERYTHING)
                                    ? table
                                    : routes.toTarget(table)
                                            .filter(state.states()::containsKey)
                                            .orElseThrow(() -> new StopException(
                                                    StopCode.ORDER_REFUSED,
                                                    "Task " + task + " has no table " + table + ".")))
                            .toList());
        }
    }
}
