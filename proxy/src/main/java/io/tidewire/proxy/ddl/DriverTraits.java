package io.tidewire.proxy.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.proxy.wire.ClientIdentity;
import io.tidewire.proxy.wire.HandshakeResponse;
import java.util.Set;

/**
 * What the proxy knows about each driver, by its _client_name connection attribute or its handshake.
 *
 * <p>Every client sets CLIENT_MULTI_RESULTS, but some report the first result as the statement's own. So interim
 * results go only to the drivers that the tests show to wait for the last result, and to the accounts in
 * --keep-alive-user.
 */
public final class DriverTraits {
    private static final Set<String> WAIT_FOR_LAST_RESULT =
            Set.of("MySQL Connector/J", "MySQL Connector Java", "MariaDB Connector/J", "Go-MySQL-Driver");

    /** These drivers return at the first result, so they get no interim results even under --keep-alive-user. */
    private static final Set<String> RETURN_AT_FIRST_RESULT =
            Set.of("pymysql", "Node-MySQL-2", "libmariadb", "libmysql");

    private DriverTraits() {}

    public static boolean waitsForLastResult(
            HandshakeResponse login, ClientIdentity client, Set<String> keepAliveUsers) {
        String name = client.clientName();
        return WAIT_FOR_LAST_RESULT.contains(name)
                || login.isOldGoDriver()
                || (!RETURN_AT_FIRST_RESULT.contains(name)
                        && keepAliveUsers.contains(new String(client.user().getBytes(ISO_8859_1), UTF_8)));
    }

    public static boolean sendsBatchAsMultiStatement(ClientIdentity client) {
        return client.clientName().startsWith("MySQL Connector");
    }

    /**
     * A timeout in mysql2 fails the call but leaves the connection open, waiting for a response that nobody will use.
     */
    public static boolean timesOutWithoutClosing(ClientIdentity client) {
        return client.clientName().equals("Node-MySQL-2");
    }
}
