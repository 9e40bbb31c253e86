package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Load;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.JavaProcess;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a task copies, what it leaves out, and what of the target's own it leaves alone. */
class ScopeTest {
    private static final Route ROUTE = Route.MARIADB_TO_MARIADB;

    private static String tablesOnTarget(Task task) {
        return task.targetValue(
                "SELECT GROUP_CONCAT(table_name ORDER BY table_name) FROM information_schema.tables WHERE table_schema = '@'");
    }

    @Test
    void aTargetTableIsNeverOverwritten() throws Exception {
        try (Task task = ROUTE.newTask()) {
            task.onSource("CREATE TABLE a (n INT);\nCREATE TABLE t (n INT);\nINSERT INTO t VALUES (1);");
            ROUTE.target().execute("CREATE DATABASE " + task.database);
            task.onTarget("CREATE TABLE t (other TEXT);\nINSERT INTO t VALUES ('mine');");
            assertThatThrownBy(task::catchUp).hasMessageContainingAll(task.database + ".t", "is not empty");
            assertThat(tablesOnTarget(task)).isEqualTo("t");
            assertThat(task.targetValue("SELECT other FROM @.t")).isEqualTo("mine");
            task.onTarget("DELETE FROM t;");
            assertThatThrownBy(task::catchUp).hasMessageContaining("it has the columns [other]");
            task.onTarget("DROP TABLE t;");
            task.catchUp();
            task.onSource("CREATE TABLE inherits (v VARCHAR(5));");
            task.catchUp();
            task.assertEqual();
        }
    }

    @Test
    void theTargetsOwnTablesOutliveTheSourcesDrops() throws Exception {
        try (Task task = ROUTE.newTask()) {
            task.onSource("CREATE TABLE t (n INT);");
            task.catchUp();
            task.onTarget("CREATE TABLE mine (n INT);");
            task.onSource("DROP TABLE IF EXISTS mine;\nDROP DATABASE " + task.database + ";");
            task.catchUp();
            assertThat(tablesOnTarget(task)).isEqualTo("mine");
        }
    }

    @Test
    void excludedTablesAreLeftOutOfRowsAndOfStatementsThatNameBothKinds() throws Exception {
        try (Task task = ROUTE.newTask()) {
            task.onSource("""
                    CREATE TABLE tmp_a (id INT PRIMARY KEY);
                    CREATE TABLE a (n INT);
                    CREATE TABLE b (n INT);
                    """);
            task.catchUp("tmp_*");
            task.onSource("""
                    CREATE TABLE child (p INT, FOREIGN KEY (p) REFERENCES tmp_a (id));
                    CREATE TABLE tmp_b (n INT);
                    CREATE TABLE gone (n INT);
                    INSERT INTO tmp_a VALUES (1);
                    INSERT INTO child VALUES (1);
                    INSERT INTO a VALUES (7);
                    RENAME TABLE a TO tmp_swap, b TO a, tmp_swap TO b, tmp_b TO tmp_c;
                    DROP TABLE tmp_c, gone;
                    SET binlog_format = STATEMENT;
                    INSERT INTO tmp_a SELECT n FROM b;
                    """);
            task.catchUp("tmp_*");
            assertThat(tablesOnTarget(task)).isEqualTo("a,b,child");
            assertThat(task.targetValue("SELECT CONCAT(n, p) FROM @.b, @.child"))
                    .isEqualTo("71");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL", "MYSQL_TO_TIDB"})
    void viewsFollowAlsoWhenTheyRestOnEachOtherOrLackTheirDefiner(Route route) throws Exception {
        try (Task task = route.newTask()) {
            String owner = task.database + "@'%'";
            task.onSource("CREATE USER " + owner + ";\nGRANT ALL ON " + task.database + ".* TO " + owner + ";\n"
                    + """
                    CREATE TABLE t (n INT);
                    INSERT INTO t VALUES (1), (2);
                    CREATE DEFINER = %s VIEW z AS SELECT n, 'é🍋' AS s FROM t;
                    CREATE VIEW a AS SELECT SUM(n) AS n, MAX(s) AS s FROM z;
                    """.formatted(owner));
            task.catchUp();
            assertThat(task.targetValue("SELECT CONCAT(n, s) FROM @.a")).isEqualTo("3é🍋");
            task.onSource(
                    "ALTER VIEW a AS SELECT MAX(n) AS n FROM z;\nCREATE VIEW b AS SELECT n FROM a;\nRENAME TABLE b TO c;");
            task.catchUp();
            assertThat(task.targetValue("SELECT n FROM @.c")).isEqualTo("2");
            assertThat(
                            task.targetValue(
                                    "SELECT security_type FROM information_schema.views WHERE table_schema = '@' AND table_name = 'z'"))
                    .isEqualTo("INVOKER");
        }
    }

    @Test
    void whatIsLeftOutIsLoggedWithoutItsSecrets() throws Exception {
        try (Task task = ROUTE.newTask()) {
            task.onSource(
                    "CREATE TABLE t (n INT);\nCREATE TRIGGER early BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 1;");
            try (JavaProcess replicator = task.follow()) {
                Tidewire.await(replicator, () -> replicator.err().contains("Following"));
                task.onSource("""
                        CREATE USER %1$s IDENTIFIED BY 'open-sesame';
                        GRANT SELECT ON t TO %1$s;
                        CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DO DELETE FROM t;
                        OPTIMIZE TABLE t;
                        CREATE TABLE last (n INT COMMENT 'open-sesame');
                        """.formatted(task.database));
                Tidewire.await(replicator, () -> tablesOnTarget(task).contains("last"));
                Tidewire.await(replicator, () -> task.findings().contains("trigger:@.early"));
                assertThat(replicator.err())
                        .contains(
                                "copied: CREATE USER ...",
                                "copied: GRANT SELECT ...",
                                "EVENT nightly",
                                "OPTIMIZE TABLE t")
                        .doesNotContain("open-sesame");
            }
            assertThat(task.targetValue("SELECT (SELECT COUNT(*) FROM mysql.user WHERE user = '@')"
                            + " + (SELECT COUNT(*) FROM information_schema.events WHERE event_schema = '@')"
                            + " + (SELECT COUNT(*) FROM information_schema.triggers WHERE trigger_schema = '@')"))
                    .isEqualTo("0");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL"})
    void aCopyIsConsistentWhileTheSourceRunsDdl(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource("CREATE TABLE a (n INT);\nCREATE TABLE b (n INT);\nCREATE TABLE m (n INT) ENGINE=MyISAM;");
            for (int seed = 0; seed < 4; seed++) {
                try (Load load = new Load(route.source(), task.database, seed, (sql, random) -> {
                    for (int i = 0; i < 10; i++) {
                        sql.execute("INSERT INTO " + "abm".charAt(i % 3) + " VALUES (" + random.nextInt() + ")");
                        Thread.sleep(random.nextInt(20));
                    }
                    sql.execute(random.nextBoolean() ? "RENAME TABLE a TO c, b TO a, c TO b" : "TRUNCATE TABLE a");
                })) {
                    task.catchUp();
                    while (load.rounds() == 0) {
                        Thread.sleep(10);
                    }
                }
                task.catchUp();
                task.assertEqual();
                task.startOver();
            }
        }
    }

    @Test
    void theAgentChangesNothingForTheReplicator() throws Exception {
        try (Task task = ROUTE.newTask()) {
            task.onSource("CREATE TABLE t (ts TIMESTAMP(6), at DATETIME);\nINSERT INTO t VALUES (NOW(6), NOW());");
            try (JavaProcess replicator = Tidewire.startWithAgent(
                    task.arguments("replicate", ROUTE.source().url(), ROUTE.targetUrl()))) {
                Tidewire.await(replicator, () -> replicator.err().contains("Following"));
                task.onSource("ALTER TABLE t ADD added DATETIME DEFAULT NOW();\nINSERT INTO t (ts) VALUES (NOW(6));");
                Tidewire.await(
                        replicator,
                        () -> task.targetValue("SELECT COUNT(*) FROM @.t").equals("2"));
                assertThat(replicator.err()).containsOnlyOnce("Tidewire agent");
            }
            task.assertEqual();
        }
    }
}
