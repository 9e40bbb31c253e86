package io.tidewire.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.e2e.support.Log;
import io.tidewire.e2e.support.Migrations;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Union;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Random schema changes roll through the shards of two tasks in random order, with no copy. -Dseeds=N runs more. */
class RollingMigrationTest {
    private static final int SHARDS = 4;
    private static final int CHANGES = 7;

    static Stream<Arguments> seeds() {
        return GeneratorTest.seeds("TO_TIDB|^MARIADB_TO_MARIADB");
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void endsAsTheUnionOfTheShards(Route route, int seed) throws Exception {
        Random random = new Random(31L * seed + 1);
        Migrations migrations = new Migrations(random, CHANGES);
        try (Task one = route.newTask().inLanes();
                Task other = route.newTask();
                Log log = new Log()) {
            List<Task> tasks = List.of(one, other);
            String merged = one.database + "_2.merged";
            int[] versions = new int[SHARDS];
            for (int shard = 0; shard < SHARDS; shard++) {
                tasks.get(shard % 2)
                        .withShaping("--merge", "@.s_*=" + merged, "--origin-column", "origin")
                        .onSource("CREATE TABLE s_" + shard + Migrations.COLUMNS);
            }
            one.catchUp();
            other.catchUp();
            while (IntStream.of(versions).sum() < SHARDS * CHANGES) {
                int shard = random.nextInt(SHARDS);
                Task task = tasks.get(shard % 2);
                if (versions[shard] < CHANGES) {
                    task.onSource("ALTER TABLE s_" + shard + " "
                            + migrations.clauses().get(versions[shard]++));
                }
                task.onSource(Stream.generate(() -> migrations.write(random, "s_" + shard, versions[shard], 0))
                        .limit(4)
                        .collect(joining(";\n")));
                if (random.nextInt(5) == 0) {
                    task.catchUp();
                    task.assertVerified();
                }
            }
            one.catchUp();
            other.catchUp();
            new Union()
                    .add(one.source, one.database, "s\\_%", one.database)
                    .add(other.source, other.database, "s\\_%", other.database)
                    .assertIsIn(one.target, merged);
            assertThat(log.text()).as(migrations.clauses().toString()).doesNotContain("copied again");
        }
    }
}
