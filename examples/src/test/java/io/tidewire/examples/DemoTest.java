package io.tidewire.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DemoTest {
    @Test
    void endsWithEqualTables() throws InterruptedException {
        try (JavaProcess demo = new JavaProcess(List.of(), Map.of(), Examples.class, List.of())) {
            int exitCode = demo.waitFor();
            System.out.print(demo.err() + demo.out());
            assertThat(exitCode).isZero();
            assertThat(demo.out()).contains("ADD COLUMN gift_note", "shop.stock_moves: equal", "Equal: 4 tables");
            assertThat(demo.err()).containsPattern("(?s)Using MariaDB.*Using (MariaDB|TiDB)");
        }
    }

    @Test
    void incidentOneHappensWithoutTheProxyAndNotWithIt() throws InterruptedException {
        try (JavaProcess demo = new JavaProcess(List.of(), Map.of(), Examples.class, List.of("ddl-timeout"))) {
            assertThat(demo.waitFor()).as(demo::err).isZero();
            System.out.print(demo.out());
            String without = Servers.available(ServerKind.TIDB) ? "error 8245.*3 jobs" : "success.*3 indexes";
            assertThat(demo.out())
                    .containsPattern("(?s)" + without + ".*Through Tidewire.*Attempt 3: success\\s+The server has 1 ");
        }
    }
}
