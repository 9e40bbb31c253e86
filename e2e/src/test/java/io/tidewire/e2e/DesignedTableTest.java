package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An empty table that a DBA has made on the target is kept, also through a second copy. */
class DesignedTableTest {
    private static String shown(Task task, String table) {
        return task.target
                .rows("SHOW CREATE TABLE " + task.database + "." + table)
                .get(0)
                .get(1);
    }

    private static void design(Task task, String script) {
        task.target.execute("CREATE DATABASE " + task.database);
        task.onTarget(script);
    }

    @ParameterizedTest
    @EnumSource(names = {"MYSQL_TO_TIDB", "MARIADB_TO_TIDB"})
    void tidbsOwnFeaturesStay(Route route) throws Exception {
        try (Task task = route.newTask().inLanes()) {
            task.onSource("""
                    CREATE TABLE orders (id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY, note VARCHAR(20), n INT, KEY by_n (n)) CHARSET latin1;
                    CREATE TABLE log (id BIGINT NOT NULL PRIMARY KEY, day DATE NOT NULL, text VARCHAR(50));
                    CREATE TABLE item (id INT PRIMARY KEY, log_id BIGINT, up INT, FOREIGN KEY (log_id) REFERENCES log (id),
                      FOREIGN KEY (up) REFERENCES item (id) ON DELETE CASCADE);
                    CREATE TABLE remark (id INT PRIMARY KEY, log_id BIGINT, item_id INT, FOREIGN KEY (item_id) REFERENCES item (id),
                      CONSTRAINT to_log FOREIGN KEY (log_id) REFERENCES log (id));
                    SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
                    INSERT INTO orders VALUES (0, 'zero', 0), (1, 'é', 1), (4000000000, 'big', 2);
                    INSERT INTO log VALUES (1, '2020-01-01', 'a'), (2, '2030-01-01', 'b');
                    INSERT INTO item VALUES (1, 1, NULL), (2, 1, 1);
                    """);
            design(task, """
                    CREATE TABLE orders (id BIGINT AUTO_RANDOM PRIMARY KEY, note VARCHAR(40) COLLATE utf8mb4_unicode_ci, n INT, KEY mine (note, n));
                    CREATE TABLE log (id BIGINT NOT NULL, day DATE NOT NULL, text VARCHAR(50), PRIMARY KEY (id, day) NONCLUSTERED) SHARD_ROW_ID_BITS = 4
                      PARTITION BY RANGE (YEAR(day)) (PARTITION past VALUES LESS THAN (2025), PARTITION rest VALUES LESS THAN MAXVALUE);
                    CREATE TABLE item (id INT PRIMARY KEY, log_id BIGINT, up INT);
                    """);
            assertThat(task.check(task.source.url(), task.targetUrl).out())
                    .contains("Ready", "unique-key:" + task.database + ".log.PRIMARY");
            task.catchUp();
            for (String step : List.of(
                    "INSERT INTO orders (note, n) VALUES ('new', 3);\nUPDATE log SET day = '2031-01-01' WHERE id = 1;\nDELETE FROM item WHERE id = 1;",
                    "ALTER TABLE orders ADD extra INT DEFAULT 5;\nALTER TABLE orders RENAME COLUMN note TO remark;\nALTER TABLE orders DROP INDEX by_n;\nUPDATE orders SET n = 9;",
                    "ALTER TABLE orders MODIFY id BIGINT AUTO_INCREMENT;\nALTER TABLE log ADD f FLOAT DEFAULT 1.5;\nALTER TABLE log MODIFY f VARCHAR(9);",
                    "")) {
                task.onSource(step);
                if (step.isEmpty()) {
                    task.recopy("orders", "log", "item", "remark");
                }
                task.catchUp();
                task.assertEqualRows();
                task.assertVerified();
                assertThat(shown(task, "orders"))
                        .as(step)
                        .contains("AUTO_RANDOM(5)", "KEY `mine`", "varchar(40) COLLATE utf8mb4_unicode_ci");
                assertThat(shown(task, "log"))
                        .as(step)
                        .contains("(`id`,`day`)", "NONCLUSTERED", "SHARD_ROW_ID_BITS=4", "PARTITION `past`");
                assertThat(shown(task, "item")).as(step).containsOnlyOnce("FOREIGN KEY");
            }
            assertThat(task.findings())
                    .contains("unique-key:@.log.PRIMARY", "random-ids:@.orders.id")
                    .filteredOn(id -> id.startsWith("foreign-key"))
                    .containsExactlyInAnyOrder("foreign-key:@.item.item_ibfk_1", "foreign-key:@.remark.to_log");
            assertThat(task.cutover("--accept", "*").out()).contains("\nSAFE");
            task.onTarget("INSERT INTO orders (n) VALUES (77);");
            assertThat(Long.parseLong(task.targetValue("SELECT id & ((1 << 58) - 1) FROM @.orders WHERE n = 77")))
                    .isGreaterThan(4_000_000_001L);
        }
    }

    @Test
    void aDesignThatNoLongerFitsStopsTheTaskUntilItIsReplaced() throws Exception {
        try (Task task = Route.MYSQL_TO_TIDB.newTask()) {
            String table =
                    "CREATE TABLE t (id INT, %1$s DATE NOT NULL, e INT, PRIMARY KEY (id, %1$s)) PARTITION BY RANGE COLUMNS (%1$s) (PARTITION p VALUES LESS THAN ('2030-01-01'));";
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY, d DATE NOT NULL, e INT);\nINSERT INTO t VALUES (1, '2020-01-01', 1);");
            design(task, table.formatted("d"));
            task.catchUp();
            task.onSource("ALTER TABLE t ADD UNIQUE once (e);");
            task.catchUp();
            assertThat(shown(task, "t")).contains("UNIQUE KEY `once`", "PARTITION BY");
            assertThat(task.findings()).contains("partitions:@.t");

            task.onSource("ALTER TABLE t RENAME COLUMN d TO day;");
            assertThatThrownBy(task::catchUp)
                    .hasMessageContainingAll("no longer goes with the design", "Drop it there");
            task.onTarget("DROP TABLE t;\n" + table.formatted("day"));
            task.catchUp();
            task.assertVerified();
            assertThat(shown(task, "t")).contains("COLUMNS(`day`)");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MARIADB_TO_MYSQL"})
    void indexesAndPartitionsStay(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY, word VARCHAR(9), n SMALLINT);\nINSERT INTO t VALUES (1, '🍣', 1);");
            design(
                    task,
                    "CREATE TABLE t (id INT PRIMARY KEY, word VARCHAR(9) COLLATE utf8mb4_general_ci, n INT, KEY mine (n)) CHARSET latin1 PARTITION BY HASH (id) PARTITIONS 3;");
            task.catchUp();
            task.onSource("ALTER TABLE t ADD more VARCHAR(5);\nINSERT INTO t VALUES (2, 'b', 2, '🍺');");
            task.catchUp();
            task.onSource("RENAME TABLE t TO u;");
            task.catchUp();
            task.onSource("RENAME TABLE u TO t;");
            task.catchUp();
            task.recopy("t");
            task.catchUp();
            task.assertVerified();
            assertThat(task.targetValue("SELECT more FROM @.t PARTITION (p2)")).isEqualTo("🍺");
            assertThat(shown(task, "t")).contains("mine");
        }
    }

    @Test
    void aTableThatCannotHoldTheValuesIsNamedWithEveryReasonAndLeftAlone() throws Exception {
        try (Task task = Route.MARIADB_TO_MYSQL.newTask()) {
            task.onSource(
                    "CREATE TABLE t (id BIGINT PRIMARY KEY, word VARCHAR(20), n INT, at DATETIME(3), mail VARCHAR(9));\nCREATE TABLE u (a INT, b INT);");
            design(task, """
                    CREATE TABLE t (id INT PRIMARY KEY, word VARCHAR(10) CHARSET utf8mb4, n INT NOT NULL, at DATETIME, mail VARCHAR(9) CHARSET latin1, UNIQUE once (n));
                    CREATE TABLE u (b INT, a INT);
                    """);
            String before = shown(task, "t");
            String[] reasons = {
                "column id is int there",
                "column word is varchar(10) there",
                "column n is NOT NULL there",
                "column at is datetime there",
                "column mail is latin1 there",
                "its unique key once",
                "it has the columns [b, a], and the source has [a, b]"
            };
            assertThat(task.check(task.source.url(), task.targetUrl).out())
                    .contains(reasons)
                    .contains("2 problems");
            assertThatThrownBy(task::catchUp).hasMessageContainingAll(reasons);
            assertThat(shown(task, "t")).isEqualTo(before);
        }
    }
}
