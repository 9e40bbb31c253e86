package io.tidewire.agent.probe;

import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeSet;

/** Writes and reads instants, and reports by how many hours each is off. The server's UNIX_TIMESTAMP is the judge. */
final class ZoneTrials {
    /** In January and in July. */
    private static final long[] INSTANTS = {1_705_460_705L, 1_721_185_505L};

    private ZoneTrials() {}

    static void run() throws Exception {
        for (int i = 0; i < Probe.urls.size(); i++) {
            String url = Probe.urls.get(i);
            Probe.start("url" + i, () -> {
                Connection connection = DriverManager.getConnection(url + "&useResetConnection=true");
                String fresh = hoursOff(connection);
                Method reset = connection.getClass().getMethod(Probe.isMariadbDriver() ? "reset" : "resetServerState");
                reset.invoke(connection);
                String after = hoursOff(connection);
                String pooled = hoursOff(Probe.hikari(url).getConnection())
                        + hoursOff(Probe.druid(url).getConnection());
                return pooled.equals(fresh + fresh) && after.equals(fresh)
                        ? fresh
                        : fresh + " after a reset " + after + " pooled " + pooled;
            });
        }
    }

    /** As applications do that set the zone in their own start-up, after the pool's. */
    static void changeLate() throws Exception {
        Connection early = Probe.connect("");
        for (int i = 0; i < 2; i++) {
            TimeZone.setDefault(TimeZone.getTimeZone("Asia/Shanghai"));
        }
        Probe.start(
                "printed",
                () -> new Timestamp(INSTANTS[0] * 1000) + " "
                        + ZoneId.systemDefault().getRules().getOffset(Instant.now()));
        Probe.start("early", () -> hoursOff(early));
        Probe.start("late", () -> hoursOff(Probe.connect("")));
    }

    static void changeByProperty(boolean resetsDefault) throws Exception {
        Connection early = Probe.connect("");
        System.setProperty("user.timezone", "Asia/Shanghai");
        if (resetsDefault) {
            TimeZone.setDefault(null);
        }
        Probe.start("early", () -> hoursOff(early));
        Probe.start("late", () -> hoursOff(Probe.connect("")));
    }

    private static String hoursOff(Connection connection) throws SQLException {
        Set<String> offsets = new TreeSet<>();
        for (long instant : INSTANTS) {
            PreparedStatement statement =
                    connection.prepareStatement("SELECT UNIX_TIMESTAMP(?), FROM_UNIXTIME(" + instant + ")");
            statement.setTimestamp(1, new Timestamp(instant * 1000));
            ResultSet result = statement.executeQuery();
            result.next();
            offsets.add((result.getLong(1) - instant) / 3600 + "/"
                    + (result.getTimestamp(2).getTime() / 1000 - instant) / 3600);
        }
        return String.join(" ", offsets);
    }
}
