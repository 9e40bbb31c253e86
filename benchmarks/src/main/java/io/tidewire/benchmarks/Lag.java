package io.tidewire.benchmarks;

import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.FutureTask;

/** How long a commit on the source takes to show on the target, under a steady load. */
final class Lag {
    private static final int RATE = 1_000;
    private static final int ORDERS = 500;
    private static final int WARM_UP_SECONDS = 15;
    private static final int SECONDS = 30;

    private Lag() {}

    /** Starts load on a source, and gives its rate once it has ended. */
    private interface Load {
        String run(Server source) throws Exception;
    }

    static void run() throws Exception {
        measure(
                Workload.WRITE_ONLY,
                Rig.target(),
                "sysbench transactions",
                source -> Workload.sysbench(
                                source,
                                100_000,
                                "--threads=4 --rate=" + RATE + " --time=" + (WARM_UP_SECONDS + SECONDS) + " run")
                        .replaceFirst("(?s).*transactions: +\\d+ +\\((\\d+).*", "$1"));
        Application shop = Application.read("shop");
        Load orders = source -> String.valueOf(Math.round(shop.runAtRate(source, ORDERS, WARM_UP_SECONDS + SECONDS)));
        measure(shop, Rig.target(), "orders", orders);
        if (Servers.available(ServerKind.TIDB)) {
            measure(shop, Servers.start(ServerKind.TIDB, "UTC"), "orders", orders);
        }
    }

    private static void measure(Backlog workload, Server target, String unit, Load work) throws Exception {
        try (target;
                Server source = Rig.source()) {
            workload.prepare(source);
            source.execute("CREATE TABLE bench.probe (n INT PRIMARY KEY)");
            Rig.catchUp(source, target.url());
            FutureTask<String> load = new FutureTask<>(() -> work.run(source));
            List<Double> millis = new ArrayList<>();
            try (JavaProcess replicator = Rig.replicate(source, target.url(), List.of());
                    Connection from = source.connect();
                    Connection to = target.connect();
                    Statement writes = from.createStatement();
                    Statement reads = to.createStatement()) {
                new Thread(load).start();
                Thread.sleep(WARM_UP_SECONDS * 1000L);
                // A slow probe stands for all that were due meanwhile, so that a stall counts for as long as it lasts.
                for (int n = 0; !load.isDone() && replicator.alive(); n++) {
                    writes.execute("INSERT INTO bench.probe VALUES (" + n + ")");
                    String query = "SELECT 1 FROM bench.probe WHERE n = " + n;
                    double lag = 1000 * Rig.seconds(() -> await(reads, query, replicator));
                    for (double left = lag; left > 0; left -= 20) {
                        millis.add(left);
                    }
                    Thread.sleep(20 - (long) lag % 20);
                }
                if (!replicator.alive()) {
                    throw new IllegalStateException("the replicator has failed: " + replicator.err());
                }
            }
            Rig.catchUp(source, target.url()); // which also deletes the spool
            Rig.requireEqual(source, target, "Tidewire");
            Collections.sort(millis);
            Benchmarks.print(
                    "Into %s at %s %s a second, over %d probes: median %.1f ms, p99 %.1f ms, most %.1f ms",
                    target.kind(),
                    load.get(),
                    unit,
                    millis.size(),
                    Benchmarks.median(millis),
                    millis.get(millis.size() * 99 / 100),
                    Collections.max(millis));
        }
    }

    private static void await(Statement reads, String query, JavaProcess replicator)
            throws SQLException, InterruptedException {
        while (replicator.alive()) {
            try (ResultSet row = reads.executeQuery(query)) {
                if (row.next()) {
                    return;
                }
            }
            Thread.sleep(1);
        }
    }
}
