package io.tidewire.agent.probe;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.Statement;
import java.util.Map;
import java.util.TreeMap;

/** Sends a DDL that takes longer than the read timeout, in each form. Then a slow query has to time out. */
final class DdlTrials {
    private static final String TIMEOUT = "socketTimeout=1500&";

    private interface Form {
        void send(Connection connection, String ddl) throws Exception;
    }

    private static final Form PLAIN =
            (connection, ddl) -> connection.createStatement().execute(ddl);
    private static final Form PREPARED =
            (connection, ddl) -> connection.prepareStatement(ddl).execute();
    private static final Map<String, Probe.Trial> TRIALS = new TreeMap<>();

    private DdlTrials() {}

    static void run() throws Exception {
        Form batch = (connection, ddl) -> {
            Statement statement = connection.createStatement();
            for (String sql : new String[] {"DO 1", "DO 2", ddl, "DO 3", "DO 4"}) {
                statement.addBatch(sql);
            }
            statement.executeBatch();
        };
        add("plain", Probe.connect(TIMEOUT), PLAIN);
        add(
                "commented",
                Probe.connect(TIMEOUT),
                (connection, ddl) ->
                        PLAIN.send(connection, "-- why\r\n/* so */ /*!50100 " + ddl.replace("ALTER", "alter") + " */"));
        add("prepared", Probe.connect(TIMEOUT), PREPARED);
        add("serverPrepared", Probe.connect(TIMEOUT + "useServerPrepStmts=true"), PREPARED);
        add("batch", Probe.connect(TIMEOUT), batch);
        add("joinedBatch", Probe.connect(TIMEOUT + "rewriteBatchedStatements=true&allowMultiQueries=true"), batch);
        add("preparedBatch", Probe.connect(TIMEOUT), (connection, ddl) -> {
            PreparedStatement statement = connection.prepareStatement(ddl);
            statement.addBatch();
            statement.executeBatch();
        });
        add(
                "multi",
                Probe.connect(TIMEOUT + "allowMultiQueries=true"),
                (connection, ddl) -> PLAIN.send(connection, "DO ';'; " + ddl + "; DO 1"));
        add("dynamic", Probe.connect(TIMEOUT), (connection, ddl) -> {
            PLAIN.send(connection, "SET @sql = '" + ddl + "'");
            PLAIN.send(connection, "PREPARE s FROM @sql");
            PLAIN.send(connection, "EXECUTE s");
        });
        add(
                "failing",
                Probe.connect(TIMEOUT),
                (connection, ddl) -> PLAIN.send(connection, ddl.replace("ADD c INT", "ADD UNIQUE (k)")));
        Connection changed = Probe.connect("socketTimeout=60000");
        changed.setNetworkTimeout(Runnable::run, 1500);
        add("networkTimeout", changed, PLAIN);
        add("hikari", Probe.hikari(Probe.urls.get(0) + "&" + TIMEOUT).getConnection(), PLAIN);
        add("druid", Probe.druid(Probe.urls.get(0) + "&" + TIMEOUT).getConnection(), PREPARED);
        String balanced =
                Probe.urls.get(0).replace("://", ":loadbalance://") + "&" + TIMEOUT + "useServerPrepStmts=true";
        add("balanced", DriverManager.getConnection(balanced), PREPARED);
        Connection reader = Probe.connect("");
        if (!Probe.value(reader, "SELECT VERSION()").contains("TiDB")) {
            add("queryTimeout", Probe.connect(TIMEOUT), (connection, ddl) -> {
                Statement statement = connection.createStatement();
                statement.setQueryTimeout(1);
                statement.execute(ddl);
            });
        }
        for (String table : TRIALS.keySet()) {
            PLAIN.send(reader, "CREATE TABLE " + table + " (k INT)");
            PLAIN.send(reader, "INSERT INTO " + table + " VALUES (1), (1)");
        }
        reader.setAutoCommit(false);
        for (String table : TRIALS.keySet()) {
            Probe.value(reader, "SELECT k FROM " + table);
        }
        TRIALS.forEach(Probe::start);
        Thread.sleep(3_000);
        reader.commit();
    }

    private static void add(String name, Connection connection, Form form) {
        TRIALS.put(name, () -> {
            String ddl = brief(() -> {
                form.send(connection, "ALTER TABLE " + name + " ADD c INT");
                return "ok";
            });
            return ddl.equals("timeout")
                    ? ddl
                    : ddl + " then " + brief(() -> Probe.value(connection, "SELECT SLEEP(3), 'DROP; DROP'"));
        });
    }

    private static String brief(Probe.Trial trial) throws Exception {
        String outcome = Probe.outcome(trial);
        if (outcome.matches(".*(SocketTimeoutException|S1009|25S03| 08\\w\\w\\w ).*")) {
            return "timeout";
        }
        return outcome.matches(".*(SQLTimeoutException).*")
                ? "cancelled"
                : outcome.contains(" 1062 ") ? "1062" : outcome;
    }
}
