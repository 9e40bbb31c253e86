package io.tidewire.replicator.kafka.canal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.change.Renaming;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.SqlEditor;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import java.util.Collections;
import java.util.Set;

/** The type, the table and the text of a DDL's message. */
public final class DdlMessages {
    public static final String TRUNCATE = "TRUNCATE";

    private DdlMessages() {}

    /** A message has no room for the session's database, so names are written in full where that differs from the message's. */
    public static FlatMessage.Statement of(SourceStatement logged) {
        SourceStatement ddl = logged.inUtf8().withoutStartTransaction();
        String type = typeOf(ddl);
        TableName table = ddl.isOnDatabase()
                ? TableName.ofDatabase(ddl.namedDatabase())
                : ddl.tables().get(type.equals("RENAME") ? 1 : 0);
        boolean qualifies = !ddl.isOnDatabase()
                && !table.database().equals(ddl.database())
                && ddl.classified().names().stream().anyMatch(name -> name.database() == null);
        String sql = portable(qualifies ? ddl.withText(Renaming.of(ddl, database -> database, name -> name)) : ddl);
        // Without one, the database would take the default of the consumer's server.
        boolean lacksCollation = ddl.kind() == StatementKind.CREATE_DATABASE
                && Collections.disjoint(ddl.words(), Set.of("character", "charset", "char", "collate"));
        return new FlatMessage.Statement(
                type,
                table,
                lacksCollation
                        ? sql + "\nCOLLATE "
                                + Sql.name(Ddl.databaseCollation(ddl).orElseThrow())
                        : sql);
    }

    /** The text as it has to be for a session with the default sql_mode, and with bytes that are not UTF-8 in hexadecimal. */
    private static String portable(SourceStatement ddl) {
        SqlEditor editor = new SqlEditor(ddl);
        for (Token token : ddl.classified().tokens().toList()) {
            String value = token.value();
            if (token.type() == Token.Type.QUOTED_NAME && ddl.text().charAt(token.start()) == '"') {
                editor.replace(token, Sql.name(value));
            } else if (token.type() == Token.Type.STRING
                    && !Table.encode(Table.decode(value)).equals(value)) {
                editor.replace(token, Sql.hex(value.getBytes(ISO_8859_1)));
            } else if (token.type() == Token.Type.STRING && ddl.settings().noBackslashEscapes()) {
                editor.replace(token, Sql.text(value));
            }
        }
        return Table.decode(editor.withComments());
    }

    private static String typeOf(SourceStatement ddl) {
        return switch (ddl.kind()) {
            case CREATE_TABLE -> "CREATE";
            case DROP_TABLE -> "ERASE";
            case RENAME_TABLE -> "RENAME";
            case TRUNCATE_TABLE -> TRUNCATE;
            case CHANGE_INDEX -> ddl.classified().tokens().sees("DROP") ? "DINDEX" : "CINDEX";
            case ALTER_TABLE -> typeOfAlter(ddl);
            default -> "QUERY";
        };
    }

    /** The first clause decides. */
    private static String typeOfAlter(SourceStatement alter) {
        Tokens clause = alter.classified().body();
        Token verb = clause.next();
        if (verb.is("RENAME") && alter.tables().size() > 1) {
            return "RENAME";
        }
        if (verb.is("ADD") && clause.accept("CONSTRAINT") && !clause.peek().is("UNIQUE", "PRIMARY")) {
            clause.next();
        }
        if (verb.is("ADD") && clause.peek().is("INDEX", "KEY", "UNIQUE", "PRIMARY", "FULLTEXT", "SPATIAL")) {
            return "CINDEX";
        }
        return verb.is("DROP") && clause.peek().is("INDEX", "KEY", "CONSTRAINT") ? "DINDEX" : "ALTER";
    }

    public static FlatMessage.Statement create(String database, String collation) {
        return new FlatMessage.Statement(
                "QUERY",
                TableName.ofDatabase(database),
                "CREATE DATABASE IF NOT EXISTS " + Sql.name(database) + " COLLATE " + Sql.name(collation));
    }

    /** {@code table} has the source's names. */
    public static FlatMessage.Statement create(StatementParser parser, Table table) {
        Table routed = parser.routed(table);
        return new FlatMessage.Statement(
                "CREATE",
                routed.name(),
                portable(parser.definition(routed)).replaceFirst("^CREATE (TABLE|SEQUENCE) ", "$0IF NOT EXISTS "));
    }

    public static FlatMessage.Statement drop(TableName table) {
        return new FlatMessage.Statement("ERASE", table, "DROP TABLE IF EXISTS " + table.quoted());
    }

    public static FlatMessage.Statement truncate(TableName table) {
        return new FlatMessage.Statement(TRUNCATE, table, "TRUNCATE TABLE " + table.quoted());
    }
}
