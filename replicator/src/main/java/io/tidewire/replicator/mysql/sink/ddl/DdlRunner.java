package io.tidewire.replicator.mysql.sink.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tidewire.replicator.model.change.SourceSettings;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.mysql.flavor.SqlModes;
import io.tidewire.replicator.mysql.sink.state.TaskLock;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one DDL on the target under the settings of the source's session, for as long as it takes. */
public record DdlRunner(Session session, TaskLock lock, TargetDialect dialect, StatementParser parser) {
    private static final Logger LOG = LoggerFactory.getLogger(DdlRunner.class);

    private static final int DEPRECATED_SYNTAX = 1681;

    /** {@code marker} is sent as a leading comment, by which the statement is found in the process list and in DDL_JOBS. */
    public void run(Step step, String marker) {
        run(step, parser.ours(""), marker);
    }

    /** Runs a statement of our own that no journal records. */
    public void run(String sql) {
        run(Step.of(sql), "tidewire " + UUID.randomUUID());
    }

    /** The same runner on another of the task's sessions. */
    DdlRunner on(Session other) {
        return new DdlRunner(other, lock, dialect, parser);
    }

    /** Runs one step of the plan for the source statement {@code original}. */
    public void run(Step step, SourceStatement original, String marker) {

        SourceStatement origin = step.in(original);
        session.doing("running " + origin);
        // Unqualified names must never resolve to whichever database was used before.
        boolean known = !origin.database().isEmpty()
                && new Catalog(session).database(origin.database()).isPresent();
        session.execute("USE " + Sql.name(known ? origin.database() : "information_schema"));
        lock.sendDdl(session, marker, () -> send(step, origin, marker));
    }

    private void send(Step step, SourceStatement origin, String marker) {
        Map<String, String> settings = settings(step, origin);
        byte[] sql = ("/* " + marker + " */ " + step.text()).getBytes(ISO_8859_1);
        try {
            session.set(settings);
            if (session.send(sql, sql.length).get(0).warnings() > 0 && dialect.translates()) {
                session.query("SHOW WARNINGS").stream()
                        .filter(warning -> !warning.text(0).equals("Note") && warning.number(1) != DEPRECATED_SYNTAX)
                        .forEach(warning -> LOG.warn("The target warns \"{}\" at: {}", warning.text(2), origin));
            }
        } catch (ServerError e) {
            session.restoreSettings();
            throw e;
        }
        session.restoreSettings();
    }

    private Map<String, String> settings(Step step, SourceStatement origin) {
        SourceSettings from = origin.settings();
        Map<String, String> settings = new LinkedHashMap<>(from.others());
        settings.put("sql_mode", SqlModes.forTarget(origin, dialect.source(), dialect.target()));
        settings.put("time_zone", Sql.text(step.zone()));
        settings.put("foreign_key_checks", step.foreignKeyChecks() ? "1" : "0");
        if (from.epochMicros() != 0) {
            settings.put("timestamp", BigDecimal.valueOf(from.epochMicros(), 6).toPlainString());
        }
        if (!dialect.target().has(Feature.DDL_SESSION_SETTINGS)) {
            settings.remove("lc_time_names");
            return settings;
        }
        settings.putIfAbsent("lc_time_names", "'en_US'");
        settings.put("explicit_defaults_for_timestamp", from.explicitTimestampDefaults() ? "1" : "0");
        settings.put("character_set_client", Sql.text(from.charset()));
        String collation = dialect.collations().equivalent(from.connectionCollation());
        if (dialect.collations().has(collation)) {
            settings.put("collation_connection", Sql.text(collation));
        } else {
            settings.put("character_set_connection", Sql.text(Collations.charsetOf(collation)));
        }
        return settings;
    }

    /** Evaluates an expression for the first row of a table, or an aggregate over all its rows, in the given time zone. */
    static Optional<ResultRow> first(Session target, String expression, TableName table, String zone) {
        target.set(Map.of("time_zone", Sql.text(zone)));
        Optional<ResultRow> row = target.first("SELECT " + expression + " FROM " + table.quoted() + " LIMIT 1");
        target.restoreSettings();
        return row;
    }
}
