package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tidewire.e2e.support.Bank;
import io.tidewire.e2e.support.Load;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.ServerKind;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class VerifyTest {
    private static Tidewire.Result verify(Task task) throws InterruptedException {
        return Tidewire.run(task.arguments("verify", task.source.url(), task.targetUrl));
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_TIDB"})
    void printsTheKeysOfRowsThatDifferHoweverSlightly(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource("""
                    CREATE TABLE t (k VARCHAR(5), id INT, v VARCHAR(5), f FLOAT, d DOUBLE, ts TIMESTAMP(6) NULL, j JSON, PRIMARY KEY (k, id));
                    INSERT INTO t WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM s WHERE n < 9) SELECT 'é', n, '', 1, 1, '2020-01-01', '[1]' FROM s;
                    UPDATE t SET v = 'a' WHERE id = 1;
                    CREATE TABLE nokey (n INT);
                    INSERT INTO nokey VALUES (1), (1), (2);
                    """);
            task.catchUp();
            assertThat(verify(task)).extracting(Tidewire.Result::exitCode).isEqualTo(0);
            task.onTarget("""
                    UPDATE t SET v = 'A' WHERE id = 1;
                    UPDATE t SET v = ' ' WHERE id = 2;
                    UPDATE t SET v = NULL WHERE id = 3;
                    UPDATE t SET f = 1.0000001 WHERE id = 4;
                    UPDATE t SET ts = ts + INTERVAL 1 MICROSECOND WHERE id = 5;
                    UPDATE t SET j = '[1.0001]' WHERE id = 6;
                    UPDATE t SET id = 70 WHERE id = 7;
                    UPDATE t SET d = 1.0000000000000002e0 WHERE id = 8;
                    INSERT INTO nokey VALUES (1), (1);
                    """);
            Tidewire.Result result = verify(task);
            assertThat(result.exitCode()).isEqualTo(1);
            List<String> expected = new ArrayList<>(List.of(
                    "t: row (k='é', id=7) is missing on the target",
                    "t: row (k='é', id=70) is only on the target",
                    "nokey: row (n=1) has 2 copies on the source and 4 on the target",
                    "Different: 2 of 2 tables and views."));
            IntStream.of(1, 2, 3, 4, 5, 6, 8).forEach(id -> expected.add("t: row (k='é', id=" + id + ") differs"));
            assertThat(result.out().replace(task.database + ".", "").lines())
                    .containsExactlyInAnyOrderElementsOf(expected);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            MARIADB_TO_MARIADB | DROP TABLE t                              | t: missing on the target
            MARIADB_TO_MARIADB | DROP VIEW w                               | w: missing on the target
            MARIADB_TO_MARIADB | CREATE TABLE extra (n INT)                | extra: only on the target
            MARIADB_TO_MARIADB | ALTER TABLE t ADD c INT                   | column c is only on the target
            MARIADB_TO_MARIADB | ALTER TABLE t MODIFY n INT DEFAULT 5 FIRST | the order of columns
            MARIADB_TO_MARIADB | ALTER TABLE t MODIFY v VARCHAR(5) COLLATE utf8mb4_bin | column v is
            MARIADB_TO_MARIADB | ALTER TABLE t ENGINE=MyISAM               | MyISAM
            MARIADB_TO_MARIADB | ALTER TABLE t ADD CHECK (n > 0)           | CHECK
            MARIADB_TO_TIDB    | ALTER TABLE t MODIFY n BIGINT DEFAULT 5   | column n is [int default 5] on the source and [bigint default 5]
            MARIADB_TO_TIDB    | ALTER TABLE t ALTER n SET DEFAULT 6       | [int default 6] on the target
            MARIADB_TO_TIDB    | ALTER TABLE t DROP INDEX n                | an index on (n) is missing on the target
            """)
    void findsDefinitionsThatDiffer(Route route, String drift, String finding) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(5), n INT DEFAULT 5, KEY (n));\nCREATE VIEW w AS SELECT 1;");
            task.catchUp();
            task.onTarget(drift);
            assertThat(String.join("\n", task.verify())).contains(finding, "Different: 1 of");
        }
    }

    @Test
    void aLargeTableThatDiffersEverywhereGivesAShortReportInASmallHeap() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource("CREATE TABLE t (id INT PRIMARY KEY, n INT) ENGINE=MyISAM;");
            task.catchUp();
            task.onTarget("INSERT INTO t SELECT seq, 1 FROM seq_1_to_1000000;");
            task.onSource("SET sql_log_bin = 0;\nINSERT INTO t SELECT seq, 0 FROM seq_1_to_1000000;");
            Tidewire.Result result = verify(task);
            assertThat(result.exitCode()).as(result.err()).isEqualTo(1);
            assertThat(result.out())
                    .hasLineCount(102)
                    .contains("more rows differ; the source has 1000000 and the target 1000000");
        }
    }

    /** Each difference is alone in its table, so that the servers' sums have to show it. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL", "MYSQL_TO_TIDB"})
    void theServersSumsMissNoDifference(Route route) throws Exception {
        List<List<String>> changes = List.of(
                List.of("FLOAT", "1, 1", "a = 1.0000001"),
                List.of("DOUBLE", "0.1e0, 1", "a = 0.10000000000000002e0"),
                List.of("DOUBLE", "1.2345678901234567e300, 1", "a = 1.2345678901234568e300"),
                List.of("VARCHAR(3)", "'a,', 'b'", "a = 'a', b = ',b'"),
                List.of("VARCHAR(3)", "'N', ''", "a = NULL"),
                List.of("VARCHAR(2)", "'éé', ''", "a = 'éè'"),
                List.of("TEXT", "REPEAT('x', 60000), ''", "a = CONCAT(REPEAT('x', 59999), 'X')"),
                List.of("BLOB", "x'ff00', ''", "a = x'fe00'"),
                List.of("BIT(64)", "1 << 63, 1", "a = (1 << 63) + 1"),
                List.of("INT", "1, 23", "a = 12, b = 3"),
                List.of("TIME(6)", "0, 0", "a = '-00:00:00.000001'"));
        try (Task task = route.newTask()) {
            for (int i = 0; i < changes.size(); i++) {
                task.onSource("CREATE TABLE t%1$d (a %2$s, b %2$s);\nINSERT INTO t%1$d VALUES (%3$s);"
                        .formatted(i, changes.get(i).get(0), changes.get(i).get(1)));
            }
            task.catchUp();
            for (int i = 0; i < changes.size(); i++) {
                task.onTarget("UPDATE t" + i + " SET " + changes.get(i).get(2) + ";");
            }
            assertThat(task.verify())
                    .noneMatch(line -> line.endsWith(": equal"))
                    .contains("Different: 11 of 11 tables and views.");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_WITHOUT_GTIDS_TO_MARIADB", "MYSQL_TO_TIDB"})
    void whileATaskRunsOnlyRealDifferencesCount(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(Bank.TABLES + """
                    ALTER TABLE account ADD note INT;
                    CREATE TABLE big (id INT PRIMARY KEY, n INT);
                    INSERT INTO big SELECT a.id * 10000 + b.id * 100 + c.id - 1, 0 FROM account a, account b, account c WHERE a.id < 7;
                    ANALYZE TABLE big;
                    """);
            task.catchUp();
            try (JavaProcess replicator = task.follow();
                    Load transfers = new Load(route.source(), task.database, 1, Bank::transfer)) {
                Tidewire.await(
                        replicator, () -> task.status().get("phase").asText().equals("following"));
                long before = transfers.rounds();
                assertThat(task.verify()).last().asString().startsWith("Equal: 3 tables");
                assertThat(transfers.rounds()).isGreaterThan(before);

                task.onTarget("INSERT INTO ledger VALUES (0, 0);\nUPDATE big SET n = 1 WHERE id IN (10100, 69000);");
                assertThat(String.join("\n", task.verify())
                                .replace(task.database + ".", "")
                                .lines())
                        .containsExactly(
                                "account: equal",
                                "big: row (id=10100) differs",
                                "big: row (id=69000) differs",
                                "ledger: row (account=0, amount=0) is only on the target",
                                "Different: 2 of 3 tables and views.");
                task.awaitCaughtUp(replicator);
            }
        }
    }

    @Test
    void anAccountThatCannotHoldTheTaskGetsNoFalseDifference() throws Exception {
        Route route = Route.MARIADB_TO_MARIADB;
        try (Task task = route.newDirectTask()) {
            task.onSource(Bank.TABLES);
            task.catchUp();
            task.target.execute("CREATE OR REPLACE USER looker", "GRANT SELECT ON *.* TO looker");
            try (JavaProcess replicator = task.follow();
                    Connection blocker = task.target.connect()) {
                task.awaitCaughtUp(replicator);
                blocker.setAutoCommit(false);
                blocker.createStatement().execute("SELECT * FROM " + task.database + ".account FOR UPDATE");
                task.onSource("UPDATE account SET balance = 0;");
                Tidewire.Result result = Tidewire.run(
                        task.arguments("verify", task.source.url(), "mysql://looker@127.0.0.1:" + task.target.port()));
                assertThat(result.exitCode()).isEqualTo(2);
                assertThat(result.out())
                        .contains("account: cannot be compared", "tidewire.hold", "Grant", "ledger: equal");
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB, false", "MYSQL_TO_TIDB, true"})
    void repairRewritesWhatDiffers(Route route, boolean whileRunning) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(Bank.TABLES + """
CREATE TABLE big (id INT PRIMARY KEY, n INT);
INSERT INTO big SELECT a.id * 100 + b.id, 0 FROM account a, account b;
CREATE TABLE words (w VARCHAR(9) CHARACTER SET latin1 PRIMARY KEY, n INT);
INSERT INTO words SELECT CONCAT(ELT(1 + id % 3, 'é', 'Z', 'a'), id), 0 FROM big;
CREATE TABLE gone (n INT);
""");
            task.catchUp();
            assertThat(task.verify()).last().asString().startsWith("Equal");
            task.onTarget("""
UPDATE big SET n = 1 WHERE id = 150;
DELETE FROM big WHERE id = 7000;
INSERT INTO big VALUES (99999, 0);
UPDATE words SET n = 1 WHERE w = 'Z202';
INSERT INTO ledger VALUES (0, 0);
DROP TABLE gone;
""");
            Tidewire.Result result;
            if (whileRunning) {
                try (JavaProcess replicator = task.follow();
                        Load transfers = new Load(route.source(), task.database, 1, Bank::transfer)) {
                    task.awaitCaughtUp(replicator);
                    result = task.verifyCommand("--repair", "--json");
                    assertThat(transfers.rounds()).isPositive();
                }
            } else {
                result = task.verifyCommand("--repair", "--json");
            }
            assertThat(result.exitCode()).as(result.out() + result.err()).isZero();
            assertThat(result.err()).contains("Repairing 3 key ranges of " + task.database + ".big");
            List<JsonNode> lines = new ArrayList<>();
            for (String line : result.out().lines().toList()) {
                lines.add(new ObjectMapper().readTree(line));
            }
            assertThat(lines)
                    .filteredOn(line -> line.path("result").asText().equals("repaired"))
                    .extracting(line -> line.get("table").asText().replace(task.database + ".", ""))
                    .containsExactlyInAnyOrder("big", "gone", "ledger", "words");
            assertThat(result.out()).contains("\"row (id=7000) is missing on the target\"");
            assertThat(lines.get(lines.size() - 1).toString()).contains("\"equal\":true", "\"repaired\":4");
            task.catchUp();
            task.assertEqual();
        }
    }

    @Test
    void repairWritesToNoTableThatATaskHasNotCopied() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource("CREATE TABLE t (n INT);");
            Tidewire.Result result = task.verifyCommand("--repair");
            assertThat(result.exitCode()).isEqualTo(2);
            assertThat(result.err()).contains("writes only through a task");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MARIADB_TO_MYSQL", "MYSQL_TO_TIDB", "MARIADB_TO_TIDB"})
    void viewsPartitionsExpressionsAndIndexVisibilityAreCompared(Route route) throws Exception {
        String definitions = """
                CREATE TABLE t_gen (a INT, s VARCHAR(9), b INT AS (IF(NOT (a > 1), a MOD 3, -a)), c VARCHAR(20) AS (CONCAT(LCASE(s), 'é')), KEY k (a));
                CREATE TABLE t_part (id INT, day DATE) PARTITION BY RANGE (TO_DAYS(day))
                  (PARTITION p0 VALUES LESS THAN (TO_DAYS('2020-01-01')), PARTITION p1 VALUES LESS THAN MAXVALUE);
                CREATE VIEW t_view AS SELECT a, COUNT(*), MAX(day) AS last FROM t_gen g JOIN t_part p ON p.id = g.a
                  WHERE a AND NOT s LIKE 'x%' AND day > CURDATE() - INTERVAL 1 DAY AND a IN (SELECT id FROM t_part) GROUP BY a;
                CREATE VIEW t_star AS SELECT * FROM t_part WHERE id != 3 UNION ALL SELECT a, NULL FROM t_view;
                """;
        try (Task task = route.newTask()) {
            task.onSource(definitions);
            task.catchUp();
            task.onSource(definitions.replace("t_", "u_"));
            task.catchUp();
            task.assertVerified();

            task.onTarget(
                    "CREATE OR REPLACE VIEW t_star AS SELECT * FROM t_part WHERE id != 4 UNION ALL SELECT a, NULL FROM t_view;\n"
                            + "ALTER TABLE t_part REMOVE PARTITIONING;\n"
                            + "ALTER TABLE t_gen MODIFY b INT AS (IF(NOT (a > 1), a MOD 4, -a));\n"
                            + "ALTER TABLE u_gen ALTER INDEX k "
                            + (route.targetKind() == ServerKind.MARIADB ? "IGNORED;" : "INVISIBLE;"));

            assertThat(task.verify())
                    .anyMatch(line -> line.contains("t_star: the view is"))
                    .anyMatch(line -> line.contains("t_part: ") && line.matches("(?is).*partition.*"))
                    .anyMatch(line -> line.contains("t_gen: ") && line.contains("column b"))
                    .anyMatch(line -> line.contains("u_gen: ") && line.matches("(?is).*(invisible|ignored).*"))
                    .last()
                    .asString()
                    .startsWith("Different: 4 of 8");
        }
    }

    /** TiDB prints each of these in a way that the source cannot read back. */
    @ParameterizedTest
    @EnumSource(names = {"MYSQL_TO_TIDB", "MARIADB_TO_TIDB"})
    void aCopiedDefinitionIsEqualHoweverTheTargetPrintsIt(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(
                    "CREATE TABLE t (id INT, g VARCHAR(30) AS (CONCAT(CHAR(65), id * 1e3)));\nCREATE VIEW v AS SELECT CHAR(65) a, 1e3 b, id FROM t GROUP BY 3;");
            task.catchUp();
            task.assertVerified();
            task.onSource("CREATE OR REPLACE VIEW v AS SELECT CHAR(66) a FROM t;");
            assertThat(task.verify()).anyMatch(line -> line.contains("v: the view is"));
            assertThat(task.verifyCommand("--repair").exitCode()).isZero();
        }
    }
}
