package io.tidewire.replicator.spool;

import io.tidewire.replicator.binlog.Transaction;
import io.tidewire.replicator.source.Position;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A position that many transactions move on. Merging GTIDs is slow, so it is done seldom. */
final class Odometer {
    private static final int MOST_UNMERGED = 10_000;

    private final List<String> gtids = new ArrayList<>();
    private Position merged;
    private @Nullable Position last;

    Odometer(Position start) {
        merged = start;
    }

    void pass(Transaction transaction) {
        last = new Position(transaction.server(), transaction.endFile(), transaction.endOffset(), null);
        if (!transaction.gtid().isEmpty()) {
            gtids.add(transaction.gtid());
        }
        if (gtids.size() == MOST_UNMERGED) {
            position();
        }
    }

    Position position() {
        if (last != null) {
            merged = merged.advance(last.server(), last.file(), last.offset(), gtids);
            gtids.clear();
            last = null;
        }
        return merged;
    }
}
