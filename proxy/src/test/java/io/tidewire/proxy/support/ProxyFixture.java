package io.tidewire.proxy.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tidewire.core.io.HostPort;
import io.tidewire.proxy.ProxyServer;
import io.tidewire.proxy.settings.Limits;
import io.tidewire.proxy.settings.ProxySettings;
import io.tidewire.proxy.settings.Tls;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** A proxy for one test, in front of a shared server, with a new database on that server. */
public final class ProxyFixture implements AutoCloseable {
    public static final HostPort ANY_PORT = new HostPort("127.0.0.1", 0);

    private static final AtomicInteger NAMES = new AtomicInteger();

    public final Server server;
    public final ProxyServer proxy;
    public final TcpRelay relay;
    public final String database = "db" + NAMES.incrementAndGet();
    private final SimpleMeterRegistry registry = new SimpleMeterRegistry();
    private final List<AutoCloseable> opened = new CopyOnWriteArrayList<>();
    private final List<Connection> blockingTransactions = new ArrayList<>();

    public ProxyFixture(ServerKind kind) throws IOException {
        this(kind, Tls.NONE, Limits.DEFAULT);
    }

    /** The proxy connects to the server through {@link #relay}, so that a test can inject network faults. */
    public ProxyFixture(ServerKind kind, Tls tls, Limits limits) throws IOException {
        server = Backends.of(kind);
        server.execute("CREATE DATABASE " + database);
        relay = new TcpRelay(server.host(), server.port());
        proxy = ProxyServer.start(
                new ProxySettings(
                        ANY_PORT,
                        List.of(new HostPort("127.0.0.1", relay.port())),
                        Set.of("vouched"),
                        tls,
                        limits,
                        false,
                        false,
                        false),
                null,
                registry);
    }

    /** Another proxy in front of the same server, which knows nothing of this one's sessions. */
    public ProxyServer otherProxy() throws IOException {
        return closing(ProxyServer.start(new ProxySettings(ANY_PORT, new HostPort(server.host(), server.port()))));
    }

    public RawClient clientOf(ProxyServer other, String user) throws IOException {
        return closing(new RawClient(other.port()).logIn(user, database, false));
    }

    /** Waits until the server shows so many sessions that run a statement of this pattern. */
    public void awaitRunning(String like, int count) throws InterruptedException {
        await(() -> server.rows("SELECT 1 FROM information_schema.PROCESSLIST WHERE DB = '" + database
                                + "' AND INFO LIKE '" + like + "'")
                        .size()
                == count);
    }

    public void awaitSessions(int count) throws InterruptedException {
        await(() -> server.rows("SELECT 1 FROM information_schema.PROCESSLIST WHERE DB = '" + database + "'")
                        .size()
                == count);
    }

    public int port() {
        return proxy.port();
    }

    /** Runs statements directly on the server, bypassing the proxy. */
    public void executeOnServer(String... statements) {
        server.execute(Stream.concat(Stream.of("USE " + database), Stream.of(statements))
                .toArray(String[]::new));
    }

    /** Creates a table with two rows that have the same value in the column k. */
    public String table(String name) {
        executeOnServer(
                "CREATE TABLE " + name + " (id INT PRIMARY KEY, k INT)",
                "INSERT INTO " + name + " VALUES (1, 7), (2, 7)");
        return name;
    }

    /** Opens a transaction that reads the tables, so that any DDL on them waits for its metadata locks. */
    public void blockDdlOn(String... tables) throws SQLException {
        Connection connection = server.connect();
        blockingTransactions.add(connection);
        connection.setAutoCommit(false);
        for (String table : tables) {
            connection.createStatement().execute("SELECT * FROM " + database + "." + table);
        }
    }

    public void unblockDdl() throws SQLException {
        for (Connection connection : blockingTransactions) {
            connection.close();
        }
    }

    /** Counts a table's indexes other than its primary key. */
    public int indexes(String table) {
        return server.rows("SHOW INDEX FROM " + database + "." + table).size() - 1;
    }

    public RawClient client() throws IOException {
        return client("app");
    }

    public RawClient client(String user) throws IOException {
        return closing(new RawClient(port()).logIn(user, database, false));
    }

    public <T extends AutoCloseable> T closing(T resource) {
        opened.add(resource);
        return resource;
    }

    /** The sum of a metric's counts or values. */
    public long metric(String name, String... tags) {
        return (long) registry.find("tidewire.proxy." + name).tags(tags).meters().stream()
                .mapToDouble(meter -> meter.measure().iterator().next().getValue())
                .sum();
    }

    /** Waits until the metric has this value. Only the test's timeout bounds the wait. */
    public void await(String metric, long value) throws InterruptedException {
        await(() -> metric(metric) == value);
    }

    public static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(10);
        }
    }

    /** Also checks that every session ends once its client has disconnected. */
    @Override
    public void close() throws Exception {
        try (proxy;
                relay) {
            unblockDdl();
            for (AutoCloseable resource : opened) {
                resource.close();
            }
            await("connections", 0);
            assertThat(metric("ddl.running")).isZero();
        }
        server.execute("DROP DATABASE IF EXISTS " + database);
    }
}
