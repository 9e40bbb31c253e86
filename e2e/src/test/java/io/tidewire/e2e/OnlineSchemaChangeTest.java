package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.e2e.support.Bank;
import io.tidewire.e2e.support.Load;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The real tools change a table under load, with their shadow tables in the selection or outside it. */
class OnlineSchemaChangeTest {
    @ParameterizedTest
    @CsvSource({
        "pt-online-schema-change, MARIADB_TO_MARIADB, false", "pt-online-schema-change, MARIADB_TO_MARIADB, true",
        "pt-online-schema-change, MYSQL_TO_TIDB, false", "pt-online-schema-change, MYSQL_TO_TIDB, true",
        "gh-ost, MYSQL_TO_TIDB, false", "gh-ost, MYSQL_TO_TIDB, true"
    })
    void endsEqual(String tool, Route route, boolean excluded, @TempDir Path folder) throws Exception {
        assumeTrue(Programs.find(tool).isPresent(), tool + " is not on the PATH.");
        try (Task task = route.newTask()) {
            task.onSource(Bank.TABLES);
            List<String> arguments = task.arguments("replicate", task.source.url(), task.targetUrl);
            arguments.addAll(excluded ? List.of("--exclude", task.database + "._*") : List.of());
            try (JavaProcess replicator = Tidewire.start(arguments)) {
                task.awaitCaughtUp(replicator);
                try (Load load = new Load(task.source, task.database, 1, (sql, random) -> {
                    sql.execute("UPDATE account SET balance = balance + 1 WHERE id = " + random.nextInt(100));
                    Thread.sleep(5);
                })) {
                    Programs.run(new ProcessBuilder(command(
                            tool,
                            task,
                            "account",
                            "ADD note VARCHAR(5) DEFAULT 'new' AFTER id, MODIFY balance DECIMAL(20,2) NOT NULL",
                            folder)));
                    assertThat(load.rounds()).isPositive();
                }
                task.awaitCaughtUp(replicator);
                assertThat(replicator.err().contains("copied again")).isEqualTo(excluded);
            }
            task.assertEqual();
            assertThat(task.targetValue("SELECT MIN(note) FROM @.account")).isEqualTo("new");
        }
    }

    static List<String> command(String tool, Task task, String table, String change, Path folder) {
        Server source = task.source;
        String alter = "--alter=" + change;
        return tool.equals("gh-ost")
                ? List.of(
                        tool,
                        alter,
                        "--host=" + source.host(),
                        "--port=" + source.port(),
                        "--user=root",
                        "--password=" + source.password(),
                        "--database=" + task.database,
                        "--table=" + table,
                        "--allow-on-master",
                        "--ok-to-drop-table",
                        "--serve-socket-file=" + folder.resolve("socket"),
                        "--execute")
                : List.of(
                        tool,
                        alter,
                        "--execute",
                        "--recursion-method=none",
                        "--no-version-check",
                        "--chunk-size=20",
                        "h=%s,P=%d,u=root,p=%s,D=%s,t=%s"
                                .formatted(source.host(), source.port(), source.password(), task.database, table));
    }
}
