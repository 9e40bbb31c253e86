package io.tidewire.e2e.support;

import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import java.util.stream.Stream;

/** Accounts with only the privileges that the migration page grants, for a database and its twin with _2. */
public final class PageAccounts {
    /** With -Dlimited, every task replicates and verifies under such accounts. */
    public static final boolean EVERYWHERE = Boolean.getBoolean("limited");

    private PageAccounts() {}

    public static String name(String database) {
        return "tidewire_" + Integer.toHexString(database.hashCode());
    }

    /** A root URL with the login of the database's account. */
    public static String loggingIn(String rootUrl, String database) {
        return rootUrl.replaceFirst("//root:.*@", "//" + name(database) + ":pw@");
    }

    /** LOCK TABLES is what the check asks for where a table has no key or no transactions. */
    public static void createOnSource(Server source, String database) {
        String privileges = "GRANT SELECT, SHOW VIEW, TRIGGER, EVENT, EXECUTE, LOCK TABLES ON ";
        String to = " TO " + name(database);
        source.execute(
                "SET sql_log_bin = 0",
                "CREATE USER IF NOT EXISTS " + name(database) + " IDENTIFIED BY 'pw'",
                privileges + database + ".*" + to,
                privileges + database + "_2.*" + to,
                "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.*" + to,
                source.kind() == ServerKind.MARIADB || source.version().startsWith("5.")
                        ? "GRANT SELECT ON mysql.*" + to
                        : "GRANT XA_RECOVER_ADMIN ON *.*" + to);
    }

    public static void createOnTarget(Server target, String database) {
        target.execute("CREATE USER IF NOT EXISTS " + name(database) + " IDENTIFIED BY 'pw'");
        target.execute(Stream.of("tidewire", database, database + "_2")
                .map(granted -> "GRANT ALL ON " + granted + ".* TO " + name(database))
                .toArray(String[]::new));
    }
}
