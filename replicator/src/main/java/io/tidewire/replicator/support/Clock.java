package io.tidewire.replicator.support;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;

/** The replicator's only source of time, so that a test can move it. */
public interface Clock {
    Clock SYSTEM = new Clock() {
        @Override
        public long nanoTime() {
            return System.nanoTime();
        }

        @Override
        public Instant now() {
            return Instant.now();
        }

        @Override
        public long epochMillis() {
            return System.currentTimeMillis();
        }

        @Override
        public void sleep(Duration time) throws InterruptedException {
            TimeUnit.NANOSECONDS.sleep(time.toNanos());
        }
    };

    /** For measuring intervals. It never goes back. */
    long nanoTime();

    Instant now();

    /** {@link #now} at a fraction of its cost. */
    default long epochMillis() {
        return now().toEpochMilli();
    }

    /** Returns at once for a time that is not positive. */
    void sleep(Duration time) throws InterruptedException;

    default Stopwatch stopwatch() {
        return new Stopwatch(this);
    }
}
