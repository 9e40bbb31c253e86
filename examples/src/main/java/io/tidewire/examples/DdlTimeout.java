package io.tidewire.examples;

import io.tidewire.core.io.HostPort;
import io.tidewire.proxy.ProxyServer;
import io.tidewire.proxy.settings.ProxySettings;
import io.tidewire.testkit.Haproxy;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.FutureTask;

/**
 * The DDL that ran three times: a client with a read timeout sends a slow ALTER again each time that it gives up. The
 * client sends no name, as the Go driver of DM 5.3 does not, so the proxy cannot keep it waiting and has to catch the
 * copies.
 */
final class DdlTimeout {
    private static final int ATTEMPTS = 3;
    private static final int TIMEOUT_MILLIS = 2_000;

    private final Server server;
    private final boolean tidb;

    private DdlTimeout(Server server) {
        this.server = server;
        tidb = server.kind() == ServerKind.TIDB;
    }

    static int run() throws Exception {
        try (Server server =
                Servers.start(Servers.available(ServerKind.TIDB) ? ServerKind.TIDB : ServerKind.MARIADB, "UTC")) {
            DdlTimeout demo = new DdlTimeout(server);
            if (!demo.tidb) {
                System.out.println(Servers.howToGet(ServerKind.TIDB) + " On MariaDB, the harm is a repeated index.");
            }
            try (Haproxy haproxy = Haproxy.available() ? new Haproxy(server) : null) {
                System.out.println(haproxy == null ? "\nWith no proxy" : "\nThrough HAProxy");
                demo.migrate("unguarded", haproxy == null ? server.port() : haproxy.port());
            }
            try (ProxyServer proxy = ProxyServer.start(
                    new ProxySettings(new HostPort("127.0.0.1", 0), new HostPort(server.host(), server.port())))) {
                System.out.println("\nThrough Tidewire");
                return demo.migrate("guarded", proxy.port()) == 1 ? 0 : 1;
            }
        }
    }

    /** Gives the number of times that the server took the DDL on. */
    private int migrate(String database, int port) throws Exception {
        server.execute(
                "CREATE DATABASE " + database,
                "USE " + database,
                "CREATE TABLE t (id INT PRIMARY KEY, k INT)",
                "INSERT INTO t VALUES (1, 10), (2, 20)");
        String ddl = tidb ? "ALTER TABLE t MODIFY COLUMN k VARCHAR(255)" : "ALTER TABLE t ADD INDEX (k)";
        System.out.println("    " + ddl);
        // A transaction on the table makes the DDL as slow as a large table would. MariaDB ends a wait for a metadata
        // lock when its client leaves, so there it is a prepared one without a session, which has only InnoDB's locks.
        try (Connection reader = server.connect();
                Statement read = reader.createStatement()) {
            if (tidb) {
                read.execute("BEGIN");
                read.execute("SELECT * FROM " + database + ".t");
            } else {
                server.execute(
                        "XA START 'slow'",
                        "UPDATE " + database + ".t SET k = k + 1",
                        "XA END 'slow'",
                        "XA PREPARE 'slow'");
            }
            for (int attempt = 1; attempt < ATTEMPTS; attempt++) {
                System.out.println("    Attempt " + attempt + ": " + send(port, database, ddl, TIMEOUT_MILLIS));
            }
            FutureTask<String> last = new FutureTask<>(() -> send(port, database, ddl, 60_000));
            new Thread(last).start();
            Thread.sleep(TIMEOUT_MILLIS);
            read.execute(tidb ? "COMMIT" : "XA COMMIT 'slow'");
            System.out.println("    Attempt " + ATTEMPTS + ": " + last.get());
        }
        int times = timesTaken(database);
        System.out.println("    The server has " + times + (tidb ? " job" : " index")
                + (times == 1 ? "" : tidb ? "s" : "es") + " for it.");
        return times;
    }

    private int timesTaken(String database) throws InterruptedException {
        if (tidb) {
            return server.rows("SELECT 1 FROM information_schema.DDL_JOBS WHERE DB_NAME = '" + database
                            + "' AND QUERY LIKE '%MODIFY%'")
                    .size();
        }
        while (!server.rows("SELECT 1 FROM information_schema.PROCESSLIST WHERE INFO LIKE 'ALTER%'")
                .isEmpty()) {
            Thread.sleep(50);
        }
        return server.rows("SHOW INDEX FROM " + database + ".t WHERE Column_name = 'k'")
                .size();
    }

    private String send(int port, String database, String ddl, int timeoutMillis) {
        String url = "jdbc:mysql://127.0.0.1:" + port + "/" + database + "?connectionAttributes=none&socketTimeout="
                + timeoutMillis;
        try (Connection connection = DriverManager.getConnection(url, "root", server.password());
                Statement statement = connection.createStatement()) {
            statement.execute(ddl);
            return "success";
        } catch (SQLException e) {
            return e.getErrorCode() == 0
                    ? "no answer, so the client gives up and reconnects"
                    : "error " + e.getErrorCode() + ": " + e.getMessage();
        }
    }
}
