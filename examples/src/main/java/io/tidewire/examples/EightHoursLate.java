package io.tidewire.examples;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tidewire.cli.Main;
import io.tidewire.testkit.AgentJar;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.KafkaBroker;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Canal on a host in UTC+8 reads the binlog of a server in UTC, and prints each TIMESTAMP in the JVM's own zone. Tidewire sends the same row to Kafka from such a host. */
final class EightHoursLate {
    private static final String STORED = "2024-01-17 03:05:05";
    private static final List<String> TYPES =
            List.of("TIMESTAMP(0)", "TIMESTAMP(1)", "TIMESTAMP(3)", "TIMESTAMP(6)", "DATETIME");

    private EightHoursLate() {}

    static int run() throws Exception {
        String agent = AgentJar.option();
        if (!Servers.isLocal(ServerKind.MARIADB)) {
            throw new IllegalStateException(
                    "this demo reads a binlog file, so it needs mariadbd on the PATH rather than in a container.");
        }
        Path binlog = Files.createTempFile("tidewire-", ".binlog");
        try (Server server = Servers.start(ServerKind.MARIADB, "UTC", "--binlog-row-metadata=FULL")) {
            server.execute(
                    "CREATE DATABASE shop",
                    "USE shop",
                    IntStream.range(0, TYPES.size())
                            .mapToObj(i -> "c" + i + " " + TYPES.get(i) + " DEFAULT '" + STORED + "'")
                            .collect(joining(", ", "CREATE TABLE t (", ")")),
                    "RESET MASTER",
                    "INSERT INTO t VALUES ()",
                    "FLUSH BINARY LOGS");
            Files.copy(
                    Path.of(server.value("SELECT @@log_bin_basename") + ".000001"),
                    binlog,
                    StandardCopyOption.REPLACE_EXISTING);
            System.out.println("The server stores " + STORED
                    + " UTC in each column. Canal's parser and Tidewire run under TZ=Asia/Shanghai.\n");
            List<String> without = parse(binlog, List.of());
            List<String> with = parse(binlog, List.of(agent));
            List<String> ours = throughKafka(server);
            String line = "%-14s %-28s %-28s %s%n";
            System.out.printf(line, "", "Canal", "Canal with the agent", "Tidewire, read from Kafka");
            for (int i = 0; i < TYPES.size(); i++) {
                System.out.printf(line, TYPES.get(i), without.get(i), with.get(i), ours.get(i));
            }
            return Stream.concat(with.stream(), ours.stream()).allMatch(value -> value.startsWith(STORED)) ? 0 : 1;
        } finally {
            Files.delete(binlog);
        }
    }

    private static List<String> throughKafka(Server server) throws IOException, InterruptedException {
        try (KafkaBroker broker = new KafkaBroker();
                JavaProcess replicator = new JavaProcess(
                        JavaProcess.QUICK_START,
                        Map.of("TZ", "Asia/Shanghai"),
                        Main.class,
                        List.of(
                                "replicate",
                                "--source",
                                server.url(),
                                "--target",
                                broker.url("shop"),
                                "--include",
                                "shop",
                                "--start-at",
                                "binlog.000001:4",
                                "--until-caught-up"))) {
            if (replicator.waitFor() != 0) {
                throw new IllegalStateException("the replicator has failed: " + replicator.err());
            }
            List<String> messages = new ArrayList<>();
            broker.read("shop", record -> messages.add(record.value()));
            return new ObjectMapper()
                    .readTree(messages.get(0))
                    .at("/data/0")
                    .valueStream()
                    .map(JsonNode::asText)
                    .toList();
        }
    }

    private static List<String> parse(Path binlog, List<String> jvmOptions) throws InterruptedException {
        try (JavaProcess canal = new JavaProcess(
                jvmOptions, Map.of("TZ", "Asia/Shanghai"), CanalReader.class, List.of(binlog.toString()))) {
            if (canal.waitFor() != 0) {
                throw new IllegalStateException("Canal's parser failed: " + canal.err());
            }
            return canal.out().lines().toList();
        }
    }
}
