package io.tidewire.replicator.migration.findings;

import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.PrintedView;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import java.util.Optional;

/** Finds the views that the target lacks, or runs with other rights. */
record ViewFindings(StatementParser parser, Session from, Session to) {
    /** For a view that has not been copied yet. */
    Optional<Finding> forecast(TableName name) {
        SourceStatement definition = definition(name);
        PrintedView view = PrintedView.parse(definition.text());
        if (view.callsStoredFunction()) {
            return Optional.of(missing(name, view, false));
        }
        boolean hasDefiner = view.definer().size() == 2
                && new Catalog(to)
                        .hasAccount(view.definer().get(0), view.definer().get(1));
        return Optional.of(rights(name, definition)).filter(any -> !view.invoker() && !hasDefiner);
    }

    /** {@code owned} says whether the task has created the view. */
    Optional<Finding> compare(TableName name, boolean owned) {
        SourceStatement definition = definition(name);
        PrintedView view = PrintedView.parse(definition.text());
        Optional<Entry> entry = new Catalog(to).entry(parser.router().onTarget(name));
        if (!owned) {
            return Optional.of(missing(name, view, entry.isPresent()));
        }
        return entry.filter(found -> found.kind() == Entry.Kind.VIEW)
                .map(found -> PrintedView.parse(new Catalog(to).definition(found)))
                .filter(held -> held.invoker() != view.invoker()
                        || (!view.invoker() && !held.definer().equals(view.definer())))
                .map(held -> rights(name, definition));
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

    private static Finding rights(TableName name, SourceStatement definition) {
        PrintedView view = PrintedView.parse(definition.text());
        return Consequence.VIEW_RIGHTS.of(
                name,
                "on the source it runs as " + (view.invoker() ? "its caller" : String.join("@", view.definer())),
                "Create that account, locked if nobody logs in to it, and run as an administrator: "
                        + Table.decode(definition.text()).replaceFirst("^CREATE", "CREATE OR REPLACE") + ";");
    }
}
