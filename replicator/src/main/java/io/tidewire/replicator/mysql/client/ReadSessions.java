package io.tidewire.replicator.mysql.client;

import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.support.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The {@link ReadSession}s of one job, and the thread that makes them give way. A DDL that waits for one of our metadata locks
 * makes every later statement on its table wait too. That is how it is noticed without any privilege: a probe reads no row of the
 * table, and has to wait. The same goes for a write that waits for a read of a MyISAM table. Thread-safe.
 */
public final class ReadSessions implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ReadSessions.class);
    private static final Duration TICK = Duration.ofMillis(200);
    private static final Duration PROBE_AFTER = Duration.ofMillis(200);
    private static final Duration PROBE_LIMIT = Duration.ofMillis(100);

    /** A busy server can be late with one probe, and giving way can cost a long read all its work. */
    private static final int LATE_PROBES = 3;

    private final ServerUrl url;
    private final Clock clock;
    private final List<ReadSession> sessions = new CopyOnWriteArrayList<>();
    private final ReadSession probe;
    private final Lifeline lifeline;
    private final Thread guard = new Thread(this::guard, "read-guard");
    private Map<TableName, Integer> lateProbes = Map.of();

    public ReadSessions(ServerUrl url, Clock clock) {
        this.url = url;
        this.clock = clock;
        probe = new ReadSession(url, clock);
        lifeline = new Lifeline(add(), clock);
        guard.setDaemon(true);
        guard.start();
    }

    /** Another session, which connects when it is first used. */
    public ReadSession add() {
        ReadSession session = new ReadSession(url, clock);
        sessions.add(session);
        return session;
    }

    public Lifeline lifeline() {
        return lifeline;
    }

    private void guard() {
        try {
            while (true) {
                clock.sleep(lateProbes.isEmpty() ? TICK : Duration.ofMillis(1));
                try {
                    sessions.forEach(session -> session.overdue().ifPresent(cause -> end(session, cause)));
                    giveWay();
                    lifeline.renewIfDue();
                    sessions.forEach(ReadSession::keepAlive);
                } catch (RetryException | ServerError e) {
                    LOG.debug(
                            "The reads on the source cannot be watched",
                            e); // The reading session reports what is wrong.
                    lateProbes = Map.of();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void giveWay() {
        Map<TableName, Integer> late = new HashMap<>();
        sessions.stream()
                .flatMap(session -> session.hold().stream())
                .filter(hold -> hold.since().hasRun(PROBE_AFTER))
                .map(ReadSession.Hold::table)
                .distinct()
                .filter(this::isProbeLate)
                .forEach(table -> late.put(table, lateProbes.getOrDefault(table, 0) + 1));
        lateProbes = late;
        for (ReadSession session : sessions) {
            if (session.isConnected()
                    && session.hold()
                            .filter(hold -> late.getOrDefault(hold.table(), 0) >= LATE_PROBES)
                            .isPresent()) {
                session.hold()
                        .ifPresent(hold -> LOG.info(
                                "A read of {} has given way to a statement that waits for a lock", hold.table()));
                session.noteGivingWay();
                end(session, "Tidewire has ended the read, as other statements were waiting for a lock on the table");
            }
        }
    }

    /** A probe that cannot be sent counts as late, so that no long read goes on unwatched. */
    private boolean isProbeLate(TableName table) {
        try {
            probe.use(session -> session.query(
                    session.flavor().withTimeLimit("SELECT 1 FROM " + table.quoted() + " LIMIT 0", PROBE_LIMIT)));
            return false;
        } catch (RetryException | ServerError e) {
            if (!(e instanceof ServerError error && error.ranOutOfTime())) {
                LOG.warn("Tidewire cannot tell whether its read of {} is in the way. {}", table, e.getMessage());
            }
            return true;
        }
    }

    /** Closing the connection does not stop a statement that is scanning or waiting, so the session is killed too. */
    private void end(ReadSession session, String cause) {
        Optional<ReadSession.Open> open = session.connection();
        session.abandon(cause);
        open.ifPresent(ended -> probe.use(own -> new Processes(own).end(ended.identity())));
    }

    @Override
    public void close() {
        guard.interrupt();
        sessions.forEach(ReadSession::close);
        probe.close();
    }
}
