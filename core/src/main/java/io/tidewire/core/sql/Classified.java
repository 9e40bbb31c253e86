package io.tidewire.core.sql;

import java.util.Collections;
import java.util.List;

/** A statement's kind and the objects that it acts on. Not thread-safe, since its cursors share one lexer. */
public final class Classified {
    private final StatementKind kind;
    private final List<ObjectName> names;
    private final Tokens tokens;
    private final Tokens body;

    Classified(StatementKind kind, List<ObjectName> names, Tokens tokens, Tokens body) {
        this.kind = kind;
        this.names = Collections.unmodifiableList(names);
        this.tokens = tokens;
        this.body = body;
    }

    public StatementKind kind() {
        return kind;
    }

    /**
     * The objects in the order written. A RENAME gives old and new names in turn. A CREATE or ALTER TABLE gives its own
     * table first, then any that it copies, becomes or trades rows with. A WRITE gives every table that it may write,
     * and perhaps more. A statement on a database gives that name, unless it means the session's database.
     */
    public List<ObjectName> names() {
        return names;
    }

    /** A cursor at the statement's first word, past any SET STATEMENT prefix. */
    public Tokens tokens() {
        return tokens.copy();
    }

    /** A cursor at what follows the first name of a CREATE or ALTER, or the keywords of an XA statement. */
    public Tokens body() {
        return body.copy();
    }

    /** Whether it is a CREATE TABLE, temporary or not, that fills the table. */
    public boolean createsFromQuery() {
        return (kind == StatementKind.CREATE_TABLE || kind == StatementKind.CREATE_TEMPORARY)
                && (body.has("VALUES")
                        || body.has("TABLE")
                        || body.has("AS")
                        || body.toList().stream().anyMatch(token -> token.is("SELECT")));
    }
}
