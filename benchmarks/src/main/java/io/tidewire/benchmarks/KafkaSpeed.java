package io.tidewire.benchmarks;

import static java.util.Objects.requireNonNull;

import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.KafkaBroker;
import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.Servers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** A backlog into one broker, beside Debezium on Kafka Connect and Canal. Each whole process is timed alone, up to the backlog's last row. */
final class KafkaSpeed {
    private static final Pattern ROW = Pattern.compile("\\{\"id\":\"\\d+\",\"k\"");

    /** The broker gets faster for about this many backlogs, until its JVM has compiled it. */
    private static final int WARM_UPS = 4;

    private static final int TURNS = 3;

    private final Server source;
    private final KafkaBroker broker;
    private final Path folder;

    private KafkaSpeed(Server source, KafkaBroker broker, Path folder) {
        this.source = source;
        this.broker = broker;
        this.folder = folder;
    }

    static void run() throws Exception {
        if (!Servers.hasOldMysql()) {
            throw new IllegalStateException(
                    "Canal 1.1.7 cannot read MySQL 8.4. Set " + Servers.OLD_MYSQL + " to a mysqld of 8.0.");
        }
        Path folder = Files.createTempDirectory("tidewire-peers-");
        try (KafkaBroker broker = new KafkaBroker(List.of("-Xmx1g", "-XX:+UseParallelGC"));
                Server source = Servers.startOldMysql(
                        "--binlog-row-metadata=FULL",
                        "--default-authentication-plugin=mysql_native_password",
                        "--innodb-buffer-pool-size=1G",
                        "--innodb-flush-log-at-trx-commit=0",
                        "--sync-binlog=0")) {
            new KafkaSpeed(source, broker, folder).compare(Workload.WRITE_ONLY);
        } finally {
            Programs.deleteTree(folder);
        }
    }

    private void compare(Workload workload) throws Exception {
        List<String> debezium = debezium();
        String canal = Peers.classpath("canal-pom.xml", folder);
        source.execute(
                "ALTER USER CURRENT_USER() IDENTIFIED WITH mysql_native_password BY '" + source.password() + "'");
        workload.prepare(source);
        source.execute("CREATE TABLE bench.finish (n INT)");
        List<String> start = Rig.binlogEnd(source);
        try (JavaProcess first = new JavaProcess(debezium, Map.of())) {
            await(first, () -> Files.exists(folder.resolve("offsets")));
            Thread.sleep(3_000); // Its position is stored every second.
        }
        Benchmarks.print(
                "| First copy, rows a second | %,.0f |",
                400_000 / Rig.seconds(() -> Rig.catchUp(source, broker.url("copy"))));
        workload.run(source);
        source.execute("INSERT INTO bench.finish VALUES (1)");

        for (int i = 0; i < WARM_UPS; i++) {
            sendBacklog("warm-up-" + i, start);
        }
        List<Double> ours = new ArrayList<>();
        List<Double> canals = new ArrayList<>();
        for (int turn = 0; turn < TURNS; turn++) {
            ours.add(sendBacklog("ours-" + turn, start));
            canals.add(sendByCanal(canal, "canal-" + turn, start));
        }
        double our = Benchmarks.median(ours);
        double ofCanal = Benchmarks.median(canals);
        broker.createTopic("source.bench.finish", 1, Map.of());
        double ofDebezium = secondsUntilFinish(debezium, "source.bench.finish");

        long rows =
                rowsIn(List.of("ours-0"), text -> ROW.matcher(text).results().count());
        long debeziumRows = rowsIn(
                IntStream.rangeClosed(1, 4)
                        .mapToObj(n -> "source.bench.sbtest" + n)
                        .toList(),
                text -> 1);
        if (rows
                        != rowsIn(
                                List.of("canal-0"),
                                text -> ROW.matcher(text).results().count())
                || Math.abs(rows - debeziumRows) > rows / 100) {
            throw new IllegalStateException("the contenders have sent different numbers of rows");
        }
        Benchmarks.print(
                "| %,d row changes into Kafka | Seconds | Ratio |%n|---|---|---|%n| Tidewire | %.1f | |%n| Canal | %.1f | %.2f |%n| Debezium | %.1f | %.2f |",
                rows, our, ofCanal, ofCanal / our, ofDebezium, ofDebezium / our);
    }

    private double sendBacklog(String topic, List<String> start) throws Exception {
        return Rig.seconds(() -> Rig.peakMegabytes(Rig.replicate(
                source,
                broker.url(topic),
                List.of(),
                "--until-caught-up",
                "--start-at",
                start.get(0) + ":" + start.get(1))));
    }

    private double sendByCanal(String classpath, String topic, List<String> start) throws Exception {
        broker.createTopic(topic, 1, Map.of());
        return secondsUntilFinish(
                Peers.java(
                        classpath,
                        KafkaSpeed.class.getPackageName() + ".CanalServer",
                        String.valueOf(source.port()),
                        source.password(),
                        start.get(0),
                        start.get(1),
                        broker.address(),
                        topic),
                topic);
    }

    private List<String> debezium() throws Exception {
        Path worker = Files.writeString(
                folder.resolve("worker"), """
            bootstrap.servers=%s
            listeners=http://127.0.0.1:%d
            plugin.discovery=service_load
            key.converter=org.apache.kafka.connect.json.JsonConverter
            value.converter=org.apache.kafka.connect.json.JsonConverter
            key.converter.schemas.enable=false
            value.converter.schemas.enable=false
            producer.batch.size=131072
            producer.linger.ms=5
            offset.flush.interval.ms=1000
            offset.storage.file.filename=%s/offsets
            """.formatted(broker.address(), Servers.freePort(), folder));
        Path connector = Files.writeString(folder.resolve("connector.properties"), Peers.debezium(source, folder));
        return Peers.java(
                Peers.classpath("debezium-pom.xml", folder),
                "org.apache.kafka.connect.cli.ConnectStandalone",
                worker.toString(),
                connector.toString());
    }

    private double secondsUntilFinish(List<String> line, String topic) throws Exception {
        long started = System.nanoTime();
        try (JavaProcess peer = new JavaProcess(line, Map.of());
                KafkaConsumer<String, String> consumer = broker.consumer()) {
            TopicPartition partition = new TopicPartition(topic, 0);
            consumer.assign(List.of(partition));
            await(peer, () -> {
                consumer.seek(
                        partition,
                        Math.max(
                                0,
                                requireNonNull(consumer.endOffsets(List.of(partition))
                                                .get(partition))
                                        - 1));
                return consumer.poll(Duration.ofMillis(50)).records(partition).stream()
                        .anyMatch(record -> record.value().contains("\"table\":\"finish\""));
            });
            return (System.nanoTime() - started) / 1e9;
        }
    }

    private static void await(JavaProcess peer, BooleanSupplier condition) throws InterruptedException {
        for (int polls = 0; !condition.getAsBoolean(); polls++) {
            if (!peer.alive() || polls > 1_500) {
                throw new IllegalStateException("a peer has failed: " + peer.out() + peer.err());
            }
            Thread.sleep(200);
        }
    }

    private long rowsIn(List<String> topics, ToLongFunction<String> rowsOfMessage) {
        AtomicLong rows = new AtomicLong();
        topics.forEach(
                topic -> broker.read(topic, record -> rows.addAndGet(rowsOfMessage.applyAsLong(record.value()))));
        return rows.get();
    }

    /** A transaction that is far larger than the heap. */
    static void runWithSmallHeap() throws Exception {
        try (KafkaBroker broker = new KafkaBroker(List.of("-Xmx1g"));
                Server source = Rig.source()) {
            source.execute(
                    "SET GLOBAL binlog_row_metadata = FULL",
                    "CREATE DATABASE bench",
                    "USE bench",
                    ReplicatorMemory.LARGE_TABLE);
            Benchmarks.print("| Into Kafka with -Xmx256m | Seconds | Peak resident memory |%n|---|---|---|");
            for (String title : List.of("Copying a table of 1 GB", "A transaction of 2 GB")) {
                source.execute(title.startsWith("Copying") ? "DO 0" : "UPDATE bench.big SET n = 1");
                long[] peak = {0};
                double seconds = Rig.seconds(() -> peak[0] = Rig.peakMegabytes(
                        Rig.replicate(source, broker.url("big"), List.of("-Xmx256m"), "--until-caught-up")));
                Benchmarks.print("| %s | %.1f | %d MB |", title, seconds, peak[0]);
            }
            AtomicLong rows = new AtomicLong();
            broker.read(
                    "big",
                    record -> rows.addAndGet(Pattern.compile("\"pad\":\"\\p{XDigit}{32}")
                            .matcher(record.value())
                            .results()
                            .count()));
            if (rows.get() != 2 * Long.parseLong(source.value("SELECT COUNT(*) FROM bench.big"))) {
                throw new IllegalStateException("Tidewire has sent " + rows + " rows");
            }
        }
    }
}
