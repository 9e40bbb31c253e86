package io.tidewire.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Load;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.ServerKind;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A column gets the nearest collation, and a binary one once two of its keys collide there. No row is lost on the way. */
class CollationTest {
    /** MySQL has every collation of MariaDB that these tests use, so there the option stands in for a missing one. */
    private static Task newTask(Route route) {
        return route.newTask()
                .withCollation(route.targetKind() == ServerKind.TIDB ? "" : "latin1_swedish_ci=utf8mb4_general_ci");
    }

    private static String collationOf(Task task, String table, String column) {
        return task.targetValue(
                "SELECT COLLATION_NAME FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = '@' AND TABLE_NAME = '"
                        + table + "' AND COLUMN_NAME = '" + column + "'");
    }

    @ParameterizedTest
    @EnumSource(names = {"MYSQL_TO_TIDB", "MARIADB_TO_MYSQL"})
    void onlyTheColumnsOfACollidingKeyBecomeBinary(Route route) throws Exception {
        try (Task task = newTask(route).inLanes()) {
            task.onSource("""
                    CREATE TABLE early (id INT PRIMARY KEY, word VARCHAR(9), note VARCHAR(9), UNIQUE (word)) CHARSET latin1;
                    CREATE TABLE keyless (word VARCHAR(9), UNIQUE (word)) CHARSET latin1;
                    CREATE TABLE late (word VARCHAR(9) PRIMARY KEY, login VARCHAR(9) UNIQUE) CHARSET latin1;
                    CREATE TABLE child (id INT PRIMARY KEY, word VARCHAR(9), FOREIGN KEY (word) REFERENCES late (word)) CHARSET latin1;
                    CREATE TABLE indexed (id INT PRIMARY KEY, word VARCHAR(9)) CHARSET latin1;
                    INSERT INTO early VALUES (1, 'Bar', 'a'), (2, 'Bär', 'b');
                    INSERT INTO keyless VALUES ('Bar'), ('Bär'), (NULL);
                    INSERT INTO indexed VALUES (1, 'Bar'), (2, 'Bär');
                    INSERT INTO late VALUES ('Bar', 'admin');
                    INSERT INTO child VALUES (1, 'BAR');
                    """);
            task.catchUp();
            task.assertEqualRows();
            assertThat(task.findings())
                    .filteredOn(id -> id.startsWith("letter-case"))
                    .containsExactlyInAnyOrder("letter-case:@.early.word", "letter-case:@.keyless.word");

            task.onSource("""
                    INSERT INTO late VALUES ('Bär', 'other');
                    UPDATE late SET login = 'changed' WHERE word = 'Bär';
                    ALTER TABLE indexed ADD UNIQUE (word);
                    ALTER TABLE early MODIFY word VARCHAR(20);
                    """);
            task.catchUp();
            task.onSource(
                    "CREATE TABLE later (word VARCHAR(9), FOREIGN KEY (word) REFERENCES late (word)) CHARSET latin1;\nINSERT INTO later VALUES ('Bär');");
            task.catchUp();

            task.assertEqualRows();
            task.assertVerified();
            assertThat(task.findings())
                    .filteredOn(id -> id.startsWith("letter-case"))
                    .containsExactlyInAnyOrder(
                            "letter-case:@.early.word",
                            "letter-case:@.keyless.word",
                            "letter-case:@.late.word",
                            "letter-case:@.child.word",
                            "letter-case:@.later.word",
                            "letter-case:@.indexed.word");
            assertThat(task.targetValue("SELECT word FROM @.late WHERE login = 'ADMIN'"))
                    .isEqualTo("Bar");
            Tidewire.Result cutover = task.cutover("--json");
            assertThat(cutover.blocking())
                    .filteredOn(id -> id.startsWith("orphans"))
                    .as(cutover.toString())
                    .containsExactly("orphans:" + task.database + ".child.child_ibfk_1");

            task.onSource("DELETE FROM later;\nDELETE FROM late WHERE word = 'Bär';");
            task.catchUp();
            task.recopy("late");
            task.catchUp();
            assertThat(collationOf(task, "late", "word"))
                    .as("while its children are binary")
                    .endsWith("_bin");
            task.recopy("late", "child", "later");
            task.catchUp();
            assertThat(collationOf(task, "child", "word")).isEqualTo("utf8mb4_general_ci");
            task.assertVerified();
        }
    }

    /** The delete of a row that is not copied yet must not find the row that only the target takes for the same. */
    @ParameterizedTest
    @EnumSource(names = {"MYSQL_TO_TIDB", "MARIADB_TO_MYSQL"})
    void aChangeToAnUncopiedKeyLeavesItsLookAlikeAlone(Route route) throws Exception {
        try (Task task = newTask(route).inSmallRanges()) {
            task.onSource("CREATE TABLE t (word VARCHAR(9) PRIMARY KEY, pad VARCHAR(500)) CHARSET latin1;\n"
                    + "INSERT INTO t VALUES ('a', 'first'), ('ä', 'last'), "
                    + IntStream.range(0, 60)
                            .mapToObj(i -> "('m" + i + "', REPEAT('x', 500))")
                            .collect(joining(", ")) + ";");
            AtomicBoolean inTime = new AtomicBoolean();
            try (Load meddler = new Load(task.source, task.database, 1, (sql, random) -> {
                if (!task.target
                                .rows("SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = '" + task.database
                                        + "'")
                                .isEmpty()
                        && !task.targetValue("SELECT COUNT(*) FROM @.t").equals("0")
                        && sql.executeUpdate("DELETE FROM t WHERE word = 'ä'") == 1) {
                    inTime.set(Integer.parseInt(task.targetValue("SELECT COUNT(*) FROM @.t")) < 60);
                }
                Thread.sleep(5);
            })) {
                task.catchUp();
                assertThat(meddler.rounds()).isPositive();
            }
            assertThat(inTime).as("the delete came during the copy").isTrue();
            task.catchUp();
            task.assertEqualRows();
            assertThat(collationOf(task, "t", "word")).isEqualTo("utf8mb4_general_ci");
        }
    }

    @Test
    void aDbasColumnGivesWayToACollision() throws Exception {
        try (Task task = Route.MARIADB_TO_MYSQL.newTask()) {
            task.onSource(
                    "CREATE TABLE t (word VARCHAR(9) COLLATE utf8mb4_bin PRIMARY KEY);\nINSERT INTO t VALUES ('a'), ('A');");
            task.target.execute("CREATE DATABASE " + task.database);
            task.onTarget(
                    "CREATE TABLE t (word VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY, KEY mine (word(2)));");
            task.catchUp();
            task.assertEqualRows();
            assertThat(task.targetValue("SHOW INDEX FROM @.t WHERE Key_name = 'mine'"))
                    .isEqualTo("t");
        }
    }

    @Test
    void aRowThatWasWrittenByHandIsNoCollision() throws Exception {
        try (Task task = newTask(Route.MARIADB_TO_MYSQL)) {
            task.onSource("CREATE TABLE t (word VARCHAR(9) PRIMARY KEY) CHARSET latin1;");
            task.catchUp();
            task.onTarget("INSERT INTO t VALUES ('same');");
            task.onSource("INSERT INTO t VALUES ('same');");
            assertThatThrownBy(task::catchUp).hasMessageContaining("already has a row with the same key");
        }
    }

    @Test
    void checkForetellsCollisionsAndOrphansAndRefusesABadOption() throws Exception {
        try (Task task = Route.MARIADB_TO_MYSQL.newTask()) {
            task.onSource("""
                    CREATE TABLE parent (word VARCHAR(9) PRIMARY KEY) CHARSET latin1;
                    CREATE TABLE child (id INT PRIMARY KEY, word VARCHAR(9), CONSTRAINT up FOREIGN KEY (word) REFERENCES parent (word)) CHARSET latin1;
                    INSERT INTO parent VALUES ('Bar'), ('Bär');
                    INSERT INTO child VALUES (1, 'BAR');
                    """);
            Tidewire.Result check = task.check(
                    task.source.url(), task.targetUrl, "--json", "--collation", "LATIN1_swedish_ci=utf8mb4_general_ci");
            assertThat(check.blocking())
                    .filteredOn(id -> id.contains(task.database))
                    .map(id -> id.replace(task.database, "@"))
                    .as(check.err())
                    .containsExactlyInAnyOrder(
                            "letter-case:@.parent.word", "letter-case:@.child.word", "orphans:@.child.up");
            assertThat(check.exitCode()).isZero();
            assertThat(task.check(
                                    task.source.url(),
                                    task.targetUrl,
                                    "--collation",
                                    "latin1_swedish_ci=ascii_bin",
                                    "--collation",
                                    "latin1_bin=utf8mb4_none_ci")
                            .out())
                    .contains("cannot hold that text as ascii", "the target has no utf8mb4_none_ci", "2 problems");
        }
    }
}
