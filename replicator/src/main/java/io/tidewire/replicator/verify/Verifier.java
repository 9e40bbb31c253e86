package io.tidewire.replicator.verify;

import io.tidewire.replicator.schema.Catalog;
import io.tidewire.replicator.schema.Entry;
import io.tidewire.replicator.schema.Notes;
import io.tidewire.replicator.schema.Selection;
import io.tidewire.replicator.schema.Table;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.server.Flavor;
import io.tidewire.replicator.server.RetryException;
import io.tidewire.replicator.server.ServerUrl;
import io.tidewire.replicator.server.Session;
import io.tidewire.replicator.server.StopException;
import io.tidewire.replicator.source.SourceChecks;
import io.tidewire.replicator.state.Notebook;
import io.tidewire.replicator.state.Ownership;
import io.tidewire.replicator.state.StateFormat;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Compares the selected tables and views of two servers, and writes to neither. */
public final class Verifier {
    private final Session source;
    private final Session target;
    private final Consumer<String> report;
    private final DefinitionComparison definitions;
    private final Map<TableName, Notes> notes = new HashMap<>();
    private int objects;
    private int different;
    private long rows;

    private Verifier(Session source, Session target, Consumer<String> report) {
        this.source = source;
        this.target = target;
        this.report = report;
        definitions = new DefinitionComparison(source, target);
        if (source.flavor() != target.flavor() && StateFormat.of(target) > 1) {
            Map<TableName, String> owners = Ownership.owners(target);
            for (String task : Set.copyOf(owners.values())) {
                Notebook.read(target, task).forEach((name, noted) -> {
                    if (task.equals(owners.get(name))) {
                        notes.put(name, noted);
                    }
                });
            }
        }
    }

    /** Reports line by line, and says whether all is equal. */
    public static boolean verify(
            ServerUrl sourceUrl, ServerUrl targetUrl, Selection selection, Consumer<String> report) {
        try (Session source = new Session("source", sourceUrl);
                Session target = new Session("target", targetUrl)) {
            SourceChecks.requireOtherServer(source, target);
            SourceChecks.requireSelect(source, selection);
            return new Verifier(source, target, report).run(selection);
        } catch (RetryException e) {
            throw new StopException(String.valueOf(e.getMessage()), e);
        }
    }

    private boolean run(Selection given) {
        boolean lower = source.variable("lower_case_table_names").equals("1");
        Selection selection = lower ? given.inLowerCase() : given;
        Catalog from = new Catalog(source);
        Catalog to = new Catalog(target);
        for (Session session : List.of(source, target)) {
            session.doing("listing tables");
            session.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
        }
        List<String> databases = from.databases().stream()
                .map(Catalog.Database::name)
                .filter(selection::hasDatabase)
                .toList();
        if (databases.isEmpty()) {
            throw new StopException(
                    "No database of the source matches " + selection + ", so there is nothing to compare.");
        }
        for (String database : databases) {
            Set<Entry> unmatched = new LinkedHashSet<>(to.entries(database));
            for (Entry entry : from.entries(database)) {
                if (selection.has(entry.name())) {
                    Optional<Entry> twin = to.entry(entry.name());
                    twin.ifPresent(unmatched::remove);
                    conclude(
                            entry.name(),
                            twin.isEmpty() ? List.of("missing on the target") : compare(entry, twin.get()));
                }
            }
            unmatched.stream()
                    .map(Entry::name)
                    .filter(selection::has)
                    .forEach(name -> conclude(name, List.of("only on the target")));
        }
        report.accept(
                different == 0
                        ? "Equal: " + objects + " tables and views, " + rows + " rows."
                        : "Different: " + different + " of " + objects + " tables and views.");
        return different == 0;
    }

    private List<String> compare(Entry entry, Entry twinEntry) {
        if (entry.kind() != twinEntry.kind()) {
            return List.of("a " + entry.kind() + " on the source and a " + twinEntry.kind() + " on the target");
        }
        if (entry.kind() == Entry.Kind.VIEW
                || (entry.kind() == Entry.Kind.SEQUENCE && target.flavor() == Flavor.TIDB)) {
            return List.of();
        }
        Table original = new Catalog(source).table(entry);
        Table twin = new Catalog(target).table(twinEntry);
        List<String> findings =
                new ArrayList<>(definitions.differences(original, twin, notes.getOrDefault(entry.name(), Notes.NONE)));
        if (!original.columnNames().equals(twin.columnNames())) {
            findings.add("rows are not compared, as the columns differ");
            return findings;
        }
        source.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        target.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        RowComparison.Result result = new RowComparison(source, original, target, twin).run();
        source.execute("COMMIT");
        target.execute("COMMIT");
        rows += result.sourceRows();
        findings.addAll(result.differences());
        if (result.more()) {
            findings.add("more rows differ; the source has " + result.sourceRows() + " and the target "
                    + result.targetRows());
        }
        return findings;
    }

    private void conclude(TableName name, List<String> findings) {
        objects++;
        different += findings.isEmpty() ? 0 : 1;
        (findings.isEmpty() ? List.of("equal") : findings).forEach(finding -> report.accept(name + ": " + finding));
    }
}
