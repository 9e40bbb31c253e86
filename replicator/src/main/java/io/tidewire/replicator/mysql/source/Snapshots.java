package io.tidewire.replicator.mysql.source;

import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.SourceReader;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Blockers;
import io.tidewire.replicator.mysql.client.ReadSession;
import io.tidewire.replicator.mysql.client.ReadSessions;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Starts snapshots whose rows can be brought to one binlog position. A table with a key needs only a {@link RowPatch}. A table
 * without one, or one that a cascade has just reached, needs a window that does not touch it. So the snapshots are started again
 * until there is such a window, and only if that fails is the table locked for a moment. One thread uses it.
 */
public final class Snapshots {
    /** Later tries use one session. Its window is narrower, and on MariaDB it is empty. */
    private static final int TRIES_WITH_ALL_SESSIONS = 5;

    private static final Duration TRY_WITHOUT_LOCK = Duration.ofSeconds(2);

    /** How long a table may be waited for and locked, together. */
    private static final Duration LONGEST_LOCK = Duration.ofMillis(500);

    /**
     * Open snapshots. */
    public static final class Started {
        private final List<ReadSession> sessions;
        private final BinlogWindow.Span span;
        private final Map<TableName, RowPatch> patches;
        private final Router router;

        private Started(
                List<ReadSession> sessions, BinlogWindow.Span span, Map<TableName, RowPatch> patches, Router router) {
            this.sessions = sessions;
            this.span = span;
            this.patches = patches;
            this.router = router;
        }

        /** The sessions that have a snapshot. */
        public List<ReadSession> sessions() {
            return sessions;
        }

        /** Where the snapshots' rows stand once they are patched. */
        public Position position() {
            return span.end();
        }

        /** One of the positions at which the snapshots may stand without a patch. The early ones are the most likely. */
        public Position guessPosition() {
            List<Transaction> uncertain = span.uncertain();
            int earliest = uncertain.size();
            while (earliest > 0 && !isInStart(uncertain.get(earliest - 1))) {
                earliest--;
            }
            double random = ThreadLocalRandom.current().nextDouble();
            return span.after(earliest + (int) (random * random * (uncertain.size() - earliest + 1)));
        }

        private boolean isInStart(Transaction transaction) {
            return span.start().gtids() != null
                    && !transaction.gtid().isEmpty()
                    && span.start().has(transaction.gtid());
        }

        /** Empty if the table cannot be read in these snapshots. */
        public Optional<RowPatch> patchOf(Table table) {
            return Optional.ofNullable(patches.get(router.normal(table.name())));
        }

        private boolean showsAny(List<List<Table>> groups) {
            return groups.isEmpty()
                    || groups.stream()
                            .anyMatch(group -> group.stream()
                                    .allMatch(table -> patchOf(table).isPresent()));
        }
    }

    private final ChangeSource source;
    private final ReadSession control;
    private final TableLocks locks;
    private final XaCommits xaCommits;
    private final Clock clock;

    public Snapshots(ChangeSource source, ReadSessions sessions, ReadSession control, Clock clock) {
        this.source = source;
        this.control = control;
        this.clock = clock;
        locks = new TableLocks(sessions.add(), control);
        xaCommits = new XaCommits(source, control, clock);
    }

    public Position binlogEnd() {
        return BinlogWindow.binlogEnd(control);
    }

    /**
     * Starts snapshots on some of the sessions, in which all tables of at least one group can be read. The caller ends them.
     *
     * @throws RetryException that says what was in the way
     */
    public Started start(List<ReadSession> sessions, List<List<Table>> groups, SourceReader.Schemas schemas)
            throws InterruptedException {
        sessions.forEach(session -> session.use(Session::flavor)); // Logging in would widen the window.
        List<Table> tables = groups.stream().flatMap(List::stream).toList();
        List<ReadSession> kept = List.of();
        try (BinlogWindow window = new BinlogWindow(source, control, clock)) {
            Stopwatch trying = clock.stopwatch();
            for (int tries = 1; ; tries++) {
                List<ReadSession> some = tries > TRIES_WITH_ALL_SESSIONS ? sessions.subList(0, 1) : sessions;
                boolean last = tries > TRIES_WITH_ALL_SESSIONS + 1 && trying.hasRun(TRY_WITHOUT_LOCK);
                BinlogWindow.Span span = window.read(
                        last ? underLock(window, some, groups.get(0), schemas) : window.open(some, xaCommits));
                Started started = new Started(
                        some, span, new WindowChanges(source, tables, schemas).patches(window, span), source.router());
                if (started.showsAny(groups)) {
                    kept = some;
                    return started;
                }
                if (last) {
                    throw new RetryException(groups.get(0).get(0).name() + " has changed while its snapshot started.");
                }
            }
        } finally {
            sessions.subList(kept.size(), sessions.size()).forEach(ReadSession::endSnapshot);
        }
    }

    /**
     * A read lock keeps out only the writers, but on MySQL it never comes while their transactions overlap. A write lock goes ahead
     * of them, and also makes readers queue, so it is not asked for while a long statement would hold it up.
     */
    private BinlogWindow.Bounds underLock(
            BinlogWindow window, List<ReadSession> sessions, List<Table> group, SourceReader.Schemas schemas)
            throws InterruptedException {
        Set<TableName> involved = new WindowChanges(source, group, schemas).involved();
        try {
            try {
                return locks.during(involved, "READ", LONGEST_LOCK, locker -> window.open(sessions, xaCommits));
            } catch (RetryException e) {
                if (control.use(session -> involved.stream()
                        .anyMatch(table -> !new Blockers(session).of(table, 1).isEmpty()))) {
                    throw e;
                }
                return locks.during(involved, "WRITE", LONGEST_LOCK, locker -> window.open(sessions, xaCommits));
            }
        } catch (ServerError e) {
            throw new RetryException(
                    e.denied()
                            ? group.get(0).name()
                                    + " can be read only from a moment at which no commit changes it, and there was none."
                                    + " With the LOCK TABLES privilege, Tidewire would make one."
                            : String.valueOf(e.getMessage()),
                    e);
        }
    }
}
