package io.tidewire.replicator.migration.wayback;

import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes the source's triggers away while a way back writes, since the rows that it copies already have their effects, and
 * no session can turn triggers off. The definitions wait on the source itself, so that losing the target cannot lose them.
 */
public record PausedTriggers(Router router, Session from) {
    private static final Logger LOG = LoggerFactory.getLogger(PausedTriggers.class);
    private static final TableName STORE = new TableName("tidewire", "paused_trigger");

    public boolean arePaused() {
        return !stored().isEmpty();
    }

    private List<ResultRow> stored() {
        return new Catalog(from).entry(STORE).isEmpty()
                ? List.of()
                : from
                        .query("SELECT db, name, on_table, sql_mode, charset, collation, statement FROM "
                                + STORE.quoted() + " ORDER BY position")
                        .stream()
                        .filter(row -> router.selection().has(router.normal(new TableName(row.text(0), row.text(2)))))
                        .toList();
    }

    private List<ResultRow> present() {
        return from
                .query(
                        "SELECT TRIGGER_SCHEMA, TRIGGER_NAME, EVENT_OBJECT_TABLE, ACTION_ORDER, DEFINER FROM information_schema.TRIGGERS")
                .stream()
                .filter(row -> router.selection().has(router.normal(new TableName(row.text(0), row.text(2)))))
                .toList();
    }

    public void pause() {
        from.doing("pausing its triggers");
        resume(); // An earlier run may have dropped only some, and a trigger's position counts only among all.
        List<ResultRow> triggers = present();
        if (triggers.isEmpty()) {
            return;
        }
        from.execute("CREATE DATABASE IF NOT EXISTS tidewire");
        from.execute(
                "CREATE TABLE IF NOT EXISTS " + STORE.quoted()
                        + " (db VARBINARY(256), name VARBINARY(256), on_table VARBINARY(256), position INT,"
                        + " sql_mode BLOB, charset BLOB, collation BLOB, statement LONGBLOB, PRIMARY KEY (db, name)) ENGINE=InnoDB");
        triggers.stream().map(trigger -> trigger.text(4)).distinct().forEach(this::tryDefiner);
        from.begin();
        for (ResultRow trigger : triggers) {
            ResultRow shown = from.row("SHOW CREATE TRIGGER " + nameOf(trigger).quoted());
            from.execute(
                    "REPLACE INTO " + STORE.quoted() + " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    trigger.text(0),
                    trigger.text(1),
                    trigger.text(2),
                    trigger.number(3),
                    shown.text(1),
                    shown.text(3),
                    shown.text(4),
                    shown.bytes(2));
        }
        from.execute("COMMIT");
        LOG.info(
                "Dropping {} triggers of the source until the way back ends. {} has their definitions",
                triggers.size(),
                STORE);
        triggers.forEach(
                trigger -> from.execute("DROP TRIGGER " + nameOf(trigger).quoted()));
    }

    /** The privileges that this takes depend on the server and on the definer, so only a trial shows that none is lacking. */
    private void tryDefiner(String definer) {
        int at = definer.lastIndexOf('@');
        String host = definer.substring(at + 1);
        from.doing("trying whether it can make the triggers of " + definer + " again");
        from.execute("DROP TRIGGER IF EXISTS tidewire.trial");
        from.execute("CREATE DEFINER = " + Sql.name(at < 0 ? definer : definer.substring(0, at))
                + (at < 0 || host.isEmpty() ? "" : "@" + Sql.name(host)) + " TRIGGER tidewire.trial BEFORE UPDATE ON "
                + STORE.quoted() + " FOR EACH ROW SET NEW.position = OLD.position");
        from.execute("DROP TRIGGER tidewire.trial");
    }

    private static TableName nameOf(ResultRow trigger) {
        return new TableName(trigger.text(0), trigger.text(1));
    }

    /** Makes the stored triggers again, in their order. */
    public void resume() {
        from.doing("making its triggers again");
        List<ResultRow> stored = stored();
        stored.forEach(trigger ->
                from.execute("DROP TRIGGER IF EXISTS " + nameOf(trigger).quoted()));
        for (ResultRow trigger : stored) {
            from.execute("USE " + Sql.name(trigger.text(0)));
            from.set(Map.of(
                    "sql_mode",
                    Sql.text(trigger.text(3)),
                    "character_set_client",
                    Sql.text(trigger.text(4)),
                    "collation_connection",
                    Sql.text(trigger.text(5))));
            try {
                from.send(trigger.bytes(6), trigger.bytes(6).length);
            } finally {
                from.restoreSettings();
            }
        }
        stored.forEach(trigger -> from.execute(
                "DELETE FROM " + STORE.quoted() + " WHERE db = ? AND name = ?", trigger.text(0), trigger.text(1)));
    }
}
