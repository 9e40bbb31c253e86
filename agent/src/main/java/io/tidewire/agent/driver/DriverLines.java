package io.tidewire.agent.driver;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** The lines of driver that the agent knows. Woven code names one by its place here. */
public final class DriverLines {
    public static final List<DriverLine> ALL = Collections.unmodifiableList(
            Arrays.asList(new ConnectorJ(), new ConnectorJ5(), new Mariadb(), new Mariadb2()));

    private DriverLines() {}
}
