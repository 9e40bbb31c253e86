package io.tidewire.proxy.ddl;

import io.tidewire.core.sql.ObjectName;
import io.tidewire.core.sql.StatementKind;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One statement of a client's request, reduced to what matters for running DDL once. SQL text is undecoded: each char
 * is one byte.
 */
sealed interface ParsedStatement {
    /** Statements for which the kind alone is enough. */
    enum Simple implements ParsedStatement {
        /** The statement is finished when its result ends, but that result cannot be replayed to another session. */
        ORDINARY,
        /** An UPDATE, which leaves nothing in the session but its result, so the result can be replayed. */
        UPDATE,
        DELETE,
        /** Exempt from the statement timeout: it may run DDL that the proxy cannot see, or take as long as a DDL. */
        UNTIMED,
        LOCK_TABLES,
        UNLOCK_TABLES
    }

    /** A USE, which changes the session's current database. */
    record Use(String database, String sql) implements ParsedStatement {}

    /**
     * A SET that has the same effect in any session, and so can be replayed for a retry.
     *
     * @param charset the client's new character set, if the statement names one
     */
    record SetStatement(String sql, @Nullable String charset) implements ParsedStatement {}

    /** A PREPARE or a DEALLOCATE PREPARE. {@code ddlStatement} is null unless the statement prepares a DDL. */
    record Prepare(String name, @Nullable DdlStatement ddlStatement) implements ParsedStatement {}

    record Execute(String name) implements ParsedStatement {}

    record Kill(Request.Kill target) implements ParsedStatement {}

    /**
     * A DDL statement.
     *
     * @param verb the statement's first word
     * @param digest the statement's {@link StatementDigest}
     * @param discardsRows whether the statement deletes rows, so that a client may well repeat it on purpose
     * @param countsRows whether the affected-row count in its result is meaningful to the client
     * @param maySwap whether it can move rows between tables and yet leave every definition as it was
     * @param isMarked whether a marker comment makes it distinct, and its sender finds out its outcome itself
     */
    record DdlStatement(
            StatementKind kind,
            String verb,
            List<ObjectName> names,
            String digest,
            boolean discardsRows,
            boolean countsRows,
            boolean maySwap,
            boolean isMarked)
            implements ParsedStatement {}
}
