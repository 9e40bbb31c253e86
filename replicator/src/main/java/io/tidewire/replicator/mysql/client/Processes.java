package io.tidewire.replicator.mysql.client;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.stop.RetryException;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** A server's process list, across all nodes of a TiDB cluster. An account sees its own sessions without any privilege. */
public final class Processes {
    private static final int UNKNOWN_THREAD = 1094;

    /** Without a limit, each query of a cluster's list takes 41 s while a node is dead. */
    private static final Duration CLUSTER_LIMIT = Duration.ofSeconds(1);

    /**
     * Identifies a session. After a server restart, the id alone could belong to another client.
     *
     * @param node its {@linkplain ClusterNodes node}, or empty if there is no cluster or the node is not known
     */
    public record Identity(String id, String host, String node) {}

    /** What the process list says of a session. */
    public enum Presence {
        IDLE,
        WORKING,
        /** It runs a statement that starts with one of our marker comments. */
        RUNNING_DDL,
        GONE,
        /** Its node has not answered. If that node is frozen, the session goes on when the node wakes. */
        UNKNOWN;

        public boolean isBusy() {
            return this == WORKING || this == RUNNING_DDL;
        }

        public boolean isListed() {
            return this == IDLE || isBusy();
        }
    }

    /** The first row of a query. If there is none, {@code complete} says whether every listed node has answered. */
    private record Answer(Optional<ResultRow> row, boolean complete) {}

    private final Session session;
    private final boolean cluster;

    public Processes(Session session) {
        this.session = session;
        cluster = session.flavor().has(Feature.SEVERAL_NODES);
    }

    public Identity self() {
        ResultRow row = session.row("SELECT ID, HOST FROM information_schema.PROCESSLIST WHERE ID = CONNECTION_ID()");
        return new Identity(row.text(0), row.text(1), cluster ? new ClusterNodes(session).own() : "");
    }

    public Presence of(Identity other) {
        return requireNonNull(of(List.of(other)).get(other));
    }

    /** Asks for one row at a time, which a cluster returns without waiting for a dead node. */
    public Map<Identity, Presence> of(Collection<Identity> others) {
        Map<Identity, Presence> found = new HashMap<>();
        List<Identity> rest = new ArrayList<>(others);
        Set<String> asked = rest.isEmpty() ? Set.of() : members();
        while (!rest.isEmpty()) {
            Answer answer = first(
                    "ID, HOST, COMMAND, INFO LIKE '/* tidewire%'",
                    rest.stream().map(Processes::condition).collect(joining(" OR ")));
            if (answer.row().isEmpty()) {
                Predicate<Identity> isGone = answer.complete() ? onNodeAmong(asked) : goneFromOwnNode();
                rest.forEach(other -> found.put(other, isGone.test(other) ? Presence.GONE : Presence.UNKNOWN));
                break;
            }
            ResultRow row = answer.row().get();
            Presence presence = row.text(2).equals("Sleep")
                    ? Presence.IDLE
                    : row.number(3) == 1 ? Presence.RUNNING_DDL : Presence.WORKING;
            rest.stream()
                    .filter(other -> other.id().equals(row.text(0)))
                    .forEach(other ->
                            found.put(other, other.host().equalsIgnoreCase(row.text(1)) ? presence : Presence.GONE));
            rest.removeIf(found::containsKey);
        }
        return found;
    }

    private static String condition(Identity other) {
        return "(ID = " + new BigInteger(other.id()) + " AND HOST = " + Sql.text(other.host()) + ")";
    }

    private Set<String> members() {
        return cluster ? Set.copyOf(new ClusterNodes(session).members().values()) : Set.of();
    }

    /** A node that has been silent for long leaves the cluster until it wakes, and is not asked meanwhile. */
    private Predicate<Identity> onNodeAmong(Set<String> before) {
        Set<String> after = members();
        return other -> !cluster || (before.contains(other.node()) && after.contains(other.node()));
    }

    private Predicate<Identity> goneFromOwnNode() {
        String own = new ClusterNodes(session).own();
        return other -> other.node().equals(own)
                && session.query("SELECT 1 FROM information_schema.PROCESSLIST WHERE " + condition(other))
                        .isEmpty();
    }

    private Answer first(String columns, String condition) {
        String select = "SELECT " + columns + " FROM information_schema."
                + session.flavor().processList() + " WHERE " + condition + " LIMIT 1";
        if (!cluster) {
            return new Answer(session.first(select), true);
        }
        try {
            Optional<ResultRow> row = session.first(session.flavor().withTimeLimit(select, CLUSTER_LIMIT));
            return new Answer(
                    row, row.isEmpty() && session.query("SHOW WARNINGS").isEmpty());
        } catch (ServerError | RetryException e) {
            if (!ServerError.isTimeLimit(e)) {
                throw e;
            }
            return new Answer(Optional.empty(), false);
        }
    }

    /** Kills a session, and returns whether the list had it. */
    public boolean end(Identity other) {
        boolean listed = of(other).isListed();
        if (listed) {
            kill(other);
        }
        return listed;
    }

    /** Call it only for a session that was just listed: a KILL for a dead node takes 41 s. */
    public void kill(Identity other) {
        try {
            session.execute("KILL " + new BigInteger(other.id()));
        } catch (ServerError e) {
            if (e.code() != UNKNOWN_THREAD) {
                throw e;
            }
        }
    }

    /** The state of the statement whose leading comment starts with {@code marker}, if a node that answers is running it. */
    public Optional<String> stateOf(String marker) {
        return first("STATE, " + session.flavor().statementProgress(), "INFO LIKE " + Sql.text("/* " + marker + "%"))
                .row()
                .map(row -> row.text(0) + (row.number(1) > 0 ? ", " + row.number(1) + "%" : ""));
    }
}
