package io.tidewire.replicator.support;

import java.time.Duration;

/** Chooses how many rows the next key range or batch gets, so that each takes about the same time. Thread-safe. */
public final class RangeSize {

    /** The most by which one range differs from the last, since a few small rows say little about the next ones. */
    private static final int STEP = 16;

    private final Duration aim;
    private long rows;
    private double rowsANano = Double.POSITIVE_INFINITY;

    public RangeSize(long firstRows) {
        this(firstRows, Duration.ofSeconds(1));
    }

    public RangeSize(long firstRows, Duration aim) {
        this.aim = aim;
        rows = firstRows;
    }

    public synchronized long rows() {
        return rows;
    }

    /** Like {@link #rows}, but fewer if that many would take longer than {@code time}. */
    public synchronized long rowsWithin(Duration time) {
        return Math.max(1 + (rows - 1) / STEP, Math.min(rows, (long) (rowsANano * time.toNanos())));
    }

    /** Records that a range of {@code done} rows took this long. The next range gets at most {@code most} rows. */
    public synchronized void took(long done, Duration time, long most) {
        // The last range of a table may be short, and its time is then mostly overhead.
        if (2 * done >= rows || time.compareTo(aim) > 0) {
            rowsANano = (double) done / Math.max(1, time.toNanos());
            long inTime = (long) (rowsANano * aim.toNanos());
            rows = Math.max(1, Math.min(Math.min(inTime, most), rows * STEP));
        }
    }

    /** Records that a range could not be finished. */
    public synchronized void failed() {
        rows = Math.max(1, rows / STEP);
    }
}
