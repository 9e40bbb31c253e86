package io.tidewire.replicator.migration.switchover;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.migration.cutover.CutOver;
import io.tidewire.replicator.migration.cutover.SourceChanges;
import io.tidewire.replicator.migration.cutover.SourceFence;
import io.tidewire.replicator.migration.findings.Consequence;
import io.tidewire.replicator.migration.verify.Verifier;
import io.tidewire.replicator.migration.wayback.CatchUp;
import io.tidewire.replicator.migration.wayback.PausedTriggers;
import io.tidewire.replicator.migration.wayback.TargetDefinitions;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.model.task.SwitchState;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Grants;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.sink.state.Seal;
import io.tidewire.replicator.mysql.sink.state.TableRows;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A switch from the target back to the source. Each method returns what is in the way, if anything. */
final class WayBack {
    private static final Logger LOG = LoggerFactory.getLogger(WayBack.class);
    private static final List<String> PRIVILEGES = List.of("INSERT", "UPDATE", "DELETE", "ALTER");
    private static final int MOST_ROUNDS = 10;

    /** A commit that has passed TiDB's check for read-only just before the fence ends well within this time. */
    private static final Duration COMMITS_END = Duration.ofMillis(100);

    private final Handover handover;
    private final CutOver task;
    private final Session from;
    private final Router router;
    private final Fences sourceFence;
    private final SourceChanges changes;
    private final Set<TableName> redefined = new TreeSet<>();
    private Position scannedTo;

    WayBack(Handover handover) {
        this.handover = handover;
        task = handover.task;
        from = task.from();
        router = task.source().router();
        sourceFence = new Fences(from, false);
        changes = new SourceChanges(task.source(), from);
        scannedTo = Seal.of(task.to(), task.task()).orElseThrow().position();
    }

    Optional<String> run() throws InterruptedException {
        TargetDefinitions definitions = new TargetDefinitions(task.source(), from, task.to());
        Optional<String> problem = Handover.firstProblem(task::reportSelection, this::refusal, this::findings);
        if (problem.isPresent()) {
            return problem;
        }
        handover.advance(handover.state()
                .withSourceRewritten(true)
                .withFence(
                        false,
                        sourceFence.asItStands(handover.state().fence(false)).orElse(null)));
        handover.state().fence(false).ifPresent(sourceFence::putUp);
        sourceFence.admitPrivileged();
        PausedTriggers triggers = new PausedTriggers(router, from);
        long holder = handover.locks.ownId();
        try (CatchUp rows = new CatchUp(
                task.source(),
                definitions.tables(),
                task.job().target(),
                session -> new SourceLocks(session, handover.locks.taskNumber()).switchHolder() == holder)) {
            handover.atDeadline(rows::abandon);
            triggers.pause();
            return Handover.firstProblem(
                    () -> converge(rows),
                    handover::prepareForPause,
                    () -> lastLiveRound(rows, definitions),
                    () -> handover.pause(() -> inPause(rows, definitions, triggers)));
        }
    }

    /** Gives the source its triggers and its whole fence again, after a way back that has not gone through. */
    static void restoreSource(Session from, Router router, SwitchState state) {
        Fences fences = new Fences(from, false);
        PausedTriggers triggers = new PausedTriggers(router, from);
        if (state.sourceRewritten() && triggers.arePaused()) {
            fences.admitPrivileged();
            triggers.resume();
        }
        state.fence(false).ifPresent(fences::putUp);
    }

    private Optional<String> refusal() {
        if (!router.rules().ignores().isEmpty()) {
            return Optional.of(
                    "the task has --ignore, so its tables are meant to differ, and the way back would copy those differences to the source.");
        } else if (!router.rules().merges().isEmpty() || !router.filters().isEmpty()) {
            return Optional.of(
                    "the task has --merge, --where or --drop-column, so the target's tables cannot take the place of the source's.");
        } else if (!router.routes().isEmpty() && !handover.proxies.alive().isEmpty()) {
            return Optional.of(WayForward.RENAMES);
        }
        return lackingGrants(from, router, sourceFence.isReadOnly())
                .map(grants ->
                        "the way back writes to the source. There, with super_read_only off for a moment: " + grants);
    }

    /** The GRANT statements that the source's account lacks for a way back. */
    static Optional<String> lackingGrants(Session from, Router router, boolean isFenced) {
        Grants grants = new Grants(from);
        Map<String, Collection<String>> lacking = new LinkedHashMap<>();
        new Catalog(from)
                .selectedDatabases(router)
                .forEach(database ->
                        lacking.put(Sql.name(database.name()), grants.lacking(database.name(), PRIVILEGES)));
        Set<String> global = new LinkedHashSet<>(isFenced ? new Fences(from, false).lackingPrivileges() : List.of());
        if (isFenced
                && Stream.of("CONNECTION_ADMIN", from.flavor().readOnlyPrivilege())
                        .noneMatch(grants::hasGlobally)) {
            global.add(
                    from.flavor().has(Feature.PERSISTED_VARIABLES)
                            ? "CONNECTION_ADMIN"
                            : from.flavor().readOnlyPrivilege().replace('_', ' '));
        }
        lacking.put("*", global);
        lacking.values().removeIf(Collection::isEmpty);
        return Optional.of(lacking.entrySet().stream()
                        .map(on -> "GRANT " + String.join(", ", on.getValue()) + " ON " + on.getKey() + ".* TO "
                                + grants.account() + ";")
                        .collect(joining(" ")))
                .filter(any -> !lacking.isEmpty());
    }

    private Optional<String> findings() throws InterruptedException {
        List<Finding> found = new ArrayList<>(handover.planFence().stream().toList());
        if (handover.state().fence(false).isPresent() || sourceFence.isReadOnly()) {
            new SourceFence(router, from, task.to(), task.task())
                    .privilegedWriters(new Grants(from))
                    .ifPresent(found::add);
        }
        sourceChange()
                .ifPresent(detail -> found.add(Consequence.SOURCE_CHANGED.of(
                        "", detail, "Save the rows that only the source has, and accept this.")));
        Verifier.definitionDifferences(task.source(), task.job().target())
                .forEach((table, differences) -> found.add(Consequence.DEFINITION.of(
                        table,
                        String.join("; ", differences),
                        "Undo the DDL on the target, or run it on the source too.")));
        found.addAll(handover.sessionFindings());
        return task.unaccepted(found);
    }

    /** An earlier way back has written to the source itself, and its rows cannot be told from those of others. */
    private Optional<String> sourceChange() {
        Position sealedAt = scannedTo;
        try {
            scanForDdl();
            return handover.state().sourceRewritten()
                    ? Optional.empty()
                    : changes.firstSince(sealedAt)
                            .map(example -> "the source has taken changes since the switch" + example);
        } catch (StopException e) {
            if (e.stopCode() != StopCode.BINLOG_PURGED) {
                throw e;
            }
            scannedTo = new Catalog(from).binlogEnd();
            new Catalog(from).selectedEntries(router).forEach(entry -> redefined.add(entry.name()));
            return Optional.of(
                    "the source has purged its binlog from the time of the switch, so it may have taken changes. The task will copy all tables again");
        }
    }

    private void scanForDdl() {
        Position end = new Catalog(from).binlogEnd();
        redefined.addAll(changes.redefinedSince(scannedTo));
        scannedTo = end;
    }

    /** Goes on for as long as each round has far less to write than the one before. */
    private Optional<String> converge(CatchUp rows) throws InterruptedException {
        long before = Long.MAX_VALUE;
        for (int number = 1; number <= MOST_ROUNDS; number++) {
            CatchUp.Round round = rows.whileLive(table -> true);
            LOG.info(
                    "Round {} has written {} rows to the source in {} ms",
                    number,
                    round.rows(),
                    round.time().toMillis());
            if (round.refusal().isPresent()
                    || round.rows() > before / 2
                    || round.time().compareTo(handover.options.maxPause().dividedBy(2)) < 0) {
                return round.refusal();
            }
            before = round.rows();
        }
        return Optional.empty();
    }

    /** The proxies have noted each write since before this round, so the round in the pause may pass over the other tables. */
    private Optional<String> lastLiveRound(CatchUp rows, TargetDefinitions definitions) throws InterruptedException {
        CatchUp.Round round = rows.whileLive(table -> true);
        if (round.refusal().isEmpty() && handover.options.onlyProxiesWrite()) {
            round = rows.whileLive(written(definitions));
        }
        LOG.info(
                "The last round before the pause has written {} rows in {} ms",
                round.rows(),
                round.time().toMillis());
        Duration expected = round.time();
        scanForDdl();
        return round.refusal()
                .or(definitions::changed)
                .or(() -> Optional.of("a round takes " + expected.toMillis()
                                + " ms, and so would the pause. Raise --max-pause"
                                + (handover.options.onlyProxiesWrite()
                                        ? "."
                                        : ", or pass --only-proxies-write if that is so."))
                        .filter(any -> expected.compareTo(handover.options.maxPause()) > 0));
    }

    private Predicate<CatchUp.TablePair> written(TargetDefinitions definitions) {
        return handover.proxies
                .written(handover.state())
                .filter(any -> handover.options.onlyProxiesWrite())
                .map(definitions::reachedFrom)
                .orElse(table -> true);
    }

    private Optional<String> inPause(CatchUp rows, TargetDefinitions definitions, PausedTriggers triggers)
            throws InterruptedException {
        Clock.SYSTEM.sleep(COMMITS_END);
        Predicate<CatchUp.TablePair> written = written(definitions);
        LOG.info(
                "Running the last round, over {} of {} tables",
                definitions.tables().stream().filter(written).count(),
                definitions.tables().size());
        Optional<String> problem = rows.whileQuiet(written).refusal().or(definitions::changed);
        if (problem.isPresent()) {
            return problem;
        }
        definitions.raiseSourceCounters();
        triggers.resume();
        Position end = new Catalog(from).binlogEnd();
        return handover.decide(() -> {
            TableRows tables = new TableRows(task.to(), task.task());
            redefined.forEach(name -> tables.putState(
                    router.onTarget(name),
                    TableState.pending(true, "it was changed on the source while the target served"),
                    false));
            Seal.resumeAt(task.to(), task.task(), end);
        });
    }
}
