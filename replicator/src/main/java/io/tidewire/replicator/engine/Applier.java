package io.tidewire.replicator.engine;

import io.tidewire.replicator.engine.table.TableStates;
import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.ParallelWriter;
import io.tidewire.replicator.model.change.AppliedAhead;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.change.TransactionSet;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.stop.StopException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Cuts runs of plain transactions into batches, which the sink's parallel writers commit while the next batch is decoded.
 * Everything else, and a batch that any writer has rolled back, goes to the {@link SerialApplier}. A batch can reach past a DDL:
 * see {@link HeldTables}.
 */
final class Applier {
    /** Two batches are in memory at a time, with their events and their SQL. */
    private static final long BATCH_BYTES =
            Math.min(96 << 20, Runtime.getRuntime().maxMemory() / 6);

    /** How many bytes of binlog events to pass to {@link #apply} at a time. */
    static final long EVENT_BYTES = BATCH_BYTES * 2 / 5;

    /** The approximate heap size of a transaction's objects, not counting its events. */
    private static final long TRANSACTION_OVERHEAD = 600;

    /** A batch ends once this many of its transactions wait, and half as many as do not. Those are applied on one connection. */
    private static final int MOST_WAITING = 100;

    /** The most transactions that are applied serially before the parallel writers are tried again. */
    private static final int LONGEST_STRETCH = 4_096;

    private final SerialApplier serial;
    private final Optional<ParallelWriter> writers;
    private final Router router;
    private final TableStates schemas;
    private final ChangeSource.Decoder decoder;
    private final long smallestBatch;
    private final long largestBatch;
    private @Nullable Batch writing;

    private final class Batch {
        final ParallelWriter.Batch work = writers.orElseThrow().newBatch();
        final HeldTables held = new HeldTables(schemas, router);
        /** The transactions that the writers get. */
        final List<Transaction> written = new ArrayList<>();
        /** Those, and the ones between them that wait. */
        List<Transaction> transactions = List.of();

        Position end = serial.checkpoint();
        long changes;
        long bytes;
        /** The heap size so far of the transaction that is being decoded. */
        long decoded;

        /** Takes as many transactions as it can from the start of {@code next}. It ends with one that the writers get. */
        void fill(List<Transaction> next) {
            int taken = 0;
            for (int i = 0; i < next.size() && bytes < largestBatch && !work.isFull(); i++) {
                if (waits(next.get(i))) {
                    if (i - written.size() > MOST_WAITING + written.size() / 2) {
                        break;
                    }
                } else if (add(next.get(i))) {
                    taken = i + 1;
                } else {
                    break;
                }
            }
            transactions = next.subList(0, taken);
        }

        private boolean waits(Transaction transaction) {
            try {
                return held.hold(transaction);
            } catch (StopException e) {
                return false; // The stop comes again, once the earlier transactions are committed.
            }
        }

        boolean passesDdl() {
            return written.size() < transactions.size();
        }

        /** False if the transaction has to be applied serially. */
        private boolean add(Transaction transaction) {
            if (transaction.ending() != Transaction.Ending.COMMIT
                    || transaction.hasStatementsToApply(router.selection())
                    || !transaction.rows().isInMemory()) {
                return false;
            }
            List<RowChange> rows = new ArrayList<>();
            decoded = 0;
            try {
                // Compressed events can expand to more than the heap holds.
                Optional<Recopy> obstacle = decoder.decode(transaction.rows(), change -> {
                    decoded += change.footprint();
                    if (decoded <= largestBatch) {
                        rows.add(change);
                    }
                });
                if (obstacle.isPresent() || decoded > largestBatch || !work.add(transaction, rows)) {
                    return false;
                }
            } catch (StopException e) {
                return false; // The stop comes again, once the earlier transactions are committed.
            }
            written.add(transaction);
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
            TableStates schemas,
            long smallestBatch) {
        this.serial = serial;
        this.writers = writers.filter(some -> some.connections() > 1);
        this.schemas = schemas;
        this.smallestBatch = smallestBatch;
        largestBatch = Math.min(BATCH_BYTES, serial.transactionMemory() / 4);
        router = source.router();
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
        int stretch = 1;
        while (next < transactions.size() && writers.isPresent() && bytes >= smallestBatch) {
            int start = next;
            Batch batch = new Batch();
            long generation = schemas.generation();
            if (serial.ahead().isEmpty()) {
                batch.fill(transactions.subList(start, transactions.size()));
                next += batch.transactions.size();
            }
            batch.work.partition();
            drain();
            if (batch.bytes >= smallestBatch
                    && generation == schemas.generation()
                    && serial.ahead().isEmpty()) {
                batch.end = Transaction.after(serial.checkpoint(), batch.transactions);
                batch.work.start(batch.end);
                writing = batch;
                stretch = 1;
                if (batch.passesDdl()) {
                    drain(); // The next batch is decoded by the definitions that the DDL leaves.
                }
            } else {
                next = serial.ahead().isPresent() ? transactions.size() : Math.min(transactions.size(), next + stretch);
                serial.apply(transactions.subList(start, next));
                // Where XA transactions or sequences keep cutting batches short, each cut would cost a commit.
                stretch = Math.min(LONGEST_STRETCH, 2 * stretch);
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
        if (!batch.work.await()) {
            serial.skip(writers.orElseThrow().fence(serial.checkpoint()));
            serial.apply(batch.transactions);
        } else if (batch.passesDdl()) {
            TransactionSet done = new TransactionSet();
            batch.written.forEach(done::add);
            serial.complete(batch.transactions, new AppliedAhead(batch.end, done), batch.changes);
        } else {
            serial.advance(batch.end, batch.changes);
        }
    }
}
