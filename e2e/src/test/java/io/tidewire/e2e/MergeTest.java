package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.e2e.support.Log;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Union;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.testkit.Programs;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Three shards, s_1 to s_3, are merged into the table merged of the task's second database. */
class MergeTest {
    private static final String COLUMNS =
            "(id INT PRIMARY KEY AUTO_INCREMENT, a INT NOT NULL DEFAULT 1, b VARCHAR(10), KEY by_a (a))";

    static Stream<Arguments> both() {
        return routes().flatMap(route -> Stream.of(Arguments.of(route, true), Arguments.of(route, false)));
    }

    static Stream<Route> routes() {
        return Stream.of(Route.MARIADB_TO_MARIADB, Route.MYSQL_TO_TIDB);
    }

    /** With an origin column the shards have the same ids. */
    private static Task copied(Route route, boolean origin) throws InterruptedException {
        Task task = shards(route, origin, origin ? 0 : 100);
        task.catchUp();
        return task;
    }

    private static Task shards(Route route, boolean origin, int step) {
        Task task = merging(route.newTask().inLanes(), "@_2.merged", origin);
        IntStream.rangeClosed(1, 3)
                .forEach(n -> task.onSource(
                        "CREATE TABLE s_%d %s AUTO_INCREMENT=%d;\nINSERT INTO s_%1$d (a, b) VALUES (%1$d, 'x'), (5, NULL);"
                                .formatted(n, COLUMNS, 1 + n * step)));
        return task;
    }

    private static Task merging(Task task, String merged, boolean origin) {
        return origin
                ? task.withShaping("--merge", "@.s_*=" + merged, "--origin-column", "origin")
                : task.withShaping("--merge", "@.s_*=" + merged);
    }

    private static void assertUnion(Task task, boolean origin) {
        new Union()
                .add(task.source, task.database, "s\\_%", origin ? task.database : "")
                .assertIsIn(task.target, task.database + "_2.merged");
        task.assertVerified();
    }

    private static String definition(Task task) {
        return task.target
                .rows("SHOW CREATE TABLE " + task.database + "_2.merged")
                .get(0)
                .get(1)
                .replace('"', '`');
    }

    private static void assertStops(Task task, StopCode code, String... texts) {
        assertThatThrownBy(task::catchUp)
                .isInstanceOfSatisfying(
                        StopException.class,
                        stop -> assertThat(stop.stopCode())
                                .as(stop.getMessage())
                                .isEqualTo(code))
                .hasMessageContainingAll(Stream.of(texts)
                        .map(text -> text.replace("@", task.database))
                        .toArray(String[]::new));
    }

    private static void recopyAll(Task task) throws InterruptedException {
        assertThat(task.order("recopy", "--table", task.database + "_2.merged").out())
                .contains("will copy");
    }

    @ParameterizedTest
    @MethodSource("both")
    void rowsAndNewShardsArrive(Route route, boolean origin) throws Exception {
        try (Task task = copied(route, origin)) {
            assertUnion(task, origin);
            assertThat(task.target.rows("SHOW DATABASES LIKE '" + task.database + "'"))
                    .as("a database with only shards")
                    .isEmpty();
            task.onSource("""
                    UPDATE s_1 SET b = 'new';
                    DELETE FROM s_2 WHERE a = 5;
                    UPDATE s_3 SET id = id + 10;
                    CREATE TABLE s_4 LIKE s_1;
                    INSERT INTO s_4 VALUES (900, 9, 'y');
                    CREATE TABLE plain (id INT PRIMARY KEY, s INT, FOREIGN KEY (s) REFERENCES s_4 (id));
                    INSERT INTO plain VALUES (1, 900);
                    """);
            task.catchUp();
            assertUnion(task, origin);
            assertThat(task.targetValue("SELECT s FROM @.plain")).isEqualTo("900");
            task.onTarget("UPDATE " + task.database + "_2.merged SET b = 'wrong' WHERE id = 900;\nINSERT INTO "
                    + task.database + "_2.merged (id, a"
                    + (origin
                            ? ", origin) VALUES (7, 7, '%s:%1$s.s_2');".formatted(task.database)
                            : ") VALUES (7, 7);"));
            assertThat(String.join("\n", task.verify()))
                    .contains(
                            "s_1: equal",
                            "s_4: row (id=900) differs",
                            origin
                                    ? "s_2: row (id=7) is only on the target"
                                    : "(all shards): the target has 1 more rows");
        }
    }

    @ParameterizedTest
    @MethodSource("routes")
    void oneShardIsTruncatedDroppedRenamedRepairedOrCopiedAgain(Route route) throws Exception {
        try (Task task = copied(route, true)) {
            task.onSource(
                    "TRUNCATE s_1;\nINSERT INTO s_1 VALUES (1, 11, 'again');\nDROP TABLE s_2;\nRENAME TABLE s_3 TO s_5;\nINSERT INTO s_5 (a) VALUES (55);");
            task.catchUp();
            assertUnion(task, true);
            task.target.execute("UPDATE " + task.database + "_2.merged SET b = 'wrong'");
            task.recopy("s_1");
            task.catchUp();
            assertThat(task.verify())
                    .anyMatch(line -> line.endsWith("s_1: equal"))
                    .anyMatch(line -> line.endsWith("s_5: row (id=1) differs"));
            assertThat(task.verifyCommand("--repair").out()).contains("s_5: repaired");
            assertUnion(task, true);
            task.source.execute("DROP DATABASE " + task.database);
            task.catchUp();
            assertThat(task.targetValue("SELECT COUNT(*) FROM @_2.merged")).isEqualTo("0");
        }
    }

    @ParameterizedTest
    @MethodSource("routes")
    void withoutAnOriginOneShardsRowsCannotLeave(Route route) throws Exception {
        try (Task task = copied(route, false)) {
            assertThatThrownBy(() -> task.recopy("s_1")).hasMessageContaining("Without --origin-column");
            task.onSource("TRUNCATE s_1;");
            assertStops(task, StopCode.ORIGIN_NEEDED, "@.s_1", "truncated");
            assertThat(task.targetValue("SELECT COUNT(*) FROM @_2.merged")).isEqualTo("6");
            recopyAll(task);
            task.catchUp();
            assertUnion(task, false);
            task.onSource("DROP TABLE s_2;");
            assertStops(task, StopCode.ORIGIN_NEEDED, "@.s_2", "dropped");
            merging(task.withRules("", "@.s_*:drop"), "@_2.merged", false).catchUp();
            assertThat(task.targetValue("SELECT COUNT(*) FROM @_2.merged")).isEqualTo("4");
        }
    }

    @ParameterizedTest
    @MethodSource("routes")
    void aCollisionNamesBothShardsAndOverwritesNothing(Route route) throws Exception {
        try (Task task = copied(route, false)) {
            task.onSource(
                    "BEGIN;\nINSERT INTO s_1 VALUES (7, 1, 'first');\nINSERT INTO s_3 VALUES (7, 1, 'second');\nCOMMIT;");
            assertStops(task, StopCode.SHARD_COLLISION, "@.s_3 and @.s_1 both have the key (id=7)");
            assertThat(task.targetValue("SELECT COUNT(*) FROM @_2.merged WHERE id = 7"))
                    .isEqualTo("0");
        }
        try (Task task = shards(route, false, 100)) {
            task.onSource("INSERT INTO s_1 VALUES (7, 1, 'same');\nINSERT INTO s_2 VALUES (7, 1, 'same');");
            assertThat(task.check(task.source.url(), task.targetUrl).out())
                    .contains("s_1 and " + task.database + ".s_2 both have the key (id=7)");
            assertStops(task, StopCode.SHARD_COLLISION, "@.s_1", "@.s_2", "(id=7)");
        }
    }

    @ParameterizedTest
    @MethodSource("both")
    void aColumnComesWithTheFirstShardAndGoesWithTheLast(Route route, boolean origin) throws Exception {
        try (Task task = copied(route, origin);
                Log log = new Log()) {
            String alter =
                    "ALTER TABLE s_%d ADD c INT NOT NULL AFTER id, DROP b, MODIFY id BIGINT AUTO_INCREMENT, RENAME COLUMN a TO z, ADD UNIQUE KEY by_c (c, id);\n";
            task.onSource(alter.formatted(2)
                    + "INSERT INTO s_2 (z, c) VALUES (8, 9);\nINSERT INTO s_1 (a, b) VALUES (8, 'old');");
            task.catchUp();
            assertThat(definition(task))
                    .contains("`id` bigint", "`a` int", "`b` varchar", "`c` int")
                    .doesNotContain("by_c");
            assertThat(task.order("status").out())
                    .contains("3 shards, of which 2 are behind: %s.s_1, %1$s.s_3".formatted(task.database));
            task.assertVerified();
            task.onSource(alter.formatted(3) + alter.formatted(1) + "UPDATE s_1 SET c = z;");
            task.catchUp();
            assertThat(definition(task)).contains("UNIQUE KEY `by_c` (`c`,`id`" + (origin ? ",`origin`)" : ")"));
            assertUnion(task, origin);
            assertThat(log.text()).doesNotContain("copied again");
        }
    }

    @ParameterizedTest
    @MethodSource("routes")
    void valuesThatTheBinlogLacksComeByACopyOfThatShard(Route route) throws Exception {
        try (Task task = copied(route, true)) {
            for (int n = 1; n <= 3; n++) {
                task.onSource("ALTER TABLE s_%d ADD made DATETIME DEFAULT CURRENT_TIMESTAMP;".formatted(n));
                task.catchUp();
                task.onSource(
                        "ALTER TABLE s_%d ADD d INT DEFAULT %1$d;\nALTER TABLE s_%1$d DROP b;\nALTER TABLE s_%1$d ADD b VARCHAR(10) AFTER a;"
                                .formatted(n));
                task.catchUp();
            }
            assertUnion(task, true);
        }
    }

    @ParameterizedTest
    @MethodSource("routes")
    void anExpressionIsTheSameInACopiedShardAndAnAlteredOne(Route route) throws Exception {
        try (Task task = copied(route, true)) {
            IntStream.rangeClosed(1, 3)
                    .forEach(n -> task.onSource(
                            "ALTER TABLE s_%d ADD g INT AS (a * 2 + 1);\nALTER TABLE s_%1$d ADD KEY by_g (g);"
                                    .formatted(n)));
            task.catchUp();
            task.onSource("CREATE TABLE s_4 LIKE s_1;\nINSERT INTO s_4 (a) VALUES (4);");
            task.catchUp();
            task.onSource("DROP TABLE s_1, s_2, s_3;");
            task.catchUp();
            assertUnion(task, true);
        }
    }

    @Test
    void aFindingStaysWhileItsColumnIsBeingRenamed() throws Exception {
        try (Task task = merging(Route.MYSQL_TO_TIDB.newTask(), "@_2.merged", true)) {
            task.onSource(
                    "CREATE TABLE s_1 (id INT PRIMARY KEY, n VARCHAR(5) CHARSET latin1);\nCREATE TABLE s_2 LIKE s_1;");
            task.catchUp();
            task.onSource("ALTER TABLE s_1 RENAME COLUMN n TO name;");
            task.catchUp();
            assertThat(task.cutover("--json").blocking()).contains("collation:" + task.database + "_2.merged.n");
        }
    }

    @ParameterizedTest
    @MethodSource("routes")
    void shardsThatCannotBeReconciledStopWithBothDefinitions(Route route) throws Exception {
        try (Task task = copied(route, true)) {
            task.onSource("ALTER TABLE s_1 MODIFY a VARCHAR(20);");
            assertStops(task, StopCode.SHARDS_DIFFER, "@.s_1 is (", "`a` varchar(20)", "@.s_2 is (", "`a` int");
            task.onSource("ALTER TABLE s_2 MODIFY a VARCHAR(20);\nALTER TABLE s_3 MODIFY a VARCHAR(20);");
            recopyAll(task);
            task.catchUp();
            assertUnion(task, true);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "pt-online-schema-change, MARIADB_TO_MARIADB",
        "pt-online-schema-change, MYSQL_TO_TIDB",
        "gh-ost, MYSQL_TO_TIDB"
    })
    void anOnlineSchemaChangeOfEachShardCountsAsAnAlter(String tool, Route route, @TempDir Path folder)
            throws Exception {
        assumeTrue(Programs.find(tool).isPresent(), tool + " is not on the PATH.");
        try (Task task = copied(route, false);
                Log log = new Log()) {
            for (int n = 1; n <= 3; n++) {
                Programs.run(new ProcessBuilder(OnlineSchemaChangeTest.command(
                        tool,
                        task,
                        "s_" + n,
                        "ADD note VARCHAR(5) DEFAULT 'new' AFTER id, MODIFY a BIGINT NOT NULL",
                        folder)));
                task.onSource("INSERT INTO s_%d (a, note) VALUES (9000000000, 'own');".formatted(n));
                task.catchUp();
            }
            assertUnion(task, false);
            assertThat(log.text())
                    .doesNotContain("copied again")
                    .contains("as an online schema change has rebuilt the shard");
        }
    }

    @Test
    void aSwapThatHasChangedRowsIsFoundByTheComparison() throws Exception {
        try (Task task = copied(Route.MARIADB_TO_MARIADB, true)) {
            task.onSource(
                    "CREATE TABLE _s_1_gho LIKE s_1;\nINSERT INTO _s_1_gho VALUES (1, 77, 'other');\nRENAME TABLE s_1 TO _s_1_del, _s_1_gho TO s_1;\nDROP TABLE _s_1_del;");
            task.catchUp();
            assertUnion(task, true);
        }
    }

    @ParameterizedTest
    @MethodSource("routes")
    void twoTasksShareATableAndItsCutOver(Route route) throws Exception {
        try (Task one = copied(route, true);
                Task other = shards(route, true, 0)) {
            String merged = one.database + "_2.merged";
            assertStops(merging(other, merged, false), StopCode.RULES_CHANGED, "--origin-column origin");
            merging(other, merged, true).catchUp();
            for (Task task : List.of(one, other)) {
                IntStream.rangeClosed(1, 3)
                        .forEach(n -> task.onSource(
                                "ALTER TABLE s_%d CHANGE b renamed TEXT;\nINSERT INTO s_%1$d VALUES (50, 1, 'z');\nDELETE FROM s_%1$d WHERE id = 50;"
                                        .formatted(n)));
                task.catchUp();
                assertThat(definition(one)).contains(task.equals(one) ? "`b` text" : "`renamed` text");
            }
            one.target.execute("DROP TABLE " + merged);
            recopyAll(one);
            one.catchUp();
            other.catchUp();
            new Union()
                    .add(one.source, one.database, "s\\_%", one.database)
                    .add(other.source, other.database, "s\\_%", other.database)
                    .assertIsIn(one.target, merged);
            assertThat(one.order("switch", "--source", one.source.url(), "--accept", "*")
                            .out())
                    .contains("task " + other.database + " writes to " + merged + " too");
            assertThat(one.cutover("--json").blocking()).contains("merged:" + merged);
            assertThat(one.cutover("--accept", "*").out())
                    .contains("NOT SAFE to switch: this task is sealed, but task " + other.database);
            assertThat(other.cutover("--accept", "*").exitCode()).isZero();
            assertThat(one.cutover("--accept", "*").exitCode()).isZero();
            one.target.execute("INSERT INTO " + merged + " (a) VALUES (99)");
            assertThat(Long.parseLong(one.target.value("SELECT id FROM " + merged + " WHERE a = 99")))
                    .isGreaterThan(50);
        }
    }

    @ParameterizedTest
    @MethodSource("routes")
    void shardsWithoutAKeyNeedAnOrigin(Route route) throws Exception {
        try (Task task = merging(route.newTask(), "@_2.merged", false)) {
            task.onSource(
                    "CREATE TABLE s_1 (n INT, t TEXT);\nCREATE TABLE s_2 LIKE s_1;\nINSERT INTO s_1 VALUES (1, 'a'), (1, 'a');\nINSERT INTO s_2 VALUES (1, 'a');");
            assertStops(task, StopCode.ORIGIN_NEEDED, "no key in common");
            task.withShaping("--merge", "@.s_*=@_2.merged", "--origin-column", "origin", "--where", "@.s_*:n < 5")
                    .catchUp();
            task.onSource(
                    "UPDATE s_2 SET t = 'b';\nDELETE FROM s_1 LIMIT 1;\nINSERT INTO s_1 VALUES (9, 'out');\nUPDATE s_1 SET n = 2 WHERE n = 9;");
            task.catchUp();
            assertUnion(task, true);
        }
    }

    @ParameterizedTest
    @MethodSource("routes")
    void aTableThatADbaHasMadeKeepsItsDesign(Route route) throws Exception {
        try (Task task = shards(route, false, 100)) {
            task.target.execute(
                    "CREATE DATABASE " + task.database + "_2",
                    "CREATE TABLE " + task.database
                            + "_2.merged (id BIGINT PRIMARY KEY, a INT NOT NULL, b VARCHAR(20) CHARACTER SET utf8mb4, KEY own (b)) PARTITION BY HASH (id) PARTITIONS 2");
            task.catchUp();
            IntStream.rangeClosed(1, 3)
                    .forEach(n -> task.onSource("ALTER TABLE s_%d ADD c INT DEFAULT 4, DROP INDEX by_a;".formatted(n)));
            task.catchUp();
            recopyAll(task);
            task.catchUp();
            assertUnion(task, false);
            assertThat(definition(task)).contains("`id` bigint", "KEY `own`", "PARTITIONS 2");
        }
    }
}
