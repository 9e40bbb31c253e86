package io.tidewire.replicator.migration.findings;

import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Quirk;
import java.util.ArrayList;
import java.util.List;

/** Finds signs that applications use clauses which TiDB refuses, or takes and ignores. */
record StatementFindings(Router router, Session from, Session to) {
    private static final String NO_OPS = "tidb_enable_noop_functions";
    private static final String PROMOTION = "tidb_enable_shared_lock_promotion";

    /** {@code hasWordpress} says whether the tables are those of WordPress, whose every list of posts counts its rows this way. */
    List<Finding> find(boolean hasWordpress) {
        if (!to.flavor().has(Quirk.IGNORES_OR_REFUSES_CLAUSES)) {
            return List.of();
        }
        List<Finding> found = new ArrayList<>();
        if (hasWordpress || hasRun("SQL_CALC_FOUND_ROWS")) {
            found.add(Consequence.STATEMENT.of(
                    "sql_calc_found_rows",
                    (hasWordpress ? "WordPress uses it" : "the source has run it") + ". TiDB refuses it or, under "
                            + NO_OPS + ", counts only the rows within the LIMIT, so lists show one page",
                    isOn(NO_OPS) ? "Count with a query of its own." : "SET GLOBAL " + NO_OPS + " = ON;"));
        }
        if (!isOn(PROMOTION) && hasRun("LOCK IN SHARE MODE|FOR SHARE")) {
            found.add(Consequence.STATEMENT.of(
                    "share_lock",
                    "the source has run FOR SHARE or LOCK IN SHARE MODE. TiDB refuses it or, under " + NO_OPS
                            + ", takes no lock",
                    to.flavor().hasVariable(PROMOTION) ? "SET GLOBAL " + PROMOTION + " = ON;" : "Use FOR UPDATE."));
        }
        return found;
    }

    private boolean isOn(String variable) {
        return to.variable(variable).matches("ON|WARN");
    }

    /** False too where the source keeps no digests, or hides them from the account. */
    private boolean hasRun(String words) {
        from.doing("reading the digests of its statements");
        try {
            return from.variable("performance_schema").equals("ON")
                    && from
                            .query(
                                    "SELECT DISTINCT SCHEMA_NAME FROM performance_schema.events_statements_summary_by_digest WHERE DIGEST_TEXT REGEXP ?",
                                    words)
                            .stream()
                            .anyMatch(row ->
                                    !row.isNull(0) && router.selection().hasDatabase(router.normal(row.text(0))));
        } catch (ServerError e) {
            if (!e.denied()) {
                throw e;
            }
            return false;
        }
    }
}
