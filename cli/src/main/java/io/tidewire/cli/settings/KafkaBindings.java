package io.tidewire.cli.settings;

import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.kafka.target.Cluster;
import io.tidewire.replicator.kafka.target.KafkaTarget;
import io.tidewire.replicator.kafka.target.Placement;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;

/** Builds a Kafka target from values. Each method returns nothing if the target is a database. */
public final class KafkaBindings {
    private static final long LARGEST_FILE = 1 << 20;

    private static final List<Setting<?>> ONLY_FOR_KAFKA = List.of(
            Settings.TOPIC,
            Settings.PARTITION_BY,
            Settings.NO_DATABASE_HASH,
            Settings.TIMESTAMP_ZONE,
            Settings.NO_DDL_MESSAGES);

    private static final List<Setting<?>> NOT_FOR_KAFKA = List.of(
            Settings.MERGE, Settings.COLLATION, Settings.REPLAY_UNTIL, Settings.TARGET.tls(), Settings.TARGET.ca());

    private KafkaBindings() {}

    public static Optional<Cluster> cluster(Values values) {
        return values.get(Settings.TARGET.url())
                .kafka()
                .map(url -> new Cluster(
                        url,
                        values.find(Settings.KAFKA_PROPERTIES)
                                .map(KafkaBindings::read)
                                .orElse(Map.of())));
    }

    public static Optional<KafkaTarget> target(Values values) {
        Optional<Cluster> cluster = cluster(values);
        (cluster.isPresent() ? NOT_FOR_KAFKA : ONLY_FOR_KAFKA)
                .stream()
                        .filter(setting -> values.find(setting)
                                .filter(value -> !value.equals(setting.defaultValue()))
                                .isPresent())
                        .findFirst()
                        .ifPresent(setting -> {
                            throw new UsageException(setting.flag() + " does not go with "
                                    + (cluster.isPresent() ? "Kafka" : "a database") + " as the target."
                                    + (setting.key().startsWith("target-")
                                            ? " Set up TLS in --kafka-properties."
                                            : ""));
                        });
        return cluster.map(found -> new KafkaTarget(
                found,
                new Placement(
                        found.url().topic(),
                        values.get(Settings.TOPIC),
                        values.get(Settings.PARTITION_BY),
                        !values.get(Settings.NO_DATABASE_HASH)),
                values.find(Settings.TIMESTAMP_ZONE).orElse(ZoneOffset.UTC),
                !values.get(Settings.NO_DDL_MESSAGES),
                values.find(Settings.SCHEMA_SERVER.url()).map(any -> Settings.SCHEMA_SERVER.bind(values))));
    }

    /** A key that is not in lower case would be ignored, and with it perhaps the encryption. */
    private static Map<String, String> read(Path file) {
        try {
            if (Files.size(file) > LARGEST_FILE) {
                throw new UsageException(file + " is larger than 1 MB.");
            }
            Properties properties = new Properties();
            properties.load(new StringReader(Files.readString(file).replace("\uFEFF", "")));
            return properties.stringPropertyNames().stream()
                    .collect(toMap(
                            key -> key.toLowerCase(Locale.ROOT),
                            key -> properties.getProperty(key).strip(),
                            (one, other) -> other));
        } catch (IOException | IllegalArgumentException e) {
            throw new UsageException(
                    "Cannot read " + file + " as properties in UTF-8 ("
                            + e.getClass().getSimpleName() + ").",
                    e);
        }
    }
}
