package io.tidewire.testkit;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kafka.Kafka;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.slf4j.LoggerFactory;

/** One real Kafka broker on loopback, in a JVM of its own. The class path has to have kafka_2.13. */
public final class KafkaBroker implements AutoCloseable {
    private static final List<String> JVM = Stream.concat(JavaProcess.QUICK_START.stream(), Stream.of("-Xmx512m"))
            .toList();

    private final Path folder = Files.createTempDirectory("tidewire-kafka-");
    private final Path settings = folder.resolve("server.properties");
    private final int port = Servers.freePort();
    private final List<String> jvmOptions;
    private JavaProcess process;

    /** {@code more} are lines of server.properties, which win over the usual ones. */
    public KafkaBroker(String... more) throws IOException, InterruptedException {
        this(JVM, more);
    }

    public KafkaBroker(List<String> jvmOptions, String... more) throws IOException, InterruptedException {
        this.jvmOptions = jvmOptions;
        Files.writeString(
                settings,
                """
            process.roles=broker,controller
            node.id=1
            controller.quorum.voters=1@127.0.0.1:%2$d
            listeners=CLIENTS://127.0.0.1:%1$d,CONTROLLER://127.0.0.1:%2$d,BROKERS://127.0.0.1:%3$d
            listener.security.protocol.map=CLIENTS:PLAINTEXT,CONTROLLER:PLAINTEXT,BROKERS:PLAINTEXT
            controller.listener.names=CONTROLLER
            inter.broker.listener.name=BROKERS
            log.dirs=%4$s
            log.index.size.max.bytes=262144
            log.cleaner.dedupe.buffer.size=8388608
            broker.heartbeat.interval.ms=500
            broker.session.timeout.ms=2500
            group.initial.rebalance.delay.ms=0
            offsets.topic.num.partitions=1
            offsets.topic.replication.factor=1
            transaction.state.log.num.partitions=1
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            """.formatted(port, Servers.freePort(), Servers.freePort(), folder.resolve("data"))
                        + String.join("\n", more));
        process = start();
    }

    private JavaProcess start() throws IOException, InterruptedException {
        JavaProcess started = new JavaProcess(
                jvmOptions,
                Map.of(),
                Launcher.class,
                List.of(settings.toString(), folder.resolve("data").toString()));
        while (started.alive()) {
            try {
                new Socket(InetAddress.getLoopbackAddress(), port).close();
                return started;
            } catch (ConnectException notYet) {
                Thread.sleep(100);
            }
        }
        throw new IOException("Kafka does not start: " + started.out() + started.err());
    }

    /** The broker's process. It formats the storage the first time. */
    public static final class Launcher {
        private Launcher() {}

        public static void main(String[] arguments) {
            ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.WARN);
            if (!Files.exists(Path.of(arguments[1]))) {
                StorageTool.execute(
                        new String[] {"format", "--cluster-id", "TidewireTestClusterIdA", "--config", arguments[0]},
                        System.out);
            }
            Kafka.main(new String[] {arguments[0]});
        }
    }

    public String address() {
        return "127.0.0.1:" + port;
    }

    /** As --target takes it. */
    public String url(String topic) {
        return "kafka://" + address() + "/" + topic;
    }

    /** Kills the broker as kill -9 does, and starts it again. */
    public void crash() throws IOException, InterruptedException {
        process.close();
        process = start();
    }

    /** Leaves its connections open, and answers nothing more. */
    public void freeze() throws IOException {
        Programs.signal(process.pid(), "STOP");
    }

    public void createTopic(String name, int partitions, Map<String, String> config)
            throws InterruptedException, ExecutionException {
        try (Admin admin = admin()) {
            admin.createTopics(List.of(new NewTopic(name, partitions, (short) 1).configs(config)))
                    .all()
                    .get();
        }
    }

    public Admin admin() {
        return Admin.create(Map.of("bootstrap.servers", address()));
    }

    /** It reads only what is committed. */
    public KafkaConsumer<String, String> consumer() {
        return new KafkaConsumer<>(
                Map.of(
                        "bootstrap.servers",
                        address(),
                        "isolation.level",
                        "read_committed",
                        "fetch.max.wait.ms",
                        20,
                        "allow.auto.create.topics",
                        false,
                        "enable.metrics.push",
                        false),
                new StringDeserializer(),
                new StringDeserializer());
    }

    /** Gives each committed record of a topic to {@code out}, one partition after another. No transaction may be open. */
    public void read(String topic, Consumer<ConsumerRecord<String, String>> out) {
        try (KafkaConsumer<String, String> consumer = consumer();
                Admin admin = admin()) {
            for (PartitionInfo info : consumer.partitionsFor(topic)) {
                TopicPartition partition = new TopicPartition(topic, info.partition());
                consumer.assign(List.of(partition));
                consumer.seekToBeginning(List.of(partition));
                long end = admin.listOffsets(Map.of(partition, OffsetSpec.latest()))
                        .partitionResult(partition)
                        .toCompletionStage()
                        .toCompletableFuture()
                        .join()
                        .offset();
                while (consumer.position(partition) < end) {
                    consumer.poll(Duration.ofMillis(20)).forEach(out);
                }
            }
        }
    }

    @Override
    public void close() throws IOException {
        process.close();
        Programs.deleteTree(folder);
    }
}
