package io.tidewire.replicator.mysql.sink.load;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.api.Loader;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Expression;
import io.tidewire.replicator.model.schema.PrintedView;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.ddl.Plan;
import io.tidewire.replicator.mysql.sink.ddl.Step;
import io.tidewire.replicator.mysql.sink.ddl.Translator;
import io.tidewire.replicator.mysql.sink.ddl.Views;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.mapping.TargetLimits;
import io.tidewire.replicator.mysql.sink.state.SqlStateStore;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import io.tidewire.replicator.stop.StopCode;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Creates the databases, tables and views of a snapshot on the target. */
public record TableCreator(
        StatementParser parser,
        Session session,
        Catalog catalog,
        SqlStateStore store,
        TaskTables tables,
        Translator translator,
        CopyDdl ddl,
        TableSwap swap,
        Views views,
        TargetDialect dialect,
        Fallbacks fallbacks) {

    /** See {@link Loader#plan}. */
    Loader.Creation plan(
            List<Table> originals,
            Map<TableName, SourceStatement> viewDefinitions,
            Set<TableName> replaced,
            boolean keepsOld) {

        Set<TableName> wanted = new TreeSet<>(viewDefinitions.keySet());
        List<Table> routed = originals.stream().map(parser::routed).toList();
        ddl.awaitEarlier(
                Stream.concat(wanted.stream(), routed.stream().map(Table::name)).toList(), replaced);
        Map<TableName, Entry> kept = keepsOld ? oldTables(routed) : new HashMap<>();
        Predicate<TableName> outdated =
                parent -> kept.containsKey(parser.router().normal(parent))
                        || tables.isBeside(parser.router().normal(parent));
        Map<TableName, TableBuilder> builders = new LinkedHashMap<>();
        Map<TableName, List<TableMapping.Difference>> learned = dialect.translates() ? fallbacks.of(routed) : Map.of();
        // A column's default may name a sequence, so those come first.
        for (Table table : routed.stream()
                .sorted(comparing(table -> table.entry().kind() != Entry.Kind.SEQUENCE))
                .toList()) {
            TargetLimits.check(table, parser.router(), tables.coverage().widened(), session.flavor());
            TableName name = parser.router().normal(table.name());
            builders.put(name, new TableBuilder(this, table, outdated, learned.getOrDefault(name, List.of())));
            wanted.add(name);
        }
        NameConflicts conflicts = new NameConflicts(session, tables::owns, store.tables()::otherOwner);
        conflicts.requireDistinct(
                Stream.concat(wanted.stream(), tables.owned().stream().filter(name -> !replaced.contains(name)))
                        .toList());
        Set<Entry> toDrop = new LinkedHashSet<>();
        replaced.stream()
                .filter(tables::owns)
                .forEach(name -> catalog.entry(name).ifPresent(toDrop::add));
        for (TableName name : wanted) {
            conflicts.foreignEntry(name, toDrop).ifPresent(entry -> {
                if (entry.kind() == Entry.Kind.VIEW) {
                    toDrop.add(entry);
                } else {
                    adopt(entry, Optional.ofNullable(builders.get(name)));
                }
            });
        }

        builders.values().stream()
                .filter(TableBuilder::adopts)
                .map(TableBuilder::name)
                .forEach(name -> {
                    kept.remove(name);
                    catalog.entry(name).ifPresent(toDrop::remove);
                });
        kept.values().forEach(toDrop::remove);
        return new Creation(builders, viewDefinitions, wanted, replaced, toDrop, kept);
    }

    /** {@code kept} are the old tables that stay until their new copies are swapped in. */
    private final class Creation implements Loader.Creation {
        private final Map<TableName, TableBuilder> builders;
        private final Map<TableName, SourceStatement> viewDefinitions;
        private final Set<TableName> wanted;
        private final Set<TableName> replaced;
        private final Set<Entry> toDrop;
        private final Map<TableName, Entry> kept;

        Creation(
                Map<TableName, TableBuilder> builders,
                Map<TableName, SourceStatement> viewDefinitions,
                Set<TableName> wanted,
                Set<TableName> replaced,
                Set<Entry> toDrop,
                Map<TableName, Entry> kept) {
            this.builders = builders;
            this.viewDefinitions = viewDefinitions;
            this.wanted = wanted;
            this.replaced = replaced;
            this.toDrop = toDrop;
            this.kept = kept;
        }

        @Override
        public Set<TableName> beside() {
            return kept.keySet();
        }

        @Override
        public void prepare(List<Database> databases) {
            databases.forEach(TableCreator.this::createDatabase);
            parser.router().routes().destinations().stream()
                    .filter(name -> catalog.database(name).isEmpty()
                            && wanted.stream()
                                    .anyMatch(table -> table.database().equals(name)))
                    .forEach(name -> ddl.run("CREATE DATABASE " + Sql.name(name)));
            storeMappings(builders.values().stream()
                    .filter(builder ->
                            tables.owns(builder.name()) && builder.mapping().has(TableMapping.Kind.OWN_DESIGN))
                    .toList());
            replaced.forEach(swap::dropSideTables);
            toDrop.forEach(entry -> ddl.run(Step.drop(entry)));
            kept.values().forEach(swap::prepare);
        }

        @Override
        public void record() {
            builders.forEach((name, builder) -> store.mappings().put(name, builder.mapping()));
        }

        @Override
        public Set<TableName> create() {
            builders.forEach((name, builder) -> builder.create(kept.containsKey(name)));
            storeMappings(builders.values());
            return createViews(viewDefinitions);
        }

        @Override
        public TableSchema asHeld(TableName name, TableSchema schema) {
            TableMapping mapping = store.mappings().get(name);
            return new TableSchema(
                    mapping.asHeld(schema.table()),
                    schema.foreignKeys().stream()
                            .filter(key -> !mapping.has(TableMapping.Kind.FOREIGN_KEY_LEFT_OUT, key.name()))
                            .toList());
        }
    }

    private static void adopt(Entry entry, Optional<TableBuilder> builder) {
        builder.orElseThrow(() -> new TableStop(
                        StopCode.NAME_CONFLICT,
                        entry.name(),
                        "it is a view on the source, and a table on the target. Drop that table."))
                .adopt(entry);
    }

    private void storeMappings(Collection<TableBuilder> builders) {
        List<TableBuilder> changed = builders.stream()
                .filter(builder -> !builder.mapping().equals(store.mappings().get(builder.name())))
                .toList();
        if (!changed.isEmpty()) {
            store.transact(() -> changed.forEach(builder -> store.mappings().put(builder.name(), builder.mapping())));
        }
    }

    /** The task's tables that the target already has under these names, and that a new copy can be built beside. */
    private Map<TableName, Entry> oldTables(List<Table> routed) {
        Map<TableName, Entry> found = new TreeMap<>();
        for (Table table : routed) {
            TableName name = parser.router().normal(table.name());
            catalog.entry(name)
                    .filter(old -> tables.owns(name)
                            && old.kind() == Entry.Kind.TABLE
                            && table.entry().kind() == Entry.Kind.TABLE)
                    .ifPresent(old -> found.put(name, old));
        }
        return found;
    }

    private void createDatabase(Database database) {
        SourceStatement create = creation(parser, database);
        Plan plan = translator.database(
                create,
                catalog.database(parser.router().onTarget(database.name())).isPresent());
        plan.steps().forEach(step -> ddl.runner().run(step, create, ddl.marker()));
        if (!plan.notes().isEmpty()) {
            store.transact(() -> plan.notes().forEach(mapped -> store.mappings().put(mapped.name(), mapped.notes())));
        }
    }

    /** The CREATE DATABASE for a database of the source, with the target's name. */
    static SourceStatement creation(StatementParser parser, Database database) {
        return parser.ours("CREATE DATABASE " + Sql.name(parser.router().onTarget(database.name())) + " CHARACTER SET "
                + database.charset() + " COLLATE " + Sql.name(database.collation()));
    }

    /** Views can depend on one another, so failed views are retried while others succeed. Returns the views that are left out. */
    private Set<TableName> createViews(Map<TableName, SourceStatement> definitions) {
        Set<TableName> left = new TreeSet<>(definitions.keySet());
        Map<TableName, ServerError> refusals = new TreeMap<>();
        do {
            refusals.clear();
            for (TableName view : left) {
                SourceStatement definition = requireNonNull(definitions.get(view));
                views.define(dialect.translates() ? definition.inUtf8() : definition, ddl.marker())
                        .ifPresent(refusal -> refusals.put(view, refusal));
            }
        } while (left.retainAll(refusals.keySet()));
        refusals.forEach(views::leaveOut);
        if (dialect.translates()) {
            definitions.forEach((view, definition) -> catalog.entry(view).ifPresent(entry -> {
                String fingerprint = Expression.fingerprint(
                        PrintedView.parse(definition.inUtf8().text()).body(),
                        PrintedView.parse(catalog.definition(entry)).body());
                store.transact(() -> store.mappings()
                        .put(
                                view,
                                TableMapping.NONE.with(List.of(TableMapping.Difference.of(
                                        TableMapping.Kind.AS_COPIED, fingerprint, List.of())))));
            }));
        }
        return left;
    }
}
