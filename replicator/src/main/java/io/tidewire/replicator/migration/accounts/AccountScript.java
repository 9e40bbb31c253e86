package io.tidewire.replicator.migration.accounts;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Writes the SQL that makes the applications' accounts, roles and grants on TiDB. What it cannot carry over becomes a comment. */
public final class AccountScript {
    private static final Pattern LIMIT = Pattern.compile(" ?MAX_\\w+ [-\\d.]+");

    private final Session source;
    private final Map<String, Account> accounts = new LinkedHashMap<>();
    private final Map<String, Privileges> privileges = new HashMap<>();
    private final List<String> lines = new ArrayList<>();
    private int omissions;

    private AccountScript(Session source, Router router) {
        this.source = source;
        List<String> databases = new Catalog(source)
                .selectedDatabases(router).stream().map(Database::name).toList();
        for (Account account : Account.all(source)) {
            List<String> grants = source.query("SHOW GRANTS FOR " + account.onSource()).stream()
                    .map(row -> row.text(0))
                    .toList();
            accounts.put(account.onTarget(), account);
            privileges.put(account.onTarget(), new Privileges(account, grants, router, databases));
        }
    }

    /** The script, line by line. It has password hashes. */
    public static List<String> of(ServerUrl url, Selection selection, Rules rules) {
        try (Session source = SourceServer.connect(url)) {
            return new AccountScript(
                            source, new Router(selection, rules, source.flavor().foldsCase()))
                    .write();
        }
    }

    private List<String> write() {
        String own = source.row("SELECT CURRENT_USER()").text(0);
        Set<String> wanted = new HashSet<>();
        List<String> skipped = new ArrayList<>();
        accounts.forEach((name, account) -> {
            Set<String> withRoles = withRoles(name);
            if (withRoles.stream().anyMatch(one -> privilegesOf(one).reachesSelection)) {
                if (account.isBuiltIn() || own.equals(account.user() + "@" + account.host())) {
                    skipped.add(name);
                } else {
                    withRoles.stream()
                            .filter(one -> !requireNonNull(accounts.get(one)).isBuiltIn())
                            .forEach(wanted::add);
                }
            }
        });
        if (!skipped.isEmpty()) {
            comment("Not included, as the server's own, anonymous, or running this command: "
                    + String.join(", ", skipped));
        }
        List<Account> chosen = accounts.values().stream()
                .filter(account -> wanted.contains(account.onTarget()))
                .toList();
        chosen.stream()
                .filter(Account::isRole)
                .forEach(role -> lines.add("CREATE ROLE IF NOT EXISTS " + role.onTarget() + ";"));
        chosen.stream().filter(account -> !account.isRole()).forEach(this::create);
        chosen.forEach(account -> grant(account, wanted));
        comment("Accounts and roles: " + chosen.size() + ". Comments marked NOT CARRIED: " + omissions + ".");
        return lines;
    }

    private Privileges privilegesOf(String name) {
        return requireNonNull(privileges.get(name));
    }

    private Set<String> withRoles(String name) {
        Set<String> found = new HashSet<>(List.of(name));
        for (Deque<String> next = new ArrayDeque<>(found); !next.isEmpty(); ) {
            privilegesOf(next.remove()).roles.stream()
                    .filter(accounts::containsKey)
                    .filter(found::add)
                    .forEach(next::add);
        }
        return found;
    }

    private void create(Account account) {
        String hash = new String(account.hash(), ISO_8859_1);
        boolean nativeHash =
                account.plugin().matches("mysql_native_password|") && hash.matches("(\\*\\p{XDigit}{40})?");
        boolean sha2 = account.plugin().equals("caching_sha2_password");
        String login = "";
        if (nativeHash || sha2) {
            login = " IDENTIFIED WITH " + (sha2 ? "caching_sha2_password" : "mysql_native_password")
                    + (hash.isEmpty()
                            ? ""
                            : " AS " + (sha2 ? "0x" + HexFormat.of().formatHex(account.hash()) : Sql.text(hash)));
            if (sha2 && !hash.isEmpty()) {
                comment(account.onTarget()
                        + " has caching_sha2_password, with which TiDB takes a login only over TLS.");
            }
        } else {
            omit(
                    account,
                    "TiDB cannot take its " + account.plugin()
                            + " login, so it is locked. Run ALTER USER ... IDENTIFIED BY ... ACCOUNT UNLOCK.");
        }
        List<String> limits = LIMIT.matcher(account.options())
                .results()
                .map(limit -> limit.group().strip())
                .toList();
        if (!limits.isEmpty()) {
            omit(account, "its limits, which few releases of TiDB enforce: " + String.join(", ", limits));
        }
        String tls = LIMIT.matcher(account.options())
                .replaceAll("")
                .replaceFirst("\\s*WITH\\s*$", "")
                .replace("REQUIRE NONE", "");
        lines.add("CREATE USER IF NOT EXISTS " + account.onTarget() + login + (tls.isBlank() ? "" : " " + tls.strip())
                + (account.expired() ? " PASSWORD EXPIRE" : "")
                + (account.locked() || login.isEmpty() ? " ACCOUNT LOCK" : "") + ";");
    }

    private void grant(Account account, Set<String> created) {
        Privileges granted = privilegesOf(account.onTarget());
        granted.omissions.forEach(sentence -> omit(account, sentence));
        lines.addAll(granted.statements);
        List<String> roles = granted.roles.stream().filter(created::contains).toList();
        roles.forEach(role -> lines.add("GRANT " + role + " TO " + account.onTarget() + ";"));
        List<String> active = account.isRole() || roles.isEmpty() ? List.of() : defaultRoles(account, roles);
        if (!active.isEmpty()) {
            lines.add("SET DEFAULT ROLE " + String.join(", ", active) + " TO " + account.onTarget() + ";");
        }
    }

    private List<String> defaultRoles(Account account, List<String> roles) {
        return source.variable("activate_all_roles_on_login").equals("ON")
                ? roles
                : source.query(source.flavor().defaultRolesQuery(), account.user(), account.host()).stream()
                        .map(row -> Sql.name(row.text(0)) + "@" + Sql.name(row.text(1)))
                        .filter(roles::contains)
                        .toList();
    }

    private void omit(Account account, String sentence) {
        omissions++;
        comment("NOT CARRIED for " + account.onTarget() + ": " + sentence);
    }

    /** A line break in a name would end the comment. */
    private void comment(String text) {
        lines.add("-- " + text.replaceAll("\\R|\\p{Cntrl}", " "));
    }
}
