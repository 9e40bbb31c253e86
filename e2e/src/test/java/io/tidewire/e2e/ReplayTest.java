package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Log;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** --replay-until takes over a target that is somewhere ahead of --start-at. */
class ReplayTest {
    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_TIDB"})
    void changesThatTheTargetHasAlreadyAreReplayed(Route route) throws Exception {
        String tables = """
                CREATE TABLE t (id INT PRIMARY KEY, code INT UNIQUE, n INT);
                CREATE TABLE log (n INT);
                CREATE TABLE quiet (id INT PRIMARY KEY);
                INSERT INTO t VALUES (1, 10, 0), (2, 20, 0), (3, 30, 0);
                """;
        String applied = """
                INSERT INTO t VALUES (4, 40, 0);
                UPDATE t SET code = 41, n = n + 1 WHERE id = 4;
                UPDATE t SET code = 40 WHERE id = 1;
                UPDATE t SET id = 5 WHERE id = 2;
                DELETE FROM t WHERE id = 3;
                INSERT INTO log VALUES (1);
                """;
        try (Task task = route.newTask().inLanes()) {
            task.onSource(tables + "INSERT INTO quiet VALUES (1);");
            task.replayFrom(task.binlogEnd());
            task.onSource(applied + "INSERT INTO t VALUES (6, 60, 0);");
            task.target.execute("CREATE DATABASE " + task.database + " COLLATE "
                    + task.source.value(
                            "SELECT default_collation_name FROM information_schema.schemata WHERE schema_name = '"
                                    + task.database + "'"));
            task.onTarget(tables + applied);
            try (Log log = new Log()) {
                task.catchUp();
                assertThat(log.text())
                        .contains("log will be copied again", "quiet will be copied again")
                        .doesNotContain(".t will be copied again");
            }
            task.assertEqualRows();
            task.onTarget("INSERT INTO t VALUES (7, 70, 0);");
            task.onSource("INSERT INTO t VALUES (7, 71, 1);");
            assertThatThrownBy(task::catchUp)
                    .as("after the replay")
                    .hasMessageContaining("already has a row with the same key");
        }
    }

    /** DM's exit-safe position can be the place of a row event. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL"})
    void aReplayThatEndsInsideATransactionCoversAllOfIt(Route route) throws Exception {
        String table = "CREATE TABLE t (id INT PRIMARY KEY) COLLATE utf8mb4_bin;\nINSERT INTO t VALUES (1);\n";
        String applied = "INSERT INTO t VALUES (2), (3);";
        try (Task task = route.newTask()) {
            task.onSource(table);
            String start = task.binlogEnd();
            task.onSource(applied);
            String[] place = start.split(":", 2);
            List<String> rows = task.source.rows("SHOW BINLOG EVENTS IN '" + place[0] + "' FROM " + place[1]).stream()
                    .filter(event -> event.get(2).startsWith("Write_rows"))
                    .findFirst()
                    .orElseThrow();
            task.replayBetween(start, place[0] + ":" + rows.get(1));
            task.target.execute("CREATE DATABASE " + task.database);
            task.onTarget(table + applied);
            task.catchUp();
            task.assertEqualRows();
        }
    }
}
