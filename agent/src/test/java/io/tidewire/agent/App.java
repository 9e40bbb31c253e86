package io.tidewire.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariDataSource;
import io.tidewire.agent.probe.Probe;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.Arguments;

/** Runs the probe application in a JVM of its own, with one driver on one JDK. */
record App(String driver, Path java) {
    static final Path AGENT = Path.of("target/tidewire-agent.jar").toAbsolutePath();
    static final String NO_AGENT = "no agent";
    static final List<String> DRIVERS = List.of(
            "mysql-connector-java-5.1.49",
            "mysql-connector-j-8.0.33",
            "mysql-connector-j-9.7.0",
            "mysql-connector-j-26.10.0",
            "mariadb-java-client-2.7.15",
            "mariadb-java-client-3.5.11",
            "mariadb-java-client-4.0.0");

    static final Path THIS_JAVA = Path.of(System.getProperty("java.home"), "bin", "java");
    private static final AtomicInteger NAMES = new AtomicInteger();
    private static final Map<String, Server> SERVERS = new HashMap<>();

    /** How a run ended. */
    record Result(int exitCode, Map<String, String> trials, String err) {
        List<String> agentLines() {
            return err.lines().filter(line -> line.startsWith("Tidewire agent")).toList();
        }
    }

    /**
     * Pairs each driver with one JDK, rotating through this JDK and those in TIDEWIRE_JDKS. With -Dmatrix, pairs each
     * driver with every JDK. Without that or -Dlong, takes only each vendor's newest driver.
     */
    static Stream<App> all() {
        boolean matrix = Boolean.getBoolean("matrix");
        return all(matrix).filter(app -> matrix || Boolean.getBoolean("long") || app.isNewest());
    }

    private boolean isNewest() {
        return driver.matches(".*(26.10.0|4.0.0)");
    }

    private static Stream<App> all(boolean onEachJdk) {
        List<Path> javas = new ArrayList<>(List.of(THIS_JAVA));
        Stream.of(System.getenv().getOrDefault("TIDEWIRE_JDKS", "").split(File.pathSeparator))
                .filter(home -> !home.isEmpty())
                .forEach(home -> javas.add(Path.of(home, "bin", "java")));
        return DRIVERS.stream().flatMap(driver -> {
            List<Path> fit = javas.stream()
                    .filter(java -> !(driver.endsWith("4.0.0") && isJava8(java)))
                    .toList();
            return (onEachJdk ? fit : List.of(fit.get(DRIVERS.indexOf(driver) % fit.size())))
                    .stream().map(java -> new App(driver, java));
        });
    }

    private static boolean isJava8(Path java) {
        return !Files.exists(java.getParent().resolveSibling("lib/modules"));
    }

    /**
     * Runs {@link #all()} on MariaDB. On TiDB, runs each vendor's newest driver, or with -Dmatrix every driver once.
     */
    static Stream<Arguments> onEachServer() {
        return Stream.concat(
                all().map(app -> Arguments.of(app, ServerKind.MARIADB)),
                all(false)
                        .filter(app -> Boolean.getBoolean("matrix") || app.isNewest())
                        .map(app -> Arguments.of(app, ServerKind.TIDB)));
    }

    static synchronized Server server(ServerKind kind, String zone) {
        assumeTrue(kind == ServerKind.MARIADB || Servers.available(kind), () -> Servers.howToGet(kind));
        return SERVERS.computeIfAbsent(
                kind + zone,
                key -> kind == ServerKind.TIDB
                        ? Servers.start(kind, zone)
                        : Servers.start(kind, zone, "--max-allowed-packet=1M"));
    }

    boolean isMariadbDriver() {
        return driver.startsWith("mariadb");
    }

    /** The URL of a new database. */
    String url(Server server) {
        String database = "db" + NAMES.incrementAndGet();
        server.execute("CREATE DATABASE " + database);
        return "jdbc:" + (isMariadbDriver() ? "mariadb" : "mysql") + "://" + server.host() + ":" + server.port() + "/"
                + database + "?user=root&password=" + server.password() + "&characterEncoding=UTF-8&useSSL=false"
                + (isMariadbDriver() ? "&sslMode=disable" : "");
    }

    List<Path> libraries() {
        Stream<Path> pools = Stream.of(HikariDataSource.class, DruidDataSource.class, org.slf4j.Logger.class)
                .map(App::jarOf);
        return Stream.concat(Stream.of(Path.of("target/drivers", driver + ".jar")), pools)
                .toList();
    }

    static Path jarOf(Class<?> type) {
        return Path.of(URI.create(
                type.getProtectionDomain().getCodeSource().getLocation().toString()));
    }

    /** Runs the trials and expects a clean exit. {@code options} are the agent's, or {@link #NO_AGENT}. */
    Result run(String options, String zone, String trials, String... urls) throws IOException, InterruptedException {
        Result result = launch(
                options.equals(NO_AGENT) ? List.of() : List.of("-javaagent:" + AGENT + "=" + options),
                zone,
                trials,
                urls);
        assertThat(result.exitCode()).as(result.err()).isZero();
        assertThat(result.err()).doesNotContain("internal fault", "not fully covered", "WARNING: An illegal");
        return result;
    }

    Result launch(List<String> jvmOptions, String zone, String trials, String... urls)
            throws IOException, InterruptedException {
        List<String> line = new ArrayList<>(List.of(java.toString(), "-Xverify:remote"));
        line.addAll(JavaProcess.QUICK_START);
        line.addAll(jvmOptions);
        if (!line.contains("-jar")) {
            String path = libraries().stream().map(Path::toString).collect(joining(File.pathSeparator));
            line.addAll(List.of("-cp", "target/probe-classes" + File.pathSeparator + path, Probe.class.getName()));
        }
        line.add(trials);
        line.addAll(List.of(urls));
        Path err = Files.createTempFile(Path.of("target"), "probe-", ".err");
        ProcessBuilder command = new ProcessBuilder(line).redirectError(err.toFile());
        command.environment().put("TZ", zone);
        Process process = command.start();
        Map<String, String> outcomes = new TreeMap<>();
        new String(process.getInputStream().readAllBytes(), UTF_8)
                .lines()
                .filter(text -> text.startsWith("trial "))
                .forEach(text -> outcomes.put(
                        text.substring("trial ".length(), text.indexOf('=')), text.substring(text.indexOf('=') + 1)));
        return new Result(process.waitFor(), outcomes, new String(Files.readAllBytes(err), UTF_8));
    }

    /** Runs without the agent and with it, side by side. */
    List<Result> runBoth(Server server, String trials) throws Exception {
        String url = url(server);
        FutureTask<Result> without = new FutureTask<>(() -> run(NO_AGENT, "UTC", trials, url));
        new Thread(without).start();
        Result with = run("", "UTC", trials, url(server));
        return List.of(without.get(), with);
    }

    @Override
    public String toString() {
        return driver + " on " + java;
    }
}
