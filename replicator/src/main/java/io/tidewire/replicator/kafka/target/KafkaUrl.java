package io.tidewire.replicator.kafka.target;

import static java.util.stream.Collectors.joining;

import io.tidewire.core.io.HostPort;
import java.util.List;
import java.util.stream.Stream;

/** The brokers to ask first, and the topic of all messages that no --topic rule covers. */
public record KafkaUrl(List<HostPort> brokers, String topic) {
    private static final String SCHEME = "kafka://";
    private static final String FORM = "the form is kafka://host[:port][,host[:port]]/topic";

    public static boolean isOne(String text) {
        return text.strip().regionMatches(true, 0, SCHEME, 0, SCHEME.length());
    }

    /** No message repeats the text, which may hold a password. */
    public static KafkaUrl parse(String text) {
        String[] parts = text.strip().substring(SCHEME.length()).split("/", 2);
        if (text.contains("@") || text.contains("?")) {
            throw new IllegalArgumentException("a login and other options go in --kafka-properties; " + FORM);
        }
        if (parts.length < 2 || !isTopic(parts[1])) {
            throw new IllegalArgumentException(
                    "it ends in a topic of up to 249 letters, digits, dots, dashes and underscores; " + FORM);
        }
        return new KafkaUrl(
                Stream.of(parts[0].split(",", -1))
                        .map(host -> HostPort.parse(host.strip(), 9092))
                        .toList(),
                parts[1]);
    }

    public static boolean isTopic(String name) {
        return name.matches("[\\w.-]{1,249}") && !name.matches("\\.\\.?");
    }

    public String hosts() {
        return brokers.stream().map(HostPort::toString).collect(joining(","));
    }

    @Override
    public String toString() {
        return SCHEME + hosts() + "/" + topic;
    }
}
