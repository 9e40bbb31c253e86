package io.tidewire.replicator.ddl;

import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.source.SourceStatement;
import java.util.HashMap;
import java.util.Map;

/** Changes to single tokens of a statement. The result has no comments, and versioned ones are opened or gone. */
final class Edits {
    private final SourceStatement statement;
    private final Map<Integer, String> replaced = new HashMap<>();

    Edits(SourceStatement statement) {
        this.statement = statement;
    }

    /** The text is ASCII. */
    void replace(Token token, String text) {
        replaced.put(token.start(), text);
    }

    void append(Token token, String text) {
        replace(token, textOf(token) + " " + text);
    }

    /** Removes so many of the tokens that a cursor has just passed. */
    void removeLast(Tokens cursor, int count) {
        for (int back = 1; back <= count; back++) {
            replace(cursor.peek(-back), "");
        }
    }

    private String textOf(Token token) {
        return replaced.getOrDefault(token.start(), statement.text().substring(token.start(), token.end()));
    }

    /** The edited statement, one char for each byte. */
    String render() {
        StringBuilder out = new StringBuilder();
        int end = -1;
        for (Tokens in = statement.classified().tokens(); !in.atEnd() && !in.sees(";"); ) {
            Token token = in.next();
            String gap = end < 0 ? "" : statement.text().substring(end, token.start());
            out.append(gap.isBlank() ? gap : " ").append(textOf(token));
            end = token.end();
        }
        return out.toString();
    }
}
