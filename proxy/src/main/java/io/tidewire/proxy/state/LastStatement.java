package io.tidewire.proxy.state;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import java.util.Optional;
import java.util.regex.Pattern;

/** What ROW_COUNT() and FOUND_ROWS() gave when a session moved. No server lets them be set. */
public record LastStatement(long rowCount, long foundRows) {
    private static final int LONGEST_QUESTION = 200;
    private static final Pattern QUESTION = Pattern.compile(
            "(?i)\\s*(SHOW\\s+(COUNT\\(\\*\\)\\s+)?(WARNINGS|ERRORS)(\\s+LIMIT[\\d\\s,]+)?"
                    + "|SELECT\\s+((FOUND_ROWS|ROW_COUNT)\\s*\\(\\s*\\)|@@(SESSION\\.)?(warning|error)_count)(\\s+AS\\s+`?\\w+`?)?)[\\s;]*");

    /** Whether a statement only asks about the one before it, and so belongs on that one's server. */
    public static boolean isAskedBy(CharSequence sql) {
        return sql.length() <= LONGEST_QUESTION && QUESTION.matcher(sql).matches();
    }

    /** The first statement after the move with the values in place of the calls. Empty if it has no such call. */
    public Optional<String> substituteIn(String sql, Syntax syntax) {
        StringBuilder text = new StringBuilder();
        int copied = 0;
        for (Tokens in = new Tokens(sql, syntax); !in.atEnd() && !in.sees(";"); ) {
            Token before = in.peek(-1);
            Token word = in.next();
            if (word.is("ROW_COUNT", "FOUND_ROWS") && !before.is(".") && in.accept("(", ")")) {
                boolean namesColumn = before.is("SELECT") && (in.atEnd() || in.sees(";"));
                text.append(sql, copied, word.start())
                        .append('(')
                        .append(word.is("ROW_COUNT") ? rowCount : foundRows)
                        .append(')');
                text.append(namesColumn ? " AS `" + word.value() + "()`" : "");
                copied = in.peek(-1).end();
            }
        }
        return copied == 0 ? Optional.empty() : Optional.of(text + sql.substring(copied));
    }
}
