package io.tidewire.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tidewire.cli.Main;
import io.tidewire.testkit.AgentJar;
import io.tidewire.testkit.JavaProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Runs the tidewire command as a process, under a zone, locale and charset that no server has. */
public final class Tidewire {
    /** Where the tests keep their spools. */
    public static final Path SPOOLS = Path.of("target/cache/tidewire/spool").toAbsolutePath();

    private static final Map<String, String> CACHE =
            Map.of("XDG_CACHE_HOME", SPOOLS.getParent().getParent().toString());
    private static final Path LAUNCHER =
            Path.of("../dist/src/main/bin/tidewire").toAbsolutePath();
    private static final List<String> JVM = Stream.concat(
                    JavaProcess.QUICK_START.stream(),
                    Stream.of(
                            "-Duser.timezone=Pacific/Chatham",
                            "-Duser.language=tr",
                            "-Dfile.encoding=US-ASCII",
                            "-Xmx128m"))
            .toList();

    /** How a run ended. */
    public record Result(int exitCode, String out, String err) {
        /** The output of a command that was given --json. */
        public List<JsonNode> json() {
            return out.lines()
                    .map(line -> {
                        try {
                            return new ObjectMapper().readTree(line);
                        } catch (IOException e) {
                            throw new UncheckedIOException(e);
                        }
                    })
                    .toList();
        }

        /** The ids of the findings in that output that make a cut-over NOT SAFE. */
        public List<String> blocking() {
            return json().stream()
                    .filter(item -> item.path("level").asText().equals("change")
                            && !item.path("accepted").asBoolean())
                    .map(item -> item.path("id").asText())
                    .toList();
        }
    }

    private Tidewire() {}

    public static JavaProcess start(List<String> arguments) {
        return start(Map.of(), arguments);
    }

    /** By the launcher that users have, whose class-data sharing halves the cost of each start. That works only with jars. */
    private static JavaProcess start(Map<String, String> environment, List<String> arguments) {
        List<String> classPath = Stream.of(System.getProperty("java.class.path").split(":"))
                .filter(entry -> !Path.of(entry).startsWith(Path.of("target").toAbsolutePath()))
                .toList();
        String sharing = classPath.stream().allMatch(entry -> entry.endsWith(".jar")) ? "" : " -Xshare:auto";
        Map<String, String> all = new HashMap<>(CACHE);
        all.put("JAVA_HOME", System.getProperty("java.home"));
        all.put("JAVA_OPTS", String.join(" ", JVM) + sharing);
        all.put("LAUNCH_CLASSPATH", String.join(":", classPath));
        all.putAll(environment);
        return new JavaProcess(
                Stream.concat(Stream.of("sh", LAUNCHER.toString()), arguments.stream())
                        .toList(),
                all);
    }

    /** Under the agent, which sets the zone of each session. */
    public static JavaProcess startWithAgent(List<String> arguments) {
        assumeTrue(Files.exists(AgentJar.path()), AgentJar.HOW_TO_GET);
        return new JavaProcess(List.of(AgentJar.option() + "=timezone=Asia/Tokyo"), CACHE, Main.class, arguments);
    }

    public static Result run(List<String> arguments) throws InterruptedException {
        return run(Map.of(), arguments);
    }

    public static Result run(Map<String, String> environment, List<String> arguments) throws InterruptedException {
        try (JavaProcess process = start(environment, arguments)) {
            return new Result(process.waitFor(), process.out(), process.err());
        }
    }

    /** Waits for a condition, and fails with the log if the process ends first. The test's timeout bounds the wait. */
    public static void await(JavaProcess process, BooleanSupplier condition) throws InterruptedException {
        for (long asked = System.nanoTime(); !condition.getAsBoolean(); asked = System.nanoTime()) {
            assertThat(process.alive()).as(process::err).isTrue();
            // A condition that logs in to servers would otherwise take the processor from the process that it waits
            // for.
            long took = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - asked);
            try {
                Thread.sleep(Math.min(20 + 4 * took, 200));
            } catch (InterruptedException timedOut) {
                timedOut.addSuppressed(new AssertionError("The process has logged:\n" + process.err()));
                throw timedOut;
            }
        }
    }
}
