package io.tidewire.e2e;

import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.e2e.support.DdlLog;
import io.tidewire.e2e.support.LongRun;
import io.tidewire.e2e.support.Migrations;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.e2e.support.Union;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Three migrations roll through the shards of two sources under load, while both replicators are killed. -Dshards=N, -Dkills=N and -Dseed=N change the run. */
@LongRun
class ShardChaosTest {
    private static final int SHARDS = Integer.getInteger("shards", 6);
    private static final int KILLS = Integer.getInteger("kills", 6);
    private static final int CHANGES = 3;
    private static final String MERGED = "rolling_2.merged";

    private final int seed = Integer.getInteger("seed", 1);
    private final Random random = new Random(seed);
    private final Migrations migrations = new Migrations(new Random(31L * seed + 1), CHANGES);

    /** How many changes each shard has run. Its lock keeps a write and a DDL apart. */
    private final int[] versions = new int[SHARDS];

    private final List<Task> tasks = new ArrayList<>();
    private final JavaProcess[] replicators = new JavaProcess[2];
    private final AtomicBoolean done = new AtomicBoolean();
    private final StringBuilder log = new StringBuilder();

    @ParameterizedTest
    @CsvSource({"MARIADB, false", "TIDB, true"})
    void theMergedTableIsTheUnionAndEachDdlRanOnce(ServerKind kind, boolean origin) throws Exception {
        ServerKind from = ServerKind.valueOf(System.getProperty("source", "MARIADB"));
        assumeTrue(Servers.available(kind), () -> Servers.howToGet(kind));
        try (Server first = Servers.start(from, "UTC");
                Server second = Servers.start(from, "UTC");
                Server target = Servers.start(kind, "UTC")) {
            tasks.addAll(List.of(new Task(first, target, "rolling"), new Task(second, target, "other")));
            for (int shard = 0; shard < SHARDS; shard++) {
                tasks.get(shard % 2).onSource("CREATE TABLE s_" + shard + Migrations.COLUMNS);
            }
            tasks.forEach(task -> task.onSource("CREATE TABLE beacon (at VARCHAR(40))"));
            List<String> merge = List.of("--merge", "@.s_*=" + MERGED, "--origin-column", "origin");
            tasks.forEach(
                    task -> task.withShaping(merge.subList(0, origin ? 4 : 2).toArray(String[]::new)));
            try {
                Arrays.setAll(replicators, i -> tasks.get(i).follow());
                awaitCaughtUp();
                long writes = storm(origin);
                awaitCaughtUp();
                Union union = new Union();
                tasks.forEach(task -> union.add(task.source, task.database, "s\\_%", origin ? task.database : ""));
                union.assertIsIn(target, MERGED);
                List<String> ran = DdlLog.withCancelled(target, "rolling_2").stream()
                        .filter(ddl -> ddl.startsWith("ALTER TABLE"))
                        .toList();
                assertThat(ran)
                        .as(migrations.clauses().toString())
                        .hasSizeGreaterThanOrEqualTo(CHANGES)
                        .doesNotHaveDuplicates();
                assertThat(log + replicators[0].err() + replicators[1].err()).doesNotContain("copied again");
                System.out.printf(
                        "%d shards into %s, %d kills, %d writes: %s ran as %s%n",
                        SHARDS, kind, KILLS, writes, migrations.clauses(), ran);
            } finally {
                Stream.of(replicators).forEach(JavaProcess::close);
            }
        }
    }

    private void awaitCaughtUp() throws InterruptedException {
        for (int i = 0; i < 2; i++) {
            Task task = tasks.get(i);
            task.awaitCaughtUp(replicators[i]);
            Tidewire.await(
                    replicators[i],
                    () -> task.status().at("/merged/0/changesDue").asInt(-1) == 0);
        }
    }

    /** Returns the number of writes. Each kill follows a share of the DDL, after a random time. */
    private long storm(boolean origin) throws Exception {
        FutureTask<Long> load = new FutureTask<>(() -> write(origin));
        new Thread(load).start();
        List<Integer> turns = IntStream.range(0, SHARDS * CHANGES)
                .map(n -> n % SHARDS)
                .boxed()
                .collect(toCollection(ArrayList::new));
        Collections.shuffle(turns, random);
        try {
            for (int kill = 0; kill < KILLS; kill++) {
                for (int shard : turns.subList(kill * turns.size() / KILLS, (kill + 1) * turns.size() / KILLS)) {
                    synchronized (versions) {
                        tasks.get(shard % 2)
                                .onSource("ALTER TABLE s_" + shard + " "
                                        + migrations.clauses().get(versions[shard]++));
                    }
                }
                Thread.sleep(random.nextInt(random.nextBoolean() ? 100 : 1500));
                restart(kill % 2);
            }
        } finally {
            done.set(true);
        }
        return load.get();
    }

    private void restart(int i) throws InterruptedException {
        assertThat(replicators[i].alive()).as(replicators[i]::err).isTrue();
        log.append(replicators[i].err());
        replicators[i].close();
        replicators[i] = tasks.get(i).follow();
        Tidewire.await(replicators[i], () -> replicators[i].err().contains("Following"));
    }

    private long write(boolean origin) throws SQLException, InterruptedException {
        Random choices = new Random(seed);
        long writes = 0;
        try (Connection first = tasks.get(0).source.connect();
                Connection second = tasks.get(1).source.connect()) {
            List<Statement> sources = List.of(first.createStatement(), second.createStatement());
            for (; !done.get(); writes++) {
                int shard = choices.nextInt(SHARDS);
                synchronized (versions) {
                    sources.get(shard % 2)
                            .execute(migrations.write(
                                    choices,
                                    tasks.get(shard % 2).database + ".s_" + shard,
                                    versions[shard],
                                    origin ? 0 : 10 * shard));
                }
                Thread.sleep(2);
            }
        }
        return writes;
    }
}
