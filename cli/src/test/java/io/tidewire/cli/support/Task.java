package io.tidewire.cli.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.replicator.Replicator;
import io.tidewire.replicator.schema.Selection;
import io.tidewire.replicator.server.ServerUrl;
import io.tidewire.replicator.verify.Verifier;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Server;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A test's database, with a second one named like it plus _2, and the task that replicates both. */
public final class Task implements AutoCloseable {
    public final Route route;
    public final String database;

    Task(Route route, String database) {
        this.route = route;
        this.database = database;
        route.source().execute("CREATE DATABASE " + database + " CHARACTER SET utf8mb4");
    }

    /** Runs a script on one new connection to the source. */
    public void onSource(String script) {
        route.source().execute(inDatabase(script));
    }

    public void onTarget(String script) {
        route.target().execute(inDatabase("SET sql_mode = '';\n" + script));
    }

    private String[] inDatabase(String script) {
        return Stream.concat(Stream.of("USE " + database), Script.statements(script).stream())
                .toArray(String[]::new);
    }

    /** The first value of a query on the target, in which @ stands for the database. */
    public String targetValue(String query) {
        return route.target().value(query.replace("@", database));
    }

    public Selection selection(String... excludes) {
        return new Selection(
                Stream.of(database, database + "_2").map(Selection.Glob::parse).toList(),
                Stream.of(excludes)
                        .map(table -> Selection.Glob.parse(database + "." + table))
                        .toList());
    }

    /** Runs the replicator in this JVM until it has caught up. */
    public void catchUp(String... excludedTables) throws InterruptedException {
        catchUpBetween(route.source().url(), route.targetUrl(), excludedTables);
    }

    public void catchUpBetween(String sourceUrl, String targetUrl, String... excludedTables)
            throws InterruptedException {
        new Replicator(new Replicator.Settings(
                        ServerUrl.parse(sourceUrl),
                        ServerUrl.parse(targetUrl),
                        database,
                        selection(excludedTables),
                        true))
                .run();
    }

    /** The arguments of a tidewire command for this task. */
    public List<String> arguments(String command, String sourceUrl, String targetUrl) {
        List<String> arguments =
                new ArrayList<>(List.of(command, "--source", sourceUrl, "--target", targetUrl, "--include", database));
        if (command.equals("replicate")) {
            arguments.addAll(List.of("--include", database + "_2", "--task", database));
        }
        return arguments;
    }

    /** Starts the replicator as a process that follows without end. */
    public JavaProcess follow() {
        return Tidewire.start(arguments("replicate", route.source().url(), route.targetUrl()));
    }

    /** What tidewire verify reports. */
    public List<String> verify() {
        List<String> report = new ArrayList<>();
        Verifier.verify(
                ServerUrl.parse(route.source().url()), ServerUrl.parse(route.targetUrl()), selection(), report::add);
        return report;
    }

    /** The task's stored GTIDs or file position, and the empty string until the first copy is whole. */
    public String progress() {
        if (route.target().rows("SHOW DATABASES LIKE 'tidewire'").isEmpty()
                || route.target()
                        .rows("SHOW TABLES FROM tidewire LIKE 'progress'")
                        .isEmpty()) {
            return "";
        }
        return targetValue(
                "SELECT COALESCE(MAX(CONCAT(binlog_file, ':', binlog_offset)), '') FROM tidewire.progress WHERE task = '@'");
    }

    public void startOver() {
        route.target().execute("DELETE FROM tidewire.progress WHERE task = '" + database + "'");
    }

    /** Compares both sides with the tests' own code. */
    public void assertEqual() {
        for (String name : List.of(database, database + "_2")) {
            assertThat(Contents.of(route.target(), name, route.sameKind()))
                    .as("database " + name + " on the target")
                    .containsExactlyInAnyOrderEntriesOf(Contents.of(route.source(), name, route.sameKind()));
        }
    }

    @Override
    public void close() {
        for (Server server : List.of(route.source(), route.target())) {
            server.execute(
                    "SET foreign_key_checks = 0",
                    "DROP DATABASE IF EXISTS " + database,
                    "DROP DATABASE IF EXISTS " + database + "_2");
        }
        if (!progress().isEmpty()) {
            startOver();
        }
    }
}
