package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.e2e.support.Stage;
import io.tidewire.e2e.support.Task;
import io.tidewire.testkit.Certificates;
import io.tidewire.testkit.LiveMigration;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.sql.Connection;
import java.util.List;
import org.junit.jupiter.api.Test;

class SwitchOverTlsTest {
    private static String[] withTls(ServerKind kind) {
        Certificates own = Certificates.LOOPBACK;
        return kind == ServerKind.TIDB
                ? new String[] {"[security]", "ssl-cert = '" + own.certificate() + "'", "ssl-key = '" + own.key() + "'"}
                : new String[] {"--ssl-cert=" + own.certificate(), "--ssl-key=" + own.key()};
    }

    @Test
    void aCachingSha2SessionMovesWithTlsOnEveryConnection() throws Exception {
        try (Stage stage = new Stage(
                ServerKind.MYSQL,
                Servers.available(ServerKind.TIDB) ? ServerKind.TIDB : ServerKind.MYSQL,
                SwitchOverTlsTest::withTls)) {
            LiveMigration live = stage.live;
            live.execute(stage.source, "CREATE TABLE t (id INT PRIMARY KEY)");
            // The server's cache is warm, so the proxy has to ask for the password itself.
            live.connect(stage.source.port(), "").close();
            List.of(stage.source, stage.target).forEach(server -> server.execute("ALTER USER app REQUIRE SSL"));
            live.follow();
            String certificate = Certificates.LOOPBACK.certificate().toString();
            int port = live.addProxy(
                    "--tls-cert",
                    certificate,
                    "--tls-key",
                    Certificates.LOOPBACK.key().toString(),
                    "--source-ca",
                    certificate,
                    "--backend-ca",
                    certificate);
            try (Connection app = live.connect(port, "sslMode=REQUIRED&allowPublicKeyRetrieval=false")) {
                for (Server side : List.of(stage.target, stage.source)) {
                    stage.assertSwitches(side.equals(stage.source) ? new String[] {"--back"} : new String[0]);
                    assertThat(Task.value(app.createStatement(), "SELECT @@port"))
                            .isEqualTo(String.valueOf(side.port()));
                }
            }
        }
    }
}
