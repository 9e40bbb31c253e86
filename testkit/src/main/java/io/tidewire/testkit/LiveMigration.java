package io.tidewire.testkit;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The processes of one migration: a replicator, proxies in front of it, and the commands of an operator. They run under
 * the accounts of the page on switching. Applications log in as app.
 */
public final class LiveMigration implements AutoCloseable {
    public static final String APP_PASSWORD = "app-secret";

    private static final Duration PATIENCE = Duration.ofMinutes(30);

    public final Server source;
    public final Server target;
    public final String database;
    private final Function<List<String>, JavaProcess> tidewire;
    private final Map<Integer, JavaProcess> proxies = new LinkedHashMap<>();
    private @Nullable JavaProcess replicator;

    /** Makes the database and the accounts. The servers must be new ones, since a switch changes their settings. */
    public LiveMigration(Server source, Server target, String database, Function<List<String>, JavaProcess> tidewire) {
        this.source = source;
        this.target = target;
        this.database = database;
        this.tidewire = tidewire;
        source.execute(
                "CREATE DATABASE " + database + " CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci",
                "CREATE USER tidewire IDENTIFIED BY 'pw'",
                "GRANT SELECT, SHOW VIEW, TRIGGER, EVENT, EXECUTE, LOCK TABLES, INSERT, UPDATE, DELETE, ALTER ON "
                        + database + ".* TO tidewire",
                "GRANT SELECT ON mysql.* TO tidewire",
                "GRANT REPLICATION SLAVE, REPLICATION CLIENT, SHOW DATABASES, " + fencePrivileges(source)
                        + " ON *.* TO tidewire");
        target.execute(
                "CREATE USER tidewire IDENTIFIED BY 'pw'",
                "GRANT ALL ON tidewire.* TO tidewire",
                "GRANT ALL ON " + database + ".* TO tidewire",
                "GRANT SHOW DATABASES, " + fencePrivileges(target) + " ON *.* TO tidewire");
        if (target.kind() == ServerKind.MARIADB) {
            target.execute("GRANT SELECT ON mysql.* TO tidewire");
        }
        String plugin = source.kind() == ServerKind.MYSQL && target.kind() != ServerKind.MARIADB
                ? " WITH caching_sha2_password"
                : "";
        for (Server server : List.of(source, target)) {
            server.execute(
                    "CREATE USER app IDENTIFIED" + plugin + " BY '" + APP_PASSWORD + "'",
                    "GRANT ALL ON " + database + ".* TO app");
        }
    }

    private static String fencePrivileges(Server server) {
        return switch (server.kind()) {
            case MYSQL -> "XA_RECOVER_ADMIN, SYSTEM_VARIABLES_ADMIN, CONNECTION_ADMIN";
            case MARIADB -> "READ_ONLY ADMIN, CREATE USER";
            case TIDB -> "SYSTEM_VARIABLES_ADMIN, RESTRICTED_REPLICA_WRITER_ADMIN";
        };
    }

    private static String url(Server server) {
        return "mysql://tidewire:pw@" + server.host() + ":" + server.port();
    }

    /** Starts a command that takes both servers. */
    public JavaProcess start(String command, String... options) {
        List<String> arguments = new ArrayList<>(List.of(command, "--target", url(target)));
        if (!List.of("rehearsal", "status", "reopen").contains(command)) {
            arguments.addAll(List.of("--source", url(source)));
        }
        arguments.addAll(List.of(options));
        return tidewire.apply(arguments);
    }

    /** Starts the replicator unless it runs, and waits until it follows the binlog. */
    public JavaProcess follow(String... options) throws InterruptedException {
        if (replicator == null || !replicator.alive()) {
            Optional.ofNullable(replicator).ifPresent(JavaProcess::close);
            replicator = start(
                    "replicate",
                    Stream.concat(Stream.of("--include", database), Stream.of(options))
                            .toArray(String[]::new));
        }
        awaitLog(replicator, "Following the binlog");
        return replicator;
    }

    /** Starts a proxy, and returns its port once it serves. */
    public int addProxy(String... options) throws InterruptedException {
        int port = Servers.freePort();
        startProxy(port, options);
        return port;
    }

    /** Kills the proxy that has this port, if any, and starts another. */
    public void startProxy(int port, String... options) throws InterruptedException {
        Optional.ofNullable(proxies.get(port)).ifPresent(JavaProcess::close);
        proxies.put(
                port,
                start(
                        "proxy",
                        Stream.concat(Stream.of("--listen", "127.0.0.1:" + port), Stream.of(options))
                                .toArray(String[]::new)));
        awaitLog(proxy(port), "Serving the applications");
    }

    public JavaProcess proxy(int port) {
        return requireNonNull(proxies.get(port));
    }

    public static void awaitLog(JavaProcess process, String text) throws InterruptedException {
        for (long deadline = System.nanoTime() + PATIENCE.toNanos();
                !process.err().contains(text);
                Thread.sleep(20)) {
            if ((!process.alive() && !process.err().contains(text)) || System.nanoTime() - deadline > 0) {
                throw new IllegalStateException(
                        "a process has not got as far as \"" + text + "\". Its log:\n" + process.err());
            }
        }
    }

    /** The application's URL for Connector/J, at a proxy or a server on loopback. */
    public String jdbcUrl(int port, String options) {
        return "jdbc:mysql://127.0.0.1:" + port + "/" + database + "?user=app&password=" + APP_PASSWORD
                + "&sslMode=DISABLED&allowPublicKeyRetrieval=true&" + options;
    }

    public Connection connect(int port, String options) throws SQLException {
        return DriverManager.getConnection(jdbcUrl(port, options));
    }

    /** Runs statements as root in the migration's database. */
    public void execute(Server server, String... statements) {
        server.execute(Stream.concat(Stream.of("USE " + database), Stream.of(statements))
                .toArray(String[]::new));
    }

    @Override
    public void close() {
        proxies.values().forEach(JavaProcess::close);
        Optional.ofNullable(replicator).ifPresent(JavaProcess::close);
    }
}
