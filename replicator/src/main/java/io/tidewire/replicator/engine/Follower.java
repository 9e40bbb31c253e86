package io.tidewire.replicator.engine;

import io.tidewire.replicator.engine.copy.Copier;
import io.tidewire.replicator.engine.spool.Cursor;
import io.tidewire.replicator.engine.spool.SpoolFeeder;
import io.tidewire.replicator.engine.table.CopyRequests;
import io.tidewire.replicator.engine.table.TableStates;
import io.tidewire.replicator.model.api.Audit;
import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.Sink;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.TaskMetrics;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A task's main loop: applies transactions from the spool, and lets the copier work between transactions. */
final class Follower {
    private static final Logger LOG = LoggerFactory.getLogger(Follower.class);
    private static final Duration REPORT_EVERY = Duration.ofSeconds(10);

    /** How often to poll for an operator's requests. Polling also keeps the state store's session from timing out. */
    private static final Duration POLL_EVERY = Duration.ofSeconds(1);

    private static final Duration POLL_WHILE_COPYING = Duration.ofMillis(100);

    private final SpoolFeeder feeder;
    private final ChangeSource source;
    private final String release;
    private final TableStates tables;
    private final CopyRequests copies;
    private final Applier applier;
    private final Copier copier;
    private final Sink sink;
    private final Pause pause;
    private final Audit audit;
    private final TaskMetrics metrics;
    private final Clock clock;
    private final Stopwatch sincePoll;
    private final Stopwatch sinceReport;
    private long reportedRows;
    private long generation;

    /** The source's timestamp of the last transaction that was passed to the applier. */
    private long newest;

    /** {@code release} is the source's server version at the time when the sink was opened. */
    Follower(
            SpoolFeeder feeder,
            ChangeSource source,
            String release,
            TableStates tables,
            CopyRequests copies,
            Applier applier,
            Copier copier,
            Sink sink,
            Pause pause,
            Audit audit,
            TaskMetrics metrics,
            Clock clock) {
        this.feeder = feeder;
        this.source = source;
        this.release = release;
        this.tables = tables;
        this.copies = copies;
        this.applier = applier;
        this.copier = copier;
        this.sink = sink;
        this.pause = pause;
        this.audit = audit;
        this.metrics = metrics;
        this.clock = clock;
        sincePoll = clock.stopwatch();
        sinceReport = clock.stopwatch();
        reportedRows = metrics.rowsApplied();
        generation = tables.generation();
    }

    /** Returns only once the checkpoint has reached {@code goal}, and no table waits for a copy, a comparison or an index. */
    Position follow(Cursor cursor, @Nullable Position goal) throws InterruptedException {
        while (true) {
            betweenTransactions();
            if (tables.generation() != generation) {
                generation = tables.generation();
                metrics.tableChanges.increment();
            }
            boolean arrived = goal != null && applier.checkpoint().reaches(goal);
            if (tables.isReplayDone(applier.checkpoint())) {
                endReplay();
            }
            if (arrived && tables.isComplete()) {
                applier.drain();
                if (audit.isSettled()
                        && !sink.pollBackground()
                        && !copies.hasStored()
                        && sink.loader().gatherStatistics(POLL_EVERY)) {
                    return applier.checkpoint();
                }
            }
            long asked = clock.now().getEpochSecond();
            boolean idle = feeder.isIdle();
            List<Transaction> batch = cursor.take(Math.min(Applier.EVENT_BYTES, sink.largestBatch()), timeout(arrived));
            try {
                requireSameRelease();
                audit.inspect(batch);
                apply(batch);
            } finally {
                batch.forEach(transaction -> transaction.rows().close());
            }
            if (batch.isEmpty()) {
                applier.drain();
            }
            feeder.applied(applier.checkpoint());
            cursor.release(applier.checkpoint());
            if (!applier.isBusy()) {
                appliedUpTo(newest);
            }
            report();
            if (batch.isEmpty() && idle && feeder.isIdle()) {
                metrics.caughtUpTo(asked + 1);
            }
            if (sincePoll.lap(pause.isExpected() ? POLL_WHILE_COPYING : POLL_EVERY)) {
                poll(arrived);
            }
        }
    }

    private void endReplay() {
        applier.drain();
        copies.store().transact(() -> {
            tables.replayUntil(Optional.empty());
            audit.requestComparison("another tool has written to the target before");
        });
        LOG.info("The replay has ended at {}", applier.checkpoint());
    }

    /** How long to wait for the next transaction. */
    private Duration timeout(boolean arrived) {
        if (applier.isBusy() || copier.hasWorked()) {
            return Duration.ZERO;
        }
        return tables.isComplete() && !pause.isExpected() && !arrived ? POLL_EVERY : POLL_WHILE_COPYING;
    }

    private void apply(List<Transaction> batch) throws InterruptedException {
        for (int done = 0; done < batch.size(); ) {
            if (done > 0) {
                betweenTransactions();
            }
            List<Transaction> rest = batch.subList(done, batch.size());
            List<Transaction> part = batch.subList(done, done + Math.min(copier.admit(rest), pause.admit(rest)));
            long oldest = part.get(0).epochSeconds();
            if (!applier.isBusy()) {
                appliedUpTo(oldest);
            }
            sink.expectRows(tablesOf(part));
            applier.apply(part);
            appliedUpTo(oldest);
            newest = part.get(part.size() - 1).epochSeconds();
            done += part.size();
        }
    }

    /** The target's names of the tables that take rows from these transactions. */
    private List<TableName> tablesOf(List<Transaction> transactions) {
        Router router = source.router();
        Set<TableName> onSource = new HashSet<>();
        transactions.forEach(transaction -> onSource.addAll(transaction.tables()));
        return onSource.stream()
                .flatMap(name -> router.routes().toTarget(router.normal(name)).stream())
                .filter(name -> tables.state(name).takesRows())
                .toList();
    }

    /** {@code sourceSeconds} is by the source's clock. It is 0 before the first transaction, and in artificial events. */
    private void appliedUpTo(long sourceSeconds) {
        if (sourceSeconds != 0) {
            metrics.caughtUpTo(sourceSeconds - source.clockAheadSeconds());
        }
    }

    /** What was read from the source at start-up, such as its collations and syntax, is valid for one server version only. */
    private void requireSameRelease() {
        if (!source.release().equals(release)) {
            applier.drain();
            throw new RetryException("The source now runs another release, so its settings are read again.");
        }
    }

    private void betweenTransactions() throws InterruptedException {
        if (!tables.isComplete() || pause.isRequested()) {
            applier.drain();
        }
        pause.waitAt(applier.checkpoint());
        copier.advance(applier.checkpoint());
    }

    private void poll(boolean arrived) throws InterruptedException {
        pause.poll();
        sink.loader().gatherStatistics(Duration.ZERO);
        if (copies.hasStored()) {
            applier.drain();
            copies.takeStored();
        }
        sink.pollBackground();
        audit.poll(tables.isComplete(), arrived);
    }

    private void report() {
        if (metrics.rowsApplied() > reportedRows && sinceReport.lap(REPORT_EVERY)) {
            LOG.info(
                    "Applied {} row changes, up to {}, which the source logged at {}",
                    metrics.rowsApplied() - reportedRows,
                    applier.checkpoint(),
                    Instant.ofEpochSecond(newest));
            reportedRows = metrics.rowsApplied();
        }
    }
}
