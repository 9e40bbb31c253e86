package io.tidewire.dist;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The archive, unpacked outside the checkout, does what the manual says. */
class ArchiveIT {
    private static String run(Path folder, String line) throws IOException {
        ProcessBuilder command = new ProcessBuilder("sh", "-c", line).directory(folder.toFile());
        command.environment().put("XDG_CACHE_HOME", folder.toString());
        command.environment().put("JAVA_OPTS", String.join(" ", JavaProcess.QUICK_START));
        return Programs.run(command);
    }

    /** The first block of code in the migration page that has these words. */
    private static String block(Path home, String words) throws IOException {
        return Stream.of(Files.readString(home.resolve("docs/migration.md")).split("\n\n"))
                .filter(block -> block.startsWith("    ") && block.contains(words))
                .findFirst()
                .orElseThrow()
                .stripIndent();
    }

    @Test
    void theMigrationPageWorksWithItsOwnAccountsAndSettings(@TempDir Path folder) throws Exception {
        Path home = Files.createDirectory(folder.resolve("with a blank"));
        run(home, "tar --strip-components=1 -xzf '" + System.getProperty("archive") + "'");
        assertThat(home.resolve("tidewire-agent.jar")).isNotEmptyFile();
        try (Server source = Servers.start(
                        Servers.available(ServerKind.MYSQL) ? ServerKind.MYSQL : ServerKind.MARIADB, "UTC");
                Server target = Servers.start(
                        Servers.available(ServerKind.TIDB) ? ServerKind.TIDB : ServerKind.MARIADB, "UTC")) {
            source.execute(
                    "CREATE DATABASE shop",
                    "CREATE TABLE shop.orders (id INT PRIMARY KEY)",
                    "INSERT INTO shop.orders VALUES (1)");
            source.execute(block(home, "REPLICATION SLAVE").split(";\n?"));
            boolean mysql = source.kind() == ServerKind.MYSQL;
            source.execute(block(home, "ON mysql.*").split(";\n?"));
            source.execute(block(home, mysql ? "XA_RECOVER_ADMIN" : "READ ONLY ADMIN"));
            target.execute(block(home, "ON tidewire.*").split(";\n?"));
            run(home, block(home, "> source.password"));
            int http = Servers.freePort();
            Files.writeString(
                    home.resolve("tidewire.yaml"),
                    block(home, "include: shop")
                            .replace("mysql1:3306", source.host() + ":" + source.port())
                            .replace("tidb1:4000", target.host() + ":" + target.port())
                            .replace("9400", String.valueOf(http)));
            assertThat(run(home, block(home, "tidewire check"))).contains("Ready");

            ProcessBuilder replicate = new ProcessBuilder("sh", "-c", "exec " + block(home, "tidewire replicate"))
                    .directory(home.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(folder.resolve("log").toFile());
            replicate.environment().put("XDG_CACHE_HOME", folder.toString());
            Process replicator = replicate.start();
            try {
                while (!Files.readString(folder.resolve("log")).contains("Following")) {
                    assertThat(replicator.isAlive())
                            .as(Files.readString(folder.resolve("log")))
                            .isTrue();
                    Thread.sleep(100);
                }
                source.execute("ALTER TABLE shop.orders ADD note TEXT", "INSERT INTO shop.orders VALUES (2, 'é')");
                assertThat(run(home, block(home, "tidewire verify"))).contains("Equal: 1 tables and views, 2 rows");
                assertThat(run(home, block(home, "tidewire status"))).contains("following");
                Files.writeString(home.resolve("root.password"), source.password());
                run(home, block(home, "tidewire accounts").replace("mysql1:3306", source.host() + ":" + source.port()));
                assertThat(home.resolve("accounts.sql")).content().contains("ON `shop`.* TO `tidewire`");
                assertThat(run(home, block(home, "tidewire rehearsal"))).contains("Nothing has been mirrored");
                // Different kinds of server differ in their default settings and collations.
                Files.writeString(
                        home.resolve("tidewire.yaml"), "\naccept: [setting, collation]\n", StandardOpenOption.APPEND);
                assertThat(run(home, block(home, "tidewire switch"))).contains("\nSWITCHED to the target");
                assertThat(replicator.waitFor()).isEqualTo(2);
                assertThat(folder.resolve("log")).content().contains("[task-sealed]");
            } finally {
                replicator.destroyForcibly();
            }
        }
    }
}
