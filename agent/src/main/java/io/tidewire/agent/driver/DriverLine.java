package io.tidewire.agent.driver;

import io.tidewire.agent.support.Reflect;
import io.tidewire.core.io.HostPort;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;

/**
 * One line of a JDBC driver: where to hook it, and how to work one of its connections. A connection is the object that
 * the driver has for it. Such calls are by reflection, and never on the path of an ordinary statement.
 */
public abstract class DriverLine {

    public final String name;

    /** The class that is loaded first when the driver is used. */
    public final String entry;

    /** The class that gets a field for the agent's link. Only this line of the driver has it. */
    public final String holder;

    public final List<Point> points;

    DriverLine(String name, String entry, String holder, Point... points) {
        this.name = name;
        this.entry = entry;
        this.holder = holder;
        this.points = Arrays.asList(points);
    }

    public abstract HostPort peer(Object connection) throws ReflectiveOperationException;

    public abstract int connectTimeout(Object connection) throws ReflectiveOperationException;

    /** As setNetworkTimeout last left it. */
    public abstract int socketTimeout(Object connection) throws ReflectiveOperationException;

    public abstract Socket socket(Object connection) throws ReflectiveOperationException;

    /** Runs a query, and gives the text of its first row. */
    public abstract List<String> row(Object connection, String query, int columns) throws ReflectiveOperationException;

    public abstract void execute(Object connection, String sql) throws ReflectiveOperationException;

    /** Changes the zone that the driver takes the session to be in. */
    public abstract void setZone(Object connection, TimeZone zone) throws ReflectiveOperationException;

    /** The size of the command that was being sent, if the driver sends one that the server must refuse. */
    public long commandBytes(Object connection) throws ReflectiveOperationException {
        return 0;
    }

    /** What holds the link, for an object that stands in for it. */
    public @Nullable Object unwrap(Object standIn) throws ReflectiveOperationException {
        return null;
    }

    static List<String> firstRow(Object resultSet, int columns) throws ReflectiveOperationException {
        Reflect.call(resultSet, "next");
        List<String> row = new ArrayList<>();
        for (int column = 1; column <= columns; column++) {
            row.add(String.valueOf(Reflect.call(resultSet, "getString", column)));
        }
        return row;
    }

    static HostPort address(Object holder, String hostField, String portField) throws ReflectiveOperationException {
        return new HostPort(Reflect.get(holder, hostField).toString(), (Integer) Reflect.get(holder, portField));
    }
}
