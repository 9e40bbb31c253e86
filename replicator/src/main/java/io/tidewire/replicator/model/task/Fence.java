package io.tidewire.replicator.model.task;

import io.tidewire.replicator.model.schema.Sql;
import java.util.List;

/**
 * What a switch has changed on the side that it leaves, so that nobody writes there. Part of the stored format.
 *
 * @param variables the read-only settings that it has turned on
 * @param accounts those that it has locked, because the server forgets the settings when it restarts
 */
public record Fence(List<String> variables, List<Account> accounts) {
    /** One account of a server. */
    public record Account(String user, String host) {
        @Override
        public String toString() {
            return Sql.text(user) + "@" + Sql.text(host);
        }
    }
}
