package io.tidewire.replicator.mysql.sink.load;

import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.PrintedTable;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.sink.ddl.Plan;
import io.tidewire.replicator.mysql.sink.ddl.Step;
import io.tidewire.replicator.mysql.sink.design.TableDesign;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.table.SideTables;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.support.Records;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Makes the target ready for the rows of one table or sequence: it creates it, or keeps what a DBA has made. */
final class TableBuilder {
    /** What the mapping has in place of a design that the target has refused for the source's definition. */
    private static final String REFUSED = "refused";

    private final TableCreator creator;
    private final Table source;
    private final TableName name;
    private final List<TableMapping.Difference> learned;
    private final TableMapping old;
    /** A key may not fit the old table that still has its parent's name, so it is added only once that parent is swapped in. */
    private final Predicate<TableName> outdated;

    private Variant variant;
    private boolean globalKeys;
    /** The DBA's empty table, which is used as it is. */
    private Optional<Table> adopted = Optional.empty();
    /** The DBA's table that a second copy replaces. */
    private Optional<Table> model = Optional.empty();

    private TableMapping mapping;

    /**
     * One way to define the table.
     *
     * @param table the source's, with only the foreign keys that it is created with
     * @param declined the foreign keys that it will never have
     */
    private record Variant(Table table, List<ForeignKey> declined, Plan plan) {
        TableMapping complete(TableMapping mapping) {
            return mapping.with(declined.stream()
                    .map(key -> TableMapping.Difference.of(
                            TableMapping.Kind.FOREIGN_KEY_LEFT_OUT, key.name(), key.columns()))
                    .toList());
        }
    }

    /** {@code source} has the target's names. Nothing is written yet. */
    TableBuilder(
            TableCreator creator, Table source, Predicate<TableName> outdated, List<TableMapping.Difference> learned) {
        this.creator = creator;
        this.source = source;
        this.outdated = outdated;
        this.learned = learned;
        name = creator.parser().router().normal(source.name());
        old = creator.store().mappings().get(name);
        // A key that the target has refused is tried again, unless it would be added only later, where it cannot be
        // left out.
        variant = variant(
                dispensableKeys().stream()
                        .filter(key -> old.has(TableMapping.Kind.FOREIGN_KEY_LEFT_OUT, key.name()))
                        .filter(key -> old.has(TableMapping.Kind.OWN_DESIGN) || outdated.test(key.parent()))
                        .toList(),
                true);
        mapping = variant.complete(variant.plan().mapping());
        if (creator.tables().owns(name) && old.has(TableMapping.Kind.OWN_DESIGN) && isTable(source.entry())) {
            findDesign(old.marks(TableMapping.Kind.OWN_DESIGN).get(0).value());
        }
    }

    private void findDesign(String stored) {
        Optional<Entry> entry = creator.catalog().entry(name).filter(TableBuilder::isTable);
        if (stored.equals(REFUSED)
                && entry.filter(found -> !creator.catalog().hasRows(found.name()))
                        .isPresent()) {
            adopt(entry.get());
            return;
        }
        model = entry.map(creator.catalog()::table)
                .or(() -> Optional.of(stored)
                        .filter(json -> json.startsWith("{"))
                        .map(json -> Records.parse(json, Table.class)));
        // The old table may be dropped before the new one exists, so its design is stored for the case of a crash.
        model.ifPresent(found -> mapping = withDesign(Records.print(found)));
    }

    private TableMapping withDesign(String value) {
        return old.with(List.of(new TableMapping.Difference(TableMapping.Kind.OWN_DESIGN, "", List.of(), value)));
    }

    /** Whether the target's table of this name stays as it is. */
    boolean adopts() {
        return adopted.isPresent();
    }

    private Variant variant(List<ForeignKey> declined, boolean withPartitions) {
        Table table = TableSwap.withoutKeys(key -> declined.contains(key) || outdated.test(key.parent()), source);
        return new Variant(
                table,
                declined,
                creator.translator().definition(creator.parser().definition(table), withPartitions, learned));
    }

    /** The task reads its cascades from the target's foreign keys, so only the others can be left out. */
    private List<ForeignKey> dispensableKeys() {
        return isTable(source.entry())
                ? source.foreignKeys().stream().filter(key -> !key.cascades()).toList()
                : List.of();
    }

    private static boolean isTable(Entry entry) {
        return entry.kind() == Entry.Kind.TABLE;
    }

    TableName name() {
        return name;
    }

    /** Keeps an empty table that the task did not create, or stops if that cannot hold the source's rows. */
    void adopt(Entry entry) {
        Table found = creator.catalog().table(entry);
        mapping = design().mappingOf(found);
        adopted = Optional.of(found);
    }

    /** What has to be stored before the table is created, and afterwards its final mapping. */
    TableMapping mapping() {
        return mapping;
    }

    private TableDesign design() {
        return new TableDesign(
                creator.dialect(),
                variant.table(),
                variant.plan().steps().get(0).text(),
                variant.plan().mapping());
    }

    void create(boolean beside) {
        TableName storage = beside ? SideTables.newCopy(name) : name;
        try {
            if (adopted.isPresent()) {
                addCascadingKeys(adopted.get());
            } else {
                createWithFallback(storage);
            }
        } catch (ServerError e) {
            throw refusal(new TableStop(
                    e.refusesSql() ? StopCode.DEFINITION_REFUSED : e.stopCode(),
                    source.name(),
                    (e.refusesSql() ? "the target refuses its definition. " : "it could not be created on the target. ")
                            + e.getMessage()));
        } catch (TableStop e) {
            throw refusal(e);
        }
        if (creator.dialect().translates() && isTable(source.entry()) && adopted.isEmpty()) {
            recordExpressions(storage);
        }
    }

    /** The design is given up with the table that has it, so that the operator has a way on. */
    private TableStop refusal(TableStop stop) {
        if (model.isEmpty() || stop.stopCode() == StopCode.ACCESS_DENIED) {
            return stop;
        }
        creator.store().transact(() -> creator.store().mappings().put(name, withDesign(REFUSED)));
        return stop.and(
                "The source's definition no longer goes with the design that the table has on the target. Drop it there and,"
                        + " to have a design of your own again, create it anew.");
    }

    private void recordExpressions(TableName storage) {
        PrintedTable printed = PrintedTable.parse(
                source.definition(), creator.parser().dialect().collations());
        if (!printed.fingerprints(printed).isEmpty()) {
            PrintedTable held = PrintedTable.parse(
                    creator.catalog().definition(source.entry().named(storage)),
                    creator.dialect().collations());
            mapping = mapping.with(printed.fingerprints(held).stream()
                    .map(fingerprint -> TableMapping.Difference.of(TableMapping.Kind.AS_COPIED, fingerprint, List.of()))
                    .toList());
        }
    }

    private void addCascadingKeys(Table own) {
        for (ForeignKey key : design().missingKeys(own)) {
            if (key.cascades()) {
                creator.ddl().run("ALTER TABLE " + own.name().quoted() + " ADD " + key.clause());
            }
        }
        mapping = design().mappingOf(creator.catalog().table(own.entry()));
    }

    /** A temporary table can have neither partitions nor foreign keys, so those could not be tried out beforehand. */
    private void createWithFallback(TableName storage) {
        Optional<ServerError> refusal = attempt(storage);
        if (refusal.isPresent() && model.isPresent()) {
            globalKeys = true;
            globalKeys = attempt(storage).isEmpty();
        }
        if (refusal.isEmpty() || globalKeys) {
            return;
        }
        List<ForeignKey> declined = variant.declined();
        List<Supplier<Variant>> weaker = new ArrayList<>();
        if (creator.dialect().translates() && source.clauses().has("PARTITION", "BY")) {
            weaker.add(() -> variant(declined, false));
        }
        dispensableKeys()
                .forEach(key -> weaker.add(() -> variant(
                        Stream.concat(declined.stream(), Stream.of(key))
                                .distinct()
                                .toList(),
                        true)));
        if (dispensableKeys().size() > 1) {
            weaker.add(() -> variant(dispensableKeys(), true));
        }
        for (Supplier<Variant> next : weaker) {
            variant = next.get();
            if (attempt(storage).isEmpty()) {
                return;
            }
        }
        throw refusal.get();
    }

    private Optional<ServerError> attempt(TableName storage) {
        try {
            run(storage);
            return Optional.empty();
        } catch (ServerError e) {
            if (!e.refusesSql()) {
                throw e;
            }
            return Optional.of(e);
        }
    }

    private void run(TableName storage) {
        SourceStatement definition = creator.parser().definition(variant.table());
        Step step = variant.plan().steps().get(0);
        Step designed = model.map(found -> step.withText(design().mergedWith(found, old, globalKeys)))
                .orElse(step);
        creator.ddl()
                .runner()
                .run(
                        storage.equals(name) ? designed : designed.on(storage, definition),
                        definition,
                        creator.ddl().marker());
        if (model.isEmpty()) {
            mapping = variant.complete(variant.plan().mapping());
        } else {
            Table made =
                    creator.catalog().table(creator.catalog().entry(storage).orElseThrow());
            mapping = variant.complete(design().mappingOf(
                            new Table(made.entry().named(name), made.columns(), made.indexes(), made.definition())));
        }
    }
}
