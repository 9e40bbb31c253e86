package io.tidewire.replicator.migration.switchover;

import io.tidewire.replicator.migration.cutover.CutOver;
import io.tidewire.replicator.migration.cutover.IdCounters;
import io.tidewire.replicator.migration.cutover.IdHeadroom;
import io.tidewire.replicator.migration.cutover.SourceChanges;
import io.tidewire.replicator.migration.cutover.SourceFence;
import io.tidewire.replicator.migration.findings.Consequence;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.load.Statistics;
import io.tidewire.replicator.mysql.sink.merge.MergeStore;
import io.tidewire.replicator.mysql.sink.merge.layout.Layout;
import io.tidewire.replicator.mysql.sink.state.Seal;
import io.tidewire.replicator.mysql.sink.state.TaskProgress;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A switch from the source to the target. Each method returns what is in the way, if anything. */
final class WayForward {
    private static final Logger LOG = LoggerFactory.getLogger(WayForward.class);

    /** The pause begins once the replicator reaches the end of the binlog within this part of --max-pause. */
    private static final int CLOSE_PARTS = 4;

    private static final Duration CLOSE_AT_MOST = Duration.ofMillis(250);

    static final String RENAMES =
            "the task has --rename, and a proxy does not change the names in statements. Stop the proxies, and repoint the applications after the switch.";

    private final Handover handover;
    private final CutOver task;
    private final Session from;
    private final Router router;
    private final TaskProgress progress;
    private final SourceFence otherWriters;
    private final IdHeadroom headroom;
    private final String lastDdl;
    private final List<Layout> mergedLayouts;
    private List<Entry> entries = List.of();

    WayForward(Handover handover) {
        this.handover = handover;
        task = handover.task;
        from = task.from();
        router = task.source().router();
        progress = new TaskProgress(task.to(), task.task());
        otherWriters = new SourceFence(router, from, task.to(), task.task());
        headroom = IdHeadroom.measure(from, router);
        lastDdl = progress.lastDdl();
        mergedLayouts = mergedLayouts();
    }

    private List<Layout> mergedLayouts() {
        MergeStore store = new MergeStore(task.to());
        return router.rules().merges().isEmpty()
                ? List.of()
                : store.tablesOf(task.task()).stream()
                        .map(name -> store.read(name).layout())
                        .toList();
    }

    Optional<String> run() throws InterruptedException {
        return Handover.firstProblem(
                task::reportSelection,
                this::otherNames,
                () -> task.await(new Catalog(from).binlogEnd(), task.job().timeout()),
                this::findings,
                task::verify,
                this::raiseCounters,
                handover::prepareForPause,
                this::awaitNoLag,
                () -> handover.pause(this::inPause));
    }

    private Optional<String> otherNames() {
        if (!router.rules().merges().isEmpty() && !handover.proxies.alive().isEmpty()) {
            return Optional.of(RENAMES.replace("--rename", "--merge"));
        }
        return new MergeStore(task.to())
                .partnersOf(task.task()).entrySet().stream()
                        .findFirst()
                        .map(other -> "task " + other.getKey() + " writes to " + other.getValue()
                                + " too, and one pause cannot cover several sources."
                                + " Stop the applications, and run tidewire cutover for each task.")
                        .or(() -> Optional.of(RENAMES)
                                .filter(any -> !router.routes().isEmpty()
                                        && !handover.proxies.alive().isEmpty()));
    }

    private Optional<String> findings() throws InterruptedException {
        List<Finding> more = new ArrayList<>(handover.planFence().stream().toList());
        more.addAll(otherWriters.findings(true).stream()
                .filter(finding ->
                        !handover.isUnfenced() || !finding.id().equals(Consequence.SOURCE_WRITABLE.id("accounts")))
                .toList());
        more.addAll(handover.sessionFindings());
        WayBack.lackingGrants(from, router, !handover.isUnfenced())
                .ifPresent(grants -> task.report()
                        .note(
                                "note: A way back would need these on the source, which takes no GRANT once it is read-only: "
                                        + grants));
        return task.unaccepted(task.survey(more));
    }

    private Optional<String> raiseCounters() {
        Statistics.analyzePending(task.to(), task.task());
        LOG.info("Raising the target's id counters");
        entries = new Catalog(from).selectedEntries(router);
        return IdCounters.raiseAll(task.source(), entries, task.job().target(), headroom);
    }

    private Optional<String> awaitNoLag() throws InterruptedException {
        Duration close = Collections.min(
                List.of(CLOSE_AT_MOST, handover.options.maxPause().dividedBy(CLOSE_PARTS)));
        for (Stopwatch waited = Clock.SYSTEM.stopwatch();
                !waited.hasRun(task.job().timeout()); ) {
            Position end = new Catalog(from).binlogEnd();
            if (progress.awaitCheckpoint(end, close)
                    && progress.unfinishedWork().isEmpty()) {
                // What would undo the pause shows here already, and the pause then runs code that has been loaded.
                return lateChange();
            }
            Optional<String> problem = task.await(end, task.job().timeout());
            if (problem.isPresent()) {
                return problem;
            }
            Clock.SYSTEM.sleep(close);
        }
        return Optional.of("for the whole --timeout, the replicator has "
                + progress.unfinishedWork()
                        .map(work -> "had yet to " + work)
                        .orElse("been more than " + close.toMillis() + " ms behind")
                + ".");
    }

    /** What has happened since the checks that makes them void. */
    private Optional<String> lateChange() {
        return Optional.of("a DDL has run since the checks. Run this again.")
                .filter(any ->
                        !progress.lastDdl().equals(lastDdl) || !mergedLayouts().equals(mergedLayouts))
                .or(() -> progress.unfinishedWork().map(work -> "the task has yet to " + work + "."))
                .or(() -> headroom.overtaken(from, router)
                        .map(table -> "the source has used up the ids that were left for it in " + table
                                + ". Run this again."));
    }

    private Optional<String> inPause() throws InterruptedException {
        Position end = new Catalog(from).binlogEnd();
        LOG.info("Waiting for the replicator to reach {}", end);
        if (!progress.awaitCheckpoint(end, handover.remaining())) {
            return Optional.of(
                    "the replicator has not reached the end of the binlog within the --max-pause. Run tidewire status.");
        }
        IdCounters counters = new IdCounters(task.source().parser(), from, task.to(), headroom);
        return lateChange()
                .or(otherWriters::problem)
                .or(() -> entries.stream()
                        .filter(entry -> entry.kind() == Entry.Kind.SEQUENCE)
                        .flatMap(entry -> counters.raise(List.of(entry)).stream())
                        .findFirst())
                .or(() -> new SourceChanges(task.source(), from)
                        .firstSince(end)
                        .map(example -> "a writer that bypasses the proxies has changed the source during the pause"
                                + example + "."))
                .or(() -> handover.decide(() -> Seal.write(task.to(), task.task(), end)));
    }
}
