package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.FaultyLink;
import io.tidewire.e2e.support.Log;
import io.tidewire.e2e.support.LongRun;
import io.tidewire.e2e.support.Meddler;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.proxy.ProxyServer;
import io.tidewire.testkit.JavaProcess;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Cuts connections at the worst moments. One replicator run has to get past each, with every change made once. */
class LostLinkTest {
    private static final String TABLES = """
            CREATE TABLE t (n INT);
            CREATE TABLE u (n INT);
            CREATE TABLE parts (n INT) PARTITION BY RANGE (n) (PARTITION p VALUES LESS THAN (9));
            INSERT INTO parts VALUES (2);
            CREATE TABLE m (n INT) ENGINE=MyISAM;
            INSERT INTO t VALUES (1);
            INSERT INTO m VALUES (1), (1);
            """;

    static Stream<Arguments> cuts() {
        List<Arguments> cuts = new ArrayList<>();
        for (Route route : List.of(Route.MARIADB_TO_MARIADB, Route.MARIADB_TO_TIDB)) {
            for (boolean delivered : List.of(true, false)) {
                Stream.of(
                                "INSERT INTO t VALUES (1);|INSERT INTO `",
                                "INSERT INTO m VALUES (1), (1);|INSERT INTO `",
                                "UPDATE m SET n = 2 LIMIT 1;|UPDATE `",
                                "DELETE FROM m LIMIT 1;|DELETE FROM `",
                                "ALTER TABLE t ADD INDEX (n);|\\*/ ALTER",
                                "CREATE TABLE v AS SELECT * FROM t;|\\*/ CREATE",
                                "CREATE TABLE v AS SELECT * FROM t;|INSERT INTO `",
                                "RENAME TABLE t TO v, u TO t;|\\*/ RENAME",
                                "RENAME TABLE t TO spare, u TO t, spare TO u;|\\*/ RENAME",
                                "ALTER TABLE parts EXCHANGE PARTITION p WITH TABLE t;|\\*/ ALTER",
                                "ALTER TABLE t ADD a INT DEFAULT 7, ADD INDEX (a);|ADD INDEX",
                                "DROP TABLE t, u;|\\*/ DROP")
                        .map(line -> line.split("\\|"))
                        .forEach(cut -> cuts.add(Arguments.of(route, cut[0], cut[1], delivered)));
            }
        }
        return cuts.stream();
    }

    @ParameterizedTest
    @MethodSource("cuts")
    void aStatementWhoseAnswerIsLostTakesEffectOnce(Route route, String change, String cutAt, boolean delivered)
            throws Exception {
        try (Task task = route.newTask();
                Log log = new Log();
                Meddler link = new Meddler(route.target())) {
            task.onSource(TABLES);
            task.catchUp();
            task.onSource(change);
            link.cutAt(cutAt, delivered);
            task.catchUpBetween(route.source().url(), link.url());
            assertThat(link.hasCut()).isTrue();
            assertThat(log.copies()).isEmpty();
            task.assertEqual();
            assertThat(task.verify()).last().asString().startsWith("Equal");
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB,true", "MARIADB_TO_MARIADB,false", "MARIADB_TO_TIDB,true", "MARIADB_TO_TIDB,false"})
    void storedProgressSettlesALostCommit(Route route, boolean delivered) throws Exception {
        try (Task task = route.newTask();
                Meddler link = new Meddler(route.target())) {
            task.onSource(TABLES);
            task.catchUp();
            try (JavaProcess replicator =
                    Tidewire.start(task.arguments("replicate", route.source().url(), link.url()))) {
                Tidewire.await(replicator, () -> replicator.err().contains("Following"));
                link.cutAt("^.COMMIT$", delivered);
                task.onSource("INSERT INTO t VALUES (1);");
                Tidewire.await(replicator, link::hasCut);
                task.onSource("INSERT INTO u VALUES (1);");
                Tidewire.await(
                        replicator,
                        () -> task.targetValue("SELECT COUNT(*) FROM @.u").equals("1"));
                assertThat(replicator.err()).contains("while applying rows", "may still be running", "Trying again");
            }
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_WITHOUT_GTIDS_TO_MARIADB"})
    void oneProcessOutlivesTheLossOfEitherSide(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource(TABLES);
            ProxyServer source = Route.proxyFor(route.source(), 0);
            ProxyServer target = Route.proxyFor(route.target(), 0);
            int sourcePort = source.port();
            int targetPort = target.port();
            try (JavaProcess replicator = Tidewire.start(task.arguments(
                    "replicate",
                    route.source().urlThrough(sourcePort),
                    route.target().urlThrough(targetPort)))) {
                Tidewire.await(replicator, () -> replicator.err().contains("Following"));
                assertThat(route.source()
                                .rows(route.sameKind() ? "SHOW SLAVE HOSTS" : "SHOW REPLICAS")
                                .toString())
                        .contains("tidewire");
                source.close();
                task.onSource("INSERT INTO t VALUES (1);\nFLUSH BINARY LOGS;");
                Tidewire.await(
                        replicator,
                        () -> replicator.err().contains("the source 127.0.0.1:" + sourcePort + " failed")
                                && replicator.err().contains("connection refused"));
                source = Route.proxyFor(route.source(), sourcePort);
                Tidewire.await(
                        replicator,
                        () -> task.targetValue("SELECT COUNT(*) FROM @.t").equals("2"));
                target.close();
                task.onSource("INSERT INTO t VALUES (1);");
                Tidewire.await(
                        replicator, () -> replicator.err().contains("the target 127.0.0.1:" + targetPort + " failed"));
                target = Route.proxyFor(route.target(), targetPort);
                Tidewire.await(
                        replicator,
                        () -> task.targetValue("SELECT COUNT(*) FROM @.t").equals("3"));
                assertThat(replicator.err())
                        .doesNotContain(
                                route.source().password(), route.target().password());
            } finally {
                source.close();
                target.close();
            }
            task.assertEqual();
        }
    }

    @Test
    void aSecondReplicatorWaitsUntilTheFirstIsGone() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.onSource(TABLES);
            JavaProcess first = task.follow();
            Tidewire.await(first, () -> first.err().contains("Following"));
            try (first;
                    JavaProcess second = task.follow()) {
                task.onSource("INSERT INTO t VALUES (1);");
                Tidewire.await(second, () -> second.err().contains("Waiting for task"));
                first.close();
                task.onSource("INSERT INTO u VALUES (1);");
                Tidewire.await(
                        second,
                        () -> task.targetValue("SELECT COUNT(*) FROM @.u").equals("1"));
            }
            task.assertEqual();
        }
    }

    @Test
    void aSwapThatNothingCanProveIsSettledByACopy() throws Exception {
        Route route = Route.MARIADB_TO_MARIADB;
        try (Task task = route.newTask();
                Log log = new Log();
                Meddler link = new Meddler(route.target())) {
            task.onSource("CREATE TABLE t (a INT, b INT);\nINSERT INTO t VALUES (1, 2);");
            task.catchUp();
            task.onSource("ALTER TABLE t CHANGE b a INT FIRST, CHANGE a b INT;");
            link.cutAt("\\*/ ALTER", true);
            task.catchUpBetween(route.source().url(), link.url());
            assertThat(log.copies()).singleElement().asString().contains("cannot prove");
            task.assertEqual();
        }
    }

    @Test
    void aRecordOfADdlThatContradictsItselfIsSettledByACopy() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask();
                Log log = new Log()) {
            task.onSource(TABLES);
            task.catchUp();
            task.onTarget("ALTER TABLE t ADD a INT;");
            task.onSource("ALTER TABLE t ADD a INT DEFAULT 7;");
            assertThatThrownBy(task::catchUp).hasMessageContaining("skip-ddl");
            task.target.execute(
                    "UPDATE tidewire.ddl JOIN tidewire.ddl_plan USING (task) SET state = 'sent', part = 1 WHERE task = '"
                            + task.database + "'");
            task.catchUp();
            assertThat(log.copies()).singleElement().asString().contains("only a part of the record");
            task.assertEqual();
        }
    }

    @Test
    @LongRun
    void aLinkThatHangsIsGivenUpAndItsSessionEnded() throws Exception {
        Route route = Route.MARIADB_TO_MARIADB;
        try (Task task = route.newTask();
                FaultyLink link =
                        new FaultyLink(route.target().host(), route.target().port())) {
            task.onSource(TABLES);
            try (JavaProcess replicator = Tidewire.start(task.arguments(
                    "replicate", route.source().url(), route.target().urlThrough(link.port())))) {
                Tidewire.await(replicator, () -> replicator.err().contains("Following"));
                link.hang();
                task.onSource("INSERT INTO u VALUES (1);");
                Tidewire.await(
                        replicator,
                        () -> task.targetValue("SELECT COUNT(*) FROM @.u").equals("1"));
                assertThat(replicator.err()).contains("the link hangs");
            }
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MARIADB_TO_TIDB"})
    void aLockWaitIsTriedAgain(Route route) throws Exception {
        try (Task task = route.newTask()) {
            task.onSource("CREATE TABLE t (id INT PRIMARY KEY, n INT);\nINSERT INTO t VALUES (1, 0);");
            task.catchUp();
            task.target.execute("SET GLOBAL innodb_lock_wait_timeout = 1");
            try (Connection holder = task.holdOnTarget("t FOR UPDATE");
                    JavaProcess replicator = task.follow()) {
                task.onSource("UPDATE t SET n = n + 1;");
                Tidewire.await(replicator, () -> replicator.err().contains("error 1205"));
                holder.commit();
                task.awaitCaughtUp(replicator);
            } finally {
                task.target.execute("SET GLOBAL innodb_lock_wait_timeout = 50");
            }
            task.assertEqual();
        }
    }
}
