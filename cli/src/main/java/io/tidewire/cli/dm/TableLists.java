package io.tidewire.cli.dm;

import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.rules.Selection.Glob;
import io.tidewire.replicator.model.schema.TableName;
import java.util.ArrayList;
import java.util.List;

/** A source's block and allow list, as Tidewire's include and exclude. No include means every table. */
record TableLists(List<Glob> includes, List<Glob> excludes) {
    /** DM takes this for a system database. */
    private static final Glob HEARTBEAT = new Glob("dm_heartbeat", "*");

    /**
     * In DM a table must pass the lists of databases and then the lists of tables. At each of the two steps, a do
     * list alone decides if there is one, whereas Tidewire's exclude would win over its include.
     */
    static TableLists of(Section list, Patterns patterns, Remarks remarks) {
        List<Glob> includes = list.has("do-dbs") ? databases(list, "do-dbs", patterns) : List.of(Globs.ALL);
        List<Glob> excludes = new ArrayList<>();
        if (isInForce(list, "ignore-dbs", "do-dbs", remarks)) {
            excludes.addAll(databases(list, "ignore-dbs", patterns));
        }
        if (list.has("do-tables")) {
            List<Glob> tables = tables(list, "do-tables", patterns);
            includes = includes.stream()
                    .flatMap(database -> tables.stream().flatMap(table -> Globs.intersection(database, table).stream()))
                    .toList();
        }
        if (isInForce(list, "ignore-tables", "do-tables", remarks)) {
            excludes.addAll(tables(list, "ignore-tables", patterns));
        }
        if (includes.isEmpty()) {
            remarks.decide(
                    list.place(),
                    "No table is left of this list, and a task without include takes every table. Add include below.");
        }
        if (includes.stream().anyMatch(include -> Globs.overlap(include, HEARTBEAT))) {
            excludes.add(HEARTBEAT);
        }
        return new TableLists(
                includes.stream().distinct().toList(),
                excludes.stream().distinct().toList());
    }

    private static boolean isInForce(Section list, String ignoreKey, String doKey, Remarks remarks) {
        list.claim(doKey);
        if (list.has(doKey) && list.has(ignoreKey)) {
            remarks.note(list.place(ignoreKey), "It has no effect in DM beside " + doKey + ".");
        }
        list.claim(ignoreKey);
        return !list.has(doKey);
    }

    private static List<Glob> databases(Section list, String key, Patterns patterns) {
        return list.texts(key).stream()
                .flatMap(database -> patterns.toGlobs(list.place(key), database, "*").stream())
                .toList();
    }

    private static List<Glob> tables(Section list, String key, Patterns patterns) {
        return list.sections(key).stream()
                .flatMap(table ->
                        patterns.toGlobs(table.place(), table.required("db-name"), table.required("tbl-name")).stream())
                .toList();
    }

    boolean has(TableName name) {
        return new Selection(includes, excludes).has(name);
    }

    /** Patterns that match every selected table within {@code scope}. They may match excluded tables too. */
    List<Glob> within(Glob scope) {
        return (includes.isEmpty() ? List.of(Globs.ALL) : includes)
                .stream()
                        .flatMap(include -> Globs.intersection(include, scope).stream())
                        .filter(part -> excludes.stream().noneMatch(exclude -> Globs.covers(exclude, part)))
                        .toList();
    }

    /** Whether each selected table within {@code scope} certainly matches one of the patterns. */
    boolean isCovered(Glob scope, List<Glob> patterns) {
        return within(scope).stream()
                .allMatch(part -> patterns.stream().anyMatch(pattern -> Globs.covers(pattern, part)));
    }
}
