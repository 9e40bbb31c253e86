package io.tidewire.benchmarks;

import static java.util.Objects.requireNonNull;

import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reading and decoding a backlog of MySQL's binlog, beside Debezium. Each is timed from its first change to its last. */
final class DecodeSpeed {
    private static final Workload WORKLOAD = Workload.WRITE_ONLY;

    private DecodeSpeed() {}

    static void run() throws Exception {
        Path folder = Files.createTempDirectory("tidewire-debezium-");
        try (Server source = Rig.source(ServerKind.MYSQL)) {
            List<String> debezium = debezium(source, folder);
            WORKLOAD.prepare(source);
            seconds(debezium, 0);
            List<String> start = source.rows("SHOW BINARY LOG STATUS").get(0);
            WORKLOAD.run(source, WORKLOAD.changes);

            List<String> ours =
                    new ArrayList<>(ManagementFactory.getRuntimeMXBean().getInputArguments());
            ours.addAll(List.of("-cp", System.getProperty("java.class.path"), OurReader.class.getName()));
            ours.addAll(List.of(source.url(), start.get(0), start.get(1)));
            double our = WORKLOAD.changes / seconds(ours, WORKLOAD.changes);
            double their = WORKLOAD.changes / seconds(debezium, WORKLOAD.changes);
            Benchmarks.print("| Reading and decoding | Tidewire, a second | Debezium | Ratio |%n|---|---|---|---|");
            Benchmarks.print("| %s | %,.0f | %,.0f | %.2f |", WORKLOAD.title(), our, their, our / their);
        } finally {
            Programs.deleteTree(folder);
        }
    }

    private static List<String> debezium(Server source, Path folder) throws Exception {
        try (InputStream pom = requireNonNull(DecodeSpeed.class.getResourceAsStream("/debezium-pom.xml"))) {
            Files.copy(pom, folder.resolve("pom.xml"));
        }
        Programs.run(new ProcessBuilder(
                        "mvn",
                        "--batch-mode",
                        "--quiet",
                        "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath",
                        "-Dmdep.outputFile=classpath")
                .directory(folder.toFile()));
        Path settings =
                Files.writeString(folder.resolve("settings"), """
                name=bench
                connector.class=io.debezium.connector.mysql.MySqlConnector
                database.hostname=127.0.0.1
                database.port=%d
                database.user=root
                database.password=%s
                database.server.id=1000001
                database.include.list=bench
                topic.prefix=source
                snapshot.mode=no_data
                include.schema.changes=false
                tombstones.on.delete=false
                heartbeat.interval.ms=1000
                max.batch.size=8192
                max.queue.size=32768
                poll.interval.ms=10
                offset.flush.interval.ms=1000
                offset.storage=org.apache.kafka.connect.storage.FileOffsetBackingStore
                offset.storage.file.filename=%3$s/offsets
                schema.history.internal=io.debezium.storage.file.history.FileSchemaHistory
                schema.history.internal.file.filename=%3$s/history
                """.formatted(source.port(), source.password(), folder));
        Path classes = Path.of(DecodeSpeed.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        return List.of(
                "-XX:+UseParallelGC",
                "-cp",
                Files.readString(folder.resolve("classpath")) + File.pathSeparator + classes,
                DecodeSpeed.class.getPackageName() + ".DebeziumReader",
                settings.toString());
    }

    private static double seconds(List<String> arguments, int changes) throws IOException {
        List<String> line = new ArrayList<>(arguments);
        line.add(0, Path.of(System.getProperty("java.home"), "bin", "java").toString());
        line.add(String.valueOf(changes));
        return Double.parseDouble(Programs.run(new ProcessBuilder(line)).replaceFirst("(?s).*seconds=(\\S+).*", "$1"));
    }
}
