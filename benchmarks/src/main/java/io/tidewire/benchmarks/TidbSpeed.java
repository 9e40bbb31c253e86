package io.tidewire.benchmarks;

import io.tidewire.testkit.Dm;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Catching up into TiDB, beside DM where that is installed. Each runs alone, on a new server. */
final class TidbSpeed {
    /** Below this ratio, the {@link Ceiling} is measured too. */
    private static final double GOAL = 4;

    private TidbSpeed() {}

    static void run(List<Backlog> workloads) throws Exception {
        if (!Dm.isInstalled()) {
            Benchmarks.print("DM is skipped: put dm-master, dm-worker and dmctl on the PATH.");
        }
        Benchmarks.print(
                "| Workload | Tidewire, seconds | DM | Ratio | Ready-made SQL | Share of it |%n|---|---|---|---|---|---|");
        for (Backlog workload : workloads) {
            if (!workload.equals(Workload.FAR)) {
                boolean fromMysql = workload instanceof Application && Servers.available(ServerKind.MYSQL);
                try (Server source = Rig.source(fromMysql ? ServerKind.MYSQL : ServerKind.MARIADB)) {
                    compare(source, workload);
                }
            }
        }
    }

    private static void compare(Server source, Backlog workload) throws Exception {
        workload.prepare(source);
        List<Server> targets = Stream.generate(() -> Servers.start(ServerKind.TIDB, "UTC"))
                .limit(4)
                .toList();
        try {
            for (Server target : targets) {
                Rig.catchUp(source, target.url());
            }
            List<String> start = Rig.binlogEnd(source);
            workload.run(source);
            source.execute("CREATE TABLE bench.finish (n INT)");
            double our = Rig.seconds(() -> Rig.catchUp(source, targets.get(0).url()));
            Rig.requireEqual(source, targets.get(0), "Tidewire");
            targets.get(0).close(); // so that its clean-up does not slow the others
            double their = 0;
            String cells = "|";
            // DM stops at a row image that lacks columns.
            if (Dm.isInstalled() && !workload.label().equals("minimal")) {
                try (Dm dm = new Dm(source)) {
                    their = Rig.seconds(() -> dm.catchUp(targets.get(1), start));
                }
                // DM does not apply cascades. Its time still shows what the logged rows cost it.
                String lack = Rig.differingTable(source, targets.get(1))
                        .map(table -> ", with other rows in " + table)
                        .orElse("");
                cells = String.format(Locale.ROOT, "%.1f%s | %.2f", their, lack, their / our);
            }
            targets.get(1).close();
            Benchmarks.print(
                    "| `%s`: %s | %.1f | %s | %s |",
                    workload.label(),
                    workload.title(),
                    our,
                    cells,
                    their / our < GOAL ? Ceiling.cells(source, targets.get(2), targets.get(3), our) : "|");
        } finally {
            targets.forEach(Server::close);
        }
    }
}
