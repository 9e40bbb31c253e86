package io.tidewire.proxy.ddl;

import io.tidewire.core.sql.Syntax;
import io.tidewire.proxy.wire.ClientIdentity;
import io.tidewire.proxy.wire.OkPacket;
import io.tidewire.proxy.wire.PayloadReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The session state that determines what a statement refers to: the account, the current database, temporary tables,
 * and the DDL prepared with PREPARE. Not thread-safe.
 */
public final class SessionState {
    private static final int MAX_TEMPORARY_TABLES = 1_000;
    private static final int MAX_PREPARED_DDL = 1_000;

    /** A DDL and its default database. A prepared statement keeps the database in which it was prepared. */
    private record BoundDdl(
            ParsedStatement.DdlStatement ddlStatement,
            @Nullable String database) {}

    private final Syntax serverSyntax;
    private final String user;
    private final Set<SchemaObject> temporaryTables = new HashSet<>();
    private final Map<String, BoundDdl> preparedDdl = new HashMap<>();

    /** The current database. Null if it is unknown, because a multi-statement with a USE failed part-way. */
    private @Nullable String database;

    private String charset;
    private int modes;
    private RequestParser parser;
    private boolean mayHoldTableLocks;

    public SessionState(Syntax serverSyntax, ClientIdentity identity) {
        this.serverSyntax = serverSyntax;
        user = identity.user();
        database = identity.database();
        charset = identity.escapeUnsafeCharset();
        parser = new RequestParser(serverSyntax.overBytes(charset));
    }

    private SessionState(SessionState other) {
        serverSyntax = other.serverSyntax;
        user = other.user;
        database = other.database;
        charset = other.charset;
        parser = other.parser;
        temporaryTables.addAll(other.temporaryTables);
        preparedDdl.putAll(other.preparedDdl);
    }

    /** Parses SQL under the sql_mode that {@code status}, the session's last known server status flags, implies. */
    public Request read(PayloadReader sql, boolean whole, int status) {
        if ((status & OkPacket.MODES) != modes) {
            modes = status & OkPacket.MODES;
            parser = new RequestParser(serverSyntax
                    .overBytes(charset)
                    .withModes((modes & OkPacket.ANSI_QUOTES) != 0, (modes & OkPacket.NO_BACKSLASH_ESCAPES) != 0));
        }
        return parser.read(sql, whole);
    }

    public @Nullable String database() {
        return database;
    }

    /** The syntax by which the latest request was read. */
    public Syntax syntax() {
        return parser.syntax;
    }

    public boolean hasTemporaryTables() {
        return !temporaryTables.isEmpty();
    }

    public void use(String name) {
        database = name;
    }

    /** Whether the session may be under LOCK TABLES. */
    public boolean mayHoldTableLocks() {
        return mayHoldTableLocks;
    }

    /** Clears the state as COM_RESET_CONNECTION does, which keeps the current database. */
    public void reset() {
        temporaryTables.clear();
        preparedDdl.clear();
        mayHoldTableLocks = false;
    }

    /**
     * Returns the DDL that the request would run now with {@code inDatabase} as its default database, or null if none.
     */
    public @Nullable DdlRequest ddlOf(Request request, @Nullable String inDatabase) {
        SessionState simulated = new SessionState(this);
        simulated.database = inDatabase;
        List<ParsedStatement> statements = new ArrayList<>();
        Set<SchemaObject> objects = new LinkedHashSet<>();
        List<String> retryKey = new ArrayList<>(List.of(user));
        List<SchemaObject> names = new ArrayList<>();
        boolean canMatchRetry = request.digest() != null;
        for (ParsedStatement statement : request.statements()) {
            BoundDdl ddl = simulated.resolve(statement);
            if (ddl != null) {
                List<SchemaObject> all = SchemaObject.of(ddl.ddlStatement(), ddl.database());
                List<SchemaObject> shared = IntStream.range(0, all.size())
                        .filter(i -> !simulated.isTemporary(ddl.ddlStatement(), all, i))
                        .mapToObj(all::get)
                        .toList();
                objects.addAll(shared);
                ddl.ddlStatement()
                        .names()
                        .forEach(name -> names.add(new SchemaObject(
                                name.database() == null ? ddl.database() : name.database(), name.name())));
                canMatchRetry &= shared.size() == all.size() && ddl.database() != null;
                retryKey.addAll(List.of(
                        String.valueOf(ddl.database()), ddl.ddlStatement().digest()));
            }
            statements.add(ddl == null ? statement : ddl.ddlStatement());
            simulated.apply(statement);
        }
        if (retryKey.size() == 1) {
            return null;
        }
        if (statements.size() > 1) {
            retryKey.addAll(List.of(String.valueOf(inDatabase), String.valueOf(request.digest())));
        }
        return new DdlRequest(user, statements, List.copyOf(objects), names, canMatchRetry ? retryKey : null);
    }

    private @Nullable BoundDdl resolve(ParsedStatement statement) {
        if (statement instanceof ParsedStatement.Execute execute) {
            return preparedDdl.get(execute.name());
        }
        return statement instanceof ParsedStatement.DdlStatement ddlStatement
                ? new BoundDdl(ddlStatement, database)
                : null;
    }

    /**
     * Whether the object at {@code index} is a temporary table. The objects are in the order written. In a rename, the
     * new name is temporary if the old name is.
     */
    private boolean isTemporary(ParsedStatement.DdlStatement ddlStatement, List<SchemaObject> objects, int index) {
        IntPredicate isShadowed = i -> temporaryTables.stream().anyMatch(objects.get(i)::overlaps);
        return switch (ddlStatement.kind()) {
            case CREATE_TEMPORARY, DROP_TEMPORARY -> true;
            case CREATE_TABLE -> index > 0 && isShadowed.test(index);
            case ALTER_TABLE, RENAME_TABLE -> isShadowed.test(index - index % 2);
            case CHANGE_INDEX, TRUNCATE_TABLE, DROP_TABLE -> isShadowed.test(index);
            default -> false;
        };
    }

    /**
     * Updates the state after a request has ended.
     *
     * @param results how many results the request completed without an error
     */
    public void recordCompleted(Request request, int results, boolean failed) {
        List<ParsedStatement> statements = request.statements();
        // A stored procedure returns any number of results, so the count does not tell which statement failed.
        if (failed
                && results > 0
                && statements.contains(ParsedStatement.Simple.UNTIMED)
                && statements.stream().anyMatch(ParsedStatement.Use.class::isInstance)) {
            statements.forEach(this::apply);
            database = null;
            return;
        }
        statements
                .subList(0, failed ? Math.min(results, statements.size()) : statements.size())
                .forEach(this::apply);
    }

    private void apply(ParsedStatement statement) {
        BoundDdl ddl = resolve(statement);
        if (ddl != null) {
            trackTemporary(ddl.ddlStatement(), SchemaObject.of(ddl.ddlStatement(), ddl.database()));
        } else if (statement instanceof ParsedStatement.Use use) {
            database = use.database();
        } else if (statement instanceof ParsedStatement.SetStatement setting && setting.charset() != null) {
            charset = setting.charset();
            modes = -1;
        } else if (statement instanceof ParsedStatement.Prepare prepare) {
            preparedDdl.remove(prepare.name());
            if (prepare.ddlStatement() != null && preparedDdl.size() < MAX_PREPARED_DDL) {
                preparedDdl.put(prepare.name(), new BoundDdl(prepare.ddlStatement(), database));
            }
        } else if (statement == ParsedStatement.Simple.LOCK_TABLES
                || statement == ParsedStatement.Simple.UNLOCK_TABLES) {
            mayHoldTableLocks = statement == ParsedStatement.Simple.LOCK_TABLES;
        }
    }

    private void trackTemporary(ParsedStatement.DdlStatement ddlStatement, List<SchemaObject> objects) {
        switch (ddlStatement.kind()) {
            case CREATE_TEMPORARY -> temporaryTables.addAll(objects);
            case DROP_TEMPORARY, DROP_TABLE -> objects.forEach(temporaryTables::remove);
            case RENAME_TABLE, ALTER_TABLE -> {
                for (int i = 0; i + 1 < objects.size(); i += 2) {
                    if (temporaryTables.remove(objects.get(i))) {
                        temporaryTables.add(objects.get(i + 1));
                    }
                }
            }
            default -> {}
        }
        if (temporaryTables.size() > MAX_TEMPORARY_TABLES) {
            temporaryTables.clear();
            temporaryTables.add(new SchemaObject(null, null));
        }
    }
}
