package io.tidewire.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tidewire.replicator.Replicator;
import io.tidewire.replicator.migration.RecopyOrder;
import io.tidewire.replicator.migration.TaskStatus;
import io.tidewire.replicator.migration.verify.Verifier;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.model.task.SpoolSettings;
import io.tidewire.replicator.model.task.StartingPoint;
import io.tidewire.replicator.model.task.TaskSpec;
import io.tidewire.replicator.model.task.Writers;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.StoredTasks;
import io.tidewire.replicator.support.Records;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A test's database, with a second one named like it plus _2, and the task that replicates both. */
public final class Task implements AutoCloseable {
    public final Server source;
    public final Server target;
    public final String targetUrl;
    public final String database;
    private Rules rules = Rules.NONE;
    private Pattern weaker = Pattern.compile("");
    private List<String> shaping = List.of();
    private boolean weakened;
    private Optional<StartingPoint> start = Optional.empty();
    private SourceLimits limits = SourceLimits.DEFAULT;
    private Writers writers = new Writers(Writers.DEFAULT_COUNT);

    /** Straight to the target. */
    public Task(Server source, Server target, String database) {
        this(source, target, target.url(), database);
    }

    Task(Server source, Server target, String targetUrl, String database) {
        this.source = source;
        this.target = target;
        this.targetUrl = loggingIn(targetUrl, database);
        this.database = database;
        source.execute("CREATE DATABASE IF NOT EXISTS " + database + " CHARACTER SET utf8mb4");
        if (PageAccounts.EVERYWHERE) {
            PageAccounts.createOnSource(source, database);
            PageAccounts.createOnTarget(target, database);
        }
    }

    private static String loggingIn(String rootUrl, String database) {
        return PageAccounts.EVERYWHERE ? PageAccounts.loggingIn(rootUrl, database) : rootUrl;
    }

    /** From now on, a run in this JVM spreads even a few transactions over lanes. */
    public Task inLanes() {
        writers = new Writers(Writers.DEFAULT_COUNT, 1);
        return this;
    }

    /** From now on, a run in this JVM copies a few rows at a time, each time in a new snapshot. */
    public Task inSmallRanges() {
        limits = new SourceLimits(
                0, Integer.MAX_VALUE, limits.replicaLag(), List.of(), new SourceLimits.Pace(Duration.ZERO, 600));
        return this;
    }

    /** For runs in this JVM. Rules stand between blanks, and @ stands for the database. */
    public Task withRules(String renames, String ignores) {
        rules = Rules.ofLines(
                renames.replace("@", database).replace(' ', '\n'),
                ignores.replace("@", database).replace(' ', '\n'),
                "");
        return this;
    }

    /** From now on, the definitions may differ in these columns and indexes, such as "column t.a|index t.k". */
    public void allowWeaker(String parts) {
        weaker = Pattern.compile("(?s)(" + parts + ") is .*");
    }

    /** Whether {@link #assertEqual} has met a difference that {@link #allowWeaker} allows. */
    public boolean wasWeakened() {
        return weakened;
    }

    /** For runs in this JVM. */
    public Task withCollation(String rule) {
        rules = Rules.ofLines("", "", rule);
        return this;
    }

    /** For runs in this JVM: options such as "--merge", "@.t_*=@_2.t", in which @ stands for the database. */
    public Task withShaping(String... options) {
        shaping =
                Stream.of(options).map(option -> option.replace("@", database)).toList();
        Function<String, List<String>> values = flag -> IntStream.range(0, shaping.size() / 2)
                .filter(i -> shaping.get(2 * i).equals(flag))
                .mapToObj(i -> shaping.get(2 * i + 1))
                .toList();
        rules = rules.with(new Rules.Shaping(
                values.apply("--merge"),
                String.join("", values.apply("--origin-column")),
                values.apply("--where"),
                values.apply("--drop-column")));
        return this;
    }

    /** Runs tidewire cutover with these options. */
    public Tidewire.Result cutover(String... options) throws InterruptedException {
        return order(
                "cutover",
                Stream.concat(Stream.of("--source", loggingIn(source.url(), database)), Stream.of(options))
                        .toArray(String[]::new));
    }

    /** The ids of the stored findings about the task's database, in which it is called @. */
    public List<String> findings() {
        return status().path("findings").findValuesAsText("id").stream()
                .filter(id -> id.contains(":" + database + "."))
                .map(id -> id.replace(database, "@"))
                .toList();
    }

    public void startAt(String place) {
        start = Optional.of(StartingPoint.parse(place));
    }

    public void replayFrom(String place) {
        start = Optional.of(new StartingPoint(place, Optional.of(StartingPoint.NOW)));
    }

    public void replayBetween(String place, String end) {
        start = Optional.of(new StartingPoint(place, Optional.of(StartingPoint.parse(end))));
    }

    /** Where the source's binlog ends, as --start-at takes it. */
    public String binlogEnd() {
        List<List<String>> files = source.rows("SHOW BINARY LOGS");
        return files.get(files.size() - 1).get(0) + ":"
                + files.get(files.size() - 1).get(1);
    }

    /** Runs a script on one new connection to the source. */
    public void onSource(String script) {
        source.execute(inDatabase(script));
    }

    public void onTarget(String script) {
        target.execute(inDatabase("SET sql_mode = '';\n" + script));
    }

    private String[] inDatabase(String script) {
        return Stream.concat(Stream.of("USE " + database), Script.statements(script).stream())
                .toArray(String[]::new);
    }

    /** The first value of a query on the target, in which @ stands for the database. */
    public String targetValue(String query) {
        return target.value(query.replace("@", database));
    }

    /** The first value of a query on a connection that is already open. */
    public static String value(Statement sql, String query) throws SQLException {
        try (ResultSet result = sql.executeQuery(query)) {
            result.next();
            return result.getString(1);
        }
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
        catchUpBetween(source.url(), targetUrl, excludedTables);
    }

    public void catchUpBetween(String sourceUrl, String targetUrl, String... excludedTables)
            throws InterruptedException {
        replicator(sourceUrl, targetUrl, excludedTables).run();
    }

    /** A replicator for this JVM, which runs until it has caught up. */
    public Replicator replicator(String sourceUrl, String targetUrl, String... excludedTables) {
        return new Replicator(new TaskSpec(
                ServerUrl.parse(loggingIn(sourceUrl, database)),
                ServerUrl.parse(loggingIn(targetUrl, database)),
                database,
                selection(excludedTables),
                rules,
                start,
                true,
                new SpoolSettings(Tidewire.SPOOLS, 1L << 30),
                writers,
                limits));
    }

    /** The URL of a source account that has only the privileges of the migration page. */
    public String limitedSourceUrl() {
        String account = database + "_reader";
        source.execute(
                "SET sql_log_bin = 0",
                "CREATE USER IF NOT EXISTS " + account + " IDENTIFIED BY 'pw'",
                "GRANT SELECT, SHOW VIEW ON " + database + ".* TO " + account,
                "GRANT SELECT, SHOW VIEW ON " + database + "_2.* TO " + account,
                "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + account);
        return source.url().replaceFirst("root:.*@", account + ":pw@");
    }

    /** Runs tidewire check with the task's selection and these options. */
    public Tidewire.Result check(String sourceUrl, String targetUrl, String... options) throws InterruptedException {
        List<String> arguments = arguments("check", sourceUrl, targetUrl);
        arguments.addAll(List.of("--task", database));
        arguments.addAll(List.of(options));
        return Tidewire.run(arguments);
    }

    /** The arguments of a tidewire command for this task. */
    public List<String> arguments(String command, String sourceUrl, String targetUrl) {
        List<String> arguments = new ArrayList<>(List.of(
                command,
                "--source",
                loggingIn(sourceUrl, database),
                "--target",
                loggingIn(targetUrl, database),
                "--include",
                database));
        arguments.addAll(shaping);
        if (command.equals("replicate")) {
            arguments.addAll(List.of("--include", database + "_2", "--task", database));
        }
        return arguments;
    }

    /** Starts the replicator as a process that follows without end. */
    public JavaProcess follow(String... options) {
        List<String> arguments = arguments("replicate", source.url(), targetUrl);
        arguments.addAll(List.of(options));
        return Tidewire.start(arguments);
    }

    /** Asks for a second copy of some tables, without starting a process. */
    public void recopy(String... tables) {
        try (Session session = new Session("target", ServerUrl.parse(target.url()))) {
            RecopyOrder.give(
                    session,
                    StoredTasks.require(session, database),
                    Stream.of(tables).map(name -> new TableName(database, name)).toList());
        }
    }

    /** Runs tidewire verify with these options. */
    public Tidewire.Result verifyCommand(String... options) throws InterruptedException {
        List<String> arguments = arguments("verify", source.url(), targetUrl);
        arguments.addAll(List.of(options));
        return Tidewire.run(arguments);
    }

    /** Runs one of the commands that act on a task through its target. */
    public Tidewire.Result order(String command, String... options) throws InterruptedException {
        List<String> arguments = new ArrayList<>(List.of(command, "--target", targetUrl, "--task", database));
        arguments.addAll(List.of(options));
        return Tidewire.run(arguments);
    }

    /** What tidewire status --json prints. */
    public JsonNode status() {
        try (Session session = new Session("target", ServerUrl.parse(targetUrl))) {
            return new ObjectMapper()
                    .readTree(Records.print(TaskStatus.read(session, database).get(0)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits until a process has applied all that the source has now. */
    public void awaitCaughtUp(JavaProcess replicator) throws InterruptedException {
        onSource("CREATE TABLE IF NOT EXISTS beacon (at VARCHAR(40));");
        String mark = UUID.randomUUID().toString();
        onSource("INSERT INTO beacon VALUES ('" + mark + "');");
        Tidewire.await(
                replicator,
                () -> !progress().isEmpty()
                        && targetValue(
                                        "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = '@' AND table_name = 'beacon'")
                                .equals("1")
                        && targetValue(
                                        "SELECT (SELECT COUNT(*) FROM @.beacon WHERE at = '" + mark
                                                + "') - (SELECT COUNT(*) FROM tidewire.recopy_request WHERE task = '@')"
                                                + " - (SELECT COUNT(*) FROM tidewire.index_build WHERE task = '@')"
                                                + " - (SELECT COUNT(*) FROM tidewire.table_state WHERE task = '@' AND status <> 'streaming')")
                                .equals("1"));
    }

    /** Opens a transaction on the target that has read a table, which holds back any DDL on it until it is closed. */
    public Connection holdOnTarget(String table) throws SQLException {
        Connection connection = target.connect();
        connection.setAutoCommit(false);
        connection.createStatement().execute("SELECT * FROM " + database + "." + table);
        return connection;
    }

    /** Removes every binlog file of the source but a new one. */
    public void purgeBinlog() throws InterruptedException {
        source.execute("FLUSH BINARY LOGS");
        // A file stays for as long as a reader, or the server's own recovery, may need it.
        for (List<List<String>> logs = source.rows("SHOW BINARY LOGS");
                logs.size() > 1;
                logs = source.rows("SHOW BINARY LOGS")) {
            source.execute("PURGE BINARY LOGS TO '" + logs.get(logs.size() - 1).get(0) + "'");
            Thread.sleep(100);
        }
    }

    /** What tidewire verify reports. */
    public List<String> verify() {
        List<String> report = new ArrayList<>();
        try {
            Verifier.verify(
                    new Verifier.Job(
                            ServerUrl.parse(loggingIn(source.url(), database)),
                            ServerUrl.parse(targetUrl),
                            selection(),
                            rules),
                    report::add);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        return report;
    }

    /** The task's stored GTIDs or file position, and the empty string until the first copy is whole. */
    public String progress() {
        if (target.rows("SHOW DATABASES LIKE 'tidewire'").isEmpty()
                || target.rows("SHOW TABLES FROM tidewire LIKE 'progress'").isEmpty()) {
            return "";
        }
        return targetValue(
                "SELECT COALESCE(MAX(CONCAT(binlog_file, ':', binlog_offset)), '') FROM tidewire.progress WHERE task = '@' AND lane = 0");
    }

    public void startOver() {
        target.execute("DELETE FROM tidewire.progress WHERE task = '" + database + "'");
    }

    /** Has the product's own verify find both sides equal. */
    public void assertVerified() {
        List<String> report = verify();
        assertThat(report).last().asString().as(report.toString()).startsWith("Equal");
    }

    /** Compares both sides with the tests' own code. */
    public void assertEqual() {
        assertEqualRows();
        if (source.kind() != target.kind()) {
            for (String name : List.of(database, database + "_2")) {
                List<String> differences = Definitions.differences(source, target, name);
                assertThat(differences).as("definitions in " + name).allMatch(weaker.asMatchPredicate());
                weakened |= !differences.isEmpty();
            }
        }
    }

    /** Asserts that both sides have the same rows and column names. */
    public void assertSameValues() {
        for (String name : List.of(database, database + "_2")) {
            Map<String, List<String>> copy = Contents.of(target, name, false);
            Map<String, List<String>> original = Contents.of(source, name, false);
            assertThat(copy.keySet()).isEqualTo(original.keySet());
            original.forEach(
                    (part, lines) -> assertThat(copy.get(part)).as(part).containsExactlyElementsOf(lines));
        }
    }

    /** Asserts that the target's tables have the rows and columns of those in another database of the source. */
    public void assertRowsOf(String expected) {
        Map<String, List<String>> original = Contents.of(source, expected, false);
        Map<String, List<String>> copy = Contents.of(target, database, false);
        assertThat(copy.keySet()).isEqualTo(original.keySet());
        original.forEach((part, lines) -> assertThat(copy.get(part)).as(part).containsExactlyElementsOf(lines));
    }

    /** Between kinds of server, this compares no more of the definitions than the names of columns. */
    public void assertEqualRows() {
        Map<String, List<String>> original = contentsOf(source);
        Map<String, List<String>> copy = contentsOf(target);
        assertThat(copy.keySet()).as("the tables on the target").isEqualTo(original.keySet());
        // Rows come first, so that a failure in a definition says that they are equal.
        original.keySet().stream()
                .sorted(Comparator.comparing(part -> !part.endsWith(" rows")))
                .forEach(part -> assertThat(copy.get(part))
                        .as(part + " on the target")
                        .containsExactlyElementsOf(original.get(part)));
    }

    private Map<String, List<String>> contentsOf(Server server) {
        Map<String, List<String>> parts = new TreeMap<>();
        for (String name : List.of(database, database + "_2")) {
            Contents.of(server, name, source.kind() == target.kind())
                    .forEach((part, lines) -> parts.put(name + "." + part, lines));
        }
        return parts;
    }

    @Override
    public void close() {
        // A test that fails can leave one, whose locks would hold the DROP for ever.
        source.rows("XA RECOVER").forEach(xa -> source.execute("XA ROLLBACK '" + xa.get(3) + "'"));
        for (Server server : List.of(source, target)) {
            server.execute(
                    "SET foreign_key_checks = 0",
                    "DROP DATABASE IF EXISTS " + database,
                    "DROP DATABASE IF EXISTS " + database + "_2");
        }
        if (target.value(
                        "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = 'tidewire' AND table_name = 'progress'")
                .equals("1")) {
            startOver();
            if (!target.rows("SHOW TABLES FROM tidewire LIKE 'seal'").isEmpty()) {
                target.execute("DELETE FROM tidewire.seal WHERE task = '" + database + "'");
            }
        }
    }
}
