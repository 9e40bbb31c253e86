package io.tidewire.replicator.mysql.sink.merge;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import io.tidewire.replicator.model.api.Loader;
import io.tidewire.replicator.model.api.SourceReader;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.LeftOut;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.Misfit;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.KeyOrder;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.sink.mapping.TargetLimits;
import io.tidewire.replicator.stop.StopCode;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Copies shards into their merged tables, and leaves the other tables to {@code others}. */
record ShardLoader(
        Loader others,
        SourceServer source,
        StatementParser parser,
        Session session,
        TaskTables tables,
        Shards shards,
        Membership members,
        ShardSetup setup)
        implements Loader {
    private Router router() {
        return parser.router();
    }

    private Set<TableName> withoutShards(Set<TableName> names) {
        return names.stream().filter(name -> !router().isShard(name)).collect(toCollection(TreeSet::new));
    }

    /** The shards among some of the source's tables. It stops at one that cannot be merged, and at a table in a merged table's way. */
    private Map<TableName, Table> shardsAmong(List<Table> definitions) {
        Map<TableName, Table> found = new TreeMap<>();
        for (Table table : definitions) {
            TableName name = router().onTarget(table.name());
            TargetLimits.checkMerge(table.entry(), router());
            if (router().isShard(name)) {
                TargetLimits.check(
                        parser.routed(table), router(), tables.coverage().widened(), session.flavor());
                found.put(name, table);
            }
        }
        return found;
    }

    @Override
    public Creation plan(
            List<Table> definitions, Map<TableName, SourceStatement> views, Set<TableName> replaced, boolean keepsOld) {
        views.keySet()
                .forEach(name ->
                        TargetLimits.checkMerge(new Entry(router().onSource(name), Entry.Kind.VIEW, "", ""), router()));
        Map<TableName, Table> joining = shardsAmong(definitions);
        List<Table> plain = definitions.stream()
                .filter(table -> router().mergedTableOf(table.name()).isEmpty())
                .toList();
        Set<String> needed = Stream.concat(
                        plain.stream().map(Table::name), views.keySet().stream().map(router()::onSource))
                .map(name -> router().normal(name.database()))
                .collect(toSet());
        Creation rest = others.plan(plain, views, withoutShards(replaced), keepsOld);
        return new Creation() {
            @Override
            public Set<TableName> beside() {
                return rest.beside();
            }

            @Override
            public void prepare(List<Database> databases) {
                rest.prepare(databases.stream()
                        .filter(database -> needed.contains(router().normal(database.name()))
                                || !router().rules().merges().hasShardsIn(router().normal(database.name())))
                        .toList());
                setup.run(joining, replaced.stream().filter(router()::isShard).collect(toSet()), false);
            }

            @Override
            public void record() {
                rest.record();
            }

            @Override
            public Set<TableName> create() {
                return rest.create();
            }

            @Override
            public TableSchema asHeld(TableName name, TableSchema schema) {
                return joining.containsKey(name)
                        ? new TableSchema(shards.view(name).asHeld(schema.table()), List.of())
                        : rest.asHeld(name, schema);
            }
        };
    }

    /** The shards' definitions are taken as they are now, so they must have had no DDL since the starting point. */
    @Override
    public Set<TableName> adopt() {
        Map<TableName, Table> found;
        try (Session from = source.connect()) {
            Catalog catalog = new Catalog(from);
            found = shardsAmong(catalog.selectedEntries(router()).stream()
                    .filter(entry -> router().mergedTableOf(entry.name()).isPresent())
                    .map(entry -> LeftOut.strip(parser, catalog.table(entry)))
                    .toList());
        }
        setup.run(found, Set.of(), true);
        found.keySet().forEach(shards::view);
        return Stream.concat(found.keySet().stream(), others.adopt().stream()).collect(toSet());
    }

    @Override
    public void expect(Table table, List<KeyRange> ranges) {
        members.shard(router().onTarget(table.name()))
                .ifPresentOrElse(shard -> members.put(List.of(shard.filled(true))), () -> others.expect(table, ranges));
    }

    @Override
    public void clear(Table table, KeyRange range) {
        TableName name = router().onTarget(table.name());
        if (!router().isShard(name)) {
            others.clear(table, range);
            return;
        }
        MergedView view = shards.view(name);
        KeyOrder key = KeyOrder.of(table)
                .filter(order -> !view.origin().isEmpty()
                        && table.key().stream()
                                .allMatch(i -> view.table()
                                                .indexOf(table.columns().get(i).name())
                                        == i))
                .orElseThrow(() -> new TableStop(
                        StopCode.TABLE_DIFFERS, name, "its key ranges cannot be found in its merged table."));
        session.execute("DELETE FROM " + view.table().name().quoted() + " WHERE "
                + view.rowsOf(members.shard(name).orElseThrow(), router()) + " AND "
                + key.onTarget(view.table(), source, session.flavor()).condition(range));
    }

    /** A merged table is analyzed once its last shard has its rows. */
    @Override
    public void copied(Set<TableName> names) {
        Set<TableName> due = withoutShards(names);
        names.stream()
                .filter(router()::isShard)
                .map(members::mergedOf)
                .distinct()
                .filter(merged -> members.shards(shard -> shard.merged().equals(merged)
                                && tables.state(shard.name()).lacksRows())
                        .isEmpty())
                .forEach(due::add);
        others.copied(due);
    }

    @Override
    public Optional<Recopy> weaken(TableName table, Misfit misfit) {
        return router().isShard(table) ? Optional.empty() : others.weaken(table, misfit);
    }

    @Override
    public SourceReader.Options readOptions() {
        return others.readOptions();
    }

    @Override
    public long chunkBytes() {
        return others.chunkBytes();
    }

    @Override
    public long largestRow() {
        return others.largestRow();
    }

    @Override
    public TableWriter open(Table table) {
        return others.open(table);
    }

    @Override
    public void swapIn(Set<TableName> names) {
        others.swapIn(names);
    }

    @Override
    public void forgetFallbacks(TableName table) {
        others.forgetFallbacks(table);
    }

    @Override
    public boolean gatherStatistics(Duration time) throws InterruptedException {
        return others.gatherStatistics(time);
    }

    @Override
    public void dropUnfinished(Set<TableName> names) {
        others.dropUnfinished(names);
    }
}
