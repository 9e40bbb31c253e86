package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Stage;
import io.tidewire.e2e.support.Task;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.LiveMigration;
import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What a session keeps through a switch, what holds a switch up, and what a proxy does without the target. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class MovedSessionTest {
    private Stage stage;
    private LiveMigration live;
    private int port;

    @BeforeAll
    void start() throws InterruptedException {
        stage = new Stage(ServerKind.valueOf(System.getProperty("source", "MARIADB")));
        live = stage.live;
        live.execute(
                stage.source,
                "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v LONGTEXT)",
                // A lock on it blocks SET GLOBAL read_only.
                "CREATE TABLE locked (id INT PRIMARY KEY)");
        live.follow();
        port = live.addProxy();
    }

    @BeforeEach
    void returnToSource() throws InterruptedException {
        if (stage.isOnTarget()) {
            stage.assertSwitches("--back");
        }
        live.follow();
    }

    @AfterAll
    void stop() {
        Optional.ofNullable(stage).ifPresent(Stage::close);
    }

    private static String value(Connection connection, String query) throws SQLException {
        return Task.value(connection.createStatement(), query);
    }

    private void assertOn(Server server, Connection connection) throws SQLException {
        assertThat(value(connection, "SELECT @@port")).isEqualTo(String.valueOf(server.port()));
    }

    @Test
    void aSessionKeepsItsStateBothWays() throws Exception {
        try (Connection text = live.connect(port, "allowMultiQueries=true&useLocalSessionState=true");
                Connection binary = live.connect(port, "useServerPrepStmts=true&characterEncoding=UTF-8")) {
            Statement sql = text.createStatement();
            sql.execute(
                    "SET time_zone = '+05:30', SESSION sql_mode = CONCAT(@@sql_mode, ',PIPES_AS_CONCAT'), group_concat_max_len = 77; SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
            sql.execute("SET NAMES 'utf8mb4' COLLATE 'utf8mb4_unicode_520_ci'"); // which TiDB lacks
            sql.execute(
                    "SET @n = -7, @d = 1.50, @f = 2.5e0, @`odd name` = 'é''\\\\', @b = x'00ff', @nothing = NULL, timestamp = 5; SET timestamp = DEFAULT");
            sql.execute(
                    "SELECT @a.b := 3; PREPARE twice FROM 'SELECT ? * 2'; DO GET_LOCK('gone', 0); DO RELEASE_LOCK('gone')");
            PreparedStatement closed = binary.prepareStatement("SELECT 'closed'");
            PreparedStatement length = binary.prepareStatement("SELECT CONCAT(?, '李', LENGTH(?))");
            closed.close();
            length.setInt(1, 4);
            length.setString(2, "x");
            length.executeQuery();

            for (Server side : List.of(stage.target, stage.source)) {
                sql.execute("INSERT INTO t (v) VALUES ('a')");
                String id = value(text, "SELECT LAST_INSERT_ID()");
                sql.execute("UPDATE t SET v = CONCAT(v, 'b') WHERE id = " + id);
                stage.assertSwitches(side.equals(stage.source) ? new String[] {"--back"} : new String[0]);

                assertThat(value(text, "SELECT CONCAT(ROW_COUNT(), '/', LAST_INSERT_ID(), '/', DATABASE())"))
                        .isEqualTo("1/" + id + "/bank");
                assertOn(side, text);
                assertThat(value(
                                text,
                                "SELECT @@time_zone || ' ' || @@group_concat_max_len || ' ' || (UNIX_TIMESTAMP() > 5)"))
                        .isEqualTo("+05:30 77 1");
                assertThat(value(
                                text,
                                side.kind() == ServerKind.MARIADB
                                        ? "SELECT @@tx_isolation"
                                        : "SELECT @@transaction_isolation"))
                        .isEqualTo("READ-COMMITTED");
                assertThat(
                                value(
                                        text,
                                        "SELECT CONCAT_WS(' ', @n + 1, @d, @f * 2, @`odd name`, HEX(@b), @nothing IS NULL, @a.b)"))
                        .isEqualTo("-6 1.50 5 é'\\ 00FF 1 3");
                assertThat(value(text, "EXECUTE twice USING @n")).isEqualTo("-14");
                assertThat(sql.execute("DO 1; DO 2")).isFalse();

                // The driver sends the parameters' types only once.
                length.setString(2, "x".repeat(3 << 20));
                try (ResultSet row = length.executeQuery();
                        PreparedStatement added = binary.prepareStatement("SELECT 'new'");
                        ResultSet other = added.executeQuery()) {
                    assertThat(row.next() && other.next()).isTrue();
                    assertThat(row.getString(1) + other.getString(1)).isEqualTo("4李" + (3 << 20) + "new");
                }
                assertOn(side, binary);

                Statement slow = binary.createStatement();
                slow.setQueryTimeout(1);
                assertThatThrownBy(() -> slow.execute("SELECT SLEEP(600)"))
                        .as("a KILL by the id of the first login")
                        .isInstanceOf(SQLTimeoutException.class);
            }
            text.unwrap(com.mysql.cj.jdbc.JdbcConnection.class).changeUser("app", LiveMigration.APP_PASSWORD);
            assertThat(value(text, "SELECT @n IS NULL")).isEqualTo("1");
        }
    }

    @Test
    void sessionsThatCannotMoveAreNamedBeforehandAndClosedOnlyIfAccepted() throws Exception {
        live.execute(
                stage.source,
                "INSERT INTO t (v) VALUES ('a'), ('b')",
                "CREATE USER lone IDENTIFIED BY 'pw'",
                "GRANT SELECT ON bank.* TO lone");
        try (Connection temporary = live.connect(port, "");
                Connection locker = live.connect(port, "");
                Connection loser = live.connect(port, "");
                Connection cursor = live.connect(port, "useCursorFetch=true&defaultFetchSize=1");
                Connection lone = live.connect(port, "user=lone&password=pw")) {
            temporary.createStatement().execute("CREATE TEMPORARY TABLE scratch (n INT)");
            assertThat(value(locker, "SELECT GET_LOCK('job', 0)") + value(loser, "SELECT GET_LOCK('job', 0)"))
                    .isEqualTo("10");
            assertThat(cursor.prepareStatement("SELECT id FROM t")
                            .executeQuery()
                            .next())
                    .isTrue();

            assertThat(stage.assertStays("4 findings"))
                    .contains(
                            "session:temporary-table",
                            "session:lock",
                            "session:cursor",
                            "of user lone",
                            "the login fails with error 1045");
            assertOn(stage.source, lone);

            temporary.createStatement().execute("DROP TABLE scratch");
            stage.assertSwitches("--accept", "session:lock", "--accept", "session:cursor", "--accept", "session:login");
            assertOn(stage.target, temporary);
            assertOn(stage.target, loser);
            assertThatThrownBy(() -> value(locker, "SELECT 1")).isInstanceOf(SQLException.class);
            assertThat(live.proxy(port).err()).contains("holds a named lock, so it could not move");
        }
    }

    @Test
    void aPauseThatCannotFinishIsUndoneAndNamesWhatWasInTheWay() throws Exception {
        try (Connection waiting = live.connect(port, "");
                Connection direct = live.connect(stage.source.port(), "")) {

            try (JavaProcess command = stage.startSwitch("--max-pause", "700ms")) {
                LiveMigration.awaitLog(command, "Raising");
                direct.createStatement().execute("LOCK TABLES locked WRITE");
                LiveMigration.awaitLog(command, "Pausing");
                Thread.sleep(100);
                waiting.createStatement().execute("INSERT INTO t (v) VALUES ('held')");
                assertThat(command.waitFor()).isEqualTo(1);
                assertThat(command.out())
                        .contains("being made read-only", "--max-pause of 700 ms", "stay on the source");
            }
            direct.createStatement().execute("UNLOCK TABLES");
            assertOn(stage.source, waiting);

            waiting.setAutoCommit(false);
            assertThatThrownBy(() -> waiting.createStatement().execute("INSERT INTO locked VALUES (1), (1)"))
                    .hasMessageContaining("Duplicate");
            assertThat(stage.assertStays("has an open transaction")).contains("of user app");
            waiting.commit();
        }
        live.connect(stage.source.port(), "").close();
    }

    @Test
    void theProxyUndoesTheSwitchOfACommandThatHasFrozenWithTheSourceFenced() throws Exception {
        try (Connection app = live.connect(port, "");
                Connection direct = live.connect(stage.source.port(), "");
                JavaProcess command = stage.startSwitch("--max-pause", "2s")) {
            LiveMigration.awaitLog(command, "Raising");
            direct.createStatement().execute("LOCK TABLES locked WRITE");
            LiveMigration.awaitLog(command, "Fencing");
            Thread.sleep(300);
            Programs.signal(command.pid(), "STOP");
            direct.createStatement().execute("UNLOCK TABLES");

            app.createStatement().execute("INSERT INTO t (v) VALUES ('held')");
            assertOn(stage.source, app);
            Programs.signal(command.pid(), "CONT");
            assertThat(command.waitFor()).isEqualTo(1);
            direct.createStatement().execute("INSERT INTO t (v) VALUES ('unfenced')");
        }
    }

    @Test
    void applicationsOnTheSourceOutliveTheTargetAndTheReplicator() throws Exception {
        try (Connection before = live.connect(port, "")) {
            live.follow().close();
            stage.target.signal("STOP");
            try {
                Thread.sleep(7_000); // longer than a lease
                before.createStatement().execute("INSERT INTO t (v) VALUES ('still')");
                try (Connection after = live.connect(port, "")) {
                    assertOn(stage.source, after);
                }
            } finally {
                stage.target.signal("CONT");
            }
        }
    }

    @Test
    void aSourceThatServesOtherDatabasesIsFencedOnlyOnRequest() throws Exception {
        stage.source.execute(
                "CREATE DATABASE wiki", "CREATE TABLE wiki.page (id INT PRIMARY KEY)", "GRANT ALL ON wiki.* TO app");
        try {
            assertThat(stage.assertStays("source-writable:shared")).contains("it also serves wiki", "--fence-all");
            stage.assertSwitches("--accept", "source-writable:shared");
            try (Connection direct = live.connect(stage.source.port(), "")) {
                direct.createStatement().execute("INSERT INTO wiki.page VALUES (1)");
                direct.createStatement().execute("INSERT INTO t (v) VALUES ('stray')");
            }
            assertThat(stage.assertStays("source-changed", "--back")).contains("such as to bank.t");
            stage.assertSwitches("--back", "--accept", "source-changed");
        } finally {
            stage.source.execute("DROP DATABASE wiki");
        }
    }
}
