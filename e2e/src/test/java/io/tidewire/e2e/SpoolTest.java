package io.tidewire.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.e2e.support.FaultyLink;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** While the target is busy or down, the binlog goes into the spool, which is never trusted beyond its checksums. */
class SpoolTest {
    private static final Route ROUTE = Route.MARIADB_TO_MARIADB;
    private static final String ROWS = "INSERT INTO t (pad) SELECT REPEAT('x', 1000) FROM seq_1_to_100;\n";

    @TempDir
    Path folder;

    private JavaProcess follow(Task task, String targetUrl, String limit) {
        List<String> arguments = task.arguments("replicate", task.source.url(), targetUrl);
        arguments.addAll(List.of("--spool-dir", folder.toString(), "--spool-limit", limit));
        return Tidewire.start(arguments);
    }

    private List<Path> files() {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(file -> file.toString().endsWith(".spool"))
                    .sorted()
                    .toList();
        } catch (IOException | UncheckedIOException justDeleted) {
            return files();
        }
    }

    private String contents() {
        try {
            StringBuilder contents = new StringBuilder();
            for (Path file : files()) {
                contents.append(Files.readString(file, ISO_8859_1));
            }
            return contents.toString();
        } catch (IOException justDeleted) {
            return contents();
        }
    }

    private static Task copied(Route route) throws InterruptedException {
        Task task = route.newDirectTask();
        task.onSource("CREATE TABLE t (pad TEXT);");
        task.catchUp();
        return task;
    }

    /** Leaves 3 MB in the files of a replicator that was killed behind a DDL. That makes three, as each takes 1 to 1.4 MB. */
    private void fillAndKill(Task task) throws Exception {
        try (Connection holder = task.holdOnTarget("t");
                JavaProcess replicator = follow(task, task.targetUrl, "4MB")) {
            task.onSource("ALTER TABLE t ADD n INT;\nCREATE USER " + task.database + " IDENTIFIED BY 'open-sesame';\n"
                    + ROWS.repeat(30) + "INSERT INTO t (pad) VALUES ('the end');");
            Tidewire.await(replicator, () -> contents().contains("the end"));
        }
    }

    @Test
    void theSourceMayPurgeWhatItHoldsEvenAcrossAKill() throws Exception {
        try (Task task = copied(ROUTE)) {
            fillAndKill(task);
            assertThat(contents()).contains("CREATE USER").doesNotContain("open-sesame");
            assertThat(PosixFilePermissions.toString(
                            Files.getPosixFilePermissions(files().get(0).getParent())))
                    .isEqualTo("rwx------");
            task.purgeBinlog();
            try (JavaProcess replicator = follow(task, task.targetUrl, "4MB")) {
                task.awaitCaughtUp(replicator);
                Tidewire.await(replicator, () -> files().size() == 1);
            }
            task.assertEqual();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"torn", "flipped", "gap", "lost"})
    void aDamagedOneIsReadAgain(String damage) throws Exception {
        try (Task task = copied(ROUTE)) {
            fillAndKill(task);
            List<Path> files = files();
            assertThat(files).hasSizeGreaterThan(2);
            Path file = files.get(damage.equals("torn") ? files.size() - 1 : 1);
            byte[] bytes = Files.readAllBytes(file);
            bytes[bytes.length / 2] ^= 1;
            switch (damage) {
                case "torn" -> Files.write(file, Arrays.copyOf(bytes, bytes.length / 2));
                case "flipped" -> Files.write(file, bytes);
                case "gap" -> Files.delete(file);
                default -> Programs.deleteTree(file.getParent());
            }
            try (JavaProcess replicator = follow(task, task.targetUrl, "4MB")) {
                task.awaitCaughtUp(replicator);
            }
            task.assertEqual();
        }
    }

    @Test
    void itFillsUpToItsLimitWhileTheTargetIsDownAndOutlivesItsDeletion() throws Exception {
        try (Task task = copied(ROUTE);
                FaultyLink link = new FaultyLink(task.target.host(), task.target.port());
                JavaProcess replicator = follow(task, task.target.urlThrough(link.port()), "1MB")) {
            task.awaitCaughtUp(replicator);
            link.moveTo(Servers.freePort());
            task.onSource(ROWS.repeat(40));
            Tidewire.await(replicator, () -> replicator.err().contains("is full"));
            assertThat(contents().length()).isBetween(700_000, (1 << 20) + 110_000);
            link.moveTo(task.target.port());
            task.awaitCaughtUp(replicator);

            Programs.deleteTree(files().get(0).getParent());
            task.onSource(ROWS.repeat(10));
            task.awaitCaughtUp(replicator);
            task.assertEqual();
        }
    }
}
