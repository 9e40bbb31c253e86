package io.tidewire.replicator.mysql.client;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.schema.Sql;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The session variables that a {@link Session} keeps, whatever the server's defaults. Values are SQL. */
final class SessionSettings {
    /** The variables that every session sets. */
    static final Map<String, String> COMMON = Map.ofEntries(
            Map.entry("character_set_client", "utf8mb4"),
            Map.entry("collation_connection", "utf8mb4_general_ci"),
            Map.entry("time_zone", "'+00:00'"),
            Map.entry("sql_mode", Sql.text(Session.SQL_MODE)),
            Map.entry("autocommit", "1"),
            Map.entry("completion_type", "0"),
            Map.entry("sql_notes", "1"),
            Map.entry("sql_quote_show_create", "1"),
            Map.entry("show_gipk_in_create_table_and_information_schema", "1"),
            Map.entry("sql_select_limit", "18446744073709551615"),
            Map.entry("sql_big_selects", "1"),
            Map.entry("sql_safe_updates", "0"),
            Map.entry("sql_auto_is_null", "0"),
            Map.entry("max_statement_time", "0"),
            Map.entry("max_execution_time", "0"),
            Map.entry("idle_transaction_timeout", "0"),
            Map.entry("tidb_idle_transaction_timeout", "0"),
            Map.entry("net_write_timeout", "86400"),
            Map.entry("wait_timeout", "86400"));

    /** A managed service may keep these for itself. They decide when a connection ends, and never what is written. */
    private static final Set<String> DISPENSABLE =
            Set.of("wait_timeout", "net_write_timeout", "tidb_idle_transaction_timeout");

    private static final Set<Integer> READ_ONLY_VARIABLE = Set.of(1238, 1621);

    private final Session session;
    private final Map<String, String> kept = new LinkedHashMap<>();
    private final Set<String> refused = new HashSet<>();

    SessionSettings(Session session) {
        this.session = session;
    }

    void keep(Map<String, String> more) {
        kept.putAll(more);
        try {
            restore();
        } catch (ServerError e) {
            if (!e.denied() && !READ_ONLY_VARIABLE.contains(e.code())) {
                throw e;
            }
            more.keySet().stream().filter(DISPENSABLE::contains).forEach(this::setIfAllowed);
            restore();
        }
    }

    private void setIfAllowed(String name) {
        try {
            set(Map.of(name, requireNonNull(kept.get(name))));
        } catch (ServerError e) {
            refused.add(name);
        }
    }

    void restore() {
        set(kept);
    }

    /** Skips the variables that the server lacks. */
    void set(Map<String, String> values) {
        List<String> assignments = values.entrySet().stream()
                .filter(entry -> session.flavor().hasVariable(entry.getKey()) && !refused.contains(entry.getKey()))
                .map(entry -> "@@SESSION." + entry.getKey() + "=" + entry.getValue())
                .toList();
        if (!assignments.isEmpty()) {
            session.execute("SET " + String.join(",", assignments));
        }
    }
}
