package io.tidewire.replicator.migration.cutover;

import io.tidewire.replicator.migration.Report;
import io.tidewire.replicator.migration.TaskStatus;
import io.tidewire.replicator.migration.findings.FindingText;
import io.tidewire.replicator.migration.findings.Survey;
import io.tidewire.replicator.migration.verify.Verifier;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.task.CopyProgress;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.model.task.SwitchState;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.sink.load.Statistics;
import io.tidewire.replicator.mysql.sink.merge.MergeStore;
import io.tidewire.replicator.mysql.sink.state.FindingStore;
import io.tidewire.replicator.mysql.sink.state.Seal;
import io.tidewire.replicator.mysql.sink.state.StateFormat;
import io.tidewire.replicator.mysql.sink.state.StoredTasks;
import io.tidewire.replicator.mysql.sink.state.SwitchStore;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.mysql.source.SelectionReport;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides whether applications can switch to the target. If so, it raises the target's id counters and seals the task. */
public record CutOver(MysqlSource source, Session from, Session to, Job job, Report report) {
    /** What to decide. {@code accepted} are the operator's ids of findings, or patterns for them. */
    public record Job(ServerUrl source, ServerUrl target, String task, Duration timeout, List<String> accepted) {}

    /** The last item of the report. The names of the components are those of the JSON form. */
    public record Verdict(boolean safe, String reason) {}

    private static final Logger LOG = LoggerFactory.getLogger(CutOver.class);

    /** How long the source has to show no change before the tables are worth comparing. */
    private static final Duration QUIET = Duration.ofSeconds(2);

    private static final Duration POLL = Duration.ofMillis(200);
    private static final int POLLS_PER_REPORT = 50;

    /** Returns whether switching is safe. Uses the task's stored rules. */
    public static boolean run(Job job, Report report) throws InterruptedException {
        try (Session from = SourceServer.connect(job.source());
                Session to = new Session("target", job.target())) {
            StoredTask stored = StoredTasks.require(to, job.task());
            StateFormat.ensure(to);
            CutOver cutOver = open(stored, from, to, job, report);
            Optional<Seal> seal = Seal.of(to, job.task());
            Optional<String> problem = cutOver.reportSelection();
            if (problem.isEmpty()) {
                problem = seal.isPresent() ? cutOver.problemSince(seal.get()) : cutOver.cutOver();
            }
            problem = problem.or(cutOver::unsealedPartner);
            Verdict verdict = new Verdict(
                    problem.isEmpty(),
                    problem.orElse(
                            "the target has all that the source has, and the task is sealed. Point the applications at the target."));
            report.add(
                    List.of(verdict), List.of((verdict.safe() ? "" : "NOT ") + "SAFE to switch: " + verdict.reason()));
            return verdict.safe();
        }
    }

    public static CutOver open(StoredTask stored, Session from, Session to, Job job, Report report) {
        return new CutOver(
                new MysqlSource(job.source(), from, stored.selection(), stored.rules(), Clock.SYSTEM),
                from,
                to,
                job,
                report);
    }

    /** Says what the task covers and what stays behind. Returns a reason if it covers nothing. */
    public Optional<String> reportSelection() {
        report.note(
                "Task " + task() + " covers " + StoredTasks.require(to, task()).selection() + ".");
        SelectionReport selection = new SelectionReport(source.router(), from);
        Stream.concat(selection.unmatchedIncludes().stream(), selection.unselected().stream())
                .forEach(sentence -> report.note("note: " + sentence));
        return Optional.of("the task covers nothing that the source has. Check the spelling of its --include.")
                .filter(any -> selection.matchesNothing());
    }

    public String task() {
        return job.task();
    }

    /** A merged table is complete only once all its tasks are sealed. */
    private Optional<String> unsealedPartner() {
        return new MergeStore(to)
                .partnersOf(task()).entrySet().stream()
                        .filter(other -> Seal.of(to, other.getKey()).isEmpty())
                        .findFirst()
                        .map(other -> "this task is sealed, but task " + other.getKey() + " still writes to "
                                + other.getValue() + ". Cut that over too, and then run this again.");
    }

    /** Applications may be writing to the target by now, so nothing is compared or changed there. */
    private Optional<String> problemSince(Seal seal) {
        report.note("The task was cut over at " + seal.at() + ".");
        return changeSince(seal.position())
                .map(any ->
                        "the source has taken changes since the task was sealed, and the target lacks them. If the applications"
                                + " still use the source, run tidewire reopen.");
    }

    private Optional<String> cutOver() throws InterruptedException {
        SwitchState state = new SwitchStore(to, task()).read().state();
        if (state.step() != SwitchState.Step.SERVING || state.targetFence() != null) {
            return Optional.of("a switch is unfinished, or has left the target read-only. Run tidewire switch.");
        }
        Position end = new Catalog(from).binlogEnd();
        Clock.SYSTEM.sleep(QUIET);
        SourceFence fence = new SourceFence(source.router(), from, to, task());
        Optional<String> problem = changeSince(end);
        if (problem.isEmpty()) {
            problem = await(end, job.timeout()).or(fence::problem);
        }
        if (problem.isPresent()) {
            return problem;
        }
        report.note("The target has all up to " + end + ".");
        // The applications are down while this runs, so findings come before the long comparison.
        problem = unaccepted(survey(fence.findings(false)));
        if (problem.isPresent()) {
            return problem;
        }
        Optional<String> difference = verify();
        if (difference.isPresent()) {
            return changeSince(end).or(() -> difference);
        }
        Statistics.analyzePending(to, task());
        problem = changeSince(end)
                .or(() -> IdCounters.raiseAll(
                        source, new Catalog(from).selectedEntries(source.router()), job.target(), IdHeadroom.NONE))
                .or(fence::problem)
                .or(() -> changeSince(end));
        if (problem.isEmpty()) {
            to.doing("sealing the task");
            Seal.put(to, task(), end);
        }
        return problem;
    }

    /** Compares the tables, which may be changing, and reports each. */
    public Optional<String> verify() throws InterruptedException {
        boolean equal = Verifier.verify(
                new Verifier.Job(
                        job.source(),
                        job.target(),
                        source.router().selection(),
                        source.router().rules()),
                new CopyProgress(Clock.SYSTEM),
                outcome -> report.add(List.of((Record) outcome), outcome.lines()));
        return Optional.of("the tables differ. Run tidewire verify --repair, or tidewire recopy.")
                .filter(any -> !equal);
    }

    /** The findings about the task and its servers, followed by {@code more}. They are stored for tidewire status. */
    public List<Finding> survey(List<Finding> more) {
        List<Finding> found = new ArrayList<>(
                new Survey(source.parser(), from, to).ofCopied(task(), true).findings());
        found.addAll(more);
        new FindingStore(to, task())
                .write(found.stream()
                        .map(finding -> finding.acceptedBy(job.accepted()))
                        .toList());
        return found;
    }

    /** Reports findings, and returns a sentence on those that the operator has not accepted. */
    public Optional<String> unaccepted(List<Finding> found) {
        List<Finding> findings = FindingText.accept(found, job.accepted());
        report.add(findings, FindingText.lines(findings));
        return FindingText.blocking(findings);
    }

    private Optional<String> changeSince(Position position) {
        return new SourceChanges(source, from)
                .firstSince(position)
                .map(example -> "the source still takes changes" + example
                        + ". Stop the applications' writes, and run this again.");
    }

    /** Waits until the task has applied all up to a position, and returns the reason if it does not. */
    public Optional<String> await(Position end, Duration timeout) throws InterruptedException {
        String task = task();
        Stopwatch waited = Clock.SYSTEM.stopwatch();
        for (int polls = 0; ; polls++) {
            TaskStatus status = TaskStatus.read(to, task).get(0);
            Position at = status.position();
            if (at != null && !at.server().equals(end.server()) && at.gtids() == null) {
                return Optional.of(
                        "task " + task + " follows " + at.server() + ", and this source is " + end.server() + ".");
            }
            Optional<String> work = status.unfinishedWork();
            if (at != null && work.isEmpty() && at.reaches(end)) {
                return Optional.empty();
            }
            String behind = at == null
                    ? "is in its first copy"
                    : at.reaches(end)
                            ? "has yet to " + work.orElseThrow()
                            : "is at " + at + ", and the source at " + end;
            if (!status.running()) {
                return Optional.of(
                        "task " + task + " " + behind + ". No replicator runs it: tidewire status says why.");
            }
            if (waited.hasRun(timeout)) {
                return Optional.of(
                        "after the --timeout of " + timeout.toSeconds() + " s, task " + task + " " + behind + ".");
            }
            if (polls % POLLS_PER_REPORT == 0) {
                LOG.info("Waiting: task {} {}", task, behind);
            }
            Clock.SYSTEM.sleep(POLL);
        }
    }
}
