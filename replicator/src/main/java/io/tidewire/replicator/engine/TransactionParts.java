package io.tidewire.replicator.engine;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.Sink;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.PartlyApplied;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.change.Transaction;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Commits a transaction in parts if it is too large for the target. Each part commits with a record of the changes so far. */
final class TransactionParts {
    private static final Logger LOG = LoggerFactory.getLogger(TransactionParts.class);
    private static final long LARGEST_PART = 32 << 20;
    private static final long SMALLEST_PART = 128 << 10;

    /** About what the target holds in memory for one index entry. */
    private static final long INDEX_ENTRY = 128;
    /** The most that one byte of an event is taken to weigh, as in rows of one small column. Smaller transactions are not weighed. */
    private static final long WEIGHT_OF_A_BYTE = 256;

    private final StateStore store;
    private final ChangeSource.Decoder decoder;
    /** Half of what the target allows, since a weight is only an estimate. */
    private final long heaviest;

    private @Nullable PartlyApplied current;
    private long partBytes;

    TransactionParts(StateStore store, ChangeSource.Decoder decoder, long transactionMemory) {
        this.store = store;
        this.decoder = decoder;
        heaviest = transactionMemory / 2;
        partBytes = firstPartBytes();
        current = store.partlyApplied().orElse(null);
    }

    private long firstPartBytes() {
        return Math.max(SMALLEST_PART, Math.min(LARGEST_PART, heaviest / 2));
    }

    /** An estimate of the memory that a change takes in the target's transaction. */
    private static long weight(RowChange change) {
        return change.footprint() + INDEX_ENTRY * change.table().indexes().size();
    }

    /**
     * Whether the target is likely to refuse these transactions in one commit. A refusal would waste their work, and can crash TiDB 6.5.
     * It may still come, as the rows that cascades change are not in the binlog.
     */
    boolean areTooLarge(List<Transaction> transactions) {
        long bytes = transactions.stream().mapToLong(one -> one.rows().size()).sum();
        if (bytes < heaviest / WEIGHT_OF_A_BYTE) {
            return false;
        }
        AtomicLong weight = new AtomicLong();
        transactions.forEach(one -> decoder.decode(one.rows(), change -> weight.addAndGet(weight(change))));
        return weight.get() > heaviest;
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
                "The transaction at {} is too large for one commit on the target. It is applied in parts, which readers can see.",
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
                bytes += weight(change);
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
            partBytes = firstPartBytes();
        }
    }
}
