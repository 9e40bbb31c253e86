package io.tidewire.proxy.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.proxy.wire.Identity;
import java.util.Set;

/**
 * Which clients may get interim results. Every client claims to take several results, but some report the first as the
 * statement's own. So only those qualify that the tests show to wait for the last.
 */
public final class WaitingClients {
    private static final Set<String> PROVEN =
            Set.of("MySQL Connector/J", "MySQL Connector Java", "MariaDB Connector/J", "Go-MySQL-Driver");

    /** These return at the first result, whatever account they use. */
    private static final Set<String> HASTY = Set.of("pymysql", "Node-MySQL-2", "libmariadb", "libmysql");

    private WaitingClients() {}

    public static boolean waits(Identity client, Set<String> vouchedUsers) {
        String name = client.clientName();
        return PROVEN.contains(name)
                || (!HASTY.contains(name)
                        && vouchedUsers.contains(new String(client.user().getBytes(ISO_8859_1), UTF_8)));
    }

    public static boolean joinsBatches(Identity client) {
        return client.clientName().startsWith("MySQL Connector");
    }

    /** The timeout of mysql2 fails the call, and leaves the connection waiting for an answer that nobody will hear. */
    public static boolean givesUpSilently(Identity client) {
        return client.clientName().equals("Node-MySQL-2");
    }
}
