package io.tidewire.benchmarks;

import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import java.io.IOException;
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
        Path settings = Files.writeString(folder.resolve("settings"), Peers.debezium(source, folder));
        return List.of(
                "-XX:+UseParallelGC",
                "-cp",
                Peers.classpath("debezium-pom.xml", folder),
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
