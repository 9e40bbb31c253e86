package io.tidewire.benchmarks;

import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.util.List;

/** Catching up into TiDB, beside DM where that is installed. Each runs alone, on a new server. */
final class TidbSpeed {
    private TidbSpeed() {}

    static void run(List<Backlog> workloads) throws Exception {
        if (!Dm.isInstalled()) {
            Benchmarks.print("DM is skipped: put dm-master, dm-worker and dmctl on the PATH.");
        }
        Benchmarks.print("| Workload | Tidewire, seconds | DM | Ratio |%n|---|---|---|---|");
        for (Backlog workload : workloads) {
            if (!workload.equals(Workload.FAR)) {
                compare(workload);
            }
        }
    }

    @SuppressWarnings("try") // our server is closed early, so that its clean-up does not slow DM
    private static void compare(Backlog workload) throws Exception {
        boolean fromMysql = workload instanceof Application && Servers.available(ServerKind.MYSQL);
        try (Server source = Rig.source(fromMysql ? ServerKind.MYSQL : ServerKind.MARIADB);
                Server ours = Servers.start(ServerKind.TIDB, "UTC");
                Server theirs = Dm.isInstalled() ? Servers.start(ServerKind.TIDB, "UTC") : null) {
            workload.prepare(source);
            Rig.catchUp(source, ours.url());
            if (theirs != null) {
                Rig.catchUp(source, theirs.url());
            }
            List<String> start = source.rows("SHOW BINARY LOGS").stream()
                    .reduce((earlier, later) -> later)
                    .orElseThrow();
            workload.run(source);
            source.execute("CREATE TABLE bench.finish (n INT)");
            double our = Rig.seconds(() -> Rig.catchUp(source, ours.url()));
            Rig.requireEqual(source, ours, "Tidewire");
            ours.close();
            String row = "| `%s`: %s | %.1f |";
            if (theirs == null) {
                Benchmarks.print(row + " | |", workload.label(), workload.title(), our);
                return;
            }
            try (Dm dm = new Dm(source)) {
                double their = Rig.seconds(() -> dm.catchUp(theirs, start));
                // DM does not apply cascades. Its time still shows what the logged rows cost it.
                String lack = Rig.differingTable(source, theirs)
                        .map(table -> ", with other rows in " + table)
                        .orElse("");
                Benchmarks.print(
                        row + " %.1f%s | %.2f |", workload.label(), workload.title(), our, their, lack, their / our);
            }
        }
    }
}
