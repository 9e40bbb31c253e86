package io.tidewire.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds and runs other programs. */
public final class Programs {
    private Programs() {}

    /** Looks on the PATH, and in /usr/sbin, where packages put servers but ordinary users' PATH does not reach. */
    public static Optional<Path> find(String name) {
        String path = System.getenv().getOrDefault("PATH", "") + File.pathSeparator + "/usr/sbin";
        return Pattern.compile(File.pathSeparator)
                .splitAsStream(path)
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst();
    }

    /** Runs a program to its end and gives what it printed. Fails unless it exits with 0. */
    public static String run(ProcessBuilder command) throws IOException {
        Process process = command.redirectErrorStream(true).start();
        process.getOutputStream().close();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException(command.command().get(0) + " failed: " + tail(output));
        }
        return output;
    }

    /** Sends a process a signal, such as STOP or CONT. */
    public static void signal(long pid, String name) throws IOException {
        run(new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid));
    }

    static String tail(String output) {
        return output.substring(Math.max(0, output.length() - 1500)).strip();
    }

    public static void deleteTree(Path root) throws IOException {
        try (Stream<Path> paths = Files.walk(root)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(path);
            }
        }
    }
}
