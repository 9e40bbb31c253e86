package io.tidewire.proxy.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.testkit.Clients;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * Clients in other languages. Each sends one statement with a 2 s timeout. A test is skipped if its client is missing.
 */
public enum ExternalClient {
    GO_1_5,
    GO_1_11,
    PYMYSQL,
    MYSQL2,
    MARIADB_CLIENT;

    private static final Path CLIENTS = Path.of("src/test/clients").toAbsolutePath();

    private List<String> program;

    public synchronized ExternalClient orSkip() throws IOException {
        if (program == null) {
            program = switch (this) {
                case GO_1_5 -> build("old.mod");
                case GO_1_11 -> build("go.mod");
                case PYMYSQL -> List.of(installed("PyMySQL", Clients.python()), CLIENTS + "/send.py");
                case MYSQL2 ->
                    List.of(installed("Node with mysql2 on its NODE_PATH", Clients.node()), CLIENTS + "/send.js");
                case MARIADB_CLIENT ->
                    List.of(installed("The mariadb client", Clients.firstThatRuns(List.of("mariadb"), "--version")));
            };
        }
        return this;
    }

    private List<String> build(String module) throws IOException {
        return List.of(installed("Go", Clients.go(CLIENTS.resolve("go"), module, ".", Path.of("target", name()))));
    }

    private static String installed(String what, Optional<String> program) {
        return program.orElseGet(() -> org.junit.jupiter.api.Assumptions.abort(what + " is not installed"));
    }

    /**
     * Sends a statement, and returns "ok", "timeout" or the error code.
     *
     * @param form "exec", "query" or "prepared" for Go, or "retry" to make mysql2 retry after each timeout
     */
    public String send(ProxyFixture fixture, String user, String sql, String form)
            throws IOException, InterruptedException {
        List<String> line = new ArrayList<>(program);
        line.addAll(
                this == MARIADB_CLIENT
                        ? List.of(
                                "--no-defaults",
                                "-h127.0.0.1",
                                "-P" + fixture.port(),
                                "-u" + user,
                                "-p" + Backends.PASSWORD,
                                fixture.database,
                                "-e",
                                sql)
                        : List.of(
                                String.valueOf(fixture.port()), user, Backends.PASSWORD, fixture.database, sql, form));
        Process process = new ProcessBuilder(line)
                .redirectErrorStream(this == MARIADB_CLIENT)
                .start();
        if (this == MARIADB_CLIENT && !process.waitFor(2, TimeUnit.SECONDS)) {
            process.destroyForcibly().waitFor();
            return "timeout";
        }
        String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
        if (this == MARIADB_CLIENT) {
            return process.exitValue() == 0 ? "ok" : output.replaceFirst("(?s).*ERROR (\\d+).*", "$1");
        }
        return process.waitFor() == 0
                ? output
                : new String(process.getErrorStream().readAllBytes(), UTF_8);
    }
}
