package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.tidewire.e2e.support.Log;
import io.tidewire.e2e.support.LongRun;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.opentest4j.TestAbortedException;

/**
 * Runs each workload of src/test/resources/cases on each route. The part after "-- @before" runs before the first copy
 * and the part after "-- @after" goes through the binlog; then the end state is copied afresh. The result must be equal
 * tables, unless stops.txt gives the stop that the route must make. Only what copies.txt lists may get there by copying a table again,
 * and only what weaker.txt lists may have a weaker definition.
 */
abstract class Cases {
    private static final Path CASES = Path.of("src/test/resources/cases");

    /** A class for each lets them run side by side. */
    abstract ServerKind source();

    @TestFactory
    Stream<DynamicContainer> cases() throws IOException {
        List<Path> files;
        try (Stream<Path> all = Files.list(CASES)) {
            files = all.filter(file -> file.toString().endsWith(".sql"))
                    .sorted()
                    .toList();
        }
        Pattern only = Pattern.compile(System.getProperty("cases", ""));

        List<DynamicContainer> routes = new ArrayList<>();
        for (Route route : Stream.of(Route.values())
                .filter(one -> one.sourceKind() == source())
                .toList()) {
            List<DynamicTest> tests = new ArrayList<>();
            for (Path file : files) {
                String name = file.getFileName().toString().replace(".sql", "");
                String text = Files.readString(file);
                String label = route + " " + name;
                if (takes(route, text)
                        && hasTurn(route, name, text)
                        && only.matcher(label).find()) {
                    tests.add(dynamicTest(label, () -> run(route, name, text)));
                }
            }
            routes.add(DynamicContainer.dynamicContainer(route.name(), tests));
        }
        return routes.stream();
    }

    /**
     * Every case runs into TiDB where there is one. The other routes take turns, as all would take too long: those from one kind of
     * source, or with a TiDB those from both. Unless this is a long run, they also leave out every other turn.
     */
    private boolean hasTurn(Route route, String name, String text) {
        List<Route> others = Stream.of(Route.values())
                .filter(one -> one.targetKind() != ServerKind.TIDB && one.isAvailable() && takes(one, text))
                .filter(one -> one.sourceKind() == source() || Servers.available(ServerKind.TIDB))
                .toList();
        return Boolean.getBoolean("matrix")
                || System.getProperty("cases") != null
                || !others.contains(route)
                || others.indexOf(route)
                        == Math.floorMod(name.hashCode(), others.size() * (LongRun.Flag.isSet() ? 1 : 2));
    }

    private static boolean takes(Route route, String text) {
        if (text.contains("-- only into another kind") && route.sourceKind() == route.targetKind()) {
            return false;
        }
        return suitsSource(route, text);
    }

    static boolean suitsSource(Route route, String text) {
        return !text.contains("-- needs: ")
                || text.contains("-- needs: " + route.sourceKind().name().toLowerCase(Locale.ROOT));
    }

    /**
     * What a file of lines "routes | case | words" says of a case, or null. The routes are a regular expression over the route's name
     * and the versions of source and target, such as MYSQL_TO_TIDB@5.7.20 into 8.0.11-TiDB-v7.5.0.
     */
    static String listed(String file, Route route, String name) throws IOException {
        String key = route + "@" + route.orSkip().source().version() + " into "
                + route.target().version();
        return Files.readAllLines(CASES.resolve(file)).stream()
                .filter(line -> !line.startsWith("#"))
                .map(line -> line.split(" +\\| "))
                .filter(fields -> fields[1].equals(name)
                        && Pattern.compile(fields[0]).matcher(key).find())
                .map(fields -> fields[2])
                .reduce((earlier, later) -> later)
                .filter(words -> !words.equals("-"))
                .orElse(null);
    }

    private static void run(Route route, String name, String text) throws Exception {
        String stop = listed("stops.txt", route, name);
        String copy = listed("copies.txt", route, name);
        String lack = listed("refusals.txt", route, name);
        String[] parts = text.split("(?m)^-- @(before|after)\n");
        String database = name.replace('-', '_');
        boolean restarts = text.contains("restart the source");
        try (Server own = restarts ? Servers.start(route.orSkip().sourceKind(), "UTC") : null;
                Task task = (restarts ? new Task(own, route.target(), database) : route.newTask(database)).inLanes();
                Log log = new Log()) {
            try {
                if (stop == null) {
                    String weaker = listed("weaker.txt", route, name);
                    task.allowWeaker(weaker == null ? "" : weaker.replace(", ", "|"));
                    replicate(task, parts, lack);
                    assertThat(task.wasWeakened())
                            .as("whether it is as weak as listed")
                            .isEqualTo(weaker != null);
                    if (copy == null) {
                        assertThat(log.copies()).isEmpty();
                    } else {
                        assertThat(log.copies()).first().asString().contains(copy);
                    }
                    task.assertVerified();
                    task.startOver();
                    task.catchUp();
                    task.assertEqual();
                } else {
                    assertThat(assertStops(task, parts, lack)).hasMessageContainingAll(stop, task.database + ".");
                }
            } catch (TestAbortedException e) {
                throw e;
            } catch (Exception | AssertionError e) {
                throw new AssertionError(route + " " + name + ": " + e.getMessage(), e);
            }
        }
    }

    private static StopException assertStops(Task task, String[] parts, String lack)
            throws InterruptedException, IOException {
        try {
            replicate(task, parts, lack);
        } catch (StopException e) {
            return e;
        }
        throw new AssertionError("it did not stop");
    }

    private static void replicate(Task task, String[] parts, String lack) throws InterruptedException, IOException {
        for (String part : List.of(parts[1], parts[2])) {
            runOnSource(task, part, lack);
            task.catchUp();
            task.assertEqual();
            if (parts[0].contains("restart the source") && part.equals(parts[1])) {
                task.source.crash();
            }
        }
    }

    /** Skips the test if the source refuses the script, and {@code lack} names what it lacks. */
    static void runOnSource(Task task, String script, String lack) {
        try {
            task.onSource(script);
        } catch (IllegalStateException refused) {
            assumeTrue(lack == null, task.source.version() + " lacks " + lack + ". " + refused.getMessage());
            throw refused;
        }
    }
}
