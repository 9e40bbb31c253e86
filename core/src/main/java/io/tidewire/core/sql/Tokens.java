package io.tidewire.core.sql;

import java.util.ArrayList;
import java.util.List;

/**
 * A cursor over a range of a statement's tokens. Tokens are read on demand, so looking at the start of a huge statement
 * is cheap. Not thread-safe.
 */
public final class Tokens {
    private final Lexer lexer;
    private final List<Token> read;
    private final int limit;
    private int at;

    public Tokens(CharSequence text, Syntax syntax) {
        this(new Lexer(text, syntax), new ArrayList<>(), 0, Integer.MAX_VALUE);
    }

    private Tokens(Lexer lexer, List<Token> read, int at, int limit) {
        this.lexer = lexer;
        this.read = read;
        this.at = at;
        this.limit = limit;
    }

    /** Returns an independent cursor at the same position. */
    public Tokens copy() {
        return new Tokens(lexer, read, at, limit);
    }

    public Token peek() {
        return peek(0);
    }

    /** Returns the token {@code ahead} positions forward, or back if negative. Outside the range, its type is END. */
    public Token peek(int ahead) {
        int index = at + ahead;
        while (index >= read.size() && index < limit) {
            Token token = lexer.next();
            if (token.type() == Token.Type.END) {
                return token;
            }
            read.add(token);
        }
        return index >= 0 && index < limit ? read.get(index) : new Token(Token.Type.END, "", 0, 0);
    }

    public boolean atEnd() {
        return peek().type() == Token.Type.END;
    }

    public Token next() {
        Token token = peek();
        if (token.type() != Token.Type.END) {
            at++;
        }
        return token;
    }

    /** Whether these keywords come next, in this order. */
    public boolean sees(String... keywords) {
        for (int i = 0; i < keywords.length; i++) {
            if (!peek(i).is(keywords[i])) {
                return false;
            }
        }
        return true;
    }

    /** Skips these keywords if they come next, in this order, and returns whether they did. */
    public boolean accept(String... keywords) {
        boolean seen = sees(keywords);
        if (seen) {
            at += keywords.length;
        }
        return seen;
    }

    /** Skips tokens for as long as each is one of the given keywords. */
    public void skipAny(String... keywords) {
        while (peek().is(keywords)) {
            at++;
        }
    }

    /** Skips CHARACTER SET in any of its spellings, and returns whether it was there. */
    public boolean acceptCharset() {
        return accept("CHARACTER", "SET") || accept("CHAR", "SET") || accept("CHARSET");
    }

    /** Skips IF EXISTS or IF NOT EXISTS, and returns whether either was there. */
    public boolean acceptCondition() {
        return accept("IF", "EXISTS") || accept("IF", "NOT", "EXISTS");
    }

    /** Skips one token, or a whole parenthesized group if the token is an opening parenthesis. */
    public void skip() {
        int depth = 0;
        do {
            Token token = next();
            depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
        } while (depth > 0 && !atEnd());
    }

    /**
     * Moves past the next occurrence of these keywords outside parentheses. If none, moves to the end and returns
     * false.
     */
    public boolean seek(String... keywords) {
        while (!atEnd()) {
            if (accept(keywords)) {
                return true;
            }
            skip();
        }
        return false;
    }

    /** Whether these keywords occur anywhere ahead, outside parentheses. Does not move the cursor. */
    public boolean has(String... keywords) {
        return copy().seek(keywords);
    }

    /** Skips the parenthesized group that starts here, and returns a cursor over its content. */
    public Tokens group() {
        int inside = at + 1;
        skip();
        return new Tokens(lexer, read, inside, peek(-1).is(")") ? at - 1 : at);
    }

    /** A cursor over what comes before the next such keyword outside parentheses. Does not move this cursor. */
    public Tokens until(String keyword) {
        Tokens rest = copy();
        return new Tokens(lexer, read, at, rest.seek(keyword) ? rest.at - 1 : rest.at);
    }

    /** Splits the remaining tokens at the commas outside parentheses. Does not move the cursor. */
    public List<Tokens> items() {
        List<Tokens> items = new ArrayList<>();
        Tokens rest = copy();
        while (!rest.atEnd()) {
            int start = rest.at;
            items.add(new Tokens(lexer, read, start, rest.seek(",") ? rest.at - 1 : rest.at));
        }
        return items;
    }

    /** Returns all remaining tokens. Does not move the cursor. */
    public List<Token> toList() {
        List<Token> tokens = new ArrayList<>();
        for (Tokens rest = copy(); !rest.atEnd(); ) {
            tokens.add(rest.next());
        }
        return tokens;
    }

    /** Reads a name that may be qualified with a database. */
    public ObjectName objectName() {
        int start = peek().start();
        accept(".");
        Token first = next();
        boolean qualified = accept(".");
        Token last = qualified ? next() : first;
        return new ObjectName(qualified ? first.value() : null, last.value(), start, last.end());
    }
}
