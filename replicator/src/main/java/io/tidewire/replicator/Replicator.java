package io.tidewire.replicator;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.apply.Lanes;
import io.tidewire.replicator.apply.ParallelApplier;
import io.tidewire.replicator.apply.Writers;
import io.tidewire.replicator.check.Check;
import io.tidewire.replicator.check.Findings;
import io.tidewire.replicator.schema.Rules;
import io.tidewire.replicator.schema.Selection;
import io.tidewire.replicator.server.Backoff;
import io.tidewire.replicator.server.DeadlockException;
import io.tidewire.replicator.server.RetryException;
import io.tidewire.replicator.server.ServerUrl;
import io.tidewire.replicator.server.Session;
import io.tidewire.replicator.server.StopException;
import io.tidewire.replicator.snapshot.Adoption;
import io.tidewire.replicator.snapshot.FirstCopy;
import io.tidewire.replicator.snapshot.RowCopier;
import io.tidewire.replicator.source.Position;
import io.tidewire.replicator.source.ReplicaState;
import io.tidewire.replicator.source.Source;
import io.tidewire.replicator.source.StartingPoint;
import io.tidewire.replicator.spool.Feed;
import io.tidewire.replicator.spool.SpoolSettings;
import io.tidewire.replicator.state.ComparisonLog;
import io.tidewire.replicator.state.StoredTask;
import io.tidewire.replicator.state.TaskState;
import io.tidewire.replicator.status.Phase;
import io.tidewire.replicator.status.TaskStatus;
import io.tidewire.replicator.status.Vitals;
import io.tidewire.replicator.status.Watch;
import io.tidewire.replicator.target.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one task: the first copy if it is not whole yet, then the binlog. There is one way to recover from every passing
 * failure of the target, as from a crash: drop the connection, and start again from what the target has stored. The
 * {@link Feed} goes on reading meanwhile.
 */
public final class Replicator {
    private static final Logger LOG = LoggerFactory.getLogger(Replicator.class);
    private static final Duration GRACE = Duration.ofSeconds(2);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);
    private static final int TRANSACTION_EXPIRED = 8229;
    private static final int MOST_EXPIRIES = 3;

    /**
     * What to replicate.
     *
     * @param start where a new task starts, on tables that the target has
     * @param untilCaughtUp whether to return once all that the source held at the start is applied
     * @param copyBytesASecond the most that a copy takes, or 0 for no limit
     */
    public record Settings(
            ServerUrl source,
            ServerUrl target,
            String task,
            Selection selection,
            Rules rules,
            Optional<StartingPoint> start,
            boolean untilCaughtUp,
            SpoolSettings spool,
            Writers writers,
            long copyBytesASecond) {}

    private final Settings settings;
    private final Vitals vitals = new Vitals();
    private final Backoff backoff = new Backoff(LONGEST_PAUSE);
    private boolean answered;

    /** How many transactions TiDB has let expire since the stored position last moved. */
    private int expiries;

    private @Nullable Feed feed;
    private @Nullable Position goal;
    /** The stored position, as the last attempt found it. */
    private Optional<Position> found = Optional.empty();

    /** What the source was at the start, before any snapshot of this run. */
    private @Nullable ReplicaState replica;

    private boolean replicaNoted;
    private boolean tookOver;
    private volatile boolean stopping;
    private volatile @Nullable TargetSessions current;

    public Replicator(Settings settings) {
        this.settings = settings;
    }

    public Settings settings() {
        return settings;
    }

    public Vitals vitals() {
        return vitals;
    }

    /**
     * Runs until it has caught up, if so set, or else until the thread is interrupted.
     *
     * @throws StopException if a person has to act, or if a server does not answer at the start
     */
    public Position run() throws InterruptedException {
        try (Watch watch = new Watch(settings.target(), settings.task(), vitals)) {
            try {
                Position reached = keepTrying(watch);
                requireNonNull(feed).discard();
                vitals.measureSpool(() -> 0);
                vitals.enter(Phase.FINISHED);
                return reached;
            } catch (InterruptedException e) {
                vitals.enter(Phase.TERMINATED);
                throw e;
            } catch (RuntimeException | Error e) {
                vitals.failed(e instanceof StopException stop ? stop.getMessage() : e.toString());
                vitals.enter(Phase.STOPPED);
                throw e;
            } finally {
                if (feed != null) {
                    feed.close();
                }
            }
        }
    }

    /**
     * Makes {@link #run} end as if interrupted, and waits for its thread. A statement that takes more than a moment is left
     * to the server, as in a crash.
     */
    public void stop(Thread running) throws InterruptedException {
        stopping = true;
        running.interrupt();
        running.join(GRACE.toMillis());
        Optional.ofNullable(current).ifPresent(sessions -> sessions.abandon("the replicator is told to exit"));
        running.join(GRACE.toMillis());
    }

    @SuppressWarnings("UnusedException") // what a stop breaks off is of no interest
    private Position keepTrying(Watch watch) throws InterruptedException {
        TargetSessions sessions = new TargetSessions(settings.target(), watch);
        current = sessions;
        while (true) {
            long began = System.nanoTime();
            try {
                return attempt(watch, sessions);
            } catch (StopException e) {
                if (!stopping) {
                    throw e;
                }
                throw new InterruptedException(e.getMessage());
            } catch (RetryException e) {
                if (stopping) {
                    throw new InterruptedException(e.getMessage());
                }
                vitals.lostTarget();
                if (e instanceof DeadlockException deadlock) {
                    LOG.warn("{}", deadlock.story());
                    vitals.deadlocked(deadlock.story());
                }
                String message = String.valueOf(e.getMessage());
                if (e.code() == TRANSACTION_EXPIRED && ++expiries == MOST_EXPIRIES) {
                    throw new StopException(
                            message + " The same work has outlasted TiDB's max-txn-ttl " + MOST_EXPIRIES
                                    + " times. Raise that setting, or run tidewire recopy for the tables of that transaction.",
                            e);
                }
                if (!answered) {
                    throw new StopException(message, e);
                }
                if (System.nanoTime() - began > 6 * LONGEST_PAUSE.toNanos()) {
                    backoff.reset();
                }
                long pause = backoff.next().toMillis();
                LOG.warn("{} Trying again from stored progress in {} ms.", message, pause);
                vitals.failed(message);
                Thread.sleep(pause);
            }
        }
    }

    private Position attempt(Watch watch, TargetSessions sessions) throws InterruptedException {
        Feed reading = feed != null ? feed : start();
        try (Session writing = sessions.open()) {
            sessions.endOthers(writing);
            TaskState state =
                    new TaskState(writing, settings.task(), () -> whileWaiting(writing, sessions, watch, reading));
            tookOver = false;
            if (vitals.phase() == Phase.STANDBY) {
                vitals.enter(Phase.STARTING);
            }
            watch.speakForTask(true);
            Source source = reading.source();
            Optional<Position> stored = state.resume(source, position -> reading.canSupply(state.number(), position));
            if (!stored.equals(found)) {
                found = stored;
                expiries = 0;
                backoff.reset();
            }
            ComparisonLog comparisons = new ComparisonLog(writing, settings.task());
            comparisons.open();
            if (!replicaNoted) {
                comparisons.note(requireNonNull(replica));
                replicaNoted = true;
            }
            Target target = new Target(source, writing, state);
            try (Lanes lanes = new Lanes(writing, state, settings.writers().count(), sessions::openWriter)) {
                RowCopier rows = new RowCopier(target, state, lanes, settings.copyBytesASecond(), vitals.copy());
                Position from = stored.isPresent()
                        ? stored.get()
                        : settings.start().isPresent()
                                ? new Adoption(source, target, state)
                                        .run(settings.start().get())
                                : new FirstCopy(source, target, state, rows).run(position -> {
                                    vitals.enter(Phase.COPYING);
                                    vitals.fresh(Instant.now().getEpochSecond());
                                    reading.restart(state.number(), position);
                                });
                try (ParallelApplier applier = new ParallelApplier(
                                source,
                                target,
                                state,
                                from,
                                lanes,
                                settings.writers().smallestWindow(),
                                vitals);
                        Auditor auditor = new Auditor(
                                source, settings.target(), settings.task(), comparisons, requireNonNull(replica))) {
                    return new Follower(reading, source, target, state, vitals, applier, auditor).follow(goal, rows);
                }
            }
        }
    }

    private Feed start() {
        try (Session from = Source.connect(settings.source());
                Session to = new Session("target", settings.target())) {
            answered = true;
            Target.prepare(to);
            Source source = new Source(settings.source(), from, settings.selection(), settings.rules());
            Findings findings = Check.beforeRun(
                    source, from, to, settings.task(), settings.start().isEmpty());
            List<String> problems = findings.of(Findings.Level.PROBLEM);
            if (!problems.isEmpty()) {
                throw new StopException(
                        problems.size() == 1
                                ? problems.get(0)
                                : problems.size() + " problems stop the task.\n- " + String.join("\n- ", problems));
            }
            findings.of(Findings.Level.WARNING).forEach(warning -> LOG.warn("{}", warning));
            LOG.info(
                    "Task {}: {} {} at {} into {} {} at {}",
                    settings.task(),
                    source.flavor(),
                    from.variable("version"),
                    settings.source().address(),
                    to.flavor(),
                    to.variable("version"),
                    settings.target().address());
            goal = settings.untilCaughtUp() ? source.end(from) : null;
            replica = ReplicaState.of(from);
            Feed started = new Feed(source, settings.task(), settings.spool(), vitals::failed);
            vitals.measureSpool(started::spoolBytes);
            feed = started;
            return started;
        }
    }

    /**
     * Another session holds the task. If no live replicator is behind it, it may still run a DDL for hours, so this one
     * reads the binlog and keeps the status meanwhile.
     */
    private void whileWaiting(Session writing, TargetSessions sessions, Watch watch, Feed reading) {
        boolean unattended = sessions.endOthers(writing) || !TaskStatus.isAttended(writing, settings.task());
        if (unattended && !tookOver) {
            tookOver = true;
            vitals.enter(Phase.WAITING);
            StoredTask.find(writing, settings.task())
                    .ifPresent(task -> task.position()
                            .ifPresent(position ->
                                    reading.from(task.number(), position).close()));
        }
        watch.speakForTask(tookOver);
        if (!tookOver) {
            vitals.enter(Phase.STANDBY);
        }
    }
}
