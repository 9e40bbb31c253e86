package io.tidewire.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.testkit.JavaProcess;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DemoTest {
    @Test
    void endsWithEqualTables() throws InterruptedException {
        try (JavaProcess demo = new JavaProcess(List.of(), Map.of(), Demo.class, List.of())) {
            int exitCode = demo.waitFor();
            System.out.print(demo.err() + demo.out());
            assertThat(exitCode).isZero();
            assertThat(demo.out()).contains("ADD COLUMN gift_note", "shop.stock_moves: equal", "Equal: 4 tables");
            assertThat(demo.err()).containsPattern("(?s)Using MariaDB.*Using (MariaDB|TiDB)");
        }
    }
}
