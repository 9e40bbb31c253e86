package io.tidewire.replicator.mysql.sink.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FindingStoreTest {
    /** No row's worth, part of one, and two and three rows. */
    private static final int[] SIZES = {0, 1, 201, 401};

    private static List<Finding> findings(int writer, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> new Finding("kind:" + i, Finding.Level.NOTE, "", "writer " + writer, "", false))
                .toList();
    }

    /** A replicator and a switch write the findings of one task, and other tasks write the rows beside them. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "TIDB"})
    void writersAtTheSameTimeNeitherDeadlockNorMixTheirLists(ServerKind kind) {
        assumeTrue(kind == ServerKind.MARIADB || Servers.available(kind), () -> Servers.howToGet(kind));
        try (Server server = Servers.start(kind, "UTC");
                Session first = new Session("target", ServerUrl.parse(server.url()));
                Session second = new Session("target", first.url());
                Session third = new Session("target", first.url())) {
            StateFormat.ensure(first);
            for (int round = 0; round < 48; round++) {
                String task = "task" + round / 3;
                List<FindingStore> stores = List.of(
                        new FindingStore(first, task),
                        new FindingStore(second, task),
                        new FindingStore(third, task + "b"));
                List<List<Finding>> lists = List.of(
                        findings(0, SIZES[round % 4]),
                        findings(1, SIZES[round / 4 % 4]),
                        findings(2, SIZES[round % 4]));
                CompletableFuture.allOf(IntStream.range(0, 3)
                                .mapToObj(i -> CompletableFuture.runAsync(
                                        () -> stores.get(i).write(lists.get(i)), work -> new Thread(work).start()))
                                .toArray(CompletableFuture[]::new))
                        .join();
                assertThat(stores.get(0).read()).isIn(lists.subList(0, 2));
                assertThat(stores.get(2).read()).isEqualTo(lists.get(2));
            }
        }
    }
}
