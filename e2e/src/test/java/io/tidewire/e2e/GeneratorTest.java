package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.e2e.support.RandomDefaults;
import io.tidewire.e2e.support.RandomKeys;
import io.tidewire.e2e.support.RandomText;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Workload;
import io.tidewire.replicator.stop.StopException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.opentest4j.TestAbortedException;

/**
 * Random foreign keys, defaults and character sets end equal on the target, in rows and in definitions. -Dseeds=N runs more
 * of them, from -DfirstSeed=N on, and -Dcases=REGEX picks routes.
 */
class GeneratorTest {
    private static final int ROUNDS = 4;

    private interface Maker<T extends Workload> {
        T make(Statement sql, String database) throws SQLException;
    }

    private interface Ending<T> {
        void run(Task task, T workload) throws Exception;
    }

    static Stream<Arguments> seeds() {
        return seeds("TO_TIDB|MARIADB_TO_MYSQL|^MARIADB_TO_MARIADB");
    }

    static Stream<Arguments> seeds(String defaultRoutes) {
        int first = Integer.getInteger("firstSeed", 0);
        Pattern routes = Pattern.compile(System.getProperty("cases", defaultRoutes));
        return Stream.of(Route.values())
                .filter(route -> routes.matcher(route.name()).find())
                .flatMap(route -> IntStream.range(first, first + Integer.getInteger("seeds", 1))
                        .mapToObj(n -> Arguments.of(route, 1000 * route.ordinal() + n)));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void foreignKeys(Route route, int seed) throws Exception {
        run(route, seed, (sql, database) -> new RandomKeys(seed, sql, database), (task, workload) -> {});
    }

    /** This seed has a foreign key to a key that is not unique, which MySQL 8.4 refuses by default. */
    @Test
    void mysqlTakesAForeignKeyThatOnlyMariadbAllowsByDefault() throws Exception {
        foreignKeys(Route.MARIADB_TO_MYSQL, 4503);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void defaults(Route route, int seed) throws Exception {
        run(route, seed, (sql, database) -> new RandomDefaults(seed, sql), (task, workload) -> {});
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void characterSets(Route route, int seed) throws Exception {
        run(route, seed, (sql, database) -> new RandomText(seed, sql), (task, workload) -> {
            Optional<String> table = workload.writeWhatUnicodeLacks();
            try {
                task.catchUp();
            } catch (StopException stop) {
                assertThat(stop).hasMessageContaining(task.database + "." + table.orElseThrow(() -> stop));
                return;
            }
            task.assertEqual();
        });
    }

    /** A failure leaves its statements in target/generated-workloads. */
    private static <T extends Workload> void run(Route route, int seed, Maker<T> maker, Ending<T> ending)
            throws Exception {
        try (Task task = route.newTask();
                Connection connection = route.source().connect();
                Statement sql = connection.createStatement()) {
            sql.setEscapeProcessing(false);
            sql.execute("USE " + task.database);
            T workload = maker.make(sql, task.database);
            try {
                if (seed % 2 == 0) {
                    task.inLanes();
                }
                if (seed % 3 != 0) {
                    task.catchUp(); // Otherwise the first round arrives by the first copy.
                }
                for (int round = 0; round < ROUNDS; round++) {
                    workload.round();
                    task.catchUp();
                    task.assertEqual();
                }
                task.assertVerified();
                ending.run(task, workload);

            } catch (TestAbortedException e) {
                throw e;
            } catch (Exception | AssertionError e) {
                Path script = Files.createDirectories(Path.of("target/generated-workloads"))
                        .resolve(workload.getClass().getSimpleName() + "-" + seed + ".sql");
                Files.writeString(script, workload.script() + "/*\n" + e.getMessage() + "\n*/\n");
                throw new AssertionError(route + " with seed " + seed + ", see " + script + ": " + e.getMessage(), e);
            }
        }
    }
}
