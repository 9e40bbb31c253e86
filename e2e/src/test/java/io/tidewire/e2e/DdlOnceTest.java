package io.tidewire.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.e2e.support.DdlLog;
import io.tidewire.e2e.support.Log;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.sql.Statement;
import java.util.EnumMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** With no proxy on the way, a DDL takes effect once whatever is killed while it runs, and the task goes on by itself. */
class DdlOnceTest {
    private static final String TABLE =
            "CREATE TABLE t (id INT PRIMARY KEY, k INT);\nINSERT INTO t VALUES (1, 1), (2, 2);";
    private static final String CHANGE = "ALTER TABLE t ADD INDEX (k);\nINSERT INTO t VALUES (3, 3);";
    private static final Map<ServerKind, Server> TARGETS = new EnumMap<>(ServerKind.class);
    private static final AtomicInteger NAMES = new AtomicInteger();

    /** The targets are this class's own: they keep a log, and may be crashed. */
    private static Task task(ServerKind kind) {
        assumeTrue(Servers.isLocal(kind), () -> Servers.howToGet(kind) + " Only a local process can be crashed.");
        return new Task(
                Route.MARIADB_TO_MARIADB.source(),
                TARGETS.computeIfAbsent(kind, Servers::startToCrash),
                "once" + NAMES.incrementAndGet() + "x");
    }

    @AfterAll
    static void stop() {
        TARGETS.values().forEach(Server::close);
    }

    private static void awaitRunning(Task task, JavaProcess replicator) throws InterruptedException {
        String words = task.target.kind() == ServerKind.TIDB ? "is running" : "metadata lock";
        Tidewire.await(
                replicator,
                () -> task.status().path("ddl").path("progress").asText().contains(words));
    }

    private static void assertOnce(Task task, JavaProcess replicator) throws InterruptedException {
        task.awaitCaughtUp(replicator);
        task.assertEqual();
        assertThat(task.target.rows("SHOW INDEX FROM " + task.database + ".t WHERE Column_name = 'k'"))
                .hasSize(1);
        assertThat(DdlLog.of(task.target, task.database))
                .filteredOn(ddl -> ddl.contains("ADD INDEX"))
                .hasSize(1);
        assertThat(replicator.err()).doesNotContain("copied again");
    }

    @ParameterizedTest
    @EnumSource(names = {"TIDB", "MARIADB"})
    void theReplicatorIsKilledAndKilledAgainWhileItWaits(ServerKind kind) throws Exception {
        try (Task task = task(kind)) {
            task.onSource(TABLE);
            task.catchUp();
            try (Connection holder = task.holdOnTarget("t")) {
                task.onSource(CHANGE);
                for (int kill = 0; kill < 2; kill++) {
                    try (JavaProcess replicator = task.follow()) {
                        awaitRunning(task, replicator);
                        Tidewire.await(
                                replicator,
                                () -> replicator
                                        .err()
                                        .matches("(?s).*(Still running after \\d+ s \\[|Waiting for task).*"));
                    }
                }
                try (JavaProcess replicator = task.follow()) {
                    Tidewire.await(replicator, () -> replicator.err().contains("Still running after"));
                    holder.commit();
                    assertOnce(task, replicator);
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"TIDB", "MARIADB", "MYSQL"})
    void rowsArriveWhileAnIndexIsBuiltAndLaterDdlWaitsForIt(ServerKind kind) throws Exception {
        try (Task task = task(kind)) {
            task.onSource(TABLE + "\nCREATE TABLE other (n INT);");
            task.catchUp();
            // InnoDB makes a table's writes queue behind a DDL that waits for a lock, and TiDB does not.
            String table = kind == ServerKind.TIDB ? "t" : "other";
            try (Connection holder = task.holdOnTarget("t")) {
                String session = Task.value(holder.createStatement(), "SELECT CONNECTION_ID()");
                task.onSource("CREATE INDEX by_k ON t (k);");
                for (int run = 0; run < 2; run++) {
                    try (JavaProcess replicator = task.follow()) {
                        String before = task.targetValue("SELECT COUNT(*) FROM @.other");
                        task.onSource("ALTER TABLE other COMMENT '" + run + "';\nINSERT INTO " + table
                                + (table.equals("t") ? " VALUES (1" + run + ", 0)" : " VALUES (0)")
                                + ";\nINSERT INTO other VALUES (1);");
                        Tidewire.await(
                                replicator,
                                () -> !task.targetValue("SELECT COUNT(*) FROM @.other")
                                        .equals(before));
                        Tidewire.await(
                                replicator,
                                () -> replicator
                                        .err()
                                        .matches("(?s).*Still running.*waits for[^\n]* session " + session
                                                + " of root.*"));
                    }
                }
                try (JavaProcess replicator = task.follow()) {
                    Tidewire.await(replicator, () -> replicator.err().contains("Following"));
                    assertThat(task.order("cutover", "--source", task.source.url(), "--timeout", "1s")
                                    .out())
                            .contains("NOT SAFE", "CREATE INDEX by_k");
                    task.onSource("ALTER TABLE t RENAME INDEX by_k TO renamed;");
                    Tidewire.await(replicator, () -> replicator.err().contains("Waiting for the index"));
                    holder.commit();
                    task.awaitCaughtUp(replicator);
                    assertThat(replicator.err()).doesNotContain("copied again");
                }
            }
            task.assertEqual();
            assertThat(task.target.rows("SHOW INDEX FROM " + task.database + ".t WHERE Column_name = 'k'"))
                    .singleElement()
                    .asString()
                    .contains("renamed");
        }
    }

    /** MariaDB gives up a wait for a lock when its client leaves, but not a copy of rows. */
    @Test
    void theReplicatorIsKilledWhileTheTargetCopiesRows() throws Exception {
        try (Task task = task(ServerKind.MARIADB)) {
            task.onSource(TABLE);
            task.catchUp();
            task.onTarget(
                    "SET sql_log_bin = 0;\nINSERT INTO t SELECT seq, seq * 7919 % 1000003 FROM seq_10_to_600000;");
            task.onSource("ALTER TABLE t ADD INDEX (k), ALGORITHM=COPY;");
            try (JavaProcess replicator = task.follow()) {
                Tidewire.await(
                        replicator,
                        () -> task.status()
                                .path("ddl")
                                .path("progress")
                                .asText()
                                .contains("copy to tmp table"));
            }
            try (JavaProcess replicator = task.follow()) {
                task.awaitCaughtUp(replicator);
                assertThat(replicator.err()).contains("had taken effect");
                task.onTarget("SET sql_log_bin = 0;\nDELETE FROM t WHERE id >= 10;");
                assertOnce(task, replicator);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "TIDB, KILL QUERY",
        "TIDB, KILL",
        "TIDB, crash",
        "TIDB, CANCEL",
        "TIDB, PAUSE",
        "MARIADB, KILL QUERY",
        "MARIADB, crash"
    })
    void theStatementOrItsServerIsHit(ServerKind kind, String blow) throws Exception {
        try (Task task = task(kind)) {
            task.onSource(TABLE);
            task.catchUp();
            try (JavaProcess replicator = task.follow();
                    Connection holder = task.holdOnTarget("t")) {
                task.onSource(CHANGE);
                awaitRunning(task, replicator);
                String job = task.status().path("ddl").path("progress").asText().replaceFirst("job (\\d+).*", "$1");
                switch (blow) {
                    case "crash" -> task.target.crash();
                    case "CANCEL", "PAUSE" -> admin(task, blow, job);
                    default ->
                        task.target.execute(
                                blow + " "
                                        + task.target.value(
                                                "SELECT ID FROM information_schema.PROCESSLIST WHERE INFO LIKE '/* tidewire%'"));
                }
                holder.abort(Runnable::run);
                if (blow.equals("PAUSE")) {
                    Tidewire.await(
                            replicator,
                            () -> task.status()
                                    .path("ddl")
                                    .path("progress")
                                    .asText()
                                    .contains("ADMIN RESUME DDL JOBS " + job));
                    task.target.execute("KILL "
                            + task.target.value(
                                    "SELECT ID FROM information_schema.PROCESSLIST WHERE INFO LIKE '/* tidewire%'"));
                    // On some releases, the KILL cancels the paused job.
                    Supplier<String> state = () ->
                            task.target.value("SELECT STATE FROM information_schema.DDL_JOBS WHERE JOB_ID = " + job);
                    Tidewire.await(
                            replicator,
                            () -> replicator.err().contains("is paused")
                                    || state.get().matches("cancelled|rollback done"));
                    if (state.get().equals("paused")) {
                        admin(task, "RESUME", job);
                    }
                }
                assertOnce(task, replicator);
            }
        }
    }

    /** It can lose a race with the job's own writes. */
    private static void admin(Task task, String verb, String job) throws SQLException {
        try (Connection connection = task.target.connect();
                Statement sql = connection.createStatement()) {
            do {
                sql.execute("ADMIN " + verb + " DDL JOBS " + job);
                sql.getResultSet().next();
            } while (!sql.getResultSet().getString(2).equals("successful"));
        } catch (SQLSyntaxErrorException e) {
            assumeFalse(verb.equals("PAUSE"), "This release of TiDB cannot pause a job.");
            throw e;
        }
    }

    /** -Drenames=N runs more. */
    @ParameterizedTest
    @EnumSource(names = {"TIDB", "MARIADB", "MYSQL"})
    void theReplicatorIsKilledAmongRotationsOfIdenticalTables(ServerKind kind) throws Exception {
        int renames = Integer.getInteger("renames", 70);
        try (Task task = task(kind)) {
            task.onSource("CREATE TABLE a (n INT);\nCREATE TABLE b LIKE a;\nCREATE TABLE c LIKE a;");
            task.catchUp();
            task.onSource(IntStream.range(0, renames)
                    .mapToObj(n ->
                            "INSERT INTO a VALUES (" + n + ");\nRENAME TABLE a TO spare, b TO a, c TO b, spare TO c;\n")
                    .collect(joining()));
            Random random = new Random(renames);
            int kills = 0;
            int doubts = 0;
            for (int rows = 0; rows < renames - 30; kills++) {
                int more = 1 + random.nextInt(30);
                try (JavaProcess replicator = task.follow()) {
                    Tidewire.await(replicator, () -> replicator.err().split("Applying at", -1).length > more);
                    doubts += replicator.err().contains("was lost") ? 1 : 0;
                    assertThat(replicator.err()).doesNotContain("copied again");
                }
                rows = (int) DdlLog.of(task.target, task.database).stream()
                        .filter(ddl -> ddl.startsWith("RENAME"))
                        .count();
            }
            task.catchUp();
            task.assertEqual();
            assertThat(DdlLog.of(task.target, task.database))
                    .filteredOn(ddl -> ddl.startsWith("RENAME"))
                    .hasSize(renames);
            assertThat(kills).isPositive();
            System.out.printf(
                    "%s: %d renames, %d kills, of which %d or more left one in doubt%n", kind, renames, kills, doubts);
        }
    }

    /** It comes to the same as a job that TiDB runs a second time after a crash: cancelled, with its change made. */
    @Test
    void aCancelledJobWhoseChangeIsThereIsNotSentAgain() throws Exception {
        try (Task task = task(ServerKind.TIDB);
                Log log = new Log()) {
            String swap = "RENAME TABLE t TO spare, u TO t, spare TO u;";
            task.onSource(TABLE + "\nCREATE TABLE u LIKE t;");
            task.catchUp();
            try (Connection holder = task.holdOnTarget("t")) {
                FutureTask<Object> blocker = new FutureTask<>(() -> task.onTarget("ALTER TABLE t COMMENT '';"), null);
                new Thread(blocker).start();
                while (task.targetValue(
                                "SELECT COUNT(*) FROM information_schema.DDL_JOBS WHERE STATE IN ('running', 'done')")
                        .equals("0")) {
                    Thread.sleep(20);
                }
                task.onSource(swap);
                try (JavaProcess replicator = task.follow()) {
                    Tidewire.await(
                            replicator,
                            () -> task.status()
                                    .path("ddl")
                                    .path("progress")
                                    .asText()
                                    .contains("is queueing"));
                }
                admin(
                        task,
                        "CANCEL",
                        task.status().path("ddl").path("progress").asText().replaceFirst("job (\\d+).*", "$1"));
                holder.commit();
                blocker.get();
            }
            task.onTarget(swap);
            task.catchUp();
            task.assertEqual();
            assertThat(log.text()).contains("had taken effect");
        }
    }
}
