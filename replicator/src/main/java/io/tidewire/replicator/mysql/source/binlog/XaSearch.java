package io.tidewire.replicator.mysql.source.binlog;

import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.stop.StopException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks back in the source's binlog for the events of XA transactions.
 */
public final class XaSearch {
    private static final Logger LOG = LoggerFactory.getLogger(XaSearch.class);

    private XaSearch() {}

    /** Those of {@code xids} whose last event between two positions is their XA COMMIT. */
    public static Set<String> committed(ChangeSource source, Position from, Position end, Set<String> xids) {
        Set<String> committed = new HashSet<>();
        try (ChangeSource.Stream binlog = source.read(from, () -> {})) {
            for (Position at = from; !at.reaches(end); ) {
                Transaction next = binlog.next();
                next.rows().close();
                if (next.ending() == Transaction.Ending.XA_COMMIT && xids.contains(next.xid())) {
                    committed.add(next.xid());
                } else {
                    committed.remove(next.xid());
                }
                at = Transaction.after(at, List.of(next));
            }
        }
        return committed;
    }

    /**
     * Finds the XA PREPARE of a commit in {@code files}, the result of SHOW BINARY LOGS. A copy could not see the rows of a
     * transaction that was prepared before the task began, and its commit does not repeat them. The caller closes the rows.
     */
    public static Optional<Transaction> prepareOf(ChangeSource source, Transaction commit, List<ResultRow> files) {
        try {
            for (int i = files.stream().map(file -> file.text(0)).toList().indexOf(commit.endFile()); i >= 0; i--) {
                String file = files.get(i).text(0);
                long end = file.equals(commit.endFile())
                        ? commit.endOffset()
                        : files.get(i).number(1);
                Optional<Transaction> found =
                        last(source, new Position(commit.server(), file, 4, null), end, commit.xid());
                if (found.isPresent()) {
                    return found;
                }
            }
        } catch (StopException e) {
            LOG.warn("The earlier binlog cannot be read: {}", e.getMessage());
        }
        return Optional.empty();
    }

    /** Finds the last XA PREPARE with this XID in a file, since an XID can be reused once its transaction has ended. */
    private static Optional<Transaction> last(ChangeSource source, Position from, long end, String xid) {
        Transaction found = null;
        try (ChangeSource.Stream binlog = source.read(from, () -> {})) {
            while (true) {
                Transaction next = binlog.next();
                boolean inFile = next.endFile().equals(from.file());
                if (inFile
                        && next.ending() == Transaction.Ending.XA_PREPARE
                        && next.xid().equals(xid)) {
                    Optional.ofNullable(found)
                            .ifPresent(earlier -> earlier.rows().close());
                    found = next;
                } else {
                    next.rows().close();
                }
                if (!inFile || next.endOffset() >= end) {
                    return Optional.ofNullable(found);
                }
            }
        }
    }
}
