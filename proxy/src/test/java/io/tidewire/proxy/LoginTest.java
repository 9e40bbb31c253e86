package io.tidewire.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.core.io.HostPort;
import io.tidewire.proxy.settings.Limits;
import io.tidewire.proxy.settings.ProxySettings;
import io.tidewire.proxy.settings.Tls;
import io.tidewire.proxy.support.Backends;
import io.tidewire.proxy.support.Drivers;
import io.tidewire.proxy.support.LogCapture;
import io.tidewire.proxy.support.ProxyFixture;
import io.tidewire.proxy.support.RawClient;
import io.tidewire.proxy.support.TcpRelay;
import io.tidewire.testkit.Certificates;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Logins with TLS on either connection, and the hazards of all clients reaching the backend from the proxy's host. */
class LoginTest {
    private static void assumeLocal(ServerKind kind) {
        Backends.of(kind);
        assumeTrue(Servers.isLocal(kind), "a server in a container cannot read the test's files or see its addresses");
    }

    private static Tls tls(boolean forClients, Certificates trusted) throws IOException {
        Certificates own = Certificates.LOOPBACK;
        return new Tls(
                forClients ? Tls.serving(own.certificate(), own.key()) : null,
                trusted == null ? null : Tls.verifying(trusted.certificate()),
                false);
    }

    private static Connection connect(ProxyFixture fixture, String user, String password, boolean secure)
            throws SQLException {
        return DriverManager.getConnection(
                "jdbc:mysql://127.0.0.1:" + fixture.port() + "/?allowPublicKeyRetrieval=true&sslMode="
                        + (secure
                                ? "VERIFY_IDENTITY&trustCertificateKeyStoreType=PKCS12&trustCertificateKeyStoreUrl="
                                        + Certificates.LOOPBACK.store().toUri() + "&trustCertificateKeyStorePassword="
                                        + Certificates.PASSWORD
                                : "DISABLED"),
                user,
                password);
    }

    private static String value(Connection connection, String query) throws SQLException {
        ResultSet result = connection.createStatement().executeQuery(query);
        result.next();
        return result.getString(result.getMetaData().getColumnCount());
    }

    static Stream<Arguments> tlsCombinations() {
        return Stream.of(ServerKind.values())
                .flatMap(kind -> IntStream.range(0, 4).mapToObj(n -> Arguments.of(kind, n % 2 == 1, n / 2 == 1)));
    }

    @ParameterizedTest
    @MethodSource("tlsCombinations")
    void nativeAndCachingSha2LoginsWorkWithAColdAndAWarmCache(ServerKind kind, boolean clientTls, boolean backendTls)
            throws Exception {
        assumeLocal(kind);
        try (LogCapture log = new LogCapture();
                ProxyFixture fixture = new ProxyFixture(
                        kind, tls(clientTls, backendTls ? Certificates.LOOPBACK : null), Limits.DEFAULT)) {
            String password = "longer than the twenty bytes of a nonce";
            List<String> users = List.of(fixture.database, fixture.database + "changed");
            users.forEach(user -> fixture.executeOnServer("CREATE USER " + user + " IDENTIFIED "
                    + (kind == ServerKind.MARIADB ? "" : "WITH caching_sha2_password ") + "BY '" + password + "'"));
            assertThatThrownBy(() -> connect(fixture, users.get(0), "wrong", clientTls))
                    .hasMessageContaining("Access denied");
            for (int warm = 0; warm < 2; warm++) {
                try (Connection connection = connect(fixture, users.get(0), password, clientTls)) {
                    assertThat(value(connection, "SHOW STATUS LIKE 'Ssl_cipher'")
                                    .isEmpty())
                            .isEqualTo(!backendTls);
                    assertThat(value(connection, "SELECT REPEAT('x', 300000)")).hasSize(300_000);
                    // TiDB refuses COM_CHANGE_USER to a caching_sha2_password account, even without the proxy.
                    String other = kind == ServerKind.TIDB ? "other" : users.get(1);
                    connection
                            .unwrap(com.mysql.cj.jdbc.JdbcConnection.class)
                            .changeUser(other, kind == ServerKind.TIDB ? Backends.PASSWORD : password);
                    assertThat(value(connection, "SELECT CURRENT_USER()")).isEqualTo(other + "@%");
                }
            }
            assertThat(value(
                            fixture.closing(connect(fixture, "app", Backends.PASSWORD, clientTls)),
                            "SELECT CURRENT_USER()"))
                    .isEqualTo("app@%");
            assertThat(log.text()).doesNotContain(password, Backends.PASSWORD);
        }
    }

    @Test
    void aKeyOfAnotherCertificateIsRefusedAtTheStart() {
        assertThatThrownBy(() -> Tls.serving(Certificates.LOOPBACK.certificate(), Certificates.STRANGER.key()))
                .hasMessageContaining("does not belong to the first certificate");
    }

    @Test
    void noLoginIsSentToABackendWithAnUntrustedOrMismatchedCertificate() throws Exception {
        assumeLocal(ServerKind.MARIADB);
        try (ProxyFixture fixture =
                new ProxyFixture(ServerKind.MARIADB, tls(false, Certificates.STRANGER), Limits.DEFAULT)) {
            fixture.relay.record();
            assertThatThrownBy(() -> connect(fixture, "vouched", Backends.PASSWORD, false))
                    .hasMessageContainingAll("while starting TLS", "TLS failed", "certification path");
            assertThat(fixture.relay.recorded()).isNotEmpty().doesNotContain("vouched");
            assertThat(fixture.metric("failures", "cause", "tls")).isEqualTo(1);
            HostPort misnamed = new HostPort("localhost", fixture.server.port());
            try (ProxyServer proxy = ProxyServer.start(new ProxySettings(
                    ProxyFixture.ANY_PORT,
                    List.of(misnamed),
                    Set.of(),
                    tls(false, Certificates.LOOPBACK),
                    Limits.DEFAULT,
                    false,
                    false,
                    false))) {
                assertThatThrownBy(() -> Drivers.CONNECTOR_J_26.connect(proxy.port(), "", ""))
                        .hasMessageContainingAll("TLS failed", "localhost");
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "TIDB"})
    void theProxyProtocolShowsTheClientsAddress(ServerKind kind) throws Exception {
        assumeLocal(kind);
        try (Server server = Servers.start(
                        kind,
                        "UTC",
                        kind == ServerKind.TIDB
                                ? "[proxy-protocol]\nnetworks = '127.0.0.3'"
                                : "--proxy-protocol-networks=127.0.0.3");
                TcpRelay relay = new TcpRelay(server.host(), server.port());
                ProxyServer proxy = ProxyServer.start(new ProxySettings(
                        ProxyFixture.ANY_PORT,
                        List.of(new HostPort("127.0.0.1", relay.port())),
                        Set.of(),
                        Tls.NONE,
                        Limits.DEFAULT,
                        true,
                        false,
                        false));
                RawClient client = connectAfter(server, relay, proxy)) {
            assertThat(client.value("SELECT CURRENT_USER()")).isEqualTo("app@127.0.0.2");
        }
    }

    private static RawClient connectAfter(Server server, TcpRelay relay, ProxyServer proxy) throws IOException {
        server.execute("CREATE USER app@'127.0.0.2' IDENTIFIED BY '" + Backends.PASSWORD + "'");
        relay.connectFrom("127.0.0.3");
        return new RawClient(proxy.port(), "127.0.0.2").logIn("app", "", false);
    }

    /** Connects from 127.0.0.4, because the server exempts only 127.0.0.1 from its count of interrupted handshakes. */
    @Test
    void clientsThatLeaveEarlyDoNotCountAgainstTheProxysHost() throws Exception {
        assumeLocal(ServerKind.MYSQL);
        try (ProxyFixture fixture = new ProxyFixture(ServerKind.MYSQL)) {
            fixture.relay.connectFrom("127.0.0.4");
            String errors =
                    "SELECT COALESCE(MAX(COUNT_HANDSHAKE_ERRORS), -1) FROM performance_schema.host_cache WHERE IP = '127.0.0.4'";
            for (int stage = 0; stage < 20; stage++) {
                try (RawClient client = new RawClient(fixture.port())) {
                    if (stage % 4 > 0) {
                        client.read();
                    }
                    if (stage % 4 == 2) {
                        client.writeBytes("GET / HTTP/1.1\r\n\r\n");
                    } else if (stage % 4 == 3) {
                        client.write("\1\202\10\0\0\0\0\1-" + "\0".repeat(23) + "root\0\0other_plugin\0");
                        assertThat(client.read()).startsWith("\376");
                    }
                }
            }
            fixture.await("connections.accepted", 20);
            fixture.await("connections", 0);
            assertThat(fixture.server.value(errors)).isEqualTo("0");
            try (RawClient probe = new RawClient(fixture.relay.port())) {
                probe.read();
            }
            ProxyFixture.await(
                    () -> fixture.server.value(errors).equals("1")); // a probe that bypasses the proxy does count
        }
    }
}
