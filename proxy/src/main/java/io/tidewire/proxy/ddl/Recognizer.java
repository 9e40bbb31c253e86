package io.tidewire.proxy.ddl;

import static java.util.Objects.requireNonNullElse;

import io.tidewire.core.sql.Classified;
import io.tidewire.core.sql.Classifier;
import io.tidewire.core.sql.Lexer;
import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.proxy.wire.Fields;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads a client's SQL. A statement that cannot matter costs a look at its first word, and a search for semicolons. */
public final class Recognizer {
    private static final int LONGEST_SETTING = 4096;

    /** Words that are safe to show in a log. Any other may be a password that was typed in the wrong place. */
    private static final Set<String> ORDINARY = Set.of(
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

    private static final Set<String> NOTABLE = Set.of(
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

    private static final Map<String, Request> SIMPLE = ORDINARY.stream()
            .collect(Collectors.toUnmodifiableMap(verb -> verb, verb -> new Request(verb, List.of(), null)));

    private final Syntax syntax;

    Recognizer(Syntax syntax) {
        this.syntax = syntax;
    }

    /**
     * Reads a request.
     *
     * @param whole false if more text follows, which is not looked at
     */
    Request read(Fields sql, boolean whole) {
        CharSequence text = sql.view();
        Lexer lexer = new Lexer(text, syntax);
        Token first = lexer.next();
        String verb = first.keyword();
        Request simple = SIMPLE.get(verb);
        if (simple != null && whole && !sql.contains(';')) {
            return simple;
        }
        List<Step> steps = new ArrayList<>();
        int start = 0;
        for (Token word = first; word.type() != Token.Type.END; word = lexer.next()) {
            int end = word.is(";") ? word.start() : lexer.skipStatement();
            if (!word.is(";")) {
                Step step = step(word.keyword(), text.subSequence(start, end));
                if (step instanceof Step.Definition program
                        && hasBody(program)
                        && lexer.next().type() != Token.Type.END) {
                    // Without a grammar, there is no telling where a body with semicolons ends.
                    steps.addAll(List.of(step, Step.Plain.UPDATE));
                    break;
                }
                steps.add(step);
            }
            start = end + 1;
        }
        if (!whole) {
            steps.add(Step.Plain.UNTIMED);
        }
        boolean ordinary = steps.stream()
                .allMatch(
                        step -> step == Step.Plain.ORDINARY || step == Step.Plain.UPDATE || step == Step.Plain.DELETE);
        return new Request(
                simple != null || NOTABLE.contains(verb) ? verb : "a statement",
                ordinary ? List.of() : steps,
                whole && steps.stream().anyMatch(Request::mayDefine) ? Definitions.digest(text) : null);
    }

    private static boolean hasBody(Step.Definition definition) {
        return definition.kind() == StatementKind.PROGRAM && !definition.verb().equals("DROP");
    }

    private Step step(String verb, CharSequence text) {
        if (!NOTABLE.contains(verb)) {
            return verb.equals("UPDATE")
                    ? Step.Plain.UPDATE
                    : verb.equals("DELETE") ? Step.Plain.DELETE : Step.Plain.ORDINARY;
        }
        Classified statement = Classifier.classify(text, syntax);
        Tokens in = statement.tokens();
        if (in.accept("DEALLOCATE", "PREPARE") || in.accept("DROP", "PREPARE")) {
            return new Step.Prepare(in.next().value().toLowerCase(Locale.ROOT), null);
        }
        Step.Definition definition = Definitions.of(statement, text);
        if (definition != null) {
            return definition;
        }
        String word = in.next().keyword();
        return switch (word) {
            case "USE" -> new Step.Use(in.peek().value(), text.toString());
            case "SET" -> setting(in, text);
            case "PREPARE" ->
                new Step.Prepare(in.next().value().toLowerCase(Locale.ROOT), in.accept("FROM") ? quoted(in) : null);
            case "EXECUTE" -> execute(in);
            case "KILL" -> kill(in);
            case "LOCK" -> Step.Plain.LOCK_TABLES;
            case "UNLOCK" -> Step.Plain.UNLOCK_TABLES;
            case "BEGIN", "START" -> in.sees("NOT", "ATOMIC") ? Step.Plain.UNTIMED : Step.Plain.ORDINARY;
            default -> NOTABLE.contains(word) ? Step.Plain.UNTIMED : Step.Plain.ORDINARY;
        };
    }

    private static Step setting(Tokens in, CharSequence text) {
        if (text.length() > LONGEST_SETTING
                || in.toList().stream()
                        .anyMatch(token -> token.is("(", "GLOBAL", "PERSIST", "PERSIST_ONLY", "PASSWORD", "DEFAULT"))) {
            return Step.Plain.ORDINARY;
        }
        boolean names = in.accept("NAMES") || in.accept("CHARACTER", "SET") || in.accept("CHARSET");
        return new Step.Setting(text.toString(), names ? in.peek().value().toLowerCase(Locale.ROOT) : null);
    }

    private Step execute(Tokens in) {
        if (in.sees("IMMEDIATE") && in.peek(1).type() != Token.Type.END) {
            in.next();
            return requireNonNullElse(quoted(in), Step.Plain.UNTIMED);
        }
        String name = in.next().value().toLowerCase(Locale.ROOT);
        return in.atEnd() ? new Step.Execute(name) : Step.Plain.UNTIMED;
    }

    /** The DDL in a string that ends the statement. */
    private Step.@Nullable Definition quoted(Tokens in) {
        Token string = in.next();
        return string.type() == Token.Type.STRING && in.atEnd()
                ? Definitions.of(Classifier.classify(string.value(), syntax), string.value())
                : null;
    }

    private static Step kill(Tokens in) {
        in.skipAny("TIDB", "HARD", "SOFT");
        return in.accept("QUERY") && in.peek().value().matches("\\d{1,18}")
                ? new Step.KillQuery(Long.parseLong(in.peek().value()))
                : Step.Plain.ORDINARY;
    }
}
