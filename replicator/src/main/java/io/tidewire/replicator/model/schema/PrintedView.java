package io.tidewire.replicator.model.schema;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A view as SHOW CREATE VIEW prints it, with one char for each byte.
 *
 * @param definer the user and the host, or a role
 * @param invoker whether it has SQL SECURITY INVOKER
 * @param body the query, without a CHECK OPTION
 */
public record PrintedView(List<String> definer, boolean invoker, String body, boolean checksRows) {
    private static final Pattern CHECK_OPTION = Pattern.compile("(?i)\\s+WITH (CASCADED|LOCAL) CHECK OPTION$");

    public static PrintedView parse(String sql) {
        Tokens in = new Tokens(sql, Syntax.DEFAULT);
        List<String> definer = new ArrayList<>();
        if (in.seek("DEFINER", "=")) {
            do {
                definer.add(Table.decode(in.next().value()));
            } while (in.accept("@"));
        }
        boolean invoker = in.accept("SQL", "SECURITY", "INVOKER");
        in.seek("AS");
        Matcher body = CHECK_OPTION.matcher(sql.substring(in.peek().start()));
        boolean checksRows = body.find();
        return new PrintedView(definer, invoker, body.replaceFirst(""), checksRows);
    }

    /** The server quotes the name of a stored function, and not that of its own. */
    public boolean callsStoredFunction() {
        List<Token> tokens = new Tokens(body, Syntax.DEFAULT).toList();
        return IntStream.range(1, tokens.size())
                .anyMatch(i -> tokens.get(i).is("(")
                        && tokens.get(i - 1).type() == Token.Type.QUOTED_NAME
                        && tokens.get(i - 1).end() == tokens.get(i).start()
                        && !(i > 1 && tokens.get(i - 2).is("WITH", "RECURSIVE")));
    }
}
