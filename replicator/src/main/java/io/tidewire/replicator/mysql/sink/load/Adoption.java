package io.tidewire.replicator.mysql.sink.load;

import static java.util.stream.Collectors.toCollection;

import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.LeftOut;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.sink.ddl.Translator;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.state.SqlStateStore;
import io.tidewire.replicator.stop.StopCode;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the tables that were loaded some other way, for a task that starts at a given binlog position. */
public record Adoption(
        SourceServer source,
        StatementParser parser,
        Session target,
        SqlStateStore store,
        TaskTables tables,
        Translator translator) {
    private static final Logger LOG = LoggerFactory.getLogger(Adoption.class);

    /** Stores the mappings that a copy would have stored, and returns the names of the adopted tables. */
    Set<TableName> run() {
        Router router = parser.router();
        Map<TableName, TableMapping> mappings = new TreeMap<>();
        Set<TableName> adopted = selectedOnTarget(router);
        for (TableName name : adopted) {
            store.tables().otherOwner(name).ifPresent(task -> {
                throw new TableStop(StopCode.NAME_CONFLICT, name, "task " + task + " writes to it on the target.");
            });
            mappings.put(name, TableMapping.NONE);
        }
        try (Session from = source.connect()) {
            Catalog catalog = new Catalog(from);
            for (Entry entry : catalog.selectedEntries(router)) {
                TableName name = router.onTarget(entry.name());
                if (router.isShard(name)) {
                    continue;
                }
                if (!adopted.contains(name)) {
                    LOG.warn(
                            "The target lacks {}. Unless the source made it after --start-at, run tidewire recopy for it",
                            name);
                } else if (!source.flavor().isSameKind(target.flavor()) && entry.kind() == Entry.Kind.TABLE) {
                    translator
                            .definition(
                                    parser.definition(parser.routed(LeftOut.strip(parser, catalog.table(entry)))),
                                    true,
                                    List.of())
                            .notes()
                            .forEach(mapped -> mappings.put(name, withCollationsOf(name, mapped.notes())));
                }
            }
            // Tables that are made later inherit the source's default collation.
            for (Database database : catalog.selectedDatabases(router)) {
                translator
                        .database(TableCreator.creation(parser, database), true)
                        .notes()
                        .forEach(mapped -> mappings.put(mapped.name(), mapped.notes()));
            }
        }
        store.transact(() -> mappings.forEach(store.mappings()::put));
        return adopted;
    }

    /** Whoever has loaded the table has chosen its collations. */
    private TableMapping withCollationsOf(TableName name, TableMapping mapping) {
        Map<String, TableMapping.Original> columns = new TreeMap<>(mapping.columns());
        for (Column held : new Catalog(target).columns(name)) {
            columns.computeIfPresent(
                    held.name().toLowerCase(Locale.ROOT),
                    (key, original) -> new TableMapping.Original(
                            original.type(), original.octets(), original.collation(), held.collation(), null));
        }
        return new TableMapping(mapping.collation(), columns, mapping.marks());
    }

    private Set<TableName> selectedOnTarget(Router router) {
        Catalog catalog = new Catalog(target);
        return catalog.databases().stream()
                .map(Database::name)
                .filter(name -> tables.coverage().hasDatabase(router.normal(name))
                        || router.routes().destinations().contains(router.normal(name)))
                .flatMap(name -> catalog.entries(name).stream())
                .map(entry -> router.normal(entry.name()))
                .filter(name -> tables.coverage().has(name)
                        && !router.isShard(name)
                        && !router.rules().merges().namesDestination(name))
                .collect(toCollection(TreeSet::new));
    }
}
