package io.tidewire.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.cli.support.Bank;
import io.tidewire.cli.support.FaultyLink;
import io.tidewire.cli.support.Route;
import io.tidewire.cli.support.Task;
import io.tidewire.cli.support.Tidewire;
import io.tidewire.replicator.binlog.Transaction;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A task follows a promoted replica by GTID, and refuses a server that lacks what the target has. */
class FailoverTest {
    private static void replicate(Server primary, Server replica) {
        boolean old = replica.kind() == ServerKind.MARIADB || replica.version().startsWith("5.");
        String link =
                "CHANGE MASTER TO MASTER_HOST='127.0.0.1', MASTER_PORT=%d, MASTER_USER='root', MASTER_PASSWORD='%s', "
                                .formatted(primary.port(), primary.password())
                        + (replica.kind() == ServerKind.MARIADB
                                ? "MASTER_USE_GTID=slave_pos"
                                : "MASTER_AUTO_POSITION=1");
        if (replica.kind() == ServerKind.MARIADB) {
            replica.execute(
                    "RESET MASTER", "SET GLOBAL gtid_slave_pos = '" + primary.value("SELECT @@gtid_binlog_pos") + "'");
        } else {
            replica.execute(
                    replica.version().matches("(5|8\\.0)\\..*") ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS",
                    "SET GLOBAL gtid_purged = '" + primary.value("SELECT @@gtid_executed") + "'");
        }
        replica.execute(
                old
                        ? link
                        : link.replace("CHANGE MASTER", "CHANGE REPLICATION SOURCE")
                                        .replace("MASTER_", "SOURCE_") + ", GET_SOURCE_PUBLIC_KEY=1");
        replica.execute("FLUSH BINARY LOGS", "START " + noun(replica));
    }

    private static String noun(Server replica) {
        return replica.version().startsWith("5.") ? "SLAVE" : "REPLICA";
    }

    private static void awaitReplica(Server primary, Server replica) throws InterruptedException {
        String position = "SELECT @@" + (primary.kind() == ServerKind.MARIADB ? "gtid_binlog_pos" : "gtid_executed");
        while (!replica.value(position).equals(primary.value(position))) {
            Thread.sleep(20);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL"})
    void aPromotedReplica(ServerKind kind) throws Exception {
        assumeTrue(
                Servers.isLocal(kind),
                () -> Servers.howToGet(kind) + " The servers have to reach each other on loopback.");
        Server target = Route.MARIADB_TO_MARIADB.target();
        try (Server primary = Servers.start(kind, "UTC");
                Server replica = Servers.start(kind, "UTC", "--log-slave-updates")) {
            replicate(primary, replica);
            for (Server server : List.of(primary, replica)) {
                server.execute(
                        "SET sql_log_bin = 0",
                        "CREATE USER reader@'%' IDENTIFIED BY 'pw'",
                        "GRANT ALL ON *.* TO reader@'%'");
            }
            Task task = new Task(primary, target, "failover_" + kind.ordinal());
            task.onSource(Bank.TABLES);
            task.catchUp();

            // The replica lacks a transaction that the target has.
            awaitReplica(primary, replica);
            replica.execute("STOP " + noun(replica));
            task.onSource("INSERT INTO ledger VALUES (0, 0);");
            task.catchUp();
            assertThatThrownBy(() -> task.catchUpBetween(replica.url(), target.url()))
                    .hasMessageContaining("lacks transactions that the target has");
            replica.execute("START " + noun(replica));

            try (FaultyLink address = new FaultyLink(primary.host(), primary.port());
                    JavaProcess replicator = Tidewire.start(task.arguments(
                            "replicate", "mysql://reader:pw@127.0.0.1:" + address.port(), target.url()))) {
                task.awaitCaughtUp(replicator);
                address.moveTo(Servers.freePort());
                task.onSource("UPDATE account SET balance = balance + 1;\nALTER TABLE ledger ADD INDEX (amount);");
                awaitReplica(primary, replica);
                replica.execute("STOP " + noun(replica));
                primary.close();
                address.moveTo(replica.port());
                try (Task promoted = new Task(replica, target, task.database)) {
                    promoted.onSource("UPDATE account SET balance = balance * 2;");
                    promoted.awaitCaughtUp(replicator);
                    assertThat(replicator.err()).contains("The source is now");
                    replicator.close();
                    promoted.onSource("INSERT INTO ledger VALUES (1, 1);");
                    promoted.catchUp();
                    promoted.assertEqual();
                    assertThat(promoted.verify()).last().asString().startsWith("Equal");
                }
            }
        }
    }

    /** A DDL that was in doubt at the failover has other coordinates afterwards. */
    @Test
    void aTransactionIsKnownByItsGtidAlone() {
        assertThat(Transaction.samePlace("a.000001:4 (GTID 0-1-7)", "b.000009:99 (GTID 0-1-7)"))
                .isTrue();
        assertThat(Transaction.samePlace("a.000001:4 (GTID 0-1-7)", "a.000001:4 (GTID 10-1-7)"))
                .isFalse();
        assertThat(Transaction.samePlace("a.000001:4", "a.000001:44")).isFalse();
    }

    @Test
    void aStrangerWithTheSameServerIdAndMoreTransactions() throws Exception {
        Server target = Route.MARIADB_TO_MARIADB.target();
        try (Server source = Servers.start(ServerKind.MARIADB, "UTC", "--server-id=1");
                Server stranger = Servers.start(ServerKind.MARIADB, "UTC", "--server-id=1");
                Task task = new Task(source, target, "stranger")) {
            task.onSource("CREATE TABLE t (n INT);");
            task.catchUp();
            stranger.execute(
                    "CREATE DATABASE stranger",
                    "CREATE TABLE stranger.t (other BIGINT)",
                    "INSERT INTO stranger.t VALUES (1)",
                    "INSERT INTO stranger.t VALUES (2)");
            assertThatThrownBy(() -> task.catchUpBetween(stranger.url(), target.url()))
                    .hasMessageContaining("is another server");
        }
    }
}
