package io.tidewire.replicator.migration.findings;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.change.LeftOut;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.PrintedTable;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.state.RehearsalStore;
import io.tidewire.replicator.mysql.sink.state.TableRows;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds how applications would behave differently on the target, from what both servers have now. It writes nothing. */
public final class Survey {
    /** A table or view has just been dropped or changed, or a view has lost its table or its definer. */
    static final Set<Integer> GONE = Set.of(1049, 1054, 1146, 1356, 1449);

    private final StatementParser parser;
    private final Router router;
    private final Session from;
    private final Session to;
    private final TargetDialect dialect;
    private final List<Finding> found = new ArrayList<>();
    private final Set<TableName> mergedTables = new HashSet<>();
    private final Set<List<Object>> surveyedShards = new HashSet<>();
    private int sharedCounters;
    private boolean hasWordpress;

    public Survey(StatementParser parser, Session from, Session to) {
        this.parser = parser;
        this.from = from;
        this.to = to;
        router = parser.router();
        dialect = TargetDialect.of(from.flavor(), to, router.rules());
    }

    /** Adds the tables and views that a task has copied, and its rehearsal. {@code readsRows} also looks for orphans, which scans child tables. */
    public Survey ofCopied(String task, boolean readsRows) {
        new RehearsalStore(to, task).read().forEach(shape -> found.addAll(Rehearsal.findings(shape)));
        Map<TableName, String> owners = TableRows.owners(to);
        for (Entry entry : new Catalog(from).selectedEntries(router)) {
            TableName onTarget = router.onTarget(entry.name());
            unlessGone(() -> {
                if (entry.kind() == Entry.Kind.VIEW) {
                    found.addAll(new ViewFindings(parser, dialect, from, to)
                            .compare(entry.name(), task.equals(owners.get(onTarget))));
                } else if (router.isShard(onTarget)) {
                    addShard(entry);
                } else if (entry.kind() == Entry.Kind.TABLE && task.equals(owners.get(onTarget))) {
                    from.doing("reading the definition of " + entry.name());
                    Table source = new Table(entry, List.of(), List.of(), new Catalog(from).definition(entry));
                    to.doing("reading the definition of " + onTarget);
                    addTable(source, new Catalog(to).definition(entry.named(onTarget)));
                    if (readsRows && !from.flavor().isSameKind(to.flavor())) {
                        source.foreignKeys().stream()
                                .filter(key -> !LeftOut.foreignKey(router, entry.name(), key))
                                .forEach(key -> unlessGone(() -> new Orphans(router, from, to)
                                        .of(entry.name(), printed(source), key)
                                        .ifPresent(found::add)));
                    }
                }
            });
        }
        return this;
    }

    private void addShard(Entry shard) {
        TableName merged = router.mergedTableOf(shard.name()).orElseThrow();
        Table table = new Table(shard, List.of(), List.of(), new Catalog(from).definition(shard));
        if (surveyedShards.contains(kindOf(table, merged))) {
            addFilters(shard.name());
        } else {
            addTable(table, new Catalog(to).definition(shard.named(merged)));
        }
    }

    /** One shard stands for all that have its columns. While a migration rolls through them, they are of several kinds. */
    private List<Object> kindOf(Table shard, TableName merged) {
        return List.of(
                merged,
                printed(shard).columns().stream().map(PrintedTable.Field::sql).toList());
    }

    private static void unlessGone(Runnable work) {
        try {
            work.run();
        } catch (ServerError e) {
            if (!GONE.contains(e.code())) {
                throw e;
            }
        }
    }

    private PrintedTable printed(Table source) {
        return PrintedTable.parse(source.definition(), parser.dialect().collations());
    }

    /** Adds a table of the source, given the CREATE TABLE that the target has or will get. */
    void addTable(Table source, String targetSql) {
        PrintedTable target = PrintedTable.parse(targetSql, dialect.collations());
        addFilters(source.name());

        Optional<TableName> merged = router.mergedTableOf(source.name());
        if (merged.isPresent() && !surveyedShards.add(kindOf(source, merged.get()))) {
            return;
        }
        String origin = router.rules().merges().originColumn();
        merged.filter(mergedTables::add)
                .ifPresent(name -> found.add(Consequence.MERGED.of(
                        name,
                        "it has the rows of shards such as " + source.name()
                                + (origin.isEmpty() ? "" : ", and its keys are unique only together with " + origin),
                        "")));
        new TableFindings(
                        dialect,
                        parser,
                        merged.orElse(source.name()),
                        merged.orElseGet(() -> router.onTarget(source.name())),
                        printed(source),
                        target)
                .find().stream()
                        .filter(finding -> merged.isEmpty()
                                || found.stream().noneMatch(other -> other.id().equals(finding.id())))
                        .forEach(found::add);
        hasWordpress |= target.column("post_content_filtered").isPresent();
        if (target.columns().stream().anyMatch(column -> column.has("AUTO_INCREMENT"))
                && !target.option("AUTO_ID_CACHE").equals(Optional.of(BigInteger.ONE))) {
            sharedCounters++;
        }
    }

    private void addFilters(TableName table) {
        TableName subject = router.mergedTableOf(table).orElse(table);
        Stream.concat(
                        router.filters().conditionOf(router.normal(table)).stream()
                                .map(condition -> Consequence.ROWS_LEFT_OUT.of(
                                        subject,
                                        "it has a --where on "
                                                + condition.columns().distinct().collect(joining(", ")),
                                        "")),
                        router.filters().droppedFrom(router.normal(table)).stream()
                                .map(column -> Consequence.COLUMN_LEFT_OUT.of(
                                        subject + "." + column, "it has a --drop-column", "")))
                .filter(finding -> !found.contains(finding))
                .forEach(found::add);
    }

    void addUncopiedView(TableName name) {
        unlessGone(() -> found.addAll(new ViewFindings(parser, dialect, from, to).forecast(name)));
    }

    void add(Finding finding) {
        found.add(finding);
    }

    /** All that was added, and the findings about the servers as a whole. */
    public List<Finding> findings() {
        List<Finding> all = new ArrayList<>(found);
        all.addAll(new ProgramFindings(router, from, to).find());
        all.addAll(new SettingFindings(from, to).find());
        all.addAll(new StatementFindings(router, from, to).find(hasWordpress));
        long nodes = sharedCounters > 0 && to.flavor().has(Quirk.IDS_CACHED_BY_NODE)
                ? to.row("SELECT COUNT(*) FROM information_schema.TIDB_SERVERS_INFO")
                        .number(0)
                : 1;
        if (nodes > 1) {
            all.add(
                    Consequence.ID_ORDER.of(
                            "",
                            "the target has " + nodes + " nodes, and " + sharedCounters
                                    + " of the tables have AUTO_INCREMENT",
                            "Where the order of ids matters, create the table on the target with AUTO_ID_CACHE=1 before the first copy."));
        }
        return all;
    }
}
