package io.tidewire.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Meddler;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.replicator.stop.StopException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Where the right result cannot be known, the task stops, says why, and has written nothing of that transaction. */
class StopsTest {
    private static final Route ROUTE = Route.MARIADB_TO_MARIADB;
    private static final String TABLES = """
            CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(10), at DATETIME);
            CREATE TABLE nokey (n INT);
            CREATE TABLE witness (n INT);
            INSERT INTO t VALUES (1, 'a', NOW()), (2, 'b', NOW());
            INSERT INTO nokey VALUES (1);
            """;

    private static Task copied(Route route, String... excluded) throws InterruptedException {
        Task task = route.newTask();
        task.onSource(TABLES);
        task.catchUp(excluded);
        return task;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            DELETE FROM t WHERE id = 1                | UPDATE t SET v = 'c'               | the row (id=1), which the target does not have
            DELETE FROM t WHERE id = 2                | DELETE FROM t                      | the row (id=2), which the target does not have
            UPDATE nokey SET n = 2                    | DELETE FROM nokey                  | a row without a key, which the target does not
            INSERT INTO t (id) VALUES (3)             | INSERT INTO t (id) VALUES (3)      | already has a row with the same key
            INSERT INTO t (id) VALUES (3)             | INSERT INTO t (id) VALUES (3);~DELETE FROM t WHERE id = 3 | already has a row with the same key
            ALTER TABLE t ADD extra INT               | UPDATE t SET v = 'c'               | it has 3 columns on the source, but 4 on the target
            ALTER TABLE t MODIFY v VARCHAR(10) CHARSET latin1 | UPDATE t SET v = 'c'       | column 2 is v varchar(10) utf8mb4 on the source, but v varchar(10) latin1 on the target
            ALTER TABLE t MODIFY id INT UNSIGNED      | INSERT INTO t (id) VALUES (-1)     | unsigned
            ALTER TABLE t CHANGE v w VARCHAR(10)      | UPDATE t SET v = 'c'               | column 2 is v varchar(10) utf8mb4 on the source, but w varchar(10) utf8mb4
            DROP TABLE t                              | UPDATE t SET v = 'c'               | the target has no such table
            CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.v = 'x' | UPDATE t SET v = 'c' | has the triggers [g]
            """)
    void aTargetThatHasDrifted(String drift, String change, String message) throws Exception {
        Route route = Route.TUNED_MARIADB_TO_MARIADB;
        try (Task task = copied(route)) {
            task.onTarget(drift);
            task.onSource("INSERT INTO witness VALUES (1);\nBEGIN;\nINSERT INTO witness VALUES (2);\n"
                    + change.replace('~', '\n') + ";\nCOMMIT;");
            for (int run = 0; run < 2; run++) {
                assertThatThrownBy(task::catchUp)
                        .isInstanceOf(StopException.class)
                        .hasMessageContainingAll(
                                "Stopped at binlog.", "table " + task.database + ".", message, "--exclude");
                assertThat(task.targetValue("SELECT GROUP_CONCAT(n) FROM @.witness"))
                        .isEqualTo("1");
            }
        }
    }

    @Test
    void eachWayOnThatAStopNamesWorks() throws Exception {
        try (Task task = copied(ROUTE)) {
            task.onTarget("DELETE FROM nokey;");
            task.onSource("UPDATE nokey SET n = 2;");
            assertThatThrownBy(task::catchUp).hasMessageContaining("Once the cause is mended");
            task.onTarget("INSERT INTO nokey VALUES (1);");
            task.catchUp();
            task.assertEqual();

            task.onTarget("DELETE FROM nokey;");
            task.onSource("UPDATE nokey SET n = 3;");
            assertThatThrownBy(task::catchUp)
                    .hasMessageEndingWith("tidewire recopy --task '" + task.database + "' --table '*.*', and restart.");
            assertThat(task.order("recopy", "--table", "*.*").out()).contains("will copy everything again");
            task.catchUp();
            task.assertEqual();

            task.onTarget("DELETE FROM nokey;");
            task.onSource("UPDATE nokey SET n = 4;\nINSERT INTO witness VALUES (1);");
            assertThatThrownBy(task::catchUp).hasMessageContaining("--exclude '" + task.database + ".nokey'");
            task.catchUp("nokey");
            assertThat(task.targetValue("SELECT COUNT(*) FROM @.witness")).isEqualTo("1");
            task.catchUp();
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            SET binlog_format = STATEMENT;~CREATE TEMPORARY TABLE t (n INT);~TRUNCATE t | hides this table with a temporary one
            SET binlog_format = STATEMENT;~ANALYZE DELETE FROM t | does not know what this statement changes
            CREATE TABLE d AS SELECT 1.5e0 d;~ALTER TABLE d MODIFY d DOUBLE(9,0) NOT NULL;~ALTER TABLE d ADD n INT;~UPDATE d SET n = 1 | holds more digits
                    ALTER TABLE t ADD SYSTEM VERSIONING                                      | system-versioned
            CREATE TABLE c (p INT, FOREIGN KEY (p) REFERENCES skipped (id) ON DELETE CASCADE) | changes cascade to it from
            CREATE TABLE g (ts TIMESTAMP NULL, d DATE AS (DATE(ts)) STORED);~INSERT INTO g (ts) VALUES ('2020-01-01 23:00') | computes other values
            """)
    void aChangeWhoseResultCannotBeKnown(String change, String message) throws Exception {
        try (Task task = copied(ROUTE, "skipped")) {
            task.onSource("CREATE TABLE skipped (id INT PRIMARY KEY);\nINSERT INTO skipped VALUES (1);\n"
                    + change.replace('~', '\n') + ";\nINSERT INTO witness VALUES (1);");
            assertThatThrownBy(() -> task.catchUp("skipped"))
                    .isInstanceOf(StopException.class)
                    .hasMessageContainingAll("Stopped at binlog.", message);
            assertThat(task.targetValue("SELECT CONCAT((SELECT COUNT(*) FROM @.witness), GROUP_CONCAT(v)) FROM @.t"))
                    .isEqualTo("0a,b");
        }
    }

    @Test
    void aDdlThatTheTargetRefusesCanBeMadeByHand() throws Exception {
        try (Task task = copied(ROUTE)) {
            task.onTarget("ALTER TABLE t ADD n INT;");
            task.onSource("ALTER TABLE t ADD n INT;\nUPDATE t SET n = id;");
            String mark = "UPDATE tidewire.ddl SET state = 'done' WHERE task = '" + task.database + "'";
            assertThatThrownBy(task::catchUp).hasMessageContainingAll("error 1060", "tidewire skip-ddl");
            assertThatThrownBy(task::catchUp).hasMessageContaining("error 1060");
            task.onTarget(mark);
            task.catchUp();
            task.assertEqual();
        }
    }

    @Test
    void aFlippedByteFailsItsChecksum() throws Exception {
        try (Task task = copied(ROUTE);
                Meddler link = new Meddler(ROUTE.source())) {
            task.onSource("UPDATE t SET v = 'HELLO' WHERE id = 1;");
            link.changeReplies(payload -> {
                int at = new String(payload, ISO_8859_1).indexOf("HELLO");
                if (at >= 0) {
                    payload[at] = 'J';
                }
            });
            assertThatThrownBy(() -> task.catchUpBetween(link.url(), ROUTE.targetUrl()))
                    .hasMessageContainingAll("Stopped at binlog.", "CRC32");
            task.catchUp();
            task.assertEqual();
        }
    }

    @Test
    void anEventOfAnUnknownTypeIsNotSkipped() throws Exception {
        Route withoutChecksums = Route.TUNED_MARIADB_TO_MARIADB;
        try (Task task = copied(withoutChecksums);
                Meddler link = new Meddler(withoutChecksums.source())) {
            task.onSource("UPDATE t SET v = 'c';");
            link.changeReplies(payload -> {
                if (payload.length > 20 && payload[0] == 0 && payload[5] == (byte) 167) {
                    payload[5] = 99;
                }
            });
            assertThatThrownBy(() -> task.catchUpBetween(link.url(), withoutChecksums.targetUrl()))
                    .hasMessageContainingAll("Stopped at binlog.", "unknown type 99");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL", "MYSQL_WITHOUT_GTIDS_TO_MARIADB"})
    void aPurgedBinlog(Route route) throws Exception {
        try (Task task = copied(route)) {
            task.onSource("DELETE FROM t;\nFLUSH BINARY LOGS;\nINSERT INTO witness VALUES (1);");
            task.purgeBinlog();
            assertThatThrownBy(task::catchUp)
                    .hasMessageContainingAll("Stopped at binlog.", "purged", "To copy everything again");
            assertThat(task.targetValue("SELECT COUNT(*) FROM @.witness")).isEqualTo("0");
        }
    }

    @Test
    void anotherSourceUnderTheSameTask() throws Exception {
        try (Task task = copied(ROUTE)) {
            assertThatThrownBy(() -> task.catchUpBetween(
                            Route.TUNED_MARIADB_TO_MARIADB.source().url(), ROUTE.targetUrl()))
                    .hasMessageContaining("Give another source its own --task");
        }
    }

    @Test
    void stateFromALaterRelease() throws Exception {
        try (Task task = copied(ROUTE)) {
            task.onTarget("UPDATE tidewire.format SET version = version + 1;");
            try {
                assertThatThrownBy(task::catchUp).hasMessageContaining("Upgrade Tidewire");
            } finally {
                task.onTarget("UPDATE tidewire.format SET version = version - 1;");
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            CREATE TABLE IF NOT EXISTS T (id INT)                                    | did not create under that name
                    CREATE TABLE l (v VARCHAR(5) CHARSET cp1250);~INSERT INTO l VALUES (x'81') | no character of cp1250
                    CREATE TABLE l (n INT) ENGINE=MRG_MyISAM                                 | does not hold its own rows
            """)
    void whatTidbWouldTakeToMeanSomethingElse(String change, String message) throws Exception {
        try (Task task = copied(Route.MARIADB_TO_TIDB)) {
            task.onSource(change.replace('~', '\n') + ";");
            assertThatThrownBy(task::catchUp).isInstanceOf(StopException.class).hasMessageContaining(message);
        }
    }
}
