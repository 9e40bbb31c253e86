package io.tidewire.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.tidewire.core.io.HostPort;
import io.tidewire.proxy.settings.Limits;
import io.tidewire.proxy.settings.ProxySettings;
import io.tidewire.proxy.settings.Tls;
import io.tidewire.proxy.support.Backends;
import io.tidewire.proxy.support.Drivers;
import io.tidewire.proxy.support.Log;
import io.tidewire.proxy.support.RawClient;
import io.tidewire.proxy.support.Rig;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A broken connection is named by its cause, to the client and in the log, and harms no other. */
class FailuresTest {
    private static final Limits HASTY =
            new Limits(2, Duration.ofSeconds(1), Duration.ofMillis(500), Duration.ofSeconds(1));

    @ParameterizedTest
    @CsvSource({"true,reset,reset the connection", "false,closed,closed the connection"})
    void aLostBackendIsNamedAndAPoolDropsTheConnection(boolean reset, String cause, String words) throws Exception {
        try (Log log = new Log();
                Rig rig = new Rig(ServerKind.MARIADB);
                HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl("jdbc:mysql://127.0.0.1:" + rig.port() + "/?user=app&password=" + Backends.PASSWORD);
            pool.setMaximumPoolSize(1);
            Connection connection = pool.getConnection();
            Statement statement = connection.createStatement();
            statement.setFetchSize(Integer.MIN_VALUE);
            ResultSet rows = statement.executeQuery(
                    "SELECT REPEAT('x', 1000), SLEEP(seq = 100) 'private' FROM mysql.seq_1_to_100");
            rig.wire.cut(reset);
            assertThatThrownBy(() -> {
                        while (rows.next()) {
                            rows.getString(1);
                        }
                    })
                    .hasMessageContainingAll(
                            "the backend 127.0.0.1:" + rig.wire.port(),
                            " ms while running SELECT",
                            words,
                            "may still be running")
                    .hasFieldOrPropertyWithValue("SQLState", "08S01");
            assertThat(connection.isClosed()).isTrue();
            connection.close();
            assertThat(pool.getConnection().isValid(5)).isTrue();
            assertThat(log.text()).contains(words).doesNotContain("private");
            assertThat(rig.metric("failures", "cause", cause, "peer", "backend"))
                    .isEqualTo(1);
        }
    }

    @ParameterizedTest
    @EnumSource(Drivers.class)
    void everyDriverShowsTheCauseAlsoAfterInterimResults(Drivers driver) throws Exception {
        try (Rig rig = new Rig(ServerKind.MARIADB)) {
            rig.hold(rig.table("t"));
            Connection connection = rig.closing(driver.connect(rig.port(), rig.database, ""));
            FutureTask<Boolean> ddl =
                    new FutureTask<>(() -> connection.createStatement().execute("ALTER TABLE t ADD c INT"));
            new Thread(ddl).start();
            Thread.sleep(1_200);
            rig.wire.cut(true);
            assertThatThrownBy(ddl::get)
                    .cause()
                    .hasMessageContainingAll("running the DDL \"ALTER t\"", "reset")
                    .hasFieldOrPropertyWithValue("SQLState", "08S01");
            assertThat(connection.isValid(5)).isFalse();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CONNECTOR_J_5", "CONNECTOR_J_26", "MARIADB_3"})
    void anIdleClientHearsTheCauseAtItsNextCommand(Drivers driver) throws Exception {
        try (Rig rig = new Rig(ServerKind.MARIADB)) {
            Statement statement =
                    rig.closing(driver.connect(rig.port(), rig.database, "")).createStatement();
            statement.execute("SET wait_timeout = 1");
            rig.await("failures", 1);
            assertThatThrownBy(() -> statement.execute("DO 1")).hasMessageContainingAll("while idle", "wait_timeout");
        }
    }

    @Test
    void theStatementTimeoutSparesDdlAndDumps() throws Exception {
        try (Rig rig =
                new Rig(ServerKind.MARIADB, Tls.NONE, new Limits(9, HASTY.login(), HASTY.statement(), HASTY.drain()))) {
            rig.hold(rig.table("t"));
            RawClient ddl = rig.client().send("DO 1; ALTER TABLE t ADD c INT");
            RawClient dump = rig.client();
            dump.run("SET @master_binlog_checksum = 'CRC32', @mariadb_slave_capability = 4");
            List<String> end = rig.server.rows("SHOW MASTER STATUS").get(0);
            dump.command("\22" + RawClient.little(Long.parseLong(end.get(1)), 4) + "\0\0\77\0\0\0" + end.get(0));
            RawClient slow = rig.client();
            for (int i = 0; i < 8; i++) {
                assertThat(slow.run("DO SLEEP(0.1)")).isEqualTo("ok 0");
            }
            assertThat(slow.run("DO SLEEP(5)"))
                    .startsWith("1159 08S01")
                    .contains("running DO", "--statement-timeout of 500 ms");
            assertThat(slow.isClosedByPeer()).isTrue();
            rig.release();
            assertThat(ddl.outcome()).isEqualTo("ok 0, ok 0");
            for (String event = "";
                    !event.contains("ADD c INT");
                    assertThat(event).startsWith("\0")) {
                event = dump.read();
            }
        }
    }

    @Test
    void aBackendThatIsAbsentSilentOrNoDatabase() throws Exception {
        HostPort closed = new HostPort("127.0.0.1", Servers.freePort());
        try (ProxyServer orphan = ProxyServer.start(new ProxySettings(Rig.ANY_PORT, closed))) {
            assertThatThrownBy(() -> Drivers.CONNECTOR_J_26.connect(orphan.port(), "", ""))
                    .hasMessageContainingAll("the backend " + closed, "connection refused");
            try (ServerSocket other = new ServerSocket(closed.port(), 1, InetAddress.getLoopbackAddress());
                    RawClient client = new RawClient(orphan.port());
                    Socket dialled = other.accept()) {
                dialled.getOutputStream().write("SSH-2.0-OpenSSH\r\n".getBytes(US_ASCII));
                assertThat(client.outcome()).startsWith("1043").contains("no MySQL packet");
            }
        }
        try (Rig rig = new Rig(ServerKind.MARIADB, Tls.NONE, HASTY)) {
            rig.wire.freeze();
            assertThat(rig.closing(new RawClient(rig.port())).outcome())
                    .contains("waiting for the greeting", "--login-timeout of 1000 ms");
        }
    }

    @Test
    void theLogSaysWhatAClientGaveUpOn() throws Exception {
        try (Log log = new Log();
                Rig rig = new Rig(ServerKind.MARIADB)) {
            Statement statement = Drivers.CONNECTOR_J_26
                    .connect(rig.port(), "", "socketTimeout=700")
                    .createStatement();
            assertThatThrownBy(() -> statement.execute("SELECT SLEEP(3), 'private'"))
                    .hasRootCauseInstanceOf(SocketTimeoutException.class);
            log.await("its own read timeout", 1);
            assertThat(log.text())
                    .containsPattern("Having waited \\d+ ms for SELECT, the client 127.0.0.1:\\d+ \\(user app\\) left")
                    .doesNotContain("private");
        }
    }

    @Test
    void limitsOnConnectionsAndLogins() throws Exception {
        try (Rig rig = new Rig(ServerKind.MARIADB, Tls.NONE, HASTY)) {
            RawClient working = rig.client();
            try (RawClient silent = new RawClient(rig.port())) {
                silent.read();
                assertThat(rig.closing(new RawClient(rig.port())).outcome())
                        .startsWith("1040")
                        .contains("--max-connections of 2");
                assertThat(silent.readNumbered()).contains("--login-timeout of 1000 ms");
            }
            rig.await("connections", 1);
            RawClient huge = rig.closing(new RawClient(rig.port()));
            huge.read();
            huge.writeBytes("\0\0\3\1");
            assertThat(huge.readNumbered()).contains("above the limit of 131072");
            assertThat(working.run("DO 1")).isEqualTo("ok 0");
        }
    }

    @Test
    void malformedPacketsCloseOnlyTheirConnection() throws Exception {
        try (Log log = new Log();
                Rig rig = new Rig(ServerKind.MARIADB)) {
            RawClient bystander = rig.client();
            for (String bytes : List.of("\0\0\0\0", "\1\0\0\7\16", "\2\0\0\0\27\1", "\3\0\0\0\21a\0")) {
                RawClient client = rig.client();
                client.writeBytes(bytes);
                assertThat(client.readNumbered()).contains("#08S01", "broke the protocol");
                assertThat(client.isClosedByPeer()).isTrue();
            }
            Random random = new Random(1);
            for (int round = 0; round < 200; round++) {
                byte[] noise = new byte[random.nextInt(80)];
                random.nextBytes(noise);
                try (RawClient client = new RawClient(rig.port())) {
                    client.read();
                    client.write(new String(noise, ISO_8859_1));
                }
            }
            rig.await("connections", 1);
            assertThat(bystander.run("DO 1")).isEqualTo("ok 0");
            assertThat(log.text()).doesNotContain("fault in Tidewire");
        }
    }

    @Test
    void aShutdownWaitsForTransactionsUntilItsDeadlineAndForDdlBeyondIt() throws Exception {
        try (Rig rig = new Rig(
                ServerKind.MARIADB, Tls.NONE, new Limits(9, HASTY.login(), Duration.ZERO, Duration.ofSeconds(2)))) {
            rig.hold(rig.table("t"));
            RawClient idle = rig.client();
            RawClient committing = rig.client();
            RawClient dawdling = rig.client();
            committing.run("BEGIN");
            dawdling.run("BEGIN");
            RawClient ddl = rig.client().send("ALTER TABLE t ADD INDEX (k)");
            rig.await("ddl.running", 1);
            FutureTask<Boolean> drain = new FutureTask<>(() -> {
                rig.proxy.drain();
                return true;
            });
            new Thread(drain).start();
            assertThat(idle.readNumbered()).contains("shutting down");
            assertThat(committing.run("COMMIT")).isEqualTo("ok 0");
            assertThat(committing.readNumbered()).contains("shutting down");
            assertThat(dawdling.readNumbered()).contains("shutting down");
            assertThat(drain.isDone()).isFalse();
            rig.release();
            assertThat(ddl.outcome()).isEqualTo("ok 0");
            assertThat(drain.get()).isTrue();
        }
    }
}
