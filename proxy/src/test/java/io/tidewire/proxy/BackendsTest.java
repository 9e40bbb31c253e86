package io.tidewire.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.core.io.HostPort;
import io.tidewire.proxy.settings.Limits;
import io.tidewire.proxy.settings.ProxySettings;
import io.tidewire.proxy.settings.Tls;
import io.tidewire.proxy.support.LogCapture;
import io.tidewire.proxy.support.ProxyFixture;
import io.tidewire.proxy.support.RawClient;
import io.tidewire.proxy.support.TcpRelay;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Several backends. Two relays to one MariaDB stand for servers whose connection ids mean nothing to each other. */
class BackendsTest {
    private final LogCapture log = new LogCapture();
    private ProxyFixture fixture;
    private TcpRelay second;

    @BeforeEach
    void start() throws IOException {
        fixture = new ProxyFixture(ServerKind.MARIADB);
        second = fixture.closing(new TcpRelay(fixture.server.host(), fixture.server.port()));
        second.record();
    }

    @AfterEach
    void stop() throws Exception {
        try (log) {
            fixture.close();
        }
    }

    private ProxyServer proxyFor(int... ports) throws IOException {
        List<HostPort> backends = IntStream.of(ports)
                .mapToObj(port -> new HostPort("127.0.0.1", port))
                .toList();
        return fixture.closing(ProxyServer.start(new ProxySettings(
                ProxyFixture.ANY_PORT, backends, Set.of(), Tls.NONE, Limits.DEFAULT, false, false, false)));
    }

    private boolean isOnSecond(RawClient client) throws IOException {
        String mark = "DO '" + UUID.randomUUID() + "'";
        client.run(mark);
        return second.recorded().contains(mark);
    }

    @Test
    void aNewClientGoesToTheBackendWithFewerSessions() throws Exception {
        ProxyServer proxy = proxyFor(fixture.relay.port(), second.port());
        List<RawClient> onSecond = new ArrayList<>();
        for (int n = 0; n < 6; n++) {
            RawClient client = fixture.clientOf(proxy, "app");
            if (isOnSecond(client)) {
                onSecond.add(client);
            }
        }
        assertThat(onSecond).hasSize(3);
        for (RawClient client : onSecond) {
            client.close();
        }
        fixture.awaitSessions(3);
        for (int n = 0; n < 2; n++) {
            assertThat(isOnSecond(fixture.clientOf(proxy, "app"))).isTrue();
        }
    }

    @Test
    void backendsThatRefuseOrStaySilentArePassedOverUntilTheyAnswer() throws Exception {
        second.dropServerTraffic(true);
        int closed = Servers.freePort();
        ProxyServer proxy = proxyFor(closed, second.port(), fixture.relay.port());
        for (int n = 0; n < 3; n++) {
            assertThat(isOnSecond(fixture.clientOf(proxy, "app"))).isFalse();
        }
        log.await("New clients go to the other backends", 2);
        second.dropServerTraffic(false);
        log.await(second.port() + " answers again", 1);
        assertThat(isOnSecond(fixture.clientOf(proxy, "app"))).isTrue();
    }

    @Test
    void withNoBackendUpTheClientLearnsThatAllWereTried() throws Exception {
        ProxyServer proxy = proxyFor(Servers.freePort(), Servers.freePort());
        assertThat(fixture.closing(new RawClient(proxy.port())).outcome())
                .contains("refused", "The other backends did not answer either.");
        log.await("No backend is up now.", 1);
    }

    @Test
    void aKillReachesItsSessionOrIsRefused() throws Exception {
        ProxyServer proxy = proxyFor(fixture.relay.port(), second.port());
        RawClient victim = fixture.clientOf(proxy, "app").send("SELECT SLEEP(1000) FROM DUAL WHERE SLEEP(1000)");
        RawClient far = fixture.clientOf(proxy, "app");
        RawClient near = fixture.clientOf(proxy, "app");
        fixture.awaitRunning("SELECT SLEEP%", 1);
        assertThat(far.run("KILL QUERY " + victim.connectionId()))
                .startsWith("1094")
                .contains("127.0.0.1:" + fixture.relay.port());
        assertThat(near.run("KILL QUERY " + victim.connectionId())).isEqualTo("ok 0");
        fixture.awaitRunning("SELECT SLEEP%", 0);
        assertThat(far.value("SELECT 1")).isEqualTo("1");
    }
}
