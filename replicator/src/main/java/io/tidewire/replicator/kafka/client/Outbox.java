package io.tidewire.replicator.kafka.client;

import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** A task's transactional producer. A transaction begins with its first record. One thread at a time uses it. */
public final class Outbox implements AutoCloseable {
    /** The most that a record and its batch add to a message. */
    private static final int OVERHEAD = 100;

    /** A transaction has taken so long that the brokers might abort it. */
    private static final class TooLong extends StopException {
        TooLong(Duration limit) {
            super(
                    StopCode.TRANSACTION_EXPIRED,
                    "one Kafka transaction has taken more than " + limit.toSeconds()
                            + " s, which is half of transaction.timeout.ms. Raise that in --kafka-properties, and transaction.max.timeout.ms on the brokers.");
        }

        @Override
        public boolean exceedsTransactionLimit() {
            return true;
        }
    }

    private final Brokers brokers;
    private final Producer<byte[], byte[]> producer;
    private final AtomicLong batchBytes;
    private final long usedBatchBytes;
    private final long largestRequest;
    private final Duration longest;
    private final Stopwatch age;
    private final Map<String, Brokers.Topic> topics = new HashMap<>();
    private boolean open;

    /**
     * Fences every earlier producer with this id, and settles the transaction that it has left open.
     *
     * @param batchBytes the producer's batch.size, which is lowered for the next outbox if a topic takes less
     */
    public Outbox(Brokers brokers, String id, AtomicLong batchBytes, Clock clock) {
        this.brokers = brokers;
        this.batchBytes = batchBytes;
        usedBatchBytes = batchBytes.get();
        largestRequest = Math.min(brokers.number("max.request.size"), brokers.number("buffer.memory"));
        longest = Duration.ofMillis(brokers.number("transaction.timeout.ms") / 2);
        age = clock.stopwatch();
        producer = brokers.producer(Map.of("transactional.id", id, "batch.size", (int) usedBatchBytes));
        try {
            run("taking over the transactional id " + id, producer::initTransactions);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private void run(String doing, Runnable work) {
        brokers.call(doing, () -> {
            work.run();
            return true;
        });
    }

    /** The topic, which is created if it is missing. */
    public Brokers.Topic topic(String name) {
        Brokers.Topic topic = topics.computeIfAbsent(name, key -> brokers.ensure(key, Optional.empty(), Map.of()));
        if (topic.largestMessage() < usedBatchBytes) {
            // The client would split such a batch into batches of the same size, for ever.
            batchBytes.set(topic.largestMessage());
            throw new RetryException("The topic " + name + " takes only " + topic.largestMessage()
                    + " bytes at a time, so the batches get smaller.");
        }
        return topic;
    }

    /** What to raise if a message of this size is too large for a topic. */
    public Optional<String> limitBelow(String topic, int bytes) {
        int largest = topic(topic).largestMessage();
        if (bytes + OVERHEAD > largest) {
            return Optional.of("Raise max.message.bytes of the topic " + topic + " from " + largest + " to "
                    + (bytes + OVERHEAD) + " or more.");
        }
        return bytes + OVERHEAD <= largestRequest
                ? Optional.empty()
                : Optional.of("Raise max.request.size and buffer.memory in --kafka-properties to " + (bytes + OVERHEAD)
                        + " or more.");
    }

    public void send(String topic, int partition, byte @Nullable [] key, byte @Nullable [] value) {
        if (!open) {
            run("starting a transaction", producer::beginTransaction);
            open = true;
            age.restart();
        } else if (age.hasRun(longest)) {
            throw new TooLong(longest);
        }
        brokers.call("sending messages", () -> producer.send(new ProducerRecord<>(topic, partition, key, value)));
    }

    /** Whether the open transaction should end soon. */
    public boolean isOld() {
        return open && age.hasRun(longest.dividedBy(2));
    }

    public void commit() {
        if (open) {
            run("committing", producer::commitTransaction);
            open = false;
        }
    }

    public void abort() {
        if (open) {
            run("aborting a transaction", producer::abortTransaction);
            open = false;
        }
    }

    /** Any thread may call it. An open transaction is left to the next producer with this id, or to its timeout. */
    @Override
    public void close() {
        boolean interrupted = Thread.interrupted();
        producer.close(Duration.ZERO);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
