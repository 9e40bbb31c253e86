package io.tidewire.benchmarks;

import io.tidewire.testkit.Server;
import java.util.List;
import java.util.Locale;

/** Jobs that are far larger than the heap. */
final class ReplicatorMemory {
    static final String LARGE_TABLE =
            "CREATE TABLE big (id INT PRIMARY KEY, n INT, pad TEXT) SELECT seq id, 0 n, REPEAT(MD5(seq), 125) pad FROM seq_1_to_270000";

    private ReplicatorMemory() {}

    static void run() throws Exception {
        try (Server source = Rig.source();
                Server target = Rig.target()) {
            source.execute("CREATE DATABASE bench");
            Benchmarks.print("| With -Xmx256m | Seconds | Peak resident memory |%n|---|---|---|");
            step(source, target, "Copying a table of 1 GB", LARGE_TABLE);
            step(source, target, "A transaction of 2 GB", "UPDATE big SET n = 1");
            source.execute(
                    "USE bench", "DROP TABLE big", "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, c CHAR(120))");
            Rig.catchUp(source, target.url());
            for (int rows : List.of(400_000, 4_000_000)) {
                step(
                        source,
                        target,
                        String.format(Locale.ROOT, "A backlog of %,d inserts", rows),
                        "BEGIN NOT ATOMIC FOR i IN 1 .. " + rows / 20
                                + " DO INSERT INTO t (c) SELECT REPEAT(MD5(i), 3) FROM seq_1_to_20; END FOR; END");
            }
            source.execute("DROP TABLE bench.t");
            String each = "BEGIN NOT ATOMIC FOR i IN 1 .. 5000 DO EXECUTE IMMEDIATE CONCAT(%s); END FOR; END";
            target.execute("DELETE FROM tidewire.progress");
            step(
                    source,
                    target,
                    "Copying 5,000 tables",
                    each.formatted("'CREATE TABLE t', i, ' (id INT PRIMARY KEY, n INT) SELECT 1 id, 0 n'"));
            step(source, target, "A change to each of them", each.formatted("'UPDATE t', i, ' SET n = 1'"));
        }
    }

    private static void step(Server source, Server target, String title, String sql) throws Exception {
        source.execute("USE bench", sql);
        long started = System.nanoTime();
        long peak = Rig.peakMegabytes(Rig.replicate(source, target.url(), List.of("-Xmx256m"), "--until-caught-up"));
        double seconds = (System.nanoTime() - started) / 1e9;
        Rig.requireEqual(source, target, "Tidewire");
        Benchmarks.print("| %s | %.1f | %d MB |", title, seconds, peak);
    }
}
