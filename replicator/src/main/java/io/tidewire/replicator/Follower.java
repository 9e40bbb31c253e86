package io.tidewire.replicator;

import io.tidewire.replicator.apply.Applier;
import io.tidewire.replicator.binlog.BinlogReader;
import io.tidewire.replicator.binlog.Transaction;
import io.tidewire.replicator.server.StopException;
import io.tidewire.replicator.source.Position;
import io.tidewire.replicator.source.Source;
import io.tidewire.replicator.state.TaskState;
import io.tidewire.replicator.target.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows the binlog: one thread reads whole transactions into a queue, and the calling thread applies them. */
final class Follower {
    private static final Logger LOG = LoggerFactory.getLogger(Follower.class);
    private static final Duration REPORT_EVERY = Duration.ofSeconds(10);

    private final Source source;
    private final Target target;
    private final TaskState state;
    private final TransactionQueue queue = new TransactionQueue();

    Follower(Source source, Target target, TaskState state) {
        this.source = source;
        this.target = target;
        this.state = state;
    }

    /** Returns only once it reaches the goal. */
    Position follow(Position from, @Nullable Position goal) throws InterruptedException {
        target.endWhenSilent();
        BinlogReader binlog = new BinlogReader(source, state.serverId(), from);
        LOG.info("Following the binlog from {}", from);
        Thread reader = new Thread(() -> read(binlog), "binlog-reader");
        reader.setDaemon(true);
        reader.start();
        try {
            return apply(new Applier(source, target, state, from), goal);
        } finally {
            binlog.hangUp();
            reader.interrupt();
            reader.join();
            queue.discard();
        }
    }

    private void read(BinlogReader binlog) {
        try (binlog) {
            try {
                while (true) {
                    queue.put(binlog.next());
                }
            } catch (StopException e) {
                queue.fail(state.stopAt(binlog.where(), e));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (RuntimeException | Error e) {
            queue.fail(e);
        }
    }

    private Position apply(Applier applier, @Nullable Position goal) throws InterruptedException {
        long reported = System.nanoTime();
        long reportedRows = 0;
        long newest = 0;
        while (goal == null || !applier.position().reaches(goal)) {
            List<Transaction> batch = queue.take(REPORT_EVERY);
            try {
                if (batch.isEmpty()) {
                    target.session().doing("waiting for changes");
                    target.session().execute("DO 0"); // keeps the session, and with it the task
                } else {
                    applier.apply(batch);
                    newest = batch.get(batch.size() - 1).epochSeconds();
                }
            } finally {
                batch.forEach(transaction -> transaction.rows().close());
            }
            if (applier.rows() > reportedRows && System.nanoTime() - reported >= REPORT_EVERY.toNanos()) {
                LOG.info(
                        "Applied {} row changes, up to {}, which the source logged at {}",
                        applier.rows() - reportedRows,
                        applier.position(),
                        Instant.ofEpochSecond(newest));
                reported = System.nanoTime();
                reportedRows = applier.rows();
            }
        }
        return applier.position();
    }
}
