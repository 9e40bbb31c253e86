package io.tidewire.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** --where and --drop-column. */
class FilterTest {
    private static final String USERS = """
            CREATE TABLE users (id INT PRIMARY KEY, ssn VARCHAR(20), age INT, note JSON, UNIQUE KEY by_ssn (ssn), KEY by_both (age, ssn), KEY by_age (age));
            INSERT INTO users VALUES (1, 'secret-1', 30, '{"a": 1}'), (2, 'secret-2', 10, NULL), (3, 'secret-3', NULL, NULL);
            """;
    private static final AtomicInteger NAMES = new AtomicInteger();

    /** MySQL with full row metadata. */
    private static Task task(Route to) {
        return new Task(
                Route.MYSQL_WITHOUT_GTIDS_TO_MARIADB.orSkip().source(),
                to.orSkip().target(),
                "filter" + NAMES.incrementAndGet() + "x");
    }

    private static String ids(Task task) {
        return task.targetValue("SELECT GROUP_CONCAT(id ORDER BY id) FROM @.users");
    }

    private static void assertStops(Task task, StopCode code, String text) {
        assertThatThrownBy(task::catchUp)
                .isInstanceOfSatisfying(
                        StopException.class,
                        stop -> assertThat(stop.stopCode())
                                .as(stop.getMessage())
                                .isEqualTo(code))
                .hasMessageContaining(text);
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_TIDB"})
    void theCopyTheBinlogAndVerifyAgreeOnTheRows(Route route) throws Exception {
        try (Task task = route.newTask().withShaping("--where", "@.users:age >= 18")) {
            task.onSource(USERS);
            task.catchUp();
            assertThat(ids(task)).isEqualTo("1");
            task.onSource(
                    "UPDATE users SET age = 17 WHERE id = 1;\nUPDATE users SET age = 18 WHERE id = 3;\nINSERT INTO users (id, age) VALUES (4, 5), (5, 50);\nDELETE FROM users WHERE id = 2;");
            task.catchUp();
            assertThat(ids(task)).isEqualTo("3,5");
            task.onSource("SET binlog_row_image = MINIMAL;\nUPDATE users SET age = 40 WHERE id = 4;");
            task.catchUp();
            assertThat(ids(task)).as("after an image that is too small").isEqualTo("3,4,5");
            task.onSource(
                    "UPDATE users SET age = -1 WHERE id = 5;\nSET sql_mode = '';\nUPDATE users SET age = 300 WHERE id = 1;\nALTER TABLE users MODIFY age BIT(4);\nALTER TABLE users MODIFY age INT;");
            task.catchUp();
            assertThat(ids(task))
                    .as("after a DDL that changes what the condition reads")
                    .isEqualTo("NULL");
            task.withShaping("--where", "@.users:age >= 15").catchUp();
            assertThat(ids(task)).as("under another condition").isEqualTo("1,3,4,5");
            task.assertVerified();
            assertThat(task.order("verify", "--source", task.source.url(), "--include", task.database)
                            .err())
                    .contains("Task " + task.database + " has --merge, --where");
            task.onTarget("INSERT INTO users (id, age) VALUES (9, 1);");
            assertThat(task.verify()).anyMatch(line -> line.contains("row (id=9) is only on the target"));
            assertThat(task.findings()).contains("rows-left-out:@.users");
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "--where | @.users:age > '18' | the source may convert values",
                "--where | @.users:note = 'x' | the source may convert values",
                "--where | @.users:agee > 18 | no column agee",
                "--where | @.user:age > 18 | matches no selected table",
                "--drop-column | @.users.snn | names no column",
                "--drop-column | @.users.id | the primary key needs a dropped column"
            })
    void aRuleThatCannotWorkIsRefusedAtTheStart(String option, String value, String message) {
        try (Task task = task(Route.MARIADB_TO_MARIADB).withShaping(option, value)) {
            task.onSource(USERS);
            assertStops(task, StopCode.FILTER_UNUSABLE, message);
            assertThat(task.target.rows("SHOW DATABASES LIKE '" + task.database + "'"))
                    .isEmpty();
        }
    }

    @Test
    void aSourceThatLogsTooLittleIsRefused() throws Exception {
        try (Server source = Servers.start(ServerKind.MARIADB, "UTC", "--binlog-row-image=MINIMAL");
                Task task = new Task(source, Route.MARIADB_TO_MARIADB.target(), "minimal")
                        .withShaping("--where", "@.users:age > 1", "--drop-column", "@.users.ssn")) {
            task.onSource(USERS);
            assertThatThrownBy(task::catchUp)
                    .hasMessageContainingAll("SET GLOBAL binlog_row_image='FULL'", "binlog_row_metadata=FULL");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MYSQL_TO_MYSQL", "MYSQL_TO_TIDB"})
    void aDroppedColumnReachesNeitherTheTargetNorTheSpoolNorTheLog(Route to, @TempDir Path spool) throws Exception {
        try (Task task = task(to).withShaping("--drop-column", "@.users.SSN")) {
            task.onSource(
                    USERS
                            + "CREATE TABLE cards (id INT PRIMARY KEY, ssn VARCHAR(20), FOREIGN KEY (ssn) REFERENCES users (ssn));");
            try (JavaProcess replicator = task.follow("--spool-dir", spool.toString())) {
                task.awaitCaughtUp(replicator);
                task.onSource("""
                        INSERT INTO users VALUES (4, 'secret-4', 44, '{"marker": "kept-4"}');
                        UPDATE users SET ssn = 'secret-5' WHERE id = 1;
                        SET binlog_row_value_options = PARTIAL_JSON;
                        UPDATE users SET ssn = 'secret-6', note = JSON_SET(note, '$.marker', 'kept-6') WHERE id = 4;
                        ALTER TABLE users ADD first INT FIRST;
                        DELETE FROM users WHERE id = 2;
                        ALTER TABLE users DROP INDEX by_both;
                        ALTER TABLE users ADD last INT AFTER ssn;
                        SET binlog_format = STATEMENT;
                        UPDATE users SET ssn = 123456789 WHERE id = 3;
                        """);
                task.awaitCaughtUp(replicator);
                try (Stream<Path> files = Files.walk(spool)) {
                    StringBuilder bytes = new StringBuilder();
                    for (Path file : files.filter(Files::isRegularFile).toList()) {
                        bytes.append(Files.readString(file, ISO_8859_1));
                    }
                    assertThat(bytes.toString()).contains("kept-4", "kept-6").doesNotContain("secret-", "123456789");
                }
                assertThat(replicator.err()).doesNotContain("secret-", "123456789");
            }
            assertThat(task.target.rows("SELECT * FROM " + task.database + ".users WHERE id = 4"))
                    .containsExactly(List.of("NULL", "4", "NULL", "44", "{\"marker\": \"kept-6\"}"));
            assertThat(task.target.rows("SHOW INDEX FROM " + task.database + ".users"))
                    .extracting(row -> row.get(2))
                    .containsOnly("PRIMARY", "by_age");
            task.assertVerified();
            assertThat(task.cutover("--json").blocking())
                    .contains(
                            "column-left-out:" + task.database + ".users.ssn",
                            "foreign-key:" + task.database + ".cards.cards_ibfk_1");
        }
    }

    @Test
    void theValuesOfADroppedColumnDoNotComeOverUnderAnotherNameOrByAForgottenOption() throws Exception {
        try (Task task = task(Route.MARIADB_TO_MARIADB).withShaping("--drop-column", "@.users.ssn")) {
            task.onSource(USERS);
            task.catchUp();
            assertStops(task.withShaping(), StopCode.RULES_CHANGED, "with --drop-column for ssn");
            task.onSource(
                    "ALTER TABLE users RENAME COLUMN ssn TO tax_id;\nINSERT INTO users (id, tax_id) VALUES (4, 'secret-4');");
            assertStops(
                    task.withShaping("--drop-column", "@.users.ssn"),
                    StopCode.FILTER_UNUSABLE,
                    "--drop-column '" + task.database + ".users.tax_id'");
            task.withShaping("--drop-column", "@.users.ssn", "--drop-column", "@.users.tax_id")
                    .catchUp();
            assertThat(task.target.rows("SELECT * FROM " + task.database + ".users WHERE id = 4"))
                    .containsExactly(List.of("4", "NULL", "NULL"));
        }
    }

    @Test
    void theParentOfACascadeCanLoseAColumnButNoRows() throws Exception {
        try (Task task = task(Route.MARIADB_TO_MARIADB).withShaping("--where", "@.users:age > 1")) {
            task.onSource(
                    USERS
                            + "CREATE TABLE cards (id INT PRIMARY KEY, owner INT, FOREIGN KEY (owner) REFERENCES users (id) ON DELETE CASCADE);\nINSERT INTO cards VALUES (1, 1), (2, 1), (3, 2);");
            assertStops(task, StopCode.CASCADE_UNSUPPORTED, "--where");
            task.withShaping("--drop-column", "@.users.ssn", "--where", "@.cards:id > 1")
                    .catchUp();
            task.onSource("DELETE FROM users WHERE id = 1;");
            task.catchUp();
            assertThat(task.targetValue("SELECT GROUP_CONCAT(id) FROM @.cards")).isEqualTo("3");
        }
    }
}
