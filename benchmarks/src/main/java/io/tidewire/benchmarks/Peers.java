package io.tidewire.benchmarks;

import static java.util.Objects.requireNonNull;

import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The peers that are Java programs. Their class paths are resolved only when a benchmark runs, as no build needs them. */
final class Peers {
    private Peers() {}

    /** The libraries that a pom among the resources names, and then the benchmarks' own classes. */
    static String classpath(String pom, Path folder) throws IOException, URISyntaxException {
        try (InputStream text = requireNonNull(Peers.class.getResourceAsStream("/" + pom))) {
            Files.copy(text, folder.resolve(pom));
        }
        Programs.run(new ProcessBuilder(
                        "mvn",
                        "--batch-mode",
                        "--quiet",
                        "--file",
                        pom,
                        "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath",
                        "-Dmdep.outputFile=" + pom + ".classpath")
                .directory(folder.toFile()));
        return Files.readString(folder.resolve(pom + ".classpath"))
                + File.pathSeparator
                + Path.of(Peers.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI());
    }

    static List<String> java(String classpath, String main, String... arguments) {
        return Stream.concat(
                        Stream.of(
                                Path.of(System.getProperty("java.home"), "bin", "java")
                                        .toString(),
                                "-XX:+UseParallelGC",
                                "-cp",
                                classpath,
                                main),
                        Stream.of(arguments))
                .toList();
    }

    /** The settings of Debezium's connector for the database bench, with large batches. It starts at the end of the binlog. */
    static String debezium(Server source, Path folder) {
        return """
            name=bench
            connector.class=io.debezium.connector.mysql.MySqlConnector
            database.hostname=127.0.0.1
            database.port=%d
            database.user=root
            database.password=%s
            database.server.id=1000001
            database.include.list=bench
            topic.prefix=source
            snapshot.mode=no_data
            include.schema.changes=false
            tombstones.on.delete=false
            heartbeat.interval.ms=1000
            max.batch.size=8192
            max.queue.size=32768
            poll.interval.ms=10
            offset.flush.interval.ms=1000
            offset.storage=org.apache.kafka.connect.storage.FileOffsetBackingStore
            offset.storage.file.filename=%3$s/offsets
            schema.history.internal=io.debezium.storage.file.history.FileSchemaHistory
            schema.history.internal.file.filename=%3$s/history
            """.formatted(source.port(), source.password(), folder);
    }
}
