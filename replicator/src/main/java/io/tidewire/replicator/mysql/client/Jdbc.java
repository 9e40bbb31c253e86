package io.tidewire.replicator.mysql.client;

import io.tidewire.core.io.HostPort;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.Properties;
import java.util.function.Consumer;

/** The calls that a {@link Session} makes to the JDBC driver. */
final class Jdbc {
    private Jdbc() {}

    static Connection connect(HostPort host, ServerUrl url) throws SQLException {
        return DriverManager.getConnection("jdbc:mysql://" + host + "/", properties(url));
    }

    private static Properties properties(ServerUrl url) {
        Properties properties = new Properties();
        properties.putAll(Map.of(
                "user", url.user(),
                "password", url.password(),
                "connectTimeout", String.valueOf(Session.LOGIN_TIMEOUT_MILLIS),
                "socketTimeout", String.valueOf(Session.LOGIN_TIMEOUT_MILLIS),
                "allowPublicKeyRetrieval", "true",
                "allowMultiQueries", "true"));
        properties.putAll(Map.of(
                "characterEncoding",
                "UTF-8",
                "connectionTimeZone",
                "UTC",
                "jdbcCompliantTruncation",
                "false",
                "netTimeoutForStreamingResults",
                "0",
                // The driver would otherwise ask the server before each write whether the session is read-only.
                "readOnlyPropagatesToServer",
                "false",
                // The driver reads sql_mode once, to learn how to escape parameters.
                "sessionVariables",
                "sql_mode=''"));
        properties.putAll(DriverSockets.properties(url.tls()));
        return properties;
    }

    static Statement run(Connection connection, String sql, Object[] parameters) throws SQLException {
        if (parameters.length == 0) {
            Statement statement = connection.createStatement();
            statement.setEscapeProcessing(false);
            statement.execute(sql);
            return statement;
        }
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int i = 0; i < parameters.length; i++) {
            statement.setObject(i + 1, parameters[i]);
        }
        statement.execute();
        return statement;
    }

    static void read(ResultSet result, Consumer<ResultRow> consumer) throws SQLException {
        int width = result.getMetaData().getColumnCount();
        while (result.next()) {
            byte[][] cells = new byte[width][];
            for (int i = 0; i < width; i++) {
                cells[i] = result.getBytes(i + 1);
            }
            consumer.accept(new ResultRow(cells));
        }
    }
}
