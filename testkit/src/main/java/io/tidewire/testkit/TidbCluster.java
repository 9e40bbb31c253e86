package io.tidewire.testkit;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.net.URI;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A running TiDB cluster that the environment names, such as that of tiup playground. It has to be empty, and is emptied again when
 * the JVM exits, so only one JVM at a time can use it. Tests reach it through HAProxy, or else through its first node.
 */
public final class TidbCluster implements Provider.Instance {
    /** The addresses of running nodes, with commas between them. */
    public static final String NODES = "TIDEWIRE_TIDB_NODES";

    /** The address of a running PD. The testkit starts two nodes of its own for it, which tests may kill and freeze. */
    public static final String PD = "TIDEWIRE_TIDB_PD";

    public static final String HOW_TO_GET =
            "It needs a TiDB cluster whose nodes it can kill. Put tidb-server on the PATH, and set " + PD
                    + " to the address of a running PD.";

    /** A transaction that a test leaves open by mistake expires within that test. */
    private static final List<String> NODE_SETTINGS =
            List.of("split-table = false", "[performance]", "max-txn-ttl = 20000");

    private static final String USER_DATABASES =
            "SELECT SCHEMA_NAME FROM information_schema.SCHEMATA WHERE LOWER(SCHEMA_NAME) NOT IN"
                    + " ('information_schema', 'performance_schema', 'metrics_schema', 'mysql', 'sys', 'test')";
    private static final String USER_ACCOUNTS = "SELECT User, Host FROM mysql.user WHERE User <> 'root'";

    private static @Nullable TidbCluster started;

    private final List<Provider.Instance> ownNodes = new ArrayList<>();
    private final List<String> addresses = new ArrayList<>();
    private final Random victims = new Random(1);
    private @Nullable Haproxy balancer;
    private @Nullable Server server;

    private TidbCluster() {}

    public static boolean isNamed() {
        return variable(NODES).isPresent() || hasOwnNodes();
    }

    public static boolean hasOwnNodes() {
        return variable(PD).isPresent();
    }

    private static Optional<String> variable(String name) {
        return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isBlank());
    }

    public static synchronized TidbCluster get() {
        if (started == null) {
            TidbCluster cluster = new TidbCluster();
            try {
                cluster.start();
            } catch (IOException | InterruptedException | RuntimeException e) {
                cluster.destroy();
                throw new NoServerException("Cannot use the TiDB cluster", e);
            }
            started = cluster;
        }
        return started;
    }

    private void start() throws IOException, InterruptedException {
        if (hasOwnNodes()) {
            BinaryProvider binary = (BinaryProvider)
                    BinaryProvider.find(ServerKind.TIDB).orElseThrow(() -> new IOException(HOW_TO_GET));
            while (ownNodes.size() < 2) {
                Provider.Instance node = binary.startNode(variable(PD).orElseThrow(), NODE_SETTINGS);
                ownNodes.add(node);
                addresses.add(node.host() + ":" + node.port());
                awaitPort(node);
            }
        } else {
            Pattern.compile(",")
                    .splitAsStream(variable(NODES).orElseThrow())
                    .map(String::strip)
                    .forEach(addresses::add);
        }
        requireEmpty();
        if (Haproxy.available()) {
            balancer = Haproxy.balancing(addresses);
        }
        server = new Server(ServerKind.TIDB, this);
        for (String node : addresses) {
            URI address = URI.create("//" + node);
            server.awaitLogin(
                    address.getHost(), address.getPort()); // Each node learns of the new password in its own time.
        }
        System.err.println("Using " + server + ", a cluster of " + addresses);
    }

    private void requireEmpty() throws IOException {
        try (Connection connection = Server.connect(host(), port(), "");
                Statement sql = connection.createStatement()) {
            if (!Server.rows(sql, USER_DATABASES).isEmpty()
                    || !Server.rows(sql, USER_ACCOUNTS).isEmpty()) {
                throw new IOException("it has databases or accounts, which the tests would drop");
            }
        } catch (SQLException e) {
            throw new IOException(
                    "root has to log in without a password, and no other test JVM may be using the cluster", e);
        }
    }

    private static void awaitPort(Provider.Instance node) throws IOException {
        while (node.alive()) {
            try (Socket probe = new Socket(node.host(), node.port())) {
                if (probe.getInputStream().read() >= 0) {
                    return;
                }
            } catch (ConnectException notYet) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
            }
        }
        throw new IOException("a node has ended; its log ends: " + Programs.tail(node.log()));
    }

    /** The whole cluster. Its {@link Server#crash} kills one node. Do not close it. */
    public Server server() {
        return requireNonNull(server);
    }

    /** Each node's host:port. */
    public List<String> addresses() {
        return List.copyOf(addresses);
    }

    public Connection connect(int node) throws SQLException {
        URI address = URI.create("//" + addresses.get(node));
        return Server.connect(address.getHost(), address.getPort(), server().password());
    }

    /** Sends one of the testkit's own nodes a signal, such as STOP, CONT or KILL. */
    public void signal(int node, String name) throws IOException {
        ownNodes.get(node).signal(name);
    }

    /** Kills one of the testkit's own nodes if it is still running, starts it again, and waits until it takes connections. */
    public void restart(int node) throws IOException {
        ownNodes.get(node).crash();
        awaitPort(ownNodes.get(node));
    }

    @Override
    public void crash() throws IOException {
        restart(victims.nextInt(ownNodes.size()));
    }

    @Override
    public String host() {
        return balancer != null
                ? "127.0.0.1"
                : URI.create("//" + addresses.get(0)).getHost();
    }

    @Override
    public int port() {
        return balancer != null
                ? balancer.port()
                : URI.create("//" + addresses.get(0)).getPort();
    }

    @Override
    public boolean alive() {
        return ownNodes.stream().allMatch(Provider.Instance::alive);
    }

    @Override
    public String log() {
        return ownNodes.stream().map(Provider.Instance::log).collect(joining("\n"));
    }

    /** The nodes shut down in good order, as the cluster would otherwise wait for them at its next DDL. */
    @Override
    public void destroy() {
        try {
            if (server != null) {
                empty();
            }
            for (Provider.Instance node : ownNodes) {
                node.signal("TERM");
            }
            for (int polls = 0; polls < 300 && ownNodes.stream().anyMatch(Provider.Instance::alive); polls++) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
            }
        } catch (IOException | SQLException e) {
            System.err.println("The TiDB cluster is left as it is: " + e);
        } finally {
            ownNodes.forEach(Provider.Instance::destroy);
        }
    }

    private void empty() throws SQLException {
        try (Connection connection = connect(0);
                Statement sql = connection.createStatement()) {
            sql.execute("SET foreign_key_checks = 0");
            for (List<String> database : Server.rows(sql, USER_DATABASES)) {
                sql.execute("DROP DATABASE `" + database.get(0).replace("`", "``") + "`");
            }
            for (List<String> account : Server.rows(sql, USER_ACCOUNTS)) {
                sql.execute("DROP USER `" + account.get(0).replace("`", "``") + "`@`" + account.get(1) + "`");
            }
            sql.execute("ALTER USER CURRENT_USER() IDENTIFIED BY ''");
        }
    }
}
