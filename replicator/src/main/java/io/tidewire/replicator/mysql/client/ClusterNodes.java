package io.tidewire.replicator.mysql.client;

import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.stop.RetryException;
import java.util.Map;

/** The SQL nodes of a TiDB cluster. A node's name is its address, or its id where the account may not see addresses. */
public record ClusterNodes(Session session) {
    /** Each node's name, by the id of its process. A node that has stopped answering stays listed for about 90 s. */
    public Map<String, String> members() {
        return session
                .query("SELECT DDL_ID, IFNULL(CONCAT(IP, ':', PORT), DDL_ID) FROM information_schema.TIDB_SERVERS_INFO")
                .stream()
                .collect(toMap(row -> row.text(0), row -> row.text(1)));
    }

    /** The id of the process that the session is connected to. */
    public String ownId() {
        return session.row("SHOW STATUS LIKE 'server\\_id'").text(1);
    }

    /** The name of the node that the session is connected to. */
    String own() {
        String name = members().get(ownId());
        if (name == null) {
            throw new RetryException(
                    "TiDB does not list the node that answers as " + session.peer() + " among its nodes yet.");
        }
        return name;
    }
}
