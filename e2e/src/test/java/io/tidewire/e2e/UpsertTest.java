package io.tidewire.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.tidewire.e2e.support.Log;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Updates of many rows become upserts, which write no more than they have to. All keys here are too far apart for a bulk UPDATE. */
class UpsertTest {
    /** Each table but the first has a column whose default would warn, fail or draw a number, were it left out. */
    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL"})
    void upsertsLeaveOutOnlyTheColumnsThatTheyCan(Route route) throws Exception {
        List<String> kinds = new ArrayList<>(List.of(
                "x INT DEFAULT 0",
                "x INT NOT NULL",
                "x INT DEFAULT 0 CHECK (x > 0)",
                "x INT DEFAULT 0, CONSTRAINT above CHECK (x > n - 9)",
                "x INT NOT NULL AUTO_INCREMENT, KEY (x)",
                "x INT DEFAULT (CAST(pad AS SIGNED))",
                "x INT DEFAULT 0, g TINYINT UNSIGNED AS (x - 100) STORED"));
        kinds.add(
                route == Route.MYSQL_TO_MYSQL
                        ? "x INT DEFAULT 0, KEY ((CAST(x AS UNSIGNED) - 100))"
                        : "x INT DEFAULT (NEXTVAL(s))");
        try (Task task = route.newTask().inLanes();
                Log log = new Log()) {
            assumeFalse(task.source.version().startsWith("5.7"), "MySQL 5.7 has no CHECK and no default expressions.");
            if (route != Route.MYSQL_TO_MYSQL) {
                task.onSource("CREATE SEQUENCE s NOCACHE;");
            }
            for (int i = 0; i < kinds.size(); i++) {
                String table = "t" + i;
                task.onSource(
                        "CREATE TABLE " + table + " (id INT PRIMARY KEY, n INT DEFAULT 0, pad CHAR(99) DEFAULT 'p',"
                                + " at TIMESTAMP NOT NULL DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP, "
                                + kinds.get(i) + ");\n"
                                + IntStream.range(0, 200)
                                        .mapToObj(id -> "(" + 11 * id + ", REPEAT('x', 99), " + (101 + id) + ")")
                                        .collect(joining(",", "INSERT INTO " + table + " (id, pad, x) VALUES ", ";")));
            }
            task.catchUp();
            task.onSource(IntStream.range(0, kinds.size())
                    .mapToObj(i -> "UPDATE t" + i + " SET n = 49 + id % 2, at = at;\n")
                    .collect(joining()));
            task.catchUp();
            task.assertEqual();
            assertThat(log.text()).doesNotContain("has rolled back");

            // A mark in a column that stays shows whether it is written.
            task.onTarget("UPDATE t0 SET pad = 'mark';\nUPDATE t2 SET pad = 'mark';");
            task.onSource("UPDATE t0 SET n = 51 + id % 2;\nUPDATE t2 SET n = 51 + id % 2;");
            task.catchUp();
            assertThat(task.targetValue("SELECT SUM(n = 51 + id % 2 AND pad = 'mark') FROM @.t0"))
                    .isEqualTo("200");
            assertThat(task.targetValue("SELECT SUM(n = 51 + id % 2 AND pad <> 'mark') FROM @.t2"))
                    .isEqualTo("200");
        }
    }

    private static String rows(String values) {
        return IntStream.range(0, 200)
                .mapToObj(id -> "(" + 11 * id + ", 0, " + values + ")")
                .collect(joining(",", "INSERT INTO t VALUES ", ";"));
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL", "MYSQL_TO_TIDB"})
    void columnsWithoutADefaultKeepTheirValues(Route route) throws Exception {
        try (Task task = route.newTask().inLanes();
                Log log = new Log()) {
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY, n INT NOT NULL, pad VARCHAR(99) NOT NULL, raw BLOB NOT NULL,"
                            + " fixed BINARY(3) NOT NULL, e ENUM('a', 'b') NOT NULL, s SET('a', 'b') NOT NULL, bits BIT(9) NOT NULL, f DOUBLE NOT NULL,"
                            + " day DATE NOT NULL, doc " + (route == Route.MARIADB_TO_MARIADB ? "TEXT" : "JSON")
                            + " NOT NULL, KEY (pad));\n"
                            + rows(
                                    "REPEAT('x', 99), 0x00FF, 0x010203, 'b', 'a,b', 257, 1e-9, '2020-02-29', '[1, 2.5]'"));
            task.catchUp();
            task.onSource("UPDATE t SET n = 1 + id % 2;");
            task.catchUp();
            task.assertEqual();

            task.onTarget("UPDATE t SET pad = 'mark', e = 'a';");
            task.onSource("UPDATE t SET n = 3 + id % 2;");
            task.catchUp();
            assertThat(task.targetValue("SELECT SUM(n = 3 + id % 2 AND pad = 'mark' AND e = 'a') FROM @.t"))
                    .isEqualTo("200");
            assertThat(log.text()).doesNotContain("has rolled back");
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB", "MYSQL_TO_TIDB"})
    void aMissingRowStopsTheTaskAndIsNotInsertedEmpty(Route route) throws Exception {
        try (Task task = route.newTask().inLanes()) {
            task.onSource("CREATE TABLE t (id INT PRIMARY KEY, n INT NOT NULL, pad CHAR(99) NOT NULL);\n"
                    + rows("REPEAT('x', 99)"));
            task.catchUp();
            task.onTarget("DELETE FROM t WHERE id = 110;");
            task.onSource("UPDATE t SET n = 1 + id % 2;");
            assertThatThrownBy(task::catchUp)
                    .isInstanceOfSatisfying(
                            StopException.class,
                            stop -> assertThat(stop.stopCode()).isEqualTo(StopCode.ROW_MISSING));
            assertThat(task.targetValue("SELECT CONCAT(COUNT(*), ' ', SUM(n), ' ', SUM(pad = '')) FROM @.t"))
                    .isEqualTo("199 0 0");
        }
    }

    /** TiDB compares 1, 1.0 and 1.000000001 as equal JSON, and yet has to store each. */
    @Test
    void jsonArrivesExactlyThroughAnUpsertIntoTidb() throws Exception {
        try (Task task = Route.MYSQL_TO_TIDB.newTask().inLanes();
                Log log = new Log()) {
            task.onSource("CREATE TABLE t (id INT PRIMARY KEY, n INT NOT NULL, pad CHAR(99) NOT NULL, doc JSON);\n"
                    + rows("REPEAT('x', 99), '[1]'"));
            task.catchUp();
            for (String doc : List.of(
                    "'[1.0]'", "'[1.000000001]'", "'null'", "NULL", "'\"[1]\"'", "'{\"é\": 18446744073709551615}'")) {
                task.onSource("UPDATE t SET n = n + 1, doc = " + doc + ";");
                task.catchUp();
                task.assertEqual();
            }
            task.onTarget("UPDATE t SET pad = 'mark';");
            task.onSource("UPDATE t SET n = n + 1, doc = '[2]';");
            task.catchUp();
            assertThat(task.targetValue("SELECT SUM(pad = 'mark' AND JSON_EXTRACT(doc, '$[0]') = 2) FROM @.t"))
                    .isEqualTo("200");
            assertThat(log.text()).doesNotContain("has rolled back");
        }
    }

    /** The index's expression fails on an empty string, which is no JSON. */
    @ParameterizedTest
    @CsvSource({"MYSQL_TO_MYSQL", "MYSQL_TO_TIDB"})
    void aFunctionalIndexGetsWholeRows(Route route) throws Exception {
        try (Task task = route.newTask().inLanes();
                Log log = new Log()) {
            assumeFalse(task.source.version().startsWith("5.7"), "MySQL 5.7 has no functional indexes.");
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY, n INT NOT NULL, doc VARCHAR(200) NOT NULL, KEY k ((JSON_LENGTH(doc))));\n"
                            + rows("JSON_ARRAY(REPEAT('x', 99))"));
            task.catchUp();
            task.onSource("UPDATE t SET n = 1 + id % 2;");
            task.catchUp();
            task.assertEqual();
            assertThat(log.text()).doesNotContain("has rolled back");
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL", "MYSQL_TO_TIDB"})
    void enumsAndFloatsChangeInPlace(Route route) throws Exception {
        try (Task task = route.newTask().inLanes();
                Log log = new Log()) {
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY, n INT, pad CHAR(99) NOT NULL, e ENUM('2', '1', 'né') CHARSET utf8mb4, f FLOAT, d DOUBLE);\n"
                            + rows("REPEAT('x', 99), 1, 0, 0"));
            task.catchUp();
            for (String change :
                    List.of("e = 2", "e = 3", "e = NULL", "f = 0.1", "f = 3.4e38", "d = 1 / 3e0", "d = 4.9e-324")) {
                task.onSource("UPDATE t SET " + change + ";");
                task.catchUp();
                task.assertEqual();
            }
            task.onTarget("UPDATE t SET pad = 'mark';");
            task.onSource("UPDATE t SET e = 1 WHERE id % 2 = 0;\nUPDATE t SET f = 7 WHERE id % 2 = 1;");
            task.catchUp();
            assertThat(task.targetValue("SELECT SUM(pad = 'mark' AND (e = '2' OR f = 7)) FROM @.t"))
                    .isEqualTo("200");
            assertThat(log.text()).doesNotContain("has rolled back");
        }
    }
}
