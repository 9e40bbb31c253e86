package io.tidewire.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.cli.support.Route;
import io.tidewire.cli.support.Task;
import io.tidewire.cli.support.Tidewire;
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
                    CREATE TABLE t (k VARCHAR(5), id INT, v VARCHAR(5), f FLOAT, ts TIMESTAMP(6) NULL, j JSON, PRIMARY KEY (k, id));
                    INSERT INTO t WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM s WHERE n < 9) SELECT 'é', n, '', 1, '2020-01-01', '[1]' FROM s;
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
                    INSERT INTO nokey VALUES (1), (1);
                    """);
            Tidewire.Result result = verify(task);
            assertThat(result.exitCode()).isEqualTo(1);
            List<String> expected = new ArrayList<>(List.of(
                    "t: row (k='é', id=7) is missing on the target",
                    "t: row (k='é', id=70) is only on the target",
                    "nokey: row (n=1) has 2 copies on the source and 4 on the target",
                    "Different: 2 of 2 tables and views."));
            IntStream.rangeClosed(1, 6).forEach(id -> expected.add("t: row (k='é', id=" + id + ") differs"));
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
}
