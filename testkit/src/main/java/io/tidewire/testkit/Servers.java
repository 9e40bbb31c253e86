package io.tidewire.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/** Starts real servers: from a binary of this machine, else in a container, else from Debian's packages. */
public final class Servers {
    /** The environment variable that names a mysqld of release 8.0.20. */
    public static final String OLD_MYSQL = "TIDEWIRE_MYSQLD_8_0";

    private static final Map<ServerKind, Optional<Provider>> PROVIDERS = new EnumMap<>(ServerKind.class);

    private Servers() {}

    public static boolean available(ServerKind kind) {
        return provider(kind).isPresent() || (kind == ServerKind.TIDB && TidbCluster.isNamed());
    }

    /** Whether that kind runs as a process of this machine, so that it can read its files and see its addresses. */
    public static boolean isLocal(ServerKind kind) {
        return provider(kind).filter(BinaryProvider.class::isInstance).isPresent();
    }

    /** What to do where a kind of server is not available. */
    public static String howToGet(ServerKind kind) {
        return "No " + kind + " server was found. Install it so that " + kind.binary + " is on the PATH, or set "
                + kind.variable + " to that file, or start a Docker engine.";
    }

    /**
     * Starts an empty server with row-format binary logging, and prints which one it is.
     *
     * @param zone its system time zone, such as America/New_York
     * @param options more options for MySQL or MariaDB, which override ours, or lines of TiDB's configuration file
     */
    public static Server start(ServerKind kind, String zone, String... options) {
        return start(provider(kind).orElseThrow(() -> new NoServerException(howToGet(kind))), kind, zone, options);
    }

    /** Like {@link #start}, for a server that all tests of a JVM share. A {@link TidbCluster} takes the place of a single TiDB. */
    public static Server startShared(ServerKind kind, String zone, String... options) {
        return kind == ServerKind.TIDB && TidbCluster.isNamed()
                ? TidbCluster.get().server()
                : start(kind, zone, options);
    }

    /** Whether {@link #startOldMysql} can work. */
    public static boolean hasOldMysql() {
        return BinaryProvider.named(ServerKind.MYSQL, OLD_MYSQL).isPresent();
    }

    /** Starts the MySQL 8.0.20 that {@link #OLD_MYSQL} names, for the tests of what differs in early releases. */
    public static Server startOldMysql(String... options) {
        return start(BinaryProvider.named(ServerKind.MYSQL, OLD_MYSQL).orElseThrow(), ServerKind.MYSQL, "UTC", options);
    }

    private static Server start(Provider provider, ServerKind kind, String zone, String... options) {
        List<String> all = new ArrayList<>(List.of(
                "--server-id=" + ThreadLocalRandom.current().nextInt(1, 1_000_000),
                "--log-bin=binlog",
                "--binlog-format=ROW",
                "--max-allowed-packet=64M",
                "--character-set-server=utf8mb4",
                "--innodb-flush-log-at-trx-commit=2",
                "--sync-binlog=0"));
        if (kind == ServerKind.MYSQL) {
            all.addAll(List.of("--gtid-mode=ON", "--enforce-gtid-consistency=ON"));
        }
        if (kind == ServerKind.TIDB) {
            all.clear();
        }
        all.addAll(List.of(options));
        try {
            Server server = new Server(kind, provider.start(zone, all));
            System.err.println("Using " + server + ", from " + provider.origin());
            return server;
        } catch (IOException e) {
            throw new NoServerException("Cannot start " + kind + " from " + provider.origin(), e);
        }
    }

    /** A loopback port that nothing listens on just now. */
    public static int freePort() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static synchronized Optional<Provider> provider(ServerKind kind) {
        return PROVIDERS.computeIfAbsent(
                kind,
                wanted -> ContainerProvider.named(wanted)
                        .or(() -> BinaryProvider.find(wanted))
                        .or(() -> ContainerProvider.find(wanted))
                        .or(() -> wanted == ServerKind.MARIADB ? DebianPackages.find() : Optional.empty()));
    }

    /**
     * Starts a server for {@link Server#crash}. TiDB's embedded store keeps its locks in memory, so a kill tears a
     * committed transaction that spans regions. In one region it stays whole, unless it is large.
     */
    public static Server startToCrash(ServerKind kind) {
        return kind == ServerKind.TIDB ? start(kind, "UTC", "split-table = false") : start(kind, "UTC");
    }
}
