package io.tidewire.replicator.kafka.state;

import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.kafka.client.Brokers;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.RecopyRequest;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.producer.Producer;

/** The operator's requests for copies. Each is a notice with a random value, which the task writes into its state once it has taken it up. */
public record Orders(Map<String, String> notices, StoredState state) {

    private static final String RECOPY = "recopy/";
    private static final String REASON = "an operator has asked for it";

    /** {@code tables} have the names in the messages. */
    public static void give(Brokers brokers, StateTopic topic, List<TableName> tables) {
        try (Producer<byte[], byte[]> producer = brokers.producer(Map.of())) {
            tables.forEach(table -> brokers.call(
                    "storing the request",
                    () -> producer.send(
                                    topic.notice(key(table), UUID.randomUUID().toString()))
                            .get()));
        }
    }

    static String key(TableName table) {
        return StoredState.keyOf(RECOPY, table);
    }

    /** Each request has its notice's value as its key. */
    public Map<TableName, RecopyRequest> open() {
        return notices.entrySet().stream()
                .filter(notice -> notice.getKey().startsWith(RECOPY)
                        && !notice.getValue().equals(state.values().get(notice.getKey())))
                .collect(toMap(
                        notice -> StoredState.nameIn(notice.getKey()),
                        notice -> new RecopyRequest(REASON, List.of(notice.getValue()), List.of())));
    }
}
