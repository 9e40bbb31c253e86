package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.e2e.support.Bank;
import io.tidewire.e2e.support.Load;
import io.tidewire.e2e.support.LongRun;
import io.tidewire.e2e.support.Meddler;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * No statement of an application waits long because of a copy or a comparison. The server itself keeps the time: each statement
 * fails once it has waited for a lock for as long as the promise allows.
 */
class SourceUnharmedTest {
    private static final String TABLES = """
CREATE TABLE keyed (id INT PRIMARY KEY AUTO_INCREMENT, n INT, pad VARCHAR(2000));
CREATE TABLE keyless (id INT, n INT, pad VARCHAR(2000));
INSERT INTO keyed (n, pad) VALUES (0, REPEAT('x', 2000));
""";

    /** Gives both tables 2 to the power of {@code doublings} rows. */
    private static void fill(Task task, int doublings) {
        task.onSource(TABLES + "INSERT INTO keyed (n, pad) SELECT n, pad FROM keyed;\n".repeat(doublings)
                + "INSERT INTO keyless SELECT * FROM keyed;\nANALYZE TABLE keyed, keyless;");
    }

    private static String waitsAtMost(int seconds) {
        return "SET lock_wait_timeout = %1$d, innodb_lock_wait_timeout = %1$d".formatted(seconds);
    }

    private static Load client(Task task, int seconds, String... tables) {
        return new Load(task.source, task.database, 1, (sql, random) -> {
            sql.execute(waitsAtMost(seconds));
            for (String table : tables) {
                sql.execute("INSERT INTO " + table + " (n) VALUES (" + random.nextInt(9) + ")");
                sql.execute("SELECT n FROM " + table + " LIMIT 1");
            }
            Thread.sleep(40);
        });
    }

    /** Waits until a statement of Tidewire has been reading the rows of a table for a second. */
    private static void awaitLongRead(Task task, JavaProcess process, String table) throws InterruptedException {
        Tidewire.await(
                process,
                () -> !task.source
                        .rows("SELECT 1 FROM information_schema.PROCESSLIST WHERE TIME >= 1 AND ID <> CONNECTION_ID()"
                                + " AND INFO LIKE 'SELECT %`pad`%FROM `" + task.database + "`.`" + table + "`%'")
                        .isEmpty());
    }

    private static void alter(Task task, String table, int seconds) {
        task.onSource(waitsAtMost(seconds) + ";\nALTER TABLE " + table + " COMMENT '" + System.nanoTime() + "';");
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL"})
    void besideALongSelectAndAnOpenWriteTransaction(Route route) throws Exception {
        try (Task task = route.newTask()) {
            fill(task, 9);
            task.onSource("CREATE TABLE plain (n INT) ENGINE=MyISAM;");
            try (Connection writer = task.source.connect();
                    Connection reader = task.source.connect();
                    Statement longSelect = reader.createStatement();
                    Load client = client(task, 2, "keyed", "keyless", "plain")) {
                writer.setAutoCommit(false);
                writer.createStatement().execute("UPDATE " + task.database + ".keyed SET n = 7 WHERE id = 1");
                writer.createStatement().execute("INSERT INTO " + task.database + ".keyless (n) VALUES (77)");
                FutureTask<Boolean> select = new FutureTask<>(() -> longSelect.execute(
                        "SELECT SLEEP(60) FROM %1$s.keyed, %1$s.keyless LIMIT 1".formatted(task.database)));
                new Thread(select).start();
                try (JavaProcess replicator = task.follow()) {
                    task.awaitCaughtUp(replicator);
                    task.recopy("keyed", "keyless", "plain");
                    task.awaitCaughtUp(replicator);
                    // A table without snapshots can be compared only while nobody writes to it.
                    Tidewire.Result verify = task.verifyCommand("--exclude", task.database + ".plain");
                    assertThat(verify.exitCode())
                            .as(verify.out() + verify.err())
                            .isZero();
                    assertThat(select).as("the long SELECT").isNotDone();
                } finally {
                    longSelect.cancel();
                    writer.commit();
                }
                assertThat(client.rounds()).isPositive();
            }
            task.catchUp();
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL"})
    void anAlterInTheMiddleOfACopy(Route route) throws Exception {
        try (Task task = route.newTask()) {
            fill(task, 13);
            try (Load client = client(task, 2, "keyed", "keyless")) {
                for (String copy : List.of("first", "second")) {
                    if (copy.equals("second")) {
                        task.recopy("keyless");
                    }
                    try (JavaProcess replicator = task.follow("--copy-rate", "300KB")) {
                        awaitLongRead(task, replicator, "keyless");
                        alter(task, "keyless", 2);
                        Tidewire.await(replicator, () -> replicator.err().contains("has given way"));
                        alter(task, "keyed", 2);
                    }
                    task.catchUp();
                }
                assertThat(client.rounds()).isPositive();
            }
            task.catchUp();
            task.assertEqual();
        }
    }

    /** A generated column that takes its time makes a comparison slow, and costs a copy nothing. */
    private static void slowDownComparisons(Task task, String table) {
        task.onSource("ALTER TABLE " + table + " ADD slow INT AS (CRC32(SHA2(REPEAT(pad, 1000), 512))) VIRTUAL;");
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB, keyless", "MYSQL_TO_MYSQL, keyed"})
    void anAlterInTheMiddleOfAComparison(Route route, String table) throws Exception {
        try (Task task = route.newTask()) {
            fill(task, 11);
            slowDownComparisons(task, table);
            task.catchUp();
            try (JavaProcess replicator = task.follow();
                    Load client = client(task, 2, "keyed", "keyless")) {
                task.awaitCaughtUp(replicator);
                try (JavaProcess verify = Tidewire.start(task.arguments("verify", task.source.url(), task.targetUrl))) {
                    awaitLongRead(task, verify, table);
                    alter(task, table, 2);
                    Tidewire.await(verify, () -> verify.err().contains("has given way"));
                }
                assertThat(client.rounds()).isPositive();
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL"})
    @LongRun
    void aFrozenReplicatorLetsGo(Route route) throws Exception {
        try (Task task = route.newDirectTask()) {
            fill(task, 13);
            try (Load client = client(task, 15, "keyed", "keyless");
                    JavaProcess replicator = task.follow("--copy-rate", "300KB")) {
                awaitLongRead(task, replicator, "keyless");
                Programs.signal(replicator.pid(), "STOP");
                alter(task, "keyless", 15);
                alter(task, "keyed", 2);
                // InnoDB refreshes this list only if it has not been read for 0.1 s.
                for (int polls = 0;
                        !task.source
                                .value(
                                        "SELECT COUNT(*) FROM information_schema.INNODB_TRX WHERE trx_started < NOW() - INTERVAL 5 SECOND")
                                .equals("0");
                        polls++) {
                    assertThat(polls)
                            .as("polls until the last snapshot has ended")
                            .isLessThan(20);
                    Thread.sleep(200);
                }
                assertThat(client.rounds()).isPositive();
            }
            task.catchUp();
            task.assertEqual();
        }
    }

    /** The scan would take more than a minute, and sends too little to fill the socket. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL"})
    @LongRun
    void aFrozenComparisonLetsGo(Route route) throws Exception {
        try (Task task = route.newDirectTask()) {
            fill(task, 13);
            slowDownComparisons(task, "keyless");
            task.catchUp();
            try (JavaProcess verify = Tidewire.start(task.arguments("verify", task.source.url(), task.targetUrl))) {
                awaitLongRead(task, verify, "keyless");
                Programs.signal(verify.pid(), "STOP");
                assertThatNoException().isThrownBy(() -> alter(task, "keyless", 15));
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_TIDB", "MYSQL_TO_TIDB", "MYSQL_WITHOUT_GTIDS_TO_MARIADB"})
    void anAccountWithoutLockPrivilegesMigratesUnderLoad(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(Bank.TABLES);
            String url = task.limitedSourceUrl();
            try (Load one = new Load(task.source, task.database, 1, Bank::transfer);
                    Load two = new Load(task.source, task.database, 2, Bank::transfer);
                    JavaProcess replicator = Tidewire.start(task.arguments("replicate", url, task.targetUrl))) {
                task.awaitCaughtUp(replicator);
                Tidewire.Result verify = Tidewire.run(task.arguments("verify", url, task.targetUrl));
                assertThat(verify.exitCode()).as(verify.out() + verify.err()).isZero();
                assertThat(one.rounds() * two.rounds()).isPositive();
            }
            task.catchUpBetween(url, task.targetUrl);
            task.assertEqual();
        }
    }

    /** With a sync delay, MySQL has each transaction in its binlog for a long time before InnoDB shows it. */
    @ParameterizedTest
    @EnumSource(names = {"MYSQL_TO_MYSQL", "MYSQL_WITHOUT_GTIDS_TO_MARIADB"})
    void commitsThatAreLoggedAndNotYetVisible(Route route) throws Exception {
        try (Task task = route.newTask().inSmallRanges()) {
            task.onSource(Bank.TABLES);
            task.source.execute("SET GLOBAL sync_binlog = 1, GLOBAL binlog_group_commit_sync_delay = 20000");
            try (Load one = new Load(task.source, task.database, 1, Bank::transfer);
                    Load two = new Load(task.source, task.database, 2, Bank::transfer);
                    Load all = new Load(
                            task.source,
                            task.database,
                            3,
                            (sql, random) -> sql.execute("UPDATE account SET balance = balance + 1 WHERE id > 0"))) {
                task.catchUp();
                try (JavaProcess replicator = task.follow()) {
                    task.awaitCaughtUp(replicator);
                    task.assertVerified();
                }
                assertThat(one.rounds() * two.rounds() * all.rounds()).isPositive();
            } finally {
                task.source.execute("SET GLOBAL sync_binlog = 0, GLOBAL binlog_group_commit_sync_delay = 0");
            }
            task.catchUp();
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL"})
    void nothingReachesTheSourcesBinlog(Route route) throws Exception {
        try (Task task = route.newTask().inSmallRanges()) {
            fill(task, 2);
            task.onSource("CREATE TABLE plain (n INT) ENGINE=MyISAM;\nCREATE VIEW v AS SELECT n FROM keyed;");
            List<List<String>> before = task.source.rows("SHOW BINARY LOGS");
            task.check(task.source.url(), task.targetUrl);
            task.catchUp();
            task.recopy("keyed", "keyless", "plain");
            task.catchUp();
            assertThat(task.cutover("--accept", "*").exitCode()).isZero();
            assertThat(task.source.rows("SHOW BINARY LOGS")).isEqualTo(before);
        }
    }

    /** The row is committed in the binlog, and then put back to prepared without the binlog: so a stalled commit looks. */
    @Test
    void anXaCommitThatStallsBetweenTheBinlogAndInnodb() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            String prepare = "XA START '%1$s';\nINSERT INTO t VALUES (%2$d);\nXA END '%1$s';\nXA PREPARE '%1$s';\n";
            task.onSource("CREATE TABLE t (id INT PRIMARY KEY);\n" + prepare.formatted("stays", 2));
            task.onSource(prepare.formatted("stalls", 1) + "XA COMMIT 'stalls';\nFLUSH BINARY LOGS;");
            try (Connection connection = task.source.connect();
                    Statement sql = connection.createStatement()) {
                for (String statement : ("USE " + task.database
                                + ";\nSET sql_log_bin = 0;\nDELETE FROM t WHERE id = 1;\n"
                                + prepare.formatted("stalls", 1))
                        .split(";\n")) {
                    sql.execute(statement);
                }
                try (JavaProcess replicator = task.follow("--until-caught-up")) {
                    Tidewire.await(replicator, () -> replicator.err().contains("XA RECOVER still lists it"));
                    sql.execute("XA COMMIT 'stalls'");
                    assertThat(replicator.waitFor()).as(replicator::err).isZero();
                }
            }
            assertThat(task.targetValue("SELECT GROUP_CONCAT(id) FROM @.t")).isEqualTo("1");
            task.onSource("XA COMMIT 'stays';");
            task.catchUp();
            task.assertEqual();
        }
    }

    /** MySQL tells no snapshot's position, so without LOCK TABLES the copy needs a moment between the table's commits. */
    @Test
    void aBusyKeylessTableIsCopiedWithoutLockPrivileges() throws Exception {
        try (Task task = Route.MYSQL_TO_MYSQL.newTask()) {
            fill(task, 6);
            Load.Step insert =
                    (sql, random) -> sql.execute("INSERT INTO keyless (n) VALUES (" + random.nextInt(9) + ")");
            try (Load one = new Load(task.source, task.database, 1, insert);
                    Load two = new Load(task.source, task.database, 2, insert)) {
                task.catchUpBetween(task.limitedSourceUrl(), task.targetUrl);
                assertThat(one.rounds() * two.rounds()).isPositive();
            }
            task.catchUp();
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL"})
    void aSessionThatIsInTheWayIsNamed(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(
                    "CREATE TABLE plain (n INT) ENGINE=MyISAM;\nINSERT INTO plain VALUES (1);\nCREATE TABLE other (id INT PRIMARY KEY);");
            task.catchUp();
            try (Connection connection = task.source.connect();
                    Statement sql = connection.createStatement();
                    JavaProcess replicator = task.follow()) {
                String id = Task.value(sql, "SELECT CONNECTION_ID()");
                FutureTask<Boolean> update =
                        new FutureTask<>(() -> sql.execute("UPDATE " + task.database + ".plain SET n = 1 + SLEEP(60)"));
                new Thread(update).start();
                task.recopy("plain");
                Tidewire.await(
                        replicator,
                        () -> task.status().path("copyWaitsFor").asText().contains("session " + id + " of root"));
                assertThat(replicator.err()).contains("session " + id + " of root");
                task.onSource("INSERT INTO other VALUES (1);");
                Tidewire.await(
                        replicator,
                        () -> task.targetValue("SELECT COUNT(*) FROM @.other").equals("1"));
                sql.cancel();
                task.awaitCaughtUp(replicator);
                Tidewire.await(
                        replicator, () -> task.status().path("copyWaitsFor").isNull());
            }
            task.assertEqual();
        }
    }

    @Test
    void aLargeMyisamTableIsLockedOnlyIfThatIsAllowed() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource("CREATE TABLE big ENGINE=MyISAM SELECT seq FROM seq_1_to_500001;");
            String pattern = task.database + ".big";
            assertThat(task.check(task.source.url(), task.targetUrl).out())
                    .contains("problem: " + pattern, "--allow-table-lock '" + pattern + "'");
            assertThatThrownBy(task::catchUp)
                    .isInstanceOfSatisfying(
                            StopException.class,
                            stop -> assertThat(stop.stopCode()).isEqualTo(StopCode.TABLE_LOCK_NEEDED));
            try (JavaProcess replicator = task.follow("--allow-table-lock", pattern, "--until-caught-up")) {
                assertThat(replicator.waitFor()).as(replicator::err).isZero();
            }
            assertThat(task.targetValue("SELECT SUM(seq) FROM @.big")).isEqualTo(String.valueOf(500_001L * 250_001));
        }
    }

    @Test
    void aCopySlowsDownWhileTheSourceIsBusy() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource("CREATE TABLE t (id INT PRIMARY KEY) SELECT seq id FROM seq_1_to_150000;");
            List<Load> busy = IntStream.range(0, 6)
                    .mapToObj(
                            n -> new Load(task.source, task.database, n, (sql, random) -> sql.execute("DO SLEEP(0.2)")))
                    .toList();
            try (JavaProcess replicator = task.follow("--max-threads-running", "5")) {
                Tidewire.await(replicator, () -> replicator.err().contains("First copy of"));
                Tidewire.await(
                        replicator,
                        () -> task.status().path("copyWaitsFor").asText().contains("threads running"));
                assertThat(replicator.err()).contains("Reading slowly").doesNotContain("Copied");
                for (Load load : busy) {
                    load.close();
                }
                task.awaitCaughtUp(replicator);
                assertThat(replicator.err()).contains("full speed again");
            }
            task.assertVerified();
        }
    }

    @Test
    void aCopySlowsDownWhileTheSourceLagsAsAReplica() throws Exception {
        assumeTrue(Servers.isLocal(ServerKind.MARIADB), "A replica has to reach its primary on loopback.");
        try (Server primary = Servers.start(ServerKind.MARIADB, "UTC");
                Server replica = Servers.start(ServerKind.MARIADB, "UTC", "--log-slave-updates");
                Connection blocker = replica.connect()) {
            List<String> end = primary.rows("SHOW MASTER STATUS").get(0);
            replica.execute(
                    "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = %d, MASTER_USER = 'root', MASTER_PASSWORD = '%s', MASTER_LOG_FILE = '%s', MASTER_LOG_POS = %s"
                            .formatted(primary.port(), primary.password(), end.get(0), end.get(1)),
                    "START SLAVE");
            primary.execute("CREATE DATABASE lagging", "CREATE TABLE lagging.t (id INT PRIMARY KEY) SELECT 1 id");
            replica.execute("DO MASTER_GTID_WAIT('" + primary.value("SELECT @@gtid_binlog_pos") + "')");
            blocker.setAutoCommit(false);
            blocker.createStatement().execute("SELECT * FROM lagging.t FOR UPDATE");
            primary.execute("SET timestamp = UNIX_TIMESTAMP() - 100", "UPDATE lagging.t SET id = 2");
            Task task = new Task(replica, Route.MARIADB_TO_MARIADB.target(), "lagging");
            try (JavaProcess replicator = task.follow("--until-caught-up")) {
                assertThat(replicator.waitFor()).as(replicator::err).isZero();
                assertThat(replicator.err())
                        .containsPattern("Reading slowly, as the source is a replica that lags 1\\d\\d s");
            } finally {
                blocker.rollback();
                task.close();
            }
        }
    }

    /** A procedure of RDS's name and result stands in for RDS. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
NULL | RDS keeps no binlog
'12' | for only 12 h
'72' |
""")
    void checkReadsTheRetentionOfRds(String hours, String warning) throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.source.execute(
                    "SET sql_log_bin = 0",
                    "CREATE PROCEDURE mysql.rds_show_configuration() SELECT 'source delay' name, '0' value, '' description"
                            + " UNION ALL SELECT 'binlog retention hours', " + hours + ", ''");
            try {
                List<String> warnings = task.check(task.source.url(), task.targetUrl)
                        .out()
                        .lines()
                        .filter(line -> line.contains("RDS"))
                        .toList();
                assertThat(warnings)
                        .hasSize(warning == null ? 0 : 1)
                        .allSatisfy(line -> assertThat(line).contains(warning, "rds_set_configuration"));
            } finally {
                task.source.execute("SET sql_log_bin = 0", "DROP PROCEDURE mysql.rds_show_configuration");
            }
        }
    }

    @Test
    void anEarlyMysql8ThatUsesXaIsNotCopiedByAnAccountThatCannotWaitForItsCommits() throws Exception {
        assumeTrue(Servers.hasOldMysql(), "It needs MySQL 8.0.20. Set " + Servers.OLD_MYSQL + " to its mysqld.");
        try (Server source = Servers.startOldMysql();
                Task task = new Task(source, Route.MARIADB_TO_MARIADB.target(), "early_xa")) {
            String reader = task.limitedSourceUrl();
            task.onSource("CREATE TABLE t (id INT PRIMARY KEY);");
            task.catchUpBetween(reader, task.targetUrl);
            task.startOver();
            task.onSource("XA START 'a';\nINSERT INTO t VALUES (1);\nXA END 'a';\nXA PREPARE 'a';\nXA COMMIT 'a';");
            assertThatThrownBy(() -> task.catchUpBetween(reader, task.targetUrl))
                    .hasMessageContaining("GRANT XA_RECOVER_ADMIN");
            source.execute("GRANT XA_RECOVER_ADMIN ON *.* TO early_xa_reader");
            task.catchUpBetween(reader, task.targetUrl);
            task.assertEqual();
        }
    }

    @Test
    void aComparisonDoesNotScanWithoutItsLifelineAfterAnErrorOfTheSource() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask();
                Meddler link = new Meddler(task.source)) {
            task.onSource(Bank.TABLES);
            task.catchUp();
            link.failAt("GET_LOCK\\('tidewire-reads", 1041, "Out of memory");
            Tidewire.Result verify = Tidewire.run(task.arguments("verify", link.url(), task.targetUrl));
            assertThat(link.failuresLeft()).isZero();
            assertThat(verify.err() + verify.out()).contains("Out of memory");
        }
    }
}
