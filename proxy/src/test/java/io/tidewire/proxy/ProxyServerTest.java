package io.tidewire.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.core.io.HostPort;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ProxyServerTest {
    private static final HostPort ANY_PORT = new HostPort("127.0.0.1", 0);
    private static Server server;
    private static ProxyServer proxy;

    @BeforeAll
    static void start() throws IOException {
        server = Servers.start(ServerKind.MARIADB, "UTC");
        proxy = ProxyServer.start(ANY_PORT, new HostPort(server.host(), server.port()), false);
    }

    @AfterAll
    static void stop() {
        proxy.close();
        server.close();
    }

    private static Connection connect(int port, String password) throws SQLException {
        return DriverManager.getConnection(
                "jdbc:mysql://127.0.0.1:" + port + "/mysql?useServerPrepStmts=true", "root", password);
    }

    @Test
    void relaysAValueOfSeveralPacketsBothWays() throws SQLException {
        byte[] value = new byte[20_000_000];
        new Random(4).nextBytes(value);
        try (Connection connection = connect(proxy.port(), server.password());
                PreparedStatement echo = connection.prepareStatement("SELECT ?")) {
            echo.setBinaryStream(1, new ByteArrayInputStream(value));
            ResultSet result = echo.executeQuery();
            result.next();
            assertThat(Arrays.mismatch(result.getBytes(1), value)).isEqualTo(-1);
        }
    }

    @Test
    void aRefusedLoginKeepsTheServersError() {
        assertThatThrownBy(() -> connect(proxy.port(), "wrong")).hasMessageContaining("Access denied for user 'root'");
    }

    @Test
    void aClientThatDoesNotReadHoldsTheServerBack() throws Exception {
        try (Connection connection = connect(proxy.port(), server.password());
                Statement statement = connection.createStatement()) {
            statement.setFetchSize(Integer.MIN_VALUE);
            long before = bytesSent();
            ResultSet result = statement.executeQuery("SELECT REPEAT('x', 100000) FROM seq_1_to_3000");
            long sent = -1;
            while (sent < bytesSent() - 100_000) {
                sent = bytesSent();
                Thread.sleep(500);
            }
            assertThat(sent - before).as("bytes sent of 300 MB").isBetween(100_000L, 100_000_000L);
            int rows = 0;
            while (result.next()) {
                rows++;
            }
            assertThat(rows).isEqualTo(3000);
        }
    }

    private static long bytesSent() {
        return Long.parseLong(
                server.rows("SHOW GLOBAL STATUS LIKE 'Bytes_sent'").get(0).get(1));
    }

    @Test
    void aClientThatVanishesFreesItsBackendConnection() throws Exception {
        Connection connection = connect(proxy.port(), server.password());
        connection.createStatement().execute("DO GET_LOCK('held', 0)");
        assertThat(server.value("SELECT GET_LOCK('held', 0)")).isEqualTo("0");
        connection.abort(Runnable::run);
        assertThat(server.value("SELECT GET_LOCK('held', 30)")).isEqualTo("1");
    }

    @Test
    void aClientHearsWhyTheBackendIsOutOfReach() throws IOException {
        HostPort closed = new HostPort("127.0.0.1", Servers.freePort());
        try (ProxyServer orphan = ProxyServer.start(ANY_PORT, closed, false)) {
            assertThatThrownBy(() -> connect(orphan.port(), ""))
                    .hasMessageContainingAll("the backend " + closed, "connection refused");
        }
    }

    @Test
    void refusesAddressesThatAreUnsafeOrTaken() {
        HostPort backend = new HostPort("127.0.0.1", server.port());
        assertThatThrownBy(() -> ProxyServer.start(new HostPort("0.0.0.0", 0), backend, false))
                .hasMessageContaining("accounts meant for localhost");
        assertThatThrownBy(() -> ProxyServer.start(backend, backend, false)).hasMessageContaining("own address");
        assertThatThrownBy(() -> ProxyServer.start(new HostPort("127.0.0.1", proxy.port()), backend, false))
                .hasMessageContaining("Cannot listen on");
    }
}
