package io.tidewire.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.proxy.support.LogCapture;
import io.tidewire.proxy.support.ProxyFixture;
import io.tidewire.proxy.support.RawClient;
import io.tidewire.testkit.ServerKind;
import java.nio.charset.Charset;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A retry joins a DDL that only the server knows of, and a statement that is meant to run again still does. */
class ServerLookupTest {
    private static final String ADD_INDEX = "ALTER TABLE t ADD INDEX (k)";
    private static final String FOUND = "the server is running the same DDL";

    private enum Situation {
        PROXY_RESTART,
        CUT_BACKEND_LINK,
        SECOND_PROXY,
        NEW_TRACE_COMMENT
    }

    private final LogCapture log = new LogCapture();
    private ProxyFixture fixture;

    private void start(ServerKind kind) throws Exception {
        fixture = new ProxyFixture(kind);
        fixture.blockDdlOn(fixture.table("t"));
    }

    @AfterEach
    void stop() throws Exception {
        try (log) {
            if (fixture != null) {
                fixture.close();
            }
        }
    }

    /** Sends a DDL through another proxy, where it waits for the fixture's lock. */
    private RawClient elsewhere(String user, String sql, int running) throws Exception {
        RawClient client = fixture.clientOf(fixture.otherProxy(), user).send(sql);
        fixture.awaitRunning(sql.substring(0, 5) + "%", running);
        Thread.sleep(fixture.server.kind() == ServerKind.TIDB ? 200 : 0); // until its job is queued
        return client;
    }

    static Stream<Arguments> situations() {
        return Stream.of(ServerKind.values())
                .flatMap(kind -> Stream.of(Situation.values()).map(situation -> Arguments.of(kind, situation)));
    }

    /** MySQL and MariaDB end a DDL that waits for a lock when its connection closes, so there the original is busy with rows. */
    @ParameterizedTest
    @MethodSource("situations")
    void aRetriedUnnamedIndexIsAddedOnce(ServerKind kind, Situation situation) throws Exception {
        fixture = new ProxyFixture(kind);
        String sql = slowIndex(kind);
        ProxyServer first = situation == Situation.PROXY_RESTART ? fixture.otherProxy() : fixture.proxy;
        RawClient original = fixture.clientOf(first, "app").send("/* trace 1 */ " + sql);
        fixture.awaitRunning("%ADD INDEX%", 1);
        switch (situation) {
            case PROXY_RESTART -> first.close();
            case CUT_BACKEND_LINK -> {
                fixture.relay.disconnectOldest();
                assertThat(original.outcome()).startsWith("1158");
            }
            case SECOND_PROXY, NEW_TRACE_COMMENT -> original.close();
        }
        RawClient retrying =
                fixture.clientOf(situation == Situation.SECOND_PROXY ? fixture.otherProxy() : fixture.proxy, "app");
        retrying.send(situation == Situation.NEW_TRACE_COMMENT ? sql + " -- trace 2" : "/* trace 1 */ " + sql);
        log.await(situation == Situation.NEW_TRACE_COMMENT ? "Holding" : FOUND, 1);
        fixture.unblockDdl();
        assertThat(retrying.outcome()).startsWith("ok");
        assertThat(fixture.indexes("t")).isEqualTo(1);
        log.await("did not forward the retry", 1);
    }

    private String slowIndex(ServerKind kind) throws SQLException {
        if (kind == ServerKind.TIDB) {
            fixture.blockDdlOn(fixture.table("t"));
            return ADD_INDEX;
        }
        // Copying the table computes the check for each row.
        fixture.executeOnServer(
                "CREATE TABLE t (id INT PRIMARY KEY, k INT)",
                "INSERT INTO t WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 100) SELECT n, n FROM s");
        return ADD_INDEX + ", ADD CHECK (SHA2(REPEAT(id, 2000000), 512) <> '')";
    }

    @ParameterizedTest
    @EnumSource(ServerKind.class)
    void aDdlThatEndsWhileItsLinkIsCutAnswersOneRetry(ServerKind kind) throws Exception {
        start(kind);
        RawClient original = fixture.client().send(ADD_INDEX);
        fixture.awaitRunning("ALTER%", 1);
        fixture.relay.dropServerTraffic(true);
        fixture.unblockDdl();
        fixture.awaitRunning("ALTER%", 0);
        fixture.relay.disconnectOldest();
        fixture.relay.dropServerTraffic(false);
        assertThat(original.outcome()).startsWith("1158");
        assertThat(fixture.client().run(ADD_INDEX)).isEqualTo("ok 0");
        assertThat(fixture.indexes("t")).isEqualTo(1);
        assertThat(fixture.client().run(ADD_INDEX)).isEqualTo("ok 0");
        assertThat(fixture.indexes("t")).isEqualTo(2);
    }

    static Stream<Arguments> textsThatAProcessListAlters() {
        return Stream.of(ServerKind.values())
                .flatMap(kind -> Stream.of(
                        Arguments.of(kind, "latin1", "gr\u00f6\u00dfe", "gr\u00fc\u00dfe", 0),
                        Arguments.of(kind, "gbk", bytes("\u8868", "GBK"), bytes("\u540d", "GBK"), 0),
                        Arguments.of(
                                kind, "utf8mb4", bytes("\ud83d\ude00", "UTF-8"), bytes("\ud83d\ude01", "UTF-8"), 0),
                        Arguments.of(kind, "utf8mb4", "a", "b", 70_000)));
    }

    private static String bytes(String text, String charset) {
        return new String(text.getBytes(Charset.forName(charset)), ISO_8859_1);
    }

    @ParameterizedTest
    @MethodSource("textsThatAProcessListAlters")
    void aRetryIsToldFromASimilarStatementInAnyText(
            ServerKind kind, String charset, String text, String similar, int padding) throws Exception {
        start(kind);
        String start = ADD_INDEX + " ".repeat(padding) + " COMMENT '";
        RawClient original = fixture.clientOf(fixture.otherProxy(), "app");
        RawClient second = fixture.client();
        original.run("SET NAMES " + charset);
        second.run("SET NAMES " + charset);

        original.send(start + text + "'");
        fixture.awaitRunning("ALTER%", 1);
        second.send(start + text + "'");
        log.await(FOUND, 1);
        fixture.awaitRunning("SELECT SLEEP%", 1);
        fixture.unblockDdl();
        assertThat(original.outcome()).isEqualTo("ok 0");
        // TiDB's job replaces bytes that are not UTF-8, and so cannot show how this statement ended.
        assertThat(second.outcome()).startsWith(kind == ServerKind.TIDB && charset.equals("latin1") ? "1105" : "ok 0");
        assertThat(fixture.indexes("t")).isEqualTo(1);

        fixture.blockDdlOn("t");
        original.send(start + text + "'");
        fixture.awaitRunning("ALTER%", 1);
        second.send(start + similar + "'");
        fixture.awaitRunning("ALTER%", 2);
        fixture.unblockDdl();
        assertThat(List.of(original.outcome(), second.outcome())).containsOnly("ok 0");
        assertThat(fixture.indexes("t")).isEqualTo(3);
    }

    @ParameterizedTest
    @EnumSource(ServerKind.class)
    void aRetryOfADdlThatFailsGetsTheServersError(ServerKind kind) throws Exception {
        start(kind);
        elsewhere("app", "ALTER TABLE t ADD UNIQUE (k)", 1);
        RawClient retrying = fixture.client().send("ALTER TABLE t ADD UNIQUE (k)");
        awaitWatching();
        fixture.unblockDdl();
        assertThat(retrying.outcome()).startsWith("1062");
    }

    @ParameterizedTest
    @EnumSource(ServerKind.class)
    void aJoinedRetryLeavesItsSessionAsTheDdlWouldHave(ServerKind kind) throws Exception {
        start(kind);
        elsewhere("app", ADD_INDEX, 1);
        RawClient retrying = fixture.client();
        retrying.run("SET autocommit = 0");
        retrying.send("SET @a = 5; " + ADD_INDEX);
        awaitWatching();
        fixture.unblockDdl();
        assertThat(retrying.outcome()).isEqualTo("ok 0, ok 0");
        assertThat(retrying.value("SELECT @a")).isEqualTo("5");
        assertThat(fixture.indexes("t")).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
MARIADB | other | ALTER TABLE t ADD INDEX (k)
MARIADB | app   | ALTER TABLE t ADD INDEX (id)
MARIADB | app   | ALTER TABLE t ADD INDEX (k) /*!50100 USING BTREE */
MARIADB | app   | /* tidewire 2 */ ALTER TABLE t ADD INDEX (k)
TIDB    | app   | ALTER TABLE t ADD INDEX (id)
TIDB    | app   | ALTER TABLE t ADD INDEX (k) /*T! COMMENT 'x' */
""")
    void anotherStatementIsForwarded(ServerKind kind, String user, String sql) throws Exception {
        start(kind);
        RawClient original = elsewhere("app", ADD_INDEX, 1);
        RawClient client = fixture.client(user).send(sql);
        fixture.awaitRunning("%ALTER TABLE t ADD%", 2);
        fixture.unblockDdl();
        assertThat(List.of(original.outcome(), client.outcome())).containsOnly("ok 0");
        assertThat(fixture.indexes("t")).isEqualTo(2);
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "TIDB"})
    void theSameStatementAfterAnotherDdlOnItsTableIsForwarded(ServerKind kind) throws Exception {
        start(kind);
        elsewhere("app", ADD_INDEX, 1);
        Thread.sleep(1_200); // The process list counts whole seconds.
        elsewhere("app", "ALTER TABLE t COMMENT 'x'", 2);
        RawClient client = fixture.client().send(ADD_INDEX);
        fixture.awaitRunning("ALTER%", 3);
        fixture.unblockDdl();
        assertThat(client.outcome()).isEqualTo("ok 0");
        fixture.awaitRunning("ALTER%", 0);
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "TIDB"})
    void theSameTextInAnotherDatabaseIsForwarded(ServerKind kind) throws Exception {
        start(kind);
        elsewhere("app", ADD_INDEX, 1);
        assertThat(fixture.closing(new RawClient(fixture.port()).logIn("app", "mysql", false))
                        .run(ADD_INDEX))
                .startsWith("1146");
    }

    @Test
    void aSwapThatLeavesNoTraceIsNeitherRepeatedNorCalledDone() throws Exception {
        start(ServerKind.MARIADB);
        fixture.executeOnServer("CREATE TABLE u LIKE t");
        String swap = "RENAME TABLE t TO x, u TO t, x TO u";
        elsewhere("app", swap, 1);
        RawClient retrying = fixture.client().send(swap);
        awaitWatching();
        fixture.unblockDdl();
        assertThat(retrying.outcome()).startsWith("1105").contains("does not show whether it took effect");
        assertThat(fixture.server.value("SELECT COUNT(*) FROM " + fixture.database + ".u"))
                .isEqualTo("2");
    }

    @Test
    void aMultiStatementWhoseDdlIsRunningIsRefusedWhole() throws Exception {
        start(ServerKind.MARIADB);
        fixture.table("u");
        elsewhere("app", ADD_INDEX, 1);
        assertThat(fixture.client().run("DELETE FROM u; " + ADD_INDEX))
                .startsWith("1105")
                .contains("None of its statements");
        assertThat(fixture.server.value("SELECT COUNT(*) FROM " + fixture.database + ".u"))
                .isEqualTo("2");
    }

    @ParameterizedTest
    @EnumSource(ServerKind.class)
    void killQueryEndsTheWaitAndNotTheOriginal(ServerKind kind) throws Exception {
        start(kind);
        RawClient original = elsewhere("app", ADD_INDEX, 1);
        RawClient retrying = fixture.client().send(ADD_INDEX);
        log.await(FOUND, 1);
        fixture.awaitRunning("SELECT SLEEP%", 1);
        assertThat(fixture.client().run("KILL QUERY " + retrying.connectionId()))
                .isEqualTo("ok 0");
        assertThat(retrying.outcome()).startsWith("1317");
        fixture.unblockDdl();
        assertThat(original.outcome()).isEqualTo("ok 0");
        assertThat(fixture.indexes("t")).isEqualTo(1);
    }

    /** A DDL that ends before the proxy has read its tables' definitions cannot be judged. */
    private void awaitWatching() throws Exception {
        log.await(FOUND, 1);
        fixture.awaitRunning("%SLEEP(0.2)%", 1);
    }
}
