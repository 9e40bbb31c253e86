package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.tidewire.e2e.support.Bank;
import io.tidewire.e2e.support.Load;
import io.tidewire.e2e.support.Replicas;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.sql.Connection;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CutoverTest {

    private static void assertUnsafe(Task task, String reason) throws InterruptedException {
        Tidewire.Result result = task.cutover("--accept", "*");
        assertThat(result.out().lines())
                .as(result.err())
                .last()
                .asString()
                .startsWith("NOT SAFE")
                .contains(reason);
        assertThat(result.exitCode()).isEqualTo(1);
    }

    @Test
    void itIsSafeOnlyOnceTheSourceIsQuietAndAllIsThereAndEqual() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource(Bank.TABLES + "CREATE PROCEDURE p() DO 1;");
            task.catchUp();
            try (Load load = new Load(task.source, task.database, 1, Bank::transfer)) {
                assertUnsafe(task, "still takes changes, such as to " + task.database + ".");
                assertThat(load.rounds()).isPositive();
            }
            assertUnsafe(task, "No replicator runs");
            try (JavaProcess replicator = task.follow()) {
                task.awaitCaughtUp(replicator);
                task.onTarget("INSERT INTO ledger VALUES (0, 0);");
                assertUnsafe(task, "the tables differ");
                task.onTarget("DELETE FROM ledger WHERE account = 0;");
                try (Task other = Route.MARIADB_TO_MARIADB.newTask()) {
                    other.onSource(Bank.TABLES);
                    try (Load elsewhere = new Load(task.source, other.database, 1, Bank::transfer)) {
                        assertThat(task.cutover("--json", "--accept", "setting").blocking())
                                .containsExactlyInAnyOrder(
                                        "routine:" + task.database + ".p", "source-writable:read_only");
                        Tidewire.Result result = task.cutover(
                                "--accept=setting:*",
                                "--accept=routine:*.p",
                                "--accept=source-writable:read_only",
                                "--accept=typo");
                        assertThat(result.out())
                                .as(result.err())
                                .contains(
                                        "routine (1, 1 accepted)",
                                        "--accept typo names no finding",
                                        "\nSAFE to switch");
                        assertThat(result.exitCode()).isZero();
                        assertThat(elsewhere.rounds()).isPositive();
                    }
                }
                assertThat(replicator.waitFor()).isEqualTo(2);
                assertThat(replicator.err()).contains("[task-sealed]");
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_TIDB"})
    void aSealedTaskAppliesNothingUntilItIsReopened(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource("CREATE TABLE t (id INT PRIMARY KEY);\nINSERT INTO t VALUES (1);");
            task.catchUp();
            assertThat(task.cutover("--accept", "*").exitCode()).isZero();
            task.onTarget("INSERT INTO t VALUES (2);");
            assertThat(task.cutover().out()).contains("was cut over at", "\nSAFE");

            assertThat(task.verifyCommand("--repair").err()).contains("[task-sealed]");
            task.onSource("DROP TABLE t;");
            assertThatThrownBy(task::catchUp).hasMessageContainingAll("is sealed", "tidewire reopen");
            assertThatThrownBy(() -> task.recopy("t")).hasMessageContaining("is sealed");

            assertUnsafe(task, "has taken changes since the task was sealed");
            assertThat(task.order("status").out()).contains("Sealed");
            assertThat(task.targetValue("SELECT COUNT(*) FROM @.t")).isEqualTo("2");

            assertThat(task.order("reopen").out()).contains("is open");
            task.catchUp();
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL"})
    void anXaTransactionFromBeforeTheFirstCopyIsWaitedFor(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY);\nXA START 'old';\nINSERT INTO t VALUES (1);\nXA END 'old';\nXA PREPARE 'old';");
            task.catchUp();
            assertUnsafe(task, "is prepared on the source");
            if (route.sourceKind() == ServerKind.MYSQL && !task.source.version().startsWith("5.")) {
                String limited = task.limitedSourceUrl();
                task.catchUp();
                assertThat(task.order("cutover", "--source", limited, "--json").blocking())
                        .contains("hidden-xa", "hidden-programs:" + task.database);
            }
            task.onSource("XA COMMIT 'old';");
            task.catchUp();
            assertThat(task.cutover("--accept", "*").out()).contains("1 rows", "\nSAFE");
        }
    }

    @Test
    void aReplicaHasToHaveAllOfItsPrimary() throws Exception {
        assumeTrue(Servers.isLocal(ServerKind.MARIADB), "A replica has to reach its primary on loopback.");
        try (Server primary = Servers.start(ServerKind.MARIADB, "UTC");
                Server replica = Servers.start(ServerKind.MARIADB, "UTC", "--log-slave-updates", "--read-only");
                Connection blocker = replica.connect()) {
            try (Task task = new Task(replica, Route.MARIADB_TO_MARIADB.target(), "behind")) {
                primary.execute("CREATE DATABASE behind");
                Replicas.start(primary, replica);
                primary.execute("CREATE TABLE behind.t (id INT PRIMARY KEY) SELECT 1 id");
                Replicas.await(primary, replica);
                task.catchUp();
                blocker.setAutoCommit(false);
                blocker.createStatement().execute("SELECT * FROM behind.t FOR UPDATE");
                primary.execute("UPDATE behind.t SET id = 2");
                assertUnsafe(task, "a replica that lags");
                blocker.rollback();
                Replicas.await(primary, replica);
                task.catchUp();
                assertThat(task.cutover("--json").blocking()).contains("source-writable:upstream");
                replica.execute("STOP SLAVE");
                assertUnsafe(task, "a replica that is stopped");
            }
        }
    }

    /** The servers are the test's own, since it changes their global settings. */
    @ParameterizedTest
    @EnumSource(names = {"MYSQL_TO_TIDB", "MARIADB_TO_TIDB", "MARIADB_TO_MYSQL"})
    void aPlainApplicationIsSafeOnceEachCureHasRun(Route route) throws Exception {
        route.orSkip();
        try (Server source = Servers.start(
                        route.sourceKind(),
                        "UTC",
                        "--default-time-zone=+02:00",
                        "--transaction-isolation=READ-COMMITTED");
                Server target = Servers.start(route.targetKind(), "UTC")) {
            Task task = new Task(source, target, "plain");
            task.onSource("""
                    CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, login VARCHAR(9) UNIQUE, n INT CHECK (n > 0), at TIMESTAMP NULL);
                    CREATE TABLE small (id TINYINT AUTO_INCREMENT PRIMARY KEY);
                    CREATE TABLE bare (id SMALLINT AUTO_INCREMENT, KEY (id));
                    INSERT INTO t VALUES (1, 'admin', 1, '2020-01-01 00:00:00');
                    CREATE USER app;
                    GRANT ALL ON *.* TO app;
                    """);
            task.catchUp();
            for (String table : List.of("t", "small", "bare")) {
                task.onSource(
                        "INSERT INTO %1$s (id) VALUES (7), (100);\nDELETE FROM %1$s WHERE id = 100;".formatted(table));
            }
            task.catchUp();
            source.execute("SET GLOBAL read_only = ON");

            Tidewire.Result first = task.cutover("--json");
            assertThat(first.blocking())
                    .contains("setting:time_zone", "setting:transaction_isolation")
                    .contains(
                            route.sourceKind() == ServerKind.MYSQL
                                    ? "source-writable:super_read_only"
                                    : "source-writable:accounts");
            for (JsonNode finding : first.json().stream()
                    .filter(item -> item.path("level").asText().equals("change"))
                    .toList()) {
                String cure = finding.path("cure").asText();
                (cure.startsWith("On the source") ? source : target)
                        .execute(cure.replaceAll("^On the source: |; and end.*", "")
                                .split(";( |$)"));
            }
            task.catchUp();
            Tidewire.Result second = task.cutover();

            assertThat(second.out()).as(second.err()).contains("\nSAFE to switch");
            assertThat(task.targetValue("SELECT at FROM @.t WHERE login = 'ADMIN'"))
                    .startsWith("2020-01-01 00:00:00");
            for (String table : List.of("t", "small", "bare")) {
                task.onTarget("INSERT INTO " + table + " () VALUES ();");
                assertThat(task.targetValue("SELECT MAX(id) FROM @." + table))
                        .as(table)
                        .isEqualTo("101");
            }
            if (route.targetKind() == ServerKind.TIDB) {
                assertThat(target.value("SELECT @@GLOBAL.sql_mode")).contains("NO_AUTO_CREATE_USER");
                assertThat(
                                target.rows(
                                        "SHOW ANALYZE STATUS WHERE Table_schema = 'plain' AND Table_name = 't' AND State = 'finished'"))
                        .isNotEmpty();
            }
        }
    }

    @Test
    void clausesThatTidbLacksAreFoundInTheSourcesDigests() throws Exception {
        try (Task task = Route.MYSQL_TO_TIDB.newTask()) {
            assumeTrue(task.source.value("SELECT @@performance_schema").equals("1"), "The source keeps no digests.");
            task.onSource("CREATE TABLE t (id INT PRIMARY KEY);");
            assertThat(task.check(task.source.url(), task.targetUrl, "--json").blocking())
                    .noneMatch(id -> id.startsWith("statement"));
            task.onSource("SELECT SQL_CALC_FOUND_ROWS id FROM t LIMIT 1;\nSELECT id FROM t LOCK IN SHARE MODE;");
            assertThat(task.check(task.source.url(), task.targetUrl, "--json").blocking())
                    .contains("statement:sql_calc_found_rows", "statement:share_lock");
        }
    }

    @Test
    void wordpressIsKnownToCountItsRowsInAWayThatTidbLacks() throws Exception {
        try (Task task = Route.MARIADB_TO_TIDB.newTask()) {
            task.onSource("CREATE TABLE wp_posts (ID INT PRIMARY KEY, post_content_filtered LONGTEXT);");
            assertThat(task.check(task.source.url(), task.targetUrl).out())
                    .contains(
                            "statement:sql_calc_found_rows: WordPress", "SET GLOBAL tidb_enable_noop_functions = ON;");
        }
    }

    @Test
    void aViewThatIsBrokenOnlyOnTheTargetIsAFinding() throws Exception {
        try (Task task = Route.MARIADB_TO_TIDB.newTask()) {
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY, s TEXT);\nCREATE VIEW v AS SELECT s FROM t ORDER BY id;");
            task.catchUp();
            task.onTarget("ALTER TABLE t RENAME COLUMN s TO other;");
            assertThat(task.check(task.source.url(), task.targetUrl, "--json").blocking())
                    .contains("view-missing:" + task.database + ".v", "view-order:" + task.database + ".v");
        }
    }
}
