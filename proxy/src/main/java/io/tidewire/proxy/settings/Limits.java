package io.tidewire.proxy.settings;

import java.time.Duration;

/**
 * What the proxy bounds.
 *
 * @param login the time from a client's connecting to the end of its login
 * @param statement how long the backend may be silent on an ordinary statement, or zero for no limit
 * @param drain how long a shutdown waits for statements and transactions other than DDL
 */
public record Limits(int connections, Duration login, Duration statement, Duration drain) {
    /** A login has to end before the server's own connect_timeout of 10 s, which counts against the proxy's host. */
    public static final Limits DEFAULT =
            new Limits(10_000, Duration.ofSeconds(8), Duration.ZERO, Duration.ofSeconds(15));
}
