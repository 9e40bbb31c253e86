package io.tidewire.replicator.model.api;

import io.tidewire.replicator.model.change.AppliedAhead;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.change.Transaction;
import java.util.List;
import java.util.Optional;

/** Writes batches of transactions on several connections. Each connection commits on its own, ahead of the checkpoint. */
public interface ParallelWriter {
    /** Transactions that are written together. */
    interface Batch {
        /** Returns false if the transaction has to be written serially. {@code changes} must not be used again in that case. */
        boolean add(Transaction transaction, List<RowChange> changes);

        /** Whether it has as many changes as the target should get at once. */
        boolean isFull();

        /** Partitions the transactions among the connections, which may still be writing the previous batch. */
        void partition();

        /** Starts writing, once the checkpoint is just before the batch. */
        void start(Position end);

        /** Waits for all connections. Returns false if any of them has rolled back its partition. */
        boolean await();
    }

    int connections();

    Batch newBatch();

    /** Prevents further commits by the writers of this and earlier runs, and returns what they have beyond the checkpoint. */
    Optional<AppliedAhead> fence(Position checkpoint);
}
