package io.tidewire.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import io.tidewire.proxy.support.Drivers;
import io.tidewire.proxy.support.ExternalClient;
import io.tidewire.proxy.support.ProxyFixture;
import io.tidewire.proxy.support.RawClient;
import io.tidewire.testkit.ServerKind;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** With a 2 s read timeout, a DDL of 10 s returns its real outcome on each client that gets interim results. */
class KeepAliveTest {
    private static final String TIMEOUT = "socketTimeout=2000";

    private interface DdlSender {
        String send(String ddl) throws Exception;
    }

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Map<String, Callable<String>> clients = new TreeMap<>();
    private final Map<String, String> expected = new TreeMap<>();
    private final List<String> tables = new ArrayList<>();

    @AfterEach
    void stop() {
        threads.shutdownNow();
    }

    private void expect(ProxyFixture fixture, String label, String ddl, String outcome, DdlSender client) {
        String table = fixture.table("t" + tables.size());
        tables.add(table);
        clients.put(label + ": " + ddl, () -> {
            try {
                return client.send(ddl.replace("@", table));
            } catch (SQLException e) {
                boolean timedOut = String.valueOf(e.getSQLState()).startsWith("08");
                return timedOut ? "timeout" : e.getErrorCode() > 0 ? String.valueOf(e.getErrorCode()) : e.toString();
            } catch (RuntimeException e) {
                return e.toString();
            }
        });
        expected.put(label + ": " + ddl, outcome);
    }

    /** Runs the DDL of all clients at once. On TiDB, the first DDL that waits for a lock blocks all the others. */
    private void runAll(ProxyFixture fixture, int seconds) throws Exception {
        fixture.blockDdlOn(tables.toArray(String[]::new));
        Map<String, Future<String>> running = new TreeMap<>();
        clients.forEach((label, client) -> running.put(label, threads.submit(client)));
        ProxyFixture.await(() -> fixture.metric("ddl.running") >= clients.size()
                || running.values().stream().anyMatch(Future::isDone));
        Thread.sleep(seconds * 1000L);
        running.forEach((label, outcome) -> assertThat(
                        outcome.isDone() && !expected.get(label).equals("timeout"))
                .as(() -> label + " ended before the DDL, in " + assertDoesNotThrow(() -> outcome.get()))
                .isFalse());
        fixture.unblockDdl();
        Map<String, String> outcomes = new TreeMap<>();
        for (String label : running.keySet()) {
            outcomes.put(label, running.get(label).get());
        }
        expected.forEach(
                (label, outcome) -> assertThat(outcomes.get(label)).as(label).isEqualTo(outcome));
    }

    private void expectSuccessAndError(ProxyFixture fixture, String label, String success, DdlSender client) {
        expect(fixture, label, "ALTER TABLE @ ADD c INT", success, client);
        expect(fixture, label, "ALTER TABLE @ ADD UNIQUE (k)", "1062", client);
    }

    @ParameterizedTest
    @EnumSource(ServerKind.class)
    void jdbcDriversOutlastTheirReadTimeout(ServerKind kind) throws Exception {
        try (ProxyFixture fixture = new ProxyFixture(kind)) {
            for (Drivers driver : Drivers.values()) {
                driver.connect(fixture.port(), fixture.database, "")
                        .close(); // loads its classes before a timeout applies
                expectSuccessAndError(fixture, driver + " plain", "0 42", ddl -> {
                    Statement statement = fixture.closing(driver.connect(fixture.port(), fixture.database, TIMEOUT))
                            .createStatement();
                    return statement.executeUpdate(ddl) + " " + runNextQuery(statement);
                });
                expectSuccessAndError(fixture, driver + " server-prepared", "false 42", ddl -> {
                    Connection connection = fixture.closing(
                            driver.connect(fixture.port(), fixture.database, TIMEOUT + "&useServerPrepStmts=true"));
                    return connection.prepareStatement(ddl).execute() + " "
                            + runNextQuery(connection.createStatement());
                });
            }
            runAll(fixture, 10);
        }
    }

    @Test
    void anUnknownClientGetsInterimResultsOnlyIfItsAccountIsListed() throws Exception {
        try (ProxyFixture fixture = new ProxyFixture(ServerKind.MARIADB)) {
            fixture.blockDdlOn(fixture.table("t"), fixture.table("u"));
            RawClient listed = fixture.client("vouched").send("ALTER TABLE t ADD c INT");
            RawClient unlisted = fixture.client().send("ALTER TABLE u ADD c INT");
            Thread.sleep(2_000);
            fixture.unblockDdl();
            assertThat(listed.outcome()).startsWith("ok 0, ok 0");
            assertThat(unlisted.outcome()).isEqualTo("ok 0");
        }
    }

    /** Shows that the connection is still in sync, with no result left unread. */
    private static int runNextQuery(Statement statement) throws SQLException {
        ResultSet result = statement.executeQuery("SELECT 42");
        result.next();
        return result.getInt(1);
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "TIDB"})
    void goDriversOutlastTheirReadTimeoutWithOrWithoutAName(ServerKind kind) throws Exception {
        ExternalClient named = ExternalClient.GO_1_11.orSkip();
        ExternalClient nameless = ExternalClient.GO_1_5.orSkip();
        try (ProxyFixture fixture = new ProxyFixture(kind)) {
            for (String form : List.of("exec", "query", "prepared")) {
                expectSuccessAndError(fixture, "named " + form, "ok", ddl -> named.send(fixture, "app", ddl, form));
                expectSuccessAndError(
                        fixture, "nameless " + form, "ok", ddl -> nameless.send(fixture, "app", ddl, form));
            }
            runAll(fixture, 10);
        }
    }

    /**
     * Update counts equal those of a direct connection. No timeout is set, as some of these forms get no interim
     * results.
     */
    @Test
    void updateCountsMatchThoseOfADirectConnection() throws Exception {
        try (ProxyFixture fixture = new ProxyFixture(ServerKind.MARIADB)) {

            for (Drivers driver : Drivers.values()) {
                for (String form : List.of("@", "@|+", "+|@", "+|@|+")) {
                    String counts =
                            "[" + form.replace("@", "0").replace("+", "2").replace("|", ", ") + "]";
                    for (String options : List.of("", "rewriteBatchedStatements=true&allowMultiQueries=true")) {
                        String log = fixture.table("log" + tables.size());
                        // On the wire, a batch of one statement from MariaDB's driver looks like a plain statement.
                        boolean padded = form.equals("@") && driver.name().startsWith("MARIADB");
                        expect(
                                fixture,
                                driver + " batch " + form + " " + options,
                                "ALTER TABLE @ ADD c INT",
                                counts,
                                ddl -> {
                                    Statement statement = fixture.closing(
                                                    driver.connect(fixture.port(), fixture.database, options))
                                            .createStatement();
                                    for (String part : form.split("\\|")) {
                                        statement.addBatch(
                                                part.equals("@")
                                                        ? ddl
                                                        : "UPDATE " + log + " SET k = k + 1 + SLEEP(0.3)");
                                    }
                                    String given = Arrays.toString(statement.executeBatch());
                                    return padded ? given.replace(", 0", "") : given;
                                });
                    }
                }
                DdlSender counting = ddl -> ""
                        + fixture.closing(driver.connect(fixture.port(), fixture.database, ""))
                                .createStatement()
                                .executeUpdate(ddl);
                expect(fixture, driver.name(), "CREATE OR REPLACE TABLE @ SELECT * FROM seq_1_to_5", "5", counting);
                expect(fixture, driver.name(), "ALTER IGNORE TABLE @ ADD UNIQUE (k)", "2", counting);
            }
            runAll(fixture, 2);
        }
    }
}
