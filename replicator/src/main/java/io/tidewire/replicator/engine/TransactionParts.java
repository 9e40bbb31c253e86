package io.tidewire.replicator.engine;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.api.Sink;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.PartlyApplied;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.change.Transaction;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Commits a transaction in parts once the target has refused it as too large. Each part commits with a record of the changes so far. */
final class TransactionParts {
    private static final Logger LOG = LoggerFactory.getLogger(TransactionParts.class);
    private static final long LARGEST_PART = 32 << 20;
    private static final long SMALLEST_PART = 128 << 10;

    private final StateStore store;
    private @Nullable PartlyApplied current;
    private long partBytes = LARGEST_PART;

    TransactionParts(StateStore store) {
        this.store = store;
        current = store.partlyApplied().orElse(null);
    }

    /** Whether this transaction is applied in parts. It must then share no commit with another. */
    boolean splits(Transaction transaction) {
        return current != null && Transaction.samePlace(current.place(), transaction.where());
    }

    /** The end of the transaction that is applied in parts. */
    Optional<Position> end() {
        return Optional.ofNullable(current).map(PartlyApplied::end);
    }

    /** Splits a transaction, or makes its parts smaller. Returns false if neither can help. */
    boolean shrink(Transaction transaction, Position end) {
        if (splits(transaction)) {
            partBytes /= 4;
            return partBytes >= SMALLEST_PART;
        }
        if (transaction.ending() != Transaction.Ending.COMMIT) {
            return false;
        }
        LOG.warn(
                "The transaction at {} is more than the target commits at once. It is applied in parts, which readers can see.",
                transaction.where());
        current = new PartlyApplied(transaction.where(), end, Map.of());
        return true;
    }

    /** Takes the transaction's changes from its start, gives {@code out} those that are not done, and commits after each part. */
    Consumer<RowChange> inParts(Sink.ChangeWriter writer, Consumer<RowChange> out) {
        // A part may have committed although the attempt that wrote it has failed.
        PartlyApplied started = requireNonNull(current);
        PartlyApplied before = store.partlyApplied()
                .filter(stored -> Transaction.samePlace(stored.place(), started.place()))
                .orElse(started);
        Map<String, Long> seen = new HashMap<>();
        return new Consumer<>() {
            private long bytes;

            @Override
            public void accept(RowChange change) {
                String kind = kindOf(change);
                if (seen.merge(kind, 1L, Long::sum) <= before.changes().getOrDefault(kind, 0L)) {
                    writer.pass(change);
                    return;
                }
                out.accept(change);
                bytes += change.footprint();
                if (bytes > partBytes) {
                    bytes = 0;
                    if (writer.finish().isEmpty()) {
                        commit(before, seen);
                    }
                }
            }
        };
    }

    private void commit(PartlyApplied before, Map<String, Long> seen) {
        Map<String, Long> done = new HashMap<>(before.changes());
        seen.forEach((kind, count) -> done.merge(kind, count, Math::max));
        store.commitPart(new PartlyApplied(before.place(), before.end(), done));
    }

    private static String kindOf(RowChange change) {
        return (change.before() == null ? "insert " : change.after() == null ? "delete " : "update ")
                + change.table().name().quoted();
    }

    void checkpointMoved(Position checkpoint) {
        if (current != null && checkpoint.reaches(current.end())) {
            current = null;
            partBytes = LARGEST_PART;
        }
    }
}
