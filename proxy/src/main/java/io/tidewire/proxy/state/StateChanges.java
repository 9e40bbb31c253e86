package io.tidewire.proxy.state;

import static java.util.stream.Collectors.joining;

import io.tidewire.core.deadlock.History;
import io.tidewire.core.sql.Lexer;
import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What a request leaves in its session that a move to another server has to carry. Immutable once it is scanned. */
public final class StateChanges {
    public static final StateChanges NONE = new StateChanges("", Syntax.DEFAULT);

    private static final Set<String> PLAIN_VERBS =
            Set.of("SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE", "BEGIN", "START", "COMMIT", "ROLLBACK");
    private static final Set<String> SESSION_SCOPES = Set.of("SESSION", "LOCAL");
    private static final Set<String> SCOPES =
            Set.of("SESSION", "LOCAL", "GLOBAL", "PERSIST", "PERSIST_ONLY", "INSTANCE");
    private static final Set<String> PURE_FUNCTIONS = Set.of("CONCAT", "CONCAT_WS", "REPLACE", "TRIM", "IF", "IFNULL");

    /** {@code statement} is the position, in a multi-statement, of the statement that makes the change. */
    record Change(int statement, boolean takesLock, Consumer<CarriedState> effect) {}

    final Set<String> userVariables = new LinkedHashSet<>();
    final List<Change> changes = new ArrayList<>();
    private final String sql;
    private final Syntax syntax;
    private int statement;

    private StateChanges(String sql, Syntax syntax) {
        this.sql = sql;
        this.syntax = syntax;
    }

    /** {@code verb} is the request's first word. An ordinary statement takes one pass over its bytes. */
    public static StateChanges of(CharSequence sql, String verb, Syntax syntax) {
        if (PLAIN_VERBS.contains(verb) && !mayChange(sql)) {
            return NONE;
        }
        StateChanges found = new StateChanges("", syntax);
        List<String> statements = Lexer.statements(sql.toString(), syntax);
        for (int index = 0; index < statements.size(); index++) {
            StateChanges one = new StateChanges(statements.get(index), syntax);
            one.statement = index;
            one.scan();
            found.userVariables.addAll(one.userVariables);
            found.changes.addAll(one.changes);
        }
        return found.userVariables.isEmpty() && found.changes.isEmpty() ? NONE : found;
    }

    private static boolean mayChange(CharSequence sql) {
        for (int i = 0, length = sql.length(); i < length; i++) {
            char c = sql.charAt(i);
            if (c == '@'
                    || c == ';'
                    || (c == '_'
                            && i + 4 < length
                            && (sql.charAt(i + 1) | 32) == 'l'
                            && (sql.charAt(i + 4) | 32) == 'k')) {
                return true;
            }
        }
        return false;
    }

    /** Whether the request calls GET_LOCK, so that its result tells if the session has the lock. */
    public boolean takesLock() {
        return !changes.isEmpty() && changes.stream().anyMatch(Change::takesLock);
    }

    private void add(Consumer<CarriedState> effect) {
        changes.add(new Change(statement, false, effect));
    }

    private void scan() {
        scanExpressions(sql, true);
        Tokens in = new Tokens(sql, syntax);
        if (in.accept("SET")) {
            scanSet(in);
        } else if (in.accept("PREPARE")) {
            String name = lower(in.next());
            boolean literal = in.accept("FROM") && in.peek().type() == Token.Type.STRING;
            if (literal) {
                scanExpressions(in.peek().value(), false);
            }
            add(state -> state.prepare(name, literal ? sql : null));
        } else if (in.accept("DEALLOCATE", "PREPARE") || in.accept("DROP", "PREPARE")) {
            String name = lower(in.next());
            add(state -> state.textPrepared.remove(name));
        } else if (in.accept("HANDLER")) {
            in.objectName();
            int opened = in.sees("OPEN") ? 1 : in.sees("CLOSE") ? -1 : 0;
            add(state -> state.handlers += opened);
        }
    }

    private static String lower(Token token) {
        return token.value().toLowerCase(Locale.ROOT);
    }

    /** Finds user variables, and the functions on named locks if the text is run now. */
    private void scanExpressions(String text, boolean runs) {
        Lexer lexer = new Lexer(text, syntax);
        for (Token before = null, token = lexer.next(); token.type() != Token.Type.END; ) {
            Token next = lexer.next();
            boolean joined = before != null
                    && before.end() == token.start()
                    && (before.is("@") || before.type() == Token.Type.STRING);
            if (token.is("@") && !joined && next.type() != Token.Type.SYMBOL && next.type() != Token.Type.END) {
                int end = next.end();
                while (next.type() == Token.Type.WORD
                        && end < text.length()
                        && (".$_".indexOf(text.charAt(end)) >= 0 || Character.isLetterOrDigit(text.charAt(end)))) {
                    end++;
                }
                userVariables.add(text.substring(token.start(), end));
            } else if (runs && next.is("(") && token.is("GET_LOCK", "RELEASE_LOCK", "RELEASE_ALL_LOCKS")) {
                scanLock(token, text.substring(next.start(), Math.min(text.length(), next.start() + History.LONGEST)));
            }
            before = token;
            token = next;
        }
    }

    /** A lock is known by the text of its name, which is all that the proxy can see of it. */
    private void scanLock(Token function, String arguments) {
        String name = new Tokens(arguments, syntax)
                .group().until(",").toList().stream().map(StateChanges::lower).collect(joining(" "));
        if (function.is("GET_LOCK")) {
            changes.add(new Change(statement, true, state -> state.lock(name)));
        } else {
            add(function.is("RELEASE_LOCK") ? state -> state.locks.remove(name) : state -> state.locks.clear());
        }
    }

    private void scanSet(Tokens in) {
        if (in.sees("ROLE")) {
            add(state -> state.set(CarriedState.ROLE, sql, false));
        } else if (in.sees("TRANSACTION")) {
            add(state -> state.nextTransactionIsSet = true);
        } else if (in.peek(1).is("TRANSACTION")
                && SESSION_SCOPES.contains(in.next().keyword())) {
            in.next();
            for (Tokens item : in.items()) {
                set(
                        item.sees("ISOLATION") ? "transaction_isolation" : "transaction_read_only",
                        "SESSION TRANSACTION " + textOf(item),
                        false);
            }
        } else if (!in.peek().is("STATEMENT", "PASSWORD", "DEFAULT", "RESOURCE")
                && !in.peek(1).is("TRANSACTION")) {
            String scope = "SESSION";
            for (Tokens item : in.items()) {
                scope = SCOPES.contains(item.peek().keyword()) ? item.next().keyword() : scope;
                scanAssignment(item, scope);
            }
        }
    }

    /** A scope keyword holds for the later assignments too. A scope after @@ holds for its own only. */
    private void scanAssignment(Tokens item, String keywordScope) {
        String text = textOf(item);
        if (item.accept("NAMES") || item.acceptCharset()) {
            set(CarriedState.NAMES, text, false);
            return;
        }
        boolean prefixed = item.accept("@", "@");
        String scope =
                !prefixed ? keywordScope : item.peek(1).is(".") ? item.next().keyword() : "SESSION";
        item.accept(".");
        String name = lower(item.next()).replaceFirst("^tx_", "transaction_");
        item.accept(":");
        if (SESSION_SCOPES.contains(scope) && name.matches("\\w+") && item.accept("=")) {
            List<Token> value = item.toList();
            boolean isDefault =
                    value.size() == 1 && (item.sees("DEFAULT") || (name.equals("timestamp") && item.sees("0")));
            set(name, isRepeatable(value) ? text : null, isDefault);
        }
    }

    /** Whether an expression has the same value in another session of the account, and no side effect. */
    private static boolean isRepeatable(List<Token> value) {
        return IntStream.range(0, value.size()).noneMatch(i -> {
            Token token = value.get(i);
            Token before = i == 0 ? token : value.get(i - 1);
            Token after = value.get(Math.min(i + 1, value.size() - 1));
            return token.is("?", "SELECT")
                    || (token.is("@") && !after.is("@") && (i == 0 || !before.is("@")))
                    || (token.isName() && after.is("(") && !PURE_FUNCTIONS.contains(token.keyword()));
        });
    }

    private String textOf(Tokens item) {
        List<Token> tokens = item.toList();
        return tokens.isEmpty()
                ? ""
                : sql.substring(
                        tokens.get(0).start(), tokens.get(tokens.size() - 1).end());
    }

    private void set(String name, @Nullable String assignment, boolean isDefault) {
        String replay = assignment == null || assignment.length() > History.LONGEST ? null : "SET " + assignment;
        add(state -> state.set(name, replay, isDefault));
    }
}
