package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.core.io.HostPort;
import io.tidewire.e2e.support.Bank;
import io.tidewire.e2e.support.DdlLog;
import io.tidewire.e2e.support.Meddler;
import io.tidewire.e2e.support.PageAccounts;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.TidbCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The replicator on two TiDB nodes, which are killed and frozen. */
@Timeout(value = 6, unit = TimeUnit.MINUTES)
class ClusterTest {
    private static final Route ROUTE = Route.MARIADB_TO_TIDB;

    private TidbCluster cluster;

    @BeforeEach
    void needsCluster() {
        assumeTrue(TidbCluster.hasOwnNodes(), TidbCluster.HOW_TO_GET);
        cluster = TidbCluster.get();
    }

    private int port(int node) {
        return HostPort.parse(cluster.addresses().get(node), 0).port();
    }

    private String valueOn(int node, String query) {
        try (Connection connection = cluster.connect(node)) {
            return Task.value(connection.createStatement(), query);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Starts a replicator under the migration page's account. */
    private static JavaProcess follow(Task task, String rootUrl) throws InterruptedException {
        PageAccounts.createOnTarget(task.target, task.database);
        JavaProcess replicator = Tidewire.start(
                task.arguments("replicate", task.source.url(), PageAccounts.loggingIn(rootUrl, task.database)));
        task.awaitCaughtUp(replicator);
        return replicator;
    }

    private int holderOf(Task task) {
        return cluster.addresses().indexOf(task.targetValue("SELECT node FROM tidewire.lease WHERE task = '@'"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theTaskFollowsAgainWithin30SecondsOfANodesDeathAndSaysWhatItWaitsFor(boolean throughBalancer)
            throws Exception {
        try (Task task = ROUTE.newDirectTask()) {
            task.onSource(Bank.TABLES);
            try (JavaProcess replicator = follow(
                    task,
                    throughBalancer
                            ? task.target.url()
                            : task.target.urlThrough(port(0)) + ","
                                    + cluster.addresses().get(1))) {
                int dead = holderOf(task);
                try (Connection blocker = cluster.connect(1 - dead)) { // The node dies with the task's row locked.
                    blocker.setAutoCommit(false);
                    blocker.createStatement()
                            .execute("SELECT * FROM " + task.database + ".account WHERE id = 1 FOR UPDATE");
                    task.onSource("UPDATE account SET balance = 7 WHERE id = 1;");
                    Tidewire.await(
                            replicator,
                            () -> !valueOn(
                                            dead,
                                            "SELECT COUNT(*) FROM information_schema.TIDB_TRX WHERE STATE = 'LockWaiting'")
                                    .equals("0"));
                    cluster.signal(dead, "KILL");
                }
                try {
                    Instant killed = Instant.now();
                    Tidewire.await(
                            replicator,
                            () -> valueOn(1 - dead, "SELECT balance FROM " + task.database + ".account WHERE id = 1")
                                    .equals("7"));
                    Duration stall = Duration.between(killed, Instant.now());
                    System.out.println("Following again after " + stall.toSeconds() + " s");
                    assertThat(stall).isLessThan(Duration.ofSeconds(30));
                    assertThat(replicator.err())
                            .contains("sessions on " + cluster.addresses().get(dead), "locks expire within 20 s");
                } finally {
                    cluster.restart(dead);
                }
                task.awaitCaughtUp(replicator);
            }
            task.assertEqual();
        }
    }

    /** The node wakes with the statement in its socket, long after the replicator has sent it again and gone on. */
    @ParameterizedTest
    @ValueSource(strings = {"TRUNCATE t", "ALTER TABLE t ADD INDEX (k)"})
    void aDdlThatAFrozenNodeHasReceivedNeverRunsLate(String ddl) throws Exception {
        try (Task task = ROUTE.newDirectTask();
                Meddler first = new Meddler(task.target, port(0));
                Meddler second = new Meddler(task.target, port(1))) {
            task.onSource("CREATE TABLE t (id INT PRIMARY KEY, k INT);\nINSERT INTO t VALUES (1, 1);");
            AtomicInteger frozen = new AtomicInteger(-1);
            try (JavaProcess replicator = follow(task, first.url() + ",127.0.0.1:" + second.port())) {
                first.watchRequests((connection, text) -> freezeAtDdl(text, 0, frozen));
                second.watchRequests((connection, text) -> freezeAtDdl(text, 1, frozen));
                task.onSource(
                        ddl
                                + ";\nINSERT INTO t VALUES (2, 2);\nALTER TABLE t DROP INDEX IF EXISTS k;\nINSERT INTO t VALUES (3, 3);");
                try {
                    Tidewire.await(
                            replicator,
                            () -> frozen.get() >= 0
                                    && valueOn(
                                                    1 - frozen.get(),
                                                    "SELECT COUNT(*) FROM " + task.database + ".t WHERE id = 3")
                                            .equals("1"));
                } finally {
                    cluster.signal(frozen.get(), "CONT");
                }
                // A node that wakes refuses reads until it has heard from PD again.
                Tidewire.await(
                        replicator,
                        () -> catchThrowable(() -> valueOn(frozen.get(), "SELECT COUNT(*) FROM tidewire.task"))
                                == null);
                Tidewire.await(
                        replicator,
                        () -> valueOn(
                                        frozen.get(),
                                        "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE INFO LIKE '/* tidewire%'")
                                .equals("0"));
                task.awaitCaughtUp(replicator);
                assertThat(replicator.err()).contains("has not answered", "is safe to send again");
            }
            task.assertEqual();
            assertThat(DdlLog.withCancelled(task.target, task.database))
                    .filteredOn(text -> text.matches("(?is).*(TRUNCATE|ADD (INDEX|KEY)).*"))
                    .hasSizeLessThanOrEqualTo(1);
        }
    }

    private void freezeAtDdl(String text, int node, AtomicInteger frozen) {
        if (text.matches("\3/\\* tidewire.*(TRUNCATE|ADD).*") && frozen.compareAndSet(-1, node)) {
            assertThatCode(() -> cluster.signal(node, "STOP")).doesNotThrowAnyException();
        }
    }

    @Test
    void writersSpreadOverTheHosts() throws Exception {
        try (Task task = ROUTE.newDirectTask();
                Meddler first = new Meddler(task.target, port(0));
                Meddler second = new Meddler(task.target, port(1))) {
            Set<Meddler> writtenThrough = ConcurrentHashMap.newKeySet();
            for (Meddler link : List.of(first, second)) {
                link.watchRequests((connection, text) -> {
                    if (text.contains("UPDATE tidewire.lane SET binlog_offset")) {
                        writtenThrough.add(link);
                    }
                });
            }
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY, s TEXT);\nINSERT INTO t SELECT seq, REPEAT('x', 100) FROM seq_1_to_100000;");
            task.catchUpBetween(task.source.url(), first.url() + ",127.0.0.1:" + second.port());
            assertThat(writtenThrough).hasSize(2);
            task.assertVerified();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"BIGINT", "TINYINT"})
    void afterSafeEachNodeGivesFreshIds(String type) throws Exception {
        try (Task task = ROUTE.newDirectTask()) {
            PageAccounts.createOnTarget(task.target, task.database);
            String url = PageAccounts.loggingIn(task.target.url(), task.database);
            task.onSource("CREATE TABLE t (id " + type + " AUTO_INCREMENT PRIMARY KEY, k INT);");
            for (int run = 0; run < 4; run++) { // Each run may write through another node.
                task.onSource(
                        "INSERT INTO t (k) VALUES (1), (2), (3);\nINSERT INTO t (k) VALUES (4);\nDELETE FROM t WHERE k = 4;");
                task.catchUpBetween(task.source.url(), url);
            }
            Tidewire.Result verdict = Tidewire.run(List.of(
                    "cutover",
                    "--source",
                    task.source.url(),
                    "--target",
                    url,
                    "--task",
                    task.database,
                    "--accept",
                    "*"));
            assertThat(verdict.exitCode()).as(verdict.out() + verdict.err()).isZero();
            Set<Long> ids = new HashSet<>();
            for (int insert = 0; insert < 20; insert++) {
                try (Connection connection = cluster.connect(insert % 2);
                        Statement sql = connection.createStatement()) {
                    sql.execute("INSERT INTO " + task.database + ".t (k) VALUES (0)");
                    ids.add(Long.parseLong(Task.value(sql, "SELECT LAST_INSERT_ID()")));
                }
            }
            assertThat(ids).hasSize(20).allMatch(id -> id > 16);
        }
    }
}
