package io.tidewire.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A running server with a random root password. It goes, with its data, when closed or when the JVM exits. */
public final class Server implements AutoCloseable {
    private static final Duration START_LIMIT = Duration.ofMinutes(3);

    private final ServerKind kind;
    private final Provider.Instance instance;
    private final String password = "pw-" + UUID.randomUUID().toString().substring(0, 23);
    private final String version;
    private boolean closed;

    Server(ServerKind kind, Provider.Instance instance) throws IOException {
        this.kind = kind;
        this.instance = instance;
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
        version = secure();
    }

    /** Sets root's password, and returns the server's version. */
    private String secure() throws IOException {
        long deadline = System.nanoTime() + START_LIMIT.toNanos();
        while (true) {
            try (Connection connection = connect(host(), port(), "");
                    Statement statement = connection.createStatement()) {
                for (List<String> account : rows(statement, "SELECT host FROM mysql.user WHERE user = 'root'")) {
                    statement.execute("ALTER USER 'root'@'" + account.get(0) + "' IDENTIFIED BY '" + password + "'");
                }
                // An anonymous account would shadow the accounts that tests make.
                for (List<String> account : rows(statement, "SELECT host FROM mysql.user WHERE user = ''")) {
                    statement.execute("DROP USER ''@'" + account.get(0) + "'");
                }
                return rows(statement, "SELECT VERSION()").get(0).get(0);
            } catch (SQLException e) {
                pause(deadline, e);
            }
        }
    }

    private void pause(long deadline, SQLException refusal) throws IOException {
        if (!instance.alive() || System.nanoTime() - deadline > 0) {
            String log = Programs.tail(instance.log());
            close();
            throw new IOException("it accepted no login; its log ends: " + log, refusal);
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
    }

    /** Ends the server as kill -9 does, starts it again on its data, and waits until it takes logins. */
    public void crash() throws IOException {
        instance.crash();
        awaitLogin(host(), port());
    }

    void awaitLogin(String host, int port) throws IOException {
        long deadline = System.nanoTime() + START_LIMIT.toNanos();
        while (true) {
            try {
                connect(host, port, password).close();
                return;
            } catch (SQLException e) {
                pause(deadline, e);
            }
        }
    }

    /** Sends its process a signal, such as STOP or CONT. */
    public void signal(String name) throws IOException {
        instance.signal(name);
    }

    public String version() {
        return version;
    }

    public ServerKind kind() {
        return kind;
    }

    public String host() {
        return instance.host();
    }

    public int port() {
        return instance.port();
    }

    public String password() {
        return password;
    }

    /** Root's URL, as the tidewire command takes it. */
    public String url() {
        return "mysql://root:" + password + "@" + host() + ":" + port();
    }

    /** Root's URL by way of a proxy on loopback. */
    public String urlThrough(int proxyPort) {
        return "mysql://root:" + password + "@127.0.0.1:" + proxyPort;
    }

    /** A utf8mb4 connection as root, with the server's own session settings. */
    public Connection connect() throws SQLException {
        return connect(host(), port(), password);
    }

    static Connection connect(String host, int port, String rootPassword) throws SQLException {
        return DriverManager.getConnection(
                "jdbc:mysql://" + host + ":" + port + "/?sslMode=DISABLED&allowPublicKeyRetrieval=true"
                        + "&characterEncoding=UTF-8&jdbcCompliantTruncation=false&tinyInt1isBit=false"
                        + "&yearIsDateType=false&connectionTimeZone=UTC",
                "root",
                rootPassword);
    }

    /** Runs statements in order on one new connection. */
    public void execute(String... statements) {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            for (String sql : statements) {
                statement.execute(sql);
            }
        } catch (SQLException e) {
            throw new IllegalStateException(kind + " refused a statement: " + e.getMessage(), e);
        }
    }

    /** A query's rows as text, with "NULL" for NULL. */
    public List<List<String>> rows(String query) {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            return rows(statement, query);
        } catch (SQLException e) {
            throw new IllegalStateException(kind + " refused a query: " + e.getMessage(), e);
        }
    }

    /** The first column of a query's first row. */
    public String value(String query) {
        return rows(query).get(0).get(0);
    }

    static List<List<String>> rows(Statement statement, String query) throws SQLException {
        List<List<String>> rows = new ArrayList<>();
        try (ResultSet result = statement.executeQuery(query)) {
            while (result.next()) {
                List<String> row = new ArrayList<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    byte[] value = result.getBytes(i);
                    row.add(value == null ? "NULL" : new String(value, UTF_8));
                }
                rows.add(row);
            }
        }
        return rows;
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            instance.destroy();
        }
    }

    @Override
    public String toString() {
        return kind + " " + version + " at " + host() + ":" + port();
    }
}
