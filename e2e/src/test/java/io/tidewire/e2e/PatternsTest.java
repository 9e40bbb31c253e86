package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A misspelled pattern leaves nothing behind unnoticed, and lets nothing through. */
class PatternsTest {
    @ParameterizedTest
    @CsvSource({"--include, shop.users.ssn", "--exclude, shop.users.ssn", "--ignore, shop.users.ssn:update"})
    void aPatternWithThreePartsIsAUsageError(String option, String pattern) throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            Tidewire.Result result = task.check(task.source.url(), task.targetUrl, option, pattern);
            assertThat(result.err()).contains(option, "cannot name a column");
            assertThat(result.exitCode()).isEqualTo(2);
        }
    }

    @Test
    void checkNamesEachPatternThatMatchesNothing() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource("CREATE TABLE users (ssn INT);");
            String users = task.database + ".users";
            Tidewire.Result result = task.check(
                    task.source.url(),
                    task.targetUrl,
                    "--include",
                    "biling",
                    "--include",
                    users,
                    "--include",
                    task.database + ".user",
                    "--exclude",
                    users + "_old",
                    "--rename",
                    users + ".ssn=" + users + ".id");
            assertThat(result.out())
                    .as(result.err())
                    .contains(
                            "problem: --include 'biling.*' matches nothing",
                            "problem: --include '" + task.database + ".user' matches nothing",
                            "warning: --exclude '" + users + "_old' matches nothing",
                            "Columns cannot be renamed",
                            "Not ready: 3 problems.");
            assertThat(result.exitCode()).isEqualTo(1);
        }
    }

    @Test
    void cutoverNamesTheTablesLeftOutAndRefusesATaskThatCoversNothing() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource("CREATE TABLE t (n INT);\nCREATE TABLE orders (n INT);");
            task.catchUp("orders");
            assertThat(task.cutover("--accept", "*").out())
                    .contains("are left out: " + task.database + ".orders.")
                    .containsPattern("(?m)^SAFE");
            task.order("reopen");
            task.source.execute("DROP DATABASE " + task.database);
            task.catchUp("orders");
            assertThat(task.order("cutover", "--source", task.source.url()).out())
                    .contains("NOT SAFE to switch: the task covers nothing");
        }
    }

    @Test
    void cutoverListsTheDatabasesThatStayBehind() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask();
                Task other = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource("CREATE TABLE t (n INT);");
            task.catchUp();
            assertThat(task.order("cutover", "--source", task.source.url()).out())
                    .containsPattern("not selected, and stay behind: .*" + other.database)
                    .doesNotContainPattern("stay behind: .*(mysql|" + task.database + ")")
                    .contains("--include '" + task.database + "_2.*' matches nothing");
            assertThat(task.order("cutover", "--source", task.limitedSourceUrl())
                            .out())
                    .contains("may have more unselected databases");
        }
    }
}
