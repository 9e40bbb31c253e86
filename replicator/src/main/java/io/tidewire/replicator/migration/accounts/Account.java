package io.tidewire.replicator.migration.accounts;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.SqlEditor;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.mysql.client.Session;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * An account or a role of the source.
 *
 * @param host empty for a role of MariaDB
 * @param hash what the plugin stores of the password
 * @param options its REQUIRE and WITH clauses, as the source prints them
 */
record Account(
        String user,
        String host,
        boolean isRole,
        String plugin,
        byte[] hash,
        boolean locked,
        boolean expired,
        String options) {
    /** The accounts with which a server is installed or managed. The target has its own. */
    private static final Pattern BUILT_IN = Pattern.compile(
            "root|mysql|(mysql|mariadb)\\.\\w+|debian-sys-maint|rds(admin|repladmin|_superuser_role)|cloudsql\\w+|PUBLIC|");

    static List<Account> all(Session source) {
        source.doing("reading its accounts, which takes SELECT on mysql.*");
        Map<List<String>, byte[]> hashes = new HashMap<>();
        source.query("SELECT User, Host, authentication_string FROM mysql.user")
                .forEach(row ->
                        hashes.put(List.of(row.text(0), row.text(1)), row.isNull(2) ? new byte[0] : row.bytes(2)));
        List<Account> accounts = new ArrayList<>();
        for (Map<String, String> row : source.queryByName("SELECT * FROM mysql.user ORDER BY User, Host")) {
            String user = row.getOrDefault("User", "");
            String host = row.getOrDefault("Host", "");
            byte[] hash = hashes.getOrDefault(List.of(user, host), new byte[0]);
            // MySQL's roles are accounts that nobody can log in to.
            boolean isRole = "Y".equals(row.get("is_role"))
                    || ("Y".equals(row.get("account_locked"))
                            && "Y".equals(row.get("password_expired"))
                            && hash.length == 0);
            Account bare = new Account(
                    user,
                    host,
                    isRole,
                    row.getOrDefault("plugin", ""),
                    hash,
                    false,
                    "Y".equals(row.get("password_expired")),
                    "");
            accounts.add(
                    isRole
                            ? bare
                            : bare.withOptions(new String(
                                    source.row("SHOW CREATE USER " + bare.onSource())
                                            .bytes(0),
                                    ISO_8859_1)));
        }
        return accounts;
    }

    private Account withOptions(String create) {
        Tokens all = new Tokens(create, Syntax.DEFAULT);
        Tokens in = all.copy();
        while (!in.atEnd()
                && !in.sees("REQUIRE")
                && !(in.sees("WITH") && in.peek(1).keyword().startsWith("MAX_"))
                && !in.sees("PASSWORD", "EXPIRE")) {
            in.next();
        }
        List<Token> options = TableClauses.passed(in, rest -> {
            while (!rest.atEnd() && !rest.peek().is("PASSWORD", "ACCOUNT")) {
                rest.next();
            }
        });
        return new Account(
                user,
                host,
                false,
                plugin,
                hash,
                all.has("ACCOUNT", "LOCK"),
                expired,
                Table.decode(new SqlEditor(create, all).text(options)));
    }

    boolean isBuiltIn() {
        return BUILT_IN.matcher(user).matches();
    }

    String onSource() {
        return Sql.name(user) + (host.isEmpty() ? "" : "@" + Sql.name(host));
    }

    /** Backticks read the same under every sql_mode. */
    String onTarget() {
        return Sql.name(user) + "@" + Sql.name(host.isEmpty() ? "%" : host);
    }
}
