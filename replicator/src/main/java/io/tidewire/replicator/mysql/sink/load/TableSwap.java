package io.tidewire.replicator.mysql.sink.load;

import static java.util.stream.Collectors.toSet;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.SqlEditor;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.ddl.Step;
import io.tidewire.replicator.mysql.sink.table.SideTables;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Puts a table's new copy in the place of the old one with a single RENAME, so that readers always find all rows of one of them.
 * Foreign keys follow the old table through that RENAME, and have to be brought back. Every step can be repeated after a crash.
 */
public record TableSwap(Session session, StatementParser parser, TaskTables tables, CopyDdl ddl) {
    /** The table with some foreign keys cut out of its definition. */
    static Table withoutKeys(Predicate<ForeignKey> unwanted, Table table) {
        SqlEditor editor = new SqlEditor(table.definition(), new Tokens(table.definition(), Syntax.DEFAULT));
        keyClauses(table).forEach((key, clause) -> {
            if (unwanted.test(key)) {
                editor.replace(clause.peek(-1).start(), endOf(clause), "");
            }
        });
        return new Table(table.entry(), table.columns(), table.indexes(), editor.withComments());
    }

    private static Map<ForeignKey, Tokens> keyClauses(Table table) {
        Map<ForeignKey, Tokens> clauses = new LinkedHashMap<>();
        if (table.definition().contains(" REFERENCES ")) {
            table.clauses()
                    .others()
                    .forEach(clause -> ForeignKey.parse(clause, table.name().database(), Table::decode)
                            .ifPresent(key -> clauses.put(key, clause)));
        }
        return clauses;
    }

    private static int endOf(Tokens clause) {
        List<Token> tokens = clause.toList();
        return tokens.get(tokens.size() - 1).end();
    }

    /** A key as the source prints it, if the history has that text. Servers of one kind tell RESTRICT from NO ACTION. */
    private String clauseOf(ForeignKey key, TableName child) {
        return tables.schema(child)
                .map(TableSchema::table)
                .filter(table -> !table.definition().isEmpty())
                .map(parser::routed)
                .flatMap(table -> Optional.ofNullable(keyClauses(table).get(key))
                        .map(clause -> Table.decode(
                                table.definition().substring(clause.peek().start(), endOf(clause)))))
                .orElse(key.clause());
    }
    /** Frees the names of the old table's constraints, which have to be unique in a database, for the new copy. */
    void prepare(Entry old) {
        Catalog catalog = new Catalog(session);
        dropKeys(old.name(), key -> true);
        if (session.flavor().has(Quirk.CHECK_NAMES_SHARED_BY_DATABASE)) {
            for (Tokens clause : catalog.table(old).clauses().others()) {
                if (clause.sees("CONSTRAINT") && clause.peek(2).is("CHECK")) {
                    ddl.run("ALTER TABLE " + old.name().quoted() + " DROP CHECK "
                            + Sql.name(Table.decode(clause.peek(1).value())));
                }
            }
        }
    }

    public void dropSideTables(TableName name) {
        for (TableName side : List.of(SideTables.newCopy(name), SideTables.oldCopy(name))) {
            new Catalog(session).entry(side).ifPresent(entry -> ddl.run(Step.drop(entry)));
        }
    }

    void swapIn(TableName name) {
        ddl.awaitEarlier(List.of(name), children(name));
        Catalog catalog = new Catalog(session);
        TableName fresh = SideTables.newCopy(name);
        TableName old = SideTables.oldCopy(name);
        boolean movesKeys = session.flavor().has(Quirk.RENAME_BREAKS_FOREIGN_KEYS);
        if (catalog.entry(fresh).isPresent()) {
            if (movesKeys) {
                detachChildren(name);
            }
            ddl.run("RENAME TABLE "
                    + (catalog.entry(name).isPresent() ? name.quoted() + " TO " + old.quoted() + ", " : "")
                    + fresh.quoted() + " TO " + name.quoted());
        }
        dropSideTables(name);
        if (!movesKeys) {
            // The keys still refer to the old table's last name. A table that passes through that name takes them
            // along.
            ddl.run("RENAME TABLE " + name.quoted() + " TO " + old.quoted() + ", " + old.quoted() + " TO "
                    + name.quoted());
        }
        attachChildren(name);
    }

    /** The task can add its own tables' keys again. For a key of any other table, the old table has to go first instead. */
    private void detachChildren(TableName parent) {
        Set<TableName> ours = children(parent).stream()
                .map(this::storageOf)
                .map(TableName::inLowerCase)
                .collect(toSet());
        Predicate<ForeignKey> toParent = key -> tables.foreignKeys().refersTo(key, parent);
        boolean hasOthers = session
                .query(
                        "SELECT DISTINCT TABLE_SCHEMA, TABLE_NAME FROM information_schema.KEY_COLUMN_USAGE WHERE LOWER(REFERENCED_TABLE_NAME) = LOWER(?)",
                        parent.name())
                .stream()
                .map(row -> new TableName(row.text(0), row.text(1)))
                .anyMatch(child -> !ours.contains(child.inLowerCase())
                        && new Catalog(session).foreignKeys(child).stream().anyMatch(toParent));
        if (hasOthers) {
            ddl.run("DROP TABLE IF EXISTS " + parent.quoted());
        } else {
            children(parent).forEach(child -> dropKeys(storageOf(child), toParent));
        }
    }

    private void attachChildren(TableName parent) {
        Catalog catalog = new Catalog(session);
        for (TableName child : children(parent)) {
            Table table = catalog.table(catalog.entry(storageOf(child)).orElseThrow());
            String alter = "ALTER TABLE " + table.name().quoted();
            for (ForeignKey key : tables.foreignKeys().of(child)) {
                if (tables.foreignKeys().refersTo(key, parent)) {
                    if (table.foreignKeys().stream()
                            .noneMatch(present -> present.name().equalsIgnoreCase(key.name()))) {
                        ddl.run(alter + " ADD " + clauseOf(key, child));
                    }
                    if (session.flavor().has(Quirk.INDEXES_FOREIGN_KEY_AGAIN)
                            && TargetDialect.indexesKeyAgain(
                                    tables.schema(child).orElseThrow().table(), key.name(), key.columns())) {
                        ddl.run(alter + " DROP INDEX IF EXISTS " + Sql.name(key.name()));
                    }
                }
            }
        }
    }

    private List<TableName> children(TableName parent) {
        return tables.foreignKeys().childrenOf(List.of(parent)).stream()
                .filter(tables::follows)
                .toList();
    }

    /** The stored state calls a table beside until all swaps of a batch are done. */
    private TableName storageOf(TableName table) {
        TableName stated = SideTables.storageOf(table, tables);
        return new Catalog(session).entry(stated).isPresent() ? stated : table;
    }

    private void dropKeys(TableName table, Predicate<ForeignKey> test) {
        new Catalog(session)
                .foreignKeys(table).stream()
                        .filter(test)
                        .forEach(key ->
                                ddl.run("ALTER TABLE " + table.quoted() + " DROP FOREIGN KEY " + Sql.name(key.name())));
    }
}
