package io.tidewire.testkit;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** DM's master, with a worker for each source and one task, named bench. The sources are named s1, s2 and so on. */
public final class Dm implements AutoCloseable {
    private static final List<String> PROGRAMS = List.of("dm-master", "dm-worker", "dmctl");

    private final Path folder = Files.createTempDirectory("tidewire-dm-");
    private final String master = "127.0.0.1:" + Servers.freePort();
    private final List<Process> processes = new ArrayList<>();
    private final List<String> sourceIds = new ArrayList<>();
    private final Map<String, String> routes = new LinkedHashMap<>();
    private String databases = "bench";
    private String shardMode = "";

    public static boolean isInstalled() {
        return PROGRAMS.stream().allMatch(program -> Programs.find(program).isPresent());
    }

    public Dm(Server... sources) throws IOException, InterruptedException {
        start(
                "dm-master",
                "--name=master",
                "--master-addr=" + master,
                "--peer-urls=http://127.0.0.1:" + Servers.freePort(),
                "--data-dir=master");
        try {
            awaitMember("--leader", master);
            for (Server source : sources) {
                addSource(source);
            }
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    private void addSource(Server source) throws IOException, InterruptedException {
        String id = "s" + (sourceIds.size() + 1);
        sourceIds.add(id);
        start("dm-worker", "--name=" + id, "--worker-addr=127.0.0.1:" + Servers.freePort(), "--join=" + master);
        awaitMember("--worker", "free");
        Files.writeString(
                folder.resolve(id + ".yaml"),
                "source-id: " + id + "\nflavor: " + source.kind().name().toLowerCase(Locale.ROOT) + "\nfrom: "
                        + accountOn(source) + "\n");
        control("operate-source", "create", id + ".yaml");
    }

    /** Makes the task take the databases that match these patterns, in place of the database bench. */
    public Dm select(String... patterns) {
        databases = "'" + String.join("', '", patterns) + "'";
        return this;
    }

    /** Adds a route for every source: from "shop_*.orders_*" to "shop.orders", or from "shop_*" to "shop". */
    public Dm route(String from, String to) {
        routes.put(
                "r" + routes.size(),
                "{" + names(from, "schema-pattern", "table-pattern") + ", " + names(to, "target-schema", "target-table")
                        + "}");
        return this;
    }

    private static String names(String name, String databaseKey, String tableKey) {
        return databaseKey + ": '" + name.replace(".", "', " + tableKey + ": '") + "'";
    }

    /** Takes pessimistic or optimistic. */
    public Dm shardMode(String mode) {
        shardMode = mode;
        return this;
    }

    /** The task's file, and then each source's. */
    public List<Path> files() {
        return Stream.concat(Stream.of("task"), sourceIds.stream())
                .map(name -> folder.resolve(name + ".yaml"))
                .toList();
    }

    private void awaitMember(String kind, String sign) throws IOException, InterruptedException {
        for (int tries = 0; !succeeds("list-member", kind).contains(sign); tries++) {
            if (tries == 100) {
                throw new IOException("DM does not start");
            }
            Thread.sleep(300);
        }
    }

    /** The password of DM's account. DM 7.5 cannot read the binlog with a caching_sha2 password as long as root's. */
    public static String passwordOn(Server source) {
        return source.password().substring(0, 16);
    }

    private static String accountOn(Server source) {
        String password = passwordOn(source);
        source.execute(
                "SET sql_log_bin = 0", "CREATE USER dm IDENTIFIED BY '" + password + "'", "GRANT ALL ON *.* TO dm");
        return login(source, "dm", password);
    }

    private static String login(Server server, String user, String password) {
        return "{host: 127.0.0.1, port: " + server.port() + ", user: " + user + ", password: '" + password + "'}";
    }

    private void start(String... line) throws IOException {
        // Workers in one folder would share their dumps.
        processes.add(new ProcessBuilder(line)
                .directory(Files.createDirectory(folder.resolve(line[0] + "-" + processes.size()))
                        .toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve(line[0] + "-" + processes.size() + ".log")
                        .toFile())
                .start());
    }

    /** Runs dmctl. Fails if DM refuses, or the task has paused. */
    public String control(String... command) throws IOException {
        List<String> line = new ArrayList<>(List.of("dmctl", "--master-addr=" + master));
        line.addAll(List.of(command));
        String answer = Programs.run(new ProcessBuilder(line).directory(folder.toFile()));
        if (answer.contains("\"result\": false") || answer.contains("\"Paused\"")) {
            throw new IOException("DM answers " + answer);
        }
        return answer;
    }

    private String succeeds(String... command) {
        try {
            return control(command);
        } catch (IOException notYet) {
            return "";
        }
    }

    /** Applies one source's binlog, as {@link #catchUpAll} does. */
    public void catchUp(Server target, List<String> from) throws IOException, InterruptedException {
        catchUpAll(target, List.of(from));
    }

    /** Applies each source's binlog from its file and offset, at DM's fastest settings, until the table bench.finish is made. */
    public void catchUpAll(Server target, List<List<String>> from) throws IOException, InterruptedException {
        startTask(
                target,
                "incremental",
                source -> "syncer-config-name: c, meta: {binlog-name: "
                        + from.get(source).get(0) + ", binlog-pos: "
                        + from.get(source).get(1) + "}",
                "syncers: {c: {worker-count: 4, batch: 1000, compact: true, multiple-rows: true, safe-mode-duration: 0s}}");
        for (int polls = 1; target.rows("SHOW TABLES FROM bench LIKE 'finish'").isEmpty(); polls++) {
            Thread.sleep(250);
            if (polls % 120 == 0) {
                control("query-status", "bench");
            }
        }
    }

    /** Dumps the source and loads it by SQL, at DM's default settings. */
    public void copy(Server target) throws IOException, InterruptedException {
        startTask(target, "full", source -> "loader-config-name: c", "loaders: {c: {import-mode: logical}}");
        while (Pattern.compile("\"Finished\"")
                        .matcher(control("query-status", "bench"))
                        .results()
                        .count()
                < sourceIds.size()) {
            Thread.sleep(1_000);
        }
    }

    /** Starts a task that copies and then follows the binlog, and that writes its checkpoint every second. */
    public void replicate(Server target) throws IOException {
        startTask(target, "all", source -> "syncer-config-name: c", "syncers: {c: {checkpoint-flush-interval: 1}}");
    }

    /** Ends the workers as kill -9 does. */
    public void killWorkers() {
        processes.stream()
                .skip(1)
                .forEach(process -> process.destroyForcibly().onExit().join());
    }

    private void startTask(Server target, String mode, IntFunction<String> ofSource, String settings)
            throws IOException {
        String instances = IntStream.range(0, sourceIds.size())
                .mapToObj(source -> "{source-id: " + sourceIds.get(source) + ", block-allow-list: b, route-rules: "
                        + routes.keySet() + ", " + ofSource.apply(source) + "}")
                .collect(joining(", "));
        Files.writeString(
                folder.resolve("task.yaml"),
                String.join(
                        "\n",
                        "name: bench",
                        "task-mode: " + mode,
                        "ignore-checking-items: [all]",
                        "target-database: " + login(target, "root", target.password()),
                        "shard-mode: '" + shardMode + "'",
                        "mysql-instances: [" + instances + "]",
                        routes.entrySet().stream()
                                .map(route -> route.getKey() + ": " + route.getValue())
                                .collect(joining(", ", "routes: {", "}")),
                        "block-allow-list: {b: {do-dbs: [" + databases + "]}}",
                        settings));
        control("start-task", "task.yaml");
    }

    @Override
    public void close() throws IOException {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
        Programs.deleteTree(folder);
    }
}
