package io.tidewire.benchmarks;

import com.zaxxer.hikari.HikariDataSource;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.LiveMigration;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import io.tidewire.testkit.Transfers;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The pause of a switch and of the way back, under money transfers through two proxies, beside a table that nobody writes. */
final class SwitchPause {
    private static final int RATE = 1_000;
    private static final int CLIENTS = 8;
    private static final int ROWS_A_STATEMENT = 100_000;

    private final LiveMigration live;
    private final Transfers transfers = new Transfers();

    private SwitchPause(LiveMigration live) {
        this.live = live;
    }

    /** {@code arguments} are a kind of source, and millions of rows. */
    static void run(List<String> arguments) throws Exception {
        ServerKind kind = arguments.contains("mysql") ? ServerKind.MYSQL : ServerKind.MARIADB;
        List<Integer> sizes = arguments.stream()
                .filter(word -> word.matches("\\d{1,4}"))
                .map(Integer::valueOf)
                .toList();
        Benchmarks.print(
                "| Source | Million rows | Command | Transfers a second before | Pause in ms | Slowest transfer in ms |%n|---|---|---|---|---|---|");
        for (int millions : sizes.isEmpty() ? List.of(1, 10) : sizes) {
            try (Server source = Rig.source(kind);
                    Server target = Servers.start(ServerKind.TIDB, "UTC");
                    LiveMigration live =
                            new LiveMigration(source, target, "bench", line -> Rig.tidewire(List.of(), line))) {
                new SwitchPause(live).measure(millions);
            }
        }
    }

    private void measure(int millions) throws Exception {
        live.execute(live.source, Transfers.tables());
        live.execute(
                live.source,
                "CREATE TABLE history (id BIGINT AUTO_INCREMENT PRIMARY KEY, account INT NOT NULL, note CHAR(32) NOT NULL)");
        for (int rows = 0; rows < millions * 1_000_000; rows += ROWS_A_STATEMENT) {
            live.execute(
                    live.source,
                    "SET sql_log_bin = 0",
                    "INSERT INTO history (account, note) SELECT a.id, MD5(RAND()) FROM account a, account b WHERE b.id <= "
                            + ROWS_A_STATEMENT / Transfers.ACCOUNTS);
        }
        live.follow();
        while (!live.target.rows("SELECT 1 FROM tidewire.analysis").isEmpty()) {
            Thread.sleep(200);
        }
        try (HikariDataSource one = pool(live.addProxy());
                HikariDataSource other = pool(live.addProxy());
                transfers) {
            List.of(one, other).forEach(pool -> transfers.add(pool::getConnection, CLIENTS, RATE / 2));
            Thread.sleep(10_000);
            time(millions);
            time(millions, "--back", "--only-proxies-write");
            live.follow();
            time(millions);
            time(millions, "--back");
        }
        List<String> faults = transfers.faultsOn(live.source, live.database);
        if (!faults.isEmpty() || !transfers.failures().isEmpty()) {
            throw new IllegalStateException("transfers have gone wrong: " + faults + transfers.failures());
        }
    }

    private HikariDataSource pool(int port) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(live.jdbcUrl(port, "useServerPrepStmts=true&cachePrepStmts=true&useLocalSessionState=true"));
        pool.setMaximumPoolSize(CLIENTS);
        pool.setAutoCommit(false);
        return pool;
    }

    private void time(int millions, String... options) throws InterruptedException {
        try (JavaProcess command = live.start(
                "switch",
                Stream.concat(Stream.of("--accept", "setting", "--max-pause", "10m"), Stream.of(options))
                        .toArray(String[]::new))) {
            // The rate and the slowest transfer count from the last step before the pause, so that they are not the
            // comparison's.
            LiveMigration.awaitLog(command, options.length == 0 ? "Raising" : "Round 1");
            long before = transfers.count();
            long started = System.nanoTime();
            LiveMigration.awaitLog(command, "Pausing");
            double rate = (transfers.count() - before) * 1e9 / (System.nanoTime() - started);
            transfers.takeLongest();
            command.waitFor();
            Thread.sleep(3_000);
            Matcher pause = Pattern.compile("the pause took (\\d+)").matcher(command.out());
            if (!pause.find()) {
                throw new IllegalStateException("the switch has failed: " + command.out() + command.err());
            }
            Benchmarks.print(
                    "| %s | %d | `%s` | %,.0f | %,d | %,d |",
                    live.source.kind(),
                    millions,
                    ("switch " + String.join(" ", options)).strip(),
                    rate,
                    Long.parseLong(pause.group(1)),
                    transfers.takeLongest().toMillis());
        }
    }
}
