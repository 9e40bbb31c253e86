package io.tidewire.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariDataSource;
import io.tidewire.e2e.support.Stage;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.Clients;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.LiveMigration;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Transfers;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.LongStream;
import javax.sql.DataSource;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Money transfers from every kind of client go through two proxies, to the target and back. -Drate=N sets their total. */
class SwitchUnderLoadTest {
    private static final Path CLIENTS = Path.of("src/test/clients").toAbsolutePath();
    private static final int RATE = Integer.getInteger("rate", 140);
    private static final String SERVER_PREPARES = "useServerPrepStmts=true&cachePrepStmts=true";

    /** A client in another language, whose tokens count up from {@code firstToken}. */
    private record Script(String name, Process process, long firstToken) {
        void finish(Transfers transfers) throws Exception {
            process.getOutputStream().close();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
            assertThat(process.waitFor()).as(name + ": " + output).isZero();
            assertThat(output).matches("[1-9]\\d* \\d+");
            LongStream.range(0, Long.parseLong(output.split(" ")[0]))
                    .forEach(i -> transfers.acknowledge(firstToken + i));
            System.out.println(name + ": transfers, and the ms of the slowest: " + output);
        }
    }

    private static List<Script> startScripts(int[] ports, int round) throws IOException {
        Map<String, Optional<List<String>>> programs = new TreeMap<>(Map.of(
                "Go",
                        Clients.go(CLIENTS.resolve("go"), "go.mod", ".", Path.of("target/transfer"))
                                .map(List::of),
                "PyMySQL", Clients.python().map(python -> List.of(python, CLIENTS + "/transfer.py")),
                "mysql2", Clients.node().map(node -> List.of(node, CLIENTS + "/transfer.js"))));
        List<Script> scripts = new ArrayList<>();
        for (Map.Entry<String, Optional<List<String>>> program : programs.entrySet()) {
            if (program.getValue().isEmpty()) {
                System.out.println("Without " + program.getKey() + ", which is not installed");
                continue;
            }
            long first = (10L * round + scripts.size() + 1) << 32;
            List<String> line = new ArrayList<>(program.getValue().get());
            line.addAll(List.of(
                    String.valueOf(ports[scripts.size() % 2]),
                    LiveMigration.APP_PASSWORD,
                    "bank",
                    String.valueOf(first),
                    String.valueOf(RATE / 20)));
            scripts.add(new Script(
                    program.getKey(),
                    new ProcessBuilder(line).redirectErrorStream(true).start(),
                    first));
        }
        return scripts;
    }

    private static DruidDataSource druid(String url) {
        DruidDataSource pool = new DruidDataSource();
        pool.setUrl(url);
        pool.setMaxActive(4);
        pool.setValidationQuery("SELECT 1");
        return pool;
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL"})
    void noStatementFailsAndEachCommitIsThereOnce(ServerKind kind) throws Exception {
        try (Stage stage = new Stage(kind)) {
            LiveMigration live = stage.live;
            live.execute(stage.source, Transfers.tables());
            // TiDB takes a direct caching_sha2_password login only over TLS.
            stage.target.execute(
                    "CREATE USER direct IDENTIFIED BY '" + LiveMigration.APP_PASSWORD + "'",
                    "GRANT ALL ON bank.* TO direct");
            JavaProcess replicator = live.follow();
            int[] ports = {live.addProxy(), live.addProxy()};
            Transfers transfers = new Transfers();
            try (HikariDataSource plain = Stage.hikari(live.jdbcUrl(ports[0], ""), 4);
                    HikariDataSource prepared = Stage.hikari(live.jdbcUrl(ports[1], SERVER_PREPARES), 4);
                    DruidDataSource druid = druid(live.jdbcUrl(ports[1], ""));
                    DruidDataSource preparedDruid = druid(live.jdbcUrl(ports[0], SERVER_PREPARES));
                    transfers) {
                List.<DataSource>of(plain, prepared, druid, preparedDruid)
                        .forEach(pool -> transfers.add(pool::getConnection, 4, RATE * 17 / 80));
                switchUnderLoad(stage, transfers, ports, 0);
                assertThat(replicator.waitFor()).isEqualTo(2);
                assertThatThrownBy(() -> write(live, stage.source, "app")).hasMessageMatching(".*(read.only|locked).*");

                // Sessions that have logged in to the target go back too.
                plain.getHikariPoolMXBean().softEvictConnections();
                switchUnderLoad(stage, transfers, ports, 1, "--back");
                assertThatThrownBy(() -> write(live, stage.target, "direct"))
                        .hasMessageMatching(".*(read.only|locked).*");
                live.follow();
                switchUnderLoad(stage, transfers, ports, 2);
                stage.assertSwitches("--back");
            }
            assertThat(transfers.failures()).isEmpty();
            assertThat(transfers.faultsOn(stage.source, "bank")).isEmpty();
            live.follow();
            assertThat(stage.run("verify", "--include", "bank").out()).contains("Equal: 2 tables");
            Tidewire.await(
                    live.follow(),
                    () -> transfers.faultsOn(stage.target, "bank").isEmpty());
            stage.assertEqualRows();
        }
    }

    private static void switchUnderLoad(Stage stage, Transfers transfers, int[] ports, int round, String... options)
            throws Exception {
        List<Script> scripts = startScripts(ports, round);
        try {
            Thread.sleep(RATE * 5L);
            transfers.takeLongest();
            long before = transfers.count();
            long started = System.nanoTime();
            String verdict = stage.assertSwitches(options);
            Thread.sleep(1_000);
            System.out.println(verdict + " The slowest JDBC transfer took "
                    + transfers.takeLongest().toMillis() + " ms.");
            for (Script script : scripts) {
                script.finish(transfers);
            }
            System.out.println("About " + (transfers.count() - before) * 1_000_000_000 / (System.nanoTime() - started)
                    + " transfers a second");
            assertThat(verdict).contains("2 proxies serve");
            assertThat(transfers.failures()).isEmpty();
            assertThat(transfers.count()).isGreaterThan(before);
        } finally {
            scripts.forEach(script -> script.process().destroyForcibly());
        }
    }

    private static void write(LiveMigration live, Server server, String user) throws SQLException {
        try (Connection direct =
                DriverManager.getConnection(live.jdbcUrl(server.port(), "").replace("user=app", "user=" + user))) {
            direct.createStatement().execute("UPDATE account SET balance = balance + 1 WHERE id = 1");
        }
    }
}
