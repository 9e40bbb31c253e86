package io.tidewire.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.DdlLog;
import io.tidewire.e2e.support.Log;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.replicator.model.rules.Ignore;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.StateFormat;
import io.tidewire.replicator.mysql.sink.state.StoredTasks;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a released format left on a target opens in this release. */
class StoredStateTest {
    /** What replicators of format 5 left when they were killed: four tasks of one target, with their spools. */
    private static final Path KILLED = Path.of("src/test/resources/state/format-5-killed");

    /** The GTID at which each task's source script ends. */
    private static final Map<String, String> ENDS =
            Map.of("v5_stopped", "0-5-5", "v5_copy", "0-5-16", "v5_ddl", "0-5-27", "v5_lanes", "0-5-33");

    /** It has the server_id of that sample's source, so that positions and spools are used as they are. */
    private static Server source;

    @BeforeAll
    static void startSource() {
        source = Servers.start(ServerKind.MARIADB, "UTC", "--server-id=5");
    }

    @AfterAll
    static void stopSource() {
        source.close();
    }

    /** The task had a renamed table that ignores events, and a session that is long gone. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MARIADB_TO_TIDB"})
    void formatFive(Route route) throws Exception {
        try (Task task = route.newTask("stored_v5").withRules("@.old=@.t", "@.old:delete,drop")) {
            task.onSource("CREATE TABLE old (n INT);");
            List<String> status = task.source.rows("SHOW MASTER STATUS").get(0);
            load(task, "format-5.sql", status, task.source.value("SELECT @@gtid_binlog_pos"), "");
            try (Session session = new Session("target", ServerUrl.parse(task.targetUrl))) {
                assertThat(StoredTasks.require(session, task.database)
                                .rules()
                                .ignoredFor(new TableName(task.database, "old")))
                        .containsExactly(Ignore.Event.DELETE, Ignore.Event.DROP);
            }
            task.onSource("INSERT INTO old VALUES (2);");
            task.catchUp();
            assertThat(task.targetValue("SELECT SUM(n) FROM @.t")).isEqualTo("3");
        }
    }

    /** Format 5 relied on the target's foreign keys, and could leave one on a parent's old name. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MARIADB_TO_TIDB"})
    void formatFiveWithForeignKeys(Route route) throws Exception {
        try (Task task = route.newTask("stored_v5").withRules("@.old=@.t", "@.old:delete,drop");
                Log log = new Log()) {
            String tables = """
                    CREATE TABLE parent (id INT PRIMARY KEY);
                    CREATE TABLE sound (p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE);
                    CREATE TABLE astray (p INT, FOREIGN KEY (p) REFERENCES %s (id) ON DELETE CASCADE);
                    INSERT INTO parent VALUES (1), (2);
                    INSERT INTO sound VALUES (1), (2);
                    INSERT INTO astray VALUES (1), (2);
                    """;
            task.onSource("CREATE TABLE old (n INT);\n" + tables.formatted("parent"));
            List<String> status = task.source.rows("SHOW MASTER STATUS").get(0);
            load(task, "format-5.sql", status, task.source.value("SELECT @@gtid_binlog_pos"), "");
            task.onTarget("SET foreign_key_checks = 0;\n" + tables.formatted("gone")
                    + "INSERT INTO tidewire.object SELECT 'stored_v5', table_schema, table_name FROM information_schema.tables"
                    + " WHERE table_schema = 'stored_v5' AND table_name <> 't';");
            assertThat(task.status().path("comparison").isNull()).isTrue();

            task.onSource("DELETE FROM parent WHERE id = 1;");
            task.catchUp();
            assertThat(task.targetValue("SELECT GROUP_CONCAT(s.p, a.p) FROM @.sound s, @.astray a"))
                    .isEqualTo("22");
            assertThat(log.copies()).singleElement().asString().contains(".astray will");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MARIADB_TO_TIDB"})
    void aFirstCopyGoesOnAndKeepsWhatItHasFinished(Route route) throws Exception {
        try (Task task = killed(route, "v5_copy");
                Log log = new Log()) {
            task.onTarget(
                    "UPDATE t SET v = 'kept' WHERE id = 10;\nDELETE FROM t WHERE id = 11;\nINSERT INTO done VALUES (9);");
            task.catchUp();
            assertThat(task.targetValue("SELECT GROUP_CONCAT(v ORDER BY id) FROM @.t WHERE id IN (2, 3, 10, 11)"))
                    .as("the finished range ends at 10")
                    .isEqualTo("spooled,kept,row 11");
            assertThat(task.targetValue("SELECT GROUP_CONCAT(n ORDER BY n) FROM @.done"))
                    .isEqualTo("1,1,2,9");
            assertThat(log.copies()).isEmpty();

            task.onTarget("UPDATE t SET v = 'row 10' WHERE id = 10;\nDELETE FROM done WHERE n = 9;");
            task.assertEqual();
            assertMigrated(task);
        }
    }

    /** The journal reads the same whether or not the part that was sent has reached the target. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDdlOfSeveralPartsIsNeitherLostNorRunTwice(boolean arrived) throws Exception {
        try (Task task = killed(Route.MARIADB_TO_TIDB, "v5_ddl");
                Log log = new Log()) {
            if (!arrived) {
                task.onTarget("ALTER TABLE t DROP n;");
            }
            List<String> before = alters(task);
            task.catchUp();

            List<String> sent = new ArrayList<>(alters(task));
            before.forEach(sent::remove);
            assertThat(sent).filteredOn(sql -> sql.contains("ADD COLUMN `n`")).hasSize(arrived ? 0 : 1);
            assertThat(sent)
                    .filteredOn(sql -> !sql.contains("ADD COLUMN `n`"))
                    .containsExactlyInAnyOrder(
                            "ALTER TABLE `v5_ddl`.`t` ADD INDEX `n` (n), ADD UNIQUE INDEX `ip` (ip)",
                            "ALTER TABLE `v5_ddl`.`t` ADD COLUMN `at` DATETIME");
            assertThat(log.text()).contains("Copied v5_ddl.other").doesNotContain("Copied v5_ddl.t");
            assertThat(task.targetValue("SELECT notes FROM tidewire.note WHERE task = '@' AND name = 't'"))
                    .contains("inet4", "latin1_swedish_ci");
            task.assertEqualRows();
            task.assertVerified();
            assertMigrated(task);

            assertThat(task.findings()).contains("letter-case:@.t.v");
            task.recopy("t");
            task.catchUp();
            assertThat(task.findings()).noneMatch(id -> id.startsWith("letter-case"));
            task.assertEqual();
        }
    }

    private static List<String> alters(Task task) {
        return DdlLog.of(task.target, task.database).stream()
                .filter(sql -> sql.startsWith("ALTER TABLE `v5_ddl`.`t`"))
                .toList();
    }

    /** The source's binlog has the XA transaction's commit, but no longer its rows. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MARIADB_TO_TIDB"})
    void aWritersLeadAndAPreparedXaTransactionAreKept(Route route) throws Exception {
        try (Task task = killed(route, "v5_lanes");
                Log log = new Log()) {
            task.onSource("""
                    UPDATE behind SET pad = REPEAT('x', 70000);
                    INSERT INTO ahead VALUES (1);
                    XA COMMIT 'x1';
                    """);
            task.catchUp();
            assertThat(task.targetValue("SELECT CONCAT(COUNT(*), MAX(v)) FROM @.ahead, @.xa"))
                    .isEqualTo("1é");
            assertThat(log.text()).doesNotContain("Copied");
            task.assertEqual();
        }
    }

    @Test
    void statusCheckAndVerifyChangeNothing() throws Exception {
        try (Task task = killed(Route.MARIADB_TO_MARIADB, "v5_stopped")) {
            Map<String, Object> before = stored(task);

            Tidewire.Result status = Tidewire.run(List.of("status", "--target", task.targetUrl));
            assertThat(status.out())
                    .as(status.err())
                    .containsSubsequence(
                            "Task v5_copy",
                            "none, until the first copy is whole",
                            "Task v5_ddl",
                            "GTID 0-5-22",
                            "v5_ddl.other: the new column u",
                            "Task v5_lanes",
                            "Task v5_stopped",
                            "Duplicate column name");

            // It finds the task's position, and that the binlog lacks what follows. It does not look into spools.
            Tidewire.Result check = task.check(source.url(), task.targetUrl);
            assertThat(check.out())
                    .as(check.err())
                    .doesNotContain("is not empty")
                    .contains("purged", "Not ready: 1 problem.");

            Tidewire.Result verify = Tidewire.run(task.arguments("verify", source.url(), task.targetUrl));
            assertThat(verify.out()).as(verify.err()).contains("v5_stopped.t: row (id=2)");
            assertThat(verify.exitCode()).isEqualTo(1);

            assertThat(stored(task)).isEqualTo(before);
        } finally {
            Route.MARIADB_TO_MARIADB.target().execute("DROP DATABASE IF EXISTS tidewire");
        }
    }

    @Test
    void skipDdlActsOnItWithoutMigrating() throws Exception {
        try (Task task = killed(Route.MARIADB_TO_MARIADB, "v5_stopped")) {
            assertThat(task.order("skip-ddl").out()).contains("ALTER TABLE t ADD n INT");
            assertThat(format(task)).isEqualTo("5");
            task.catchUp();
            task.assertEqual();
        }
    }

    @Test
    void recopyMigratesEveryTaskOfTheTarget() throws Exception {
        try (Task task = killed(Route.MARIADB_TO_MARIADB, "v5_lanes")) {
            task.onSource("UPDATE behind SET pad = 'x';\nINSERT INTO ahead VALUES (1);\nXA COMMIT 'x1';");
            task.onTarget("INSERT INTO ahead VALUES (9);");
            Tidewire.Result recopy = task.order("recopy", "--table", "v5_lanes.ahead");
            assertThat(recopy.exitCode()).as(recopy.err()).isZero();
            assertMigrated(task);
            assertThat(
                            task.target.rows(
                                    "SELECT CONCAT_WS(' ', task, name, status, owned) FROM tidewire.table_state ORDER BY task, name"))
                    .map(row -> row.get(0))
                    .containsExactly(
                            "v5_copy done streaming 1",
                            "v5_copy t copying 1",
                            "v5_copy waiting copying 1",
                            "v5_ddl other pending 1",
                            "v5_ddl t streaming 1",
                            "v5_lanes ahead streaming 1",
                            "v5_lanes behind streaming 1",
                            "v5_lanes xa streaming 1",
                            "v5_stopped t streaming 1");
            task.catchUp();
            task.assertEqual();
        }
        try (Task second = withTablesAndSpool(Route.MARIADB_TO_MARIADB, "v5_copy")) {
            second.onTarget("UPDATE t SET v = 'kept' WHERE id = 10;");
            second.catchUp();
            assertThat(second.targetValue("SELECT v FROM @.t WHERE id = 10")).isEqualTo("kept");
            second.onTarget("UPDATE t SET v = 'row 10' WHERE id = 10;");
            second.assertEqual();
        }
    }

    /** The lock is that of another task than the one which starts. */
    @Test
    void theMigrationWaitsForAReplicatorOfTheEarlierRelease() throws Exception {
        try (Task task = killed(Route.MARIADB_TO_TIDB, "v5_copy");
                Connection earlier = task.target.connect()) {
            String lock = "'tidewire-" + digest("v5_lanes") + "'";
            earlier.createStatement().execute("SELECT GET_LOCK(" + lock + ", 10)");
            Map<String, Object> before = stored(task);
            List<String> arguments = task.arguments("replicate", source.url(), task.targetUrl);
            arguments.add("--until-caught-up");
            try (JavaProcess replicator = Tidewire.start(arguments)) {
                Tidewire.await(replicator, () -> replicator.err().contains("Stop all those replicators"));
                assertThat(replicator.err()).contains("a replicator of the earlier release", "holds task v5_lanes");
                assertThat(stored(task)).containsAllEntriesOf(before);

                earlier.createStatement().execute("SELECT RELEASE_LOCK(" + lock + ")");
                assertThat(replicator.waitFor()).as(replicator::err).isZero();
            }
            task.assertEqual();
            assertMigrated(task);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 7})
    void anotherFormatIsRefused(int version) throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newTask()) {
            task.target.execute(
                    "DROP DATABASE IF EXISTS tidewire",
                    "CREATE DATABASE tidewire",
                    "CREATE TABLE tidewire.format (version INT NOT NULL, PRIMARY KEY (version))",
                    "INSERT INTO tidewire.format VALUES (" + version + ")");
            try {
                Map<String, Object> before = stored(task);
                for (ThrowingCallable command : List.<ThrowingCallable>of(task::catchUp, task::status)) {
                    assertThatThrownBy(command)
                            .isInstanceOfSatisfying(
                                    StopException.class,
                                    stop -> assertThat(stop.withCode())
                                            .contains(
                                                    "has format " + version,
                                                    version > 5 ? "Upgrade Tidewire" : "copy again")
                                            .endsWith("[state-format]"));
                }
                assertThat(stored(task)).isEqualTo(before);
            } finally {
                task.target.execute("DROP DATABASE tidewire");
            }
        }
    }

    private static String format(Task task) {
        return task.targetValue("SELECT MAX(version) FROM tidewire.format");
    }

    private static void assertMigrated(Task task) {
        assertThat(format(task)).isEqualTo(String.valueOf(StateFormat.VERSION));
        assertThat(task.target.rows("SHOW TABLES FROM tidewire"))
                .map(row -> row.get(0))
                .doesNotContain("object", "stale", "copy");
    }

    /** The rows of each table of the tidewire database. */
    private static Map<String, Object> stored(Task task) {
        Map<String, Object> tables = new TreeMap<>();
        for (List<String> table : task.target.rows("SHOW TABLES FROM tidewire")) {
            tables.put(table.get(0), task.target.rows("SELECT * FROM tidewire.`" + table.get(0) + "`"));
        }
        return tables;
    }

    /** How format 5 names a task's lock, and records a table's id. */
    private static String digest(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString();
    }

    /** Loads the tidewire database of all four tasks, and the rest of one. */
    private static Task killed(Route route, String name) throws IOException, InterruptedException {
        Task task = withTablesAndSpool(route, name);
        String id = name.equals("v5_ddl")
                ? task.targetValue(
                        "SELECT TIDB_TABLE_ID FROM information_schema.tables WHERE table_schema = '@' AND table_name = 't'")
                : "";
        task.onTarget("DROP DATABASE IF EXISTS tidewire;\n"
                + Files.readString(KILLED.resolve("tidewire.sql")).replace("$TABLE_ID_DIGEST", digest(id)));
        return task;
    }

    /** The source is left with an empty binlog, so what the target lacks can only come from the sample. */
    private static Task withTablesAndSpool(Route route, String name) throws IOException, InterruptedException {
        Task task = new Task(source, route.orSkip().target(), name);
        task.onSource(Files.readString(KILLED.resolve("source/" + name + ".sql")));
        source.execute("RESET MASTER", "SET GLOBAL gtid_binlog_state = '" + ENDS.get(name) + "'");
        task.purgeBinlog();

        task.target.execute("CREATE DATABASE " + name);
        task.onTarget("DROP DATABASE " + name + ";\n" + Files.readString(KILLED.resolve("tables/" + name + ".sql")));
        try (Stream<Path> spools = Files.list(KILLED.resolve("spool"))) {
            for (Path spool : spools.toList()) {
                Path folder = Files.createDirectories(Tidewire.SPOOLS.resolve(spool.getFileName()));
                Programs.deleteTree(folder);
                Files.copy(
                        spool.resolve("1.spool"), Files.createDirectory(folder).resolve("1.spool"));
            }
        }
        return task;
    }

    private static void load(Task task, String sample, List<String> status, String gtids, String ddl)
            throws IOException {
        task.target.execute("DROP DATABASE IF EXISTS tidewire", "CREATE DATABASE " + task.database);
        task.onTarget("DROP DATABASE " + task.database + ";\n"
                + Files.readString(Path.of("src/test/resources/state", sample))
                        .replace("$SERVER_ID", task.source.value("SELECT @@server_id"))
                        .replace("$FILE", status.get(0))
                        .replace("$OFFSET", status.get(1))
                        .replace("$GTIDS", gtids)
                        .replace("$NEXT_GTID", ddl));
    }
}
