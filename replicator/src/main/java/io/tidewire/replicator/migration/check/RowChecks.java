package io.tidewire.replicator.migration.check;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.client.ReadSession;
import io.tidewire.replicator.mysql.client.RowSearch;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.mapping.TargetLimits;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Searches a source table for rows that TiDB cannot store. */
final class RowChecks {
    private static final long DEFAULT_ENTRY_LIMIT = 6 << 20;

    private final RowSearch search;
    private final Router router;
    private final CheckReport findings;
    private final @Nullable Duration budget;
    private final Stopwatch spent = Clock.SYSTEM.stopwatch();
    private long entryLimit;
    private boolean limitIsKnown = true;

    /** With a time {@code budget}, only oversized rows are searched for, and the copy finds any that the search misses. */
    RowChecks(Router router, ReadSession source, Session target, CheckReport findings, @Nullable Duration budget) {
        search = new RowSearch(source, table -> {
            if (budget == null) {
                findings.warn(
                        table.name() + " was searched for only " + RowSearch.LONGEST_QUERY.toSeconds()
                                + " s for rows that TiDB cannot store, as it has no key to go on from. The copy stops at any such row.");
            }
        });
        this.findings = findings;
        this.budget = budget;
        this.router = router;
        entryLimit = Long.parseLong("0" + target.variable("tidb_txn_entry_size_limit"));
        if (entryLimit == 0) {
            entryLimit = configuredLimit(target);
        }
    }

    private long configuredLimit(Session target) {
        try {
            return target
                    .query("SHOW CONFIG WHERE type = 'tidb' AND name = 'performance.txn-entry-size-limit'")
                    .stream()
                    .mapToLong(row -> row.number(3))
                    .max()
                    .orElse(DEFAULT_ENTRY_LIMIT);
        } catch (ServerError denied) {
            limitIsKnown = false;
            return DEFAULT_ENTRY_LIMIT;
        }
    }

    void check(Table table) {
        List<Column> stored =
                table.columns().stream().filter(column -> !column.virtual()).toList();
        if (stored.stream().anyMatch(column -> column.octets() > entryLimit)) {
            String size = stored.stream()
                    .filter(column -> column.family() == Family.TEXT || column.family() == Family.BINARY)
                    .map(column -> "IFNULL(LENGTH("
                            + (column.family() == Family.TEXT ? "CONVERT(%s USING utf8mb4)" : "%s")
                                    .formatted(Sql.name(column.name()))
                            + "), 0)")
                    .collect(joining(" + "));
            find(table, size + " > " + entryLimit).ifPresent(row -> {
                TableStop stop = new TableStop(
                        StopCode.ROW_REFUSED,
                        table.name(),
                        row + " is above TiDB's entry limit of " + entryLimit + " bytes. "
                                + TargetLimits.RAISE_ENTRY_LIMIT);
                if (limitIsKnown) {
                    throw stop;
                }
                findings.warn(
                        "Unless TiDB's settings file raises the limit, the task would stop at " + stop.withRemedy());
            });
        }
        String zeros = stored.stream()
                .filter(column -> column.family() == Family.FLOATING)
                .map(column -> "(%1$s = 0 AND ATAN2(%1$s, -1) < 0)".formatted(Sql.name(column.name())))
                .collect(joining(" OR "));
        if (budget == null && !zeros.isEmpty()) {
            find(table, zeros).ifPresent(row -> {
                throw new TableStop(
                        StopCode.VALUE_UNSUPPORTED,
                        table.name(),
                        row + " holds -0, which TiDB stores as 0. Set it to 0 on the source.");
            });
        }
    }

    private Optional<String> find(Table table, String condition) {
        return search.find(
                table,
                "(" + condition + ") AND " + router.filters().sqlOf(router.normal(table.name())),
                () -> budget != null && spent.hasRun(budget));
    }
}
