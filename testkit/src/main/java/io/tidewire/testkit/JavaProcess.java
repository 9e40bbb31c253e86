package io.tidewire.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A main class of this JVM's class path, run as a process of its own so that it can be killed. */
public final class JavaProcess implements AutoCloseable {
    /** JVM options for a process that starts often and does little. */
    public static final List<String> QUICK_START = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

    private final Process process;
    private final Path out;
    private final Path err;

    /** Starts the process. */
    public JavaProcess(
            List<String> jvmOptions, Map<String, String> environment, Class<?> main, List<String> arguments) {
        this(commandLine(jvmOptions, main, arguments), environment);
    }

    private static List<String> commandLine(List<String> jvmOptions, Class<?> main, List<String> arguments) {
        List<String> line = new ArrayList<>();
        line.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        line.addAll(jvmOptions);
        line.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        line.addAll(arguments);
        return line;
    }

    /** Starts a command line, such as a launcher script that replaces itself with a JVM. */
    public JavaProcess(List<String> line, Map<String, String> environment) {
        try {
            out = Files.createTempFile("tidewire-", ".out");
            err = Files.createTempFile("tidewire-", ".err");
            ProcessBuilder command =
                    new ProcessBuilder(line).redirectOutput(out.toFile()).redirectError(err.toFile());
            command.environment().putAll(environment);
            process = command.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    public boolean alive() {
        return process.isAlive();
    }

    /** Sends SIGTERM. */
    public void terminate() {
        process.destroy();
    }

    public long pid() {
        return process.pid();
    }

    /** Waits for the process to end and gives its exit code. */
    public int waitFor() throws InterruptedException {
        return process.waitFor();
    }

    public String out() {
        return read(out);
    }

    public String err() {
        return read(err);
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Ends the process as kill -9 does, and deletes its output. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
        try {
            Files.deleteIfExists(out);
            Files.deleteIfExists(err);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
