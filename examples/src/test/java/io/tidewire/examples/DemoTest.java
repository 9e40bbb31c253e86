package io.tidewire.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.testkit.AgentJar;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DemoTest {
    @Test
    void endsWithASwitchUnderLoad() throws InterruptedException {
        try (JavaProcess demo = new JavaProcess(List.of(), Map.of(), Examples.class, List.of())) {
            int exitCode = demo.waitFor();
            System.out.print(demo.err() + demo.out());
            assertThat(exitCode).isZero();
            assertThat(demo.out())
                    .contains(
                            "ADD COLUMN gift_note",
                            "shop.stock_moves: equal",
                            "Equal: 4 tables",
                            "0 fail on the target",
                            "SWITCHED to the target");
            assertThat(demo.err()).containsPattern("(?s)Using MariaDB.*Using (MariaDB|TiDB)");
        }
    }

    @Test
    void aRetriedDdlRunsAgainWithoutTheProxyAndOnceWithIt() throws InterruptedException {
        try (JavaProcess demo = new JavaProcess(List.of(), Map.of(), Examples.class, List.of("ddl-timeout"))) {
            assertThat(demo.waitFor()).as(demo::err).isZero();
            System.out.print(demo.out());
            String without = Servers.available(ServerKind.TIDB) ? "error 8245.*3 jobs" : "has [23] indexes";
            assertThat(demo.out())
                    .containsPattern("(?s)" + without + ".*Through Tidewire.*Attempt 3: success\\s+The server has 1 ");
        }
    }

    @Test
    void canalIsEightHoursLateWithoutTheAgentAndRightWithIt() throws InterruptedException {
        assumeTrue(Files.exists(AgentJar.path()), AgentJar.HOW_TO_GET);
        assumeTrue(Servers.isLocal(ServerKind.MARIADB), "the binlog file of a container is out of reach");
        try (JavaProcess demo = new JavaProcess(List.of(), Map.of(), Examples.class, List.of("time-zone"))) {
            assertThat(demo.waitFor()).as(demo::err).isZero();
            assertThat(demo.out().lines().filter(line -> line.startsWith("TIMESTAMP")))
                    .hasSize(4)
                    .allMatch(line -> line.matches("\\S+ +2024-01-17 11:05:05\\S*( +2024-01-17 03:05:05\\S*){2}"));
        }
    }

    @Test
    void theEmptyPoolIsExplainedByTheProxyAndTheAgentAndCuredByASeedRow() throws InterruptedException {
        assumeTrue(Files.exists(AgentJar.path()), AgentJar.HOW_TO_GET);
        try (JavaProcess demo =
                new JavaProcess(JavaProcess.QUICK_START, Map.of(), Examples.class, List.of("deadlock"))) {
            assertThat(demo.waitFor()).as(demo::err).isZero();
            assertThat(demo.out()
                            .lines()
                            .filter(line -> line.matches(
                                    ".*gap lock on the empty table pool, taken by: SELECT .* FOR UPDATE. Cure.*")))
                    .hasSize(2);
            assertThat(demo.out()).contains("Both commit");
        }
    }
}
