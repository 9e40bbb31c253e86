package io.tidewire.replicator;

import io.tidewire.replicator.binlog.Transaction;
import io.tidewire.replicator.source.SourceStatement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Hands transactions from the reading thread to the applying one, and holds a bounded number of bytes. */
final class TransactionQueue {
    private static final long CAPACITY = 16 << 20;
    private static final long BATCH = 4 << 20;

    /** About what a transaction's objects take beside its events. */
    private static final long OVERHEAD = 1024;

    private final Deque<Transaction> waiting = new ArrayDeque<>();
    private long held;
    private @Nullable Throwable failure;

    /** Takes a transaction, and then waits while the queue is full. */
    synchronized void put(Transaction transaction) throws InterruptedException {
        waiting.add(transaction);
        held += weight(transaction);
        notifyAll();
        while (held >= CAPACITY) {
            wait();
        }
    }

    /** Ends the queue. The failure is thrown to the taker after all that came before it. */
    synchronized void fail(Throwable cause) {
        failure = cause;
        notifyAll();
    }

    /** As many transactions as are there and fit one batch, or none if none comes in time. */
    synchronized List<Transaction> take(Duration patience) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        long deadline = System.nanoTime() + patience.toNanos();
        while (waiting.isEmpty() && failure == null && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        if (waiting.isEmpty() && failure instanceof Error error) {
            throw error;
        }
        if (waiting.isEmpty() && failure instanceof RuntimeException exception) {
            throw exception;
        }
        List<Transaction> batch = new ArrayList<>();
        long size = 0;
        while (!waiting.isEmpty() && (batch.isEmpty() || size + weight(waiting.peek()) <= BATCH)) {
            size += weight(waiting.peek());
            batch.add(waiting.remove());
        }
        held -= size;
        notifyAll();
        return batch;
    }

    synchronized void discard() {
        waiting.forEach(transaction -> transaction.rows().close());
        waiting.clear();
    }

    private static long weight(Transaction transaction) {
        long weight = OVERHEAD + transaction.rows().size();
        for (SourceStatement statement : transaction.statements()) {
            weight += statement.text().length();
        }
        return weight;
    }
}
