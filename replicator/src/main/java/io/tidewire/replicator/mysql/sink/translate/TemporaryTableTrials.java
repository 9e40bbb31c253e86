package io.tidewire.replicator.mysql.sink.translate;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.SqlModes;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Tries a definition as a temporary table, which no other session sees. Without the privilege for that, trials succeed. */
record TemporaryTableTrials(Flavor source, Session target) implements TargetDialect.Trials {
    private static final int KEY_TOO_LONG = 1071;

    @Override
    public TargetDialect.Trial run(SourceStatement origin, List<String> elements) {
        String table =
                (new Catalog(target).database("tidewire").isPresent() ? "tidewire" : "mysql") + ".tidewire_trial";
        byte[] sql =
                ("CREATE TEMPORARY TABLE " + table + " (" + String.join(", ", elements) + ")").getBytes(ISO_8859_1);
        target.set(Map.of("sql_mode", SqlModes.forTarget(origin, source, target.flavor())));
        Optional<ServerError> refusal = Optional.empty();
        boolean shortens = false;
        try {
            target.send(sql, sql.length);
            shortens = target.query("SHOW WARNINGS").stream().anyMatch(warning -> warning.number(1) == KEY_TOO_LONG);
            target.execute("DROP TEMPORARY TABLE " + table);
        } catch (ServerError e) {
            if (e.refusesSql()) {
                refusal = Optional.of(e);
            } else if (!e.denied() && !e.lacksTable()) {
                target.restoreSettings();
                throw e;
            }
        }
        target.restoreSettings();
        return new TargetDialect.Trial(refusal, shortens);
    }
}
