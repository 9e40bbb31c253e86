package io.tidewire.benchmarks;

import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** DM's master and worker, at the settings that were fastest for it. */
final class Dm implements AutoCloseable {
    private static final List<String> PROGRAMS = List.of("dm-master", "dm-worker", "dmctl");

    private final Path folder = Files.createTempDirectory("tidewire-dm-");
    private final String master = "127.0.0.1:" + Servers.freePort();
    private final List<Process> processes = new ArrayList<>();

    static boolean isInstalled() {
        return PROGRAMS.stream().allMatch(program -> Programs.find(program).isPresent());
    }

    Dm(Server source) throws IOException, InterruptedException {
        start(
                "dm-master",
                "--master-addr=" + master,
                "--peer-urls=http://127.0.0.1:" + Servers.freePort(),
                "--data-dir=master");
        try {
            awaitMember("--leader", master);
            start("dm-worker", "--worker-addr=127.0.0.1:" + Servers.freePort(), "--join=" + master);
            awaitMember("--worker", "free");
            Files.writeString(
                    folder.resolve("source.yaml"),
                    "source-id: s\nflavor: " + source.kind().name().toLowerCase(Locale.ROOT) + "\nfrom: "
                            + accountOn(source) + "\n");
            control("operate-source", "create", "source.yaml");
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    private void awaitMember(String kind, String sign) throws IOException, InterruptedException {
        for (int tries = 0; !succeeds("list-member", kind).contains(sign); tries++) {
            if (tries == 100) {
                throw new IOException("DM does not start");
            }
            Thread.sleep(300);
        }
    }

    /** DM 7.5 cannot read the binlog with a caching_sha2 password as long as root's. */
    private static String accountOn(Server source) {
        String password = source.password().substring(0, 16);
        source.execute(
                "SET sql_log_bin = 0", "CREATE USER dm IDENTIFIED BY '" + password + "'", "GRANT ALL ON *.* TO dm");
        return login(source, "dm", password);
    }

    private static String login(Server server, String user, String password) {
        return "{host: 127.0.0.1, port: " + server.port() + ", user: " + user + ", password: '" + password + "'}";
    }

    private void start(String... line) throws IOException {
        processes.add(new ProcessBuilder(line)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve(line[0] + ".log").toFile())
                .start());
    }

    private String control(String... command) throws IOException {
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

    /** Applies the binlog from a file and offset, until the table bench.finish is made. */
    void catchUp(Server target, List<String> from) throws IOException, InterruptedException {
        startTask(
                target,
                "incremental",
                "syncer-config-name: c, meta: {binlog-name: " + from.get(0) + ", binlog-pos: " + from.get(1) + "}",
                "syncers: {c: {worker-count: 4, batch: 1000, compact: true, multiple-rows: true, safe-mode-duration: 0s}}");
        for (int polls = 1; target.rows("SHOW TABLES FROM bench LIKE 'finish'").isEmpty(); polls++) {
            Thread.sleep(250);
            if (polls % 120 == 0) {
                control("query-status", "bench");
            }
        }
    }

    /** Dumps the source and loads it by SQL, at DM's default settings. */
    void copy(Server target) throws IOException, InterruptedException {
        startTask(target, "full", "loader-config-name: c", "loaders: {c: {import-mode: logical}}");
        while (!control("query-status", "bench").contains("\"Finished\"")) {
            Thread.sleep(1_000);
        }
    }

    private void startTask(Server target, String mode, String ofSource, String settings) throws IOException {
        Files.writeString(
                folder.resolve("task.yaml"),
                String.join(
                        "\n",
                        "name: bench",
                        "task-mode: " + mode,
                        "ignore-checking-items: [all]",
                        "target-database: " + login(target, "root", target.password()),
                        "mysql-instances: [{source-id: s, block-allow-list: b, " + ofSource + "}]",
                        "block-allow-list: {b: {do-dbs: [bench]}}",
                        settings));
        control("start-task", "task.yaml");
    }

    @Override
    public void close() throws IOException {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
        Programs.deleteTree(folder);
    }
}
