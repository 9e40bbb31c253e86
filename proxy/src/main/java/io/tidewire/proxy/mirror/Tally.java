package io.tidewire.proxy.mirror;

import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** The counts of one statement shape. Thread-safe. */
final class Tally {
    private static final long TURN_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final String id;
    private final String shape;
    private long seen;
    private long tried;
    private long timed;
    private long sourceNanos;
    private long targetNanos;
    private long errors;
    private long differences;
    private String error = "";
    private String difference = "";
    private long nextTurn = System.nanoTime();
    private long nextRecheck = System.nanoTime();
    private boolean inRecheck;

    Tally(String id, String shape) {
        this.id = id;
        this.shape = shape;
    }

    /** Counts a statement, and returns whether it is the shape's first for a second, which is tried even under load. */
    synchronized boolean see() {
        seen++;
        boolean due = System.nanoTime() - nextTurn >= 0;
        nextTurn = due ? System.nanoTime() + TURN_NANOS : nextTurn;
        return due;
    }

    synchronized void tried() {
        tried++;
    }

    synchronized void timed(long onSource, long onTarget) {
        timed++;
        sourceNanos += onSource;
        targetNanos += onTarget;
    }

    synchronized void failed(String text) {
        error = text;
        errors++;
    }

    synchronized void differed(String text) {
        difference = text;
        differences++;
    }

    /** A shape has one recheck at a time, so that a busy one cannot crowd out the others. */
    synchronized boolean startRecheck() {
        boolean due = !inRecheck && System.nanoTime() - nextRecheck >= 0;
        inRecheck |= due;
        return due;
    }

    /** A known error or difference is rechecked only to show that it is still there, as after a reset. */
    synchronized void endRecheck() {
        inRecheck = false;
        nextRecheck = System.nanoTime() + (error.isEmpty() && difference.isEmpty() ? 1 : 5) * TURN_NANOS;
    }

    synchronized Optional<ShapeTotals> drain() {
        Optional<ShapeTotals> totals = seen + tried + errors + differences == 0
                ? Optional.empty()
                : Optional.of(new ShapeTotals(
                        id,
                        shape,
                        seen,
                        tried,
                        timed,
                        sourceNanos / 1_000,
                        targetNanos / 1_000,
                        errors,
                        errors > 0 ? error : "",
                        differences,
                        differences > 0 ? difference : ""));
        seen = tried = timed = sourceNanos = targetNanos = errors = differences = 0;
        return totals;
    }
}
