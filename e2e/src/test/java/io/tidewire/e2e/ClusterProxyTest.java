package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Servers;
import io.tidewire.testkit.TidbCluster;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The proxy in front of two TiDB nodes. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class ClusterProxyTest {
    private static final String ADD_INDEX = "ALTER TABLE nodes.t ADD INDEX (k)";

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final int port = Servers.freePort();
    private TidbCluster cluster;
    private JavaProcess proxy;

    @BeforeEach
    void start() throws InterruptedException {
        assumeTrue(TidbCluster.hasOwnNodes(), TidbCluster.HOW_TO_GET);
        cluster = TidbCluster.get();
        cluster.server()
                .execute(
                        "CREATE DATABASE nodes",
                        "CREATE TABLE nodes.t (id INT PRIMARY KEY, k INT)",
                        "INSERT INTO nodes.t VALUES (1, 1), (2, 2)");
        proxy = Tidewire.start(List.of(
                "proxy",
                "--listen",
                "127.0.0.1:" + port,
                "--backend",
                cluster.addresses().get(0),
                "--backend",
                cluster.addresses().get(1)));
        Tidewire.await(proxy, () -> proxy.err().contains("Listening"));
    }

    @AfterEach
    void stop() {
        threads.shutdownNow();
        if (proxy != null) {
            proxy.close();
            cluster.server().execute("DROP DATABASE nodes");
        }
    }

    private Statement client() throws SQLException {
        return DriverManager.getConnection(
                        "jdbc:mysql://127.0.0.1:" + port + "/?sslMode=DISABLED",
                        "root",
                        cluster.server().password())
                .createStatement();
    }

    private int nodeOf(Statement client) throws SQLException {
        return cluster.addresses().indexOf("127.0.0.1:" + Task.value(client, "SELECT @@port"));
    }

    /** The driver cancels on a new connection, which goes to the node with fewer sessions. */
    @Test
    void aCancelReachesItsSessionOnTheOtherNode() throws Exception {
        List<Statement> clients = List.of(client(), client(), client());
        assertThat(nodeOf(clients.get(0))).isEqualTo(nodeOf(clients.get(2))).isNotEqualTo(nodeOf(clients.get(1)));
        Future<String> bystander = threads.submit(() -> Task.value(clients.get(1), "SELECT SLEEP(3)"));
        clients.get(0).setQueryTimeout(1);
        assertThatThrownBy(() -> clients.get(0).execute("SELECT SLEEP(1000)")).isInstanceOf(SQLTimeoutException.class);
        assertThat(bystander.get()).isEqualTo("0");
    }

    @Test
    void aRetryJoinsTheJobOfADeadNodeAndADeadlockIsStillExplained() throws Exception {
        Statement original = client();
        int dead = nodeOf(original);
        try (Connection blocker = cluster.connect(1 - dead)) {
            blocker.setAutoCommit(false);
            blocker.createStatement().execute("SELECT * FROM nodes.t");
            Future<Boolean> lost = threads.submit(() -> original.execute(ADD_INDEX));
            Tidewire.await(
                    proxy,
                    () -> cluster.server()
                            .value("SELECT STATE FROM information_schema.DDL_JOBS LIMIT 1")
                            .equals("running"));
            cluster.signal(dead, "KILL");
            assertThatThrownBy(lost::get).hasMessageContaining("may still be running");
            Future<Boolean> retry;
            try {
                Statement retrying = client();
                retry = threads.submit(() -> retrying.execute("/* trace 2 */ " + ADD_INDEX));
                Tidewire.await(proxy, () -> proxy.err().contains("the server is running the same DDL"));
                blocker.rollback();
                assertThat(deadlock()).contains("Tidewire:").doesNotContain("slow to come");
            } finally {
                cluster.restart(dead);
            }
            retry.get();
        }
        assertThat(cluster.server().rows("SHOW INDEX FROM nodes.t")).hasSize(2);
        Tidewire.await(proxy, () -> proxy.err().contains(cluster.addresses().get(dead) + " answers again"));
    }

    private String deadlock() throws Exception {
        Statement one = client();
        Statement two = client();
        String lock = "SELECT k FROM nodes.t WHERE id = %d FOR UPDATE";
        one.execute("BEGIN");
        two.execute("BEGIN");
        one.execute(lock.formatted(1));
        two.execute(lock.formatted(2));
        Future<Throwable> waiting = threads.submit(() -> catchThrowable(() -> one.execute(lock.formatted(2))));
        Thread.sleep(500);
        String errors = catchThrowable(() -> two.execute(lock.formatted(1))) + " " + waiting.get();
        one.getConnection().close();
        two.getConnection().close();
        return errors;
    }

    @Test
    void aFrozenNodeIsPassedOver() throws Exception {
        List<Statement> open = new ArrayList<>();
        cluster.signal(0, "STOP");
        try {
            while (open.size() < 4) {
                open.add(0, client());
                assertThat(nodeOf(open.get(0))).isEqualTo(1);
            }
        } finally {
            cluster.signal(0, "CONT");
        }
        Tidewire.await(proxy, () -> proxy.err().contains(cluster.addresses().get(0) + " answers again"));
        assertThat(nodeOf(client())).as(proxy::err).isZero();
        for (Statement client : open) {
            client.getConnection().close();
        }
    }
}
