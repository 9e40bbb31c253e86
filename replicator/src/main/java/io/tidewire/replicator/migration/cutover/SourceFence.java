package io.tidewire.replicator.migration.cutover;

import static java.util.stream.Collectors.toSet;

import io.tidewire.replicator.migration.findings.Consequence;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Grants;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.XaRows;
import io.tidewire.replicator.mysql.source.ReplicaState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** Looks for the ways in which a source that is quiet now can still get changes. */
public record SourceFence(Router router, Session from, Session to, String task) {
    /** The accounts with which a MariaDB is installed and administered. */
    private static final Pattern ADMINISTRATOR =
            Pattern.compile("'(root|mysql|mariadb\\.sys|mysql\\.session|debian-sys-maint|rdsadmin)'@.*");

    /** Why the source may not have all its changes yet. It cannot be accepted. */
    public Optional<String> problem() {
        return replicaProblem()
                .or(() -> preparedXa()
                        .map(xid -> "the XA transaction " + xid
                                + " is prepared on the source. Commit it or roll it back."));
    }

    /** The task knows what an XA transaction has changed only if it has read its XA PREPARE. */
    private Optional<String> preparedXa() {
        from.doing("listing prepared XA transactions");
        Map<String, Boolean> known = new XaRows(to, task).changesByXid();
        Set<String> listed = new TreeSet<>(new Catalog(from).preparedXids().orElse(Set.of()));
        listed.addAll(known.keySet());
        return listed.stream().filter(xid -> known.getOrDefault(xid, true)).findFirst();
    }

    private Optional<String> replicaProblem() {
        from.doing("asking whether it is a replica");
        Optional<List<Map<String, String>>> channels = channels();
        for (Map<String, String> status : channels.orElse(List.of())) {
            UnaryOperator<String> field = name -> status.getOrDefault(
                    name, status.getOrDefault(name.replace("Slave", "Replica").replace("Master", "Source"), ""));
            if (!field.apply("Slave_IO_Running").equals("Yes")
                    || !field.apply("Slave_SQL_Running").equals("Yes")) {
                return Optional.of(
                        "the source is a replica that is stopped, or cut off from its primary. Let it catch up or, if it is"
                                + " a replica no more, run RESET REPLICA ALL.");
            }
            if (!field.apply("Seconds_Behind_Master").equals("0")
                    || !field.apply("Master_Log_File").equals(field.apply("Relay_Master_Log_File"))
                    || !field.apply("Read_Master_Log_Pos").equals(field.apply("Exec_Master_Log_Pos"))) {
                return Optional.of(
                        "the source is a replica that lags behind its primary. Let it catch up, and run this again.");
            }
        }
        return channels.isEmpty() && ReplicaState.of(from).role() != ReplicaState.Role.NONE
                ? Optional.of(
                        "the source is or has been a replica, and this account cannot see whether it lags. Grant it SLAVE MONITOR.")
                : Optional.empty();
    }

    /** Empty if the account may not see them. */
    private Optional<List<Map<String, String>>> channels() {
        try {
            return Optional.of(from.queryByName(from.flavor().replicaStatusQuery()));
        } catch (ServerError e) {
            if (!e.denied()) {
                throw e;
            }
            return Optional.empty();
        }
    }

    /** {@code isAboutToBeFenced} says that the caller turns the read-only settings on by itself. */
    public List<Finding> findings(boolean isAboutToBeFenced) {
        List<Finding> found = new ArrayList<>();
        Grants grants = new Grants(from);
        writers(grants, isAboutToBeFenced).ifPresent(found::add);
        ReplicaState.Role role = ReplicaState.of(from).role();
        if (role == ReplicaState.Role.REPLICA || role == ReplicaState.Role.GALERA_NODE) {
            found.add(Consequence.SOURCE_WRITABLE.of(
                    "upstream",
                    "it applies the writes of other servers, which Tidewire cannot see",
                    "Make those servers read-only, see that the source has all their changes, and accept this."));
        }
        if (new Catalog(from).preparedXids().isEmpty()) {
            found.add(Consequence.HIDDEN_XA.of(
                    "",
                    "the source hides them from this account",
                    "On the source: GRANT XA_RECOVER_ADMIN ON *.* TO " + grants.account() + ";"));
        }
        return found;
    }

    private Optional<Finding> writers(Grants grants, boolean isAboutToBeFenced) {
        boolean hasSuper = from.flavor().hasVariable("super_read_only");
        String setting = hasSuper ? "super_read_only" : "read_only";
        String value = from.row("SHOW GLOBAL VARIABLES WHERE Variable_name = " + Sql.text(setting))
                .text(1);
        if (value.equals("OFF") && !isAboutToBeFenced) {
            return Optional.of(Consequence.SOURCE_WRITABLE.of(
                    setting,
                    hasSuper ? "it is off, and read_only alone lets accounts with SUPER write" : "it is off",
                    "On the source: SET GLOBAL " + setting + " = ON;"));
        }
        return hasSuper || value.endsWith("NO_ADMIN") ? Optional.empty() : privilegedWriters(grants);
    }

    /** Without super_read_only, the accounts that pass read_only have to be looked for. */
    public Optional<Finding> privilegedWriters(Grants grants) {
        if (!grants.lacking("mysql", List.of("SELECT")).isEmpty()) {
            return Optional.of(Consequence.SOURCE_WRITABLE.of(
                    "accounts",
                    "this account cannot see whether an application's account passes read_only",
                    "On the source: GRANT SELECT ON mysql.* TO " + grants.account() + ";"));
        }
        String privilege = from.flavor().readOnlyPrivilege();
        Set<String> connected =
                from.query("SELECT USER, DB FROM information_schema.PROCESSLIST WHERE DB IS NOT NULL").stream()
                        .filter(row -> router.selection().hasDatabase(router.normal(row.text(1))))
                        .map(row -> "'" + row.text(0) + "'@")
                        .collect(toSet());
        List<String> accounts = from
                .query(
                        "SELECT GRANTEE FROM information_schema.USER_PRIVILEGES WHERE PRIVILEGE_TYPE IN (?, 'CONNECTION_ADMIN')",
                        privilege)
                .stream()
                .map(row -> row.text(0))
                .distinct()
                .filter(account -> connected.stream().anyMatch(account::startsWith)
                        || !(ADMINISTRATOR.matcher(account).matches() || account.equals(grants.account())))
                .toList();
        return Optional.of(Consequence.SOURCE_WRITABLE.of(
                        "accounts",
                        "read_only does not stop " + String.join(", ", accounts),
                        "On the source: REVOKE " + privilege + " ON *.* FROM " + String.join(", ", accounts)
                                + "; and end their sessions."))
                .filter(any -> !accounts.isEmpty());
    }
}
