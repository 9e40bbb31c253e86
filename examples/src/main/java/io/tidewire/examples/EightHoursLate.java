package io.tidewire.examples;

import static java.util.stream.Collectors.joining;

import io.tidewire.testkit.AgentJar;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Canal on a host in UTC+8 reads the binlog of a server in UTC, and prints each TIMESTAMP in the JVM's own zone. */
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
        try (Server server = Servers.start(ServerKind.MARIADB, "UTC")) {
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
                    + " UTC in each column. Canal's parser runs under TZ=Asia/Shanghai.\n");
            List<String> without = parse(binlog, List.of());
            List<String> with = parse(binlog, List.of(agent));
            System.out.printf("%-14s %-28s %s%n", "", "Without the agent", "With it");
            for (int i = 0; i < TYPES.size(); i++) {
                System.out.printf("%-14s %-28s %s%n", TYPES.get(i), without.get(i), with.get(i));
            }
            return with.stream().allMatch(value -> value.startsWith(STORED)) ? 0 : 1;
        } finally {
            Files.delete(binlog);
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
