package io.tidewire.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.proxy.support.Drivers;
import io.tidewire.proxy.support.Log;
import io.tidewire.proxy.support.RawClient;
import io.tidewire.proxy.support.Rig;
import io.tidewire.testkit.ServerKind;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A copy of an abandoned DDL gets its outcome, and a statement that was meant to run again does. */
class RunOnceTest {
    private static final String ADD_INDEX = "ALTER TABLE t ADD INDEX (k)";

    private final Log log = new Log();
    private Rig rig;

    private void start(ServerKind kind) throws Exception {
        rig = new Rig(kind);
        rig.hold(rig.table("t"));
    }

    @AfterEach
    void stop() throws Exception {
        try (log) {
            if (rig != null) {
                rig.close();
            }
        }
    }

    private void abandon(RawClient client) throws Exception {
        long before = rig.metric("ddl.abandoned");
        client.close();
        rig.await("ddl.abandoned", before + 1);
    }

    private void letAllEnd() throws Exception {
        rig.release();
        rig.await("ddl.running", 0);
    }

    /** Sends a copy, and lets the first go on once the copy is held. */
    private String retry(RawClient client, String sql) throws Exception {
        client.send(sql);
        log.await("Holding", 1);
        rig.release();
        return client.outcome();
    }

    @ParameterizedTest
    @EnumSource(ServerKind.class)
    void aCopyGetsTheOutcomeAndTheNextStartsAfresh(ServerKind kind) throws Exception {
        start(kind);
        rig.wire.record();
        abandon(rig.client().send(ADD_INDEX));
        RawClient client = rig.client();
        assertThat(retry(client, ADD_INDEX + ";\r\n")).isEqualTo("ok 0");
        assertThat(rig.wire.recorded()).containsOnlyOnce("ADD INDEX");
        assertThat(client.run(ADD_INDEX)).isEqualTo("ok 0");
        assertThat(rig.indexes("t")).isEqualTo(2);
        assertThat(rig.metric("ddl.joined")).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            /* why */ alter table t add index (k)                         | ok 0
            /*!50100 ALTER TABLE t ADD INDEX (k) */                       | ok 0
            SET STATEMENT max_statement_time=100 FOR CREATE INDEX i ON t (k) | ok 0
            EXECUTE IMMEDIATE 'ALTER TABLE t ADD INDEX (k)'               | ok 0
            ALTER TABLE t ADD INDEX (k), ALGORITHM=COPY                   | ok 2
            SET @a = ';'; ALTER TABLE t ADD INDEX (k); UPDATE t SET k = k + 1 | ok 0, ok 0, ok 2
            ALTER TABLE t ADD INDEX (k); ALTER TABLE t ADD UNIQUE (k)     | ok 0, 1062 23000
            DO 1; ALTER TABLE t ADD INDEX (k)                             | 1105 HY000 Tidewire proxy: The same statements were sent before and have ended in success
            ALTER TABLE t ADD INDEX (k); SELECT 1                         | 1105 HY000
            SET autocommit = 0; ALTER TABLE t ADD INDEX (k); UPDATE t SET k = 0 | 1105 HY000 Tidewire proxy: The same statements were sent before and have ended in success, and a last transaction that was rolled back
            """)
    void everyFormRunsOnce(String sql, String outcome) throws Exception {
        start(ServerKind.MARIADB);
        abandon(rig.client().send(sql));
        assertThat(retry(rig.client(), sql)).startsWith(outcome);
        assertThat(rig.indexes("t")).isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "TIDB"})
    void preparedFormsAreTheSameDdl(ServerKind kind) throws Exception {
        start(kind);
        RawClient first = rig.client();
        first.command("\26" + ADD_INDEX);
        first.command("\27" + first.read().substring(1, 5) + "\0\1\0\0\0");
        abandon(first);
        RawClient second = rig.client();
        assertThat(second.run("PREPARE S FROM '" + ADD_INDEX + "'")).isEqualTo("ok 0");
        assertThat(retry(second, "EXECUTE s")).isEqualTo("ok 0");
        assertThat(rig.indexes("t")).isEqualTo(1);
    }

    @Test
    void aCopyLeavesItsSessionAsTheDdlWouldHave() throws Exception {
        start(ServerKind.MARIADB);
        rig.table("u");
        String sql = "USE " + rig.database + "; SET @a = 5; " + ADD_INDEX;
        abandon(rig.closing(new RawClient(rig.port()).logIn("app", "mysql", false))
                .send(sql));
        RawClient client = rig.closing(new RawClient(rig.port()).logIn("app", "mysql", false));
        client.run("SET wait_timeout = 2; BEGIN; UPDATE " + rig.database + ".u SET k = 9");
        client.send(sql);
        Thread.sleep(3_000);
        rig.release();
        assertThat(client.outcome()).isEqualTo("ok 0, ok 0, ok 0");
        assertThat(client.value("SELECT CONCAT(DATABASE(), @a, @@in_transaction)"))
                .isEqualTo(rig.database + "50");
        assertThat(rig.server.value("SELECT SUM(k) FROM " + rig.database + ".u"))
                .isEqualTo("18");
        assertThat(rig.indexes("t")).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ROLLBACK; ", "UPDATE u SET k = k; "})
    void aCopyThatDoesNotStartWithItsDdlCommitsNothing(String lead) throws Exception {
        start(ServerKind.MARIADB);
        rig.table("u");
        abandon(rig.client().send(lead + ADD_INDEX));
        RawClient client = rig.client();
        Rig.await(() -> !rig.server
                .rows("SELECT 1 FROM information_schema.PROCESSLIST WHERE INFO LIKE 'ALTER%'")
                .isEmpty());
        client.run("BEGIN; INSERT INTO u VALUES (3, 3)");
        assertThat(retry(client, lead + ADD_INDEX)).startsWith("1105 HY000");
        assertThat(rig.server.value("SELECT COUNT(*) FROM " + rig.database + ".u"))
                .isEqualTo("2");
        assertThat(rig.indexes("t")).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCopyThatComesEarlyRunsOnlyIfTheFirstIsHeard(boolean firstLeaves) throws Exception {
        start(ServerKind.MARIADB);
        RawClient first = rig.client().send(ADD_INDEX);
        rig.await("ddl.running", 1);
        RawClient second = rig.client().send(ADD_INDEX);
        log.await("Holding", 1);
        if (firstLeaves) {
            abandon(first);
        }
        rig.release();
        assertThat(second.outcome()).isEqualTo("ok 0");
        assertThat(rig.indexes("t")).isEqualTo(firstLeaves ? 1 : 2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            app   | 127.0.0.1 | DO 1                                           | 1
            app   | 127.0.0.1 | CREATE TABLE u (n INT)                         | 1
            app   | 127.0.0.1 | CREATE DATABASE IF NOT EXISTS @                | 1
            app   | 127.0.0.1 | ALTER TABLE t DROP missing                     | 1
            app   | 127.0.0.1 | CREATE TEMPORARY TABLE t (k INT); DROP TABLE t | 1
            app   | 127.0.0.1 | USE mysql; USE `@`; USE missing                | 1
            app   | 127.0.0.1 | ALTER TABLE `@`.t COMMENT 'other DDL'          | 2
            app   | 127.0.0.1 | RENAME TABLE t TO u, u TO t                    | 2
            app   | 127.0.0.2 | DO 1                                           | 2
            other | 127.0.0.1 | DO 1                                           | 2
            """)
    void anUnheardOutcomeAnswersOneRetry(String user, String host, String between, int indexes) throws Exception {
        start(ServerKind.MARIADB);
        abandon(rig.client().send(ADD_INDEX));
        letAllEnd();
        RawClient client = rig.closing(new RawClient(rig.port(), host).logIn(user, rig.database, false));
        client.run(between.replace("@", rig.database));
        assertThat(client.run(ADD_INDEX)).isEqualTo("ok 0");
        assertThat(rig.indexes("t")).isEqualTo(indexes);
        assertThat(rig.client().run(ADD_INDEX)).isEqualTo("ok 0");
        assertThat(rig.indexes("t")).isEqualTo(indexes + 1);
    }

    @Test
    void anUnheardErrorIsGivenToo() throws Exception {
        start(ServerKind.MARIADB);
        abandon(rig.client().send("ALTER TABLE t ADD UNIQUE (k)"));
        letAllEnd();
        rig.direct("DELETE FROM t");
        assertThat(rig.client().run("ALTER TABLE t ADD UNIQUE (k)")).startsWith("1062 23000 Duplicate entry '7'");
        assertThat(rig.client().run("ALTER TABLE t ADD UNIQUE (k)")).isEqualTo("ok 0");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "TRUNCATE t",
                "ALTER TABLE t TRUNCATE PARTITION ALL",
                "CREATE OR REPLACE TABLE t (id INT, k INT)",
                "ALTER TABLE t FORCE; DELETE FROM t"
            })
    void whatDiscardsRowsIsNeverAnsweredFromMemory(String sql) throws Exception {
        start(ServerKind.MARIADB);
        rig.release();
        rig.direct("ALTER TABLE t PARTITION BY HASH (id) PARTITIONS 2");
        rig.hold("t");
        abandon(rig.client().send(sql));
        letAllEnd();
        rig.direct("INSERT INTO t VALUES (3, 3)");
        assertThat(rig.client().run(sql)).startsWith("ok");
        assertThat(rig.server.value("SELECT COUNT(*) FROM " + rig.database + ".t"))
                .isEqualTo("0");
    }

    @Test
    void anotherDatabaseOrATemporaryTableIsNoCopy() throws Exception {
        start(ServerKind.MARIADB);
        abandon(rig.client().send(ADD_INDEX));
        RawClient client = rig.client();
        assertThat(client.run("CREATE TEMPORARY TABLE made (k INT); ALTER TABLE made RENAME t"))
                .isEqualTo("ok 0, ok 0");
        assertThat(client.run(ADD_INDEX)).isEqualTo("ok 0");
        assertThat(client.changeUser("app", "mysql")).startsWith("\0");
        assertThat(client.run(ADD_INDEX)).startsWith("1146");
        client.command("\2" + rig.database);
        assertThat(client.outcome()).isEqualTo("ok 0");
        assertThat(retry(client, ADD_INDEX)).isEqualTo("ok 0");
        assertThat(rig.indexes("t")).isEqualTo(1);
    }

    @Test
    void killReachesAHeldCopyAndTheServer() throws Exception {
        start(ServerKind.MARIADB);
        RawClient first = rig.client().send(ADD_INDEX);
        abandon(first);
        RawClient second = rig.client().send(ADD_INDEX);
        log.await("Holding", 1);
        assertThat(rig.client().run("KILL QUERY " + second.connectionId())).isEqualTo("ok 0");
        assertThat(second.outcome()).startsWith("1317 70100").contains("connection " + first.connectionId());
        second.send(ADD_INDEX);
        log.await("Holding", 2);
        assertThat(rig.client().run("KILL QUERY " + first.connectionId())).isEqualTo("ok 0");
        assertThat(second.outcome()).isEqualTo("1317 70100 Query execution was interrupted");
        assertThat(rig.indexes("t")).isZero();
    }

    @Test
    void aCopyIsToldWhenTheFirstOnesOutcomeIsLost() throws Exception {
        start(ServerKind.MARIADB);
        RawClient first = rig.client().send(ADD_INDEX);
        abandon(first);
        RawClient second = rig.client().send(ADD_INDEX);
        log.await("Holding", 1);
        rig.wire.cutOldest();
        assertThat(second.outcome()).startsWith("1158 08S01").contains("outcome is unknown", "may still be running");
        assertThat(second.isClosedByPeer()).isTrue();
    }

    @Test
    void aDriversCancelStopsADdlThatIsKeptWaiting() throws Exception {
        start(ServerKind.MARIADB);
        Statement statement = rig.closing(
                        Drivers.CONNECTOR_J_26.connect(rig.port(), rig.database, "socketTimeout=2000"))
                .createStatement();
        statement.setQueryTimeout(3);
        assertThatThrownBy(() -> statement.execute(ADD_INDEX)).isInstanceOf(SQLTimeoutException.class);
        letAllEnd();
        assertThat(rig.indexes("t")).isZero();
    }
}
