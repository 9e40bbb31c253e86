package io.tidewire.replicator.migration.switchover;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;

import io.tidewire.core.io.HostPort;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.Fence;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Grants;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.stop.RetryException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * Puts up and lifts the {@link Fence} of one side. On the target it leaves Tidewire's own account free to write, since
 * the task's state is there.
 */
record Fences(Session server, boolean isTarget) {
    private static final String WRITE_PRIVILEGES =
            " WHERE PRIVILEGE_TYPE IN ('INSERT', 'UPDATE', 'DELETE', 'DROP', 'ALTER')";

    private List<String> variables() {
        List<String> all = server.flavor().readOnlyVariables();
        return isTarget ? all.subList(0, 1) : all;
    }

    private boolean isOn(String variable) {
        return !server.row("SELECT @@GLOBAL." + variable).text(0).matches("0|OFF");
    }

    /** Whether ordinary accounts are kept from writing. */
    boolean isReadOnly() {
        return isOn(variables().get(0));
    }

    /** Whether there is nothing left to turn on. */
    boolean isUp() {
        return variables().stream().allMatch(this::isOn);
    }

    private boolean forgetsAtRestart() {
        return !server.variable("persisted_globals_load").equals("ON")
                && !server.flavor().has(Feature.STORED_GLOBAL_VARIABLES);
    }

    /** The privileges that this account lacks for a fence. */
    List<String> lackingPrivileges() {
        List<String> lacking = new ArrayList<>();
        try {
            server.execute(
                    "SET GLOBAL %1$s = @@GLOBAL.%1$s".formatted(variables().get(0)));
        } catch (ServerError e) {
            if (!e.denied()) {
                throw e;
            }
            lacking.add(
                    forgetsAtRestart()
                            ? server.flavor().readOnlyPrivilege().replace('_', ' ')
                            : "SYSTEM_VARIABLES_ADMIN");
        }
        Grants grants = new Grants(server);
        if (forgetsAtRestart()) {
            Stream.of("CREATE USER")
                    .filter(privilege -> !grants.hasGlobally(privilege))
                    .forEach(lacking::add);
            lacking.addAll(grants.lacking("mysql", List.of("SELECT")));
        }
        server.flavor()
                .writerPrivilege()
                .filter(any -> !grants.isExemptWriter())
                .ifPresent(lacking::add);
        return lacking;
    }

    /** What {@link #putUp} has to change. What the operator has done already is no part of it, and so is never lifted. */
    Fence plan() {
        return new Fence(
                variables().stream().filter(variable -> !isOn(variable)).toList(),
                forgetsAtRestart() ? writers() : List.of());
    }

    /** A stored fence together with the settings that the operator has turned on. The side that is to serve can keep neither. */
    Optional<Fence> asItStands(Optional<Fence> stored) {
        List<String> on = variables().stream()
                .filter(variable -> isOn(variable)
                        || stored.filter(fence -> fence.variables().contains(variable))
                                .isPresent())
                .toList();
        return Optional.of(new Fence(on, stored.map(Fence::accounts).orElse(List.of())))
                .filter(any -> stored.isPresent() || !on.isEmpty());
    }

    /** The unlocked accounts that may write, other than this one and those that pass read_only anyway. */
    private List<Fence.Account> writers() {
        Set<String> writers = Stream.of("USER", "SCHEMA", "TABLE", "COLUMN")
                .flatMap(
                        level -> server
                                .query("SELECT GRANTEE FROM information_schema." + level + "_PRIVILEGES"
                                        + WRITE_PRIVILEGES)
                                .stream())
                .map(row -> row.text(0))
                .collect(toCollection(HashSet::new));
        if (new Catalog(server).entry(new TableName("mysql", "roles_mapping")).isPresent()) {
            server.query("SELECT User, Host FROM mysql.roles_mapping").forEach(row -> writers.add(grantee(row)));
        }
        server.query(
                        "SELECT GRANTEE FROM information_schema.USER_PRIVILEGES WHERE PRIVILEGE_TYPE = ?",
                        server.flavor().readOnlyPrivilege())
                .forEach(row -> writers.remove(row.text(0)));
        String own = new Grants(server).account();
        return server.query("SELECT User, Host FROM mysql.user WHERE Host <> ''").stream()
                .filter(row -> writers.contains(grantee(row)))
                .map(row -> new Fence.Account(row.text(0), row.text(1)))
                .filter(account -> !account.toString().equals(own)
                        && !server.row("SHOW CREATE USER " + account).text(0).contains(" ACCOUNT LOCK"))
                .toList();
    }

    private static String grantee(ResultRow row) {
        return "'" + row.text(0) + "'@'" + row.text(1) + "'";
    }

    /** The accounts come first, so that no restart can find the source read-only by a setting alone. */
    void putUp(Fence fence) {
        server.doing("being made read-only");
        alter(fence, "LOCK");
        List<String> named =
                variables().stream().filter(fence.variables()::contains).toList();
        if (!named.isEmpty()) {
            String scope = server.flavor().has(Feature.PERSISTED_VARIABLES) ? "PERSIST " : "GLOBAL ";
            onEachNode(
                    named.stream().map(variable -> scope + variable + " = ON").collect(joining(", ", "SET ", "")));
        }
    }

    /** Lifting what is not up does no harm. */
    void lift(Fence fence) {
        server.doing("being made writable");
        for (String variable :
                variables().stream().filter(fence.variables()::contains).toList()) {
            if (server.flavor().has(Feature.PERSISTED_VARIABLES)) {
                server.execute("RESET PERSIST IF EXISTS " + variable);
            }
            onEachNode("SET GLOBAL " + variable + " = OFF");
        }
        alter(fence, "UNLOCK");
    }

    /** Lets privileged accounts, such as this one, write while the fence still stops the others. */
    void admitPrivileged() {
        variables().stream().skip(1).forEach(variable -> server.execute("SET GLOBAL " + variable + " = OFF"));
    }

    private void alter(Fence fence, String action) {
        if (!fence.accounts().isEmpty()) {
            admitPrivileged();
            server.execute(fence.accounts().stream()
                    .map(Fence.Account::toString)
                    .collect(joining(", ", "ALTER USER IF EXISTS ", " ACCOUNT " + action)));
        }
    }

    /** The other nodes of a TiDB cluster would learn of a setting only a moment later. */
    private void onEachNode(String sql) {
        server.execute(sql);
        for (HostPort node : server.url().addresses()) {
            if (!node.equals(server.address())) {
                try (Session other = new Session("target", server.url().at(node))) {
                    other.execute(sql);
                } catch (RetryException e) {
                    LoggerFactory.getLogger(Fences.class)
                            .warn("{} That node learns of the setting from the cluster.", e.getMessage());
                }
            }
        }
    }
}
