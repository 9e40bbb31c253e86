package io.tidewire.testkit;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets MariaDB from the machine's own APT sources without root: the packages are downloaded and unpacked into the
 * user's cache, and APT's lists and state stay untouched.
 */
final class DebianPackages {
    private static final Logger LOG = LoggerFactory.getLogger(DebianPackages.class);

    /** The server with its system tables and install script, and the client tool that the script calls. */
    private static final List<String> PACKAGES = List.of("mariadb-server-core", "mariadb-client-core");

    private DebianPackages() {}

    static Optional<Provider> find() {
        if (Programs.find("apt-get").isEmpty() || Programs.find("dpkg-deb").isEmpty()) {
            return Optional.empty();
        }
        String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
        Path cache = Path.of(System.getenv().getOrDefault("XDG_CACHE_HOME", home + "/.cache"), "tidewire");
        Path root = cache.resolve("mariadb");
        try {
            Files.createDirectories(cache);
            try (FileChannel lock =
                    FileChannel.open(cache.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                lock.lock();
                if (!Files.exists(root)) {
                    LOG.info("Downloading this system's MariaDB packages into {}, once", root);
                    unpack(cache, root);
                }
            }
            Map<String, String> environment = Map.of("LD_LIBRARY_PATH", libraryPath(root));
            return Optional.of(new BinaryProvider(ServerKind.MARIADB, root.resolve("usr/sbin/mariadbd"), environment));
        } catch (IOException e) {
            throw new NoServerException(Servers.howToGet(ServerKind.MARIADB) + " Downloading its packages failed", e);
        }
    }

    private static void unpack(Path cache, Path root) throws IOException {
        Path work = Files.createTempDirectory(cache, "download-");
        try {
            Files.createDirectories(work.resolve("lists/partial"));
            Files.createDirectories(work.resolve("archives/partial"));
            Files.writeString(work.resolve("apt.conf"), """
                    #clear APT::Update::Pre-Invoke;
                    #clear APT::Update::Post-Invoke;
                    #clear APT::Update::Post-Invoke-Success;
                    Dir::State::Lists "%1$s/lists";
                    Dir::Cache "%1$s";
                    Debug::NoLocking "true";
                    """.formatted(work));
            // One unreachable third-party source must not matter; if ours is unreachable, the next step says so.
            apt(work, "update")
                    .redirectErrorStream(true)
                    .redirectOutput(work.resolve("update.log").toFile())
                    .start()
                    .onExit()
                    .join();
            Set<String> wanted = new TreeSet<>(PACKAGES);
            ProcessBuilder plan = apt(work, "--simulate", "--no-install-recommends", "install");
            plan.command().addAll(PACKAGES);
            Pattern.compile("^Inst (\\S+)", Pattern.MULTILINE)
                    .matcher(Programs.run(plan))
                    .results()
                    .forEach(missing -> wanted.add(missing.group(1)));
            ProcessBuilder download = apt(work, "download");
            download.command().addAll(wanted);
            Programs.run(download);
            Path unpacked = work.resolve("root");
            try (Stream<Path> files = Files.list(work)) {
                for (Path deb :
                        files.filter(file -> file.toString().endsWith(".deb")).toList()) {
                    Programs.run(new ProcessBuilder("dpkg-deb", "--extract", deb.toString(), unpacked.toString()));
                }
            }
            Files.move(unpacked, root, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Programs.deleteTree(work);
        }
    }

    private static ProcessBuilder apt(Path work, String... arguments) {
        List<String> line = new ArrayList<>(
                List.of("apt-get", "-c", work.resolve("apt.conf").toString()));
        line.addAll(List.of(arguments));
        ProcessBuilder command = new ProcessBuilder(line).directory(work.toFile());
        command.environment().put("LC_ALL", "C");
        return command;
    }

    /** The folders of the shared libraries that the system lacked. */
    private static String libraryPath(Path root) throws IOException {
        try (Stream<Path> folders =
                Files.find(root, 3, (path, about) -> path.toString().endsWith("-linux-gnu"))) {
            return folders.map(Path::toString).collect(joining(File.pathSeparator));
        }
    }
}
