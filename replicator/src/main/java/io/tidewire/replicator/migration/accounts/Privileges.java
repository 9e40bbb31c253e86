package io.tidewire.replicator.migration.accounts;

import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Grants;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;

/** What SHOW GRANTS says of one account, as statements for TiDB. */
final class Privileges {
    private static final Set<String> ON_TIDB = Set.of(
            "ALL PRIVILEGES",
            "SELECT",
            "INSERT",
            "UPDATE",
            "DELETE",
            "CREATE",
            "DROP",
            "ALTER",
            "INDEX",
            "REFERENCES",
            "CREATE VIEW",
            "SHOW VIEW",
            "CREATE TEMPORARY TABLES",
            "LOCK TABLES",
            "EXECUTE",
            "CREATE ROUTINE",
            "ALTER ROUTINE",
            "EVENT",
            "TRIGGER",
            "RELOAD",
            "SHUTDOWN",
            "PROCESS",
            "FILE",
            "SHOW DATABASES",
            "SUPER",
            "REPLICATION SLAVE",
            "REPLICATION CLIENT",
            "CREATE USER",
            "CREATE TABLESPACE",
            "CREATE ROLE",
            "DROP ROLE",
            "BACKUP_ADMIN",
            "CONNECTION_ADMIN",
            "ROLE_ADMIN",
            "SYSTEM_USER",
            "SYSTEM_VARIABLES_ADMIN",
            "RESOURCE_GROUP_ADMIN",
            "RESOURCE_GROUP_USER");
    private static final Set<String> ON_ROWS = Set.of("ALL PRIVILEGES", "SELECT", "INSERT", "UPDATE", "DELETE");

    final List<String> statements = new ArrayList<>();
    /** A sentence for each thing that is not carried over. */
    final List<String> omissions = new ArrayList<>();
    /** The roles that the account has, by their names on the target. */
    final List<String> roles = new ArrayList<>();
    /** Whether it has a privilege on the selected databases, or on the rows of all. */
    boolean reachesSelection;

    private final Account account;
    private final Router router;
    private final List<String> databases;
    private final Set<String> revoked = new HashSet<>();

    /** {@code databases} are the selected ones. */
    Privileges(Account account, List<String> lines, Router router, List<String> databases) {
        this.account = account;
        this.router = router;
        this.databases = databases;
        for (String line : lines) {
            Tokens in = new Tokens(line, Syntax.DEFAULT);
            if (in.accept("REVOKE")) {
                revoked.addAll(privileges(in));
                omissions.add(
                        "TiDB has no partial revokes, so no database gets by a global grant what this takes back: "
                                + line);
            }
        }
        lines.forEach(this::read);
    }

    private void read(String line) {
        Tokens in = new Tokens(line, Syntax.DEFAULT);
        if (in.accept("SET", "DEFAULT", "ROLE")) {
            return;
        }
        Tokens grantee = in.copy();
        // MariaDB lists the grants of a role's own roles too.
        if (!in.accept("GRANT") || !grantee.seek("TO") || !name(grantee).equals(account.onTarget())) {
            return;
        }
        if (in.has("ON")) {
            readPrivileges(in, line);
            return;
        }
        do {
            roles.add(name(in));
        } while (in.accept(","));
        if (in.has("WITH", "ADMIN")) {
            omissions.add("TiDB has no WITH ADMIN OPTION for roles.");
        }
    }

    private static String name(Tokens in) {
        return Sql.name(in.next().value()) + "@"
                + Sql.name(in.accept("@") ? in.next().value() : "%");
    }

    /** Steps over the list of privileges and its ON. A privilege on some columns ends in their list. */
    private static List<String> privileges(Tokens in) {
        List<String> found = new ArrayList<>();
        do {
            StringJoiner words = new StringJoiner(" ");
            while (!in.atEnd() && !in.peek().is(",", "ON")) {
                words.add(
                        in.sees("(")
                                ? in.group().items().stream()
                                        .map(column -> Sql.name(column.peek().value()))
                                        .collect(joining(", ", "(", ")"))
                                : in.next().keyword());
            }
            found.add(words.toString().replace("BINLOG MONITOR", "REPLICATION CLIENT"));
        } while (in.next().is(","));
        return found;
    }

    private void readPrivileges(Tokens in, String line) {
        List<String> privileges = privileges(in);
        privileges.remove("USAGE");
        if (privileges.contains("PROXY") || !in.peek(1).is(".")) {
            omissions.add("TiDB has no proxy users or routines: " + line.substring(0, line.lastIndexOf(" TO ")));
            return;
        }
        Token database = in.next();
        in.next();
        Token table = in.next();
        Optional<String> scope = scope(database, table);
        boolean grantOption = in.has("GRANT", "OPTION");
        if (scope.isEmpty()) {
            return;
        }
        reachesSelection |= !database.is("*") || privileges.stream().anyMatch(ON_ROWS::contains);
        privileges.removeIf(privilege -> database.is("*") && revoked.contains(privilege));
        List<String> lacking = privileges.stream()
                .filter(privilege -> !ON_TIDB.contains(privilege))
                .toList();
        if (!lacking.isEmpty()) {
            omissions.add("Left out on " + scope.get() + ", as TiDB lacks them"
                    + (lacking.stream().anyMatch(privilege -> privilege.contains("("))
                            ? " or, for columns, may not enforce them (use a view)"
                            : "")
                    + ": " + String.join(", ", lacking));
        }
        privileges.removeAll(lacking);
        if (!privileges.isEmpty() || grantOption) {
            statements.add("GRANT " + (privileges.isEmpty() ? "USAGE" : String.join(", ", privileges)) + " ON "
                    + scope.get() + " TO " + account.onTarget() + (grantOption ? " WITH GRANT OPTION" : "") + ";");
        }
    }

    /** What a grant is on, under the target's names. Empty if that is outside the selection. */
    private Optional<String> scope(Token database, Token table) {
        if (database.is("*")) {
            return Optional.of("*.*");
        }
        if (!table.is("*")) {
            TableName name = new TableName(database.value(), table.value());
            router.mergedTableOf(name)
                    .ifPresent(merged -> omitShards(name.quoted(), "the merged table " + merged.quoted()));
            return Optional.of(name)
                    .filter(any -> router.selection().has(router.normal(name))
                            && router.mergedTableOf(name).isEmpty())
                    .map(any -> router.onTarget(name).quoted());
        }
        // The name of a database is a LIKE pattern here.
        List<String> matched = databases.stream()
                .filter(Grants.pattern(database.value()).asMatchPredicate())
                .toList();
        if (matched.stream().anyMatch(name -> router.rules().merges().hasShardsIn(router.normal(name)))) {
            omitShards("the shards in " + Sql.name(database.value()), "a merged table");
        }
        boolean renamed =
                matched.size() == 1 && !router.onTarget(matched.get(0)).equalsIgnoreCase(matched.get(0));
        if (matched.size() > 1
                && matched.stream().anyMatch(name -> !router.onTarget(name).equalsIgnoreCase(name))) {
            omissions.add("The grants on " + Sql.name(database.value())
                    + ".* keep that pattern, although some of its databases are renamed.");
        }
        return matched.stream()
                .findFirst()
                .map(first -> Sql.name(renamed ? router.onTarget(first).replaceAll("[_%]", "\\\\$0") : database.value())
                        + ".*");
    }

    private void omitShards(String shards, String merged) {
        reachesSelection = true;
        omissions.add(
                "The grants on " + shards + ", as the same on " + merged + " would reach the other shards' rows too.");
    }
}
