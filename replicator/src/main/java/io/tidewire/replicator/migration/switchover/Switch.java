package io.tidewire.replicator.migration.switchover;

import io.tidewire.replicator.migration.Report;
import io.tidewire.replicator.migration.cutover.CutOver;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.mysql.client.Processes;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.sink.state.StateFormat;
import io.tidewire.replicator.mysql.sink.state.StoredTasks;
import io.tidewire.replicator.mysql.sink.state.SwitchStore;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Backoff;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The switch command: moves the applications of a task to the target, or back to the source. */
public final class Switch {
    private static final Logger LOG = LoggerFactory.getLogger(Switch.class);

    /** A proxy that undoes an earlier switch has the lock for a moment. */
    private static final Duration LOCK_PATIENCE = Duration.ofSeconds(5);

    /**
     * How to switch.
     *
     * @param fenceAll whether to make the side that is left read-only although it serves other databases too
     * @param onlyProxiesWrite whether the operator vouches that nothing writes to the target except through the proxies
     */
    public record Options(boolean back, Duration maxPause, boolean fenceAll, boolean onlyProxiesWrite) {}

    /**
     * The last item of the report. The names of the components are those of the JSON form.
     *
     * @param serving "source" or "target"
     * @param tso TiDB's timestamp at the switch
     */
    public record Verdict(
            boolean switched,
            String serving,
            String reason,
            @Nullable Long pauseMillis,
            @Nullable String tso) {}

    private final CutOver.Job job;
    private final Options options;
    private final Report report;
    private @Nullable Handover handover;
    private long taskNumber;
    private long lockHolder;

    private Switch(CutOver.Job job, Options options, Report report) {
        this.job = job;
        this.options = options;
        this.report = report;
    }

    /** Returns whether the wanted side serves in the end. An unfinished switch is finished or undone first. */
    public static boolean run(CutOver.Job job, Options options, Report report) throws InterruptedException {
        return new Switch(job, options, report).run();
    }

    private boolean run() throws InterruptedException {
        Optional<String> problem;
        try {
            problem = attempt();
        } catch (RetryException | StopException e) {
            if (handover == null) {
                throw e;
            }
            problem = Optional.of(e instanceof StopException stop ? stop.withCode() : String.valueOf(e.getMessage()));
        }
        return conclude(problem);
    }

    private Optional<String> attempt() throws InterruptedException {
        try (Session from = SourceServer.connect(job.source());
                Session to = new Session("target", job.target())) {

            StoredTask task = StoredTasks.require(to, job.task());
            StateFormat.ensure(to);
            taskNumber = task.number();
            lock(from);
            SwitchStore.Stored stored = Recovery.settle(new SwitchStore(to, job.task()), () -> from);
            CutOver cutOver = CutOver.open(task, from, to, job, report);
            if (stored.onTarget() != options.back()) {
                // A server that has restarted may have forgotten part of its fence.
                if (stored.onTarget()) {
                    WayBack.restoreSource(from, cutOver.source().router(), stored.state());
                } else {
                    stored.state().fence(true).ifPresent(new Fences(to, true)::putUp);
                }
                return Optional.empty();
            }
            Handover started = new Handover(cutOver, options, stored);
            handover = started;
            return options.back() ? new WayBack(started).run() : new WayForward(started).run();
        }
    }

    private void lock(Session from) {
        SourceLocks locks = new SourceLocks(from, taskNumber);
        // An earlier session of this command may still be waiting in a statement.
        if (lockHolder != 0 && locks.switchHolder() == lockHolder) {
            new Processes(from).kill(new Processes.Identity(String.valueOf(lockHolder), "", ""));
        }
        if (!locks.takeSwitch(LOCK_PATIENCE)) {
            throw new StopException(
                    StopCode.ORDER_REFUSED,
                    "Another switch of task " + job.task() + " is running, on connection " + locks.switchHolder()
                            + " of the source.");
        }
        lockHolder = locks.ownId();
    }

    /** Whatever has happened, the stored state says how it has ended. */
    private boolean conclude(Optional<String> problem) throws InterruptedException {
        Backoff backoff = new Backoff(Duration.ofSeconds(1));
        for (Stopwatch waited = Clock.SYSTEM.stopwatch(); ; Clock.SYSTEM.sleep(backoff.next())) {
            List<Session> opened = new ArrayList<>();
            try (Session to = new Session("target", job.target())) {
                SwitchStore store = new SwitchStore(to, job.task());
                Supplier<Session> source = () -> {
                    if (opened.isEmpty()) {
                        opened.add(SourceServer.connect(job.source()));
                        lock(opened.get(0));
                    }
                    return opened.get(0);
                };
                SwitchStore.Stored stored = Recovery.settle(store, source);
                if (handover != null && stored.onTarget() && stored.state().sourceRewritten()) {
                    WayBack.restoreSource(source.get(), handover.task.source().router(), stored.state());
                }
                return announce(
                        stored.onTarget(),
                        store.proxies().stream()
                                .filter(SwitchStore.Proxy::alive)
                                .count(),
                        problem);
            } catch (RetryException e) {
                if (waited.hasRun(job.timeout())) {
                    throw new RetryException(
                            e.getMessage() + " The switch may be unfinished. Run this command again.", e);
                }
                LOG.warn("{} Trying again, to finish the switch or undo it.", e.getMessage());
            } finally {
                opened.forEach(Session::close);
            }
        }
    }

    private boolean announce(boolean onTarget, long proxies, Optional<String> problem) {
        String side = onTarget ? "target" : "source";
        boolean switched = onTarget != options.back();
        Optional<Duration> pause = Optional.ofNullable(handover).flatMap(Handover::pauseTaken);
        Optional<String> tso = Optional.ofNullable(handover).flatMap(Handover::timestamp);
        String reason = !switched
                ? problem.orElse("") + " The applications stay on the " + side + "."
                : (handover == null
                                ? "nothing is left to do. "
                                : pause.map(time -> "the pause took " + time.toMillis() + " ms. ")
                                        .orElse(""))
                        + (proxies == 0
                                ? "No proxy runs, so point the applications at the " + side + " now."
                                : (proxies == 1 ? "1 proxy serves" : proxies + " proxies serve")
                                        + " the applications from there.")
                        + (onTarget || handover == null
                                ? ""
                                : " Start tidewire replicate, and the task follows the source again.");
        List<String> lines = new ArrayList<>(tso.map(found -> "TiDB's TSO at the switch is " + found + ".").stream()
                .toList());
        lines.add((!switched ? "NOT SWITCHED" : (handover == null ? "ALREADY on the " : "SWITCHED to the ") + side)
                + ": " + reason);
        report.add(
                List.of(new Verdict(
                        switched, side, reason, pause.map(Duration::toMillis).orElse(null), tso.orElse(null))),
                lines);
        return switched;
    }
}
