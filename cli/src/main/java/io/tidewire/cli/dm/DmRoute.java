package io.tidewire.cli.dm;

import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.rules.Selection.Glob;
import io.tidewire.replicator.model.schema.TableName;
import java.util.List;
import java.util.Locale;

/**
 * Where DM sends some tables of a source.
 *
 * @param table the target's table, or * if each table keeps its name
 */
record DmRoute(String place, Level level, Glob from, String database, String table) {
    /** A table follows the first of these that has a route for it. */
    enum Level {
        TABLE,
        DATABASE,
        UNROUTED
    }

    /** One rule of DM gives several routes if its pattern has a class such as [0-3]. */
    static List<DmRoute> of(Section rule, Patterns patterns, Remarks remarks) {
        for (String key : List.of("extract-table", "extract-schema", "extract-source")) {
            String place = rule.claim(key);
            if (rule.has(key)) {
                remarks.decide(
                        place,
                        "Tidewire would not fill this column. Its origin-column holds 'task:database.table' instead, and needs a new copy.");
            }
        }
        String tables = rule.text("table-pattern");
        List<Glob> globs =
                patterns.toGlobs(rule.place(), rule.required("schema-pattern"), tables.isEmpty() ? "*" : tables);
        String database = rule.required("target-schema");
        String table = rule.text("target-table");
        if (!NamePattern.isPlainName(database)
                || !(table.isEmpty() || NamePattern.isPlainName(table))
                || Selection.isSystem(database.toLowerCase(Locale.ROOT))) {
            remarks.decide(
                    rule.place(),
                    "Tidewire cannot route to a system database, or to a name with . = * or ?, so this rule is left out.");
            return List.of();
        }
        return globs.stream()
                .map(from -> new DmRoute(
                        rule.place(),
                        tables.isEmpty() ? Level.DATABASE : Level.TABLE,
                        from,
                        database,
                        !table.isEmpty() ? table : Globs.isLiteral(from.table()) ? from.table() : "*"))
                .toList();
    }

    boolean keepsNames() {
        return table.equals("*");
    }

    TableName apply(TableName name) {
        return new TableName(database, keepsNames() ? name.name() : table);
    }

    /** The target's tables that this route can write, in lower case, since TiDB ignores the case of names. */
    Glob destinations() {
        return new Glob(
                database.toLowerCase(Locale.ROOT), (keepsNames() ? from.table() : table).toLowerCase(Locale.ROOT));
    }

    /** Whether rename can express it: one table or one whole database. */
    boolean isOneToOne() {
        return Globs.isLiteral(from.database())
                && (keepsNames() ? from.table().equals("*") : Globs.isLiteral(from.table()));
    }

    String asMerge() {
        return from + "=" + database + "." + table;
    }

    String asRename() {
        return keepsNames() ? from.database() + "=" + database : asMerge();
    }
}
