package io.tidewire.proxy.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.proxy.wire.OkPacket;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A request that contains DDL, with its names resolved against the session that sent it. Immutable. */
public final class DdlRequest {
    private static final int MAX_NAME_LENGTH = 64;
    private static final Set<StatementKind> ON_DATABASE =
            Set.of(StatementKind.CREATE_DATABASE, StatementKind.ALTER_DATABASE, StatementKind.DROP_DATABASE);

    private final String user;
    private final List<ParsedStatement> statements;
    private final List<SchemaObject> names;
    private final List<SchemaObject> objects;
    private final @Nullable List<String> retryKey;

    /**
     * Creates a request in which each EXECUTE of a known DDL has been replaced by that DDL.
     *
     * @param objects the objects that the request acts on, without the session's temporary tables
     * @param names those objects' names as they were written, each with its database
     * @param retryKey what another request must have in common with this request to count as its retry; null if no
     *     request can count as its retry
     */
    DdlRequest(
            String user,
            List<ParsedStatement> statements,
            List<SchemaObject> objects,
            List<SchemaObject> names,
            @Nullable List<String> retryKey) {
        this.user = user;
        this.names = names;
        this.statements = statements;
        this.objects = objects;
        this.retryKey = retryKey;
    }

    @Nullable
    List<String> retryKey() {
        return retryKey;
    }

    private Stream<ParsedStatement.DdlStatement> ddlStatements() {
        return statements.stream()
                .filter(ParsedStatement.DdlStatement.class::isInstance)
                .map(ParsedStatement.DdlStatement.class::cast);
    }

    /** Returns false if the request acts only on temporary tables, which are dropped when their connection closes. */
    public boolean affectsOtherSessions() {
        return !objects.isEmpty();
    }

    boolean overlaps(DdlRequest other) {
        return objects.stream().anyMatch(mine -> other.objects.stream().anyMatch(mine::overlaps));
    }

    boolean overlaps(SchemaObject object) {
        return objects.stream().anyMatch(object::overlaps);
    }

    String user() {
        return user;
    }

    Stream<String> verbs() {
        return ddlStatements().map(ParsedStatement.DdlStatement::verb);
    }

    /** Whether this request has the first DDL of the other, which is the one that a server shows as running. */
    boolean hasStatementOf(DdlRequest other) {
        String digest = other.ddlStatements().findFirst().orElseThrow().digest();
        return ddlStatements().anyMatch(statement -> statement.digest().equals(digest));
    }

    /** Unlike {@link #overlaps}, this tells names apart by their letter case. */
    boolean hasObjectsOf(DdlRequest other) {
        return isOnDatabase() || names.containsAll(other.names);
    }

    private boolean isOnDatabase() {
        return ddlStatements().allMatch(statement -> ON_DATABASE.contains(statement.kind()));
    }

    /** Whether the server may be running an original of this request that an {@link OriginalSearch} should look for. */
    public boolean isSearchable() {
        return retryKey != null && ddlStatements().noneMatch(ParsedStatement.DdlStatement::isMarked);
    }

    /** Whether the request is one DDL after any USE and SET, so that its success is all that the client has to learn. */
    boolean isJoinable() {
        return commitsFirst()
                && ddlStatements().count() == 1
                && statements.get(statements.size() - 1) instanceof ParsedStatement.DdlStatement;
    }

    /** The outcome of a joinable request that has succeeded. Only the original's session learns a count of rows. */
    public Outcome success() {
        List<OkPacket> results =
                new ArrayList<>(Collections.nCopies(statements.size() - 1, new OkPacket(0, 0, OkPacket.MORE_RESULTS)));
        results.add(new OkPacket(0, 0, 0));
        return new Outcome(results, false, null, null);
    }

    boolean maySwap() {
        return ddlStatements().anyMatch(ParsedStatement.DdlStatement::maySwap);
    }

    /** Whether a second run can change the tables again. Other DDL fail the second time, or leave the same result. */
    boolean mayRepeatSilently() {
        return maySwap() || ddlStatements().anyMatch(statement -> statement.kind() == StatementKind.ALTER_TABLE);
    }

    /** The queries that show the objects' definitions. Empty if there are none, or if a name cannot be quoted in every character set. */
    Optional<List<String>> definitionQueries() {
        if (names.isEmpty()
                || !ddlStatements().allMatch(statement -> statement.kind().definesData())
                || names.stream()
                        .map(name -> name.database() + "." + name.table())
                        .anyMatch(name -> name.contains("`") && name.chars().anyMatch(c -> c >= 0x80))) {
            return Optional.empty();
        }
        return Optional.of(names.stream()
                .map(name -> isOnDatabase()
                        ? "SHOW CREATE DATABASE " + quoted(name.table())
                        : "SHOW CREATE TABLE " + quoted(name.database()) + "." + quoted(name.table()))
                .toList());
    }

    private static String quoted(@Nullable String name) {
        return "`" + String.valueOf(name).replace("`", "``") + "`";
    }

    boolean discardsRows() {
        return statements.contains(ParsedStatement.Simple.DELETE)
                || ddlStatements().anyMatch(ParsedStatement.DdlStatement::discardsRows);
    }

    /**
     * Whether the request causes an implicit commit before it does anything else to an open transaction, such as
     * writing to the transaction or rolling it back.
     */
    public boolean commitsFirst() {
        return statements.stream()
                        .dropWhile(statement -> statement instanceof ParsedStatement.Use
                                || statement instanceof ParsedStatement.SetStatement)
                        .findFirst()
                        .orElseThrow()
                instanceof ParsedStatement.DdlStatement;
    }

    /** Whether an error proves that the request changed nothing, which holds for one statement on one object. */
    boolean failsAtomically() {
        return statements.size() == 1 && objects.size() == 1;
    }

    /**
     * Whether the proxy can send empty interim results before the real result without misleading the client. That holds
     * if the request has a single result, with no rows and no meaningful affected-row count.
     */
    public boolean allowsInterimResults() {
        return statements.size() == 1
                && ddlStatements().allMatch(only -> !only.countsRows() && only.kind() != StatementKind.OTHER);
    }

    /**
     * Returns the USE and SET statements that a retry's session must run to reach the state in which the original left
     * its own session. Returns empty if the original's results or session state cannot be reproduced that way.
     */
    public Optional<List<String>> statementsToReplay(Outcome outcome) {
        List<String> replay = new ArrayList<>();
        for (ParsedStatement statement : statements.subList(
                0, Math.min(statements.size(), outcome.results().size()))) {
            if (statement instanceof ParsedStatement.Use use) {
                replay.add(use.sql());
            } else if (statement instanceof ParsedStatement.SetStatement setting) {
                replay.add(setting.sql());
            } else if (!(statement instanceof ParsedStatement.DdlStatement
                    || statement == ParsedStatement.Simple.UPDATE
                    || statement == ParsedStatement.Simple.DELETE)) {
                return Optional.empty();
            }
        }
        boolean replayable = !outcome.hasRows()
                && outcome.results().size() <= statements.size()
                && (statements.size() == 1 || !outcome.leavesTransactionOpen());
        return replayable ? Optional.of(replay) : Optional.empty();
    }

    /**
     * Describes the request for messages by the verb and object of its first DDL. The rest of the text may hold values.
     */
    @Override
    public String toString() {
        ParsedStatement.DdlStatement first = ddlStatements().findFirst().orElseThrow();
        String name = first.names().isEmpty()
                ? ""
                : " " + printable(first.names().get(0).toString());
        return "the DDL \"" + first.verb() + name + "\"" + (statements.size() > 1 ? " in a multi-statement" : "");
    }

    /**
     * Makes a name that a client sent safe to log: truncates it, and replaces characters that could forge a log line.
     */
    public static String printable(String bytes) {
        String text = new String(bytes.getBytes(ISO_8859_1), UTF_8).replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
        return text.length() > MAX_NAME_LENGTH
                ? text.substring(0, text.offsetByCodePoints(0, MAX_NAME_LENGTH / 2)) + "..."
                : text;
    }
}
