package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Load;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.testkit.JavaProcess;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** While a table is copied again, its readers see the old rows, and other tables go on changing. */
class SecondCopyTest {
    private static final String TABLES = """
CREATE TABLE small (id INT PRIMARY KEY);
CREATE TABLE t (id INT NOT NULL, n INT, pad VARCHAR(200)%s);
INSERT INTO t WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 39) SELECT a.n * 40 + b.n, 0, REPEAT('x', 200) FROM s a, s b;
""";

    private static Load reader(Task task, String table, int rows) {
        return new Load(task.target, task.database, 1, (sql, random) -> {
            assertThat(Task.value(sql, "SELECT COUNT(*) FROM " + table)).isEqualTo(String.valueOf(rows));
            Thread.sleep(2);
        });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
MARIADB_TO_TIDB    | , PRIMARY KEY (id)
MYSQL_TO_MYSQL     | , KEY (id)
MARIADB_TO_MARIADB | , KEY (id)
""")
    void otherTablesKeepFlowing(Route route, String key) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(TABLES.formatted(key));
            task.catchUp();
            task.recopy("t");
            try (Load reader = reader(task, "t", 1600);
                    Load updates = new Load(task.source, task.database, 1, (sql, random) -> {
                        sql.execute("UPDATE t SET n = n + 1 WHERE id = " + random.nextInt(1600));
                        Thread.sleep(20);
                    });
                    JavaProcess replicator = task.follow("--copy-rate", "70KB")) {
                Tidewire.await(replicator, () -> replicator.err().contains("again at"));
                Thread.sleep(500);
                task.onSource("INSERT INTO small VALUES (1);");
                Tidewire.await(
                        replicator,
                        () -> task.targetValue("SELECT COUNT(*) FROM @.small").equals("1"));
                assertThat(replicator.err()).doesNotContain("Copied");
                task.awaitCaughtUp(replicator);
                assertThat(replicator.err()).containsOnlyOnce("will be copied again");
                assertThat(reader.rounds() * updates.rounds()).isPositive();
            }
            task.catchUp();
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL", "MYSQL_TO_TIDB"})
    void constraintsAndViewsSurviveTheSwap(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(
                    "CREATE TABLE parent (id INT PRIMARY KEY, up INT, CONSTRAINT positive CHECK (id > 0), FOREIGN KEY (up) REFERENCES parent (id));");
            task.catchUp();
            task.onSource("""
CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (id));
CREATE TABLE leaf (p INT, CONSTRAINT to_parent FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE);
INSERT INTO parent VALUES (1, NULL), (2, 1);
INSERT INTO child VALUES (1);
INSERT INTO leaf VALUES (2);
""");
            task.catchUp();
            try (Load reader = reader(task, "parent", 2)) {
                task.recopy("parent");
                task.onSource("ALTER TABLE parent ADD later INT;\nCREATE VIEW v AS SELECT later FROM parent;");
                task.catchUp();
                assertThat(reader.rounds()).isPositive();
            }
            task.assertEqual();
            task.assertVerified();
            task.onTarget("INSERT INTO child VALUES (2);");
            assertThatThrownBy(() -> task.onTarget("INSERT INTO child VALUES (3);"))
                    .hasMessageContaining("foreign key constraint fails");
        }
    }

    @Test
    void aTableThatIsExcludedMeanwhileLeavesNoUnfinishedCopy() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource(TABLES.formatted(", PRIMARY KEY (id)"));
            task.catchUp();
            task.recopy("t");
            try (JavaProcess replicator = task.follow("--copy-rate", "20KB")) {
                Tidewire.await(
                        replicator,
                        () -> task.status().path("recopying").toString().matches(".*[1-9]\\d* rows are copied.*"));
            }
            task.catchUp("t");
            task.assertEqual();
        }
    }

    /** Before a parent is copied again, the foreign keys of its children are read from the source. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL"})
    void aTableThatIsDroppedWhileItsForeignKeysAreReadHasNone(Route route) throws Exception {
        try (Task task = route.newTask();
                Session source = new Session("source", ServerUrl.parse(task.source.url()));
                Load churn = new Load(task.source, task.database, 1, (sql, random) -> {
                    sql.execute("CREATE TABLE child (id INT PRIMARY KEY)");
                    sql.execute("DROP TABLE child");
                })) {
            while (churn.rounds() < 100) {
                assertThat(new Catalog(source).foreignKeys(new TableName(task.database, "child")))
                        .isEmpty();
            }
        }
    }
}
