package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.Dm;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real DM replicates into a real TiDB while the source is written. Then Tidewire imports its task and goes on. */
class DmTakeoverTest {
    private static final String COLUMNS = " (id INT PRIMARY KEY, n INT NOT NULL, code INT UNIQUE)";

    @TempDir
    Path folder;

    private final List<Server> sources = new ArrayList<>();
    private final Random random = new Random(1);
    private int lastId;

    @BeforeAll
    static void needsDm() {
        assumeTrue(Dm.isInstalled(), "dm-master, dm-worker and dmctl must be on the PATH.");
        assumeTrue(Servers.isLocal(ServerKind.TIDB), "tidb-server must be on the PATH.");
        assumeTrue(
                Servers.hasOldMysql(),
                "DM 7.5 cannot read MySQL 8.4. Set " + Servers.OLD_MYSQL + " to a mysqld of 8.0.");
    }

    @AfterEach
    void stopSources() {
        sources.forEach(Server::close);
    }

    private Server source(String... tables) {
        Server source = Servers.startOldMysql();
        sources.add(source);
        for (String table : tables) {
            source.execute(
                    "CREATE DATABASE IF NOT EXISTS " + table.substring(0, table.indexOf('.')) + " COLLATE utf8mb4_bin",
                    "CREATE TABLE " + table + COLUMNS);
        }
        write(source, tables);
        return source;
    }

    /** Changes that fail or end differently if they are applied twice, or left out. */
    private void write(Server source, String... tables) {
        List<String> statements = new ArrayList<>();
        for (int round = 0; round < 20; round++) {
            for (String table : tables) {
                statements.addAll(List.of(
                        "BEGIN",
                        "INSERT INTO " + table + " (id, n, code) VALUES (" + ++lastId + ", 0, " + lastId + ")",
                        "UPDATE " + table + " SET n = n + 1, code = -code WHERE id % 7 = " + random.nextInt(7),
                        "DELETE FROM " + table + " WHERE id = " + random.nextInt(lastId),
                        "COMMIT"));
            }
        }
        source.execute(statements.toArray(String[]::new));
    }

    private static void await(Dm dm, BooleanSupplier condition) throws Exception {
        while (!condition.getAsBoolean()) {
            dm.control("query-status", "bench");
            Thread.sleep(200);
        }
    }

    private void awaitCheckpoints(Dm dm, Server target) throws Exception {
        await(
                dm,
                () -> !target.rows(
                                        "SELECT 1 FROM information_schema.tables WHERE table_name = 'bench_syncer_checkpoint'")
                                .isEmpty()
                        && target.rows(
                                                "SELECT 1 FROM dm_meta.bench_syncer_checkpoint WHERE is_global AND exit_safe_binlog_name = ''")
                                        .size()
                                == sources.size());
    }

    private static Tidewire.Result importTask(Dm dm) throws InterruptedException {
        return Tidewire.run(
                Stream.concat(Stream.of("import-dm"), dm.files().stream().map(Path::toString))
                        .toList());
    }

    /** Does what the printed file asks of the user, and then replicates and verifies. */
    private void goOn(String settings, Server target) throws Exception {
        assertThat(settings).contains("start-at").doesNotContain(target.password());
        Files.writeString(folder.resolve("target.password"), target.password());
        for (int i = 0; i < sources.size(); i++) {
            assertThat(settings).doesNotContain(Dm.passwordOn(sources.get(i)));
            Files.writeString(folder.resolve("source-s" + (i + 1) + ".password"), Dm.passwordOn(sources.get(i)));
        }
        String file =
                Files.writeString(folder.resolve("tidewire.yaml"), settings).toString();
        String tableIds =
                "SELECT table_name, tidb_table_id FROM information_schema.tables WHERE table_schema IN ('shop', 'archive') ORDER BY 1";
        List<List<String>> before = target.rows(tableIds);
        for (List<String> command : List.of(
                List.of("replicate", "--until-caught-up", "--config", file), List.of("verify", "--config", file))) {
            Tidewire.Result result = Tidewire.run(command);
            assertThat(result.exitCode())
                    .as(settings + result.out() + result.err())
                    .isZero();
        }
        assertThat(target.rows(tableIds)).as("no table was copied again").isEqualTo(before);
    }

    private static List<List<String>> rows(Server server, String... tables) {
        return Stream.of(tables)
                .flatMap(table -> server.rows("SELECT * FROM " + table).stream())
                .toList();
    }

    private static void assertSame(List<List<String>> onTarget, List<List<String>> onSource) {
        assertThat(onTarget).isNotEmpty().containsExactlyInAnyOrderElementsOf(onSource);
    }

    @Test
    void aTaskThatIsStoppedUnderLoadGoesOn() throws Exception {
        String[] tables = {"shop.users", "shop.orders"};
        Server source = source(tables);
        try (Server target = Servers.start(ServerKind.TIDB, "UTC");
                Dm dm = new Dm(source)) {
            dm.select("shop")
                    .route("shop.orders", "archive.orders")
                    .route("shop", "shop")
                    .replicate(target);
            awaitCheckpoints(dm, target);
            Tidewire.Result running = importTask(dm);
            assertThat(running.exitCode()).isEqualTo(1);
            assertThat(running.err()).contains("still runs");

            AtomicBoolean stopped = new AtomicBoolean();
            CompletableFuture<Void> load = CompletableFuture.runAsync(() -> {
                while (!stopped.get()) {
                    write(source, tables);
                }
            });
            try {
                await(dm, () -> Integer.parseInt(target.value("SELECT COUNT(*) FROM shop.users")) > 50);
                dm.control("stop-task", "bench");
            } finally {
                stopped.set(true);
                load.join();
            }
            write(source, tables);

            Tidewire.Result result = importTask(dm);
            assertThat(result.exitCode()).as(result.err()).isZero();
            goOn(result.out(), target);
            assertSame(rows(target, "shop.users"), rows(source, "shop.users"));
            assertSame(rows(target, "archive.orders"), rows(source, "shop.orders"));
        }
    }

    @Test
    void rowsThatAKilledWorkerAppliedPastItsCheckpointAreReplayed() throws Exception {
        Server source = source("shop.orders");
        try (Server target = Servers.start(ServerKind.TIDB, "UTC");
                Dm dm = new Dm(source)) {
            dm.select("shop").replicate(target);
            awaitCheckpoints(dm, target);
            // This lock keeps DM from storing a later checkpoint while it applies rows.
            try (Connection blocker = target.connect();
                    Statement statement = blocker.createStatement()) {
                statement.execute("BEGIN PESSIMISTIC");
                statement.execute("SELECT id FROM dm_meta.bench_syncer_checkpoint FOR UPDATE");
                List<List<String>> atCheckpoint = rows(target, "shop.orders");
                write(source, "shop.orders");
                await(dm, () -> !rows(target, "shop.orders").equals(atCheckpoint));
                dm.killWorkers();
            }
            write(source, "shop.orders");

            Tidewire.Result result = importTask(dm);
            assertThat(result.exitCode()).isEqualTo(1);
            assertThat(result.out()).contains("its worker died", "replay-until: \"now\"");
            goOn(result.out().replace("decide-these-then-delete-this-key:", ""), target);
            assertSame(rows(target, "shop.orders"), rows(source, "shop.orders"));
        }
    }

    @Test
    void aShardedTaskGoesOnOnceItsDdlIsResolved() throws Exception {
        String[] shards = {"shop_1.orders_1", "shop_1.orders_2"};
        Server one = source(shards);
        Server two = source("shop_2.orders_1");
        try (Server target = Servers.start(ServerKind.TIDB, "UTC");
                Dm dm = new Dm(one, two)) {
            dm.select("shop_*")
                    .route("shop_*.orders_*", "shop.orders")
                    .shardMode("pessimistic")
                    .replicate(target);
            awaitCheckpoints(dm, target);

            // The first source is halfway through the DDL, and the second waits for it.
            one.execute("ALTER TABLE shop_1.orders_1 ADD note INT");
            two.execute("ALTER TABLE shop_2.orders_1 ADD note INT");
            while (!dm.control("shard-ddl-lock").contains("note")
                    || !dm.control("query-status", "bench", "-s", "s1").contains("note")) {
                Thread.sleep(200);
            }
            dm.control("stop-task", "bench");
            Tidewire.Result halfway = importTask(dm);
            assertThat(halfway.exitCode()).isEqualTo(1);
            assertThat(halfway.err()).contains("Source s1: ", "Source s2: ", "Let DM finish it");

            dm.replicate(target);
            one.execute("ALTER TABLE shop_1.orders_2 ADD note INT");
            write(one, shards);
            write(two, "shop_2.orders_1");
            Set<List<String>> expected = new HashSet<>(rows(one, shards));
            expected.addAll(rows(two, "shop_2.orders_1"));
            await(dm, () -> new HashSet<>(rows(target, "shop.orders")).equals(expected));
            dm.control("stop-task", "bench");
            write(one, shards);
            write(two, "shop_2.orders_1");

            Tidewire.Result result = importTask(dm);
            assertThat(result.exitCode()).as(result.err()).isZero();
            goOn(result.out(), target);
            assertSame(
                    rows(target, "shop.orders"),
                    Stream.concat(rows(one, shards).stream(), rows(two, "shop_2.orders_1").stream())
                            .toList());
        }
    }
}
