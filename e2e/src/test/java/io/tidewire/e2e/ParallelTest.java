package io.tidewire.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Log;
import io.tidewire.e2e.support.Meddler;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.replicator.mysql.sink.rows.Accents;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.net.Socket;
import java.sql.Connection;
import java.sql.Statement;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Lanes write a backlog side by side, with no conflict missed, no deadlock among them, and each transaction once. */
class ParallelTest {
    private static final String TABLES = """
            CREATE TABLE plain (id INT PRIMARY KEY, n INT, KEY (n));
            CREATE TABLE swaps (id INT PRIMARY KEY, u INT, UNIQUE KEY (u));
            CREATE TABLE words (w VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY, n INT);
            CREATE TABLE accents LIKE words;
            CREATE TABLE prefixes (w VARCHAR(9) COLLATE utf8mb4_bin, n INT, PRIMARY KEY (w(3)));
            CREATE TABLE parent (id INT PRIMARY KEY);
            CREATE TABLE child (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE);
            CREATE TABLE nokey (n INT);
            CREATE TABLE indexed (n INT, KEY (n));
            """;

    /** A row that comes takes the place of one that only its key's comparison calls equal. */
    private static String change(Random random, int round) {
        int n = random.nextInt(300);
        String keyless = n < 150 ? "nokey" : "indexed";
        return switch (random.nextInt(10)) {
                    case 0 ->
                        "DELETE FROM plain WHERE id = %1$d;\nINSERT INTO plain VALUES (%1$d, %2$d);"
                                .formatted(n, round);
                    case 1 -> "UPDATE plain SET n = %d WHERE id = %d;".formatted(round, n);
                    case 2 ->
                        "DELETE FROM swaps WHERE u = %1$d;\nINSERT INTO swaps VALUES (%2$d, %1$d);"
                                .formatted(n % 30, round);
                    case 3 ->
                        "DELETE FROM words WHERE w = '%1$s';\nINSERT INTO words VALUES ('%1$s', 0);"
                                .formatted((random.nextBoolean() ? "k" : "K") + n % 30 + " ".repeat(random.nextInt(3)));
                    case 4 ->
                        "DELETE FROM accents WHERE w = '%1$s';\nINSERT INTO accents VALUES ('%1$s', 0);"
                                .formatted((random.nextBoolean() ? "e" : "é") + n % 30);
                    case 5 ->
                        "DELETE FROM prefixes WHERE w LIKE '%1$d%%';\nINSERT INTO prefixes VALUES ('%1$d%2$d', 0);"
                                .formatted(100 + n % 30, round);
                    case 6 ->
                        "INSERT IGNORE INTO parent VALUES (%1$d);\nINSERT INTO child VALUES (%2$d, %1$d);"
                                .formatted(n % 30, round);
                    case 7 -> "DELETE FROM parent WHERE id = " + n % 30 + ";";
                    case 8 -> "INSERT INTO " + keyless + " VALUES (" + n % 3 + ");";
                    default -> "UPDATE " + keyless + " SET n = n + 1 WHERE n = " + n % 3 + " LIMIT 1;";
                }
                + "\n";
    }

    @ParameterizedTest
    @CsvSource({
        "MARIADB_TO_MARIADB, FULL",
        "MARIADB_TO_MARIADB, MINIMAL",
        "MYSQL_TO_MYSQL, FULL",
        "MARIADB_TO_TIDB, FULL",
        "MYSQL_TO_TIDB, MINIMAL"
    })
    void conflictingTransactionsKeepTheirOrder(Route route, String image) throws Exception {
        try (Task task = route.newTask().inLanes();
                Log log = new Log()) {
            task.onSource(TABLES);
            task.catchUp();
            Random random = new Random(route.ordinal());
            for (int part = 0; part < 3; part++) {
                task.onSource(IntStream.range(600 * part, 600 * (part + 1))
                        .mapToObj(round -> change(random, round))
                        .collect(joining("", "SET binlog_row_image = " + image + ";\n", "")));
                task.catchUp();
                task.assertEqual();
            }
            assertThat(log.text().lines())
                    .as(() -> task.target.rows("SHOW ENGINE INNODB STATUS").toString())
                    .noneMatch(line -> line.contains("has rolled back") || line.contains("Trying again"));
            assertThat(task.targetValue("SELECT COUNT(*) > 1 FROM tidewire.lane WHERE task = '@' AND done <> ''"))
                    .isEqualTo("1");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL", "MYSQL_TO_TIDB"})
    void charactersThatACollationCallsEqualConflict(Route route) throws Exception {
        Server target = route.orSkip().target();
        try (Task task = route.newTask()) {
            String known = IntStream.range('!', 0xD000)
                    .mapToObj(Character::toString)
                    .filter(text -> Accents.remove(text.getBytes(UTF_8)) != null)
                    .map(text -> "(x'" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "', x'"
                            + HexFormat.of()
                                    .formatHex(new String(Accents.remove(text.getBytes(UTF_8)), UTF_8)
                                            .toLowerCase(Locale.ROOT)
                                            .getBytes(UTF_8))
                            + "')")
                    .collect(joining(","));
            String table = task.database + ".letters";
            target.execute(
                    "CREATE DATABASE IF NOT EXISTS " + task.database,
                    "CREATE TABLE " + table + " (c VARCHAR(1) CHARSET utf8mb4, base VARBINARY(4))",
                    "INSERT INTO " + table + " VALUES " + known);
            List<String> collations = List.of(
                    "general_ci", "unicode_ci", route == Route.MARIADB_TO_MARIADB ? "uca1400_ai_ci" : "0900_ai_ci");
            for (String collation : collations) {
                assertThat(target.value("SELECT MAX(n) FROM (SELECT COUNT(DISTINCT base) n FROM " + table
                                + " GROUP BY c COLLATE utf8mb4_" + collation + ") g"))
                        .as(collation)
                        .isEqualTo("1");
            }
        }
    }

    /** Transactions that each change one row, which shows if it is done twice. */
    private static Task withBacklog(Task task) throws InterruptedException {
        task.inLanes();
        task.onSource("CREATE TABLE t (id INT PRIMARY KEY, n INT);\n"
                + IntStream.range(0, 200)
                        .mapToObj(id -> "(" + id + ", 0)")
                        .collect(joining(",", "INSERT INTO t VALUES ", ";")));
        task.catchUp();
        task.onSource(IntStream.range(0, 400)
                .mapToObj(n -> "UPDATE t SET n = n + 1 WHERE id = " + n % 200 + ";\n")
                .collect(joining()));
        return task;
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB, true", "MYSQL_WITHOUT_GTIDS_TO_MARIADB, false", "MYSQL_TO_TIDB, true"})
    void oneLaneLosesItsLinkWhileOthersCommit(Route route, boolean delivered) throws Exception {
        try (Task task = withBacklog(route.newTask());
                Meddler link = new Meddler(route.target())) {
            link.cutAt("(?s)UPDATE tidewire.lane SET source.* AND lane = 1", delivered);
            task.catchUpBetween(task.source.url(), link.url());
            assertThat(link.hasCut()).isTrue();
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB, 3", "MYSQL_TO_TIDB, 120"})
    void aMissingRowStopsTheTaskAndWhatOtherLanesDidIsNotDoneAgain(Route route, int id) throws Exception {
        try (Task task = withBacklog(route.newTask())) {
            task.onTarget("DELETE FROM t WHERE id = " + id + ";");
            task.onSource("DELETE FROM t WHERE id >= 190;");
            for (int run = 0; run < 2; run++) {
                assertThatThrownBy(task::catchUp)
                        .hasMessageContaining("the row (id=" + id + "), which the target does not have");
            }
            assertThat(task.targetValue("SELECT COUNT(*) FROM @.t WHERE id = " + id))
                    .isEqualTo("0");
            task.onTarget("INSERT INTO t VALUES (" + id + ", 0);");
            task.catchUp();
            task.assertEqual();
        }
    }

    @Test
    void anOptimisticWriterThatMeetsAnotherSessionsWriteLeavesItsRowsToOneConnection() throws Exception {
        try (Task task = withBacklog(Route.MARIADB_TO_TIDB.newTask());
                Meddler link = new Meddler(task.target);
                Log log = new Log()) {
            AtomicBoolean first = new AtomicBoolean(true);
            link.watchRequests((connection, sql) -> {
                if (sql.contains("UPDATE tidewire.lane SET source") && first.getAndSet(false)) {
                    task.target.execute(
                            "BEGIN",
                            "UPDATE " + task.database + ".t SET n = n + 9",
                            "UPDATE " + task.database + ".t SET n = n - 9",
                            "COMMIT");
                }
            });
            task.catchUpBetween(task.source.url(), link.url());
            assertThat(log.text()).contains("has rolled back: error 9007").doesNotContain("Trying again");
            task.assertEqual();
        }
    }

    /** Such a transaction holds no lock on its fence, so only its commit can notice. */
    @Test
    void anOptimisticWriterThatIsFencedJustBeforeItsCommitCommitsNothing() throws Exception {
        try (Task task = Route.MARIADB_TO_TIDB.newTask().inLanes();
                Meddler link = new Meddler(task.target);
                Log log = new Log()) {
            task.onSource("CREATE TABLE t (n INT);");
            task.catchUp();
            task.onSource("INSERT INTO t VALUES (1);");
            AtomicReference<Socket> writer = new AtomicReference<>();
            link.watchRequests((connection, sql) -> {
                if (sql.contains("UPDATE tidewire.lane SET source")) {
                    writer.set(connection);
                } else if (sql.equals("\3COMMIT") && writer.compareAndSet(connection, null)) {
                    task.target.execute("UPDATE tidewire.lane SET epoch = 0 WHERE task = '" + task.database + "'");
                }
            });
            task.catchUpBetween(task.source.url(), link.url());
            assertThat(log.text()).contains("has rolled back: error 9007");
            task.assertEqual();
        }
    }

    /** Without the workaround for TiDB's prefetch, about every second round fails at its COMMIT. Only the task's own connection locks rows. */
    @Test
    void aWriterThatWaitsForARowLockOnTidbCommits() throws Exception {
        try (Task task = Route.MARIADB_TO_TIDB.newTask();
                Log log = new Log();
                Connection holder = task.target.connect();
                Statement sql = holder.createStatement()) {
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY, n INT);\nINSERT INTO t SELECT seq, 0 FROM seq_1_to_18000;");
            task.catchUp();
            for (int end = 3_000; end <= 18_000; end += 3_000) {
                sql.execute("BEGIN PESSIMISTIC");
                sql.execute("SELECT * FROM " + task.database + ".t WHERE id = " + end + " FOR UPDATE");
                task.onSource("DELETE FROM t WHERE id <= " + end + ";");
                FutureTask<Object> run = new FutureTask<>(() -> {
                    task.catchUp();
                    return null;
                });
                new Thread(run).start();
                while (!run.isDone()
                        && task.targetValue(
                                        "SELECT COUNT(*) FROM information_schema.TIDB_TRX WHERE STATE = 'LockWaiting'")
                                .equals("0")) {
                    Thread.sleep(20);
                }
                Thread.sleep(100);
                sql.execute("COMMIT");
                run.get();
            }
            task.assertEqual();
            assertThat(log.text()).doesNotContain("Trying again");
        }
    }

    @Test
    void aTargetThatLogsStatementsGetsOneWriter() throws Exception {
        try (Server target = Servers.start(ServerKind.MARIADB, "UTC", "--binlog-format=STATEMENT");
                Task task = withBacklog(new Task(Route.MARIADB_TO_MARIADB.source(), target, "one_writer"))) {
            task.catchUp();
            task.assertEqual();
            assertThat(task.targetValue("SELECT COUNT(*) FROM tidewire.lane")).isEqualTo("0");
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB_TO_MARIADB", "MYSQL_TO_TIDB"})
    void foldedChangesToWideAndKeylessRowsEndAsOnTheSource(Route route) throws Exception {
        try (Task task = route.newTask().inLanes();
                Log log = new Log()) {
            task.onSource("""
                    CREATE TABLE wide (id INT PRIMARY KEY, n INT, m INT, pad TEXT,
                      at TIMESTAMP NOT NULL DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP);
                    INSERT INTO wide (id, n, m, pad) VALUES (1, 0, 0, REPEAT('x', 9000)), (2, 0, 0, REPEAT('y', 9000));
                    CREATE TABLE nokey (n INT, w VARCHAR(3));
                    INSERT INTO nokey VALUES (0, 'a'), (0, 'A'), (1, NULL), (1, 'a'), (1, 'a');
                    """);
            task.catchUp();
            Random random = new Random(1);
            for (int part = 0; part < 3; part++) {
                task.onSource(random.ints(150, 0, 600)
                        .mapToObj(n -> switch (n % 6) {
                            case 0 -> "UPDATE wide SET n = n + 1, at = at WHERE id = 1;";
                            case 1 -> "UPDATE wide SET m = NULLIF(%d, 1) WHERE id = 2;".formatted(n % 5);
                            case 2 -> "INSERT INTO nokey VALUES (%d, 'a');".formatted(n / 6 % 3);
                            case 3 -> "DELETE FROM nokey WHERE n = %d LIMIT 1;".formatted(n / 6 % 9);
                            default -> "UPDATE nokey SET n = (n + 1) %% 3 WHERE n = %d LIMIT 2;".formatted(n / 6 % 3);
                        })
                        .collect(joining("\n")));
                task.catchUp();
                task.assertEqual();
            }
            assertThat(log.text()).doesNotContain("has rolled back");
        }
    }
}
