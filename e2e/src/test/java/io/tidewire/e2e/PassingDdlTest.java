package io.tidewire.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Log;
import io.tidewire.e2e.support.Meddler;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.testkit.JavaProcess;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** In a backlog, rows pass a DDL on other tables, and no others do. The tables have no key, so that a repeated insert would show. */
class PassingDdlTest {
    private static Task withBacklog(Route route) throws InterruptedException {
        Task task = route.newTask().inLanes();
        task.onSource("CREATE TABLE altered (n INT);\nCREATE TABLE shared (n INT);\nCREATE TABLE other (n INT);");
        task.catchUp();
        task.onSource(IntStream.range(0, 6)
                .mapToObj(round -> """
                        INSERT INTO other VALUES (#);
                        ALTER TABLE altered ADD c# INT;
                        BEGIN;
                        INSERT INTO altered (n, c#) VALUES (#, #);
                        INSERT INTO shared VALUES (#);
                        COMMIT;
                        UPDATE shared SET n = n + 10;
                        INSERT INTO other VALUES (1#);
                        """.replace("#", String.valueOf(round)))
                .collect(joining()));
        return task;
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB, true", "MYSQL_WITHOUT_GTIDS_TO_MARIADB, false", "MYSQL_TO_TIDB, true"})
    void aLinkThatBreaksAtAPassedDdlRepeatsNoRow(Route route, boolean delivered) throws Exception {
        try (Task task = withBacklog(route);
                Meddler link = new Meddler(task.target);
                Log log = new Log()) {
            List<String> requests = new CopyOnWriteArrayList<>();
            link.watchRequests((connection, sql) -> requests.add(sql));
            link.cutAt("\\*/ ALTER TABLE .*c3", delivered);
            task.catchUpBetween(task.source.url(), link.url());
            assertThat(link.hasCut()).isTrue();
            assertThat(log.text()).doesNotContain("has rolled back");
            assertThat(log.copies()).isEmpty();
            assertThat(requests.stream().filter(sql -> sql.contains("`other`(")))
                    .hasSizeBetween(1, 4);
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_TIDB"})
    void aStopAtAPassedDdlGoesOnAfterItsRemedy(Route route) throws Exception {
        try (Task task = withBacklog(route)) {
            task.onTarget("CREATE TABLE made (n INT);");
            task.onSource("CREATE TABLE made (n INT);\nINSERT INTO made VALUES (1);\nINSERT INTO other VALUES (99);");
            for (int run = 0; run < 2; run++) {
                assertThatThrownBy(task::catchUp).hasMessageContaining("made");
            }
            assertThat(task.targetValue("SELECT COUNT(*) FROM @.other WHERE n = 99"))
                    .isEqualTo("1");
            task.onTarget("DROP TABLE made;");
            task.catchUp();
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_TIDB"})
    void noCascadePassesWhatItDependsOn(Route route) throws Exception {
        try (Task task = route.newTask().inLanes();
                Log log = new Log()) {
            task.onSource("""
                    CREATE TABLE parent (id INT PRIMARY KEY);
                    CREATE TABLE child (id INT PRIMARY KEY, p INT, KEY (p));
                    CREATE TABLE altered (n INT);
                    INSERT INTO parent VALUES (1), (2), (3);
                    INSERT INTO child VALUES (1, 1);
                    """);
            task.catchUp();
            task.onSource("""
                    ALTER TABLE child ADD FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE;
                    DELETE FROM parent WHERE id = 1;
                    ALTER TABLE altered ADD c INT;
                    BEGIN;
                    INSERT INTO altered VALUES (1, 1);
                    INSERT INTO child VALUES (2, 2);
                    COMMIT;
                    DELETE FROM parent WHERE id = 2;
                    INSERT INTO child VALUES (3, 3);
                    ALTER TABLE child DROP FOREIGN KEY child_ibfk_1;
                    DELETE FROM parent WHERE id = 3;
                    """);
            task.catchUp();
            assertThat(log.text()).doesNotContain("has rolled back");
            assertThat(log.copies()).isEmpty();
            task.assertEqual();
        }
    }

    /** Each kill comes at a DDL that rows may have passed. The padding makes a backlog worth the writers. -Dkills=N sets how many. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MARIADB_TO_TIDB"})
    void killsAmongPassedDdlRepeatNoRow(Route route) throws Exception {
        try (Task task = route.newDirectTask()) {
            task.onSource(IntStream.range(0, 12)
                    .mapToObj(table -> "CREATE TABLE t" + table + " (n INT, pad VARCHAR(900) DEFAULT '"
                            + "x".repeat(900) + "', KEY (n));\n")
                    .collect(joining()));
            task.catchUp();
            Random random = new Random(route.ordinal());
            int killsAhead = 0;
            for (int kill = 0; kill < Integer.getInteger("kills", 3) || (killsAhead == 0 && kill < 30); kill++) {
                StringBuilder backlog = new StringBuilder();
                for (int n = 1; n <= 500; n++) {
                    String table = "t" + random.nextInt(12);
                    backlog.append(
                                    n % 110 == 0
                                            ? "ALTER TABLE " + table + " ADD c" + kill + "_" + n + " INT"
                                            : n % 5 == 0
                                                    ? "UPDATE " + table + " SET n = n + 1 WHERE n = "
                                                            + random.nextInt(20) + " LIMIT 1"
                                                    : "INSERT INTO " + table + " (n) VALUES (" + random.nextInt(20)
                                                            + ")")
                            .append(";\n");
                }
                task.onSource(backlog.toString());
                try (JavaProcess replicator = task.follow()) {
                    while (replicator.alive() && !replicator.err().contains("Applying at")) {
                        Thread.sleep(5);
                    }
                    Thread.sleep(random.nextInt(30));
                    assertThat(replicator.alive()).as(replicator::err).isTrue();
                }
                killsAhead += Integer.signum(Integer.parseInt(
                        task.targetValue("SELECT COUNT(*) FROM tidewire.lane l JOIN tidewire.progress p USING (task)"
                                + " WHERE task = '@' AND done <> '' AND l.binlog_offset > p.binlog_offset")));
                task.catchUp();
            }
            assertThat(killsAhead).as("kills with rows beyond the checkpoint").isPositive();
            System.out.println(route + ": " + killsAhead + " kills left rows beyond the checkpoint");
            task.assertEqual();
        }
    }
}
