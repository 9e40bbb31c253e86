package io.tidewire.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.proxy.support.Log;
import io.tidewire.proxy.support.Rig;
import io.tidewire.proxy.support.Scripts;
import io.tidewire.testkit.ServerKind;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Clients that take the first result for the last get no interim one, even from an account that is vouched for. */
class OtherClientsTest {
    static Stream<Arguments> clients() {
        return Stream.of(ServerKind.MARIADB, ServerKind.TIDB)
                .flatMap(kind -> Stream.of(Scripts.PYMYSQL, Scripts.MYSQL2, Scripts.MARIADB_CLIENT)
                        .map(client -> Arguments.of(kind, client)));
    }

    @ParameterizedTest
    @MethodSource("clients")
    void retriesAfterTimeoutsLeaveOneIndex(ServerKind kind, Scripts client) throws Exception {
        client.orSkip();
        try (Rig rig = new Rig(kind)) {
            rig.hold(rig.table("t"));
            assertThat(client.send(rig, "vouched", "ALTER TABLE t ADD INDEX (k)", ""))
                    .isEqualTo("timeout");
            assertThat(client.send(rig, "vouched", "ALTER TABLE t ADD INDEX (k)", ""))
                    .isEqualTo("timeout");
            rig.release();
            String outcome;
            do {
                outcome = client.send(rig, "vouched", "ALTER TABLE t ADD INDEX (k)", "");
            } while (outcome.equals("timeout"));
            assertThat(outcome).isEqualTo("ok");
            assertThat(rig.indexes("t")).isEqualTo(1);
            assertThat(client.send(rig, "app", "SELECT missing FROM t", "")).isEqualTo("1054");
        }
    }

    @Test
    void aPoolOfMysql2RetriesWithItsFirstConnectionStillOpen() throws Exception {
        Scripts client = Scripts.MYSQL2.orSkip();
        try (Log log = new Log();
                Rig rig = new Rig(ServerKind.MARIADB)) {
            rig.hold(rig.table("t"));
            FutureTask<String> retrying =
                    new FutureTask<>(() -> client.send(rig, "app", "ALTER TABLE t ADD INDEX (k)", "retry"));
            new Thread(retrying).start();
            log.await("Holding", 2);
            rig.release();
            assertThat(retrying.get()).isEqualTo("ok");
            assertThat(rig.indexes("t")).isEqualTo(1);
        }
    }
}
