package io.tidewire.e2e;

import static java.util.stream.Collectors.joining;

import io.tidewire.e2e.support.RandomConditions;
import io.tidewire.e2e.support.RandomWorkload;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.testkit.Server;
import java.sql.Connection;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Random tables, changes, conditions and dropped columns end equal to the same SELECT on the source. -Dseeds=N runs more. */
class FilteredGeneratorTest {
    /** Both sources have binlog_row_metadata=FULL, and MariaDB's compresses its events. */
    static Stream<Arguments> seeds() {
        int first = Integer.getInteger("firstSeed", 0);
        return IntStream.range(first, first + Integer.getInteger("seeds", 1))
                .boxed()
                .flatMap(n -> Stream.of(
                        Arguments.of(Route.TUNED_MARIADB_TO_MARIADB, Route.MARIADB_TO_MARIADB, 4 * n),
                        Arguments.of(Route.MYSQL_WITHOUT_GTIDS_TO_MARIADB, Route.MYSQL_TO_MYSQL, 4 * n + 1),
                        Arguments.of(Route.TUNED_MARIADB_TO_MARIADB, Route.MARIADB_TO_TIDB, 4 * n + 2),
                        Arguments.of(Route.MYSQL_WITHOUT_GTIDS_TO_MARIADB, Route.MYSQL_TO_TIDB, 4 * n + 3)));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void endsEqualToTheSameSelect(Route from, Route to, int seed) throws Exception {
        Server source = from.orSkip().source();
        try (Task task = new Task(source, to.orSkip().target(), "filtered" + seed + "x").inLanes();
                Connection connection = source.connect();
                Statement sql = connection.createStatement()) {
            sql.setEscapeProcessing(false);
            sql.execute("USE " + task.database);
            RandomWorkload workload = new RandomWorkload(seed, sql, source.kind() == task.target.kind());
            workload.run(100);
            Random random = new Random(seed);
            Set<String> pinned = new HashSet<>();
            Map<String, String> conditions = new TreeMap<>();
            Set<String> dropped = new HashSet<>();
            List<String> options = new ArrayList<>();
            for (String table : tables(task)) {
                List<List<String>> columns =
                        new ArrayList<>(source.rows("SHOW COLUMNS FROM " + task.database + "." + table));
                List<String> candidate = columns.get(random.nextInt(columns.size()));
                if (!candidate.get(3).equals("PRI")
                        && columns.size() > 1
                        && !isInPrimaryKey(task, table, candidate.get(0))) {
                    columns.remove(candidate);
                    dropped.add(candidate.get(0));
                    options.addAll(List.of("--drop-column", "@." + table + "." + candidate.get(0)));
                }
                conditions.put(
                        table,
                        new RandomConditions(random, source, task.database + "." + table, pinned)
                                .next(columns, 2)
                                .orElseThrow());
                options.addAll(List.of("--where", "@." + table + ":" + conditions.get(table)));
            }
            pinned.addAll(dropped);
            pinned.addAll(conditions.keySet());
            workload.pin(pinned);
            task.withShaping(options.toArray(String[]::new));
            for (int round = 0; round < 4; round++) {
                task.catchUp();
                select(task, conditions, dropped);
                try {
                    task.assertRowsOf("expected");
                } catch (AssertionError e) {
                    throw new AssertionError(options + e.getMessage(), e);
                }
                task.assertVerified();
                workload.run(120);
            }
        }
    }

    private static boolean isInPrimaryKey(Task task, String table, String column) {
        return !task.source
                .rows("SHOW INDEX FROM " + task.database + "." + table
                        + " WHERE Key_name = 'PRIMARY' AND Column_name = '" + column + "'")
                .isEmpty();
    }

    private static List<String> tables(Task task) {
        return task.source.rows("SHOW TABLES FROM " + task.database).stream()
                .map(row -> row.get(0))
                .toList();
    }

    private static void select(Task task, Map<String, String> conditions, Set<String> dropped) {
        List<String> statements = new ArrayList<>(List.of(
                "SET sql_log_bin = 0, time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES'",
                "DROP DATABASE IF EXISTS expected",
                "CREATE DATABASE expected"));
        for (String table : tables(task)) {
            String name = task.database + "." + table;
            statements.add("CREATE TABLE expected." + table + " SELECT "
                    + task.source.rows("SHOW COLUMNS FROM " + name).stream()
                            .map(row -> row.get(0))
                            .filter(column -> !dropped.contains(column))
                            .collect(joining(", "))
                    + " FROM " + name + " WHERE " + conditions.getOrDefault(table, "TRUE"));
        }
        task.source.execute(statements.toArray(String[]::new));
    }
}
