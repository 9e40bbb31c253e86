package io.tidewire.replicator.model.schema;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;

/** Compares pieces of SQL that different kinds of server have printed. */
public final class Expression {
    private static final Map<String, String> SYNONYMS = Map.ofEntries(
            Map.entry("current_timestamp", "now"),
            Map.entry("current_date", "curdate"),
            Map.entry("current_time", "curtime"),
            Map.entry("ucase", "upper"),
            Map.entry("lcase", "lower"),
            Map.entry("substring", "substr"),
            Map.entry("octet_length", "length"),
            Map.entry("mod", "%"),
            Map.entry("true", "1"),
            Map.entry("false", "0"));

    private Expression() {}

    /** Whether two texts have the same words, whatever their quotes, letter case, introducers and enclosing parentheses. */
    public static boolean alike(String one, String other) {
        return words(one).equals(words(other));
    }

    public static String fingerprint(String onSource, String onTarget) {
        return UUID.nameUUIDFromBytes((onSource + "\0" + onTarget).getBytes(ISO_8859_1))
                .toString();
    }

    /** The words of a text, with one char for each byte. Parentheses count only where they decide the order of operators. */
    public static List<String> words(String sql) {
        List<String> words = new ArrayList<>();
        add(new Tokens(sql, Syntax.DEFAULT), words);
        return words;
    }

    private static void add(Tokens in, List<String> words) {
        while (!in.atEnd()) {
            if (in.accept("STORAGE", "ENGINE", "=") || in.accept("ENGINE", "=") || in.acceptCharset()) {
                in.next();
            } else if (StringLiteral.seesIntroducer(in) || in.sees("AS") || in.sees("ASC")) {
                in.next();
            } else if (in.sees("(")) {
                addGroup(in, words);
            } else if (in.accept("!", "=") || in.accept("<", ">")) {
                words.add("<>");
            } else {
                Token token = in.next();
                String word = token.value().toLowerCase(Locale.ROOT);
                words.add(
                        token.type() == Token.Type.STRING
                                ? "'" + token.value()
                                : token.type() == Token.Type.WORD ? SYNONYMS.getOrDefault(word, word) : word);
            }
        }
    }

    private static void addGroup(Tokens in, List<String> words) {
        Token before = in.peek(-1);
        Tokens inside = in.group();
        int weakest = weakestOperator(inside.copy());
        boolean matters = weakest < precedence(in.peek())
                || weakest < precedence(before)
                || (weakest == precedence(before) && !before.is("AND", "OR"));
        words.addAll(matters ? List.of("(") : List.of());
        add(inside, words);
        words.addAll(matters ? List.of(")") : List.of());
    }

    private static int weakestOperator(Tokens in) {
        int weakest = Integer.MAX_VALUE;
        for (; !in.atEnd(); in.skip()) {
            int rank = precedence(in.peek());
            weakest = rank > 0 ? Math.min(weakest, rank) : weakest;
        }
        return weakest;
    }

    /** How tightly an operator binds, and 0 for any other token. */
    private static int precedence(Token token) {
        return switch (token.keyword()) {
            case "OR" -> 1;
            case "AND" -> 2;
            case "=", "<", ">", "!", "IS", "LIKE" -> 3;
            case "+", "-" -> 4;
            case "*", "/", "%", "DIV", "MOD" -> 5;
            default -> 0;
        };
    }
}
