package io.tidewire.replicator.mysql.sink.state;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.mysql.client.Processes;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Leases on the sessions that a task's replicators have on the target. Each replicator renews its own every second, and kills the
 * sessions that nobody has renewed: a frozen process keeps its connections, and with them the task and its row locks.
 */
public final class SessionLeases {
    private static final Logger LOG = LoggerFactory.getLogger(SessionLeases.class);
    private static final int EXPIRES_AFTER_SECONDS = 15;

    /** After the target or this process has stalled, other replicators get this many heartbeats to renew their leases. */
    private static final int STEADY_BEATS = 3;

    private static final Duration LONGEST_BEAT = Duration.ofSeconds(5);

    private final String task;
    private final Stopwatch sinceBeat;
    private int steady;

    public SessionLeases(String task, Clock clock) {
        sinceBeat = clock.stopwatch();
        this.task = task;
    }

    /** Call it on a new session, before the session takes any lock. Any thread may call it. */
    public void announce(Session session, Processes.Identity identity) {
        session.execute(
                "REPLACE INTO tidewire.session VALUES (?, ?, ?, UNIX_TIMESTAMP())",
                task,
                identity.id(),
                identity.host());
    }

    /** Renews the leases of {@code own}, the open sessions of this process, and kills expired ones. Not thread-safe. */
    public void beat(Session target, List<Processes.Identity> own) {

        target.execute(own.stream()
                .map(identity -> "(" + Sql.text(task) + ", " + Sql.text(identity.id()) + ", "
                        + Sql.text(identity.host()) + ", UNIX_TIMESTAMP())")
                .collect(joining(", ", "REPLACE INTO tidewire.session VALUES ", "")));
        steady = sinceBeat.hasRun(LONGEST_BEAT) ? 0 : steady + 1;
        sinceBeat.restart();
        if (steady >= STEADY_BEATS) {
            List<Processes.Identity> expired = target
                    .query(
                            "SELECT id, host FROM tidewire.session WHERE task = ? AND seen < UNIX_TIMESTAMP() - ?",
                            task,
                            EXPIRES_AFTER_SECONDS)
                    .stream()
                    .map(row -> new Processes.Identity(row.text(0), row.text(1), ""))
                    .toList();
            new Processes(target).of(expired).forEach((identity, presence) -> end(target, identity, presence));
        }
    }

    /** A session that runs a DDL is left to finish, and the next holder of the task finds out the result. */
    private void end(Session target, Processes.Identity expired, Processes.Presence presence) {
        if (presence == Processes.Presence.RUNNING_DDL) {
            return;
        }
        try {
            if (presence.isListed()) {
                new Processes(target).kill(expired);
                LOG.warn(
                        "Ended session {} of task {}, whose replicator has been silent for {} s",
                        expired.id(),
                        task,
                        EXPIRES_AFTER_SECONDS);
            }
        } catch (ServerError e) {
            LOG.warn(
                    "The lease of session {} of task {} has expired, but the session cannot be killed. Give its replicators one account. {}",
                    expired.id(),
                    task,
                    e.getMessage());
        }
        target.execute(
                "DELETE FROM tidewire.session WHERE task = ? AND id = ? AND host = ?",
                task,
                expired.id(),
                expired.host());
    }
}
