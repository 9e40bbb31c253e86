package io.tidewire.replicator.migration.check;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.migration.findings.Survey;
import io.tidewire.replicator.model.rules.CollationRule;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Estimates;
import io.tidewire.replicator.mysql.client.Grants;
import io.tidewire.replicator.mysql.client.ReadSession;
import io.tidewire.replicator.mysql.client.ReadSessions;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.sink.load.NameConflicts;
import io.tidewire.replicator.mysql.sink.merge.MergeStore;
import io.tidewire.replicator.mysql.sink.state.DdlJournal;
import io.tidewire.replicator.mysql.sink.state.Seal;
import io.tidewire.replicator.mysql.sink.state.StoredTasks;
import io.tidewire.replicator.mysql.sink.state.TableRows;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import io.tidewire.replicator.mysql.source.LockedSnapshot;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.mysql.source.SourceChecks;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.support.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lists everything that would stop a task, each with its remedy. It leaves nothing behind on either server. */
public final class Check {
    private static final Duration BUDGET_BEFORE_A_RUN = Duration.ofSeconds(20);

    private static final List<String> STATE_PRIVILEGES =
            List.of("SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER");
    private static final List<String> TABLE_PRIVILEGES =
            Stream.concat(STATE_PRIVILEGES.stream(), Stream.of("INDEX")).toList();

    private final MysqlSource source;
    private final Router router;
    private final Session from;
    private final Session to;
    private final String task;
    private final boolean thorough;
    private final boolean mayCopy;
    private final SourceLimits limits;
    private final CheckReport findings;
    private final BinlogChecks binlog;
    private boolean mayRead;
    private Optional<StoredTask> stored = Optional.empty();

    private Check(
            MysqlSource source,
            Session from,
            Session to,
            String task,
            boolean thorough,
            boolean mayCopy,
            SourceLimits limits) {
        this.limits = limits;
        this.mayCopy = mayCopy;
        router = source.router();
        findings = new CheckReport(router.routes());
        this.source = source;
        this.from = from;
        this.to = to;
        this.task = task;
        this.thorough = thorough;
        binlog = new BinlogChecks(source, from, task, thorough, findings);
    }

    /** The full check, which scans every table that may have a row that the target cannot store. */
    public static CheckReport run(
            ServerUrl sourceUrl,
            ServerUrl targetUrl,
            Selection selection,
            Rules rules,
            String task,
            boolean mayCopy,
            SourceLimits limits) {
        try (Session from = SourceServer.connect(sourceUrl);
                Session to = new Session("target", targetUrl)) {
            to.prepareForWriting();
            return new Check(
                            new MysqlSource(sourceUrl, from, selection, rules, Clock.SYSTEM),
                            from,
                            to,
                            task,
                            true,
                            mayCopy,
                            limits)
                    .run();
        }
    }

    /** The quick check at start-up. It omits what the run will find at once anyway, or may get past by using its spool. */
    public static CheckReport beforeRun(
            MysqlSource source, Session from, Session to, String task, boolean mayCopy, SourceLimits limits) {
        return new Check(source, from, to, task, false, mayCopy, limits).run();
    }

    private CheckReport run() {
        TargetHosts hosts = new TargetHosts(to, findings);
        if (!findings.passes(hosts::requireSupportedRelease)
                || !findings.passes(() -> SourceChecks.requireOtherServer(from, to))) {
            return findings;
        }
        boolean logs = findings.passes(() -> SourceChecks.requireBinlog(from))
                || from.variable("log_bin").equals("ON");
        if (!from.flavor().has(Feature.BINLOG) || (!logs && !thorough)) {
            return findings;
        }
        mayRead = findings.passes(() -> SourceChecks.requireSelect(from, router.selection()));
        if (mayRead) {
            binlog.checkPatterns();
        }
        // A database that has only shards does not come to the target.
        List<Database> selected = new Catalog(from)
                .selectedDatabases(router).stream()
                        .filter(database -> !router.rules().merges().hasShardsIn(router.normal(database.name()))
                                || new Catalog(from)
                                        .entries(database.name()).stream()
                                                .map(entry -> router.normal(entry.name()))
                                                .anyMatch(name ->
                                                        router.selection().has(name)
                                                                && router.mergedTableOf(name)
                                                                        .isEmpty()))
                        .toList();
        List<String> databases = new ArrayList<>();
        selected.forEach(database -> findings.passes(
                () -> databases.add(router.routes().isEmpty() ? database.name() : router.onTarget(database.name()))));
        Stream.concat(
                        router.routes().destinations().stream(),
                        router.rules().merges().rules().stream()
                                .map(rule -> rule.to().database()))
                .distinct()
                .filter(name -> !databases.contains(name))
                .toList()
                .forEach(databases::add);
        boolean readsState = checkTarget(databases) && findings.passes(() -> stored = StoredTasks.find(to, task));
        findings.passes(() -> hosts.requireOneCluster(stored.isEmpty()));
        stored.ifPresent(found -> findings.passes(() -> found.requireRoutes(router.routes())));
        if (logs) {
            binlog.checkBinlog(stored.flatMap(StoredTask::position));
        }
        if (mayRead) {
            new FilterChecks(source, from, findings)
                    .run(stored.map(StoredTask::rules).orElse(Rules.NONE), thorough);
        }
        if (!checkCollationRules()) {
            return findings;
        }
        boolean copies = mayCopy && !hasCopied();
        Survey survey = new Survey(source.parser(), from, to);
        if (copies || thorough) {
            checkTables(databases, new Catalog(from).selectedEntries(router), copies && readsState, survey);
        }
        if (thorough) {
            findings.passes(() -> findings.addAll((hasCopied() ? survey.ofCopied(task, true) : survey).findings()));
            checkStop();
        }
        return findings;
    }

    private boolean hasCopied() {
        return stored.flatMap(StoredTask::position).isPresent();
    }

    private boolean checkCollationRules() {
        boolean usable = true;
        for (CollationRule rule : router.rules().collations()) {
            TargetDialect dialect = TargetDialect.of(from.flavor(), to, router.rules());
            String problem = "";
            if (!dialect.translates()) {
                problem = "it works only between different kinds of server";
            } else if (!source.parser().dialect().collations().has(rule.from())) {
                problem = "the source has no " + rule.from();
            } else if (!dialect.collations().has(rule.to())) {
                problem = "the target has no " + rule.to();
            } else if (!dialect.typeMapper().canHold(rule.from(), rule.to())) {
                problem = "the target cannot hold that text as " + Collations.charsetOf(rule.to())
                        + ". Name a collation of utf8mb4";
            }
            if (!problem.isEmpty()) {
                findings.addProblem(
                        StopCode.COLLATION_UNUSABLE, "--collation " + rule + " cannot be used, as " + problem + ".");
                usable = false;
            }
        }
        return usable;
    }

    private boolean checkTarget(List<String> databases) {
        to.doing("checking its settings and privileges");
        Grants grants = new Grants(to);
        for (String setting : List.of("super_read_only", "tidb_super_read_only", "innodb_read_only")) {
            if (to.variable(setting).equals("ON") && !grants.isExemptWriter()) {
                findings.addProblem(
                        StopCode.TARGET_READ_ONLY,
                        "The target is read-only. Turn " + setting + " off"
                                + to.flavor()
                                        .writerPrivilege()
                                        .map(privilege -> ", or grant this account " + privilege)
                                        .orElse("")
                                + ".");
            }
        }
        Map<String, List<String>> lacking =
                new LinkedHashMap<>(Map.of("tidewire", grants.lacking("tidewire", STATE_PRIVILEGES)));
        databases.forEach(name -> lacking.put(name, grants.lacking(name, TABLE_PRIVILEGES)));
        lacking.values().removeIf(List::isEmpty);
        if (!lacking.isEmpty()) {
            findings.addProblem(
                    StopCode.ACCESS_DENIED,
                    lacking.entrySet().stream()
                            .map(entry ->
                                    String.join(", ", entry.getValue()) + " on " + Sql.name(entry.getKey()) + ".*")
                            .collect(
                                    joining("; ", "The account on " + to.peer() + " lacks ", ". Grant it ALL there.")));
        }
        return grants.lacking("tidewire", List.of("SELECT")).isEmpty();
    }

    private void checkTables(List<String> databases, List<Entry> entries, boolean copies, Survey survey) {
        binlog.checkLocks(entries);
        Map<TableName, String> owners = copies ? TableRows.owners(to) : Map.of();
        Set<TableName> ours = owners.keySet().stream()
                .filter(name -> task.equals(owners.get(name)))
                .map(TableName::inLowerCase)
                .collect(Collectors.toSet());
        // Once a copy has begun, a table that the task does not own yet may be the work of a DDL that it has still to
        // record.
        boolean hasBegun = stored.flatMap(StoredTask::copiedAt).isPresent();
        NameConflicts conflicts = new NameConflicts(
                to,
                name -> hasBegun || ours.contains(name.inLowerCase()),
                name -> Optional.ofNullable(owners.get(name)));
        Map<Entry, TableName> names = new LinkedHashMap<>();
        entries.forEach(entry -> findings.passes(() -> names.put(entry, router.onTarget(entry.name()))));
        findings.passes(() -> conflicts.requireDistinct(databases));
        findings.passes(() -> conflicts.requireDistinct(List.copyOf(names.values())));
        try (ReadSessions sessions = new ReadSessions(source.server().url(), Clock.SYSTEM)) {
            ReadSession reader = sessions.add();
            Estimates estimates = new Estimates(reader);
            TableChecks tables =
                    new TableChecks(source, reader, to, findings, mayRead, thorough ? null : BUDGET_BEFORE_A_RUN);
            limits.lockable().stream()
                    .filter(pattern -> entries.stream().noneMatch(entry -> pattern.matches(entry.name())))
                    .forEach(pattern -> findings.warn("--allow-table-lock " + pattern + " matches no selected table."));
            names.forEach((entry, name) -> {
                List<Entry> foreign = new ArrayList<>();
                if (copies) {
                    findings.passes(() -> LockedSnapshot.requireBriefOrAllowed(entry, estimates, limits));
                }
                if (copies && !router.isShard(name)) {
                    findings.passes(() -> conflicts.foreignEntry(name, Set.of()).ifPresent(foreign::add));
                }
                findings.passes(() -> tables.check(entry, foreign.stream().findFirst()));
            });
            new ShardChecks(source, reader, to, findings)
                    .run(
                            tables.passed(),
                            thorough,
                            copies && new MergeStore(to).membersOf(task).isEmpty());
            if (thorough && !hasCopied()) {
                findings.passes(() -> tables.forecast(survey, estimates));
            }
        }
    }

    private void checkStop() {
        if (stored.isPresent()) {
            findings.passes(() -> Seal.requireNone(to, task));
            new DdlJournal(to, task)
                    .latest()
                    .filter(attempt -> attempt.stage() == DdlJournal.Stage.STOPPED)
                    .ifPresent(attempt -> findings.warn("Task " + task + " is stopped at " + attempt.summary()
                            + ", and will try it again. tidewire status says why."));
        }
    }
}
