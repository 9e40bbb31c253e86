package io.tidewire.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.tidewire.testkit.Server;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * A workload in the shape of an application, from a script in resources/applications. Its first line is the title. Each part that
 * starts with "-- for i from 1 to N" runs N times, and the last part is the backlog. The table numbers.upto has 1 to 250,000.
 */
record Application(String label, List<String> parts) implements Backlog {
    private static final String LOOP = "-- for i from 1 to ";

    static Stream<Application> all() {
        return Stream.of(
                        "shop",
                        "documents",
                        "many-tables",
                        "nightly",
                        "keyless-log",
                        "keyless-scan",
                        "large-rows",
                        "tpcc",
                        "carts",
                        "minimal",
                        "metrics",
                        "staging",
                        "imports")
                .map(Application::read);
    }

    static Application read(String label) {
        try (InputStream script = Application.class.getResourceAsStream("/applications/" + label + ".sql")) {
            return new Application(
                    label, List.of(new String(requireNonNull(script).readAllBytes(), UTF_8).split(LOOP)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public String title() {
        return parts.get(0).lines().findFirst().orElseThrow().substring("-- ".length());
    }

    @Override
    public void prepare(Server source) {
        source.execute(
                "CREATE DATABASE numbers",
                "CREATE TABLE numbers.upto (n INT PRIMARY KEY)",
                "INSERT INTO numbers.upto WITH RECURSIVE s(k) AS (SELECT 0 UNION ALL SELECT k + 1 FROM s WHERE k < 499)"
                        + " SELECT 1 + a.k * 500 + b.k n FROM s a, s b",
                "CREATE DATABASE bench CHARSET utf8mb4 COLLATE utf8mb4_general_ci");
        for (int part = 0; part < parts.size(); part++) {
            String[] countAndBody = (part == 0 ? "1\n" + parts.get(0) : parts.get(part)).split("\n", 2);
            source.execute(
                    "USE bench",
                    "CREATE PROCEDURE part" + part + "() BEGIN DECLARE i INT DEFAULT 1; WHILE i <= " + countAndBody[0]
                            + " DO\n" + countAndBody[1] + "SET i = i + 1; END WHILE; END",
                    part < parts.size() - 1 ? "CALL part" + part : "DO 0");
        }
    }

    @Override
    public void run(Server source) {
        source.execute("USE bench", "CALL part" + (parts.size() - 1));
    }

    /** Runs the backlog's loop at a steady number of rounds a second, and returns the rate that it reached. */
    double runAtRate(Server source, int rate, int seconds) throws Exception {
        source.execute(
                "USE bench",
                "CREATE PROCEDURE one_round(i INT) BEGIN\n"
                        + parts.get(parts.size() - 1).split("\n", 2)[1] + "END");
        try (Connection connection = source.connect();
                Statement statement = connection.createStatement()) {
            long start = System.nanoTime();
            for (int i = 1; i <= rate * seconds; i++) {
                LockSupport.parkNanos(start + i * 1_000_000_000L / rate - System.nanoTime());
                statement.execute("CALL bench.one_round(" + i + ")");
            }
            return 1e9 * rate * seconds / (System.nanoTime() - start);
        }
    }
}
