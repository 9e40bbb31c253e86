package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Server;
import java.sql.Connection;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** check, status, skip-ddl and replace-ddl, as an operator runs them. */
class OperatorTest {

    @Test
    void checkListsEveryProblemOfSettingsAndPrivileges() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newDirectTask()) {
            task.onSource("CREATE TABLE t (n INT) ENGINE=MyISAM;\nCREATE TABLE old (n INT) WITH SYSTEM VERSIONING;");
            task.target.execute("CREATE DATABASE " + task.database);
            task.onTarget("CREATE TABLE t AS SELECT 1 n;");
            for (Server server : List.of(task.source, task.target)) {
                server.execute(
                        "CREATE USER " + task.database + " IDENTIFIED BY 's3cret'",
                        "GRANT SELECT, INSERT ON *.* TO " + task.database);
            }
            UnaryOperator<String> weak = url -> url.replaceFirst("root:.*@", task.database + ":s3cret@");
            task.source.execute("SET GLOBAL binlog_format = MIXED, GLOBAL binlog_expire_logs_seconds = 3600");
            Tidewire.Result result;
            try {
                result = task.check(weak.apply(task.source.url()), weak.apply(task.targetUrl));
            } finally {
                task.source.execute("SET GLOBAL binlog_format = ROW, GLOBAL binlog_expire_logs_seconds = 0");
            }
            assertThat(result.out())
                    .as(result.err())
                    .contains(
                            "binlog_format=MIXED",
                            "REPLICATION CLIENT",
                            "REPLICATION SLAVE",
                            "LOCK TABLES",
                            "lacks UPDATE, DELETE",
                            "system-versioned",
                            "is not empty",
                            "retention is only 3600 s",
                            "Not ready: 7 problems.")
                    .doesNotContain("s3cret");
            assertThat(result.exitCode()).isEqualTo(1);
        }
    }

    @Test
    void checkListsWhatTidbCannotHoldAndWhatItHoldsOtherwise() throws Exception {
        try (Task task = Route.MARIADB_TO_TIDB.newTask()) {
            task.onSource("""
                    CREATE TABLE fine (v VARCHAR(5) CHARSET latin1, x TEXT DEFAULT 'x', FULLTEXT words (x));
                    CREATE TABLE geo (g POINT);
                    CREATE TABLE long_key (x TEXT, UNIQUE (x));
                    CREATE TABLE bad_row (id INT PRIMARY KEY, b LONGBLOB);
                    INSERT INTO bad_row VALUES (1, ''), (2, REPEAT('x', 7000000));
                    CREATE TABLE bad_zero (f FLOAT);
                    INSERT INTO bad_zero VALUES (-1e-300);
                    CREATE TABLE bad_case (n INT);
                    CREATE TABLE bad_CASE (n INT);
                    """);
            Tidewire.Result result = task.check(task.source.url(), task.targetUrl);
            assertThat(result.out().replace(task.database + ".", ""))
                    .contains(
                            "collation:fine.v: latin1_swedish_ci",
                            "fulltext:fine.words",
                            "default:fine.x",
                            "spatial:geo.g",
                            "unique-key:long_key.x")
                    .contains(
                            "--exclude 'bad_row'",
                            "the row (id=2) is above",
                            "holds -0",
                            "only in letter case",
                            "Not ready: 3 problems.");
            assertThat(result.exitCode()).isEqualTo(1);
            assertThatThrownBy(task::catchUp)
                    .hasMessageContainingAll("2 problems stop the task", "bad_case", "bad_row");
            assertThat(task.target.rows("SHOW DATABASES LIKE '" + task.database + "'"))
                    .isEmpty();

            task.onSource("DROP TABLE bad_row, bad_zero, bad_case;");
            assertThat(task.check(task.source.url(), task.targetUrl).exitCode()).isZero();
            task.catchUp();
            assertThat(task.order("status").out())
                    .contains("fine: the default of x, the index words", "change: fulltext (1)");
        }
    }

    @Test
    void checkFindsThatATasksPlaceIsPurged() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource("CREATE TABLE t AS SELECT 1 n;");
            task.catchUp();
            assertThat(task.check(task.source.url(), task.targetUrl).out()).contains("\nReady");
            task.onSource("DELETE FROM t;");
            task.purgeBinlog();
            assertThat(task.check(task.source.url(), task.targetUrl).out()).contains("purged", "Not ready: 1 problem.");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MARIADB_TO_TIDB"})
    void statusFollowsATaskFromIdleThroughADdlToAStop(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource("CREATE TABLE t AS SELECT 1 n;");
            assertThat(task.order("status").exitCode()).isEqualTo(2);
            try (JavaProcess replicator = task.follow()) {
                task.awaitCaughtUp(replicator);
                Tidewire.await(
                        replicator,
                        () -> task.status().path("lagSeconds").asInt(-1) == 0
                                && task.status().path("phase").asText().equals("following"));
                try (Connection holder = task.holdOnTarget("t")) {
                    task.onSource("ALTER TABLE t ADD c INT COMMENT 's3cret';");
                    Tidewire.await(
                            replicator, () -> task.status().path("lagSeconds").asInt() >= 2);
                    JsonNode status = new ObjectMapper()
                            .readTree(task.order("status", "--json").out());
                    assertThat(status.path("running").asBoolean()).isTrue();
                    assertThat(status.path("position").path("file").asText() + ":"
                                    + status.path("position").path("offset"))
                            .isEqualTo(task.progress());
                    assertThat(status.path("ddl").path("statement").asText())
                            .isEqualTo("ALTER TABLE t ADD c INT COMMENT '?'");
                    assertThat(status.path("ddl").path("elapsedSeconds").asInt())
                            .isPositive();
                    assertThat(status.path("lastError").isNull()).isTrue();
                }
                task.awaitCaughtUp(replicator);
                task.onTarget("DELETE FROM t;");
                task.onSource("UPDATE t SET n = 2;");
                assertThat(replicator.waitFor()).isEqualTo(2);
            }
            assertThat(task.order("status").out())
                    .containsPattern("Phase +stopped")
                    .containsPattern("DDL +none")
                    .containsPattern("Last error .* which the target does not have");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MARIADB_TO_TIDB"})
    void theDdlThatATaskIsStoppedAtIsSkippedOrReplaced(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource("CREATE TABLE t AS SELECT 1 n;");
            task.catchUp();
            assertThat(task.order("skip-ddl").err()).contains("is not stopped at a DDL");

            task.onTarget("ALTER TABLE t ADD a INT, ADD b BIGINT;");
            task.onSource("ALTER TABLE t ADD a INT;\nALTER TABLE t ADD b INT;\nUPDATE t SET a = 2, b = 3;");
            assertThatThrownBy(task::catchUp).hasMessageContainingAll("error 1060", "'a'");
            assertThat(task.order("skip-ddl").out()).contains("ADD a INT");
            assertThatThrownBy(task::catchUp).hasMessageContainingAll("error 1060", "'b'");
            assertThat(task.order("replace-ddl", "--sql", "DELETE FROM t").err())
                    .contains("has to be one");
            assertThat(task.order("replace-ddl", "--sql", "ALTER TABLE t DROP b;", "--sql", "ALTER TABLE t ADD b INT")
                            .out())
                    .contains("ADD b INT");
            task.catchUp();
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ALTER TABLE t ADD g POINT;~INSERT INTO t VALUES (1, POINT(1, 2))                                | spatial:@.t.g
            CREATE TABLE l (x TEXT, UNIQUE (x));~INSERT INTO l VALUES ('a')                                 | unique-key:@.l.x
            CREATE TABLE g (d DOUBLE, s VARCHAR(40) AS (CONCAT(d)) STORED);~INSERT INTO g (d) VALUES (1e20) | generated:@.g.s
            """)
    void whatTidbLacksIsAFindingAndNoStop(String change, String finding) throws Exception {
        try (Task task = Route.MARIADB_TO_TIDB.newTask()) {
            task.onSource("CREATE TABLE t (id INT PRIMARY KEY);");
            task.catchUp();
            task.onSource(change.replace('~', '\n') + ";");
            task.catchUp();
            task.assertEqualRows();
            assertThat(task.findings()).containsExactly(finding);
        }
    }
}
