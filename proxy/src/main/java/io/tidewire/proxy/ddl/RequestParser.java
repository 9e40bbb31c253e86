package io.tidewire.proxy.ddl;

import static java.util.Objects.requireNonNullElse;

import io.tidewire.core.sql.Classified;
import io.tidewire.core.sql.Classifier;
import io.tidewire.core.sql.Lexer;
import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.proxy.wire.PayloadReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Splits a client's SQL into statements and classifies them. The common case is cheap: for an ordinary statement, the
 * parser only reads the first word and searches the text for a semicolon.
 */
public final class RequestParser {
    private static final int MAX_SET_LENGTH = 4096;

    /** First words that are safe to log. An unknown word may be a password that was typed in the wrong place. */
    private static final Set<String> ORDINARY_VERBS = Set.of(
            "SELECT",
            "INSERT",
            "REPLACE",
            "UPDATE",
            "DELETE",
            "WITH",
            "COMMIT",
            "ROLLBACK",
            "SHOW",
            "LOAD",
            "DO",
            "XA");

    private static final Set<String> VERBS_TO_PARSE = Set.of(
            "CREATE",
            "ALTER",
            "DROP",
            "RENAME",
            "TRUNCATE",
            "FLASHBACK",
            "RECOVER",
            "OPTIMIZE",
            "ANALYZE",
            "REPAIR",
            "GRANT",
            "REVOKE",
            "ADMIN",
            "IMPORT",
            "CALL",
            "BEGIN",
            "START",
            "USE",
            "SET",
            "PREPARE",
            "DEALLOCATE",
            "EXECUTE",
            "KILL",
            "LOCK",
            "UNLOCK");

    private static final Map<String, Request> ORDINARY_REQUESTS = ORDINARY_VERBS.stream()
            .collect(Collectors.toUnmodifiableMap(verb -> verb, verb -> new Request(verb, List.of(), null)));

    final Syntax syntax;

    RequestParser(Syntax syntax) {
        this.syntax = syntax;
    }

    /**
     * Parses a request.
     *
     * @param whole false if {@code sql} is only the start of the request; the remainder is never examined
     */
    Request read(PayloadReader sql, boolean whole) {
        CharSequence text = sql.view();
        Lexer lexer = new Lexer(text, syntax);
        Token first = lexer.next();
        String verb = first.keyword();
        Request simple = ORDINARY_REQUESTS.get(verb);
        if (simple != null && whole && !sql.contains(';')) {
            return simple;
        }
        List<ParsedStatement> statements = new ArrayList<>();
        int start = 0;
        for (Token word = first; word.type() != Token.Type.END; word = lexer.next()) {
            int end = word.is(";") ? word.start() : lexer.skipStatement();
            if (!word.is(";")) {
                ParsedStatement statement = parseStatement(word.keyword(), text.subSequence(start, end));
                if (statement instanceof ParsedStatement.DdlStatement program
                        && hasBody(program)
                        && lexer.next().type() != Token.Type.END) {
                    // Without a grammar, the parser cannot tell where a stored program's body with semicolons ends.
                    statements.addAll(List.of(statement, ParsedStatement.Simple.UPDATE));
                    break;
                }
                statements.add(statement);
            }
            start = end + 1;
        }
        if (!whole) {
            statements.add(ParsedStatement.Simple.UNTIMED);
        }
        boolean ordinary = statements.stream()
                .allMatch(statement -> statement == ParsedStatement.Simple.ORDINARY
                        || statement == ParsedStatement.Simple.UPDATE
                        || statement == ParsedStatement.Simple.DELETE);
        return new Request(
                simple != null || VERBS_TO_PARSE.contains(verb) ? verb : "a statement",
                ordinary ? List.of() : statements,
                whole && statements.stream().anyMatch(Request::mayRunDdl)
                        ? StatementDigest.of(text, syntax, statements.stream().anyMatch(RequestParser::isProgram))
                        : null);
    }

    private static boolean isProgram(ParsedStatement statement) {
        return statement instanceof ParsedStatement.DdlStatement ddl && hasBody(ddl);
    }

    private static boolean hasBody(ParsedStatement.DdlStatement ddlStatement) {
        return ddlStatement.kind() == StatementKind.PROGRAM
                && !ddlStatement.verb().equals("DROP");
    }

    private ParsedStatement parseStatement(String verb, CharSequence text) {
        if (!VERBS_TO_PARSE.contains(verb)) {
            return verb.equals("UPDATE")
                    ? ParsedStatement.Simple.UPDATE
                    : verb.equals("DELETE") ? ParsedStatement.Simple.DELETE : ParsedStatement.Simple.ORDINARY;
        }
        Classified classified = Classifier.classify(text, syntax);
        Tokens in = classified.tokens();
        if (in.accept("DEALLOCATE", "PREPARE") || in.accept("DROP", "PREPARE")) {
            return new ParsedStatement.Prepare(in.next().value().toLowerCase(Locale.ROOT), null);
        }
        ParsedStatement.DdlStatement ddlStatement = DdlClassifier.of(classified, text, syntax);
        if (ddlStatement != null) {
            return ddlStatement;
        }
        String word = in.next().keyword();
        return switch (word) {
            case "USE" -> new ParsedStatement.Use(in.peek().value(), text.toString());
            case "SET" -> parseSet(in, text);
            case "PREPARE" ->
                new ParsedStatement.Prepare(
                        in.next().value().toLowerCase(Locale.ROOT), in.accept("FROM") ? quotedDdl(in) : null);
            case "EXECUTE" -> parseExecute(in);
            case "KILL" -> parseKill(in);
            case "LOCK" -> ParsedStatement.Simple.LOCK_TABLES;
            case "UNLOCK" -> ParsedStatement.Simple.UNLOCK_TABLES;
            case "BEGIN", "START" ->
                in.sees("NOT", "ATOMIC") ? ParsedStatement.Simple.UNTIMED : ParsedStatement.Simple.ORDINARY;
            default -> VERBS_TO_PARSE.contains(word) ? ParsedStatement.Simple.UNTIMED : ParsedStatement.Simple.ORDINARY;
        };
    }

    private static ParsedStatement parseSet(Tokens in, CharSequence text) {
        if (text.length() > MAX_SET_LENGTH
                || in.toList().stream()
                        .anyMatch(token -> token.is("(", "GLOBAL", "PERSIST", "PERSIST_ONLY", "PASSWORD", "DEFAULT"))) {
            return ParsedStatement.Simple.ORDINARY;
        }
        boolean names = in.accept("NAMES") || in.accept("CHARACTER", "SET") || in.accept("CHARSET");
        return new ParsedStatement.SetStatement(
                text.toString(), names ? in.peek().value().toLowerCase(Locale.ROOT) : null);
    }

    private ParsedStatement parseExecute(Tokens in) {
        if (in.sees("IMMEDIATE") && in.peek(1).type() != Token.Type.END) {
            in.next();
            return requireNonNullElse(quotedDdl(in), ParsedStatement.Simple.UNTIMED);
        }
        String name = in.next().value().toLowerCase(Locale.ROOT);
        return in.atEnd() ? new ParsedStatement.Execute(name) : ParsedStatement.Simple.UNTIMED;
    }

    /** Returns the DDL inside the string literal that ends a PREPARE or EXECUTE IMMEDIATE, or null if there is none. */
    private ParsedStatement.@Nullable DdlStatement quotedDdl(Tokens in) {
        Token string = in.next();
        return string.type() == Token.Type.STRING && in.atEnd()
                ? DdlClassifier.of(Classifier.classify(string.value(), syntax), string.value(), syntax)
                : null;
    }

    private static ParsedStatement parseKill(Tokens in) {
        in.skipAny("TIDB", "HARD", "SOFT");
        boolean queryOnly = in.accept("QUERY");
        in.skipAny("CONNECTION");
        String id = in.next().value();
        return id.matches("\\d{1,19}") && in.atEnd()
                ? new ParsedStatement.Kill(new Request.Kill(Long.parseUnsignedLong(id), queryOnly))
                : ParsedStatement.Simple.ORDINARY;
    }
}
