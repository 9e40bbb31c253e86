package io.tidewire.replicator.mysql.source;

import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.Routes;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Grants;
import io.tidewire.replicator.mysql.client.Session;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Compares a task's patterns with the source's tables, so that a misspelled pattern cannot silently leave tables out. */
public final class SelectionReport {
    private static final int MOST_NAMED = 50;

    private final Router router;
    private final Session session;
    private final List<String> databases;
    private final Map<String, List<TableName>> tables = new HashMap<>();

    public SelectionReport(Router router, Session session) {
        this.router = router;
        this.session = session;
        session.doing("listing databases and tables");
        databases = new Catalog(session)
                .databases().stream()
                        .map(database -> router.normal(database.name()))
                        .filter(name -> !Selection.isSystem(name))
                        .toList();
    }

    /** A sentence for each include that matches nothing. */
    public List<String> unmatchedIncludes() {
        return router.selection().includes().stream()
                .filter(glob -> !matchesAny(glob))
                .map(glob ->
                        "--include '" + glob + "' matches nothing on the source, or nothing that this account can see.")
                .toList();
    }

    public boolean matchesNothing() {
        return !router.selection().includes().isEmpty()
                && router.selection().includes().stream().noneMatch(this::matchesAny);
    }

    /** A sentence for each exclude that matches nothing. It may be meant for tables that come and go. */
    public List<String> unmatchedExcludes() {
        return router.selection().excludes().stream()
                .filter(glob -> !matchesAny(glob))
                .map(glob -> "--exclude '" + glob + "' matches nothing on the source now.")
                .toList();
    }

    /** A sentence for each rename that names a column, as far as the source's tables tell. */
    public List<String> columnRenames() {
        return router.routes()
                .lines()
                .lines()
                .map(Routes.Rename::parse)
                .filter(rename -> rename.from().name().contains(".")
                        && !tablesOf(rename.from().database()).contains(rename.from()))
                .map(rename -> "--rename '" + rename + "' names no table of the source. Columns cannot be renamed.")
                .toList();
    }

    /** The server's databases that the task does not cover. */
    public List<String> unselectedDatabases() {
        return databases.stream()
                .filter(name -> !router.selection().hasDatabase(name))
                .toList();
    }

    /** Sentences on the databases and tables that the task does not cover, and a warning if the account may not see them all. */
    public List<String> unselected() {
        List<String> sentences = new ArrayList<>();
        List<String> left = unselectedDatabases();
        if (!left.isEmpty()) {
            sentences.add("These databases of the source are not selected, and stay behind: " + String.join(", ", left)
                    + ".");
        }
        List<String> tablesLeft = databases.stream()
                .filter(router.selection()::hasDatabase)
                .flatMap(name -> tablesOf(name).stream())
                .filter(table -> !router.selection().has(table))
                .map(TableName::toString)
                .toList();
        if (!tablesLeft.isEmpty()) {
            sentences.add("These tables of selected databases are left out: "
                    + String.join(", ", tablesLeft.subList(0, Math.min(MOST_NAMED, tablesLeft.size())))
                    + (tablesLeft.size() > MOST_NAMED ? " and " + (tablesLeft.size() - MOST_NAMED) + " more." : "."));
        }
        Grants grants = new Grants(session);
        if (!grants.hasGlobally("SHOW DATABASES") && !grants.hasGlobally("SELECT")) {
            sentences.add(
                    "The source may have more unselected databases, which this account cannot see without SHOW DATABASES.");
        }
        return sentences;
    }

    private boolean matchesAny(Selection.Glob glob) {
        return databases.stream()
                .filter(glob::matchesDatabase)
                .anyMatch(database ->
                        glob.table().equals("*") || tablesOf(database).stream().anyMatch(glob::matches));
    }

    private List<TableName> tablesOf(String database) {
        return tables.computeIfAbsent(
                database,
                name -> new Catalog(session)
                        .entries(name).stream()
                                .map(entry -> router.normal(entry.name()))
                                .toList());
    }
}
