package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Bank;
import io.tidewire.e2e.support.Load;
import io.tidewire.e2e.support.Log;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.replicator.model.rules.Routes;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.ServerKind;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Renames, ignored events, a wider selection and a given start. */
class RoutingTest {
    private static final String SHOP = """
            CREATE TABLE parent (id INT PRIMARY KEY);
            CREATE TABLE child (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE);
            CREATE VIEW v AS SELECT child.id, up.id pid FROM child JOIN parent up ON up.id = child.p;
            INSERT INTO parent VALUES (1), (2);
            INSERT INTO child VALUES (1, 1), (2, 2);
            """;

    private static String tablesOf(Task task, String suffix) {
        return task.targetValue(
                "SELECT GROUP_CONCAT(table_name ORDER BY table_name) FROM information_schema.tables WHERE table_schema = '@"
                        + suffix + "'");
    }

    private static void assertVerified(Task task) {
        assertThat(String.join("\n", task.verify())).contains("\nEqual: ");
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL", "MARIADB_TO_TIDB"})
    void databasesAndTablesGetOtherNamesInRowsAndDdl(Route route) throws Exception {
        try (Task task =
                route.newTask().withRules("@=@_eu @.parent=@_old.élders @.child=@_eu.kids @.late=@_old.late", "")) {
            task.onSource(SHOP);
            task.catchUp();
            task.onSource("""
                    DELETE FROM parent WHERE id = 1;
                    ALTER TABLE child ADD q INT, ADD FOREIGN KEY (q) REFERENCES parent (id);
                    CREATE INDEX pq ON child (p, q);
                    UPDATE child SET q = 2;
                    CREATE TABLE copy LIKE parent;
                    INSERT INTO copy VALUES (7);
                    RENAME TABLE copy TO late;
                    CREATE TABLE gone (n INT);
                    TRUNCATE gone;
                    DROP TABLE gone;
                    """);
            try (Log log = new Log()) {
                task.catchUp();
                assertThat(log.copies()).isEmpty();
            }
            task.onSource("ALTER TABLE child DROP FOREIGN KEY child_ibfk_2;\nCREATE VIEW w AS SELECT id FROM late;");
            task.catchUp();
            assertVerified(task);
            assertThat(List.of(tablesOf(task, ""), tablesOf(task, "_eu"))).containsExactly("NULL", "kids,v,w");
            assertThat(task.targetValue("SELECT CONCAT(v.id, pid, w.id, e.id) FROM @_eu.v, @_eu.w, @_old.élders e"))
                    .isEqualTo("2272");

            task.target.execute("DELETE FROM " + task.database + "_old.late");
            task.onSource("UPDATE late SET id = 8;");
            assertThatThrownBy(task::catchUp).hasMessageContaining("--exclude '" + task.database + ".late'");
            assertThat(task.order("recopy", "--table", task.database + ".late").out())
                    .contains("will copy");
            task.catchUp();
            assertVerified(task);

            task.onSource("DROP DATABASE " + task.database + ";");
            task.catchUp();
            assertThat(List.of(tablesOf(task, "_eu"), tablesOf(task, "_old"))).containsOnly("NULL");
        }
    }

    @Test
    void renamesThatMergeTablesOrChangeAreRefused() throws Exception {
        assertThatThrownBy(() -> Routes.ofLines("a.t=c.t\nb.t=c.T")).hasMessageContaining("merge");
        assertThatThrownBy(() -> Routes.ofLines("shard_*=all")).hasMessageContaining("To merge tables, use --merge");
        try (Task task = Route.MARIADB_TO_MARIADB.newTask().withRules("@.a=@.b", "")) {
            String conflict = "would give other tables the name of the source's " + task.database + ".b";
            task.onSource("CREATE TABLE a (n INT);\nCREATE TABLE b (n INT);");
            assertThatThrownBy(task::catchUp).hasMessageContaining(conflict);
            task.catchUp("b");
            task.onSource("INSERT INTO a VALUES (1);\nINSERT INTO b VALUES (2);\nTRUNCATE b;\nDROP TABLE b;");
            task.catchUp("b");
            assertThat(task.targetValue("SELECT GROUP_CONCAT(n) FROM @.b")).isEqualTo("1");
            task.catchUp();
            task.onSource("CREATE TABLE b (n INT);");
            assertThatThrownBy(task::catchUp).hasMessageContaining(conflict);
            assertThatThrownBy(task.withRules("", "")::catchUp).hasMessageContaining("cannot change");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_TIDB"})
    void anArchiveKeepsWhatTheSourceThrowsAway(Route route) throws Exception {
        try (Task task = route.newTask().withRules("", "@.log*:delete,truncate,drop @.fixed:insert")) {
            task.onSource("""
                    CREATE TABLE log (id INT PRIMARY KEY, n INT) PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (3), PARTITION b VALUES LESS THAN (99));
                    CREATE TABLE log2 AS SELECT 1 n;
                    CREATE TABLE other AS SELECT 1 n;
                    CREATE TABLE fixed (id INT PRIMARY KEY, n INT);
                    INSERT INTO fixed VALUES (1, 0);
                    INSERT INTO log VALUES (1, 0), (2, 0);
                    """);
            task.catchUp();
            task.onSource("""
                    DELETE FROM log WHERE id = 1;
                    UPDATE log SET n = 5;
                    ALTER TABLE log DROP PARTITION a;
                    INSERT INTO log VALUES (3, 0);
                    TRUNCATE log;
                    INSERT INTO log VALUES (4, 0);
                    DROP TABLE log2, other;
                    INSERT INTO fixed VALUES (2, 0);
                    UPDATE fixed SET n = 9;
                    """);
            task.catchUp();
            assertThat(task.targetValue("SELECT GROUP_CONCAT(id, n ORDER BY id) FROM @.log"))
                    .isEqualTo("10,25,30,40");
            assertThat(task.targetValue("SELECT GROUP_CONCAT(id, n) FROM @.fixed"))
                    .isEqualTo("19");
            assertThat(tablesOf(task, "")).isEqualTo("fixed,log,log2");
            assertThat(task.verify())
                    .contains(task.database + ".log: not compared, as it ignores [delete, truncate, drop]");

            task.onSource("RENAME TABLE log TO mysql." + task.database + ";\nDROP TABLE mysql." + task.database + ";");
            assertThatThrownBy(task::catchUp).hasMessageContaining("save those rows first");
            assertThat(task.targetValue("SELECT COUNT(*) FROM @.log")).isEqualTo("4");
        }
    }

    @Test
    void aWiderSelectionIsCopiedWhileTheRestGoesOn() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource(Bank.TABLES + """
                    CREATE TABLE new_big (id INT PRIMARY KEY, n INT) SELECT seq id, 0 n FROM seq_1_to_14000;
                    CREATE TABLE new_gone (n INT);
                    CREATE TABLE new_keyless (n INT);
                    XA START 'w';
                    INSERT INTO new_keyless VALUES (1);
                    XA END 'w';
                    XA PREPARE 'w';
                    """);
            task.catchUp("new_*");
            task.onSource(
                    "INSERT INTO new_gone VALUES (1);\nDROP TABLE new_gone;\nCREATE DATABASE " + task.database + "_2;");
            List<String> arguments = task.arguments("replicate", task.source.url(), task.targetUrl);
            arguments.addAll(List.of("--copy-rate", "100KB"));
            try (JavaProcess replicator = Tidewire.start(arguments)) {
                try (Load load = new Load(task.source, task.database, 1, (sql, random) -> {
                    Bank.transfer(sql, random);
                    sql.execute("UPDATE new_big SET n = n + 1 WHERE id = " + random.nextInt(14_000));
                })) {
                    Tidewire.await(
                            replicator, () -> task.status().get("recopying").has(task.database + ".new_big"));
                    String ledger = task.targetValue("SELECT COUNT(*) FROM @.ledger");
                    Tidewire.await(
                            replicator,
                            () -> !task.targetValue("SELECT COUNT(*) FROM @.ledger")
                                    .equals(ledger));
                    assertThat(task.status().get("recopying").has(task.database + ".new_big"))
                            .as("it is still being copied")
                            .isTrue();
                    assertThat(load.rounds()).isPositive();
                }
                task.onSource("XA COMMIT 'w';");
                task.awaitCaughtUp(replicator);
            }
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB, true", "MARIADB_TO_MARIADB, false", "MYSQL_TO_MYSQL, false", "MYSQL_TO_TIDB, true"
    })
    void aTaskStartsAtAGivenPlaceOnTablesThatWereLoadedByHand(Route route, boolean byGtid) throws Exception {
        try (Task task = route.newTask()) {
            String load = "CREATE TABLE t (n INT, w VARCHAR(9) CHARACTER SET %s);\nINSERT INTO t VALUES (1, 'é');";
            task.onSource(load.formatted("latin1"));
            task.target.execute("CREATE DATABASE " + task.database + " CHARACTER SET utf8mb4");
            task.onTarget(load.formatted(route.sameKind() ? "latin1" : "utf8mb4"));
            boolean mariadb = route.sourceKind() == ServerKind.MARIADB;
            List<String> status = task.source
                    .rows(
                            mariadb || !task.source.version().matches("8\\.[1-9].*|9.*")
                                    ? "SHOW MASTER STATUS"
                                    : "SHOW BINARY LOG STATUS")
                    .get(0);
            String gtids = task.source.value(mariadb ? "SELECT @@gtid_binlog_pos" : "SELECT @@gtid_executed");
            task.onSource("INSERT INTO t VALUES (2, 'ü');\nALTER TABLE t ADD m INT;\nUPDATE t SET n = n + 10;");

            String inside = task.source
                    .rows("SHOW BINLOG EVENTS IN '" + status.get(0) + "' FROM " + status.get(1) + " LIMIT 2")
                    .get(1)
                    .get(1);
            task.startAt(status.get(0) + ":" + inside);
            assertThatThrownBy(task::catchUp).hasMessageContaining("inside a transaction");
            task.startAt(byGtid ? gtids : status.get(0) + ":" + status.get(1));
            try (Log log = new Log()) {
                task.catchUp();
                task.onSource("INSERT INTO t (n) VALUES (3);");
                task.catchUp();
                assertThat(log.text()).doesNotContain("Copied");
            }
            if (route.targetKind() == ServerKind.TIDB) {
                // The table was loaded with TiDB's default collation, which is binary.
                task.allowWeaker("column t.w");
                assertThat(task.findings()).containsExactly("letter-case:@.t.w");
            }
            task.assertEqual();
            task.assertVerified();
            task.startOver();
            assertThatThrownBy(task::catchUp).hasMessageContaining("no longer stand at --start-at");
        }
    }
}
