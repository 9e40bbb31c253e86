package io.tidewire.core.sql;

import java.util.ArrayList;
import java.util.List;

/**
 * Splits SQL into tokens as the server does. Plain comments are skipped. The content of a versioned comment that the
 * server would execute is returned as ordinary tokens. Any text is accepted: an unclosed quote or comment extends to
 * the end of the text.
 */
public final class Lexer {
    private final CharSequence text;
    private final Syntax syntax;
    private int at;
    private boolean inVersionedComment;

    public Lexer(CharSequence text, Syntax syntax) {
        this.text = text;
        this.syntax = syntax;
    }

    /** Returns the next token. After the last token, every call returns a token of type END. */
    public Token next() {
        skipBlanks();
        int start = at;
        if (at >= text.length()) {
            return new Token(Token.Type.END, "", text.length(), text.length());
        }
        char first = text.charAt(at);
        if (first == '`' || (first == '"' && syntax.ansiQuotes())) {
            return quoted(Token.Type.QUOTED_NAME, false);
        }
        if (first == '\'' || first == '"') {
            return quoted(Token.Type.STRING, syntax.backslashEscapes());
        }
        if (!isWordPart(first)) {
            return new Token(Token.Type.SYMBOL, String.valueOf(first), start, ++at);
        }
        while (isWordPart(peek(0))) {
            at += syntax.isDoubleByteChar(peek(0), peek(1)) ? 2 : 1;
        }
        return new Token(Token.Type.WORD, text.subSequence(start, at).toString(), start, at);
    }

    /**
     * Skips the rest of a statement and its semicolon, without creating tokens.
     *
     * @return the offset at which the statement ends, before its semicolon
     */
    public int skipStatement() {
        for (skipBlanks(); at < text.length(); skipBlanks()) {
            char c = text.charAt(at);
            if (c == ';') {
                return at++;
            }
            if (c == '`' || c == '\'' || c == '"') {
                skipQuoted(c != '`' && !(c == '"' && syntax.ansiQuotes()) && syntax.backslashEscapes());
            } else {
                at += syntax.isDoubleByteChar(c, peek(1)) ? 2 : 1;
            }
        }
        return text.length();
    }

    /** Splits a multi-statement at its semicolons. */
    public static List<String> statements(String text, Syntax syntax) {
        List<String> statements = new ArrayList<>();
        Lexer lexer = new Lexer(text, syntax);
        for (int start = 0; start < text.length(); ) {
            int end = lexer.skipStatement();
            statements.add(text.substring(start, end));
            start = end + 1;
        }
        return statements;
    }

    /** A doubled quote needs no special case: it reads as the end of one string and the start of the next. */
    private void skipQuoted(boolean escapes) {
        char quote = text.charAt(at++);
        while (at < text.length() && text.charAt(at) != quote) {
            char c = text.charAt(at);
            at += syntax.isDoubleByteChar(c, peek(1)) || (escapes && c == '\\') ? 2 : 1;
        }
        at = Math.min(at + 1, text.length());
    }

    private Token quoted(Token.Type type, boolean escapes) {
        int start = at;
        char quote = text.charAt(at++);
        StringBuilder value = new StringBuilder();
        while (at < text.length()) {
            char c = text.charAt(at++);
            if (syntax.isDoubleByteChar(c, peek(0))) {
                value.append(c).append(text.charAt(at++));
            } else if (c == '\\' && escapes && at < text.length()) {
                appendEscaped(value, text.charAt(at++));
            } else if (c != quote) {
                value.append(c);
            } else if (peek(0) == quote) {
                value.append(text.charAt(at++));
            } else {
                break;
            }
        }
        return new Token(type, value.toString(), start, at);
    }

    private static void appendEscaped(StringBuilder value, char c) {
        if (c == '%' || c == '_') {
            value.append('\\');
        }
        int known = "0bnrtZ".indexOf(c);
        value.append(known < 0 ? c : "\0\b\n\r\t\032".charAt(known));
    }

    private void skipBlanks() {
        while (at < text.length()) {
            char c = text.charAt(at);
            if (c <= ' ') {
                at++;
            } else if (c == '#' || (c == '-' && peek(1) == '-' && peek(2) <= ' ')) {
                while (at < text.length() && text.charAt(at) != '\n') {
                    at++;
                }
            } else if (c == '/' && peek(1) == '*') {
                comment();
            } else if (inVersionedComment && c == '*' && peek(1) == '/') {
                at += 2;
                inVersionedComment = false;
            } else {
                return;
            }
        }
    }

    private void comment() {
        at += 2;
        boolean mariadbOnly = syntax.mariadb() && peek(0) == 'M' && peek(1) == '!';
        if (!mariadbOnly && peek(0) != '!') {
            skipComment(false);
            return;
        }
        at += mariadbOnly ? 2 : 1;
        int digits = 0;
        while (digits < 6 && peek(digits) >= '0' && peek(digits) <= '9') {
            digits++;
        }
        if (digits == 6 && !syntax.mariadb() && peek(6) > ' ') {
            digits = 5; // MySQL reads a sixth digit only before a blank
        }
        int version = 0;
        if (digits >= 5) {
            version = Integer.parseInt(text.subSequence(at, at + digits).toString());
            at += digits;
        }
        if (syntax.runs(version, mariadbOnly)) {
            inVersionedComment = true;
        } else {
            skipComment(true);
        }
    }

    /** A versioned comment that the server skips may contain one level of nested plain comments. */
    private void skipComment(boolean mayNest) {
        while (at < text.length() && !(peek(0) == '*' && peek(1) == '/')) {
            if (mayNest && peek(0) == '/' && peek(1) == '*') {
                at += 2;
                skipComment(false);
            } else {
                at++;
            }
        }
        at = Math.min(at + 2, text.length());
    }

    private char peek(int ahead) {
        return at + ahead < text.length() ? text.charAt(at + ahead) : '\0';
    }

    private static boolean isWordPart(char c) {
        return c >= 0x80 || c == '_' || c == '$' || Character.isLetterOrDigit(c);
    }
}
