package io.tidewire.replicator.mysql.source;

import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Grants;
import io.tidewire.replicator.mysql.client.ReadSession;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.mysql.source.binlog.XaSearch;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Waits for the XA COMMITs that are in the binlog, and that InnoDB does not show yet: see {@link
 * Quirk#XA_COMMIT_OUTSIDE_COMMIT_ORDER}. XA RECOVER lists these together with the transactions that stay prepared, and the binlog
 * tells the two apart. One thread uses it.
 */
final class XaCommits {
    private static final Duration POLL_EVERY = Duration.ofMillis(2);
    /** Most transactions leave the list within this time, which saves the search of the binlog. */
    private static final Duration USUAL_COMMIT = Duration.ofMillis(100);
    /** The first search covers at least this much of the binlog. No commit stalls while so many later ones finish. */
    private static final long LOOK_BACK_BYTES = 64L << 20;

    private final ChangeSource binlog;
    private final ReadSession control;
    private final Clock clock;
    /** InnoDB shows every XA COMMIT before this position. */
    private @Nullable Position settled;

    XaCommits(ChangeSource binlog, ReadSession control, Clock clock) {
        this.binlog = binlog;
        this.control = control;
        this.clock = clock;
    }

    /** Returns once InnoDB shows every XA COMMIT before {@code end}, and says whether that took a search of the binlog. */
    boolean awaitShown(Position end) throws InterruptedException {
        if (!control.use(Session::flavor).has(Quirk.XA_COMMIT_OUTSIDE_COMMIT_ORDER)) {
            return false;
        }
        Set<String> lingering = stillListed(listed(), USUAL_COMMIT);
        if (!lingering.isEmpty()) {
            Set<String> stalled = stillListed(
                    XaSearch.committed(binlog, searchStart(end), end.withoutGtids(), lingering),
                    BinlogWindow.LONGEST_COMMIT);
            if (!stalled.isEmpty()) {
                throw new RetryException("The source has logged XA COMMIT "
                        + stalled.iterator().next() + ", and XA RECOVER still lists it after "
                        + BinlogWindow.LONGEST_COMMIT.toSeconds() + " s.");
            }
        }
        settled = end.withoutGtids();
        return !lingering.isEmpty();
    }

    private Set<String> stillListed(Set<String> xids, Duration patience) throws InterruptedException {
        Set<String> left = new HashSet<>(xids);
        for (Stopwatch waited = clock.stopwatch(); !left.isEmpty() && !waited.hasRun(patience); ) {
            clock.sleep(POLL_EVERY.plus(waited.elapsed().dividedBy(10)));
            left.retainAll(listed());
        }
        return left;
    }

    private Set<String> listed() {
        return control.use(session -> new Catalog(session).preparedXids().orElseGet(() -> noneUnlessUsed(session)));
    }

    /** An account that may not run XA RECOVER can still see whether the server has ever begun an XA COMMIT. */
    private static Set<String> noneUnlessUsed(Session source) {
        if (source.row("SHOW GLOBAL STATUS LIKE 'Com\\_xa\\_commit'").number(1) > 0) {
            throw new StopException(
                    StopCode.ACCESS_DENIED,
                    "Applications use XA on " + source.peer()
                            + ", whose release can log an XA COMMIT before a snapshot shows it. To wait for such commits, run: GRANT XA_RECOVER_ADMIN ON *.* TO "
                            + new Grants(source).account());
        }
        return Set.of();
    }

    private Position searchStart(Position end) {
        List<ResultRow> files = control.use(session -> session.query("SHOW BINARY LOGS"));
        int file = files.stream().map(row -> row.text(0)).toList().indexOf(end.file());
        for (long bytes = end.offset(); file > 0 && bytes < LOOK_BACK_BYTES; ) {
            bytes += files.get(--file).number(1);
        }
        Position start = new Position(
                end.server(), file < 0 ? end.file() : files.get(file).text(0), 4, null);
        return settled != null && settled.server().equals(end.server()) && settled.reaches(start) ? settled : start;
    }
}
