package io.tidewire.e2e.support;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.core.io.HostPort;
import io.tidewire.proxy.ProxyServer;
import io.tidewire.proxy.settings.ProxySettings;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A source and a target, with the proxy between the replicator and the target. Tests share the servers. */
public enum Route {
    MARIADB_TO_MARIADB(Machine.MARIADB_SOURCE, Machine.MARIADB_TARGET),
    /** With compressed events, full row metadata and no checksums. */
    TUNED_MARIADB_TO_MARIADB(Machine.TUNED_MARIADB_SOURCE, Machine.MARIADB_TARGET),
    MYSQL_TO_MYSQL(Machine.MYSQL_SOURCE, Machine.MYSQL_TARGET),
    /** By file position, with full row metadata. */
    MYSQL_WITHOUT_GTIDS_TO_MARIADB(Machine.MYSQL_SOURCE_WITHOUT_GTIDS, Machine.MARIADB_TARGET),
    MARIADB_TO_MYSQL(Machine.MARIADB_SOURCE, Machine.MYSQL_TARGET),
    MARIADB_TO_TIDB(Machine.MARIADB_SOURCE, Machine.TIDB),
    MYSQL_TO_TIDB(Machine.MYSQL_SOURCE, Machine.TIDB);

    /** As a rule rather than a name, it needs no zone files. */
    private static final String NEW_YORK = "EST5EDT,M3.2.0,M11.1.0";

    private static final String KATHMANDU = "NPT-5:45";

    /** A source finds a GTID by reading a file from its start, and each test asks it to. */
    private static final String SHORT_FILES = "--max-binlog-size=1M";

    /** A target's defaults are all that a careless writer would trip over. */
    private static final String AWKWARD =
            "--character-set-server=latin1 --sql-mode=ANSI,TRADITIONAL,NO_BACKSLASH_ESCAPES --skip-log-bin";

    private enum Machine {
        MARIADB_SOURCE(ServerKind.MARIADB, NEW_YORK, SHORT_FILES),
        TUNED_MARIADB_SOURCE(
                ServerKind.MARIADB,
                NEW_YORK,
                SHORT_FILES,
                "--log-bin-compress",
                "--log-bin-compress-min-len=10",
                "--binlog-row-metadata=FULL",
                "--binlog-checksum=NONE"),
        MARIADB_TARGET(ServerKind.MARIADB, KATHMANDU, AWKWARD.split(" ")),
        MYSQL_SOURCE(ServerKind.MYSQL, NEW_YORK, SHORT_FILES),
        MYSQL_SOURCE_WITHOUT_GTIDS(
                ServerKind.MYSQL,
                NEW_YORK,
                SHORT_FILES,
                "--gtid-mode=OFF",
                "--enforce-gtid-consistency=OFF",
                "--loose-binlog-row-metadata=FULL"),
        MYSQL_TARGET(ServerKind.MYSQL, KATHMANDU, AWKWARD.split(" ")),
        TIDB(ServerKind.TIDB, "Asia/Kathmandu");

        private final ServerKind kind;
        private final String zone;
        private final String[] options;
        private Server server;
        private ProxyServer proxy;

        Machine(ServerKind kind, String zone, String... options) {
            this.kind = kind;
            this.zone = zone;
            this.options = options;
        }

        synchronized Server server() {
            if (server == null) {
                server = Servers.startShared(kind, zone, options);
                proxy = proxyFor(server, 0);
            }
            return server;
        }
    }

    private static final AtomicInteger NAMES = new AtomicInteger();

    private final Machine source;
    private final Machine target;

    Route(Machine source, Machine target) {
        this.source = source;
        this.target = target;
    }

    public static ProxyServer proxyFor(Server server, int port) {
        try {
            return ProxyServer.start(
                    new ProxySettings(new HostPort("127.0.0.1", port), new HostPort(server.host(), server.port())));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Skips the test where MySQL or TiDB is needed and absent. A missing MariaDB is a failure. */
    public Route orSkip() {
        for (ServerKind kind : List.of(source.kind, target.kind)) {
            assumeTrue(kind == ServerKind.MARIADB || Servers.available(kind), () -> Servers.howToGet(kind));
        }
        return this;
    }

    public boolean isAvailable() {
        return Stream.of(source.kind, target.kind)
                .allMatch(kind -> kind == ServerKind.MARIADB || Servers.available(kind));
    }

    public ServerKind sourceKind() {
        return source.kind;
    }

    public ServerKind targetKind() {
        return target.kind;
    }

    public boolean sameKind() {
        return source.kind == target.kind;
    }

    public Server source() {
        return source.server();
    }

    public Server target() {
        return target.server();
    }

    public String targetUrl() {
        return target().urlThrough(target.proxy.port());
    }

    /** A task over a new, empty database, with no proxy on its way. */
    public Task newDirectTask() {
        orSkip();
        return new Task(source(), target(), "db" + NAMES.incrementAndGet() + "x");
    }

    /** A task over a new, empty database. */
    public Task newTask() {
        return newTask("db" + NAMES.incrementAndGet() + "x");
    }

    public Task newTask(String database) {
        orSkip();
        return new Task(source(), target(), targetUrl(), database);
    }
}
