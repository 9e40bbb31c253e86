package io.tidewire.replicator.engine;

import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.ParallelWriter;
import io.tidewire.replicator.model.api.SchemaHistory;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.stop.StopException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Cuts runs of plain transactions into batches, which the sink's parallel writers commit while the next batch is decoded.
 * Everything else, and a batch that any writer has rolled back, goes to the {@link SerialApplier}.
 */
final class Applier {
    /** Two batches are in memory at a time, with their events and their SQL. */
    private static final long BATCH_BYTES =
            Math.min(96 << 20, Runtime.getRuntime().maxMemory() / 6);

    /** How many bytes of binlog events to pass to {@link #apply} at a time. */
    static final long EVENT_BYTES = BATCH_BYTES * 2 / 5;

    /** The approximate heap size of a transaction's objects, not counting its events. */
    private static final long TRANSACTION_OVERHEAD = 600;

    private final SerialApplier serial;
    private final Optional<ParallelWriter> writers;
    private final Selection selection;
    private final SchemaHistory schemas;
    private final ChangeSource.Decoder decoder;
    private final long smallestBatch;
    private @Nullable Batch writing;

    private final class Batch {
        final ParallelWriter.Batch work = writers.orElseThrow().newBatch();
        final List<Transaction> transactions = new ArrayList<>();
        Position end = serial.checkpoint();
        long changes;
        long bytes;
        /** The heap size so far of the transaction that is being decoded. */
        long decoded;

        /** False if the transaction has to be applied serially. */
        boolean add(Transaction transaction) {
            if (transaction.ending() != Transaction.Ending.COMMIT
                    || transaction.hasStatementsToApply(selection)
                    || !transaction.rows().isInMemory()) {
                return false;
            }
            List<RowChange> rows = new ArrayList<>();
            decoded = 0;
            try {
                // Compressed events can expand to more than the heap holds.
                Optional<Recopy> obstacle = decoder.decode(transaction.rows(), change -> {
                    decoded += change.footprint();
                    if (decoded <= BATCH_BYTES) {
                        rows.add(change);
                    }
                });
                if (obstacle.isPresent() || decoded > BATCH_BYTES || !work.add(transaction, rows)) {
                    return false;
                }
            } catch (StopException e) {
                return false; // The stop comes again, once the earlier transactions are committed.
            }
            transactions.add(transaction);
            changes += rows.size();
            bytes += TRANSACTION_OVERHEAD;
            for (RowChange change : rows) {
                bytes += change.footprint();
            } // The sink may have converted values.
            return true;
        }
    }

    /** A batch with fewer bytes of changes than {@code smallestBatch} is applied serially. */
    Applier(
            SerialApplier serial,
            Optional<ParallelWriter> writers,
            ChangeSource source,
            SchemaHistory schemas,
            long smallestBatch) {
        this.serial = serial;
        this.writers = writers.filter(some -> some.connections() > 1);
        this.schemas = schemas;
        this.smallestBatch = smallestBatch;
        selection = source.router().selection();
        decoder = source.decoder(schemas);
        serial.skip(writers.flatMap(earlier -> earlier.fence(serial.checkpoint())));
    }

    Position checkpoint() {
        return serial.checkpoint();
    }

    /** The end of a batch or a large transaction that is partly committed. Empty once the checkpoint has passed that position. */
    Optional<Position> ahead() {
        return serial.ahead();
    }

    /** Whether transactions after the checkpoint are being written. */
    boolean isBusy() {
        return writing != null;
    }

    /** Takes the next transactions in binlog order. They are certain to be applied only after {@link #drain} has returned. */
    void apply(List<Transaction> transactions) {
        long bytes = transactions.stream()
                .mapToLong(transaction -> transaction.rows().size())
                .sum();
        int next = 0;
        while (next < transactions.size() && writers.isPresent() && bytes >= smallestBatch) {
            int start = next;
            Batch batch = new Batch();
            long generation = schemas.generation();
            while (serial.ahead().isEmpty()
                    && next < transactions.size()
                    && batch.bytes < BATCH_BYTES
                    && !batch.work.isFull()
                    && batch.add(transactions.get(next))) {
                next++;
            }
            batch.work.partition();
            drain();
            if (batch.bytes >= smallestBatch
                    && generation == schemas.generation()
                    && serial.ahead().isEmpty()) {
                batch.end = Transaction.after(serial.checkpoint(), batch.transactions);
                batch.work.start(batch.end);
                writing = batch;
            } else {
                next = serial.ahead().isPresent() ? transactions.size() : Math.min(transactions.size(), next + 1);
                serial.apply(transactions.subList(start, next));
            }
        }
        if (next < transactions.size()) {
            drain();
            serial.apply(transactions.subList(next, transactions.size()));
        }
    }

    /** Waits for the parallel writers, and moves the checkpoint past their batch. */
    void drain() {
        Batch batch = writing;
        if (batch == null) {
            return;
        }
        writing = null;
        if (batch.work.await()) {
            serial.advance(batch.end, batch.changes);
        } else {
            serial.skip(writers.orElseThrow().fence(serial.checkpoint()));
            serial.apply(batch.transactions);
        }
    }
}
