package io.tidewire.proxy.ddl;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The statements of one COM_QUERY or COM_STMT_PREPARE. Immutable. */
public final class Request {
    /** What a KILL names. */
    public record Kill(long connectionId, boolean queryOnly) {}

    private final String verb;
    private final List<ParsedStatement> statements;
    private final @Nullable String digest;

    /**
     * Creates a request.
     *
     * @param statements empty if all statements are ordinary, which means that the proxy need not track them
     * @param digest a hash of the whole text; null if the proxy read only part of the text, or the text has no DDL
     */
    Request(String verb, List<ParsedStatement> statements, @Nullable String digest) {
        this.verb = verb;
        this.statements = statements;
        this.digest = digest;
    }

    /** The word by which messages refer to the request. It is never a value or an object name. */
    public String verb() {
        return verb;
    }

    List<ParsedStatement> statements() {
        return statements;
    }

    @Nullable
    String digest() {
        return digest;
    }

    /**
     * Returns this request in a form that never matches a retry. Used for a prepared statement with parameters, whose
     * text alone does not determine what it does.
     */
    public Request withoutDigest() {
        return new Request(verb, statements, null);
    }

    public boolean isOrdinary() {
        return statements.isEmpty();
    }

    /** Whether {@link SessionState#ddlOf} may find a DDL in it. */
    public boolean mayRunDdl() {
        return !isOrdinary() && statements.stream().anyMatch(Request::mayRunDdl);
    }

    static boolean mayRunDdl(ParsedStatement statement) {
        return statement instanceof ParsedStatement.DdlStatement || statement instanceof ParsedStatement.Execute;
    }

    public boolean mayTimeOut() {
        return !mayRunDdl() && !statements.contains(ParsedStatement.Simple.UNTIMED);
    }

    /** Null unless the request is a lone KILL of a literal id. */
    public @Nullable Kill kill() {
        return statements.size() == 1 && statements.get(0) instanceof ParsedStatement.Kill kill ? kill.target() : null;
    }
}
