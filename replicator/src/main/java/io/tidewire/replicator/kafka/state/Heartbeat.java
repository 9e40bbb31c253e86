package io.tidewire.replicator.kafka.state;

import io.tidewire.replicator.model.task.Phase;
import io.tidewire.replicator.model.task.TaskMetrics;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Records;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a task's replicator last said of itself. The names of the components are part of the stored format. Times are epoch seconds. */
public record Heartbeat(
        String holder,
        String machine,
        long pid,
        long at,
        Phase phase,
        @Nullable Long lagSeconds,
        long spoolBytes,
        TaskMetrics.@Nullable Incident error,
        @Nullable String stopCode,
        String waitsFor) {
    static final String KEY = "heartbeat";

    /** A replicator that is silent for this long is replaced. */
    static final Duration TIMEOUT = Duration.ofSeconds(10);

    public static Optional<Heartbeat> last(StateTopic topic) {
        return Optional.ofNullable(topic.notices().get(KEY)).map(json -> Records.parse(json, Heartbeat.class));
    }

    static Heartbeat of(String holder, TaskMetrics metrics, Clock clock) {
        return new Heartbeat(
                holder,
                thisMachine(),
                ProcessHandle.current().pid(),
                clock.now().getEpochSecond(),
                metrics.phase(),
                metrics.lagSeconds().stream().boxed().findAny().orElse(null),
                metrics.spoolBytes(),
                metrics.errors().stream().findFirst().orElse(null),
                metrics.stopCode().map(StopCode::toString).orElse(null),
                metrics.waitsFor());
    }

    /** The start of the first process tells machines and containers apart, and with them their process ids. */
    private static String thisMachine() {
        return ProcessHandle.of(1)
                .flatMap(first -> first.info().startInstant())
                .map(Instant::toString)
                .orElse("");
    }

    boolean hasEnded() {
        return phase.hasExited()
                || (!machine.isEmpty()
                        && machine.equals(thisMachine())
                        && ProcessHandle.of(pid).isEmpty());
    }

    /** It goes by two hosts' clocks, so it is good only for showing. */
    public boolean isRunning(Clock clock) {
        return !hasEnded() && clock.now().getEpochSecond() - at < TIMEOUT.toSeconds();
    }
}
