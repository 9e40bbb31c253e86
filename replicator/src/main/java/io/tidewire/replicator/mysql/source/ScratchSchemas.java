package io.tidewire.replicator.mysql.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.api.SchemaResolver;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.change.Renaming;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.flavor.SqlModes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Works out what a DDL does by running it on empty tables, for a sink that has no tables of its own to read back. The server is
 * of the source's kind and is not the source. Each DDL starts from the schema history, so nothing here has to survive a crash.
 * Databases whose names start with {@code prefix} are created and dropped on {@code server}.
 */
public record ScratchSchemas(SourceServer server, String prefix, TaskTables tables) implements SchemaResolver {
    /** How the names of a task's scratch databases start. */
    public static final String PREFIX = "tidewire_scratch_";

    @Override
    public Map<TableName, TableSchema> after(Ddl ddl, Set<TableName> names) {
        SourceStatement statement = ddl.original();
        Map<TableName, TableSchema> after = new TreeMap<>();
        if (statement.kind() == StatementKind.DEFINE_VIEW) {
            names.forEach(name ->
                    after.put(name, TableSchema.ofView(statement.router().onSource(name), "")));
        } else if (statement.isOnDatabase()) {
            boolean empties = statement.kind() == StatementKind.DROP_DATABASE
                    || statement.classified().tokens().sees("CREATE", "OR");
            names.stream()
                    .filter(name -> !empties)
                    .forEach(name -> tables.schema(name).ifPresent(schema -> after.put(name, schema)));
        } else {
            try (Session session = server.connect()) {
                session.doing("working out the result of " + statement);
                new Replay(session, statement).run(ddl.statement().tables(), names, after);
            }
        }
        return after;
    }

    private final class Replay {
        private final Session session;
        private final Catalog catalog;
        private final SourceStatement statement;
        private final StatementParser parser;
        private final Router router;

        /** The source's databases. Each scratch database is named with the prefix and the index in this list. */
        private final List<String> databases = new ArrayList<>();

        Replay(Session session, SourceStatement statement) {
            this.session = session;
            this.statement = statement;
            catalog = new Catalog(session);
            parser = statement.parser();
            router = statement.router();
        }

        void run(List<TableName> used, Set<TableName> asked, Map<TableName, TableSchema> after) {
            session.keep(Map.of("foreign_key_checks", "0"));
            dropDatabases();
            for (TableName name :
                    Stream.concat(used.stream(), asked.stream()).distinct().toList()) {
                tables.schema(name).ifPresent(schema -> create(router.onSource(name), schema));
            }
            // A DROP may name tables outside the selection.
            Tokens head = statement.classified().tokens();
            boolean dropsTables = head.next().is("DROP") && statement.kind() != StatementKind.CHANGE_INDEX;
            send(
                    dropsTables
                            ? parser.ours("DROP " + head.next().keyword() + " IF EXISTS "
                                    + statement.tables().stream()
                                            .map(TableName::quoted)
                                            .collect(joining(", ")))
                            : statement.inUtf8().withoutStartTransaction());
            for (TableName name : asked) {
                TableName onSource = router.onSource(name);
                catalog.entry(inScratch(onSource))
                        .ifPresent(entry -> after.put(
                                name,
                                entry.kind() == Entry.Kind.VIEW
                                        ? TableSchema.ofView(onSource, "")
                                        : read(entry, onSource)));
            }
            dropDatabases();
        }

        private void create(TableName name, TableSchema schema) {
            send(
                    schema.hasRows()
                            ? parser.definition(schema.table())
                            : parser.ours("CREATE VIEW " + name.quoted() + " AS SELECT 1"));
        }

        private void send(SourceStatement sql) {
            byte[] text =
                    Renaming.of(sql, database -> database, this::inScratch).getBytes(ISO_8859_1);
            session.set(Map.of(
                    "sql_mode",
                    SqlModes.forTarget(sql, server.flavor(), server.flavor()),
                    "explicit_defaults_for_timestamp",
                    sql.settings().explicitTimestampDefaults() ? "1" : "0"));
            session.send(text, text.length);
            session.restoreSettings();
        }

        private TableSchema read(Entry entry, TableName name) {
            Table scratch = ExactDefinition.of(server, session, catalog.table(entry));
            Table table = new Table(
                    entry.named(name),
                    scratch.columns(),
                    scratch.indexes(),
                    Renaming.of(parser.definition(scratch), database -> database, this::outOfScratch));
            return new TableSchema(table, router.onTarget(table.foreignKeys()));
        }

        /** The table's name in its scratch database, which is created on first use with the source's default collation. */
        private TableName inScratch(TableName written) {
            TableName name = router.normal(written);
            if (!databases.contains(name.database())) {
                databases.add(name.database());
                session.execute("CREATE DATABASE " + Sql.name(prefix + (databases.size() - 1))
                        + tables.schema(TableName.ofDatabase(router.onTarget(name.database())))
                                .map(database -> " COLLATE "
                                        + Sql.name(database.table().entry().collation()))
                                .orElse(""));
            }
            return new TableName(prefix + databases.indexOf(name.database()), name.name());
        }

        private TableName outOfScratch(TableName name) {
            return new TableName(
                    databases.get(Integer.parseInt(name.database().substring(prefix.length()))), name.name());
        }

        private void dropDatabases() {
            catalog.databases().stream()
                    .filter(database -> database.name().matches(Pattern.quote(prefix) + "\\d+"))
                    .forEach(database -> session.execute("DROP DATABASE " + Sql.name(database.name())));
        }
    }
}
