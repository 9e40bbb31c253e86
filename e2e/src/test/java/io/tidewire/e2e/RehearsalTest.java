package io.tidewire.e2e;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.tidewire.e2e.support.Stage;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.LiveMigration;
import io.tidewire.testkit.Programs;
import io.tidewire.testkit.ServerKind;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.Statement;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RehearsalTest {
    private static List<JsonNode> shapes(Stage stage) throws InterruptedException {
        return stage.run("rehearsal", "--json").json();
    }

    private static Map<String, String> verdicts(Stage stage) {
        return stage
                .target
                .rows("SELECT shape, CONCAT(error, difference) FROM tidewire.rehearsal WHERE errors + differences > 0")
                .stream()
                .collect(toMap(row -> row.get(0), row -> row.get(1)));
    }

    @Test
    void itFindsWhatDiffersAndBlamesNeitherLagNorTheClockNorAnOpenOrder() throws Exception {
        try (Stage stage = new Stage(ServerKind.MARIADB)) {
            LiveMigration live = stage.live;
            live.execute(
                    stage.source,
                    "CREATE TABLE t (id INT PRIMARY KEY, n INT, secret VARCHAR(20), at DATETIME(3), f DOUBLE, KEY (n))",
                    "INSERT INTO t SELECT seq, seq % 3, 'hunter2', '2020-01-01', seq / 7 FROM seq_1_to_50",
                    "CREATE TABLE off (id INT PRIMARY KEY, v VARCHAR(20))",
                    "INSERT INTO off VALUES (1, 'hunter2')",
                    "CREATE TABLE excluded (id INT PRIMARY KEY)",
                    "CREATE TABLE ties (a INT, b INT)",
                    "INSERT INTO ties VALUES (1, 1), (1, 2), (1, 3)");
            live.follow("--exclude", "bank.excluded");
            live.execute(
                    stage.target,
                    "UPDATE off SET v = 'other'",
                    "DELETE FROM ties",
                    "INSERT INTO ties VALUES (1, 3), (1, 2), (1, 1)");
            int port = live.addProxy("--mirror");
            try (Connection text = live.connect(port, "");
                    Connection binary = live.connect(port, "useServerPrepStmts=true")) {
                Statement sql = text.createStatement();
                sql.execute("SET time_zone = '+03:00'");
                Map<String, String> expected = Map.of(
                        "SELECT v FROM off WHERE id = ?", "column 1 has other values",
                        "SELECT id, v FROM off WHERE v <> ?", "column 2 has other values",
                        "DELETE FROM excluded WHERE id IN (?)", "error 1146: Table 'excluded' doesn't exist");
                for (int round = 0;
                        round < 200 || !verdicts(stage).keySet().containsAll(expected.keySet());
                        round++, Thread.sleep(15)) {
                    sql.execute("UPDATE t SET n = n + 1, f = f + 0.1 WHERE id = 1 + " + round % 2);
                    sql.execute("SELECT n FROM t WHERE id = 1");
                    sql.execute("SELECT NOW(6), RAND(), id FROM t WHERE secret = 'hunter2' AND id = 9");
                    sql.execute("SELECT FROM_UNIXTIME(86400), SUM(f) FROM t WHERE id > 2");
                    sql.execute("SELECT * FROM ties");
                    sql.execute("SELECT b FROM ties LIMIT 1");
                    sql.execute("SELECT b FROM ties ORDER BY a");
                    sql.execute("SELECT v FROM off WHERE id = 1");
                    sql.execute("DELETE FROM excluded WHERE id IN (" + round + ", -5)");
                    for (String query : List.of(
                            "SELECT * FROM t WHERE secret <> ? AND id > 2", "SELECT id, v FROM off WHERE v <> ?")) {
                        try (PreparedStatement prepared = binary.prepareStatement(query)) {
                            prepared.setString(1, "hunter3");
                            prepared.execute();
                        }
                    }
                }
                assertThat(verdicts(stage)).isEqualTo(expected);
            }
            assertThat(stage.source.value("SELECT SUM(n) FROM bank.t WHERE id > 2"))
                    .isEqualTo(stage.target.value("SELECT SUM(n) FROM bank.t WHERE id > 2"));
            assertThat(shapes(stage).subList(0, 3))
                    .allMatch(shape -> shape.path("errors").asLong()
                                    + shape.path("differences").asLong()
                            > 0);
            assertThat(shapes(stage))
                    .filteredOn(shape -> shape.path("shape").asText().equals("SELECT * FROM ties"))
                    .singleElement()
                    .matches(shape -> shape.path("targetMicros").asLong() > 0
                            && shape.path("sourceMicros").asLong() > 0);
            Tidewire.Result report = stage.run("rehearsal");
            assertThat(report.exitCode()).isEqualTo(1);
            assertThat(report.out()).contains("1 fail on the target, and 2 give another result");
            assertThat(stage.target.rows("SELECT * FROM tidewire.rehearsal")
                            + live.proxy(port).err())
                    .doesNotContain("hunter", LiveMigration.APP_PASSWORD, " ERROR ");

            live.execute(stage.target, "UPDATE off SET v = 'hunter2'");
            stage.assertStays("3 findings");
            stage.run("rehearsal", "--reset");
            stage.assertSwitches();
        }
    }

    @Test
    void aMissingAccountIsOneFindingAndACureIsSeenWithoutARestart() throws Exception {
        try (Stage stage = new Stage(ServerKind.MARIADB, ServerKind.TIDB)) {
            LiveMigration live = stage.live;
            live.execute(stage.source, "CREATE TABLE t (id INT PRIMARY KEY) SELECT seq id FROM seq_1_to_9");
            live.follow();
            stage.target.execute("ALTER USER app IDENTIFIED BY 'another'");
            try (Connection app = live.connect(live.addProxy("--mirror"), "")) {
                Map<String, String> cures = new LinkedHashMap<>();
                cures.put(
                        "the login fails with error 1045",
                        "ALTER USER app IDENTIFIED BY '" + LiveMigration.APP_PASSWORD + "'");
                cures.put("error 1235", "SET GLOBAL tidb_enable_noop_functions = ON");
                cures.put("FOUND_ROWS() gives another count", "DO 0");
                for (Map.Entry<String, String> cure : cures.entrySet()) {
                    while (verdicts(stage).isEmpty()) {
                        app.createStatement().execute("SELECT SQL_CALC_FOUND_ROWS id FROM t ORDER BY id LIMIT 2");
                        app.createStatement().execute("SELECT COUNT(*) FROM t");
                        Thread.sleep(100);
                    }
                    assertThat(verdicts(stage).values())
                            .singleElement()
                            .asString()
                            .startsWith(cure.getKey());
                    stage.target.execute(cure.getValue());
                    Thread.sleep(1_500); // What the proxy had found by then is stored.
                    stage.run("rehearsal", "--reset");
                }
            }
        }
    }

    @Test
    void sysbenchShowsNothingUnderWriteLoad() throws Exception {
        assumeTrue(Programs.find("sysbench").isPresent(), "sysbench is not installed.");
        try (Stage stage = new Stage(ServerKind.valueOf(System.getProperty("source", "MARIADB")))) {
            String common =
                    "sysbench oltp_read_write --table-size=1000 --mysql-host=127.0.0.1 --mysql-db=bank --mysql-user=app --mysql-password="
                            + LiveMigration.APP_PASSWORD + " --mysql-port=";
            Programs.run(new ProcessBuilder((common + stage.source.port() + " prepare").split(" ")));
            stage.live.follow();
            int port = stage.live.addProxy("--mirror");
            for (String mode : List.of("auto", "disable")) {
                Programs.run(new ProcessBuilder((common + port + " --db-ps-mode=" + mode
                                + " --threads=2 --rate=50 --time=" + Integer.getInteger("seconds", 3) + " run")
                        .split(" ")));
            }
            Thread.sleep(2_000);
            Tidewire.Result report = stage.run("rehearsal");
            System.out.print(report.out());
            assertThat(report.out())
                    .contains("0 fail on the target, and 0 give another result", "SELECT DISTINCT c FROM sbtest1");
        }
    }
}
