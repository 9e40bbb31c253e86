package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Bank;
import io.tidewire.e2e.support.Load;
import io.tidewire.e2e.support.Log;
import io.tidewire.e2e.support.Meddler;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.ServerKind;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The first copy reads ranges side by side, and goes on after a crash. */
class CopyTest {
    private static final String DIGITS =
            "(SELECT 0 d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4"
                    + " UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9)";

    /** The numbers n below a limit of at most 100,000. */
    private static String numbers(int limit) {
        return "(SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d n FROM %1$s a, %1$s b, %1$s c, %1$s e, %1$s f) s WHERE n < %2$d"
                .formatted(DIGITS, limit);
    }

    /** Kills a slow copy once it has finished some ranges of the table t. */
    private static void interrupt(Task task) throws InterruptedException {
        List<String> arguments = task.arguments("replicate", task.source.url(), task.targetUrl);
        arguments.addAll(List.of("--copy-rate", "100KB"));
        try (JavaProcess replicator = Tidewire.start(arguments)) {
            Tidewire.await(
                    replicator,
                    () -> replicator.err().contains("First copy of")
                            || replicator.err().contains("Going on"));
            long before = finishedRows(task);
            Tidewire.await(replicator, () -> finishedRows(task) > before + 300);
        }
        assertThat(task.status().get("position").isNull()).isTrue();
    }

    private static long finishedRows(Task task) {
        return Long.parseLong(
                task.targetValue(
                        "SELECT COALESCE(MAX(JSON_EXTRACT(remaining, '$.rows') + 0), 0) DIV 1 FROM tidewire.table_state WHERE task = '@' AND name = 't'"));
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB, FULL", "MYSQL_TO_MYSQL, MINIMAL", "MARIADB_TO_TIDB, FULL"})
    void finishedRangesAreNotCopiedAgainAndFollowTheSourceMeanwhile(Route route, String image) throws Exception {
        try (Task task = route.newTask();
                Log log = new Log()) {
            task.onSource("""
                    CREATE TABLE done (n INT);
                    INSERT INTO done VALUES (1), (1);
                    CREATE TABLE t (w VARCHAR(9) CHARACTER SET latin1, id INT, u INT, v INT, PRIMARY KEY (w, id), UNIQUE KEY (u));
                    INSERT INTO t SELECT ELT(1 + n %% 3, 'é', 'B', 'a'), n, n, 0 FROM %s;
                    CREATE TABLE waiting (id INT PRIMARY KEY, v INT);
                    INSERT INTO waiting VALUES (1, 0), (2, 0);
                    """.formatted(numbers(9000)));
            for (int round = 1; round <= 2; round++) {
                interrupt(task);
                task.onSource("""
                        SET binlog_row_image = %1$s;
                        UPDATE t SET v = v + 1 WHERE id %% 7 = 0;
                        DELETE FROM t WHERE id %% 11 = %2$d AND id > 2;
                        INSERT INTO t VALUES ('a', -%2$d, -%2$d, 0), ('z', %2$d, -9%2$d, 0);
                        UPDATE t SET u = NULL WHERE id IN (5, 8997);
                        UPDATE t SET u = IF(%2$d = 1, 5, NULL) WHERE id = 8997;
                        UPDATE done SET n = n + 1 LIMIT 1;
                        UPDATE waiting SET v = v + 1;
                        SET binlog_row_image = FULL;
                        UPDATE t SET w = 'a', id = -id WHERE w = 'é' AND id %% 13 = %2$d AND id > 20;
                        UPDATE t SET w = 'y' WHERE w = 'a' AND id %% 17 = %2$d AND id > 2;
                        """.formatted(image, round));
            }
            task.onTarget("UPDATE t SET v = 77 WHERE id = 2 AND u = 2;");
            task.catchUp();
            assertThat(log.copies()).isEmpty();
            assertThat(task.verify()).contains(task.database + ".t: row (w='a', id=2) differs");
            task.onTarget("UPDATE t SET v = 0 WHERE id = 2 AND u = 2;");
            task.assertEqual();
            assertThat(task.status().get("position").isNull()).isFalse();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (v, id);     | a DDL came
            RENAME TABLE t TO x, zebra TO t, x TO zebra;                 | a DDL came
            DELETE FROM parent WHERE id = 1;                             | Going on
            CREATE TABLE leaf (t INT REFERENCES t (id) ON DELETE CASCADE);~DELETE FROM parent WHERE id = 1; | may have cascaded
            SET binlog_row_image = MINIMAL;~UPDATE t SET id = -id WHERE id = 8000; | partial row image
            SET binlog_format = STATEMENT;~UPDATE parent SET id = 5 WHERE id = 3;  | as a statement
            purge                                                        | First copy of
            """)
    void anInterruptedCopyFollowsTheSourceOrStartsAfresh(String meanwhile, String logged) throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask();
                Log log = new Log()) {
            task.onSource("""
                    CREATE TABLE parent (id INT PRIMARY KEY);
                    INSERT INTO parent VALUES (0), (1), (3);
                    CREATE TABLE t (id INT PRIMARY KEY, v INT, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE);
                    INSERT INTO t SELECT seq, -seq, seq % 2 FROM seq_1_to_9000;
                    CREATE TABLE zebra AS SELECT seq FROM seq_1_to_9;
                    """);
            interrupt(task);
            if (meanwhile.equals("purge")) {
                task.onSource("DELETE FROM t WHERE id = 1;");
                task.purgeBinlog();
            } else {
                task.onSource(meanwhile.replace('~', '\n'));
            }
            task.catchUp();
            task.assertEqual();
            assertThat(log.text()).contains(logged);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL", "MARIADB_TO_TIDB"})
    void rangesOfAnyKeyAreReadSideBySideAtOnePosition(Route route) throws Exception {
        try (Task task = route.newTask();
                Log log = new Log()) {
            Map<String, String> keys = new TreeMap<>(Map.of(
                    "BIGINT UNSIGNED",
                    "18446744073709551615 - n",
                    "SMALLINT",
                    "32767 - n",
                    "BIGINT",
                    "IF(n < 2000, n - 1500, 9223372036854775807 - (n - 2000) * 7)",
                    "DECIMAL(30,10)",
                    "(n - 1500) / 3",
                    "TIME(3)",
                    "SEC_TO_TIME((n - 1500) / 8)",
                    "DATETIME",
                    "IF(n = 0, 0, '2020-11-01' + INTERVAL n MINUTE)",
                    "VARBINARY(9)",
                    "CONCAT(CHAR(n % 256), n)",
                    "VARCHAR(9) CHARACTER SET utf16",
                    "CONCAT(ELT(1 + n % 4, 'é', 'E', '\\t', 'z'), n)"));
            if (route.sourceKind() == ServerKind.MARIADB) {
                keys.put("UUID", "INSERT(INSERT(MD5(n), 13, 1, '4'), 17, 1, 'a')");
            }
            int table = 0;
            for (Map.Entry<String, String> key : keys.entrySet()) {
                task.onSource(
                        "SET sql_mode = '';\nCREATE TABLE k%1$d (k %2$s PRIMARY KEY);\nINSERT INTO k%1$d SELECT %3$s FROM %4$s;"
                                .formatted(table++, key.getKey(), key.getValue(), numbers(3000)));
            }
            task.onSource("CREATE TABLE t (id INT PRIMARY KEY, v INT);\nINSERT INTO t SELECT n, 0 FROM "
                    + numbers(30_000) + ";\nANALYZE TABLE t;\n" + Bank.TABLES);
            try (Load transfers = new Load(route.source(), task.database, 1, Bank::transfer);
                    Load moves = new Load(
                            route.source(),
                            task.database,
                            2,
                            (sql, random) -> sql.execute("UPDATE t SET id = -id WHERE id IN (%1$d, -%1$d)"
                                    .formatted(1 + random.nextInt(29_000))))) {
                task.catchUp();
                assertThat(transfers.rounds() * moves.rounds()).isPositive();
            }
            task.catchUp();
            task.assertEqual();
            assertThat(log.text()).contains("on 4 readers").doesNotContain("Trying again");
            assertThat(task.verify()).last().asString().startsWith("Equal");
        }
    }

    /** The readers share the rate, so each needs small ranges to finish them before its snapshot ends. */
    @Test
    void aRateLimitedCopyLosesNoSnapshotAndVerifyWaitsForIt() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY, v CHAR(100)) SELECT seq id, REPEAT('x', 100) v FROM seq_1_to_25000;\nANALYZE TABLE t;");
            try (JavaProcess replicator = task.follow("--copy-rate", "300KB")) {
                Tidewire.await(replicator, () -> replicator.err().contains("First copy of"));
                Tidewire.await(
                        replicator,
                        () -> finishedRows(task) > 0
                                && task.status().get("running").asBoolean());
                task.assertVerified();
                assertThat(replicator.err()).doesNotContain("The copy goes on in");
            }
        }
    }

    /** Under these collations MariaDB's index and its comparisons put some keys in different orders. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "CHAR(4) COLLATE utf8mb4_unicode_nopad_ci",
                "CHAR(4) COLLATE latin1_nopad_bin",
                "VARCHAR(4) COLLATE utf8mb4_unicode_ci"
            })
    void noRowFallsBetweenTwoRanges(String type) throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask().inSmallRanges()) {
            task.onSource("""
CREATE TABLE t (k %s, n INT, PRIMARY KEY (k, n));
INSERT IGNORE INTO t SELECT CONCAT(ELT(1 + a.seq, 'a', '山', 'ß'), ELT(1 + b.seq, '', '\\t', '\u3000', '\u00a0', '!')), c.seq + 5 * b.seq * (c.seq > 2)
FROM seq_0_to_2 a, seq_0_to_4 b, seq_0_to_4 c;
""".formatted(type));
            task.catchUp();
            task.assertEqual();
        }
    }

    @Test
    void aTerminalGetsABarWithTheRateAndTheTimeLeft() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource("CREATE TABLE t (id INT PRIMARY KEY) SELECT seq id FROM seq_1_to_8000;");
            List<String> arguments = task.arguments("replicate", task.source.url(), task.targetUrl);
            arguments.addAll(List.of("--copy-rate", "100KB", "--until-caught-up"));
            Tidewire.Result result = Tidewire.run(Map.of("JAVA_TOOL_OPTIONS", "-Dtidewire.terminal=true"), arguments);
            assertThat(result.err())
                    .containsPattern("\\[#+-+] \\d+% [\\d,]+ of about [\\d,]+ rows, [\\d,]+ a second, 0:00:0\\d left")
                    .doesNotContainPattern("left\033\\[\\?7h[^\r]");
            assertThat(result.out()).startsWith("Caught up").hasLineCount(1);
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB", "MARIADB_TO_TIDB"})
    void aCopyThatIsKilledBetweenARenameAndItsRecordGoesOn(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource("""
                    CREATE TABLE t (id INT PRIMARY KEY, pad VARCHAR(50));
                    INSERT INTO t SELECT n, REPEAT('x', 50) FROM %s;
                    """.formatted(numbers(9000)));
            interrupt(task);
            task.onSource("""
                    CREATE TABLE late (id INT PRIMARY KEY);
                    INSERT INTO late VALUES (1);
                    RENAME TABLE late TO renamed;
                    """);
            try (Meddler link = new Meddler(route.target())) {
                link.cutAt("\\*/ RENAME", true);
                try (JavaProcess replicator =
                        Tidewire.start(task.arguments("replicate", task.source.url(), link.url()))) {
                    Tidewire.await(replicator, link::hasCut);
                }
            }
            while (task.target
                    .rows("SHOW TABLES FROM " + task.database + " LIKE 'renamed'")
                    .isEmpty()) {
                Thread.sleep(20);
            }
            task.catchUp();
            task.assertEqual();
        }
    }

    @Test
    void aLargeTableIsSplitIntoRegionsAndCopiedInRangesFarApart() throws Exception {
        try (Task task = Route.MARIADB_TO_TIDB.newTask()) {
            task.onSource(
                    "CREATE TABLE t (id BIGINT PRIMARY KEY) SELECT CAST(seq AS SIGNED) - 1000 id FROM seq_1_to_250000;\nANALYZE TABLE t;");
            task.catchUp();
            assertThat(task.target.rows("SHOW TABLE " + task.database + ".t REGIONS"))
                    .anyMatch(region -> region.get(1).endsWith("_r_124001"));
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB", "MARIADB_TO_TIDB"})
    void aRowThatSomeoneElseHasWrittenDoesNotPassForTheSourcesRow(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY, v CHAR(32)) SELECT seq id, MD5(seq) v FROM seq_1_to_9000;");
            interrupt(task);
            task.onTarget("INSERT INTO t VALUES (8999, 'by hand');");
            assertThatThrownBy(task::catchUp).hasMessageContaining("row (id=8999) differs");
            task.catchUp();
            task.assertEqual();
        }
    }
}
