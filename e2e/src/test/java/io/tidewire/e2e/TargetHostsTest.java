package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Bank;
import io.tidewire.e2e.support.Meddler;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.testkit.Servers;
import org.junit.jupiter.api.Test;

/** --target with several hosts. {@link ClusterTest} has those that need a cluster. */
class TargetHostsTest {
    private static String withHost(Task task, int port) {
        return task.target.url() + ",127.0.0.1:" + port;
    }

    @Test
    void hostsThatAreNotOneClusterAreRefused() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newDirectTask();
                Meddler other = new Meddler(task.target)) {
            assertThatThrownBy(() -> task.catchUpBetween(task.source.url(), withHost(task, other.port())))
                    .hasMessageContaining("not nodes of one TiDB cluster");
            assertThat(task.progress()).isEmpty();
            assertThat(task.check(task.source.url() + ",127.0.0.1:" + other.port(), task.target.url())
                            .err())
                    .contains("--source takes one host");
        }
    }

    @Test
    void aHostThatIsDownIsPassedOverOnceTheTaskExists() throws Exception {
        try (Task task = Route.MARIADB_TO_TIDB.newDirectTask().inLanes()) {
            String url = withHost(task, Servers.freePort());
            task.onSource(Bank.TABLES);
            assertThat(task.check(task.source.url(), url).err())
                    .contains("A new task starts only when every host of --target answers");
            task.catchUp();
            task.onSource("UPDATE account SET balance = id;");
            task.catchUpBetween(task.source.url(), url);
            task.assertEqual();
            assertThat(task.check(task.source.url(), url).out()).contains("uses the other hosts");
        }
    }
}
