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

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL", "MYSQL_TO_TIDB"})
    void updatesWithMinimalImagesShareStatements(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(
                    "CREATE TABLE t (id BIGINT UNSIGNED PRIMARY KEY, n INT NOT NULL DEFAULT 0, word VARCHAR(9) CHARSET utf8mb4,"
                            + " price DECIMAL(6,2), at TIMESTAMP NOT NULL DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP, KEY (n));\n"
                            + rows(50, "INSERT INTO t (id) VALUES (#00), (90071992547409#);\n"));
            task.catchUp();
            String sql = sqlFor(
                    task,
                    "SET binlog_row_image = MINIMAL;\nBEGIN;\n" + rows(50, """
                    UPDATE t SET n = #, word = 'a', at = at WHERE id IN (#00, 90071992547409#);
                    INSERT INTO t (id, n) VALUES (#01, 1), (#02, 1);
                    UPDATE t SET word = IF(# % 5, 'é''#', NULL), price = -# / 4, at = at WHERE id IN (#00, 90071992547409#);
                    UPDATE t SET n = 2 WHERE id IN (#01, #02);
                    DELETE FROM t WHERE id = #02;
                    """)
                            + "COMMIT;\nSET binlog_row_image = FULL;");
            assertThat(count(sql, "UPDATE [^;\n]*`t` SET")).as(sql).isBetween(1L, 6L);
            assertThat(count(sql, "INSERT INTO [^;\n]*`t`")).isEqualTo(1);
        }
    }

    private static final String CARTS = """
            CREATE TABLE carts (id VARCHAR(9) PRIMARY KEY) CHARSET utf8mb4 COLLATE utf8mb4_general_ci;
            CREATE TABLE items (id INT PRIMARY KEY, cart VARCHAR(9), FOREIGN KEY (cart) REFERENCES carts (id) ON DELETE CASCADE)
              CHARSET utf8mb4 COLLATE utf8mb4_general_ci;
            INSERT INTO carts SELECT CONCAT('e', seq) FROM seq_1_to_3000;
            INSERT INTO items SELECT seq, CONCAT('e', seq) FROM seq_1_to_3000;
            """;

    /** The target's plans for those of the statements that match a pattern. */
    private static List<String> plans(Task task, String sql, String pattern) {
        return Pattern.compile(pattern)
                .matcher(sql)
                .results()
                .map(statement ->
                        task.target.rows("EXPLAIN " + statement.group()).toString())
                .toList();
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MYSQL", "MARIADB_TO_TIDB"})
    void cascadesThroughATextKeyShareStatements(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(CARTS);
            task.catchUp();
            String sql = sqlFor(task, "BEGIN;\n" + rows(40, """
                    INSERT INTO carts VALUES ('new#');
                    INSERT INTO items VALUES (1000#, 'new#'), (2000#, 'e#');
                    DELETE FROM carts WHERE id = 'e#';
                    """) + "COMMIT;");
            assertThat(count(sql, "(DELETE FROM|INSERT INTO|SELECT DISTINCT)[^;\n]*`(items|carts)`"))
                    .as(sql)
                    .isBetween(4L, 12L);
            if (route == Route.MARIADB_TO_TIDB) {
                assertThat(plans(task, sql, "DELETE FROM [^;\n]*`items`[^;\n]*"))
                        .isNotEmpty()
                        .noneMatch(plan -> plan.contains("FullScan"));
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MYSQL", "MARIADB_TO_TIDB"})
    void childrenInOtherSpellingsGoWithTheirParentOnly(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(CARTS);
            task.catchUp();
            sqlFor(task, """
                    BEGIN;
                    DELETE FROM carts WHERE id = 'e1';
                    INSERT INTO items VALUES (5001, 'E2'), (5002, 'E3'), (5003, 'e4 ');
                    DELETE FROM carts WHERE id = 'e9';
                    DELETE FROM carts WHERE id = 'e2';
                    INSERT INTO carts VALUES ('E2');
                    INSERT INTO items VALUES (5004, 'E2'), (5005, 'é5');
                    UPDATE items SET cart = 'e2' WHERE id = 7;
                    DELETE FROM carts WHERE id = 'e5';
                    DELETE FROM carts WHERE id = 'e4';
                    COMMIT;
                    """);
            assertThat(task.targetValue("SELECT GROUP_CONCAT(id ORDER BY id) FROM @.items WHERE id < 10 OR id > 5000"))
                    .isEqualTo("3,6,7,8,5002,5004");
        }
    }

    @Test
    void generatedColumnsAreReadBackFromTidbByTheKey() throws Exception {
        try (Task task = Route.MARIADB_TO_TIDB.newTask()) {
            task.onSource("""
                    CREATE TABLE t (id VARCHAR(9) PRIMARY KEY, word VARCHAR(9), loud VARCHAR(9) AS (UPPER(word)) VIRTUAL) CHARSET utf8mb4;
                    INSERT INTO t (id, word) SELECT seq, 'a' FROM seq_1_to_3000;
                    """);
            task.catchUp();
            String sql = sqlFor(task, "UPDATE t SET word = 'b' WHERE id IN ('7', '70', '700');");
            assertThat(plans(task, sql, "SELECT COUNT\\(\\*\\) FROM [^;\n]*`t` WHERE [^;\n]*(?=\\))"))
                    .isNotEmpty()
                    .noneMatch(plan -> plan.contains("FullScan"));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            MARIADB_TO_MARIADB | FORCE INDEX (PRIMARY)
            MARIADB_TO_TIDB    | ) IN ((
            MYSQL_TO_TIDB      | ) IN ((
            """)
    void rowsWithACompositeKeyAreDeletedInTheTargetsFastForm(Route route, String form) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(
                    "CREATE TABLE t (word VARCHAR(9) CHARSET utf8mb4, n BIGINT UNSIGNED, at TIMESTAMP(3) DEFAULT '2020-01-01', span TIME(1),"
                            + " price DECIMAL(6,2), raw BINARY(3), PRIMARY KEY (n, at, word, raw, price, span), KEY (word));\n"
                            + rows(
                                    30,
                                    "INSERT INTO t VALUES ('é''\\\\', 18446744073709551615 - # DIV 2, '2020-01-01 00:00:00.5', '-1:00:00.5', -1.5, CHAR(# % 2));\n"));
            task.catchUp();
            assertThat(sqlFor(task, "DELETE FROM t WHERE n % 3 = 0 OR raw = x'010000';"))
                    .contains(form);
        }
    }

    @Test
    void xaTransactionsShareCommits() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource("CREATE TABLE t (id INT PRIMARY KEY, pad VARBINARY(2000));");
            task.catchUp();
            String xid = "'" + task.database + "'";
            String sql = sqlFor(
                    task,
                    rows(
                            300,
                            "XA START %1$s;\nINSERT INTO t VALUES (#, REPEAT('x', 2000));\nXA END %1$s;\nXA PREPARE %1$s;\nXA COMMIT %1$s;\n"
                                    .formatted(xid)));
            assertThat(count(sql, "REPLACE INTO tidewire.progress")).isBetween(1L, 150L);
            assertThat(count(sql, "INSERT INTO tidewire.prepared_xa")).isLessThan(75);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "MARIADB_TO_MARIADB, FLOAT",
        "MARIADB_TO_MYSQL, FLOAT",
        "MARIADB_TO_TIDB, FLOAT",
        "MARIADB_TO_TIDB, DOUBLE"
    })
    void aRowWithoutAKeyIsFoundThroughAnIndexOnAFloat(Route route, String type) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource("CREATE TABLE t (n INT, v " + type
                    + ", KEY by_value (v));\nINSERT INTO t SELECT seq, seq / 7e0 FROM seq_1_to_3000;\n"
                    + "INSERT INTO t VALUES (0, 3.4028234e38), (0, -1.4e-45), (0, 16777217);");
            task.catchUp();
            assertThat(plans(task, sqlFor(task, "DELETE FROM t WHERE n < 4;"), "DELETE FROM [^;\n]*`t` [^;\n]*"))
                    .hasSize(6)
                    .allMatch(plan -> plan.contains("by_value") && !plan.contains("FullScan"));
        }
    }
}
