package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.e2e.support.Stage;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.LiveMigration;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import io.tidewire.testkit.Transfers;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The rows, triggers and counters that a way back leaves on the source, and what it refuses. No proxy runs. */
class WayBackTest {
    private static final String[] TABLES = {
        "CREATE TABLE kinds (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20) CHARACTER SET latin1 UNIQUE, d DECIMAL(9,3), f FLOAT, b BIT(9), y YEAR,"
                + " e ENUM('a','b'), s SET('x','y'), j JSON, raw VARBINARY(9), t TIME(3), twice INT AS (LENGTH(raw) * 2) VIRTUAL,"
                + " at TIMESTAMP(2) NULL DEFAULT CURRENT_TIMESTAMP(2) ON UPDATE CURRENT_TIMESTAMP(2))",
        "CREATE TABLE child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES kinds (id) ON DELETE CASCADE)",
        "CREATE TABLE bare (n INT, v VARCHAR(9))",
        "CREATE TABLE words (w VARCHAR(20) PRIMARY KEY, n INT)",
        "CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY, what VARCHAR(9))",
        "INSERT INTO kinds (id, name, j) VALUES (1, 'one', '{\"k\": 1}'), (2, 'two', NULL), (3, 'gone', NULL)",
        "INSERT INTO child VALUES (1, 3), (2, 1)",
        "INSERT INTO bare VALUES (1, 'a'), (1, 'a'), (1, 'a'), (2, NULL), (3, 'c')",
        "INSERT INTO words VALUES ('apple', 1), ('Zebra', 2)",
        "CREATE TRIGGER second AFTER INSERT ON kinds FOR EACH ROW INSERT INTO audit (what) VALUES ('sécond')",
        "CREATE TRIGGER first AFTER INSERT ON kinds FOR EACH ROW PRECEDES second BEGIN INSERT INTO audit (what) VALUES ('first'); END"
    };

    private static Stage switched(ServerKind kind, String... tables) throws InterruptedException {
        Stage stage = new Stage(kind);
        stage.source.execute("GRANT SUPER ON *.* TO tidewire", "GRANT ALL ON tidewire.* TO tidewire");
        stage.live.execute(stage.source, tables);
        stage.live.follow();
        assertThat(stage.assertSwitches("--accept", "*")).contains("point the applications at the target now");
        return stage;
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL"})
    void everyKindOfChangeGoesBackAndNoTriggerFiresForIt(ServerKind kind) throws Exception {
        try (Stage stage = switched(kind, TABLES)) {
            LiveMigration live = stage.live;
            live.execute(
                    stage.target,
                    "INSERT INTO kinds (name, d, f, b, y, e, s, j, raw, t) VALUES ('é''\\\\', -1.5, 1.1, 300, 1999, 'b', 'x,y', '[1, \"é\"]', x'00ff27', '-01:02:03.4')",
                    "UPDATE kinds SET name = 'spare' WHERE id = 1",
                    "UPDATE kinds SET name = 'one' WHERE id = 2",
                    "UPDATE kinds SET name = 'two', at = '2001-02-03 04:05:06.78' WHERE id = 1",
                    "DELETE FROM kinds WHERE id = 3",
                    "INSERT INTO kinds (name) VALUES ('deleted')",
                    "SET @last = LAST_INSERT_ID()",
                    "INSERT INTO words VALUES ('last', @last)",
                    "DELETE FROM kinds WHERE id = @last",
                    "DELETE FROM bare WHERE n = 1 LIMIT 1",
                    "INSERT INTO bare VALUES (2, NULL), (4, '')",
                    "DELETE FROM bare WHERE n = 3",
                    "UPDATE words SET w = 'APPLE' WHERE w = 'apple'");
            if (kind == ServerKind.MYSQL) {
                stage.assertStays("SYSTEM_USER", "--back");
                assertThat(stage.source.rows("SHOW TRIGGERS FROM bank")).hasSize(2);
                stage.source.execute("SET GLOBAL super_read_only = OFF", "GRANT SYSTEM_USER ON *.* TO tidewire");
            }
            assertThat(stage.assertSwitches("--back")).contains("Start tidewire replicate");
            stage.assertEqualRows();
            assertThat(stage.source.rows("SELECT * FROM bank.audit")).isEmpty();

            live.follow();
            live.execute(stage.source, "INSERT INTO kinds (name) VALUES ('after')");
            assertThat(stage.source.rows("SELECT what FROM bank.audit ORDER BY id"))
                    .containsExactly(List.of("first"), List.of("sécond"));
            assertThat(
                            stage.source.value(
                                    "SELECT id > (SELECT n FROM bank.words WHERE w = 'last') FROM bank.kinds WHERE name = 'after'"))
                    .isEqualTo("1");
            Tidewire.await(
                    live.follow(),
                    () -> stage.target.rows("SELECT * FROM bank.audit").size() == 2);
            stage.assertEqualRows();
        }
    }

    @Test
    void whatTheSourceCannotTakeIsNamedAndTheTargetGoesOnServing() throws Exception {
        assumeTrue(Servers.isLocal(ServerKind.TIDB), () -> Servers.howToGet(ServerKind.TIDB));
        try (Stage stage = switched(
                ServerKind.MARIADB,
                "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9) CHARACTER SET latin1, n INT CHECK (n > 0), u VARCHAR(9) COLLATE utf8mb4_german2_ci UNIQUE)",
                "CREATE TRIGGER kept BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 1")) {
            Map<String, String> refusals = Map.of(
                    "(7, '李', 1, NULL)", "the row (id=7) of bank.t: it would store another value in s",
                    "(8, '', -1, NULL)", "the row (id=8) of bank.t: it answers with error 4025",
                    "(9, '', 1, 'ä'), (10, '', 1, 'ae')", "Duplicate entry");
            for (Map.Entry<String, String> refusal : refusals.entrySet()) {
                stage.live.execute(stage.target, "DELETE FROM t", "INSERT INTO t VALUES " + refusal.getKey());
                assertThat(stage.switchOver("--back").out())
                        .contains("NOT SWITCHED", refusal.getValue(), "stay on the target");
                assertThat(stage.source.rows("SHOW TRIGGERS FROM bank")).hasSize(1);
            }

            stage.live.execute(
                    stage.target,
                    "DELETE FROM t",
                    "ALTER TABLE t ADD added INT",
                    "CREATE TABLE fresh (id INT PRIMARY KEY)",
                    "INSERT INTO t (id, added) VALUES (1, 5)",
                    "INSERT INTO fresh VALUES (1)");
            assertThat(stage.assertStays("2 findings", "--back"))
                    .contains("column added is only on the target", "definition:bank.fresh");
            stage.assertStays("has other columns", "--back", "--accept", "definition");
            stage.live.execute(stage.source, "ALTER TABLE t ADD added INT", "CREATE TABLE fresh (id INT PRIMARY KEY)");
            stage.assertSwitches("--back");
            stage.live.execute(stage.source, "UPDATE t SET added = 6", "INSERT INTO fresh VALUES (2)");
            stage.live.follow();
            assertThat(stage.run("verify", "--include", "bank").out()).contains("Equal: 2 tables and views, 3 rows");
        }
    }

    @Test
    void itAlsoUndoesACutoverAndTakesALargeTableWithoutAKeyWhoseValuesPrintDifferently() throws Exception {
        try (Stage stage = new Stage(ServerKind.MYSQL)) {
            stage.live.execute(stage.source, Transfers.tables());
            stage.live.execute(
                    stage.source,
                    "CREATE TABLE log (n INT, j JSON, d DOUBLE) SELECT a.id * b.id n, JSON_OBJECT('b', a.id, 'aa', b.id) j, 1e20 d FROM account a, account b WHERE b.id <= 60");
            stage.live.follow();
            stage.source.execute("SET GLOBAL super_read_only = ON");
            assertThat(stage.run("cutover", "--accept", "*").out()).contains("\nSAFE");
            stage.live.execute(
                    stage.target,
                    "UPDATE log SET n = -n WHERE n % 100 = 0",
                    "INSERT INTO log VALUES (0, '{\"zz\": 1, \"y\": 2}', 1e-20)");

            stage.assertSwitches("--back");
            assertThat(stage.run("verify", "--include", "bank").out()).contains("Equal: 3 tables");
            try (Connection app = stage.live.connect(stage.source.port(), "")) {
                assertThat(app.createStatement().executeUpdate("DELETE FROM log WHERE n = 0"))
                        .isOne();
            }
        }
    }

    @Test
    void theLastRoundPassesOverATableOnlyIfTheOperatorVouchesForTheProxies() throws Exception {
        try (Stage stage = switched(
                ServerKind.MARIADB,
                "CREATE TABLE parent (id INT PRIMARY KEY)",
                "CREATE TABLE child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE)",
                "CREATE TABLE cold (id INT PRIMARY KEY)",
                "INSERT INTO parent SELECT seq FROM seq_1_to_5000",
                "INSERT INTO child SELECT seq, seq FROM seq_1_to_5000")) {
            int port = stage.live.addProxy();
            try (Connection app = stage.live.connect(port, "");
                    JavaProcess command = stage.startSwitch("--back", "--only-proxies-write", "--max-pause", "30s")) {
                for (int id = 1; command.alive() && !command.err().contains("Storing"); id++, Thread.sleep(10)) {
                    app.createStatement().execute("DELETE FROM parent WHERE id = " + id);
                }
                assertThat(command.waitFor()).as(command.out() + command.err()).isZero();
                assertThat(command.err()).contains("the last round, over 2 of 3 tables");
            }
            stage.live.follow();
            Tidewire.await(
                    stage.live.follow(),
                    () -> stage.source
                            .rows("SELECT COUNT(*) FROM bank.child")
                            .equals(stage.target.rows("SELECT COUNT(*) FROM bank.child")));
            stage.assertEqualRows();
        }
    }
}
