package io.tidewire.replicator.migration.verify;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.PauseRequest;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.mysql.client.ReadSession;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.merge.MergeStore;
import io.tidewire.replicator.mysql.sink.state.IndexJournal;
import io.tidewire.replicator.mysql.sink.state.PauseRequests;
import io.tidewire.replicator.mysql.sink.state.StateFormat;
import io.tidewire.replicator.mysql.sink.state.StatusRow;
import io.tidewire.replicator.mysql.sink.state.StoredTasks;
import io.tidewire.replicator.mysql.sink.state.TableRows;
import io.tidewire.replicator.mysql.source.RowPatch;
import io.tidewire.replicator.mysql.source.Snapshots;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A task that is following the source now, and that can be asked to pause at a snapshot's position. */
final class LiveTask implements Alignment {
    private static final Logger LOG = LoggerFactory.getLogger(LiveTask.class);
    private static final Duration POLL_EVERY = Duration.ofMillis(20);
    private static final int POLLS_PER_REPORT = 500;

    /** Snapshots start only once the task can catch up in about this time, or has stopped gaining on the binlog. */
    private static final Duration CLOSE = Duration.ofSeconds(2);

    /** A table that keeps becoming pending, as under writes in statement format, is compared as it is after this time. */
    private static final Duration LONGEST_PENDING = Duration.ofMinutes(1);

    private final Servers servers;
    private final Session target;
    private final StoredTask task;
    private final PauseRequests pauses;
    private boolean announced;

    LiveTask(Servers servers, StoredTask task) {
        this.servers = servers;
        this.task = task;
        target = servers.target;
        pauses = new PauseRequests(target, task.name());
    }

    static List<LiveTask> all(Servers servers) {
        return StoredTasks.all(servers.target).stream()
                .filter(task -> task.position()
                        .or(task::copiedAt)
                        .filter(at -> at.server()
                                .equals(servers.source.server().flavor().identity()))
                        .isPresent())
                .map(task -> new LiveTask(servers, task))
                .filter(LiveTask::runs)
                .toList();
    }

    /** {@code name} is the source's name for the table, after {@link Router#normal}. */
    boolean covers(TableName name) {
        return MergedTables.counted(name)
                .map(merged -> new MergeStore(target).tablesOf(task.name()).contains(merged))
                .orElseGet(() -> task.selection().has(name));
    }

    boolean runs() {
        return StatusRow.read(target, task.name()).running();
    }

    /** A replicator that has just started stores its status within a second or two. */
    void awaitHeartbeat() throws InterruptedException {
        for (int polls = 0; polls < POLLS_PER_REPORT && !runs(); polls++) {
            Clock.SYSTEM.sleep(POLL_EVERY);
        }
    }

    /** Waits while the task has work in hand that would show as a difference: an index that is being built, or a copy. */
    void awaitIndexesAndCopies(Set<TableName> onTarget) throws InterruptedException {
        TableRows tables = new TableRows(target, task.name());
        Stopwatch waited = Clock.SYSTEM.stopwatch();
        Predicate<TableState> isBusy = state ->
                state.isInCopy() || (state.status() == TableState.Status.PENDING && !waited.hasRun(LONGEST_PENDING));
        for (int polls = 0; StateFormat.isCurrent(target) && runs(); polls++) {
            Optional<TableName> busy = Stream.of(
                            tables.recopyRequests().keySet().stream(),
                            tables.states().entrySet().stream()
                                    .filter(table -> isBusy.test(table.getValue()))
                                    .map(Map.Entry::getKey),
                            new IndexJournal(target, task.name())
                                    .all().keySet().stream().map(IndexJournal.Build::table))
                    .flatMap(names -> names)
                    .filter(onTarget::contains)
                    .findFirst();
            if (busy.isEmpty()) {
                return;
            }
            if (polls % (POLLS_PER_REPORT / 10) == 0) {
                LOG.info("Waiting for task {} to finish its work on {}", task.name(), busy.get());
            }
            Clock.SYSTEM.sleep(POLL_EVERY.multipliedBy(10));
        }
    }

    private Position binlogEnd() {
        return servers.snapshots.binlogEnd();
    }

    /** The end of the binlog, if the target has applied everything up to there. */
    Optional<Position> caughtUpAt() {
        try {
            return Optional.of(binlogEnd()).filter(this::hasReached);
        } catch (ServerError e) {
            return Optional.empty(); // Aligning may still work, and names the cause if it does not.
        }
    }

    boolean isStillAt(Position end) {
        return end.reaches(binlogEnd());
    }

    private Optional<Position> applied() {
        return StoredTasks.find(target, task.name()).flatMap(StoredTask::position);
    }

    private boolean hasReached(Position position) {
        return applied().filter(at -> at.reaches(position)).isPresent();
    }

    @Override
    public Started start(List<SessionPair> pairs, List<Table> tables) throws InterruptedException {
        long token = ThreadLocalRandom.current().nextLong();
        target.doing("pausing task " + task.name() + " for a moment, in tidewire.hold");
        pauses.withdraw(token); // An account that may not pause the task finds out before it has waited for it.
        pairs.forEach(SessionPair::target);
        Duration patience = awaitClose().plus(CLOSE).multipliedBy(2);
        await(() -> pauses.request(token));
        try {
            await(() -> renewPause(token)
                    && pauses.read().filter(PauseRequest::paused).isPresent());
            return startSnapshots(pairs, tables, token, patience);
        } finally {
            pauses.withdraw(token);
        }
    }

    /** Returns how long the task has last taken to reach the end of the binlog. */
    private Duration awaitClose() throws InterruptedException {
        for (Duration previous = ChronoUnit.YEARS.getDuration(); ; ) {
            Stopwatch lap = Clock.SYSTEM.stopwatch();
            Position end = binlogEnd();
            await(() -> hasReached(end));
            Duration took = lap.elapsed();
            if (took.compareTo(CLOSE) <= 0 || took.compareTo(previous) >= 0) {
                return took;
            }
            previous = took;
        }
    }

    private Started startSnapshots(List<SessionPair> pairs, List<Table> tables, long token, Duration patience)
            throws InterruptedException {
        Snapshots.Started started = servers.snapshots.start(
                pairs.stream().map(SessionPair::source).toList(),
                tables.stream()
                        .filter(TableComparison::hasSnapshots)
                        .map(List::of)
                        .toList(),
                servers);
        List<SessionPair> aligned = pairs.subList(0, started.sessions().size());
        started.sessions()
                .forEach(session -> session.endAfter(patience, "the task has taken too long to reach its snapshot"));
        // Where the guess is right, even a row that changes in every transaction can be compared.
        Position position = started.guessPosition();
        pauses.setPosition(token, position);
        await(() -> renewPause(token)
                && (hasReached(position) || !started.sessions().get(0).isConnected()));
        started.sessions().forEach(ReadSession::clearDeadline);
        aligned.forEach(SessionPair::startTargetSnapshot);
        if (!renewPause(token)
                || applied()
                        .filter(at -> at.reaches(position) && position.reaches(at))
                        .isEmpty()
                || !started.sessions().stream().allMatch(ReadSession::isConnected)) {
            throw new RetryException("Task " + task.name() + " has not stopped at " + position + " in time.");
        }
        if (!announced) {
            LOG.info("Comparing the tables of task {} while it runs, from {} on", task.name(), position);
            announced = true;
        }
        return new Started(
                aligned,
                table -> TableComparison.hasSnapshots(table)
                        ? started.patchOf(table).map(RowPatch::keys)
                        : Optional.of(Set.of()));
    }

    private boolean renewPause(long token) {
        if (!pauses.renew(token)) {
            throw new RetryException("The pause request for task " + task.name() + " has expired.");
        }
        return true;
    }

    private void await(BooleanSupplier condition) throws InterruptedException {
        for (int polls = 1; !condition.getAsBoolean(); polls++) {
            if (!runs()) {
                throw new RetryException("Task " + task.name() + " no longer runs.");
            }
            if (polls % POLLS_PER_REPORT == 0) {
                LOG.info("Waiting for task {} to catch up", task.name());
            }
            Clock.SYSTEM.sleep(POLL_EVERY);
        }
    }
}
