package io.tidewire.proxy.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tidewire.proxy.ddl.DdlRequest;
import io.tidewire.proxy.ddl.Request;
import io.tidewire.proxy.ddl.ServerQueries;
import io.tidewire.proxy.wire.Command;
import io.tidewire.proxy.wire.PayloadReader;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Runs the queries of an {@link OriginalSearch} on a session's backend connection. */
final class SessionQueries implements ServerQueries {
    private final CommandPhase commandPhase;
    private boolean commits;

    SessionQueries(CommandPhase commandPhase) {
        this.commandPhase = commandPhase;
    }

    /**
     * From now on, commits before each query, as the DDL would. That frees locks that the original may be waiting for, and TiDB shows
     * a transaction only the jobs and definitions of its start.
     */
    void commitFromNowOn() {
        commits = true;
    }

    @Override
    public void query(String sql, Predicate<List<String>> keep, Consumer<Answer> then) {
        if (commits && commandPhase.inTransaction()) {
            commandPhase.sendInternal(
                    Command.COM_QUERY, DdlExecution.COMMIT, done -> commandPhase.query(sql, keep, then));
        } else {
            commandPhase.query(sql, keep, then);
        }
    }

    @Override
    public @Nullable DdlRequest parse(String sql, String database) {
        Request request = commandPhase.read(new PayloadReader(sql.getBytes(ISO_8859_1)), true);
        return request.mayRunDdl() ? commandPhase.sessionState().ddlOf(request, database) : null;
    }

    @Override
    public boolean isRelayed(long connectionId) {
        return commandPhase.session.manager.relays(commandPhase.session, connectionId);
    }

    @Override
    public boolean isNodeDown() {
        return commandPhase.session.connector.nodes.anyDown();
    }
}
