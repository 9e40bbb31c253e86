package io.tidewire.benchmarks;

import io.tidewire.testkit.Dm;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Merging shards into TiDB, beside the same tables unmerged and beside DM. Each contender runs alone, on a new server. */
final class MergeSpeed {
    private static final String MERGE = "bench.s_*=bench.merged";
    private static final int SHARDS = 64;
    private static final int ROWS_A_SHARD = 5_000;
    private static final int TRANSACTIONS = 100_000;
    private static final int TURNS = 3;

    /** The options of each of Tidewire's runs. */
    private static final List<List<String>> WAYS =
            List.of(List.of(), List.of("--merge", MERGE), List.of("--merge", MERGE, "--origin-column", "origin"));

    private MergeSpeed() {}

    static void run() throws Exception {
        try (Server source = Rig.source()) {
            create(source, SHARDS, ROWS_A_SHARD);
            List<Server> targets = Stream.generate(() -> Servers.start(ServerKind.TIDB, "UTC"))
                    .limit(WAYS.size() + 1L)
                    .toList();
            try {
                compare(source, targets);
            } finally {
                targets.forEach(Server::close);
            }
        }
    }

    private static void create(Server source, int shards, int rows) {
        source.execute(
                "CREATE DATABASE bench",
                "USE bench",
                "BEGIN NOT ATOMIC FOR i IN 0 .. " + (shards - 1)
                        + " DO EXECUTE IMMEDIATE CONCAT('CREATE TABLE s_', i, ' (id INT PRIMARY KEY, k INT, c CHAR(120), pad CHAR(60), KEY (k))"
                        + " SELECT ', i * " + rows
                        + ", ' + seq id, CRC32(seq) % 100000 k, REPEAT(MD5(seq), 3) c, SHA1(seq) pad FROM seq_1_to_"
                        + rows + "'); END FOR; END");
    }

    /** Each transaction is sysbench's oltp_write_only, on a random shard. */
    private static void write(Server source, int shards, int rows, int transactions) {
        source.execute("USE bench", """
            BEGIN NOT ATOMIC FOR i IN 1 .. %d DO
              SET @s = FLOOR(RAND() * %d), @t = CONCAT('s_', @s), @first = @s * %3$d + 1, @id = @first + FLOOR(RAND() * %3$d);
              START TRANSACTION;
              EXECUTE IMMEDIATE CONCAT('UPDATE ', @t, ' SET k = k + 1 WHERE id = ', @first + FLOOR(RAND() * %3$d));
              EXECUTE IMMEDIATE CONCAT('UPDATE ', @t, ' SET c = REPEAT(MD5(RAND()), 3) WHERE id = ', @first + FLOOR(RAND() * %3$d));
              EXECUTE IMMEDIATE CONCAT('DELETE FROM ', @t, ' WHERE id = ', @id);
              EXECUTE IMMEDIATE CONCAT('INSERT INTO ', @t, ' VALUES (', @id, ', RAND() * 100000, REPEAT(MD5(RAND()), 3), SHA1(RAND()))');
              COMMIT;
            END FOR; END""".formatted(transactions, shards, rows));
    }

    private static void compare(Server source, List<Server> targets) throws Exception {
        Server theirs = targets.get(WAYS.size());
        for (int way = 0; way < WAYS.size(); way++) {
            catchUp(source, targets.get(way), WAYS.get(way), List.of());
        }
        catchUp(source, theirs, WAYS.get(1), List.of());
        List<String> start = Rig.binlogEnd(source);
        Benchmarks.print(
                "| %d shards, %,d row changes: seconds | Unmerged | Merged | With an origin column | DM |%n|---|---|---|---|---|",
                SHARDS, 4 * TRANSACTIONS);
        for (int turn = 1; turn <= TURNS; turn++) {
            write(source, SHARDS, ROWS_A_SHARD, TRANSACTIONS);
            boolean withDm = turn == 1 && Dm.isInstalled();
            if (withDm) {
                source.execute("CREATE TABLE bench.finish (n INT)");
            }
            StringBuilder line = new StringBuilder("| Turn " + turn);
            for (int way = 0; way < WAYS.size(); way++) {
                Server target = targets.get(way);
                List<String> options = WAYS.get(way);
                line.append(String.format(
                        Locale.ROOT, " | %.1f", Rig.seconds(() -> catchUp(source, target, options, List.of()))));
                if (options.isEmpty()) {
                    Rig.requireEqual(source, target, "Tidewire");
                } else {
                    requireUnion(source, SHARDS, target, "Tidewire");
                }
            }
            if (withDm) {
                try (Dm dm = new Dm(source).route("bench.s_*", "bench.merged").shardMode("optimistic")) {
                    line.append(String.format(Locale.ROOT, " | %.1f", Rig.seconds(() -> dm.catchUp(theirs, start))));
                }
                requireUnion(source, SHARDS, theirs, "DM");
            }
            theirs.close();
            Benchmarks.print("%s%s |", line, withDm ? "" : " |");
        }
    }

    /** 2,000 shards with a small heap. */
    static void runWithManyShards() throws Exception {
        int shards = 2_000;
        try (Server source = Rig.source();
                Server target = Servers.start(ServerKind.TIDB, "UTC")) {
            Benchmarks.print("| 2,000 shards with -Xmx256m | Seconds | Peak resident memory |%n|---|---|---|");
            Map<String, Runnable> steps = new LinkedHashMap<>();
            steps.put("Copying 100 rows of each", () -> create(source, shards, 100));
            steps.put("80,000 row changes", () -> write(source, shards, 100, 20_000));
            steps.put(
                    "ADD COLUMN on each",
                    () -> source.execute(
                            "USE bench",
                            "BEGIN NOT ATOMIC FOR i IN 0 .. " + (shards - 1)
                                    + " DO EXECUTE IMMEDIATE CONCAT('ALTER TABLE s_', i, ' ADD note INT'); END FOR; END"));
            for (Map.Entry<String, Runnable> step : steps.entrySet()) {
                step.getValue().run();
                long[] peak = {0};
                double seconds = Rig.seconds(() -> peak[0] = catchUp(source, target, WAYS.get(2), List.of("-Xmx256m")));
                requireUnion(source, shards, target, "Tidewire");
                Benchmarks.print("| %s | %.1f | %d MB |", step.getKey(), seconds, peak[0]);
            }
        }
    }

    private static long catchUp(Server source, Server target, List<String> options, List<String> jvmOptions)
            throws InterruptedException {
        return Rig.peakMegabytes(Rig.replicate(
                source,
                target.url(),
                jvmOptions,
                Stream.concat(options.stream(), Stream.of("--until-caught-up")).toArray(String[]::new)));
    }

    private static void requireUnion(Server source, int shards, Server target, String who) {
        String sum = "SELECT COALESCE(SUM(CRC32(CONCAT_WS('|', id, k, c, pad))), 0) FROM bench.";
        if (IntStream.range(0, shards)
                        .mapToLong(shard -> Long.parseLong(source.value(sum + "s_" + shard)))
                        .sum()
                != Long.parseLong(target.value(sum + "merged"))) {
            throw new IllegalStateException(who + " has left other rows in the merged table");
        }
    }
}
