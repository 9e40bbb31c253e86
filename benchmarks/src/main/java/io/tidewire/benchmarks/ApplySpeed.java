package io.tidewire.benchmarks;

import io.tidewire.testkit.Server;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Catching up on a backlog, beside MariaDB's own replica. Each contender gets a target of its own that has
 * the tables as they were before the backlog, and runs alone.
 */
final class ApplySpeed {
    /** Below this ratio, the {@link Ceiling} is measured too. */
    private static final double GOAL = 2;

    private ApplySpeed() {}

    static void run(List<Backlog> workloads) throws Exception {
        Benchmarks.print(
                "| Workload | Tidewire, seconds | Native replica: serial, 16 optimistic threads | Ratio | Ready-made SQL | Share of it |%n|---|---|---|---|---|---|");
        for (Backlog workload : workloads) {
            try (Server source = Rig.source()) {
                compare(source, workload);
            }
        }
    }

    private static void compare(Server source, Backlog workload) throws Exception {
        workload.prepare(source);
        List<Server> targets = Stream.generate(Rig::target).limit(5).toList();
        try {
            Rig.catchUp(source, targets.get(0).url());
            Rig.catchUp(source, targets.get(4).url());
            for (Server target : targets.subList(1, 4)) {
                Rig.dumpInto(source, target);
            }
            List<String> start = source.rows("SHOW MASTER STATUS").get(0);
            workload.run(source);
            source.execute("CREATE TABLE bench.finish (n INT)");

            List<Double> times = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                Server target = targets.get(i);
                int threads = i == 1 ? 0 : 16;
                Rig.settle(source);
                double seconds = i == 0 ? ours(source, target, workload) : replica(source, target, start, threads);
                Rig.requireEqual(source, target, i == 0 ? "Tidewire" : "A peer");
                target.close();
                times.add(seconds);
            }
            double ratio = Math.min(times.get(1), times.get(2)) / times.get(0);
            Benchmarks.print(
                    "| `%s`: %s | %.1f | %.1f, %.1f | %.2f | %s |",
                    workload.label(),
                    workload.title(),
                    times.get(0),
                    times.get(1),
                    times.get(2),
                    ratio,
                    ratio < GOAL ? Ceiling.cells(source, targets.get(4), targets.get(3), times.get(0)) : "|");
        } finally {
            targets.forEach(Server::close);
        }
    }

    private static double ours(Server source, Server target, Backlog workload) throws Exception {
        try (Distance distance = new Distance()) {
            String url = workload.equals(Workload.FAR) ? distance.serve(target) : target.url();
            return Rig.seconds(() -> Rig.catchUp(source, url));
        }
    }

    /** It applies inside the target, so no distance slows it. */
    private static double replica(Server source, Server target, List<String> start, int threads) throws Exception {
        String end = source.value("SELECT @@gtid_binlog_pos");
        target.execute(
                "SET GLOBAL slave_parallel_mode = optimistic, GLOBAL slave_parallel_threads = " + threads
                        + ", GLOBAL slave_parallel_max_queued = 4194304",
                "SET GLOBAL gtid_slave_pos = '"
                        + source.value("SELECT BINLOG_GTID_POS('" + start.get(0) + "', " + start.get(1) + ")") + "'",
                "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = " + source.port()
                        + ", MASTER_USER = 'root', MASTER_PASSWORD = '" + source.password()
                        + "', MASTER_USE_GTID = slave_pos");
        return Rig.seconds(() -> target.execute("START SLAVE", "DO MASTER_GTID_WAIT('" + end + "', 3600)"));
    }
}
