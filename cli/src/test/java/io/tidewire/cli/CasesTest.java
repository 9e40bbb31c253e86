package io.tidewire.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.tidewire.cli.support.Route;
import io.tidewire.cli.support.Task;
import io.tidewire.replicator.server.StopException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Runs each workload of src/test/resources/cases on each route. The part after "-- @before" runs before the first copy
 * and the part after "-- @after" goes through the binlog; then the end state is copied afresh. The result must be equal
 * tables, unless stops.txt gives the stop that the route must make.
 */
class CasesTest {
    private static final Path CASES = Path.of("src/test/resources/cases");

    /** StopsTest has this one, as it leaves a transaction prepared between its parts. */
    private static final String RUNS_ALONE = "txn-xa-across-snapshot";

    @TestFactory
    Stream<DynamicContainer> cases() throws IOException {
        List<Path> files;
        try (Stream<Path> all = Files.list(CASES)) {
            files = all.filter(file -> file.toString().endsWith(".sql"))
                    .sorted()
                    .toList();
        }
        Pattern only = Pattern.compile(System.getProperty("cases", ""));
        Map<String, String> stops = stops();
        List<DynamicContainer> routes = new ArrayList<>();
        for (Route route : Route.values()) {
            List<DynamicTest> tests = new ArrayList<>();
            for (Path file : files) {
                String name = file.getFileName().toString().replace(".sql", "");
                String text = Files.readString(file);
                String label = route + " " + name;
                boolean forOtherSource = text.contains("-- needs: ")
                        && !text.contains(
                                "-- needs: " + route.sourceKind().name().toLowerCase(Locale.ROOT));
                if (!forOtherSource
                        && !name.equals(RUNS_ALONE)
                        && only.matcher(label).find()) {
                    tests.add(dynamicTest(label, () -> run(route, name, text, stops.get(label))));
                }
            }
            routes.add(DynamicContainer.dynamicContainer(route.name(), tests));
        }
        return routes.stream();
    }

    /** Lines of "routes | case | words of the message", where routes is a regular expression. */
    private static Map<String, String> stops() throws IOException {
        Map<String, String> stops = new HashMap<>();
        for (String line : Files.readAllLines(CASES.resolve("stops.txt"))) {
            String[] fields = line.split(" +\\| ");
            for (Route route : Route.values()) {
                if (!line.startsWith("#")
                        && Pattern.compile(fields[0]).matcher(route.name()).find()) {
                    stops.put(route + " " + fields[1], fields[2]);
                }
            }
        }
        return stops;
    }

    private static void run(Route route, String name, String text, String stop) {
        String[] parts = text.split("(?m)^-- @(before|after)\n");
        try (Task task = route.newTask(name.replace('-', '_'))) {
            try {
                if (stop == null) {
                    replicate(task, parts);
                    assertThat(task.verify())
                            .last()
                            .asString()
                            .as(() -> task.verify().toString())
                            .startsWith("Equal");
                    task.startOver();
                    task.catchUp();
                    task.assertEqual();
                } else {
                    assertThatThrownBy(() -> replicate(task, parts))
                            .isInstanceOf(StopException.class)
                            .hasMessageContaining(stop);
                }
            } catch (Exception | AssertionError e) {
                throw new AssertionError(route + " " + name + ": " + e.getMessage(), e);
            }
        }
    }

    private static void replicate(Task task, String[] parts) throws InterruptedException {
        for (String part : List.of(parts[1], parts[2])) {
            task.onSource(part);
            task.catchUp();
            task.assertEqual();
        }
    }
}
