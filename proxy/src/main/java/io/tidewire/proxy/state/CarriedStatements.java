package io.tidewire.proxy.state;

import io.tidewire.proxy.wire.Packet;
import io.tidewire.proxy.wire.PayloadReader;
import io.tidewire.proxy.wire.StatementCommands;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A session's prepared statements (COM_STMT_PREPARE), with all that it takes to prepare them again on another server. The
 * client keeps its ids, so once the session has moved, they are translated. Not thread-safe.
 */
public final class CarriedStatements {
    /** The limit on the SQL text of all statements together. */
    private static final int MOST_TEXT = 16 << 20;

    /** An id that no server has given out. -1 would mean the latest statement to MariaDB. */
    private static final int UNKNOWN_ID = -2;

    /** One prepared statement. */
    public static final class Statement {
        /** Null if the statement is too long to keep. */
        public final @Nullable String sql;

        public final String database;
        public final StateChanges changes;
        private int parameters;
        private int serverId;
        private byte[] types = new byte[0];
        private boolean serverHasTypes = true;

        /** Whether a value of the next execution has been sent apart, as long data. */
        public boolean hasLongData;

        private Statement(@Nullable String sql, String database, StateChanges changes) {
            this.sql = sql;
            this.database = database;
            this.changes = changes;
        }

        /** The parameter types that the client has last sent. */
        public byte[] types() {
            return types;
        }

        /** Notes the types in a COM_STMT_EXECUTE. Returns false if it has none, and the server has none either. */
        public boolean bind(PayloadReader execute) {
            byte[] sent = StatementCommands.types(execute, parameters);
            types = sent == null ? types : sent;
            boolean known = sent != null || serverHasTypes;
            serverHasTypes = true;
            return known;
        }
    }

    private final Map<Integer, Statement> byClientId = new LinkedHashMap<>();
    private int text;
    private int lastId;
    private boolean moved;

    public Statement describe(CharSequence sql, boolean whole, String database, StateChanges changes) {
        return new Statement(whole && text + sql.length() <= MOST_TEXT ? sql.toString() : null, database, changes);
    }

    /** Takes the first packet of a successful response to COM_STMT_PREPARE, and gives it the id that the client is to use. */
    public void prepared(Statement statement, Packet response) {
        PayloadReader in = response.payloadReader().skip(1);
        statement.serverId = in.i32();
        statement.parameters = in.skip(2).u16();
        lastId = moved ? lastId + 1 : statement.serverId;
        response.setInt(1, lastId);
        byClientId.put(lastId, statement);
        text += statement.sql == null ? 0 : statement.sql.length();
    }

    public @Nullable Statement find(int clientId) {
        return byClientId.get(clientId == -1 ? lastId : clientId);
    }

    public int serverId(int clientId) {
        Statement statement = find(clientId);
        return statement != null ? statement.serverId : moved ? UNKNOWN_ID : clientId;
    }

    public void close(int clientId) {
        Statement closed = byClientId.remove(clientId == -1 ? lastId : clientId);
        text -= closed == null || closed.sql == null ? 0 : closed.sql.length();
    }

    Collection<Statement> all() {
        return byClientId.values();
    }

    boolean areAllKept() {
        return all().stream().allMatch(statement -> statement.sql != null);
    }

    /** From now on the statements have these ids on the server. One that is missing there fails when it is executed. */
    void movedTo(Map<Statement, Integer> serverIds) {
        moved = true;
        for (Statement statement : all()) {
            statement.serverId = serverIds.getOrDefault(statement, UNKNOWN_ID);
            statement.serverHasTypes = statement.types.length == 0;
        }
    }
}
