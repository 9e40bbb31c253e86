package io.tidewire.replicator;

import io.tidewire.replicator.schema.Selection;
import io.tidewire.replicator.server.RetryException;
import io.tidewire.replicator.server.ServerUrl;
import io.tidewire.replicator.server.Session;
import io.tidewire.replicator.server.StopException;
import io.tidewire.replicator.snapshot.FirstCopy;
import io.tidewire.replicator.source.Position;
import io.tidewire.replicator.source.Source;
import io.tidewire.replicator.source.SourceChecks;
import io.tidewire.replicator.state.Ownership;
import io.tidewire.replicator.state.TaskState;
import io.tidewire.replicator.target.Target;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one task: the first copy if it is not whole yet, then the binlog. There is one way to recover from every passing
 * failure, as from a crash: drop both connections, and start again from what the target has stored.
 */
public final class Replicator {
    private static final Logger LOG = LoggerFactory.getLogger(Replicator.class);
    private static final Duration FIRST_PAUSE = Duration.ofMillis(200);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);

    /**
     * What to replicate.
     *
     * @param untilCaughtUp whether to return once all that the source held at the start is applied
     */
    public record Settings(
            ServerUrl source, ServerUrl target, String task, Selection selection, boolean untilCaughtUp) {}

    private final Settings settings;

    /** Where the binlog ended when both servers first answered. */
    private @Nullable Position start;

    /** The stored position, as the last attempt found it. */
    private Optional<Position> found = Optional.empty();

    private Duration pause = FIRST_PAUSE;

    public Replicator(Settings settings) {
        this.settings = settings;
    }

    /**
     * Runs until it has caught up, if so set, or else until the thread is interrupted.
     *
     * @throws StopException if a person has to act, or if a server does not answer at the start
     */
    public Position run() throws InterruptedException {
        while (true) {
            long began = System.nanoTime();
            try {
                return attempt();
            } catch (RetryException e) {
                if (start == null) {
                    throw new StopException(String.valueOf(e.getMessage()), e);
                }
                if (System.nanoTime() - began > 6 * LONGEST_PAUSE.toNanos()) {
                    pause = FIRST_PAUSE;
                }
                LOG.warn("{} Trying again from stored progress in {} ms.", e.getMessage(), pause.toMillis());
                Thread.sleep(pause.toMillis());
                pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
            }
        }
    }

    private Position attempt() throws InterruptedException {
        try (Session reading = new Session("source", settings.source());
                Session writing = new Session("target", settings.target())) {
            SourceChecks.requireBinlog(reading);
            Source source = new Source(settings.source(), reading, settings.selection());
            SourceChecks.check(source, reading, writing);
            if (start == null) {
                start = source.end(reading);
                LOG.info(
                        "Task {}: {} {} at {} into {} {} at {}",
                        settings.task(),
                        source.flavor(),
                        reading.variable("version"),
                        settings.source().address(),
                        writing.flavor(),
                        writing.variable("version"),
                        settings.target().address());
            }
            Position goal = settings.untilCaughtUp() ? start : null;
            Target.prepare(writing);
            TaskState state = new TaskState(writing, settings.task());
            Optional<Position> stored = state.position();
            if (!stored.equals(found)) {
                found = stored;
                pause = FIRST_PAUSE;
            }
            if (stored.isPresent()) {
                state.resume(source);
                Position end = source.end(reading);
                if (!end.reaches(stored.get())) {
                    throw state.stopAt(
                            stored.get().toString(),
                            new StopException("the source's binlog ends before that, at " + end
                                    + ". It was reset, or has lost transactions that the target has."));
                }
            }
            Target target = new Target(source, writing, new Ownership(state, source.selection()));
            Position from = stored.orElseGet(() -> new FirstCopy(source, target, state).run());
            return new Follower(source, target, state).follow(from, goal);
        }
    }
}
