package io.tidewire.replicator.kafka.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.kafka.client.Brokers;
import io.tidewire.replicator.kafka.target.KafkaUrl;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * A task's compacted topic. Its first partition has the state, and is written only in the task's transactions. The second has the
 * replicator's heartbeats and the operator's orders. One thread at a time reads it.
 */
public final class StateTopic implements AutoCloseable {
    static final int STATE = 0;
    static final int NOTICES = 1;

    private static final Duration POLL = Duration.ofMillis(20);
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(30);

    /** Only closed segments are compacted, and each start reads the whole topic. */
    private static final Map<String, String> CONFIG = Map.of(
            "cleanup.policy",
            "compact",
            "segment.bytes",
            "16777216",
            "segment.ms",
            "3600000",
            "max.message.bytes",
            "8388608");

    private final Brokers brokers;
    private final String name;
    private final Clock clock;
    private final KafkaConsumer<String, String> consumer;
    private final Map<String, String> notices = new ConcurrentHashMap<>();
    private long noticesRead;

    public StateTopic(Brokers brokers, String task, Clock clock) {
        this.brokers = brokers;
        this.clock = clock;
        name = nameOf(brokers.url(), task);
        consumer = brokers.consumer();
    }

    /** The start of the names of the state topics of all tasks with one target. */
    public static String prefixOf(KafkaUrl url) {
        return "tidewire." + url.topic() + ".";
    }

    /** It is also the task's transactional id. */
    public static String nameOf(KafkaUrl url, String task) {
        String name = prefixOf(url) + task;
        if (!KafkaUrl.isTopic(name) || task.contains(".")) {
            throw new StopException(
                    StopCode.KAFKA_SETTINGS,
                    "A task's name is part of a topic's, so it may have only letters, digits, dashes and underscores, and "
                            + prefixOf(url) + "TASK at most 249 characters.");
        }
        return name;
    }

    public String name() {
        return name;
    }

    public boolean exists() {
        return brokers.find(name).isPresent();
    }

    public void ensure() {
        Brokers.Topic topic = brokers.ensure(name, Optional.of(2), CONFIG);
        if (topic.partitions() < 2 || !topic.keepsKeys()) {
            throw new StopException(
                    StopCode.KAFKA_SETTINGS,
                    "The topic " + name
                            + " holds the task's state, so it needs two partitions and cleanup.policy=compact.");
        }
    }

    /** The state after the last commit. Only the holder of the transactional id can count on getting all of it. */
    public NavigableMap<String, String> readState(boolean holdsId) {
        TopicPartition partition = new TopicPartition(name, STATE);
        NavigableMap<String, String> state = new TreeMap<>();
        read(
                partition,
                0,
                holdsId
                        ? brokers.end(partition)
                        : brokers.call(
                                "reading " + name,
                                () -> requireNonNull(
                                        consumer.endOffsets(List.of(partition)).get(partition))),
                state);
        String format = state.getOrDefault(StoredState.FORMAT, StoredState.CURRENT_FORMAT);
        if (!format.equals(StoredState.CURRENT_FORMAT)) {
            throw new StopException(
                    StopCode.STATE_FORMAT,
                    "The topic " + name + " has state format " + format + ", and this release reads "
                            + StoredState.CURRENT_FORMAT + ".");
        }
        return state;
    }

    /** Reads the notices that have come since the last call. */
    public void readNotices() {
        TopicPartition partition = new TopicPartition(name, NOTICES);
        long end = brokers.end(partition);
        read(partition, noticesRead, end, notices);
        noticesRead = end;
    }

    /** The latest notice under each key. Any thread may read it. */
    public Map<String, String> notices() {
        return notices;
    }

    private void read(TopicPartition partition, long from, long end, Map<String, String> into) {
        brokers.call("reading " + name, () -> {
            consumer.assign(List.of(partition));
            consumer.seek(partition, from);
            Stopwatch silent = clock.stopwatch();
            while (consumer.position(partition) < end) {
                for (ConsumerRecord<String, String> record : consumer.poll(POLL)) {
                    into.compute(String.valueOf(record.key()), (key, old) -> record.value());
                    silent.restart();
                }
                if (silent.hasRun(LONGEST_SILENCE)) {
                    throw new RetryException("The topic " + name + " has not been readable to its end for "
                            + LONGEST_SILENCE.toSeconds() + " s.");
                }
            }
            return true;
        });
    }

    ProducerRecord<byte[], byte[]> notice(String key, String value) {
        return new ProducerRecord<>(name, NOTICES, key.getBytes(UTF_8), value.getBytes(UTF_8));
    }

    @Override
    public void close() {
        boolean interrupted = Thread.interrupted();
        consumer.close(CloseOptions.timeout(Duration.ZERO));
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
