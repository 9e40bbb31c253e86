package io.tidewire.benchmarks;

import io.tidewire.testkit.Server;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Reads large results. */
final class Streams {
    private Streams() {}

    static Connection connect(Server server, int port) throws SQLException {
        return DriverManager.getConnection(
                "jdbc:mysql://127.0.0.1:" + port + "/mysql?sslMode=DISABLED", "root", server.password());
    }

    /** Streams rows from MariaDB, with a pause after each megabyte, and gives the megabytes a second. */
    static double read(Server server, int port, int rows, int width, int pauseMillis)
            throws SQLException, InterruptedException {
        try (Connection connection = connect(server, port);
                Statement statement = connection.createStatement()) {
            statement.setFetchSize(Integer.MIN_VALUE);
            long started = System.nanoTime();
            long bytes = 0;
            ResultSet result = statement.executeQuery("SELECT REPEAT(_binary'x', " + width + ") FROM seq_1_to_" + rows);
            while (result.next()) {
                bytes += result.getBytes(1).length;
                if (pauseMillis > 0 && bytes % 1_000_000 < width) {
                    Thread.sleep(pauseMillis);
                }
            }
            if (bytes != (long) rows * width) {
                throw new IllegalStateException("a result came with " + bytes + " bytes");
            }
            return bytes * 1e3 / (System.nanoTime() - started);
        }
    }
}
