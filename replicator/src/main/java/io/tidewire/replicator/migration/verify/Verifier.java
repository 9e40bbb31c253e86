package io.tidewire.replicator.migration.verify;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.migration.findings.Consequence;
import io.tidewire.replicator.model.rules.Ignore;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.Routes;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.CopyProgress;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Grants;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.sink.merge.Member;
import io.tidewire.replicator.mysql.sink.state.FindingStore;
import io.tidewire.replicator.mysql.sink.state.StateFormat;
import io.tidewire.replicator.mysql.sink.state.StoredTasks;
import io.tidewire.replicator.mysql.sink.state.TableRows;
import io.tidewire.replicator.mysql.sink.table.SideTables;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.mysql.source.SourceChecks;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The verify command: compares the selected tables and views of two servers, and may have what differs repaired. */
public final class Verifier {
    private static final Logger LOG = LoggerFactory.getLogger(Verifier.class);
    private static final int WORKERS = 4;

    /** Runs a task until it has caught up. */
    public interface CatchUp {
        void run(StoredTask task) throws InterruptedException;
    }

    /**
     * What to compare, and how.
     *
     * @param repair present if what differs is to be repaired
     */
    public record Job(
            ServerUrl source,
            ServerUrl target,
            Selection selection,
            Rules rules,
            SourceLimits limits,
            Optional<CatchUp> repair) {
        public Job(ServerUrl source, ServerUrl target, Selection selection, Rules rules) {
            this(source, target, selection, rules, SourceLimits.DEFAULT, Optional.empty());
        }
    }

    private final Servers servers;
    private final Router router;
    private final Consumer<Outcome> report;
    private final Map<Outcome.Result, Long> counts = new EnumMap<>(Outcome.Result.class);
    private long rows;

    private Verifier(Servers servers, Consumer<Outcome> report) {
        this.servers = servers;
        this.report = report;
        router = servers.router;
    }

    /** Like {@link #verify(Job, CopyProgress, Consumer)}, with the report line by line. */
    public static boolean verify(Job job, Consumer<String> report) throws InterruptedException {
        return verify(
                job, new CopyProgress(Clock.SYSTEM), outcome -> outcome.lines().forEach(report));
    }

    /**
     * Reports each table as soon as it has its verdict, and returns whether everything is equal in the end.
     *
     * @throws StopException if no difference was found, but some tables could not be compared
     */
    public static boolean verify(Job job, CopyProgress progress, Consumer<Outcome> report) throws InterruptedException {
        MysqlSource source;
        try (Session from = SourceServer.connect(job.source());
                Session to = new Session("target", job.target())) {
            SourceChecks.requireOtherServer(from, to);
            SourceChecks.requireSelect(from, job.selection());
            source = new MysqlSource(job.source(), from, job.selection(), job.rules(), Clock.SYSTEM);
            warnOfOtherRules(to, from.flavor().identity(), job.rules());
        }
        try (Servers servers = new Servers(source, job.target(), job.limits(), WORKERS)) {
            return new Verifier(servers, report)
                    .run(job.repair().map(catchUp -> new Repair(servers, catchUp)), progress);
        }
    }

    /** Without a task's merges and filters, what it has left out on purpose would look lost. */
    private static void warnOfOtherRules(Session to, String source, Rules given) {
        if (given.shaping().equals(Rules.NONE.shaping())
                && new Grants(to).lacking("tidewire", List.of("SELECT")).isEmpty()
                && StateFormat.isCurrent(to)) {
            StoredTasks.all(to).stream()
                    .filter(task -> task.position()
                                    .filter(at -> at.server().equals(source))
                                    .isPresent()
                            && !task.rules().shaping().equals(given.shaping()))
                    .forEach(task -> LOG.warn(
                            "Task {} has --merge, --where or --drop-column. To compare its tables, give verify the same options",
                            task.name()));
        }
    }

    /**
     * Compares the tables of a running task on one connection to each server.
     *
     * @return the source's names of the tables whose rows differ or could not be compared
     */
    public static Set<TableName> tablesWithDifferentRows(
            MysqlSource source, ServerUrl targetUrl, String task, SourceLimits limits) throws InterruptedException {
        try (Servers servers = new Servers(source, targetUrl, limits, 1)) {
            List<TableName> names = new Verifier(
                            servers,
                            skipped -> skipped.lines().forEach(line -> LOG.warn("{}, so it may lack changes", line)))
                    .names();
            // A view has no rows of its own, and may have been left out.
            servers.onSource(catalog -> catalog.selectedEntries(source.router())).stream()
                    .filter(entry -> entry.kind() == Entry.Kind.VIEW)
                    .map(Entry::name)
                    .forEach(names::remove);
            LiveTask live = new LiveTask(servers, StoredTasks.require(servers.target, task));
            live.awaitHeartbeat();
            Set<TableName> differing = new TreeSet<>();
            BiConsumer<TableName, Verdict> collect = (name, verdict) -> {
                if (!verdict.rowsAgree()) {
                    differing.addAll(MergedTables.counted(name)
                            .map(new MergedTables(servers)::shardsOf)
                            .orElse(List.of(name)));
                }
            };
            if (!live.runs()
                    || !new Comparer(servers, false, new CopyProgress(Clock.SYSTEM))
                            .compareLive(live, names, collect)
                            .isEmpty()) {
                throw new RetryException("The status of task " + task
                        + " is out of date, so the task cannot be paused for a comparison.");
            }
            return differing;
        }
    }

    /** How the definitions of tables and views differ, by the source's names. It reads no rows. */
    public static Map<TableName, List<String>> definitionDifferences(MysqlSource source, ServerUrl targetUrl)
            throws InterruptedException {
        Map<TableName, List<String>> differences = new TreeMap<>();
        try (Servers servers = new Servers(source, targetUrl, SourceLimits.DEFAULT, 1)) {
            new Comparer(servers, false, new CopyProgress(Clock.SYSTEM))
                    .compareDefinitions(
                            new Verifier(servers, skipped -> {}).names(),
                            (name, verdict) -> differences.put(name, verdict.findings()));
        }
        differences.values().removeIf(List::isEmpty);
        return differences;
    }

    private boolean run(Optional<Repair> repair, CopyProgress progress) throws InterruptedException {
        if (servers.onSource(catalog -> catalog.selectedDatabases(router)).isEmpty()) {
            throw new StopException(
                    StopCode.NOTHING_SELECTED,
                    "No database of the source matches " + router.selection() + ", so there is nothing to compare.");
        }
        if (repair.isPresent()) {
            repair.get()
                    .prepare(servers.onSource(catalog -> catalog.selectedEntries(router)).stream()
                            .map(Entry::name)
                            .toList());
        }
        Map<TableName, Verdict> toRepair = new LinkedHashMap<>();
        new Comparer(servers, repair.isPresent(), progress).compare(names(), (name, verdict) -> {
            if (repair.isPresent() && verdict.repair().isPresent()) {
                toRepair.put(name, verdict);
            } else {
                conclude(name, verdict);
            }
        });
        if (!toRepair.isEmpty()) {
            repair.orElseThrow()
                    .request(toRepair.entrySet().stream()
                            .collect(toMap(
                                    Map.Entry::getKey,
                                    table -> table.getValue().repair().orElseThrow())));
            new Comparer(servers, false, progress).compare(List.copyOf(toRepair.keySet()), (name, verdict) -> {
                if (verdict.findings().isEmpty()) {
                    add(
                            name,
                            Outcome.Result.REPAIRED,
                            verdict.rows(),
                            requireNonNull(toRepair.get(name)).findings());
                } else {
                    conclude(name, verdict);
                }
            });
        }
        return summarize();
    }

    private boolean summarize() {
        long different = counts.getOrDefault(Outcome.Result.DIFFERENT, 0L);
        long undecided = counts.getOrDefault(Outcome.Result.UNDECIDED, 0L);
        long tables = counts.values().stream().mapToLong(count -> count).sum()
                - counts.getOrDefault(Outcome.Result.SKIPPED, 0L);
        if (different > 0 && StateFormat.isHidden(servers.target)) {
            LOG.warn(
                    "Without SELECT on the target's tidewire database, what a task has left out or has yet to apply counts as a difference");
        }
        report.accept(new Outcome.Summary(
                different + undecided == 0,
                tables,
                different,
                counts.getOrDefault(Outcome.Result.REPAIRED, 0L),
                undecided,
                rows));
        if (different == 0 && undecided > 0) {
            throw new StopException(
                    StopCode.VERIFY_INCOMPLETE,
                    undecided + " of " + tables + " tables and views could not be compared. The others are equal.");
        }
        return different == 0;
    }

    /** The source's names for the tables of either server. A table with ignore rules is reported as skipped instead. */
    private List<TableName> names() {
        servers.target.doing("listing tables");
        List<TableName> names = new ArrayList<>(servers.onSource(catalog -> catalog.selectedEntries(router)).stream()
                .map(Entry::name)
                .toList());
        UnaryOperator<TableName> fold = servers.target.flavor().foldsCase() ? TableName::inLowerCase : name -> name;
        Set<TableName> matched = names.stream().map(router::onTarget).map(fold).collect(Collectors.toSet());
        Routes routes = router.rules().routes();
        MergedTables merged = new MergedTables(servers);
        Set<TableName> mergedNames =
                merged.shards().stream().map(Member::merged).collect(Collectors.toSet());
        Stream.concat(
                        servers.onSource(catalog -> catalog.selectedDatabases(router)).stream()
                                .map(database -> router.onTarget(database.name())),
                        routes.destinations().stream())
                .distinct()
                .flatMap(database -> new Catalog(servers.target).entries(database).stream())
                .map(Entry::name)
                .filter(name -> !matched.contains(fold.apply(name)) && !SideTables.includes(name))
                .filter(name -> !mergedNames.contains(name))
                .flatMap(name -> routes.toSource(name).stream())
                .filter(name -> router.selection().has(router.normal(name)))
                .forEach(names::add);

        Set<TableName> listed = names.stream().map(router::normal).collect(Collectors.toSet());
        merged.shards().stream()
                .map(shard -> router.onSource(shard.name()))
                .filter(name -> !listed.contains(name))
                .forEach(names::add);
        for (TableName table : merged.withoutOrigin()) {
            if (merged.coversAllOf(table)) {
                names.add(MergedTables.countOf(table));
            } else {
                add(
                        MergedTables.countOf(table),
                        Outcome.Result.SKIPPED,
                        0,
                        List.of(
                                "it has other shards too. Without --origin-column, a row that no shard has would not be found"));
            }
        }
        Set<String> findings = findingIds();
        names.removeIf(name -> {
            if (findings.contains(Consequence.VIEW_MISSING.id(name))) {
                add(name, Outcome.Result.SKIPPED, 0, List.of("the task has left this view out, which is a finding"));
                return true;
            }
            Set<Ignore.Event> ignored = router.rules().ignoredFor(router.normal(name));
            if (!ignored.isEmpty()) {
                add(name, Outcome.Result.SKIPPED, 0, List.of("it ignores " + ignored));
            }
            return !ignored.isEmpty();
        });
        return names;
    }

    private Set<String> findingIds() {
        return StateFormat.of(servers.target) == 0
                ? Set.of()
                : TableRows.owners(servers.target).values().stream()
                        .distinct()
                        .flatMap(task -> new FindingStore(servers.target, task).read().stream())
                        .map(Finding::id)
                        .collect(Collectors.toSet());
    }

    private void conclude(TableName name, Verdict verdict) {
        Outcome.Result decided = verdict.findings().isEmpty() ? Outcome.Result.EQUAL : Outcome.Result.DIFFERENT;
        add(name, verdict.disturbed() ? Outcome.Result.UNDECIDED : decided, verdict.rows(), verdict.findings());
    }

    private void add(TableName name, Outcome.Result result, long tableRows, List<String> findings) {
        counts.merge(result, 1L, Long::sum);
        rows += tableRows;
        report.accept(new Outcome.OfTable(name.toString().strip(), result, tableRows, findings));
    }
}
