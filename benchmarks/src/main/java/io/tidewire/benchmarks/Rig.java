package io.tidewire.benchmarks;

import static java.util.Objects.requireNonNull;

import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The servers of the replicator's benchmarks, and what all contenders do with them. */
final class Rig {
    private static final String POOL = "--innodb-buffer-pool-size=1G";
    private static final String LOG = "--innodb-log-file-size=1G";

    private Rig() {}

    static Server source() {
        return source(ServerKind.MARIADB);
    }

    static Server source(ServerKind kind) {
        return Servers.start(kind, "UTC", POOL, LOG, "--innodb-flush-log-at-trx-commit=0");
    }

    /** MariaDB commits durably, and keeps no binlog. */
    static Server target() {
        return Servers.start(
                ServerKind.MARIADB, "UTC", POOL, LOG, "--innodb-flush-log-at-trx-commit=1", "--skip-log-bin");
    }

    static List<String> client(String program, Server server, String... more) {
        List<String> line = new ArrayList<>(List.of(
                program,
                "--host=127.0.0.1",
                "--port=" + server.port(),
                "--user=root",
                "--password=" + server.password()));
        line.addAll(List.of(more));
        return line;
    }

    /** mariadb-dump | mariadb */
    static void dumpInto(Server source, Server target) throws IOException {
        for (Process process : ProcessBuilder.startPipeline(List.of(
                new ProcessBuilder(client(
                                "mariadb-dump",
                                source,
                                "--single-transaction",
                                "--skip-add-locks",
                                "--databases",
                                "bench"))
                        .redirectError(ProcessBuilder.Redirect.INHERIT),
                new ProcessBuilder(client("mariadb", target)).redirectError(ProcessBuilder.Redirect.INHERIT)))) {
            if (process.onExit().join().exitValue() != 0) {
                throw new IOException("mariadb-dump | mariadb has failed");
            }
        }
    }

    /** The tidewire command as users start it. */
    static JavaProcess tidewire(List<String> jvmOptions, List<String> arguments) {
        List<String> line = new ArrayList<>(
                List.of(requireNonNull(System.getenv("LAUNCH_COMMAND"), "start it by ./tidewire benchmark")));
        line.addAll(arguments);
        return new JavaProcess(
                line,
                Map.of(
                        "JAVA_OPTS",
                        System.getenv().getOrDefault("JAVA_OPTS", "") + " " + String.join(" ", jvmOptions)));
    }

    static JavaProcess replicate(Server source, String targetUrl, List<String> jvmOptions, String... more) {
        List<String> arguments = new ArrayList<>(
                List.of("replicate", "--source", source.url(), "--target", targetUrl, "--include", "bench"));
        arguments.addAll(List.of(more));
        return tidewire(jvmOptions, arguments);
    }

    static void catchUp(Server source, String targetUrl, String... jvmOptions) throws InterruptedException {
        try (JavaProcess process = replicate(source, targetUrl, List.of(jvmOptions), "--until-caught-up")) {
            if (process.waitFor() != 0 || process.err().contains("Trying again")) {
                throw new IllegalStateException("the replicator has failed: " + process.err());
            }
        }
    }

    /** Waits until a replicator has caught up, and returns the most memory that it has had. */
    static long peakMegabytes(JavaProcess replicator) throws InterruptedException {
        long peak = 0;
        try (replicator) {
            while (replicator.alive()) {
                peak = Math.max(peak, Benchmarks.peakMegabytes(replicator));
                Thread.sleep(50);
            }
            if (replicator.waitFor() != 0) {
                throw new IllegalStateException("the replicator has failed: " + replicator.err());
            }
        }
        return peak;
    }

    /** The file and the offset. */
    static List<String> binlogEnd(Server source) {
        return source.rows("SHOW BINARY LOGS").stream()
                .reduce((earlier, later) -> later)
                .orElseThrow();
    }

    static void requireEqual(Server source, Server target, String who) {
        differingTable(source, target).ifPresent(table -> {
            throw new IllegalStateException(who + " has left other rows in " + table);
        });
    }

    /** By each server's own sums, so that it owes nothing to a contender. */
    static Optional<String> differingTable(Server source, Server target) {
        for (List<String> table : source.rows(
                "SELECT table_name, GROUP_CONCAT(column_name) FROM information_schema.columns WHERE table_schema = 'bench' GROUP BY 1")) {
            String sums =
                    "SELECT COUNT(*), SUM(CRC32(CONCAT_WS('|', " + table.get(1) + "))) FROM bench." + table.get(0);
            if (!source.rows(sums).equals(target.rows(sums))) {
                return Optional.of(table.get(0));
            }
        }
        return Optional.empty();
    }

    /** Waits for a MariaDB's purge and the system's writes, which would otherwise slow whoever goes first. */
    static void settle(Server source) throws IOException {
        source.execute("SET GLOBAL innodb_max_purge_lag_wait = 0");
        Programs.run(new ProcessBuilder("sync"));
    }

    /** Work that is timed. */
    interface Work {
        void run() throws Exception;
    }

    static double seconds(Work work) throws Exception {
        long started = System.nanoTime();
        work.run();
        return (System.nanoTime() - started) / 1e9;
    }
}
