package io.tidewire.replicator.mysql.sink;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.model.task.TaskMetrics;
import io.tidewire.replicator.mysql.client.Processes;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.ddl.DdlJobs;
import io.tidewire.replicator.mysql.sink.state.SessionLeases;
import io.tidewire.replicator.mysql.sink.state.StatusRow;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Monitors the task from a second connection to the target, since the first may be inside one statement for hours. It stores the
 * task's status, logs the progress of a DDL, and notices when a writer waits for an answer that will never come.
 */
public final class Watchdog implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);
    private static final Duration HEARTBEAT = Duration.ofSeconds(1);
    private static final Duration FIRST_REPORT = Duration.ofSeconds(2);
    private static final Duration REPORT_EVERY = Duration.ofSeconds(10);
    /** How long the server may show a session as idle while we wait for its statement, before the connection counts as lost. */
    private static final Duration LOST_AFTER = Duration.ofSeconds(20);
    /** A session also looks idle while a request is in transit, so large requests get more time. */
    private static final int SLOWEST_BYTES_A_SECOND = 100_000;

    private static final class Watched {
        final Session session;
        final Processes.Identity identity;
        final Stopwatch sinceWork;

        Watched(Session session, Processes.Identity identity, Stopwatch sinceWork) {
            this.sinceWork = sinceWork;
            this.session = session;
            this.identity = identity;
        }
    }

    private final ServerUrl url;
    private final String task;
    private final TaskMetrics metrics;
    private final SessionLeases leases;
    private final Thread thread = new Thread(this::run, "watchdog");
    private final List<Watched> watched = new CopyOnWriteArrayList<>();
    private volatile boolean writesStatus;
    private @Nullable Session session;
    private final Clock clock;
    private @Nullable Stopwatch sinceReport;
    private @Nullable String storedWait;

    public Watchdog(ServerUrl url, String task, TaskMetrics metrics, Clock clock) {
        this.clock = clock;
        this.url = url;
        this.task = task;
        this.metrics = metrics;
        leases = new SessionLeases(task, clock);
        thread.setDaemon(true);
        thread.start();
    }

    public void watch(Session writer, Processes.Identity identity) {
        leases.announce(writer, identity);
        watched.removeIf(old -> old.session.isClosed());
        watched.add(new Watched(writer, identity, clock.stopwatch()));
    }

    /** A standby must not write the status, which belongs to the replicator that has the task. */
    public void setWritesStatus(boolean enabled) {
        writesStatus = enabled;
        if (!enabled) {
            metrics.running(Optional.empty());
        }
    }

    private void run() {
        try {
            while (true) {
                clock.sleep(HEARTBEAT);
                beat(true);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void beat(boolean monitors) {
        try {
            if (monitors) {
                List<Processes.Identity> open = watched.stream()
                        .filter(writer -> !writer.session.isClosed())
                        .map(writer -> writer.identity)
                        .toList();
                if (!open.isEmpty()) {
                    leases.beat(session(), open);
                }
                checkConnections();
            }
            if (writesStatus) {
                StatusRow.write(session(), task, metrics);
                String waitsFor = metrics.waitsFor();
                if (!waitsFor.equals(storedWait)) {
                    StatusRow.writeWait(session(), task, waitsFor);
                    storedWait = waitsFor;
                }
                if (monitors) {
                    reportDdl();
                }
            }
        } catch (RetryException | StopException e) {
            LOG.debug("The status cannot be stored", e); // The writing session reports what is wrong with the target.
            watched.forEach(writer -> writer.sinceWork.restart());
            disconnect();
        }
    }

    private Session session() {
        if (session == null) {
            session = new Session("target", url);
            session.setReadTimeout(Session.LOGIN_TIMEOUT_MILLIS);
        }
        return session;
    }

    private void checkConnections() {
        Map<Watched, Session.Call> slow = new HashMap<>();
        for (Watched writer : watched) {
            writer.session
                    .pending()
                    .filter(call -> call.sinceSent().hasRun(HEARTBEAT))
                    .ifPresentOrElse(call -> slow.put(writer, call), writer.sinceWork::restart);
        }
        if (!slow.isEmpty()) {
            Map<Processes.Identity, Processes.Presence> presences = new Processes(session())
                    .of(slow.keySet().stream().map(writer -> writer.identity).toList());
            slow.forEach((writer, call) -> check(writer, call, requireNonNull(presences.get(writer.identity))));
        }
    }

    private static void check(Watched writer, Session.Call call, Processes.Presence presence) {
        if (presence.isBusy()) {
            writer.sinceWork.restart();
            return;
        }
        Duration idle = writer.sinceWork.elapsed();
        if (idle.compareTo(LOST_AFTER.plusSeconds(call.bytes() / SLOWEST_BYTES_A_SECOND)) > 0
                && writer.session.pending().equals(Optional.of(call))) {
            writer.session.abandon((presence == Processes.Presence.UNKNOWN
                            ? "its TiDB node " + writer.identity.node() + " has not answered for "
                            : "the link hangs, as a second connection shows that the server has had no work from it for ")
                    + idle.toSeconds() + " s");
        }
    }

    private void reportDdl() {
        metrics.running(new DdlJobs(session()).running(task, true));
        metrics.ddl()
                .filter(ddl -> ddl.elapsedSeconds() >= FIRST_REPORT.toSeconds()
                        && (sinceReport == null || sinceReport.hasRun(REPORT_EVERY)))
                .ifPresent(ddl -> {
                    LOG.info("Still running {}", ddl);
                    sinceReport = clock.stopwatch();
                });
    }

    private void disconnect() {
        if (session != null) {
            session.close();
            session = null;
        }
    }

    /** Stores the status one last time. */
    @Override
    public void close() {
        thread.interrupt();
        synchronized (this) {
            beat(false);
            writesStatus = false;
            watched.clear();
            disconnect();
        }
    }
}
