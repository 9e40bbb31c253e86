package io.tidewire.replicator.kafka.target;

import java.util.Map;

/** How to reach Kafka. {@code properties} are those of Apache's clients, and may hold secrets. */
public record Cluster(KafkaUrl url, Map<String, String> properties) {
    @Override
    public String toString() {
        return url.toString();
    }
}
