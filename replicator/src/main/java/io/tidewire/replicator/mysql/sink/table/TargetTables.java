package io.tidewire.replicator.mysql.sink.table;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.SourceDialect;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.ChildKey;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.sink.mapping.Sequences;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.mapping.TargetLimits;
import io.tidewire.replicator.mysql.sink.mapping.ValueConversions;
import io.tidewire.replicator.mysql.sink.state.MappingStore;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Caches the target's definitions of a task's tables, each until its {@link TaskTables#version} changes. Not thread-safe. */
public final class TargetTables {
    private static final Logger LOG = LoggerFactory.getLogger(TargetTables.class);

    /** A query for several names makes MariaDB list the database's folder, which a few tables do not repay. */
    private static final int FEWEST_PRELOADED = 8;

    private static final int MOST_PRELOADED = 200;

    private record Cached(TableName name, TargetTable table, Optional<Shard> shard, long version) {}

    private final Flavor source;
    private final SourceDialect dialect;
    private final Router router;
    private final Flavor target;
    private final Catalog catalog;
    private final TaskTables tables;
    private final MappingStore mappings;
    private final Map<TableName, Cached> cache = new HashMap<>();

    /** The target table that each source schema has been checked against. Outdated ones go when the generation changes. */
    private final IdentityHashMap<Table, Cached> bySchema = new IdentityHashMap<>();

    private final Shard.Lookup shards;
    private final Map<TableName, TargetTable> assumed = new HashMap<>();
    private long generation;
    private int sweepAbove;

    public TargetTables(
            Flavor source,
            StatementParser parser,
            Session session,
            TaskTables tables,
            MappingStore mappings,
            Shard.Lookup shards) {
        this.shards = shards;
        this.source = source;
        this.tables = tables;
        this.mappings = mappings;
        dialect = parser.dialect();
        router = parser.router();
        target = session.flavor();
        catalog = new Catalog(session);
    }

    public TableMapping mapping(TableName name) {
        return assumed.containsKey(name) ? get(name).mapping() : mappings.get(name);
    }

    /** Makes a scratch table known, so that a DDL on it can be translated. */
    public void assume(Table table, TableMapping mapping) {
        assumed.put(
                table.name(),
                new TargetTable(
                        table,
                        table.name(),
                        mapping,
                        (original, onTarget) -> null,
                        TargetTable.CascadeRole.NONE,
                        false,
                        Arrival.PLAIN,
                        Sharing.NONE));
    }

    /**
     * A table of the task as the target defines it now.
     *
     * @throws TableStop if it is not there, or cannot take the source's rows faithfully
     */
    public TargetTable get(TableName name) {
        return assumed.containsKey(name) ? assumed.get(name) : cached(name).table();
    }

    /** Present if the rows of this name go into a merged table. */
    public Optional<Shard> shard(TableName name) {
        return cached(name).shard();
    }

    /** Reads many definitions together. A table that this leaves out, or that has a fault, is read alone at its first row. */
    public void preload(Collection<TableName> names) {
        Map<String, List<String>> byDatabase = names.stream()
                .filter(name ->
                        !isCached(name) && tables.follows(name) && !tables.isBeside(name) && !router.isShard(name))
                .collect(groupingBy(TableName::database, Collectors.mapping(TableName::name, toList())));
        byDatabase.forEach((database, missing) -> {
            for (int start = 0; missing.size() - start >= FEWEST_PRELOADED; start += MOST_PRELOADED) {
                List<String> some = missing.subList(start, Math.min(missing.size(), start + MOST_PRELOADED));
                unlessStopped(() -> catalog.tablesWithoutTriggers(database, some)
                        .forEach(table -> unlessStopped(() -> keep(table))));
            }
        });
    }

    private void keep(Table stored) {
        TableName name = stored.name();
        if (tables.owns(name)) {
            cache.put(name, new Cached(name, wrap(name, stored), Optional.empty(), tables.version(name)));
        }
    }

    private static void unlessStopped(Runnable work) {
        try {
            work.run();
        } catch (StopException e) {
            LOG.debug("A definition is left until its first row", e);
        }
    }

    private boolean isCached(TableName name) {
        Cached cached = cache.get(name);
        return cached != null && cached.version() == tables.version(name);
    }

    private Cached cached(TableName name) {
        if (!isCached(name)) {
            if (cache.size() > sweepAbove) {
                cache.keySet().removeIf(dropped -> !tables.owns(dropped));
                sweepAbove = 2 * cache.size();
            }
            Optional<Shard> shard = router.isShard(name) ? Optional.of(shards.get(name)) : Optional.empty();
            TargetTable table = shard.map(Shard::table).orElseGet(() -> load(name));
            cache.put(name, new Cached(name, table, shard, tables.version(name)));
        }
        return requireNonNull(cache.get(name));
    }

    /** Whether someone has changed the columns of a table on the target, so that they are not those of the schema history. */
    public boolean hasDrifted(TableName name) {
        return tables.schema(name)
                .map(TableSchema::table)
                .filter(known -> known.entry().kind() == Entry.Kind.TABLE)
                .flatMap(known -> TargetLimits.columnDifference(
                        known, mappings.get(name).over(new Table(known.entry(), catalog.columns(name), List.of(), ""))))
                .isPresent();
    }

    /** The target table for the rows of a source table. Stops the task if their columns differ. */
    public TargetTable forRowsOf(Table schema) {
        return cachedFor(schema).table();
    }

    /** The name under which the task keeps a source table's state. */
    public TableName nameOf(Table schema) {
        return cachedFor(schema).name();
    }

    /** Like {@link #shard}, by a source table's schema. */
    public Optional<Shard> shardOf(Table schema) {
        return router.rules().merges().isEmpty()
                ? Optional.empty()
                : cachedFor(schema).shard();
    }

    private Cached cachedFor(Table schema) {
        if (generation != tables.generation()) {
            generation = tables.generation();
            bySchema.values().removeIf(known -> known.version() != tables.version(known.name()));
        }
        Cached known = bySchema.get(schema);
        if (known != null) {
            return known;
        }
        TableName name = router.onTarget(schema.name());
        Cached found = cached(name);
        // A shard's schema and its columns in the merged table come from one record.
        if (found.shard().isEmpty()) {
            TargetLimits.columnDifference(schema, found.table().original()).ifPresent(difference -> {
                throw new TableStop(StopCode.TABLE_DIFFERS, name, difference);
            });
        }
        bySchema.put(schema, found);
        return found;
    }

    /** Whether a definition that {@link #get} returned is still valid. */
    public boolean isCurrent(TargetTable table) {
        TableName name = router.normal(table.name());
        return new Cached(name, table, Optional.empty(), tables.version(name)).equals(cache.get(name));
    }

    /** The source's table, as the target's table and its mapping show it. */
    public Optional<TableSchema> describe(TableName name) {
        return catalog.entry(name).map(entry -> {
            if (entry.kind() == Entry.Kind.VIEW) {
                return TableSchema.ofView(router.onSource(name), "");
            }
            Table onTarget = definition(entry);
            Table original = mappings.get(name).over(onTarget);
            return new TableSchema(
                    new Table(
                            original.entry().named(router.onSource(name)), original.columns(), original.indexes(), ""),
                    entry.kind() == Entry.Kind.TABLE ? onTarget.foreignKeys() : List.of());
        });
    }

    private Table definition(Entry entry) {
        return entry.kind() == Entry.Kind.SEQUENCE && !target.has(Feature.SEQUENCE_TABLES)
                ? Sequences.asTable(entry)
                : catalog.table(entry);
    }

    private TargetTable load(TableName name) {
        Entry entry = catalog.entry(SideTables.storageOf(name, tables))
                .filter(found -> tables.owns(name) && found.kind() != Entry.Kind.VIEW)
                .orElseThrow(() -> new TableStop(
                        StopCode.TABLE_MISSING, name, "the target has no such table that this task created."));
        List<String> triggers = catalog.triggers(entry.name());
        if (!triggers.isEmpty()) {
            throw new TableStop(
                    StopCode.TARGET_TRIGGER,
                    name,
                    "on the target it has the triggers " + triggers
                            + ", which would fire for replicated rows. Drop them until the cut-over.");
        }
        return wrap(name, definition(entry));
    }

    private TargetTable wrap(TableName name, Table stored) {
        Entry entry = stored.entry();
        Table definition = tables.isBeside(name)
                ? new Table(entry.named(name), stored.columns(), stored.indexes(), stored.definition())
                : stored;
        TargetLimits.check(definition, router, tables.coverage(), target);
        TargetLimits.checkTargetCharsets(definition, target);
        return new TargetTable(
                definition,
                entry.name(),
                mappings.get(name),
                (original, onTarget) -> ValueConversions.conversion(dialect, target, name, original, onTarget),
                cascadeRole(name, definition),
                !source.isSameKind(target),
                Arrival.of(name, tables),
                Sharing.NONE);
    }

    private TargetTable.CascadeRole cascadeRole(TableName name, Table definition) {
        List<ForeignKey> children = tables.foreignKeys().referringTo(name).stream()
                .map(ChildKey::key)
                .filter(ForeignKey::cascades)
                .toList();
        BitSet onUpdate = new BitSet();
        children.stream()
                .filter(key -> !key.onUpdate().equals(ForeignKey.RESTRICT))
                .flatMap(key -> key.parentColumns().stream())
                .map(definition::indexOf)
                .filter(column -> column >= 0)
                .forEach(onUpdate::set);
        List<ForeignKey> own = tables.foreignKeys().of(name).stream()
                .filter(ForeignKey::cascades)
                .toList();
        return new TargetTable.CascadeRole(
                !children.isEmpty() || !own.isEmpty(),
                Stream.concat(
                                children.stream().map(ForeignKey::parentColumns),
                                own.stream().map(ForeignKey::columns))
                        .flatMap(List::stream)
                        .anyMatch(column -> definition
                                .column(column)
                                .filter(known -> known.family() != Family.TEXT)
                                .isEmpty()),
                children.stream().anyMatch(key -> !key.onDelete().equals(ForeignKey.RESTRICT)),
                onUpdate);
    }
}
