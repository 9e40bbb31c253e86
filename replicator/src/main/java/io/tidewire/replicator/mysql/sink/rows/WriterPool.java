package io.tidewire.replicator.mysql.sink.rows;

import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.AppliedAhead;
import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.TransactionSet;
import io.tidewire.replicator.mysql.client.OptimisticTransaction;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.state.WorkerLog;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import io.tidewire.replicator.support.WorkerPool;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The connections that write rows in parallel. Each of their transactions is fenced by the {@link WorkerLog}, so none can
 * commit once a later attempt has begun. One thread calls the pool's methods, except where noted.
 */
public final class WriterPool implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WriterPool.class);

    /** A writer that was idle for longer connects again. The target ends a session that is idle for twice as long. */
    private static final Duration LONGEST_IDLE = Duration.ofSeconds(60);

    private final int count;
    private final Supplier<Session> sessions;
    private final WorkerLog log;
    private final Clock clock;
    private List<Worker> workers = List.of();
    private volatile @Nullable WorkerPool<Worker> pool;

    /** {@code sessions} opens a session that is ready for writing. It is called from any thread. */
    public WriterPool(Session target, StateStore store, int wanted, Supplier<Session> sessions, Clock clock) {
        this.sessions = sessions;
        this.clock = clock;
        log = new WorkerLog(target, store);
        count = target.flavor().takesParallelWriters() ? wanted : 1;
    }

    Stopwatch stopwatch() {
        return clock.stopwatch();
    }

    /** The number of writers. If it is 1, the caller writes everything on the task's own connection. */
    public int count() {
        return count;
    }

    /** Starts one transaction for each partition of a batch. A future gives false if its transaction was rolled back. */
    List<CompletableFuture<Boolean>> apply(
            List<ConflictGroups.Partition> partitions, Position end, CascadeGraph cascades) {
        // A worker's row in the log lists one partition, so no worker may write two.
        return open().startApart(partitions.stream()
                .<Function<Worker, Boolean>>map(
                        partition -> worker -> worker.use(session -> write(worker, session, partition, end, cascades)))
                .toList());
    }

    private boolean write(
            Worker worker, Session session, ConflictGroups.Partition partition, Position end, CascadeGraph cascades) {
        String cause;
        try {
            session.doing("applying rows");
            OptimisticTransaction.begin(session);
            BatchWriter batch = new BatchWriter(session, cascades, BatchWriter.Mode.PARALLEL);
            partition.changes().forEach(batch::write);
            Optional<Obstacle> obstacle = batch.finish();
            if (obstacle.isEmpty()) {
                TransactionSet done = new TransactionSet();
                partition.transactions().forEach(done::add);
                log.record(session, worker.number, worker.epoch, new AppliedAhead(end, done));
                OptimisticTransaction.commit(session);
                return true;
            }
            cause = obstacle.get() instanceof Recopy recopy
                    ? recopy.reason()
                    : "the target's rows differ from the source's.";
        } catch (StopException e) {
            cause = e instanceof ServerError refusal
                    ? "error " + refusal.code()
                    : e.getMessage(); // The server's text may quote a row.
        }
        LOG.info(
                "The transactions up to {} are applied on one connection, as a parallel writer has rolled back: {}",
                end,
                cause);
        session.rollback();
        return false;
    }

    /** Starts to write rows of a copy, once a writer is free. The work may run again after a rollback. Any thread may call it. */
    public CompletableFuture<Boolean> copy(Predicate<Session> work) {
        return open().start(worker -> worker.use(session -> {
            OptimisticTransaction.begin(session);
            boolean result = work.test(session);
            log.fence(session, worker.number, worker.epoch);
            try {
                OptimisticTransaction.commit(session);
                return result;
            } catch (ServerError e) {
                if (!e.isConflict()) {
                    throw e;
                }
            }
            session.begin();
            result = work.test(session);
            log.fence(session, worker.number, worker.epoch);
            session.execute("COMMIT");
            return result;
        }));
    }

    /** Any thread may ask. */
    public boolean isOpen() {
        return pool != null;
    }

    /** Registers the workers through the task's own session, on the first call. A worker connects when it is first used. */
    private synchronized WorkerPool<Worker> open() {
        WorkerPool<Worker> open = pool;
        if (open == null) {
            long epoch = log.open(count);
            workers = IntStream.range(0, count)
                    .mapToObj(number -> new Worker(number, epoch))
                    .toList();
            open = new WorkerPool<>("writer", workers);
            pool = open;
        }
        return open;
    }

    /** See {@link ParallelWriter#fence}. */
    Optional<AppliedAhead> fence(Position checkpoint) {
        close();
        return log.close(checkpoint);
    }

    @Override
    public synchronized void close() {
        WorkerPool<Worker> open = pool;
        if (open != null) {
            workers.forEach(worker -> worker.drop(open.isBusy(worker)));
            open.shutDown();
            pool = null;
        }
    }

    private final class Worker {
        final int number;
        final long epoch;
        private final Stopwatch sinceUse = clock.stopwatch();
        private volatile @Nullable RuntimeException failure;
        private volatile @Nullable Session session;
        private volatile boolean dropped;

        Worker(int number, long epoch) {
            this.number = number;
            this.epoch = epoch;
        }

        boolean use(Predicate<Session> work) {
            RuntimeException earlier = failure;
            if (earlier != null) {
                throw earlier;
            } // A BEGIN would commit what that failure left open.
            try {
                boolean result = work.test(session());
                sinceUse.restart();
                return result;
            } catch (RuntimeException e) {
                failure = e;
                throw e;
            }
        }

        private Session session() {
            Session open = session;
            if (open == null || sinceUse.hasRun(LONGEST_IDLE)) {
                Optional.ofNullable(open).ifPresent(Session::close);
                open = sessions.get();
                session = open;
                if (dropped) {
                    open.close();
                }
                if (open.flavor().has(Quirk.GAP_LOCKS)) {
                    open.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
                }
                open.setWaitTimeout(LONGEST_IDLE.multipliedBy(2));
            }
            return open;
        }

        void drop(boolean busy) {
            dropped = true;
            Session open = session;
            if (open != null && busy) {
                open.abandon("the task starts again from stored progress");
            } else if (open != null) {
                open.close();
            }
        }
    }
}
