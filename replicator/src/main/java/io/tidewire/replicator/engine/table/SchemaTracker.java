package io.tidewire.replicator.engine.table;

import static java.util.Objects.requireNonNull;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.SchemaResolver;
import io.tidewire.replicator.model.api.Sink;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.change.FilterEffects;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Keeps the schema history and the ownership of names in step with the source's DDL. Call it outside a transaction. */
public record SchemaTracker(
        StateStore store, TableStates tables, CopyRequests copies, Sink sink, SchemaResolver resolver) {
    private static final int SCHEMAS_A_COMMIT = 100;

    /** Applies a DDL to the sink and to the history. After a crash, it is called again for the same DDL. */
    public void apply(Ddl ddl) {
        SourceStatement statement = ddl.statement();
        copies.add(
                new Recopy(CopyDisruption.tablesToRestart(statement, tables), "a DDL came while it was being copied"));
        if (FilterEffects.needsCopy(ddl.original())) {
            copies.add(new Recopy(
                    statement.changedTables(), "its DDL touches what the task leaves out, or what a --where reads"));
        }
        sink.apply(ddl, copies::add);

        boolean drops = statement.classified().tokens().sees("DROP");
        boolean onlyDrops = drops || statement.isOnDatabase();
        List<TableName> touched = statement.isOnDatabase()
                ? (drops || replaces(statement) ? tables.ownedIn(statement.namedDatabase()) : List.of())
                : statement.changedTables().stream()
                        .filter(tables.coverage()::has)
                        .distinct()
                        .toList();
        if (statement.isOnDatabase() || touched.stream().noneMatch(name -> isRecorded(ddl, name))) {
            record(ddl, touched, onlyDrops);
        }
        copies.isolate();
        // A cascade can reach a table that no row event names, so the check cannot wait for the table's first row.
        touched.stream()
                .filter(name -> !onlyDrops
                        && tables.follows(name)
                        && tables.schema(name).filter(TableSchema::hasRows).isPresent())
                .forEach(sink::check);
    }

    private static boolean replaces(SourceStatement statement) {
        return statement.classified().tokens().sees("CREATE", "OR");
    }

    private boolean isRecorded(Ddl ddl, TableName name) {
        return tables.schema(name)
                .map(TableSchema::changedBy)
                .filter(ddl.id()::isSameAs)
                .isPresent();
    }

    private void record(Ddl ddl, List<TableName> touched, boolean onlyDrops) {
        SourceStatement statement = ddl.statement();
        Set<TableName> rekeyed = tables.keysAffectedBy(statement);
        Set<TableName> asked = new TreeSet<>(rekeyed);
        asked.removeAll(statement.tables());
        touched.stream()
                .filter(name ->
                        !onlyDrops || (tables.owns(name) && !Ddl.keepsDropped(statement, name, tables.coverage())))
                .forEach(asked::add);
        Map<TableName, TableSchema> after = resolver.after(ddl, asked);
        boolean keepsColumns = statement.isOnDatabase()
                || statement.kind() == StatementKind.TRUNCATE_TABLE
                || statement.classified().tokens().sees("CREATE", "TABLE", "IF");
        store.transact(() -> {
            touched.stream().filter(name -> !after.containsKey(name)).forEach(tables::disown);
            after.forEach((name, resolved) -> {
                // Keep what the DDL cannot have changed, so that a change by hand does not enter the history.
                TableSchema old = tables.schema(name).orElse(resolved);
                boolean redefined = touched.contains(name) && !keepsColumns;
                tables.own(name);
                tables.putSchema(
                        name,
                        new TableSchema(
                                redefined || !resolved.table().definition().isEmpty() ? resolved.table() : old.table(),
                                replaces(statement) || rekeyed.contains(name)
                                        ? resolved.foreignKeys()
                                        : old.foreignKeys(),
                                ddl.id()));
            });
            if (statement.isOnDatabase()) {
                recordDatabase(statement);
            }
        });
    }

    /** New tables inherit the default collation of their database. */
    private void recordDatabase(SourceStatement statement) {
        TableName name = TableName.ofDatabase(statement.namedDatabase());
        if (statement.kind() == StatementKind.DROP_DATABASE) {
            tables.remove(name);
        } else if (!tables.hasSchema(name) || !statement.classified().tokens().has("IF", "NOT", "EXISTS")) {
            Ddl.databaseCollation(statement)
                    .ifPresent(collation -> tables.putSchema(name, TableSchema.ofView(name, collation)));
        }
    }

    /** Stores many schemas, in commits that are small enough for any state store. */
    public void putAll(Map<TableName, TableSchema> schemas) {
        List<Map.Entry<TableName, TableSchema>> all = List.copyOf(schemas.entrySet());
        for (int start = 0; start < all.size(); start += SCHEMAS_A_COMMIT) {
            List<Map.Entry<TableName, TableSchema>> some =
                    all.subList(start, Math.min(all.size(), start + SCHEMAS_A_COMMIT));
            store.transact(() -> some.forEach(schema -> tables.putSchema(schema.getKey(), schema.getValue())));
        }
    }

    /**
     * Starts the schema history of tables that were loaded by hand or under state format 5, from the sink's tables. In the sink a
     * foreign key may be missing or point at the wrong parent, so a table whose cascades differ from the source's is copied
     * again.
     */
    public void adoptUnknown(ChangeSource source) {
        Map<TableName, TableSchema> found = new TreeMap<>();
        tables.owned().stream()
                .filter(name -> !tables.hasSchema(name) && tables.follows(name))
                .forEach(name -> sink.describe(name).ifPresent(schema -> found.put(name, schema)));
        if (!found.isEmpty()) {
            copies.add(new Recopy(
                    source.foreignKeys(found.keySet()).entrySet().stream()
                            .filter(table -> !ForeignKey.areAlike(
                                    cascading(table.getValue()),
                                    cascading(requireNonNull(found.get(table.getKey()))
                                            .foreignKeys())))
                            .map(Map.Entry::getKey)
                            .toList(),
                    "its cascading foreign keys on the target are not those of the source"));
            putAll(found);
            copies.isolate();
        }
    }

    private static List<ForeignKey> cascading(List<ForeignKey> keys) {
        return keys.stream().filter(ForeignKey::cascades).toList();
    }

    /**
     * Replaces a table's columns in the schema history with the sink's, after a table map event has disagreed with the history.
     * That happens after a DDL that the source did not log, and an operator may have made the same change on the target by now.
     *
     * @return whether the columns have changed, so that decoding is worth another try
     */
    public boolean adoptColumns(TableName name) {
        TableSchema old = tables.schema(name).orElseThrow();
        Optional<Table> inSink = sink.describe(name)
                .map(TableSchema::table)
                .filter(table -> !table.columns().equals(old.table().columns())
                        || !table.indexes().equals(old.table().indexes()));
        inSink.ifPresent(table ->
                store.transact(() -> tables.putSchema(name, new TableSchema(table, old.foreignKeys()))));
        return inSink.isPresent();
    }
}
