package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.tidewire.e2e.support.LongRun;
import io.tidewire.e2e.support.RandomWorkload;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Topic;
import io.tidewire.e2e.support.TopicConsumer;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A consumer applies the topic of each workload of src/test/resources/cases to a database, and ends equal: after the first copy, and after
 * the binlog. kafka.txt lists the exceptions. The ways take turns, unless -Dmatrix is set. -Dcases=REGEX picks by way and name.
 */
@LongRun
class KafkaCasesTest {
    private static final Path CASES = Path.of("src/test/resources/cases");

    /** A source, and whether a schema server works out its DDL. */
    private enum Way {
        MARIADB_BY_METADATA(Route.TUNED_MARIADB_TO_MARIADB, false),
        MARIADB_BY_SCHEMA_SERVER(Route.MARIADB_TO_MARIADB, true),
        MYSQL_BY_METADATA(Route.MYSQL_WITHOUT_GTIDS_TO_MARIADB, false),
        MYSQL_BY_SCHEMA_SERVER(Route.MYSQL_TO_MYSQL, true);

        private final Route route;
        private final boolean hasSchemaServer;

        Way(Route route, boolean hasSchemaServer) {
            this.route = route;
            this.hasSchemaServer = hasSchemaServer;
        }
    }

    private static final Map<ServerKind, Server> CONSUMERS = new EnumMap<>(ServerKind.class);

    @AfterAll
    static void stopConsumers() {
        CONSUMERS.values().forEach(Server::close);
    }

    @TestFactory
    List<DynamicTest> aConsumerEndsEqual() throws IOException {
        Pattern only = Pattern.compile(System.getProperty("cases", ""));
        List<DynamicTest> tests = new ArrayList<>();
        try (Stream<Path> files = Files.list(CASES)) {
            for (Path file : files.filter(one -> one.toString().endsWith(".sql"))
                    .sorted()
                    .toList()) {
                String name = file.getFileName().toString().replace(".sql", "");
                String text = Files.readString(file);
                List<Way> ways = Stream.of(Way.values())
                        .filter(way -> way.route.isAvailable()
                                && Cases.suitsSource(way.route, text)
                                && !text.contains("restart the source"))
                        .toList();
                boolean all = Boolean.getBoolean("matrix") || System.getProperty("cases") != null;
                ways.stream()
                        .filter(way -> all
                                ? only.matcher(way + " " + name).find()
                                : way.ordinal() == Math.floorMod(name.hashCode(), 2 * Way.values().length))
                        .forEach(way -> tests.add(dynamicTest(way + " " + name, () -> run(way, name, text))));
            }
        }
        return tests;
    }

    static Stream<Arguments> seeds() {
        int first = Integer.getInteger("firstSeed", 0);
        return IntStream.range(first, first + Integer.getInteger("seeds", 2))
                .mapToObj(seed -> Arguments.of(Way.values()[seed % Way.values().length], seed));
    }

    /** Random tables, transactions and DDL. -Dseeds=N runs more. */
    @ParameterizedTest
    @MethodSource("seeds")
    void aConsumerEndsEqualAfterARandomWorkload(Way way, int seed) throws Exception {
        try (Task task = task(way, "random" + seed + "x");
                Connection connection = task.source.connect();
                Statement sql = connection.createStatement()) {
            sql.setEscapeProcessing(false);
            sql.execute("USE " + task.database);
            RandomWorkload workload = new RandomWorkload(seed, sql, false);
            Topic topic = topic(way, task);
            for (int round = 0; round < 4; round++) {
                workload.run(100);
                TopicConsumer.apply(topic.catchUp().take(), task.target);
                task.assertSameValues();
            }
        }
    }

    private static Task task(Way way, String database) {
        return new Task(
                way.route.orSkip().source(),
                CONSUMERS.computeIfAbsent(way.route.sourceKind(), kind -> Servers.start(kind, "UTC", "--skip-log-bin")),
                database);
    }

    private static Topic topic(Way way, Task task) throws Exception {
        return way.hasSchemaServer ? new Topic(task).with("--schema-server", task.target.url()) : new Topic(task);
    }

    private static void run(Way way, String name, String text) throws Exception {
        assumeFalse(
                text.matches("(?is).*\\bON (DELETE|UPDATE) (CASCADE|SET NULL).*"),
                "The binlog lacks the rows that a cascade changes.");
        Optional<String> listed = Files.readAllLines(CASES.resolve("kafka.txt")).stream()
                .map(line -> line.split(" +\\| "))
                .filter(fields -> fields.length == 3
                        && fields[1].equals(name)
                        && Pattern.compile(fields[0]).matcher(way.name()).find())
                .map(fields -> fields[2])
                .findFirst();
        try (Task task = task(way, name.replace('-', '_'))) {
            Topic topic = topic(way, task);
            if (listed.isEmpty()) {
                follow(task, topic, name, text, way);
            } else {
                assertThatThrownBy(() -> follow(task, topic, name, text, way)).hasMessageContaining(listed.get());
            }
        }
    }

    private static void follow(Task task, Topic topic, String name, String text, Way way) throws Exception {
        String[] parts = text.split("(?m)^-- @(before|after)\n");
        for (String part : List.of(parts[1], parts[2])) {
            Cases.runOnSource(task, part, Cases.listed("refusals.txt", way.route, name));
            TopicConsumer.apply(topic.catchUp().take(), task.target);
            task.assertSameValues();
        }
    }
}
