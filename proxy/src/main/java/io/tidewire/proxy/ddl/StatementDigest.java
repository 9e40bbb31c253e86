package io.tidewire.proxy.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.Lexer;
import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Hashes a statement so that a retry has the same hash, although a tracing library has given it another comment. */
final class StatementDigest {
    /** A comment that starts with this makes a statement distinct on purpose. The replicator's DDL have one. */
    private static final String MARKER = "/* tidewire ";

    /** Comments that some server executes or takes as a hint, and markers. */
    private static final Pattern MEANINGFUL =
            Pattern.compile("/\\*(?:[MT]?!|\\+| tidewire ).*?(?:\\*/|\\z)", Pattern.DOTALL);

    private StatementDigest() {}

    /**
     * Leaves out plain comments, the amount of whitespace between tokens, and trailing semicolons.
     *
     * @param keepsInnerText whether the server may store the text between the first and the last token, as in a routine's body or a
     *     view's column names
     */
    static String of(CharSequence text, Syntax syntax, boolean keepsInnerText) {
        StringBuilder canonical = new StringBuilder();
        Lexer lexer = new Lexer(text, syntax);
        int beforeSemicolons = 0;
        int end = 0;
        for (Token token = lexer.next(); token.type() != Token.Type.END; token = lexer.next()) {
            CharSequence gap = text.subSequence(end, token.start());
            String comments = meaningful(gap);
            if (end > 0 && !gap.isEmpty()) {
                canonical.append(keepsInnerText && !token.is(";") ? gap : " ");
            }
            canonical.append(comments);
            beforeSemicolons = comments.isEmpty() ? beforeSemicolons : canonical.length();
            canonical.append(text, token.start(), token.end());
            beforeSemicolons = token.is(";") ? beforeSemicolons : canonical.length();
            end = token.end();
        }
        canonical.setLength(beforeSemicolons);
        String last = meaningful(text.subSequence(end, text.length()));
        return hash(last.isEmpty() ? canonical.toString() : canonical + " " + last);
    }

    static boolean isMarked(CharSequence text) {
        return text.length() > MARKER.length() && MARKER.contentEquals(text.subSequence(0, MARKER.length()));
    }

    private static String meaningful(CharSequence gap) {
        return gap.length() < 3
                ? ""
                : MEANINGFUL.matcher(gap).results().map(MatchResult::group).collect(joining());
    }

    static String hash(String bytes) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes.getBytes(ISO_8859_1)));
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JVM has it", e);
        }
    }
}
