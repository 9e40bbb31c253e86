package io.tidewire.benchmarks;

import io.tidewire.testkit.Dm;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** The first copy of sysbench's tables into an empty MariaDB or TiDB, beside the dump tools and DM. */
final class CopySpeed {

    private static final String OLDEST_SNAPSHOT =
            "SELECT COALESCE(MAX(TIMESTAMPDIFF(SECOND, trx_started, NOW())), 0) FROM information_schema.INNODB_TRX";

    private interface Contender {
        /** Returns the seconds that it took. */
        double copy(Server source, Server target) throws Exception;
    }

    private CopySpeed() {}

    static void run(ServerKind kind) throws Exception {
        boolean intoTidb = kind == ServerKind.TIDB;
        int rows = intoTidb ? 2_000_000 : 4_000_000;
        Map<String, Contender> contenders = new LinkedHashMap<>();
        if (!intoTidb) {
            contenders.put(
                    "`mariadb-dump` piped to `mariadb`",
                    (source, target) -> Rig.seconds(() -> Rig.dumpInto(source, target)));
        } else if (Dm.isInstalled()) {
            contenders.put("DM's dump and load", (source, target) -> {
                try (Dm dm = new Dm(source)) {
                    return Rig.seconds(() -> dm.copy(target));
                }
            });
        }
        if (Programs.find("mydumper").isPresent()) {
            contenders.put(
                    "mydumper, then myloader, 4 threads",
                    (source, target) -> Rig.seconds(() -> mydumper(source, target)));
        }
        contenders.put("Tidewire", CopySpeed::tidewire);
        try (Server source = Rig.source()) {
            source.execute("CREATE DATABASE bench CHARSET utf8mb4 COLLATE utf8mb4_general_ci");
            Workload.sysbench(source, rows / 4, "--threads=2 prepare");
            Benchmarks.print(
                    "| Copying %,d rows | Rows a second | Ratio | The source's oldest snapshot |%n|---|---|---|---|",
                    rows);
            double first = 0;
            for (Map.Entry<String, Contender> contender : contenders.entrySet()) {
                try (Server target = intoTidb ? Servers.start(kind, "UTC") : Rig.target()) {
                    AtomicLong oldest = new AtomicLong();
                    ScheduledExecutorService sampler = Executors.newSingleThreadScheduledExecutor();
                    Future<?> sampling = sampler.scheduleAtFixedRate(
                            () -> oldest.accumulateAndGet(Long.parseLong(source.value(OLDEST_SNAPSHOT)), Math::max),
                            0,
                            250,
                            TimeUnit.MILLISECONDS);
                    double seconds;
                    try {
                        seconds = contender.getValue().copy(source, target);
                        if (sampling.isDone()) {
                            sampling.get();
                        }
                    } finally {
                        sampler.shutdownNow();
                    }
                    Rig.requireEqual(source, target, contender.getKey());
                    first = first == 0 ? seconds : first;
                    Benchmarks.print(
                            "| %s | %,.0f | %.2f | %d s |",
                            contender.getKey(), rows / seconds, first / seconds, oldest.get());
                }
            }
        }
    }

    /** The peers gather no statistics, so the time for that is shown apart. */
    private static double tidewire(Server source, Server target) throws Exception {
        try (JavaProcess process = Rig.replicate(source, target.url(), List.of(), "--until-caught-up")) {
            double copying = Rig.seconds(() -> {
                while (process.alive() && !process.err().contains("The first copy is complete")) {
                    Thread.sleep(50);
                }
            });
            double rest = Rig.seconds(() -> {
                if (process.waitFor() != 0) {
                    throw new IllegalStateException("the replicator has failed: " + process.err());
                }
            });
            System.err.printf(
                    Locale.ROOT,
                    "After a copy of %.1f s, Tidewire took %.1f s more to analyze the tables and exit.%n",
                    copying,
                    rest);
            return copying;
        }
    }

    private static void mydumper(Server source, Server target) throws IOException {
        Path folder = Files.createTempDirectory("tidewire-dump-");
        try {
            Programs.run(new ProcessBuilder(
                    Rig.client("mydumper", source, "--database=bench", "--threads=4", "--outputdir=" + folder)));
            Programs.run(new ProcessBuilder(Rig.client(
                    "myloader",
                    target,
                    "--threads=4",
                    "--enable-binlog",
                    "--queries-per-transaction=10",
                    "--directory=" + folder)));
        } finally {
            Programs.deleteTree(folder);
        }
    }
}
