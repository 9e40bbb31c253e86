package io.tidewire.proxy.mirror;

import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.Classified;
import io.tidewire.core.sql.Classifier;
import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * How one statement can be tried on the target without changing anything there.
 *
 * @param ordered whether it has an ORDER BY of its own, outside parentheses
 * @param limitAt where its own LIMIT starts, or -1
 * @param end where its last token ends
 * @param countsRows whether it has SQL_CALC_FOUND_ROWS, whose result FOUND_ROWS() gives
 */
record Trial(Method method, boolean ordered, int limitAt, int end, boolean countsRows) {
    /** What is done with the statement. */
    enum Method {
        SKIP,
        /** It may write, lock, or depend on its session. */
        PREPARE,
        /** It changes only its session, which is closed afterwards. */
        SET,
        /** It is safe to repeat, but two servers may rightly give different results. */
        RUN,
        COMPARE
    }

    private static final Set<String> SKIPPED = Set.of(
            "",
            "BEGIN",
            "COMMIT",
            "ROLLBACK",
            "SAVEPOINT",
            "RELEASE",
            "USE",
            "KILL",
            "PREPARE",
            "EXECUTE",
            "DEALLOCATE");

    private static final Set<String> UNSAFE = Set.of(
            "INTO",
            "UPDATE",
            "DELETE",
            "INSERT",
            "SHARE",
            "GET_LOCK",
            "RELEASE_LOCK",
            "RELEASE_ALL_LOCKS",
            "SLEEP",
            "BENCHMARK",
            "NEXTVAL",
            "SETVAL",
            "LASTVAL",
            "LAST_INSERT_ID",
            "FOUND_ROWS",
            "ROW_COUNT",
            "LOAD_FILE",
            "MASTER_POS_WAIT",
            "SOURCE_POS_WAIT",
            "MASTER_GTID_WAIT",
            "WAIT_FOR_EXECUTED_GTID_SET");

    /** These need no parentheses, or name what belongs to one server. */
    private static final Set<String> VARYING_WORDS = Set.of(
            "CURRENT_TIMESTAMP",
            "CURRENT_DATE",
            "CURRENT_TIME",
            "LOCALTIME",
            "LOCALTIMESTAMP",
            "UTC_TIMESTAMP",
            "UTC_DATE",
            "UTC_TIME",
            "CURRENT_USER",
            "CURRENT_ROLE",
            "INFORMATION_SCHEMA",
            "PERFORMANCE_SCHEMA",
            "MYSQL",
            "SYS");

    /** These depend on the clock, on chance, on the server, or on the order in which rows are read. */
    private static final Set<String> VARYING_FUNCTIONS = Set.of(
            "NOW",
            "SYSDATE",
            "CURDATE",
            "CURTIME",
            "RAND",
            "UUID",
            "UUID_SHORT",
            "SYS_GUID",
            "RANDOM_BYTES",
            "VERSION",
            "CONNECTION_ID",
            "USER",
            "SESSION_USER",
            "SYSTEM_USER",
            "IS_FREE_LOCK",
            "IS_USED_LOCK",
            "ANY_VALUE",
            "JSON_ARRAYAGG",
            "JSON_OBJECTAGG",
            "ROW_NUMBER",
            "NTILE",
            "LAG",
            "LEAD",
            "FIRST_VALUE",
            "LAST_VALUE",
            "NTH_VALUE",
            "GROUP_CONCAT");

    static Trial of(String sql, Syntax syntax) {
        Classified classified = Classifier.classify(sql, syntax);
        List<Token> tokens = new Tokens(sql, syntax).until(";").toList();
        String verb = tokens.isEmpty() ? "" : tokens.get(0).keyword();
        // Connector/J's first query names variables by the version in the greeting, so the target would get another.
        if (SKIPPED.contains(verb)
                || sql.startsWith("/* mysql-connector-j")
                || classified.kind() == StatementKind.ACCOUNT) {
            return only(Method.SKIP);
        } else if (verb.equals("SET")) {
            return only(
                    tokens.stream()
                                            .anyMatch(token -> token.is(
                                                    "GLOBAL",
                                                    "PERSIST",
                                                    "PERSIST_ONLY",
                                                    "INSTANCE",
                                                    "CONFIG",
                                                    "STATEMENT",
                                                    "(",
                                                    "?"))
                                    || hasUserVariable(tokens)
                            ? Method.PREPARE
                            : Method.SET);
        } else if (!Set.of("SELECT", "WITH", "(").contains(verb) || hasUserVariable(tokens)) {
            return only(Method.PREPARE);
        }
        return ofQuery(tokens);
    }

    static Trial only(Method method) {
        return new Trial(method, false, -1, 0, false);
    }

    private static boolean hasUserVariable(List<Token> tokens) {
        return IntStream.range(0, tokens.size())
                .anyMatch(i -> tokens.get(i).is("@") && !is(tokens, i - 1, "@") && !is(tokens, i + 1, "@"));
    }

    private static boolean is(List<Token> tokens, int index, String keyword) {
        return index >= 0 && index < tokens.size() && tokens.get(index).is(keyword);
    }

    private static Trial ofQuery(List<Token> tokens) {
        boolean varies = false;
        boolean ordered = false;
        boolean countsRows = false;
        int limitAt = -1;
        int depth = 0;
        for (int i = 0; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            String word = token.isName() ? token.value().toUpperCase(Locale.ROOT) : "";
            if ((UNSAFE.contains(word) && token.type() == Token.Type.WORD)
                    || (token.is("VALUE") && is(tokens, i + 1, "FOR"))) {
                return only(Method.PREPARE);
            }
            depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
            varies |= token.is("@")
                    || VARYING_WORDS.contains(word)
                    || (is(tokens, i + 1, "(")
                            && (VARYING_FUNCTIONS.contains(word)
                                    || (token.is("UNIX_TIMESTAMP") && is(tokens, i + 2, ")"))))
                    || (token.is("LIMIT") && depth > 0)
                    || token.is("FETCH");
            ordered |= depth == 0 && token.is("ORDER");
            countsRows |= token.is("SQL_CALC_FOUND_ROWS");
            limitAt = depth == 0 && token.is("LIMIT") ? token.start() : limitAt;
        }
        return new Trial(
                varies ? Method.RUN : Method.COMPARE,
                ordered,
                limitAt,
                tokens.get(tokens.size() - 1).end(),
                countsRows);
    }

    /** Whether the rows, or their order, may rest on how a server breaks ties. */
    boolean mayHaveTies() {
        return ordered || limitAt >= 0;
    }

    /** The statement with all its columns as further sort keys, so that only one result is right. */
    String withoutTies(String sql, int columns) {
        int at = limitAt >= 0 ? limitAt : end;
        return sql.substring(0, at)
                + IntStream.rangeClosed(1, columns)
                        .mapToObj(String::valueOf)
                        .collect(joining(", ", ordered ? ", " : " ORDER BY ", " "))
                + sql.substring(at);
    }
}
