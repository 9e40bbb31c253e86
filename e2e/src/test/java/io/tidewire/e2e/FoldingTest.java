package io.tidewire.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Log;
import io.tidewire.e2e.support.Meddler;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Ordinary schemas reach the target in few statements, and end equal. */
class FoldingTest {
    /** Applies a backlog, and returns the SQL that the target got. */
    private static String sqlFor(Task task, String backlog) throws Exception {
        task.onSource(backlog);
        List<String> requests = new CopyOnWriteArrayList<>();
        try (Meddler link = new Meddler(task.target);
                Log log = new Log()) {
            link.watchRequests((connection, sql) -> requests.add(sql));
            task.catchUpBetween(task.source.url(), link.url());
            assertThat(log.text()).doesNotContain("has rolled back");
            assertThat(log.copies()).isEmpty();
        }
        task.assertEqual();
        return String.join("\n", requests);
    }

    private static long count(String sql, String pattern) {
        return Pattern.compile(pattern).matcher(sql).results().count();
    }

    private static String rows(int count, String template) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(n -> template.replace("#", String.valueOf(n)))
                .collect(joining());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            MARIADB_TO_MARIADB |
            MARIADB_TO_TIDB    | , KEY (word, at)
            MYSQL_TO_TIDB      |
            MYSQL_TO_MYSQL     | , KEY (word), KEY (price)
            """)
    void rowsWithoutAKeyAreFoundTogether(Route route, String indexes) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(
                    "CREATE TABLE log (n INT(5) ZEROFILL, word VARCHAR(9) CHARSET latin1, code CHAR(4) CHARSET utf8mb4, price DECIMAL(6,2),"
                            + " at DATETIME(3), seen TIMESTAMP NULL, span TIME(1), year YEAR, bits BIT(9), kind ENUM('a', 'b'), tags SET('x', 'y'),"
                            + " raw BINARY(3), ratio DOUBLE" + (indexes == null ? "" : indexes) + ");\n"
                            + rows(
                                    40,
                                    "INSERT INTO log VALUES (#, IF(# % 3, 'größe', NULL), '😀 ', -0.5 * #, '2020-01-01 00:00:#.5', '2020-01-01 00:00:#',"
                                            + " '-1:00:#', 2000 + #, #, 'b', 'x,y', x'01', # / 7);\n")
                            + "INSERT INTO log SELECT * FROM log WHERE n <= 3;\n"
                            + "INSERT INTO log (n, word, ratio) VALUES (50, 'a', 1), (50, 'A', 1), (51, 'a', 1), (51, 'a', 2);\n");
            task.catchUp();
            String sql = sqlFor(task, """
                    BEGIN;
                    DELETE FROM log WHERE n = 1;
                    DELETE FROM log WHERE n = 2 LIMIT 1;
                    DELETE FROM log WHERE n = 50 AND HEX(word) = '41';
                    DELETE FROM log WHERE n = 51 AND ratio = 2;
                    UPDATE log SET price = price + 1 WHERE n BETWEEN 10 AND 30;
                    DELETE FROM log WHERE n BETWEEN 25 AND 40;
                    COMMIT;
                    """);
            // One of two equal rows, and a row that differs from another only in a DOUBLE.
            assertThat(count(sql, "(DELETE FROM|UPDATE) [^;\n]*`log`[^;\n]* LIMIT 1"))
                    .as(sql)
                    .isEqualTo(2);
        }
    }

    @Test
    void aMissingRowAmongManyWithoutAKeyStopsTheTask() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource("CREATE TABLE log (n INT);\nINSERT INTO log SELECT seq FROM seq_1_to_20;");
            task.catchUp();
            task.onTarget("UPDATE log SET n = 6 WHERE n = 5;");
            task.onSource("DELETE FROM log WHERE n < 15;");
            assertThatThrownBy(task::catchUp).hasMessageContaining("which the target does not have");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_TIDB"})
    void cascadedDeletesDoNotSplitTheirChildsInserts(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(
                    """
                    CREATE TABLE orders (id INT PRIMARY KEY);
                    CREATE TABLE items (id INT PRIMARY KEY, o INT, n INT, UNIQUE (o, id), FOREIGN KEY (o) REFERENCES orders (id) ON DELETE CASCADE);
                    """
                            + rows(
                                    30,
                                    "INSERT INTO orders VALUES (#);\nINSERT INTO items VALUES (#, #, 0), (10#, #, 0), (20#, #, 0);\n"));
            task.catchUp();
            String sql = sqlFor(task, "BEGIN;\n" + rows(30, """
                    UPDATE items SET o = NULL WHERE id = 10#;
                    INSERT INTO items VALUES (30#, #, 0);
                    DELETE FROM orders WHERE id = #;
                    INSERT INTO orders VALUES (#);
                    INSERT INTO items VALUES (#, #, 1);
                    UPDATE items SET o = #, n = 2 WHERE id = 10#;
                    """) + "COMMIT;");
            assertThat(count(sql, "(INTO|FROM|UPDATE) `[^`]*`.`items`")).isBetween(3L, 6L);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL", "MYSQL_TO_TIDB"})
    void unchangedValuesAreNotSentBesideASecondUniqueKey(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9) UNIQUE, n BIGINT UNSIGNED NOT NULL, note VARCHAR(500),"
                            + " at TIMESTAMP NOT NULL DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP);\n"
                            + rows(
                                    40,
                                    "INSERT INTO t (id, name, n, note) VALUES (#, NULLIF('n#', 'n7'), 0, REPEAT('unchanged', 50));\n"));
            task.catchUp();
            assertThat(sqlFor(task, "UPDATE t SET n = 18446744073709551615 - id, at = at;"))
                    .doesNotContain("unchanged");
        }
    }

    /** One table for each type, whose rows take these values in turn. Every seventh key is missing. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL", "MYSQL_TO_TIDB"})
    void aJobOverAWholeTableBecomesFewUpdates(Route route) throws Exception {
        List<String> kinds = List.of(
                "BIGINT UNSIGNED | 18446744073709551615, 9007199254740993, 0",
                "BIGINT | '-9223372036854775808', 9223372036854775807, -1",
                "DECIMAL(65,30) | '-99999999999999999999999999999999999.999999999999999999999999999999', 0.000000000000000000000000000001, 0",
                "DATETIME(6) | '0000-00-00', '9999-12-31 23:59:59.999999', '2020-02-00'",
                "TIMESTAMP(3) NULL | '2038-01-18 03:14:07.999', '2020-03-08 07:30:00', '1970-01-02'",
                "TIME(2) | '-838:59:59', '-00:00:00.01', '12:00:00'",
                "VARCHAR(9) CHARSET utf8mb4 | '😀 ', '', 'it''s \\\\'",
                "TEXT CHARSET utf8mb3 | 'größe', 'NULL', REPEAT('x', 300)",
                "BINARY(3) | x'ff00', x'27', x'5c00c3'",
                "BLOB | x'00ff80', '', x'2020'");
        try (Task task = route.newTask()) {
            StringBuilder backlog = new StringBuilder("SET sql_mode = '';\n");
            for (int i = 0; i < kinds.size(); i++) {
                String[] kind = kinds.get(i).split(" \\| ");
                task.onSource("CREATE TABLE t" + i + " (id BIGINT UNSIGNED PRIMARY KEY, v " + kind[0]
                        + ", same INT, tags SET('1', '0') DEFAULT '0',"
                        + " at TIMESTAMP NOT NULL DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP);\n"
                        + "INSERT INTO t" + i + " (id) VALUES (0)" + rows(120, ", (# + # DIV 6)") + ";");
                backlog.append("UPDATE t" + i + " SET v = ELT(id % 3 + 1, " + kind[1] + "), same = 1, at = at;\n");
            }
            task.catchUp();
            String sql = sqlFor(task, backlog.toString());
            assertThat(count(sql, "`v`=ELT\\(")).isEqualTo(kinds.size());
            assertThat(count(sql, "`same`=1,")).isEqualTo(kinds.size());
            sql = sqlFor(task, "UPDATE t1 SET v = NULLIF(id % 5 + 1, 3), at = at;\nUPDATE t2 SET v = NULL;\n");
            assertThat(count(sql, "UPDATE `[^`]*`.`t[12]`")).isEqualTo(2);
        }
    }

    @Test
    void onlyConsecutiveKeysAreDeletedAsARange() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource(
                    "CREATE TABLE whole (id INT PRIMARY KEY) SELECT seq id FROM seq_1_to_200;\nCREATE TABLE gap (id INT PRIMARY KEY) SELECT id FROM whole;");
            task.catchUp();
            String sql = sqlFor(task, "DELETE FROM whole WHERE id BETWEEN 5 AND 150;\nDELETE FROM gap WHERE id <> 99;");
            assertThat(sql).contains("`whole` WHERE `id` BETWEEN 5 AND 150", "`gap` WHERE `id` IN");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_TIDB", "MYSQL_TO_TIDB"})
    void generatedColumnsAreCheckedTogether(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY, v INT, g BIGINT AS (v + 1) STORED, w VARCHAR(20) AS (CONCAT('é', v)) VIRTUAL);");
            task.catchUp();
            String sql = sqlFor(task, "INSERT INTO t (id, v) VALUES (0, NULL)" + rows(200, ", (#, #)") + ";");
            assertThat(count(sql, "`[^`]*`.`t`")).isLessThan(20);
            sql = sqlFor(task, "UPDATE t SET v = v + 1;\nDELETE FROM t WHERE id % 3 = 0;");
            assertThat(count(sql, "`[^`]*`.`t`")).isLessThan(20);
            assertThat(count(sql, "SELECT COUNT\\(\\*\\) FROM `[^`]*`.`t`")).isPositive();
        }
    }
}
