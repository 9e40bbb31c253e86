package io.tidewire.replicator.kafka.client;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.kafka.target.Cluster;
import io.tidewire.replicator.kafka.target.KafkaUrl;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.ApplicationRecoverableException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.InvalidTxnTimeoutException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.TransactionAbortableException;
import org.apache.kafka.common.errors.TransactionAbortedException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Makes the clients of one cluster, and turns their errors into stops and retries that show no secret. Thread-safe. */
public final class Brokers implements AutoCloseable {
    /** A topic as it is now. {@code largestMessage} is its max.message.bytes. It {@code keepsKeys} if it is compacted, and never expires. */
    public record Topic(int partitions, int largestMessage, boolean keepsKeys) {
        static Topic of(int partitions, Config config) {
            return new Topic(
                    partitions,
                    Integer.parseInt(
                            config.get(TopicConfig.MAX_MESSAGE_BYTES_CONFIG).value()),
                    config.get(TopicConfig.CLEANUP_POLICY_CONFIG).value().equals(TopicConfig.CLEANUP_POLICY_COMPACT));
        }
    }

    private static final Pattern SECRET_KEY = Pattern.compile("(?i).*(password|jaas|secret|keystore\\.key|token).*");

    /** A heartbeat asks for an offset, and should notice an outage soon. */
    private static final int QUICK_MILLIS = 5_000;

    private static final Map<String, String> DEFAULTS = Map.of(
            "client.id",
            "tidewire",
            "enable.metrics.push",
            "false",
            "default.api.timeout.ms",
            "15000",
            "request.timeout.ms",
            "15000",
            "batch.size",
            "262144",
            "linger.ms",
            "20",
            "max.request.size",
            "33554432",
            // The system sizes it. The client's own 128 KB would make it wait for the network in each batch.
            "send.buffer.bytes",
            "-1",
            "transaction.timeout.ms",
            "600000",
            "max.poll.records",
            "10000");

    /** What exactly once rests on, whatever the user's file says. */
    private static final Map<String, String> FIXED = Map.of(
            "acks", "all",
            "enable.idempotence", "true",
            "retries", String.valueOf(Integer.MAX_VALUE),
            "isolation.level", "read_committed",
            "enable.auto.commit", "false",
            "allow.auto.create.topics", "false",
            "auto.offset.reset", "earliest",
            "fetch.max.wait.ms", "100");

    private final Cluster cluster;
    private final Map<String, Object> settings = new HashMap<>(DEFAULTS);
    private final Admin admin;

    public Brokers(Cluster cluster) {
        this.cluster = cluster;
        settings.putAll(cluster.properties());
        settings.putAll(FIXED);
        settings.keySet().removeAll(Set.of("group.id", "transactional.id"));
        settings.put("bootstrap.servers", cluster.url().hosts());
        admin = call("connecting", () -> Admin.create(settings));
    }

    public KafkaUrl url() {
        return cluster.url();
    }

    /** A producer's setting that is a number. */
    public long number(String key) {
        return call("reading " + key, () -> {
            String text = String.valueOf(settings.getOrDefault(
                    key, ProducerConfig.configDef().defaultValues().get(key)));
            return (Long) ConfigDef.parseType(key, text, ConfigDef.Type.LONG);
        });
    }

    public Producer<byte[], byte[]> producer(Map<String, Object> more) {
        Map<String, Object> all = new HashMap<>(settings);
        all.putAll(more);
        return call("connecting", () -> new KafkaProducer<>(all, new ByteArraySerializer(), new ByteArraySerializer()));
    }

    public KafkaConsumer<String, String> consumer() {
        return call(
                "connecting", () -> new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer()));
    }

    public Optional<Topic> find(String name) {
        return call("reading the settings of the topic " + name, () -> {
            try {
                ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, name);
                int partitions = admin.describeTopics(List.of(name)).allTopicNames().get().values().stream()
                        .mapToInt(topic -> topic.partitions().size())
                        .sum();
                Config config = requireNonNull(
                        admin.describeConfigs(List.of(resource)).all().get().get(resource));
                return Optional.of(Topic.of(partitions, config));
            } catch (ExecutionException e) {
                if (e.getCause() instanceof UnknownTopicOrPartitionException) {
                    return Optional.empty();
                }
                throw e;
            }
        });
    }

    /** Creates a topic if it is missing, with the brokers' defaults for all that is not given. */
    public Topic ensure(String name, Optional<Integer> partitions, Map<String, String> configs) {
        return find(name)
                .orElseGet(() -> call("creating the topic " + name, () -> {
                    CreateTopicsResult created = admin.createTopics(
                            List.of(new NewTopic(name, partitions, Optional.empty()).configs(configs)));
                    return Topic.of(
                            created.numPartitions(name).get(),
                            created.config(name).get());
                }));
    }

    /** Asks whether a missing topic could be created, and creates nothing. */
    public void tryCreating(String name) {
        call(
                "trying to create the topic " + name,
                () -> admin.createTopics(
                                List.of(new NewTopic(name, Optional.empty(), Optional.empty())),
                                new CreateTopicsOptions().validateOnly(true))
                        .all()
                        .get());
    }

    public Set<String> topics() {
        return call("listing its topics", () -> admin.listTopics().names().get());
    }

    /** The offset after the last record, committed or not. */
    public long end(TopicPartition partition) {
        return call(
                "reading the end of " + partition,
                () -> admin.listOffsets(
                                Map.of(partition, OffsetSpec.latest()),
                                new ListOffsetsOptions().timeoutMs(QUICK_MILLIS))
                        .partitionResult(partition)
                        .get()
                        .offset());
    }

    /** Work for a client of Kafka. */
    public interface Call<T> {
        T run() throws ExecutionException, InterruptedException;
    }

    public <T> T call(String doing, Call<T> work) {
        try {
            return work.run();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RetryException("The replicator was interrupted while " + doing + ".", e);
        } catch (KafkaException
                | ExecutionException
                | IllegalArgumentException
                | IllegalStateException
                | SecurityException e) {
            throw explain(doing, e);
        }
    }

    /** The result has no cause, since a client's message can quote its settings. */
    private RuntimeException explain(String doing, Exception error) {
        List<Throwable> causes = Stream.<Throwable>iterate(error, Objects::nonNull, Throwable::getCause)
                .toList();
        Throwable root = causes.get(causes.size() - 1);
        String text = "While " + doing + ", Kafka at " + url().hosts() + " failed with "
                + root.getClass().getSimpleName() + ": "
                + withoutSecrets(String.valueOf(root.getMessage())).replaceFirst("\\.?\\s*$", ".");
        Predicate<Class<?>> has = type -> causes.stream().anyMatch(type::isInstance);
        if (has.test(AuthenticationException.class) || has.test(AuthorizationException.class)) {
            return new StopException(
                    StopCode.ACCESS_DENIED, text + " Check --kafka-properties and the account's ACLs.");
        } else if (has.test(ConfigException.class) || doing.equals("connecting")) {
            // A name that does not resolve may be an outage.
            return text.contains("bootstrap")
                    ? new RetryException(text)
                    : new StopException(StopCode.KAFKA_SETTINGS, text + " Check --kafka-properties.");
        } else if (text.contains("transaction.max.timeout.ms") || has.test(InvalidTxnTimeoutException.class)) {
            return new StopException(
                    StopCode.KAFKA_SETTINGS, text + " Set a lower transaction.timeout.ms in --kafka-properties.");
        }
        if (text.contains("node assignment")) {
            return new RetryException("No Kafka broker answers at " + url().hosts()
                    + ", or its listener does not go with security.protocol.");
        }
        boolean passes = Stream.of(
                                RetriableException.class,
                                ApplicationRecoverableException.class,
                                TransactionAbortableException.class,
                                TransactionAbortedException.class,
                                InvalidTxnStateException.class,
                                OutOfOrderSequenceException.class,
                                TopicExistsException.class,
                                InterruptException.class)
                        .anyMatch(has)
                || !has.test(ApiException.class);
        return passes ? new RetryException(text) : new StopException(StopCode.SERVER_ERROR, text);
    }

    private String withoutSecrets(String message) {
        String clean = message;
        for (String word : cluster.properties().entrySet().stream()
                .filter(setting -> SECRET_KEY.matcher(setting.getKey()).matches())
                .flatMap(setting -> Stream.of(setting.getValue().split("[\\s\"'=;]+")))
                .filter(word -> word.length() > 2)
                .flatMap(word -> Stream.concat(
                        Stream.of(word),
                        Stream.of(word.split("\\W+"))
                                .filter(part -> part.length() > 2 && !word.startsWith("org.apache."))))
                .toList()) {
            clean = clean.replaceAll("(?<!\\w)" + Pattern.quote(word) + "(?!\\w)", "***");
        }
        return clean;
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }
}
