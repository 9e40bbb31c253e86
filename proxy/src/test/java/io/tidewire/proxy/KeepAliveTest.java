package io.tidewire.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import io.tidewire.proxy.support.Drivers;
import io.tidewire.proxy.support.Rig;
import io.tidewire.proxy.support.Scripts;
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

/** With a 2 s read timeout, a DDL of 10 s gives its real outcome, on each client that gets interim results. */
class KeepAliveTest {
    private static final String TIMEOUT = "socketTimeout=2000";

    private interface Sending {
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

    private void expect(Rig rig, String label, String ddl, String outcome, Sending client) {
        String table = rig.table("t" + tables.size());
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

    /** On TiDB, the first DDL to wait holds up all the others. */
    private void runAll(Rig rig, int seconds) throws Exception {
        rig.hold(tables.toArray(String[]::new));
        Map<String, Future<String>> running = new TreeMap<>();
        clients.forEach((label, client) -> running.put(label, threads.submit(client)));
        Rig.await(() -> rig.metric("ddl.running") >= clients.size()
                || running.values().stream().anyMatch(Future::isDone));
        Thread.sleep(seconds * 1000L);
        running.forEach((label, outcome) -> assertThat(
                        outcome.isDone() && !expected.get(label).equals("timeout"))
                .as(() -> label + " ended before the DDL, in " + assertDoesNotThrow(() -> outcome.get()))
                .isFalse());
        rig.release();
        Map<String, String> outcomes = new TreeMap<>();
        for (String label : running.keySet()) {
            outcomes.put(label, running.get(label).get());
        }
        expected.forEach(
                (label, outcome) -> assertThat(outcomes.get(label)).as(label).isEqualTo(outcome));
    }

    private void expectBoth(Rig rig, String label, String success, Sending client) {
        expect(rig, label, "ALTER TABLE @ ADD c INT", success, client);
        expect(rig, label, "ALTER TABLE @ ADD UNIQUE (k)", "1062", client);
    }

    @ParameterizedTest
    @EnumSource(ServerKind.class)
    void jdbcDrivers(ServerKind kind) throws Exception {
        try (Rig rig = new Rig(kind)) {
            for (Drivers driver : Drivers.values()) {
                driver.connect(rig.port(), rig.database, "").close(); // loads its classes before a timeout applies
                expectBoth(rig, driver + " plain", "0 42", ddl -> {
                    Statement statement = rig.closing(driver.connect(rig.port(), rig.database, TIMEOUT))
                            .createStatement();
                    return statement.executeUpdate(ddl) + " " + next(statement);
                });
                expectBoth(rig, driver + " server-prepared", "false 42", ddl -> {
                    Connection connection =
                            rig.closing(driver.connect(rig.port(), rig.database, TIMEOUT + "&useServerPrepStmts=true"));
                    return connection.prepareStatement(ddl).execute() + " " + next(connection.createStatement());
                });
            }
            runAll(rig, 10);
        }
    }

    /** The connection is still in step. */
    private static int next(Statement statement) throws SQLException {
        ResultSet result = statement.executeQuery("SELECT 42");
        result.next();
        return result.getInt(1);
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "TIDB"})
    void goDrivers(ServerKind kind) throws Exception {
        Scripts named = Scripts.GO_1_11.orSkip();
        Scripts nameless = Scripts.GO_1_5.orSkip();
        try (Rig rig = new Rig(kind)) {
            for (String form : List.of("exec", "query", "prepared")) {
                expectBoth(rig, "named " + form, "ok", ddl -> named.send(rig, "app", ddl, form));
                expectBoth(rig, "vouched " + form, "ok", ddl -> nameless.send(rig, "vouched", ddl, form));
            }
            expect(
                    rig,
                    "nameless",
                    "ALTER TABLE @ ADD c INT",
                    "timeout",
                    ddl -> nameless.send(rig, "app", ddl, "exec"));
            runAll(rig, 10);
        }
    }

    /** Counts are those of a direct connection, where the forms that cannot be kept waiting have no timeout. */
    @Test
    void countsStayRight() throws Exception {
        try (Rig rig = new Rig(ServerKind.MARIADB)) {

            for (Drivers driver : Drivers.values()) {
                for (String form : List.of("@", "@|+", "+|@", "+|@|+")) {
                    String counts =
                            "[" + form.replace("@", "0").replace("+", "2").replace("|", ", ") + "]";
                    for (String options : List.of("", "rewriteBatchedStatements=true&allowMultiQueries=true")) {
                        String log = rig.table("log" + tables.size());
                        // Nothing on the wire shows that a lone statement of MariaDB's driver is a batch.
                        boolean padded = form.equals("@") && driver.name().startsWith("MARIADB");
                        expect(
                                rig,
                                driver + " batch " + form + " " + options,
                                "ALTER TABLE @ ADD c INT",
                                counts,
                                ddl -> {
                                    Statement statement = rig.closing(driver.connect(rig.port(), rig.database, options))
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
                Sending counting = ddl -> ""
                        + rig.closing(driver.connect(rig.port(), rig.database, ""))
                                .createStatement()
                                .executeUpdate(ddl);
                expect(rig, driver.name(), "CREATE OR REPLACE TABLE @ SELECT * FROM seq_1_to_5", "5", counting);
                expect(rig, driver.name(), "ALTER IGNORE TABLE @ ADD UNIQUE (k)", "2", counting);
            }
            runAll(rig, 2);
        }
    }
}
