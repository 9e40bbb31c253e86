package io.tidewire.replicator.model.task;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;

/** A replicator's phase, lag, counters and recent errors. Thread-safe. */
public final class TaskMetrics {
    private static final int MOST_INCIDENTS = 20;

    /** An error or a deadlock. The time is in UTC, as ISO 8601. */
    public record Incident(String at, String text) {}

    final LongAdder rows = new LongAdder();
    public final LongAdder batches = new LongAdder();
    private volatile List<Finding> findings = List.of();

    /** Moves whenever the state or the definition of a table changes. */
    public final LongAdder tableChanges = new LongAdder();

    public final LongAdder failures = new LongAdder();
    public final LongAdder deadlockCount = new LongAdder();

    private final Clock clock;
    private final CopyProgress copy;
    private volatile Optional<StopCode> stopCode = Optional.empty();
    private final Deque<Incident> errors = new ArrayDeque<>();
    private final Deque<Incident> deadlocks = new ArrayDeque<>();
    private final AtomicLong caughtUpAsOf = new AtomicLong();
    private final AtomicReference<String> error = new AtomicReference<>("");
    private volatile Phase phase = Phase.STARTING;
    private volatile boolean connected;
    private volatile LongSupplier spoolBytes = () -> 0;
    private volatile String position = "";
    private volatile String waitsFor = "";
    private volatile Optional<RunningDdl> ddl = Optional.empty();

    public TaskMetrics(Clock clock) {
        this.clock = clock;
        copy = new CopyProgress(clock);
    }

    public CopyProgress copy() {
        return copy;
    }

    public Phase phase() {
        return phase;
    }

    public void enter(Phase next) {
        phase = next;
        connected = true;
    }

    /** Marks the target as disconnected until the next call of {@link #enter}. */
    public void lostTarget() {
        connected = false;
    }

    /** Whether the replicator is working on its task, or is a standby for it. */
    public boolean isReady() {
        return connected && phase != Phase.STOPPED && phase != Phase.TERMINATED;
    }

    public void measureSpool(LongSupplier bytes) {
        spoolBytes = bytes;
    }

    public long spoolBytes() {
        return spoolBytes.getAsLong();
    }

    /** Records that everything which the source logged before this second, by this host's clock, is applied. */
    public void caughtUpTo(long epochSeconds) {
        caughtUpAsOf.accumulateAndGet(epochSeconds, Math::max);
    }

    /** The age of the oldest change that may not be applied yet. Timestamps are whole seconds, so one second counts as no lag. */
    public OptionalLong lagSeconds() {
        long caughtUpTo = caughtUpAsOf.get();
        return caughtUpTo == 0 || phase == Phase.STANDBY
                ? OptionalLong.empty()
                : OptionalLong.of(Math.max(0, clock.now().getEpochSecond() - caughtUpTo - 1));
    }

    /** Records that the checkpoint has moved to {@code at}, past this many row changes. */
    public void committed(Position at, long changes) {
        position = at.toString();
        rows.add(changes);
        batches.increment();
    }

    public String position() {
        return position;
    }

    public long rowsApplied() {
        return rows.sum();
    }

    public void running(Optional<RunningDdl> latest) {
        ddl = latest;
    }

    public Optional<RunningDdl> ddl() {
        return ddl;
    }

    public void found(List<Finding> latest) {
        findings = latest;
    }

    public List<Finding> findings() {
        return findings;
    }

    /** Records what holds a copy up, in sentences, or the empty string if nothing does. */
    public void waitsFor(String reason) {
        waitsFor = reason;
    }

    public String waitsFor() {
        return waitsFor;
    }

    public void failed(String message) {
        error.set(message);
        failures.increment();
        note(errors, message);
    }

    public void deadlocked(String story) {
        deadlockCount.increment();
        note(deadlocks, story);
    }

    private synchronized void note(Deque<Incident> list, String text) {
        list.addFirst(new Incident(clock.now().truncatedTo(ChronoUnit.SECONDS).toString(), text));
        if (list.size() > MOST_INCIDENTS) {
            list.removeLast();
        }
    }

    /** The newest first. */
    public synchronized List<Incident> errors() {
        return List.copyOf(errors);
    }

    public synchronized List<Incident> deadlocks() {
        return List.copyOf(deadlocks);
    }

    /** The last failure's message, or the empty string once {@link #errorIsStored} has been called with it. */
    public String unstoredError() {
        return requireNonNull(error.get());
    }

    public void errorIsStored(String message) {
        error.compareAndSet(message, "");
    }

    /** Ends the run with a failure that needs a person. */
    public void stopped(Throwable cause) {
        failed(cause instanceof StopException stop ? stop.withCode() : cause.toString());
        stopCode = cause instanceof StopException stop ? Optional.of(stop.stopCode()) : Optional.empty();
        enter(Phase.STOPPED);
    }

    public Optional<StopCode> stopCode() {
        return stopCode;
    }
}
