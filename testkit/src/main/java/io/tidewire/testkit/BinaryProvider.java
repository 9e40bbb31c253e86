package io.tidewire.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;

/** Runs a server binary of this machine on loopback, with its data in a temporary folder. */
record BinaryProvider(ServerKind kind, Path binary, Map<String, String> environment) implements Provider {
    private static final List<String> AS_ROOT =
            System.getProperty("user.name").equals("root") ? List.of("--user=root") : List.of();
    private static final Map<Path, Path> EMPTY_DATA = new HashMap<>();

    /** The binary that the kind's environment variable or the PATH names. */
    static Optional<Provider> find(ServerKind kind) {
        return named(kind, kind.variable)
                .or(() -> Programs.find(kind.binary)
                        .filter(binary -> kind != ServerKind.MYSQL || !isMariadb(binary))
                        .map(binary -> new BinaryProvider(kind, binary, Map.of())));
    }

    /** The binary that an environment variable names, if that is set. */
    static Optional<Provider> named(ServerKind kind, String variable) {
        String named = System.getenv(variable);
        if (named == null || named.isEmpty()) {
            return Optional.empty();
        }
        if (!Files.isExecutable(Path.of(named))) {
            throw new NoServerException(variable + " names " + named + ", which is not an executable file");
        }
        return Optional.of(new BinaryProvider(kind, Path.of(named).toAbsolutePath(), Map.of()));
    }

    /** MariaDB's packages install a mysqld too. */
    private static boolean isMariadb(Path mysqld) {
        try {
            return Programs.run(new ProcessBuilder(mysqld.toString(), "--version"))
                    .contains("MariaDB");
        } catch (IOException e) {
            throw new NoServerException("Cannot run " + mysqld, e);
        }
    }

    @Override
    public String origin() {
        return binary.toString();
    }

    @Override
    public Instance start(String zone, List<String> options) throws IOException {
        return start(zone, options, Optional.empty());
    }

    /** Starts a TiDB node for the cluster of a running PD. */
    Instance startNode(String pd, List<String> settings) throws IOException {
        return start("Asia/Kathmandu", settings, Optional.of(pd));
    }

    private Instance start(String zone, List<String> options, Optional<String> pd) throws IOException {
        Path folder = Files.createTempDirectory("tidewire-");
        try {
            int port = Servers.freePort();
            ProcessBuilder server = command(
                            kind == ServerKind.TIDB ? tidb(folder, port, options, pd) : mysql(folder, port, options))
                    .directory(folder.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(
                            folder.resolve("log").toFile()));
            server.environment().put("TZ", zone);
            return new Running(server, new AtomicReference<>(server.start()), folder, port);
        } catch (IOException e) {
            Programs.deleteTree(folder);
            throw e;
        }
    }

    private List<String> tidb(Path folder, int port, List<String> settings, Optional<String> pd) throws IOException {
        Path config = Files.writeString(
                folder.resolve("tidb.toml"),
                "tmp-storage-path = '" + folder + "/spill'\n" + String.join("\n", settings));
        return List.of(
                binary.toString(),
                "-config=" + config,
                "-host=127.0.0.1",
                "-P=" + port,
                "-status-host=127.0.0.1",
                "-status=" + Servers.freePort(),
                "-advertise-address=127.0.0.1",
                "-store=" + (pd.isPresent() ? "tikv" : "unistore"),
                "-path=" + pd.orElse(folder.resolve("data").toString()),
                "-socket=" + folder.resolve("socket"),
                "-temp-dir=" + folder.resolve("tmp"),
                "-log-slow-query=" + folder.resolve("slow"),
                "-L=warn");
    }

    private List<String> mysql(Path folder, int port, List<String> options) throws IOException {
        Programs.run(new ProcessBuilder("cp", "-Rp", emptyData().toString(), folder.toString()));
        List<String> server = line(binary, places(folder));
        server.addAll(AS_ROOT);
        server.addAll(List.of(
                "--loose-mysqlx=OFF",
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--socket=" + folder.resolve("socket")));
        server.addAll(options);
        return server;
    }

    private Path base() throws IOException {
        return binary.toRealPath().resolve("../..").normalize();
    }

    private List<String> places(Path folder) throws IOException {
        List<String> places = new ArrayList<>(List.of(
                // With --no-defaults, MySQL would also ignore what SET PERSIST has stored.
                kind == ServerKind.MYSQL ? "--defaults-file=/dev/null" : "--no-defaults",
                "--basedir=" + base(),
                "--datadir=" + folder.resolve("data"),
                "--tmpdir=" + folder));
        Path messages = base().resolve("share/mysql");
        if (kind == ServerKind.MYSQL && Files.exists(messages.resolve("english"))) {
            places.add("--lc-messages-dir=" + messages); // A 5.7 that has moved does not find them.
        }
        return places;
    }

    /** Making a data folder takes seconds, so each server starts from a copy of one. */
    private Path emptyData() throws IOException {
        synchronized (EMPTY_DATA) {
            if (!EMPTY_DATA.containsKey(binary)) {
                Path folder = Files.createTempDirectory("tidewire-");
                Runtime.getRuntime().addShutdownHook(new Thread(() -> delete(folder)));
                Programs.run(command(installation(folder)));
                Files.deleteIfExists(folder.resolve("data/auto.cnf")); // MySQL's server_uuid
                EMPTY_DATA.put(binary, folder.resolve("data"));
            }
            return requireNonNull(EMPTY_DATA.get(binary));
        }
    }

    private List<String> installation(Path folder) throws IOException {
        if (kind == ServerKind.MARIADB) {
            Path script = base().resolve("scripts/mariadb-install-db");
            List<String> install =
                    line(Files.exists(script) ? script : base().resolve("bin/mariadb-install-db"), places(folder));
            install.addAll(List.of("--auth-root-authentication-method=normal", "--skip-test-db", "--force"));
            return install;
        }
        List<String> install = line(binary, places(folder));
        install.addAll(AS_ROOT);
        install.add("--initialize-insecure");
        return install;
    }

    private static void delete(Path folder) {
        try {
            Programs.deleteTree(folder);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static List<String> line(Path program, List<String> options) {
        List<String> line = new ArrayList<>(options);
        line.add(0, program.toString());
        return line;
    }

    private ProcessBuilder command(List<String> line) {
        ProcessBuilder command = new ProcessBuilder(line);
        command.environment().putAll(environment);
        return command;
    }

    private record Running(ProcessBuilder command, AtomicReference<Process> latest, Path folder, int port)
            implements Instance {
        private Process process() {
            return requireNonNull(latest.get());
        }

        @Override
        public void crash() throws IOException {
            process().destroyForcibly().onExit().join();
            latest.set(command.start());
        }

        @Override
        public void signal(String name) throws IOException {
            Programs.signal(process().pid(), name);
        }

        @Override
        public String host() {
            return "127.0.0.1";
        }

        @Override
        public boolean alive() {
            return process().isAlive();
        }

        @Override
        public String log() {
            try {
                return new String(Files.readAllBytes(folder.resolve("log")), UTF_8);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public void destroy() {
            process().destroyForcibly().onExit().join();
            delete(folder);
        }
    }
}
