package io.tidewire.replicator.mysql.sink.state;

import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Processes;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.support.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The {@link TaskLock} on TiDB: a row of tidewire.lease that names the holder's session, and lasts for as long as {@link
 * SessionLeases} renews that session. No transaction stays open for it.
 *
 * <p>The earlier holder may still exist, on a frozen node. So each DDL is sent inside a transaction that checks the lease's epoch
 * and adds a row to tidewire.ddl_sender. TiDB commits that transaction before it queues the DDL, and refuses the DDL if the commit
 * fails. A successor, which has changed the epoch, therefore knows that a DDL without such a row will never run. For a DDL with a
 * row, it waits until the job is queued or the sender has provably stopped.
 */
public final class ClusterLease implements TaskLock {
    private static final Duration POLL_EVERY = Duration.ofSeconds(1);

    /** The columns that {@link #identity} reads. Another account's session may be invisible, and so is never known to be gone. */
    private static final String SESSION =
            "id, host, IF(account = CURRENT_USER(), node, CONCAT(node, ' (another account)'))";

    private final Session target;
    private final String task;
    private final Processes.Identity self;
    private final Predicate<Processes.Identity> isOwn;
    private final Function<Session, Processes.Identity> identities;
    private final Predicate<String> isQueued;
    private final Clock clock;
    private final long epoch = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
    private boolean taken;

    /**
     * Takes nothing yet.
     *
     * @param isOwn whether a session is one of this replicator's
     * @param isQueued whether TiDB has a job for the DDL with a marker
     */
    public ClusterLease(
            Session target,
            String task,
            Function<Session, Processes.Identity> identities,
            Predicate<Processes.Identity> isOwn,
            Predicate<String> isQueued,
            Clock clock) {
        this.target = target;
        this.task = task;
        this.identities = identities;
        this.isOwn = isOwn;
        this.isQueued = isQueued;
        this.clock = clock;
        self = identities.apply(target);
    }

    @Override
    public Optional<Wait> tryTake() throws InterruptedException {
        Optional<Wait> wait = taken ? Optional.empty() : claim();
        taken = wait.isEmpty();
        wait = wait.or(this::earlierDdl);
        if (wait.isPresent()) {
            clock.sleep(POLL_EVERY);
        }
        return wait;
    }

    private Optional<Wait> claim() {
        Optional<ResultRow> lease = target.first(
                "SELECT " + SESSION
                        + ", epoch, seen FROM tidewire.lease LEFT JOIN tidewire.session USING (task, id, host) WHERE task = ?",
                task);
        if (lease.filter(row -> !row.isNull(4) && mayBeAlive(identity(row))).isPresent()) {
            return Optional.of(Wait.HELD);
        }
        target.begin();
        try {
            target.query("SELECT 1 FROM tidewire.task WHERE task = ? FOR UPDATE WAIT 1", task);
            Optional<Long> current = target.first(
                            "SELECT epoch FROM tidewire.lease WHERE task = ? FOR UPDATE WAIT 1", task)
                    .map(row -> row.number(0));
            if (!current.equals(lease.map(row -> row.number(3)))) {
                target.rollback();
                return Optional.of(Wait.HELD);
            }
        } catch (RetryException e) {
            if (!ServerError.isLockWait(e)) {
                throw e;
            }
            target.rollback();
            return Optional.of(new Wait(
                    "its last holder's transaction is still open. If that holder's TiDB node is dead, its locks expire within 20 s",
                    false));
        }
        target.execute(
                "REPLACE INTO tidewire.lease VALUES (?, ?, 0, ?, ?, ?, CURRENT_USER())",
                task,
                epoch,
                self.id(),
                self.host(),
                self.node());
        SqlStateStore.moveFence(target, task);
        target.execute("COMMIT");
        return Optional.empty();
    }

    /** This replicator has given up its own earlier sessions, so it need not wait for their leases to expire. */
    private boolean mayBeAlive(Processes.Identity holder) {
        Processes.Presence presence = new Processes(target).of(holder);
        return presence.isListed() || (presence == Processes.Presence.UNKNOWN && !isOwn.test(holder));
    }

    private Optional<Wait> earlierDdl() {
        for (ResultRow row :
                target.query("SELECT " + SESSION + ", marker FROM tidewire.ddl_sender WHERE task = ?", task)) {
            Processes.Identity sender = identity(row);
            Processes.Presence presence = new Processes(target).of(sender);
            if (presence == Processes.Presence.RUNNING_DDL && !isQueued.test(row.text(3))) {
                return Optional.of(Wait.HELD);
            }
            if (presence == Processes.Presence.UNKNOWN && !isQueued.test(row.text(3))) {
                return Optional.of(new Wait(
                        "the TiDB node " + sender.node()
                                + " has received a DDL, and would still run it if it is only frozen."
                                + " Bring that node back. If it has stopped for good, run on the target: DELETE FROM tidewire.ddl_sender WHERE marker = "
                                + Sql.text(row.text(3)),
                        false));
            }
            forget(target, row.text(3));
        }
        return Optional.empty();
    }

    private static Processes.Identity identity(ResultRow row) {
        return new Processes.Identity(row.text(0), row.text(1), row.text(2));
    }

    @Override
    public void requireHeld() {
        if (target.first("SELECT 1 FROM tidewire.lease WHERE task = ? AND epoch = ?", task, epoch)
                .isEmpty()) {
            throw lost();
        }
    }

    private RetryException lost() {
        return new RetryException("Another session has taken over task " + task + " meanwhile.");
    }

    @Override
    public void sendDdl(Session sender, String marker, Runnable send) {
        Processes.Identity identity = identities.apply(sender);
        sender.begin();
        if (sender.execute(
                        "UPDATE tidewire.lease SET statements = statements + 1 WHERE task = ? AND epoch = ?",
                        task,
                        epoch)
                != 1) {
            sender.rollback();
            throw lost();
        }
        sender.execute(
                "REPLACE INTO tidewire.ddl_sender VALUES (?, ?, ?, ?, ?, CURRENT_USER())",
                task,
                marker,
                identity.id(),
                identity.host(),
                identity.node());
        try {
            send.run();
        } catch (ServerError e) {
            sender.rollback(); // A statement that TiDB cannot parse commits nothing.
            forget(sender, marker);
            throw e;
        }
        forget(sender, marker);
    }

    private void forget(Session session, String marker) {
        session.execute("DELETE FROM tidewire.ddl_sender WHERE task = ? AND marker = ?", task, marker);
    }

    /** Taking the task has already waited until every earlier build was queued. */
    @Override
    public void reserveIndexBuild(Session builder, TableName table) {}
}
