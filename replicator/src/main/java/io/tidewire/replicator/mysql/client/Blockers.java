package io.tidewire.replicator.mysql.client;

import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.stop.RetryException;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Names the sessions that keep a statement from getting a lock. It never quotes their statements, which may hold data. */
public record Blockers(Session session) {
    private static final int MOST_NAMED = 3;

    /** A dead node of a cluster would hold up the queries for 41 s. */
    private static final Duration LOOKUP_LIMIT = Duration.ofSeconds(1);

    /**
     * The sessions that hold a table's metadata lock, oldest first. Where the server does not record that, or the account may not
     * ask, they are the transactions and statements that are old enough to hold it.
     *
     * @param table its database is empty if that is not known
     * @param seconds how long the lock has been waited for
     */
    public List<String> of(TableName table, long seconds) {
        Optional<List<ResultRow>> holders = session.flavor()
                .lockHoldersQuery()
                .filter(query -> !table.name().isEmpty())
                .flatMap(query -> ifAllowed(
                        session.flavor().withTimeLimit(query, LOOKUP_LIMIT),
                        table.database().isEmpty() ? "%" : table.database(),
                        table.name()));
        List<String> ids = holders.orElseGet(() -> candidates(table, seconds)).stream()
                .filter(row -> !row.isNull(0))
                .map(row -> new BigInteger(row.text(0)).toString())
                .toList();
        return ids.isEmpty()
                ? List.of()
                : ifAllowed(session.flavor()
                                .withTimeLimit(
                                        "SELECT ID, USER, HOST, COMMAND, TIME FROM information_schema."
                                                + session.flavor().processList()
                                                + " WHERE ID IN (" + String.join(",", ids)
                                                + ") AND ID <> CONNECTION_ID()"
                                                + " AND IFNULL(INFO, '') NOT LIKE '/* tidewire %' ORDER BY TIME DESC LIMIT "
                                                + MOST_NAMED,
                                        LOOKUP_LIMIT))
                        .orElse(List.of())
                        .stream()
                        .map(row -> (holders.isPresent() ? "" : "probably ") + "session " + row.text(0) + " of "
                                + row.text(1) + " at " + row.text(2)
                                + (row.text(3).equals("Sleep") ? ", idle for " : ", in a statement for ") + row.text(4)
                                + " s")
                        .toList();
    }

    /** The sessions that have been idle in a transaction, or in a statement that names the table, since the wait began. */
    private List<ResultRow> candidates(TableName table, long seconds) {
        String older =
                "SELECT ID FROM information_schema.PROCESSLIST WHERE TIME >= " + Math.max(1, seconds - 1) + " AND ";
        return Stream.of(
                        ifAllowed(older + "ID IN (SELECT trx_mysql_thread_id FROM information_schema.INNODB_TRX)"),
                        ifAllowed(older + "LOCATE(?, INFO) > 0", table.name()))
                .flatMap(Optional::stream)
                .flatMap(List::stream)
                .toList();
    }

    private Optional<List<ResultRow>> ifAllowed(String query, Object... parameters) {
        try {
            return Optional.of(session.query(query, parameters));
        } catch (ServerError e) {
            return Optional.empty();
        } catch (RetryException e) {
            if (!ServerError.isTimeLimit(e)) {
                throw e;
            }
            return Optional.empty();
        }
    }

    /** A sentence that says who has a table in use. */
    public String describe(TableName table) {
        List<String> named = of(table, 1);
        if (!named.isEmpty()) {
            return "In the way on " + table + ": " + String.join("; ", named) + ".";
        }
        return new Grants(session).hasGlobally("PROCESS")
                ? "Short transactions keep " + table + " in use."
                : "Another session has " + table + " in use. With the PROCESS privilege, Tidewire could name it.";
    }
}
