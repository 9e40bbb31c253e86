package io.tidewire.replicator.migration.check;

import io.tidewire.replicator.model.rules.Filters;
import io.tidewire.replicator.model.rules.Merge;
import io.tidewire.replicator.model.rules.Remedies;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.stop.StopCode;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Checks a task's --merge, --where and --drop-column against the source. */
record FilterChecks(MysqlSource source, Session from, CheckReport findings) {
    /**
     * A rule that matches nothing lets through what it was meant to keep out, so that is a problem, unless the task has run with it
     * before.
     */
    void run(Rules before, boolean thorough) {
        Router router = source.router();
        Filters filters = router.filters();
        if (filters.isEmpty() && router.rules().merges().isEmpty()) {
            return;
        }
        requireSetting("binlog_row_image", "FULL", "--merge, --where and --drop-column need whole rows");
        if (!filters.wheres().isEmpty()) {
            requireSetting("binlog_row_value_options", "", "--where needs whole JSON values");
        }
        if (!filters.dropped().isEmpty()
                && !from.variable("binlog_row_metadata").equals("FULL")) {
            findings.addProblem(
                    StopCode.BINLOG_SETTINGS,
                    "--drop-column finds a column in the binlog by its name. Run SET GLOBAL"
                            + " binlog_row_metadata=FULL on the source, which takes MySQL 8.0 or MariaDB 10.5, and put it in the server's settings.");
        }
        List<Entry> tables = new Catalog(from)
                .selectedEntries(router).stream()
                        .filter(entry -> entry.kind() == Entry.Kind.TABLE)
                        .toList();
        Function<Selection.Glob, Stream<Entry>> matching =
                glob -> tables.stream().filter(entry -> glob.matches(router.normal(entry.name())));
        for (Merge rule : router.rules().merges().rules()) {
            if (matching.apply(rule.from()).findAny().isEmpty()) {
                findings.warn("--merge '" + rule + "' matches no selected table of the source now.");
            }
        }
        for (Filters.DroppedColumn rule : filters.dropped()) {
            if (!before.filters().dropped().contains(rule)
                    && matching.apply(rule.tables())
                            .noneMatch(entry -> new Catalog(from)
                                    .columns(entry.name()).stream()
                                            .anyMatch(column -> column.name().equalsIgnoreCase(rule.column())))) {
                unmatched("--drop-column " + Remedies.quoted(rule) + " names no column of a selected table", before);
            }
        }
        for (Filters.Where rule : filters.wheres()) {
            if (thorough || !before.filters().wheres().contains(rule)) {
                List<Entry> filtered = matching.apply(rule.tables()).toList();
                if (filtered.isEmpty() && !before.filters().wheres().contains(rule)) {
                    unmatched("The --where for '" + rule.tables() + "' matches no selected table", before);
                }
                findings.passes(() -> filtered.forEach(this::tryCondition));
            }
        }
    }

    /** After the first run, a new rule may be for a name that the source has used only for a while. */
    private void unmatched(String sentence, Rules before) {
        if (before.filters().isEmpty()) {
            findings.addProblem(StopCode.FILTER_UNUSABLE, sentence + ". Check its spelling.");
        } else {
            findings.warn(sentence + " now.");
        }
    }

    void requireSetting(String variable, String value, String reason) {
        if (!from.variable(variable).equals(value)) {
            findings.addProblem(
                    StopCode.BINLOG_SETTINGS,
                    "The source has " + variable + "=" + from.variable(variable) + ", and " + reason
                            + ". Run SET GLOBAL " + variable + "='" + value
                            + "', put it in the server's settings, and let applications reconnect.");
        }
    }

    private void tryCondition(Entry entry) {
        Router router = source.router();
        from.doing("trying the --where of " + entry.name());
        from.keep(Map.of("lock_wait_timeout", "1"));
        source.filtered(new Catalog(from).table(entry));
        try {
            from.query("SELECT 1 FROM " + entry.name().quoted() + " WHERE "
                    + router.filters().sqlOf(router.normal(entry.name())) + " LIMIT 0");
        } catch (ServerError e) {
            throw e.refusesSql()
                    ? new TableStop(
                            StopCode.FILTER_UNUSABLE,
                            router.onTarget(entry.name()),
                            "the source refuses its --where. " + e.getMessage())
                    : e;
        }
    }
}
