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
import io.tidewire.proxy.support.LogCapture;
import io.tidewire.proxy.support.ProxyFixture;
import io.tidewire.proxy.support.RawClient;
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

/** The cause of a broken connection is reported to the client and in the log, and other connections are unaffected. */
class FailuresTest {
    private static final Limits TIGHT_LIMITS =
            new Limits(2, Duration.ofSeconds(1), Duration.ofMillis(500), Duration.ofSeconds(1));

    @ParameterizedTest
    @CsvSource({"true,reset,reset the connection", "false,closed,closed the connection"})
    void aBackendFailureReportsItsCauseAndAPoolDropsTheConnection(boolean reset, String cause, String words)
            throws Exception {
        try (LogCapture log = new LogCapture();
                ProxyFixture fixture = new ProxyFixture(ServerKind.MARIADB);
                HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl("jdbc:mysql://127.0.0.1:" + fixture.port() + "/?user=app&password=" + Backends.PASSWORD);
            pool.setMaximumPoolSize(1);
            Connection connection = pool.getConnection();
            Statement statement = connection.createStatement();
            statement.setFetchSize(Integer.MIN_VALUE);
            ResultSet rows = statement.executeQuery(
                    "SELECT REPEAT('x', 1000), SLEEP(seq = 100) 'private' FROM mysql.seq_1_to_100");
            fixture.relay.disconnectAll(reset);
            assertThatThrownBy(() -> {
                        while (rows.next()) {
                            rows.getString(1);
                        }
                    })
                    .hasMessageContainingAll(
                            "the backend 127.0.0.1:" + fixture.relay.port(),
                            " ms while running SELECT",
                            words,
                            "may still be running")
                    .hasFieldOrPropertyWithValue("SQLState", "08S01");
            assertThat(connection.isClosed()).isTrue();
            connection.close();
            assertThat(pool.getConnection().isValid(5)).isTrue();
            assertThat(log.text()).contains(words).doesNotContain("private");
            assertThat(fixture.metric("failures", "cause", cause, "peer", "backend"))
                    .isEqualTo(1);
        }
    }

    @ParameterizedTest
    @EnumSource(Drivers.class)
    void everyDriverShowsTheCauseAlsoAfterInterimResults(Drivers driver) throws Exception {
        try (ProxyFixture fixture = new ProxyFixture(ServerKind.MARIADB)) {
            fixture.blockDdlOn(fixture.table("t"));
            Connection connection = fixture.closing(driver.connect(fixture.port(), fixture.database, ""));
            FutureTask<Boolean> ddl =
                    new FutureTask<>(() -> connection.createStatement().execute("ALTER TABLE t ADD c INT"));
            new Thread(ddl).start();
            Thread.sleep(1_200);
            fixture.relay.disconnectAll(true);
            assertThatThrownBy(ddl::get)
                    .cause()
                    .hasMessageContainingAll("running the DDL \"ALTER t\"", "reset")
                    .hasFieldOrPropertyWithValue("SQLState", "08S01");
            assertThat(connection.isValid(5)).isFalse();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CONNECTOR_J_5", "CONNECTOR_J_26", "MARIADB_3"})
    void anIdleClientGetsTheCauseAtItsNextCommand(Drivers driver) throws Exception {
        try (ProxyFixture fixture = new ProxyFixture(ServerKind.MARIADB)) {
            Statement statement = fixture.closing(driver.connect(fixture.port(), fixture.database, ""))
                    .createStatement();
            statement.execute("SET wait_timeout = 1");
            fixture.await("failures", 1);
            assertThatThrownBy(() -> statement.execute("DO 1")).hasMessageContainingAll("while idle", "wait_timeout");
        }
    }

    @Test
    void theStatementTimeoutDoesNotApplyToDdlOrBinlogDumps() throws Exception {
        try (ProxyFixture fixture = new ProxyFixture(
                ServerKind.MARIADB,
                Tls.NONE,
                new Limits(9, TIGHT_LIMITS.login(), TIGHT_LIMITS.statement(), TIGHT_LIMITS.drain()))) {
            fixture.blockDdlOn(fixture.table("t"));
            RawClient ddl = fixture.client().send("DO 1; ALTER TABLE t ADD c INT");
            RawClient dump = fixture.client();
            dump.run("SET @master_binlog_checksum = 'CRC32', @mariadb_slave_capability = 4");
            List<String> end = fixture.server.rows("SHOW MASTER STATUS").get(0);
            dump.command("\22" + RawClient.little(Long.parseLong(end.get(1)), 4) + "\0\0\77\0\0\0" + end.get(0));
            RawClient slow = fixture.client();
            for (int i = 0; i < 8; i++) {
                assertThat(slow.run("DO SLEEP(0.1)")).isEqualTo("ok 0");
            }
            assertThat(slow.run("DO SLEEP(5)"))
                    .startsWith("1159 08S01")
                    .contains("running DO", "--statement-timeout of 500 ms");
            assertThat(slow.isClosedByPeer()).isTrue();
            fixture.unblockDdl();
            assertThat(ddl.outcome()).isEqualTo("ok 0, ok 0");
            for (String event = "";
                    !event.contains("ADD c INT");
                    assertThat(event).startsWith("\0")) {
                event = dump.read();
            }
        }
    }

    @Test
    void reportsABackendThatIsDownUnresponsiveOrNotMysql() throws Exception {
        HostPort closed = new HostPort("127.0.0.1", Servers.freePort());
        try (ProxyServer withoutBackend = ProxyServer.start(new ProxySettings(ProxyFixture.ANY_PORT, closed))) {
            assertThatThrownBy(() -> Drivers.CONNECTOR_J_26.connect(withoutBackend.port(), "", ""))
                    .hasMessageContainingAll("the backend " + closed, "connection refused");
            try (ServerSocket other = new ServerSocket(closed.port(), 1, InetAddress.getLoopbackAddress());
                    RawClient client = new RawClient(withoutBackend.port());
                    Socket accepted = other.accept()) {
                accepted.getOutputStream().write("SSH-2.0-OpenSSH\r\n".getBytes(US_ASCII));
                assertThat(client.outcome()).startsWith("1043").contains("no MySQL packet");
            }
        }
        try (ProxyFixture fixture = new ProxyFixture(ServerKind.MARIADB, Tls.NONE, TIGHT_LIMITS)) {
            fixture.relay.dropServerTraffic(true);
            assertThat(fixture.closing(new RawClient(fixture.port())).outcome())
                    .contains("waiting for the greeting", "--login-timeout of 1000 ms");
        }
    }

    @Test
    void logsTheStatementOnWhichAClientTimedOut() throws Exception {
        try (LogCapture log = new LogCapture();
                ProxyFixture fixture = new ProxyFixture(ServerKind.MARIADB)) {
            Statement statement = Drivers.CONNECTOR_J_26
                    .connect(fixture.port(), "", "socketTimeout=700")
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
    void enforcesTheLimitsOnConnectionsLoginTimeAndLoginSize() throws Exception {
        try (ProxyFixture fixture = new ProxyFixture(ServerKind.MARIADB, Tls.NONE, TIGHT_LIMITS)) {
            RawClient working = fixture.client();
            try (RawClient silent = new RawClient(fixture.port())) {
                silent.read();
                assertThat(fixture.closing(new RawClient(fixture.port())).outcome())
                        .startsWith("1040")
                        .contains("--max-connections of 2");
                assertThat(silent.readNumbered()).contains("--login-timeout of 1000 ms");
            }
            fixture.await("connections", 1);
            RawClient huge = fixture.closing(new RawClient(fixture.port()));
            huge.read();
            huge.writeBytes("\0\0\3\1");
            assertThat(huge.readNumbered()).contains("above the limit of 131072");
            assertThat(working.run("DO 1")).isEqualTo("ok 0");
        }
    }

    @Test
    void malformedPacketsCloseOnlyTheirConnection() throws Exception {
        try (LogCapture log = new LogCapture();
                ProxyFixture fixture = new ProxyFixture(ServerKind.MARIADB)) {
            RawClient bystander = fixture.client();
            for (String bytes : List.of("\0\0\0\0", "\1\0\0\7\16", "\2\0\0\0\27\1", "\3\0\0\0\21a\0")) {
                RawClient client = fixture.client();
                client.writeBytes(bytes);
                assertThat(client.readNumbered()).contains("#08S01", "broke the protocol");
                assertThat(client.isClosedByPeer()).isTrue();
            }
            Random random = new Random(1);
            for (int round = 0; round < 200; round++) {
                byte[] noise = new byte[random.nextInt(80)];
                random.nextBytes(noise);
                try (RawClient client = new RawClient(fixture.port())) {
                    client.read();
                    client.write(new String(noise, ISO_8859_1));
                }
            }
            fixture.await("connections", 1);
            assertThat(bystander.run("DO 1")).isEqualTo("ok 0");
            assertThat(log.text()).doesNotContain("fault in Tidewire");
        }
    }

    @Test
    void aShutdownWaitsForTransactionsUntilTheDrainTimeoutAndForDdlIndefinitely() throws Exception {
        try (ProxyFixture fixture = new ProxyFixture(
                ServerKind.MARIADB,
                Tls.NONE,
                new Limits(9, TIGHT_LIMITS.login(), Duration.ZERO, Duration.ofSeconds(2)))) {
            fixture.blockDdlOn(fixture.table("t"));
            RawClient idle = fixture.client();
            RawClient committing = fixture.client();
            RawClient neverCommitting = fixture.client();
            committing.run("BEGIN");
            neverCommitting.run("BEGIN");
            RawClient ddl = fixture.client().send("ALTER TABLE t ADD INDEX (k)");
            fixture.await("ddl.running", 1);
            FutureTask<Boolean> drain = new FutureTask<>(() -> {
                fixture.proxy.drain();
                return true;
            });
            new Thread(drain).start();
            assertThat(idle.readNumbered()).contains("shutting down");
            assertThat(committing.run("COMMIT")).isEqualTo("ok 0");
            assertThat(committing.readNumbered()).contains("shutting down");
            assertThat(neverCommitting.readNumbered()).contains("shutting down");
            assertThat(drain.isDone()).isFalse();
            fixture.unblockDdl();
            assertThat(ddl.outcome()).isEqualTo("ok 0");
            assertThat(drain.get()).isTrue();
        }
    }
}
