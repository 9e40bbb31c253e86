package io.tidewire.replicator.mysql.client;

import io.tidewire.replicator.stop.RetryException;

/**
 * A transaction for many rows. On TiDB it takes no locks and looks for no duplicate key until it commits, which saves most requests
 * to the store. A fence still holds, as the commit fails if another session has written the fence's row meanwhile. On other servers
 * it is an ordinary transaction.
 */
public final class OptimisticTransaction {
    private OptimisticTransaction() {}

    public static void begin(Session session) {
        session.execute(session.flavor().beginOptimistic());
    }

    /**
     * Commits it.
     *
     * @throws ServerError that {@link ServerError#isConflict} if it has met another session's write or lock, or a duplicate key. The
     *     same work in an ordinary transaction waits for that lock, or names that row.
     */
    public static void commit(Session session) {
        try {
            session.execute("COMMIT");
        } catch (RetryException e) {
            throw ServerError.ifConflict(e);
        }
    }
}
