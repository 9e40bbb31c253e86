package io.tidewire.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The definitions of a backlog's tables are read together, with the same result as one by one. */
class ManyTablesTest {
    private static String forEachTable(String sql) {
        return IntStream.range(0, 20).mapToObj(n -> sql.formatted(n) + ";\n").collect(joining());
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL", "MYSQL_TO_TIDB"})
    void tablesWhoseNamesCompareAsEqualKeepTheirOwnDefinitions(Route route) {
        try (Task task = route.newTask();
                Session session = new Session("target", ServerUrl.parse(task.target.url()))) {
            task.target.execute("CREATE DATABASE IF NOT EXISTS `" + task.database + "`");
            task.onTarget("""
                    CREATE TABLE cafe (a INT PRIMARY KEY, b VARCHAR(20), c INT, KEY (c, b(5)));
                    CREATE TABLE `café` (x DATE, y INT NOT NULL, UNIQUE KEY (y));
                    CREATE TABLE `it's` (n INT);
                    CREATE TABLE `thé` (n INT);
                    CREATE VIEW v AS SELECT 1;
                    """);
            Catalog catalog = new Catalog(session);
            List<Table> together =
                    catalog.tablesWithoutTriggers(task.database, List.of("cafe", "café", "it's", "the", "v", "absent"));
            assertThat(together).extracting(table -> table.name().name()).containsExactly("cafe", "café", "it's");
            together.forEach(table -> assertThat(table).isEqualTo(catalog.table(table.entry())));
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB", "MYSQL_TO_TIDB"})
    void rowsAfterADdlOfTheSameBacklogGetTheNewDefinition(Route route) throws Exception {
        try (Task task = route.newTask().inLanes()) {
            task.onSource(forEachTable("CREATE TABLE t%d (id INT PRIMARY KEY, a INT)"));
            task.catchUp();
            task.onSource(
                    "ALTER TABLE t3 ADD b INT FIRST;\nRENAME TABLE t3 TO swap, t4 TO t3, swap TO t4;\nDROP TABLE t5;\n"
                            + "CREATE TABLE t5 (a CHAR(9), id INT);\n"
                            + forEachTable("INSERT INTO t%1$d (id, a) VALUES (1, %1$d)"));
            task.catchUp();
            task.assertEqual();
        }
    }

    @Test
    void aTriggerOnTheTargetStopsTheTaskAtItsOwnTable() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask().inLanes()) {
            task.onSource(forEachTable("CREATE TABLE t%d (id INT PRIMARY KEY, a INT)"));
            task.catchUp();
            task.onTarget("CREATE TRIGGER bend BEFORE INSERT ON t15 FOR EACH ROW SET NEW.a = 0;");
            task.onSource(forEachTable("INSERT INTO t%d VALUES (1, 1)"));
            assertThatThrownBy(task::catchUp).hasMessageContainingAll("t15", "bend");
            assertThat(task.targetValue("SELECT CONCAT((SELECT COUNT(*) FROM @.t14), (SELECT COUNT(*) FROM @.t15))"))
                    .isEqualTo("10");
        }
    }
}
