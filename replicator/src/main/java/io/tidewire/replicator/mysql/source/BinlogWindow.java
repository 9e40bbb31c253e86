package io.tidewire.replicator.mysql.source;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ReadSession;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds out, without a lock, where new snapshots stand in the binlog. A server logs a transaction before InnoDB shows it, and
 * sessions cannot start their snapshots at the same instant, so the answer is a window: the snapshots show everything before it,
 * nothing after it, and any part of the transactions inside. One thread uses it, for a moment.
 */
final class BinlogWindow implements AutoCloseable {
    private static final Duration POLL_EVERY = Duration.ofMillis(1);
    static final Duration LONGEST_COMMIT = Duration.ofSeconds(10);

    /**
     * What the source said around the start of some snapshots.
     *
     * @param start every snapshot shows all before it. Its GTIDs may include some of the window's.
     * @param isShown whether every snapshot is known to show a transaction after {@code start}
     * @param end no snapshot shows anything after it
     */
    record Bounds(Position start, Predicate<Transaction> isShown, Position end) {}

    /**
     * The transactions of a window.
     *
     * @param start the position before {@code uncertain}, with its GTIDs
     * @param uncertain the transactions that a snapshot may or may not show
     */
    record Span(Position start, List<Transaction> uncertain) {
        /** The position after the first {@code count} of the uncertain transactions. */
        Position after(int count) {
            return count == 0 ? start : Transaction.after(start, uncertain.subList(0, count));
        }

        Position end() {
            return after(uncertain.size());
        }
    }

    private final ChangeSource binlog;
    private final ReadSession control;
    private final Clock clock;

    /** The transactions from the start of the current window up to {@link #read}. */
    private final List<Transaction> inside = new ArrayList<>();

    /** The XA PREPAREs that have passed by: by XID until they end, and then by the place of their end. */
    private final Map<String, Transaction> prepared = new HashMap<>();

    private final Map<String, Transaction> ended = new HashMap<>();
    private ChangeSource.@Nullable Stream stream;
    private @Nullable Position read;

    BinlogWindow(ChangeSource binlog, ReadSession control, Clock clock) {
        this.binlog = binlog;
        this.control = control;
        this.clock = clock;
    }

    static Position binlogEnd(ReadSession control) {
        return control.use(session -> {
            session.doing("reading the binlog position, which takes the REPLICATION CLIENT privilege");
            return new Catalog(session).binlogEnd();
        });
    }

    /** A window that just ends at the end of the binlog, for what is read outside a snapshot. */
    Bounds open() throws InterruptedException {
        return open(List.of(), awaitCommits());
    }

    /** Starts a snapshot on each session. */
    Bounds open(List<ReadSession> sessions, XaCommits xaCommits) throws InterruptedException {
        Position start = awaitCommits();
        if (xaCommits.awaitShown(start)) {
            // A first search can take seconds, which would all be in the window. The second covers only those.
            start = awaitCommits();
            xaCommits.awaitShown(start);
        }
        return open(sessions, start);
    }

    private Bounds open(List<ReadSession> sessions, Position start) throws InterruptedException {
        Position before = binlogEnd(control);
        Position withGtids = new Position(start.server(), start.file(), start.offset(), before.gtids());
        List<Position> told = startSnapshots(sessions, start.server());
        if (!told.isEmpty()) {
            return new Bounds(withGtids, transaction -> transaction.liesBefore(told.get(0)), told.get(told.size() - 1));
        }
        // MySQL adds a GTID to gtid_executed after InnoDB has committed its transaction.
        return new Bounds(
                withGtids,
                transaction ->
                        before.gtids() != null && !transaction.gtid().isEmpty() && before.has(transaction.gtid()),
                binlogEnd(control));
    }

    /** Returns the snapshots' positions in ascending order, if the server tells them. */
    private List<Position> startSnapshots(List<ReadSession> sessions, String server) throws InterruptedException {
        List<Position> told = new ArrayList<>();
        // The GTIDs that were just read are complete only for a position at or after this one.
        Position floor = binlogEnd(control);
        Stopwatch waited = clock.stopwatch();
        for (ReadSession session : sessions) {
            Optional<Position> at = session.startSnapshot();
            while (at.isPresent() && !at.get().reaches(floor)) {
                pause(waited);
                at = session.startSnapshot();
            }
            at.ifPresent(told::add);
            if (!session.use(open -> open.flavor().identity()).equals(server)) {
                session.disconnect();
                control.disconnect();
                throw new RetryException(
                        "Another server has answered at the source's address while a snapshot started.");
            }
        }
        return told;
    }

    /** Returns the end of the binlog, once InnoDB shows every transaction before it. */
    Position awaitCommits() throws InterruptedException {
        Stopwatch waited = clock.stopwatch();
        Position start = restart();
        Flavor flavor = control.use(Session::flavor);
        Set<String> unfinished = new HashSet<>(control.use(flavor::unfinishedCommits));
        while (!unfinished.isEmpty()) {
            pause(waited);
            unfinished.retainAll(control.use(flavor::unfinishedCommits));
        }
        // Where transactions finish in binlog order, the unfinished ones are the latest. So none is before the
        // start if at least as many have been logged since. Those are counted first, and within one file, where no
        // other event passes for a transaction.
        boolean inOrder = flavor.variable("binlog_order_commits").equals("ON");
        for (long later = 0; control.use(flavor::unfinishedAnonymousCommits) > later; ) {
            pause(waited);
            Position end = binlogEnd(control);
            if (!end.file().equals(start.file())) {
                return awaitCommits();
            }
            if (inOrder) {
                readUpTo(end);
                later = inside.stream()
                        .filter(transaction -> transaction.gtid().isEmpty())
                        .count();
            }
        }
        return start;
    }

    private void pause(Stopwatch waited) throws InterruptedException {
        if (waited.hasRun(LONGEST_COMMIT)) {
            throw new RetryException("A transaction on the source has not finished its commit for "
                    + LONGEST_COMMIT.toSeconds() + " s.");
        }
        clock.sleep(POLL_EVERY.plus(waited.elapsed().dividedBy(10)));
    }

    /** Starts a new window at the end of the binlog. Of earlier transactions, only those that are still prepared are kept. */
    private Position restart() {
        Position end = binlogEnd(control);
        if (stream != null) {
            readUpTo(end);
        }
        forgetInside();
        read = end.withoutGtids();
        return end;
    }

    private void forgetInside() {
        Stream.concat(
                        inside.stream().filter(transaction -> transaction.ending() != Transaction.Ending.XA_PREPARE),
                        ended.values().stream())
                .forEach(transaction -> transaction.rows().close());
        inside.clear();
        ended.clear();
    }

    /** Reads by file and offset, since a source finds a GTID only by scanning a whole file. */
    private void readUpTo(Position end) {
        Position at = requireNonNull(read);
        while (!at.reaches(end)) {
            if (stream == null) {
                stream = binlog.read(at, () -> {});
            }
            Transaction transaction = stream.next();
            inside.add(transaction);
            switch (transaction.ending()) {
                case XA_PREPARE -> prepared.put(transaction.xid(), transaction);
                case XA_COMMIT, XA_ROLLBACK ->
                    Optional.ofNullable(prepared.remove(transaction.xid()))
                            .ifPresent(prepare -> ended.put(transaction.where(), prepare));
                case COMMIT -> {}
            }
            at = Transaction.after(at, List.of(transaction));
            read = at;
        }
    }

    /** Reads the window that {@link #open} has just returned. Its rows can be read until the next call of that method. */
    Span read(Bounds bounds) {
        readUpTo(bounds.end());
        // A server can report an XA COMMIT as finished a moment before InnoDB shows it.
        int shown = (int) inside.stream()
                .takeWhile(transaction -> transaction.ending() != Transaction.Ending.XA_COMMIT
                        && bounds.isShown().test(transaction))
                .count();
        return new Span(
                new Span(bounds.start(), inside).after(shown), List.copyOf(inside.subList(shown, inside.size())));
    }

    /** The XA PREPARE that has the rows of an XA COMMIT in the window, if it has passed by. */
    Optional<Transaction> prepareOf(Transaction commit) {
        return Optional.ofNullable(ended.get(commit.where()));
    }

    @Override
    public void close() {
        forgetInside();
        prepared.values().forEach(transaction -> transaction.rows().close());
        if (stream != null) {
            stream.close();
        }
    }
}
