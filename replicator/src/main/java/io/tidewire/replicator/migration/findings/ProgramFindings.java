package io.tidewire.replicator.migration.findings;

import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Grants;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Lists the triggers, events and routines of the selected databases, none of which is copied. */
record ProgramFindings(Router router, Session from, Session to) {
    private static final String PROGRAMS =
            "SELECT 'TRIGGER', TRIGGER_SCHEMA, TRIGGER_NAME, EVENT_OBJECT_TABLE FROM information_schema.TRIGGERS"
                    + " UNION ALL SELECT 'EVENT', EVENT_SCHEMA, EVENT_NAME, STATUS FROM information_schema.EVENTS"
                    + " UNION ALL SELECT 'ROUTINE', ROUTINE_SCHEMA, ROUTINE_NAME, ROUTINE_TYPE FROM information_schema.ROUTINES";

    List<Finding> find() {
        from.doing("listing triggers, events and routines");
        List<Finding> found = new ArrayList<>();
        for (ResultRow row : from.query(PROGRAMS)) {
            Consequence kind = Consequence.valueOf(row.text(0));
            TableName table = new TableName(row.text(1), row.text(3));
            boolean selected = kind == Consequence.TRIGGER
                    ? router.selection().has(router.normal(table))
                    : router.selection().hasDatabase(router.normal(row.text(1)));
            if (selected) {
                found.add(kind.of(
                        row.text(1) + "." + row.text(2),
                        kind == Consequence.TRIGGER
                                ? "it is on " + table
                                : "it is " + (kind == Consequence.ROUTINE ? "a " : "")
                                        + row.text(3).toLowerCase(Locale.ROOT),
                        to.flavor().has(Feature.STORED_PROGRAMS)
                                ? "Create it on the target once the verdict is SAFE, and before the applications switch."
                                : kind == Consequence.EVENT
                                        ? "Run its statements from a scheduler such as cron."
                                        : "Move its work into the application."));
            }
        }
        Grants grants = new Grants(from);
        for (Database database : new Catalog(from).selectedDatabases(router)) {
            // A server hides each kind of program from an account that lacks the privilege for that kind.
            List<String> lacking =
                    new ArrayList<>(grants.lacking(database.name(), List.of("TRIGGER", "EVENT", "EXECUTE")));
            if (grants.hasGlobally("SELECT") || grants.hasGlobally("SHOW_ROUTINE")) {
                lacking.remove("EXECUTE");
            }
            if (!lacking.isEmpty()) {
                found.add(Consequence.HIDDEN_PROGRAMS.of(
                        database.name(),
                        "the source hides them from this account",
                        "On the source: GRANT " + String.join(", ", lacking) + " ON " + Sql.name(database.name())
                                + ".* TO " + grants.account() + ";"));
            }
        }
        return found;
    }
}
