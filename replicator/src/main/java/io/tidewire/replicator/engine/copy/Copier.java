package io.tidewire.replicator.engine.copy;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import io.tidewire.replicator.engine.table.CopyRequests;
import io.tidewire.replicator.engine.table.SchemaTracker;
import io.tidewire.replicator.engine.table.TableStates;
import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.Sink;
import io.tidewire.replicator.model.api.SourceDefinitions;
import io.tidewire.replicator.model.api.SourceReader;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.rules.Remedies;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.Phase;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.model.task.StartingPoint;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.model.task.TaskMetrics;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes tables from pending to streaming, in short steps between the binlog's transactions. This is the one path for the first
 * copy, for a table that is copied again, and for the tables that a wider selection adds. Each step happens when the checkpoint is
 * exactly where the source was read, so a single checkpoint always covers all tables.
 */
public final class Copier implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Copier.class);

    /** What the parts of a copy work with. */
    public record Parts(
            ChangeSource source,
            Sink sink,
            StateStore store,
            TableStates tables,
            CopyRequests requests,
            SchemaTracker schemas,
            SourceLimits limits,
            TaskMetrics metrics,
            Clock clock) {
        /** Tells the operator what holds the copy up. */
        void report(String cause, Duration delay) {
            LOG.warn("{} The copy goes on in {} ms.", cause, delay.toMillis());
            metrics.waitsFor(cause);
        }
    }

    /** The connections to the source, and what works with them. They exist only while a table is not streaming. */
    private record Reading(SourceReader source, RowCopier rows) {}

    /** Definitions that the task is catching up with, and the pending tables that they were read for. */
    private record Awaited(SourceDefinitions definitions, Set<TableName> pending) {}

    /** Copied tables, which are streaming once the task has reached the position where the binlog ended after their last read. */
    private record Settling(Set<TableName> tables, Position end) {}

    private final Parts parts;
    private final StateStore store;
    private final TableStates tables;
    private final TableSetup setup;
    private final CopySchedule schedule;
    private final Set<TableName> copied = new HashSet<>();
    private @Nullable Reading reading;
    private @Nullable Awaited awaited;
    private @Nullable Settling settling;

    /** Creating tables and copying rows take turns, so that frequent DDL on one table cannot keep the others from their rows. */
    private boolean hasJustCreated;

    private boolean hasWorked;

    public Copier(Parts parts) {
        this.parts = parts;
        store = parts.store();
        tables = parts.tables();
        setup = new TableSetup(parts);
        schedule = new CopySchedule(() -> reading().source().end(), parts.clock());
    }

    private Reading reading() {
        if (reading == null) {
            SourceReader source = parts.source().reader(parts.sink().loader().readOptions(), parts.limits());
            reading = new Reading(source, new RowCopier(parts, source, schedule));
        }
        return reading;
    }

    /** Starts a task afresh, and returns its checkpoint. {@code started} receives that position before any table is created. */
    public Position start(Consumer<Position> started) throws InterruptedException {
        try {
            SourceDefinitions all = reading().source().definitions(name -> true);
            LOG.info(
                    "First copy of {} tables and {} views at {}, on {} readers",
                    all.tables().size(),
                    all.views().size(),
                    all.position(),
                    parts.sink().loader().readOptions().readers());
            setup.createAll(all, () -> {
                parts.metrics().enter(Phase.COPYING);
                parts.metrics().caughtUpTo(parts.clock().now().getEpochSecond());
                started.accept(all.position());
            });

            return all.position();
        } catch (TableStop e) {
            throw stopOfFirstCopy(e);
        }
    }

    private StopException stopOfFirstCopy(TableStop cause) {
        return cause.reworded("The first copy stopped at "
                + cause.bySourceName(parts.source().router().routes()).withRemedy());
    }

    /** Starts a task without a copy, on tables that were loaded some other way, and gives its checkpoint. */
    public Position adopt(StartingPoint point) {
        if (!tables.owned().isEmpty()) {
            throw new StopException(
                    StopCode.START_POSITION,
                    "Task " + store.task() + " has written to the target before, so the tables no longer stand at"
                            + " --start-at. Leave that out to copy everything again, or use another --task on freshly loaded tables.");
        }
        Position position = parts.source().locate(point);
        Optional<Position> replayEnd = point.replayUntil().map(parts.source()::locateReplayEnd);
        Set<TableName> adopted = parts.sink().loader().adopt();
        store.transact(() -> {
            tables.startAfresh();
            adopted.forEach(tables::own);
            if (replayEnd.isPresent()) {
                tables.replayUntil(replayEnd);
            }
            tables.putCheckpoint(position);
            tables.endFirstCopy();
        });
        LOG.info("Starting at {}, with {} tables and views that the target has", position, adopted.size());
        return position;
    }

    /** Tidies up after an earlier run. Call it before the first transaction is applied. */
    public void resume() {
        parts.sink().loader().dropUnfinished(tables.givenUpInCopy());
        swapIn();
        parts.requests().restartInterrupted();
        parts.requests().takeStored();
    }

    /** Takes the next step of a copy, if one is due. Everything up to {@code checkpoint} must be applied. */
    public void advance(Position checkpoint) throws InterruptedException {
        hasWorked = false;
        try {
            if (!tables.isComplete()) {
                parts.metrics().enter(tables.isInFirstCopy() ? Phase.COPYING : Phase.RECOPYING);
                settle(checkpoint);
                step(checkpoint);
                settle(checkpoint);
            }
            if (tables.isComplete() && (reading != null || tables.isInFirstCopy())) {
                close();
                if (tables.isInFirstCopy()) {
                    store.transact(tables::endFirstCopy);
                    LOG.info("The first copy is complete. Following the binlog from {}", checkpoint);
                }
                parts.metrics().enter(Phase.FOLLOWING);
            }
        } catch (TableStop e) {
            // Starting again from the checkpoint fences the writers, which may still have rows for the old table.
            parts.requests()
                    .weaken(parts.source().router().normal(e.table()), e)
                    .ifPresent(reason -> {
                        throw new RetryException("The copy of " + e.table() + " starts again, as " + reason + ".", e);
                    });
            throw tables.isInFirstCopy()
                    ? stopOfFirstCopy(e)
                    : Remedies.stopAt(
                            store.task(),
                            checkpoint.toString(),
                            e.bySourceName(parts.source().router().routes()));
        } catch (StopException e) {
            throw Remedies.stopAt(store.task(), checkpoint.toString(), e);
        }
    }

    /** Whether the last call of {@link #advance} has taken a step, so that the next may follow at once. */
    public boolean hasWorked() {
        return hasWorked;
    }

    private void step(Position checkpoint) throws InterruptedException {
        RowCopier rows = reading().rows();
        if (awaited != null && !awaited.pending().equals(tables.pending())) {
            awaited = null;
        }
        if (awaitedPosition().isEmpty() && isDue(checkpoint)) {
            if (rows.isPaused()) {
                hasWorked = true;
                rows.resume(checkpoint);
                return;
            }
            boolean creates = setup.hasWork() && !schedule.isCoolingDown(tables.pending());
            if (((creates && !hasJustCreated) || !rows.takeSnapshot()) && creates) {
                readDefinitions();
            }
        }
        Awaited waiting = awaited;
        if (waiting != null && checkpoint.reaches(waiting.definitions().position())) {
            awaited = null;
            if (waiting.definitions().position().reaches(checkpoint)) {
                store.allowLongIdle(true);
                setup.createPending(waiting.definitions());
                store.allowLongIdle(false);
            }
            hasJustCreated = true;
            hasWorked = true;
        } else if (rows.awaitedPosition().isPresent() && rows.runAt(checkpoint)) {
            hasJustCreated = false;
            hasWorked = true;
        }
    }

    private boolean isDue(Position checkpoint) {
        try {
            return (setup.hasWork()
                            || reading().rows().isPaused()
                            || !tables.incomplete(TableState::lacksRows).isEmpty())
                    && schedule.isDue(checkpoint);
        } catch (RetryException e) {
            parts.report(String.valueOf(e.getMessage()), schedule.failed());
            return false;
        }
    }

    private void readDefinitions() throws InterruptedException {
        Set<TableName> pending = tables.pending();
        try {
            awaited = new Awaited(
                    reading()
                            .source()
                            .definitions(name ->
                                    pending.contains(name) || !tables.coverage().has(name)),
                    pending);
        } catch (RetryException e) {
            hasJustCreated = true;
            parts.report(String.valueOf(e.getMessage()), schedule.failed());
        }
    }

    private Set<TableName> swapIn() {
        Set<TableName> complete = tables.incomplete(state -> state.status() == TableState.Status.COPIED);
        Set<TableName> beside = complete.stream().filter(tables::isBeside).collect(toCollection(TreeSet::new));
        if (!beside.isEmpty()) {
            parts.sink().loader().swapIn(beside);
            store.transact(() -> beside.forEach(name -> tables.put(
                    name,
                    TableState.of(
                            TableState.Status.COPIED,
                            List.of(),
                            tables.state(name).remaining().rows(),
                            false))));
        }
        return complete;
    }

    private void settle(Position checkpoint) {
        Set<TableName> complete = swapIn();
        if (!tables.isInFirstCopy()) {
            copied.addAll(complete);
        }
        if (tables.incomplete(TableState::lacksRows).isEmpty() && !complete.isEmpty() && settling == null) {
            parts.metrics().copy().stop();
            schedule.copied(Set.copyOf(copied));
            copied.clear();
        }
        // After a failover, the task may never reach a position of the old server.
        if (!complete.isEmpty() && (settling == null || !settling.end().server().equals(checkpoint.server()))) {
            try {
                settling = new Settling(complete, reading().source().end());
            } catch (RetryException e) {
                LOG.debug("The end of the binlog cannot be read", e); // The binlog reader reports an outage.
            }
        }
        Settling due = settling;
        if (due != null && checkpoint.reaches(due.end())) {
            settling = null;
            Set<TableName> done =
                    due.tables().stream().filter(complete::contains).collect(toSet());
            store.transact(() -> {
                parts.sink()
                        .loader()
                        .copied(done.stream()
                                .filter(name -> tables.state(name).remaining().rows() > 0)
                                .collect(toSet()));
                done.forEach(name -> tables.put(name, TableState.STREAMING));
            });
            hasWorked = true;
        }
    }

    private Optional<Position> awaitedPosition() {
        return Optional.ofNullable(awaited)
                .map(waiting -> waiting.definitions().position())
                .or(() ->
                        Optional.ofNullable(reading).flatMap(open -> open.rows().awaitedPosition()));
    }

    /** How many of the next transactions may be applied before {@link #advance} is due. */
    public int admit(List<Transaction> next) {
        int within = awaitedPosition()
                .map(position -> Transaction.countBefore(next, position))
                .orElse(next.size());
        if (within == 0) {
            awaited = null;
            reading().rows().dropSnapshot();
        }
        return within == 0 ? next.size() : within;
    }

    /** Lets go of everything on the source. */
    @Override
    public void close() {
        awaited = null;
        settling = null;
        if (reading != null) {
            reading.rows().close();
            reading.source().close();
            reading = null;
            parts.metrics().copy().stop();
            parts.metrics().waitsFor("");
        }
    }
}
