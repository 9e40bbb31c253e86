package io.tidewire.proxy.ddl;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Runs the proxy's own queries on a client's backend connection, with that client's login. Text is undecoded. */
public interface ServerQueries {
    /**
     * A query's result.
     *
     * @param rows with the empty string for NULL
     * @param errorCode 0 if the query succeeded
     */
    record Answer(List<List<String>> rows, int errorCode) {}

    default void query(String sql, Consumer<Answer> then) {
        query(sql, row -> true, then);
    }

    /** Keeps only the rows that match, so that a large result takes no memory. */
    void query(String sql, Predicate<List<String>> keep, Consumer<Answer> then);

    /** Parses a statement that the server reports, as if the client's session had sent it with this default database. */
    @Nullable
    DdlRequest parse(String sql, String database);

    /** Whether the server's session with this id goes through this proxy, so that the {@link DdlRegistry} knows its DDL. */
    boolean isRelayed(long connectionId);

    /** Whether a node is known to be down, so that a query across the cluster would only wait for it. */
    boolean isNodeDown();
}
