package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.e2e.support.Bank;
import io.tidewire.e2e.support.Load;
import io.tidewire.e2e.support.LongRun;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.JavaProcess;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Kills the replicator as kill -9 does, while the source takes writes. */
class CrashTest {
    private static final int KILLS = 10;

    private static void audit(Statement sql, Random random) throws Exception {
        ResultSet books = sql.executeQuery("SELECT SUM(balance), SUM(balance <> 1000 + COALESCE(moved, 0)) FROM account"
                + " LEFT JOIN (SELECT account, SUM(amount) moved FROM ledger GROUP BY account) l ON id = l.account");
        books.next();
        assertThat(books.getLong(1)).as("the total").isEqualTo(100_000);
        assertThat(books.getLong(2))
                .as("accounts that disagree with the ledger")
                .isZero();
        Thread.sleep(20);
    }

    /** Each process is killed a random moment after it has committed something. */
    private static void killRepeatedly(Task task) throws InterruptedException {
        Random random = new Random(5);
        for (int kill = 0; kill < KILLS; kill++) {
            String before = task.progress();
            try (JavaProcess replicator = task.follow()) {
                Tidewire.await(replicator, () -> !task.progress().equals(before));
                Thread.sleep(random.nextInt(400));
                assertThat(replicator.alive()).as(replicator::err).isTrue();
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MARIADB_TO_TIDB"})
    void moneyIsNeitherLostNorDoubled(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(Bank.TABLES);
            try (Load one = new Load(route.source(), task.database, 1, Bank::transfer);
                    Load two = new Load(route.source(), task.database, 2, Bank::transfer)) {
                task.catchUp();
                try (Load auditor = new Load(route.target(), task.database, 3, CrashTest::audit)) {
                    killRepeatedly(task);
                    assertThat(auditor.rounds()).isGreaterThan(KILLS);
                    System.out.printf(
                            "%s: %d kills, %d transfers, %d audits%n",
                            route, KILLS, one.rounds() + two.rounds(), auditor.rounds());
                }
            }
            task.catchUp();
            task.assertEqual();
        }
    }

    @Test
    @LongRun
    void aTableWithoutTransactionsOrKeyGetsEachChangeOnce() throws Exception {
        Route route = Route.MARIADB_TO_MARIADB;
        try (Task task = route.newTask()) {
            task.onSource("CREATE TABLE m (n INT) ENGINE=MyISAM;");
            try (Load load = new Load(route.source(), task.database, 1, (sql, random) -> {
                sql.execute("INSERT INTO m VALUES (" + random.nextInt(3) + "), (1), (1)");
                sql.execute("UPDATE m SET n = n + 1 WHERE n = " + random.nextInt(3) + " LIMIT 2");
                sql.execute("DELETE FROM m WHERE n = " + random.nextInt(4) + " LIMIT 3");
                Thread.sleep(20);
            })) {
                task.catchUp();
                killRepeatedly(task);
                assertThat(load.rounds()).isGreaterThan(KILLS);
            }
            task.catchUp();
            task.assertEqual();
        }
    }

    @Test
    void aCopyThatIsKilledHalfwayEndsEqual() throws Exception {
        Route route = Route.MARIADB_TO_MARIADB;
        try (Task task = route.newTask()) {
            task.onSource(Bank.TABLES + "CREATE TABLE bulk AS SELECT seq, REPEAT('x', 200) pad FROM seq_1_to_150000;\n"
                    + "CREATE TABLE zebra (n INT);");
            try (Load load = new Load(route.source(), task.database, 1, Bank::transfer)) {
                try (JavaProcess replicator = task.follow()) {
                    Tidewire.await(replicator, () -> replicator.err().contains("Copied " + task.database + ".account"));
                }
                assertThat(task.progress()).isEmpty();
                task.onSource("DROP TABLE zebra;");
                task.catchUp();
                assertThat(load.rounds()).isPositive();
            }
            task.catchUp();
            task.assertEqual();
        }
    }

    @Test
    void aPreparedXaTransactionOutlivesARestartAndALargeOneFitsASmallHeap() throws Exception {
        Route route = Route.MARIADB_TO_MARIADB;
        try (Task task = route.newTask()) {
            task.onSource("CREATE TABLE t (n INT, pad TEXT);");
            task.catchUp();
            task.onSource("""
                    XA START 'big';
                    INSERT INTO t SELECT seq, REPEAT('x', 1000) FROM seq_1_to_6000;
                    XA END 'big';
                    XA PREPARE 'big';
                    """);
            task.catchUp();
            String whilePrepared = task.targetValue("SELECT COUNT(*) FROM @.t");
            task.onSource("XA COMMIT 'big';\nINSERT INTO t SELECT seq, REPEAT('y', 5000) FROM seq_1_to_40000;");
            assertThat(whilePrepared).isEqualTo("0");
            List<String> arguments = task.arguments("replicate", route.source().url(), route.targetUrl());
            arguments.add("--until-caught-up");
            Tidewire.Result result = Tidewire.run(arguments); // 200 MB of rows, in a heap of 128 MB
            assertThat(result.exitCode()).as(result.err()).isZero();
            assertThat(task.targetValue("SELECT CONCAT(COUNT(*), ' ', SUM(LENGTH(pad))) FROM @.t"))
                    .isEqualTo("46000 206000000");
        }
    }
}
