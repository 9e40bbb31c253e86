package io.tidewire.proxy.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.core.sql.Lexer;
import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.proxy.wire.ErrPacket;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Statements and error messages without their values, so that they can be stored and shown. */
public final class SqlShape {
    private static final Pattern NUMBER = Pattern.compile("(?i)\\d+(e\\d*)?|0x\\p{XDigit}+|0b[01]+");
    private static final Pattern QUOTED = Pattern.compile("(?s)['\"`].*");
    private static final Pattern QUOTED_NAME = Pattern.compile("'([\\w$. ]*)'");
    private static final Set<String> CLAUSES =
            Set.of("field list", "where clause", "order clause", "having clause", "on clause", "group statement");
    private static final Set<String> BEFORE_OPERAND = Set.of("(", ",", "=", "<", ">");
    private static final Set<String> BEFORE_GROUP = Set.of(
            "IN", "VALUES", "AND", "OR", "NOT", "SELECT", "FROM", "JOIN", "ON", "WHERE", "AS", "EXISTS", "UNION");
    private static final int LONGEST_REPEAT = 64;
    private static final int MOST_MASKED = 1_000;

    private SqlShape() {}

    /** The statement with ? for each value, with one item of each list of equal items, and without comments. */
    public static String of(CharSequence sql, Syntax syntax) {
        List<String> parts = new ArrayList<>();
        Lexer lexer = new Lexer(sql, syntax);
        for (Token token = lexer.next(); token.type() != Token.Type.END; token = lexer.next()) {
            boolean value = token.type() == Token.Type.STRING
                    || token.is("?")
                    || (token.type() == Token.Type.WORD && isNumber(token.value()));
            if (token.type() == Token.Type.STRING
                    && last(parts, 1).matches("(?i)NAMES|COLLATE")
                    && token.value().matches("\\w+_\\w+|[a-z]+\\d\\w*")
                    && last(parts, parts.size()).equalsIgnoreCase("SET")) {
                parts.add(token.value()); // a character set or a collation
            } else if (value || (token.is("NULL") && BEFORE_OPERAND.contains(last(parts, 1)))) {
                addValue(parts);
            } else if (!token.is(";")) {
                parts.add(token.type() == Token.Type.QUOTED_NAME ? "`" + token.value() + "`" : token.value());
            }
            foldList(parts);
        }
        StringBuilder text = new StringBuilder();
        String previous = "(";
        for (String part : parts) {
            boolean joined = "(.@".contains(previous)
                    || ").,".contains(part)
                    || ("<>!:".contains(previous) && "=>".contains(part))
                    || (part.equals("(")
                            && Character.isLetter(previous.charAt(0))
                            && !BEFORE_GROUP.contains(previous.toUpperCase(Locale.ROOT)));
            text.append(joined ? "" : " ").append(part);
            previous = part;
        }
        return new String(text.toString().getBytes(ISO_8859_1), UTF_8);
    }

    private static boolean isNumber(String word) {
        return Character.isDigit(word.charAt(0)) && NUMBER.matcher(word).matches();
    }

    private static String last(List<String> parts, int back) {
        return parts.size() < back ? "" : parts.get(parts.size() - back);
    }

    /** A fraction and a sign are tokens of their own. */
    private static void addValue(List<String> parts) {
        if (last(parts, 1).equals(".") && last(parts, 2).equals("?")) {
            parts.remove(parts.size() - 1);
            return;
        }
        if (last(parts, 1).equals("-") && BEFORE_OPERAND.contains(last(parts, 2))) {
            parts.remove(parts.size() - 1);
        }
        parts.add("?");
    }

    /** Removes the last item of a list if it equals the one before, as in IN (?, ?) and VALUES (?), (?). */
    private static void foldList(List<String> parts) {
        int size = parts.size();
        int longest = last(parts, 1).equals("?") ? 1 : last(parts, 1).equals(")") ? LONGEST_REPEAT : 0;
        for (int length = 1; length <= longest && 2 * length < size; length++) {
            if (parts.get(size - length - 1).equals(",")
                    && parts.get(size - length).equals(longest == 1 ? "?" : "(")
                    && parts.subList(size - length, size)
                            .equals(parts.subList(size - 2 * length - 1, size - length - 1))) {
                parts.subList(size - length - 1, size).clear();
                return;
            }
        }
    }

    /**
     * An ERR packet as text. Numbers and the statement's strings are masked. Servers quote values without escaping them, so the message ends at its first quote that
     * does not hold names from the statement's shape.
     */
    public static String error(byte[] error, String sql) {
        String message = ErrPacket.messageOf(error);
        for (Token token : new Tokens(sql, Syntax.DEFAULT)
                .toList().stream()
                        .filter(one ->
                                one.type() == Token.Type.STRING && !one.value().isBlank())
                        .limit(MOST_MASKED)
                        .toList()) {
            message = message.replaceAll("(?<![\\w'])" + Pattern.quote(token.value()) + "(?![\\w'])", "?");
        }
        Set<String> words = Set.copyOf(
                List.of(of(sql, Syntax.DEFAULT).toLowerCase(Locale.ROOT).split("[^\\w$]+", -1)));
        StringBuilder kept = new StringBuilder();
        int at = 0;
        for (Matcher quoted = QUOTED.matcher(message); at < message.length(); ) {
            int start = quoted.find(at) ? quoted.start() : message.length();
            Matcher name = QUOTED_NAME.matcher(message).region(start, message.length());
            kept.append(message.substring(at, start).replaceAll("(?<!\\w)\\d[\\w.]*", "?"));
            if (start < message.length() && Character.isLetter(message.charAt(Math.max(0, start - 1)))) {
                kept.append('\''); // as in "doesn't"
                at = start + 1;
            } else if (name.lookingAt()
                    && (CLAUSES.contains(name.group(1))
                            || words.contains(
                                    name.group(1).replaceFirst(".*\\.", "").toLowerCase(Locale.ROOT)))) {
                kept.append('\'')
                        .append(name.group(1).replaceFirst(".*\\.", ""))
                        .append('\'');
                at = name.end();
            } else {
                kept.append(start < message.length() ? "..." : "");
                break;
            }
        }
        return "error " + ErrPacket.codeOf(error) + ": "
                + new String(kept.toString().strip().getBytes(ISO_8859_1), UTF_8);
    }
}
