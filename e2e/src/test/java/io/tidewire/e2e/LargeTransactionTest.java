package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.tidewire.e2e.support.Log;
import io.tidewire.e2e.support.Meddler;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A transaction that is more than TiDB commits at once arrives in parts, each change once. The table without a key would show a repeat. */
class LargeTransactionTest {
    private static final String LARGE = """
            BEGIN;
            UPDATE counter SET n = n + 1 WHERE id = 1;
            INSERT INTO big SELECT seq, REPEAT('x', 50000) FROM seq_1_to_400;
            UPDATE counter SET n = n + 1 WHERE id = 2;
            INSERT INTO big SELECT seq, REPEAT('y', 50000) FROM seq_1_to_200;
            DELETE FROM counter WHERE id = 3;
            COMMIT;
            UPDATE counter SET n = n + 1;
            """;

    private Task task;

    @BeforeEach
    void start() throws Exception {
        task = Route.MARIADB_TO_TIDB.newTask();

        task.onSource("""
                CREATE TABLE big (n INT, pad TEXT);
                CREATE TABLE counter (id INT PRIMARY KEY, n INT);
                INSERT INTO counter VALUES (1, 0), (2, 0), (3, 0);
                """);
        task.catchUp();
        task.target.execute("SET GLOBAL tidb_mem_quota_query = 16 << 20");
    }

    @AfterEach
    void stop() throws Exception {
        if (task != null) {
            task.target.execute("SET GLOBAL tidb_mem_quota_query = DEFAULT");
            task.close();
        }
    }

    private void assertFinished() throws Exception {
        task.target.execute("SET GLOBAL tidb_mem_quota_query = DEFAULT");
        task.assertEqual();
        assertThat(task.targetValue("SELECT COUNT(*) FROM tidewire.partly_applied WHERE task = '@'"))
                .isEqualTo("0");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLinkThatBreaksBetweenPartsRepeatsNothing(boolean delivered) throws Exception {
        task.onSource("UPDATE counter SET n = n + 1;\n" + LARGE);
        try (Meddler link = new Meddler(task.target);
                Log log = new Log()) {
            link.watchRequests((connection, sql) -> {
                if (sql.matches("(?s).*REPLACE INTO tidewire.partly_applied.*update[^:]*:2.*")
                        && !log.text().contains("Trying again")) {
                    link.cutAt("COMMIT", delivered);
                }
            });
            task.catchUpBetween(task.source.url(), link.url());
            assertThat(log.text()).contains("It is applied in parts", "Trying again");
            assertThat(log.copies()).isEmpty();
        }
        assertFinished();
    }

    @Test
    void aStopInALatePartGoesOnFromThatPart() throws Exception {
        task.onTarget("DELETE FROM counter WHERE id = 3;");
        task.onSource(LARGE);
        assertThatThrownBy(task::catchUp).hasMessageContaining("the row (id=3), which the target does not have");
        assertThat(Integer.valueOf(task.targetValue("SELECT COUNT(*) FROM @.big")))
                .isBetween(400, 600);
        task.onTarget("INSERT INTO counter VALUES (3, 0);");
        task.catchUp();
        assertFinished();
    }

    @Test
    void aTransactionThatWeighsMoreThanItsEventsShowIsSplitOnceItIsRefused() throws Exception {
        assumeFalse(task.target.version().contains("v6.5"), "TiDB 6.5 crashes when a transaction exceeds its quota.");
        task.onSource("CREATE TABLE padded (n INT, pad VARCHAR(15000) DEFAULT '" + "x".repeat(15_000) + "');\n"
                + "SET binlog_row_image = MINIMAL;\nINSERT INTO padded (n) SELECT seq FROM seq_1_to_1500;");
        try (Log log = new Log()) {
            task.catchUp();
            assertThat(log.text()).contains("It is applied in parts");
        }
        assertFinished();
    }

    @Test
    void manySmallTransactionsStayWhole() throws Exception {
        task.onSource("INSERT INTO big SELECT seq, REPEAT('x', 50000) FROM seq_1_to_20;\n".repeat(24));
        try (Log log = new Log()) {
            task.catchUp();
            assertThat(log.text()).doesNotContain("in parts");
        }
        assertFinished();
    }
}
