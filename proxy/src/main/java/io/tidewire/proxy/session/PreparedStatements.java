package io.tidewire.proxy.session;

import io.tidewire.proxy.ddl.Request;
import io.tidewire.proxy.wire.Reply;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the proxy has to know of a session's prepared statements. It keeps nothing for the ordinary ones. */
final class PreparedStatements {
    /** MariaDB's name for the statement that was prepared last. */
    private static final int LAST = -1;

    /** A prepared statement keeps the database in which it was prepared. */
    record Notable(Request request, @Nullable String database) {}

    private final Map<Integer, Notable> notable = new HashMap<>();

    /** Those with an open cursor, or with long data that waits for its execution. */
    private final Set<Integer> inUse = new HashSet<>();

    private int last;
    private int notableUnderWay;

    void preparing(Request request) {
        notableUnderWay += request.isOrdinary() ? 0 : 1;
    }

    void prepared(Request request, Reply reply, @Nullable String database) {
        notableUnderWay -= request.isOrdinary() ? 0 : 1;
        last = reply.statementId();
        if (!request.isOrdinary() && reply.error() == null) {
            notable.put(last, new Notable(reply.parameters() == 0 ? request : request.withParameters(), database));
        }
    }

    /** Whether an answer that is still to come may change what {@link #find} says. */
    boolean isUnsettled(int id) {
        return notableUnderWay > 0 || (id == LAST && notable.containsKey(last));
    }

    @Nullable
    Notable find(int id) {
        return notable.isEmpty() ? null : notable.get(id == LAST ? last : id);
    }

    /** The ids come from the client, so only as many are kept as show that any is in use. */
    void use(int id, boolean used) {
        if (used && inUse.size() < 1_000) {
            inUse.add(id == LAST ? last : id);
        } else if (!used && !inUse.isEmpty()) {
            inUse.remove(id == LAST ? last : id);
        }
    }

    void close(int id) {
        use(id, false);
        notable.remove(id);
    }

    boolean anyInUse() {
        return !inUse.isEmpty();
    }

    void clear() {
        notable.clear();
        inUse.clear();
    }
}
