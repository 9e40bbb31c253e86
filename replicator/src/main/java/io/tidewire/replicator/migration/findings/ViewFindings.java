package io.tidewire.replicator.migration.findings;

import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.PrintedView;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.mysql.sink.translate.Expressions;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Finds the views that the target lacks, or runs with other rights or results. */
record ViewFindings(StatementParser parser, TargetDialect dialect, Session from, Session to) {
    private static final String DEFAULT_COLLATION = "default_collation_for_utf8mb4";

    /** For a view that has not been copied yet. */
    List<Finding> forecast(TableName name) {
        SourceStatement definition = definition(name);
        PrintedView view = PrintedView.parse(definition.text());
        if (view.callsStoredFunction()) {
            return List.of(missing(name, view, false));
        }
        List<Finding> found = ofQuery(name, view);
        if (!view.invoker()
                && !(view.definer().size() == 2
                        && new Catalog(to)
                                .hasAccount(
                                        view.definer().get(0), view.definer().get(1)))) {
            found.add(rights(name, definition));
        }
        return found;
    }

    /** {@code owned} says whether the task has created the view. */
    List<Finding> compare(TableName name, boolean owned) {
        SourceStatement definition = definition(name);
        PrintedView view = PrintedView.parse(definition.text());
        Optional<Entry> entry = new Catalog(to).entry(parser.router().onTarget(name));
        if (!owned) {
            return List.of(missing(name, view, entry.isPresent()));
        }
        List<Finding> found = ofQuery(name, view);
        entry.filter(held -> held.kind() == Entry.Kind.VIEW).ifPresent(held -> {
            PrintedView shown = PrintedView.parse(new Catalog(to).definition(held));
            if (shown.invoker() != view.invoker()
                    || (!view.invoker() && !shown.definer().equals(view.definer()))) {
                found.add(rights(name, definition));
            }
            try {
                found.addAll(letterCase(name, held.name()));
            } catch (ServerError e) {
                if (!to.threw(e) || !Survey.GONE.contains(e.code())) {
                    throw e;
                }
                found.add(Consequence.VIEW_MISSING.of(
                        name, "reading it on the target fails with " + e.answer(), "Create it again on the target."));
            }
        });
        return found;
    }

    /** Text that a view makes from literals gets the server's default collation. TiDB's catalog does not show that, so a query asks. */
    private List<Finding> letterCase(TableName name, TableName onTarget) {
        List<Column> columns = new Catalog(from)
                .columns(name).stream()
                        .filter(column -> Collations.ignoresCase(column.collation()))
                        .toList();
        if (columns.isEmpty() || !to.flavor().has(Quirk.VIEWS_ARE_PLAIN_QUERIES)) {
            return List.of();
        }
        ResultRow held = to.row(columns.stream()
                        .map(column -> "COLLATION(v." + Sql.name(column.name()) + ")")
                        .collect(joining(", ", "SELECT ", ""))
                + " FROM (SELECT 1) one LEFT JOIN (SELECT * FROM " + onTarget.quoted() + " LIMIT 0) v ON FALSE");
        return IntStream.range(0, columns.size())
                .filter(i -> held.text(i).endsWith("_bin"))
                .mapToObj(i -> Consequence.LETTER_CASE.of(
                        name + "." + columns.get(i).name(),
                        "this column of the view is " + held.text(i) + " on the target",
                        to.variable(DEFAULT_COLLATION).endsWith("_bin")
                                ? "SET GLOBAL " + DEFAULT_COLLATION + " = '"
                                        + (Collations.pads(columns.get(i).collation())
                                                ? "utf8mb4_general_ci"
                                                : "utf8mb4_0900_ai_ci")
                                        + "';"
                                : ""))
                .toList();
    }

    private List<Finding> ofQuery(TableName name, PrintedView view) {
        List<Finding> found = new ArrayList<>();
        if (!to.flavor().has(Quirk.VIEWS_ARE_PLAIN_QUERIES)) {
            return found;
        }
        Tokens query = new Tokens(view.body(), Syntax.DEFAULT);
        if (query.has("ORDER", "BY") && !query.has("LIMIT")) {
            found.add(Consequence.VIEW_ORDER.of(
                    name, "the target ignores its ORDER BY", "Add the ORDER BY to the queries that use the view."));
        }
        // Most views could be written through, and few are. A CHECK OPTION shows that it is meant to be.
        if (view.checksRows()) {
            found.add(Consequence.VIEW_WRITES.of(name, "it has a CHECK OPTION", "Write to its table."));
        } else if (from.first(
                        "SELECT 1 FROM information_schema.VIEWS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND IS_UPDATABLE = 'YES'",
                        name.database(),
                        name.name())
                .isPresent()) {
            found.add(Consequence.VIEW_READ_ONLY.of(name, "it is updatable on the source", ""));
        }
        return found;
    }

    private SourceStatement definition(TableName name) {
        from.doing("reading the view " + name);
        return new Catalog(from)
                .view(name, parser)
                .routed(parser.router().selection())
                .inUtf8();
    }

    private static Finding missing(TableName name, PrintedView view, boolean replaced) {
        String cause = view.callsStoredFunction()
                ? "it calls a stored function"
                : "the target refuses it, and the task's log says why";
        return Consequence.VIEW_MISSING.of(
                name,
                cause + (replaced ? ". The target has a view of that name that Tidewire did not make" : ""),
                replaced ? "" : "Create a view in its place on the target, or change the queries that use it.");
    }

    private Finding rights(TableName name, SourceStatement definition) {
        String sql =
                Expressions.rewrite(dialect, parser.dialect().collations(), definition.text(), Expressions.Place.VIEW);
        PrintedView view = PrintedView.parse(definition.text());
        return Consequence.VIEW_RIGHTS.of(
                name,
                "on the source it runs as " + (view.invoker() ? "its caller" : String.join("@", view.definer())),
                "Create that account, locked if nobody logs in to it, and run as an administrator: "
                        + Table.decode(sql).replaceFirst("^CREATE", "CREATE OR REPLACE") + ";");
    }
}
