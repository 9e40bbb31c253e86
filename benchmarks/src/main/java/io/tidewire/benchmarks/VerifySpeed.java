package io.tidewire.benchmarks;

import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Comparing equal tables of MariaDB and TiDB, beside sync-diff-inspector. They take turns. */
final class VerifySpeed {
    private static final int ROWS = 10_000_000;
    private static final int TURNS = 3;
    private static final String PEER = "sync_diff_inspector";

    private VerifySpeed() {}

    static void run() throws Exception {
        if (Programs.find(PEER).isEmpty()) {
            throw new IllegalStateException("put " + PEER + " on the PATH.");
        }
        try (Server source = Rig.source();
                Server target = Servers.start(ServerKind.TIDB, "UTC")) {
            source.execute(
                    "CREATE DATABASE bench CHARSET utf8mb4 COLLATE utf8mb4_general_ci",
                    "USE bench",
                    "SET sql_log_bin = 0",
                    "CREATE TABLE t (id BIGINT PRIMARY KEY, owner INT NOT NULL, amount DECIMAL(12,2), note VARCHAR(100), made DATETIME NOT NULL)",
                    "INSERT INTO t SELECT seq, CRC32(seq) % 50000, seq % 100000 / 100, NULLIF(SHA1(seq), SHA1(seq DIV 9 * 9)),"
                            + " '2020-01-01' + INTERVAL seq SECOND FROM seq_1_to_" + ROWS,
                    "ANALYZE TABLE t");
            Rig.catchUp(source, target.url());
            List<Double> ours = new ArrayList<>();
            List<Double> theirs = new ArrayList<>();
            for (int turn = 0; turn < TURNS; turn++) {
                theirs.add(Rig.seconds(() -> inspect(source, target)));
                ours.add(Rig.seconds(() -> verify(source, target)));
            }
            Benchmarks.print(
                    "Comparing %,d rows takes Tidewire %.1f s and sync-diff-inspector %.1f s: a ratio of %.2f.",
                    ROWS,
                    Benchmarks.median(ours),
                    Benchmarks.median(theirs),
                    Benchmarks.median(theirs) / Benchmarks.median(ours));
        }
    }

    private static void verify(Server source, Server target) throws InterruptedException {
        try (JavaProcess process = Rig.tidewire(
                List.of(),
                List.of("verify", "--source", source.url(), "--target", target.url(), "--include", "bench"))) {
            if (process.waitFor() != 0) {
                throw new IllegalStateException("verify has failed: " + process.out() + process.err());
            }
        }
    }

    private static void inspect(Server source, Server target) throws IOException {
        Path folder = Files.createTempDirectory("tidewire-diff-");
        try {
            Files.writeString(
                    folder.resolve("task.toml"),
                    "check-thread-count = 4\n" + server("from", source) + server("to", target)
                            + "[task]\noutput-dir = 'out'\nsource-instances = ['from']\ntarget-instance = 'to'\ntarget-check-tables = ['bench.*']\n");
            Programs.run(new ProcessBuilder(PEER, "--config=task.toml").directory(folder.toFile()));
        } finally {
            Programs.deleteTree(folder);
        }
    }

    private static String server(String name, Server server) {
        return "[data-sources." + name + "]\nhost = '127.0.0.1'\nport = " + server.port()
                + "\nuser = 'root'\npassword = '" + server.password() + "'\n";
    }
}
