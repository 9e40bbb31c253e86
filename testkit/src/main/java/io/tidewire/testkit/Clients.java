package io.tidewire.testkit;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the runtimes of client programs in other languages. Each is empty where it is not installed. */
public final class Clients {
    private Clients() {}

    public static Optional<String> python() {
        return firstThatRuns(List.of("python3", "/usr/bin/python3"), "-c", "import pymysql");
    }

    public static Optional<String> node() {
        return firstThatRuns(List.of("node"), "-e", "require('mysql2')");
    }

    /** Builds a package of a Go module into {@code binary}. */
    public static Optional<String> go(Path module, String modFile, String pkg, Path binary) throws IOException {
        Optional<String> go = firstThatRuns(List.of("go"), "version");
        if (go.isPresent()) {
            Programs.run(new ProcessBuilder(
                            go.get(),
                            "build",
                            "-buildvcs=false",
                            "-modfile=" + modFile,
                            "-o",
                            binary.toAbsolutePath().toString(),
                            pkg)
                    .directory(module.toFile()));
        }
        return go.map(found -> binary.toAbsolutePath().toString());
    }

    public static Optional<String> firstThatRuns(List<String> candidates, String... probe) {
        return candidates.stream()
                .filter(candidate -> runs(
                        Stream.concat(Stream.of(candidate), Stream.of(probe)).toList()))
                .findFirst();
    }

    private static boolean runs(List<String> command) {
        try {
            Programs.run(new ProcessBuilder(command));
            return true;
        } catch (IOException absent) {
            return false;
        }
    }
}
