package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.e2e.support.Bank;
import io.tidewire.e2e.support.Load;
import io.tidewire.e2e.support.LongRun;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import io.tidewire.testkit.TidbCluster;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Two replicators on one task never both write, and the second takes over however the first goes. */
class StandbyTest {

    private static boolean follows(JavaProcess process, int times) {
        return process.err().split("Following the binlog", -1).length > times;
    }

    private static boolean waitsForLock(Task task) {
        return !task.target
                .rows("SELECT 1 FROM information_schema." + (task.target.kind() == ServerKind.TIDB ? "CLUSTER_" : "")
                        + "PROCESSLIST WHERE TIME > 0 AND ID <> CONNECTION_ID() AND INFO LIKE '%`" + task.database
                        + "`.`account`%'")
                .isEmpty();
    }

    /** A named lock would be an open transaction, which TiDB ends at max-txn-ttl without telling its holder. */
    @Test
    void onTidbAnIdleReplicatorHoldsNoTransactionAndKeepsItsTaskPastMaxTxnTtl() throws Exception {
        Route route = Route.MARIADB_TO_TIDB.orSkip();
        try (Server single = TidbCluster.hasOwnNodes()
                        ? null
                        : Servers.start(ServerKind.TIDB, "UTC", "[performance]", "max-txn-ttl = 20000");
                Task task = new Task(route.source(), single == null ? route.target() : single, "idle_holder")) {
            task.onSource(Bank.TABLES);
            task.catchUp();
            try (JavaProcess first = task.follow()) {
                Tidewire.await(first, () -> follows(first, 1));
                try (JavaProcess second = task.follow()) {
                    Tidewire.await(second, () -> second.err().contains("Waiting for task"));
                    for (int seconds = 0; seconds < 65; seconds++) {
                        Thread.sleep(1000);
                        assertThat(
                                        task.target.rows(
                                                "SELECT SESSION_ID FROM information_schema.CLUSTER_TIDB_TRX WHERE START_TIME < NOW() - INTERVAL 5 SECOND"))
                                .isEmpty();
                    }
                    task.awaitCaughtUp(first);
                    assertThat(follows(second, 1)).as(second::err).isFalse();
                    assertThat(first.err()).doesNotContain("Trying again");
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_TIDB"})
    @LongRun
    void oneThatFreezesInsideATransactionIsReplacedAndCommitsNothingWhenItWakes(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(Bank.TABLES + "INSERT INTO account VALUES (101, 0);");
            task.catchUp();
            try (JavaProcess first = task.follow()) {
                Tidewire.await(first, () -> follows(first, 1));
                try (JavaProcess second = task.follow()) {
                    try (Load load = new Load(route.source(), task.database, 1, Bank::transfer)) {
                        Tidewire.await(second, () -> second.err().contains("Waiting for task"));
                        try (Connection blocker = task.target.connect()) {
                            blocker.setAutoCommit(false);
                            // A lock on several rows could deadlock the replicator, which would then give up the task
                            // by itself.
                            blocker.createStatement()
                                    .execute("SELECT * FROM " + task.database + ".account WHERE id = 101 FOR UPDATE");
                            task.onSource("UPDATE account SET balance = 1 WHERE id = 101;");
                            Tidewire.await(first, () -> waitsForLock(task));
                            Programs.signal(first.pid(), "STOP");
                        }
                        Instant frozen = Instant.now();
                        String stuck = task.progress();
                        Tidewire.await(
                                second,
                                () -> follows(second, 1) && !task.progress().equals(stuck));
                        System.out.println(route + ": taken over after "
                                + Duration.between(frozen, Instant.now()).toSeconds() + " s");
                        assertThat(second.err())
                                .as(() -> first.alive() + first.err())
                                .contains("has been silent for 15 s");

                        Programs.signal(first.pid(), "CONT");
                        Tidewire.await(first, () -> first.err().contains("Waiting for task"));
                        assertThat(follows(first, 2)).isFalse();

                        second.terminate();
                        assertThat(second.waitFor()).as(second::err).isZero();
                        Tidewire.await(first, () -> follows(first, 2));
                        assertThat(first.err()).doesNotContain("has been silent");
                        assertThat(load.rounds()).isPositive();
                    }
                    task.awaitCaughtUp(first);
                }
                first.terminate();
                assertThat(first.waitFor()).isZero();
            }
            task.assertEqual();
            assertThat(task.status().get("phase").asText()).isEqualTo("terminated");
        }
    }
}
