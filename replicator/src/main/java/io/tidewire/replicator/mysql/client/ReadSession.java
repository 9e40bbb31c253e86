package io.tidewire.replicator.mysql.client;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A session that reads a source's tables and cannot hold anything there for long. If this process freezes, the server ends the
 * session by its timeouts. While the process runs, {@link ReadSessions} ends a read that is in somebody's way. The session connects
 * when it is first used, and again after a failure or a long pause. Thread-safe.
 */
public final class ReadSession {
    /** The server ends a session whose client has sent nothing, or taken no rows, for this long. */
    private static final Duration SERVER_TIMEOUT = Duration.ofSeconds(10);

    private static final Duration KEEP_ALIVE_EVERY = Duration.ofSeconds(2);

    /** A connection, and what identifies it in the process list. */
    record Open(Session session, Processes.Identity identity) {}

    /** The table whose metadata lock a read holds, or waits for. */
    record Hold(TableName table, Stopwatch since) {}

    private record Deadline(Stopwatch since, Duration time, String cause) {}

    private final ServerUrl url;
    private final Clock clock;
    private final ReentrantLock inUse = new ReentrantLock();
    private final Stopwatch sinceUse;
    private volatile @Nullable Open open;
    private volatile @Nullable Hold hold;
    private volatile @Nullable Deadline deadline;
    private volatile boolean gaveWay;
    private volatile boolean closed;
    private boolean inSnapshot;
    private boolean hasSavepoint;

    ReadSession(ServerUrl url, Clock clock) {
        this.url = url;
        this.clock = clock;
        sinceUse = clock.stopwatch();
    }

    /** Runs statements that keep no lock once they have ended. */
    public <T> T use(Function<Session, T> work) {
        inUse.lock();
        try {
            return work.apply(session());
        } catch (RetryException e) {
            disconnect();
            throw e;
        } finally {
            sinceUse.restart();
            inUse.unlock();
        }
    }

    private Session session() {
        Open now = open;
        boolean usable = now != null && !now.session().isClosed() && !sinceUse.hasRun(SERVER_TIMEOUT.dividedBy(2));
        if (now != null && (usable || inSnapshot || closed || inUse.getHoldCount() > 1)) {
            return now.session();
        }
        disconnect();
        gaveWay = false;
        Session session = SourceServer.connect(url);
        try {
            String seconds = String.valueOf(SERVER_TIMEOUT.toSeconds());
            session.keep(
                    Map.of("wait_timeout", seconds, "net_write_timeout", seconds, "lock_wait_timeout", "1"),
                    // The server would otherwise hold a whole result back, and go on scanning for a client that is
                    // gone.
                    Map.of("sql_buffer_result", "0", "information_schema_stats_expiry", "0"));
            session.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
            open = new Open(session, new Processes(session).self());
        } catch (RuntimeException e) {
            session.close();
            throw e;
        }
        return session;
    }

    /** Reads one table, in the open snapshot if there is one. The read fails as soon as another statement waits behind it. */
    public <T> T read(TableName table, Function<Session, T> work) {
        return use(session -> {
            session.doing("reading " + table);
            hold = new Hold(table, clock.stopwatch());
            try {
                if (inSnapshot && !hasSavepoint) {
                    session.execute("SAVEPOINT before_read");
                    hasSavepoint = true;
                }
                T result = work.apply(session);
                if (inSnapshot) {
                    session.execute("ROLLBACK TO SAVEPOINT before_read"); // releases the metadata lock
                }
                return result;
            } catch (RuntimeException e) {
                session.close();
                throw Lifeline.hasBroken(e)
                        ? new RetryException("The source has ended a read, as Tidewire was silent for a while.", e)
                        : e;
            } finally {
                hold = null;
            }
        });
    }

    /** Starts a consistent snapshot in place of any earlier one, and returns its position if the server tells it. */
    public Optional<Position> startSnapshot() {
        return use(session -> {
            session.doing("starting a snapshot");
            if (inSnapshot && hasSavepoint) {
                rollBack(session);
            }
            session.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT");
            inSnapshot = true;
            hasSavepoint = false;
            return session.flavor().snapshotPosition(session);
        });
    }

    /** At a commit, MariaDB would write the snapshot's SAVEPOINT to its binlog, as a transaction with a GTID. */
    private static long rollBack(Session session) {
        return session.execute("ROLLBACK");
    }

    /** Never fails: a session that cannot end its snapshot is closed, which ends the snapshot too. */
    public void endSnapshot() {
        inUse.lock();
        try {
            deadline = null;
            if (inSnapshot && isConnected()) {
                use(ReadSession::rollBack);
            }
        } catch (RetryException | ServerError e) {
            disconnect();
        } finally {
            inSnapshot = false;
            inUse.unlock();
        }
    }

    /** Has the session ended after this time, unless a later call or {@link #clearDeadline} comes first. */
    public void endAfter(Duration time, String cause) {
        deadline = new Deadline(clock.stopwatch(), time, cause);
    }

    public void clearDeadline() {
        deadline = null;
    }

    public boolean isConnected() {
        return connection().filter(now -> !now.session().isClosed()).isPresent();
    }

    /** See {@link Session#threw}. */
    public boolean threw(RuntimeException exception) {
        return connection().filter(now -> now.session().threw(exception)).isPresent();
    }

    /** Whether a failure of this session came from waiting for a lock, or from giving way to a session that did. */
    public boolean isLockConflict(RuntimeException failure) {
        return gaveWay || (failure instanceof RetryException retry && ServerError.isLockWait(retry));
    }

    void noteGivingWay() {
        gaveWay = true;
    }

    /** Fails the current call with this cause, and every later call in the same snapshot. */
    public void abandon(String cause) {
        deadline = null;
        connection().ifPresent(now -> now.session().abandon(cause));
    }

    /** Closes the connection, so that the server releases its locks. */
    public void disconnect() {
        connection().ifPresent(now -> now.session().close());
    }

    Optional<Open> connection() {
        return Optional.ofNullable(open);
    }

    Optional<Hold> hold() {
        return Optional.ofNullable(hold);
    }

    /** The cause that {@link #endAfter} was given, once its time is over. */
    Optional<String> overdue() {
        return Optional.ofNullable(deadline)
                .filter(due -> due.since().hasRun(due.time()))
                .map(Deadline::cause);
    }

    /** Shows the server that the client of an idle snapshot still runs. */
    void keepAlive() {
        if (inUse.tryLock()) {
            try {
                if (inSnapshot && isConnected() && sinceUse.lap(KEEP_ALIVE_EVERY)) {
                    use(session -> session.execute("DO 0"));
                }
            } finally {
                inUse.unlock();
            }
        }
    }

    void close() {
        closed = true;
        if (inUse.tryLock()) {
            try {
                disconnect();
            } finally {
                inUse.unlock();
            }
        } else {
            abandon("the reading has stopped");
        }
    }
}
