package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.Server;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * An application's reads and writes give the same results on both sides after the verdict, or a finding has blocked it. The
 * workloads are in src/test/resources/behaviour.sql, which explains its format.
 */
class BehaviourTest {
    private record Probe(String finding, String statements) {}

    private static List<String> results(Server server, String database, String statements) throws SQLException {
        List<String> results = new ArrayList<>();
        try (Connection connection = server.connect();
                Statement sql = connection.createStatement()) {
            sql.setEscapeProcessing(false);
            sql.execute("USE " + database);
            sql.execute("SET time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES'");
            for (String statement : statements.split("; ")) {
                try {
                    if (sql.execute(statement)) {
                        ResultSet rows = sql.getResultSet();
                        while (rows.next()) {
                            for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                                results.add(rows.getString(i));
                            }
                        }
                    }
                    results.add("done");
                } catch (SQLException e) {
                    results.add("refused");
                }
            }
        }
        return results;
    }

    @ParameterizedTest
    @EnumSource(names = {"MYSQL_TO_TIDB", "MARIADB_TO_TIDB"})
    void resultsAreTheSameOrAFindingBlocks(Route route) throws Exception {
        StringBuilder before = new StringBuilder();
        StringBuilder after = new StringBuilder();
        List<Probe> probes = new ArrayList<>();
        for (String block :
                Files.readString(Path.of("src/test/resources/behaviour.sql")).split("\n\n")) {
            if (!block.contains("-- needs: ")
                    || block.contains("-- needs: " + route.sourceKind().name().toLowerCase(Locale.ROOT))) {
                block.lines()
                        .filter(line -> line.startsWith("-- ? "))
                        .map(line -> line.substring(5).split(" \\| ", 2))
                        .forEach(parts -> probes.add(new Probe(parts[0], parts[1])));
                String script = block.replaceAll("(?m)^--.*\n?", "") + "\n";
                before.append(script);
                after.append(script.replaceAll("\\bt_", "u_"));
            }
        }
        try (Task task = route.newTask()) {
            task.onSource(before.toString());
            List<String> forecast =
                    task.check(task.source.url(), task.targetUrl, "--json").blocking();
            task.catchUp();
            assertThat(task.cutover("--json").blocking())
                    .filteredOn(id -> !id.matches("source-writable.*|letter-case:.*t_(words|casts).*"))
                    .as("what check has foretold")
                    .containsExactlyInAnyOrderElementsOf(forecast);
            task.onSource(after.toString());
            task.catchUp();

            Tidewire.Result refused = task.cutover("--json");
            assertThat(refused.exitCode()).as(refused.err()).isEqualTo(1);
            List<String> blocking = refused.blocking();
            Tidewire.Result accepted =
                    task.cutover(blocking.stream().map(id -> "--accept=" + id).toArray(String[]::new));
            assertThat(accepted.out()).as(accepted.err()).contains("\nSAFE to switch");

            SoftAssertions softly = new SoftAssertions();
            for (String prefix : List.of("t_", "u_")) {
                for (Probe probe : probes) {
                    String statements = probe.statements().replaceAll("\\bt_", prefix);
                    List<String> expected = results(task.source, task.database, statements);
                    List<String> actual = results(task.target, task.database, statements);
                    if (probe.finding().equals("same")) {
                        softly.assertThat(actual)
                                .as(statements)
                                .isEqualTo(expected)
                                .contains("done");
                    } else {
                        softly.assertThat(actual).as(statements).isNotEqualTo(expected);
                        softly.assertThat(blocking)
                                .contains(probe.finding()
                                        .replaceAll("\\bt_", prefix)
                                        .replace(":", ":" + task.database + "."));
                    }
                }
            }
            softly.assertThat(blocking)
                    .as("tables that behave as before")
                    .noneMatch(id -> id.matches(".*\\.[tu]_same.*"));
            softly.assertAll();
        }
    }
}
