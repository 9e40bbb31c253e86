package io.tidewire.replicator.mysql.client;

import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.schema.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An account's database-level privileges, from SHOW GRANTS. Probing them would write, and TiDB hides the lack of some. */
public final class Grants {
    /** TiDB 6.5 quotes no name. */
    private static final Pattern GRANT =
            Pattern.compile("GRANT (.+?) ON (`(?:[^`]|``)+`|[^`]+?)\\.\\* TO .*", Pattern.DOTALL);

    private static final int WITHOUT_GRANT_TABLES = 1290;

    private record Grant(Set<String> privileges, Pattern databases) {}

    private final List<Grant> grants = new ArrayList<>();
    private final Session session;

    public Grants(Session session) {
        this.session = session;
        try {
            session.query("SHOW GRANTS").forEach(row -> add(row.text(0)));
        } catch (ServerError e) {
            if (e.code() != WITHOUT_GRANT_TABLES) {
                throw e;
            }
            add("GRANT ALL PRIVILEGES ON *.* TO anyone");
        }
    }

    private void add(String line) {
        Matcher grant = GRANT.matcher(line);
        if (grant.matches()) {
            String name = grant.group(2);
            String like = name.startsWith("`")
                    ? new Tokens(name, Syntax.DEFAULT).next().value()
                    : name.equals("*") ? "%" : name;
            grants.add(new Grant(Set.copyOf(List.of(grant.group(1).split(", ?", -1))), pattern(like)));
        }
    }

    /** The databases that a name in a GRANT stands for. */
    public static Pattern pattern(String like) {
        String regex = Pattern.compile("\\\\*.", Pattern.DOTALL)
                .matcher(like)
                .results()
                .map(piece -> switch (piece.group()) {
                    case "%" -> ".*";
                    case "_" -> ".";
                    default -> Pattern.quote(piece.group().replaceFirst("^\\\\+(?=.)", ""));
                })
                .collect(joining());
        return Pattern.compile(regex, Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE);
    }

    public List<String> lacking(String database, List<String> needed) {
        return needed.stream()
                .filter(privilege -> grants.stream()
                        .noneMatch(grant -> grant.databases().matcher(database).matches()
                                && (grant.privileges().contains(privilege)
                                        || grant.privileges().contains("ALL PRIVILEGES"))))
                .toList();
    }

    /** The session's account, as a GRANT names it. */
    public String account() {
        String current = session.row("SELECT CURRENT_USER()").text(0);
        int at = current.lastIndexOf('@');
        return Sql.text(current.substring(0, at)) + "@" + Sql.text(current.substring(at + 1));
    }

    /** Whether the account has the privilege that {@link Flavor#writerPrivilege} names. */
    public boolean isExemptWriter() {
        return session.flavor()
                .writerPrivilege()
                .filter(privilege ->
                        grants.stream().anyMatch(grant -> grant.privileges().contains(privilege)))
                .isPresent();
    }

    public boolean hasGlobally(String privilege) {
        return lacking("", List.of(privilege)).isEmpty(); // Only a grant on all databases matches the empty name.
    }
}
