package io.tidewire.replicator.migration.switchover;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.tidewire.replicator.migration.cutover.CutOver;
import io.tidewire.replicator.migration.findings.Consequence;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.task.Fence;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.model.task.ProxyReport;
import io.tidewire.replicator.model.task.SwitchState;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Grants;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.sink.state.SwitchStore;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The steps that a switch has in both directions: it prepares the proxies, pauses them, and stores the decision. */
final class Handover {
    private static final Logger LOG = LoggerFactory.getLogger(Handover.class);

    /** A session that is in the way for this long, without a break, is named beforehand. */
    private static final Duration SESSION_PATIENCE = Duration.ofSeconds(3);

    /** Longer than a dead proxy counts as alive, and than a login to the other side may take. */
    private static final Duration PROXY_PATIENCE = Duration.ofSeconds(40);

    private static final List<String> SESSION_KINDS = List.of("temporary-table", "lock", "cursor", "login", "state");
    private static final int MOST_NAMED = 5;

    /** A step of a switch. It returns what was in the way, if anything. */
    interface Work {
        Optional<String> run() throws InterruptedException;
    }

    final CutOver task;
    final Switch.Options options;
    final SwitchStore store;
    final SourceLocks locks;
    final ProxyRoll proxies;
    private final boolean leavesTarget;
    private final Stopwatch paused = Clock.SYSTEM.stopwatch();
    private final List<Runnable> atDeadline = new CopyOnWriteArrayList<>();
    private SwitchState state;
    private @Nullable Fence fence;
    private volatile boolean decisionSent;
    private @Nullable Duration pause;
    private @Nullable String timestamp;

    /** The task's source session has the switch lock. */
    Handover(CutOver task, Switch.Options options, SwitchStore.Stored stored) {
        this.task = task;
        this.options = options;
        store = new SwitchStore(task.to(), task.task());
        locks = new SourceLocks(task.from(), stored.taskNumber());
        proxies = new ProxyRoll(store, locks);
        leavesTarget = stored.onTarget();
        state = stored.state();
    }

    /** Runs steps in turn, until one finds something in the way. */
    static Optional<String> firstProblem(Work... steps) throws InterruptedException {
        for (Work step : steps) {
            Optional<String> problem = step.run();
            if (problem.isPresent()) {
                return problem;
            }
        }
        return Optional.empty();
    }

    SwitchState state() {
        return state;
    }

    void advance(SwitchState next) {
        if (!store.replace(state, next)) {
            throw new RetryException("A proxy has undone the switch, as this command seemed to have died.");
        }
        state = next;
    }

    private Fences leftSide() {
        return new Fences(leavesTarget ? task.to() : task.from(), leavesTarget);
    }

    /** Decides whether the side that is left gets a fence, and returns the reason if it does not. */
    Optional<Finding> planFence() {
        Fences fences = leftSide();
        Session server = fences.server();
        Consequence kind = leavesTarget ? Consequence.TARGET_WRITABLE : Consequence.SOURCE_WRITABLE;
        String byHand = " Or accept this, and lock the accounts that write there without a proxy.";
        Router router = task.source().router();
        Set<String> own = new Catalog(task.from())
                .selectedDatabases(router).stream()
                        .map(database -> leavesTarget ? router.onTarget(database.name()) : database.name())
                        .map(name -> name.toLowerCase(Locale.ROOT))
                        .collect(toSet());
        List<String> others = new Catalog(server)
                .databases().stream()
                        .map(Database::name)
                        .filter(name -> !Selection.isSystem(name) && !own.contains(name.toLowerCase(Locale.ROOT)))
                        // Servers come with an empty database test. Any other may have tables that this account cannot
                        // see.
                        .filter(name -> !name.equals("test")
                                || !new Catalog(server).entries(name).isEmpty())
                        .toList();
        boolean seesAll = Stream.of("SHOW DATABASES", "SELECT").anyMatch(new Grants(server)::hasGlobally);
        List<String> lacking = fences.lackingPrivileges();
        fence = null;
        if (fences.isUp()) {
            return Optional.empty();
        } else if (!lacking.isEmpty()) {
            return Optional.of(kind.of(
                    "fence",
                    "this account cannot make it read-only",
                    "There: GRANT " + String.join(", ", lacking) + " ON *.* TO " + new Grants(server).account()
                            + "; which a managed service may not allow." + byHand));
        } else if ((!others.isEmpty() || !seesAll) && !options.fenceAll()) {
            return Optional.of(kind.of(
                    "shared",
                    others.isEmpty()
                            ? "without SHOW DATABASES, this account cannot see whether it serves other databases"
                            : "it also serves " + String.join(", ", others),
                    "Pass --fence-all to make those read-only too." + byHand));
        }
        fence = fences.plan();
        return Optional.empty();
    }

    /** Whether a writer that bypasses the proxies can still write to the side that is left, during the pause. */
    boolean isUnfenced() {
        return fence == null && !leftSide().isUp();
    }

    /**
     * Has the proxies try their sessions on the other side.
     *
     * @param closable the kinds of session that need not move
     * @return the sessions that cannot move
     */
    List<ProxyReport.Obstacle> prepare(List<String> closable) throws InterruptedException {
        LOG.info("Trying the proxies' sessions on the {}", leavesTarget ? "source" : "target");
        store.forgetGoneProxies();
        advance(state.nextAttempt(closable, options.maxPause()));
        Stopwatch waited = Clock.SYSTEM.stopwatch();
        Map<ProxyReport.Obstacle, Stopwatch> since = new HashMap<>();
        return proxies.await(state, obstacles -> {
            since.keySet().retainAll(obstacles);
            obstacles.forEach(obstacle -> since.computeIfAbsent(obstacle, first -> Clock.SYSTEM.stopwatch()));
            return waited.hasRun(PROXY_PATIENCE)
                    || since.entrySet().stream()
                            .allMatch(one -> !one.getKey().kind().equals(ProxyRoll.TRIAL)
                                    && (one.getValue().hasRun(SESSION_PATIENCE)
                                            || waited.hasRun(SESSION_PATIENCE.multipliedBy(3))));
        });
    }

    /** Names the sessions that cannot move, early. An open transaction may well have ended by the time of the pause. */
    List<Finding> sessionFindings() throws InterruptedException {
        List<ProxyReport.Obstacle> obstacles = prepare(List.of());
        advance(state.at(SwitchState.Step.SERVING));
        return SESSION_KINDS.stream()
                .flatMap(kind -> describe(obstacles.stream()
                                .filter(obstacle -> obstacle.kind().equals(kind))
                                .toList())
                        .map(detail -> Consequence.SESSION.of(
                                kind,
                                detail,
                                kind.equals("login")
                                        ? "Give the account the same password on both sides, as tidewire accounts does, and the proxy's account SELECT on mysql.user."
                                        : "End the session, or switch when it has let go of that."))
                        .stream())
                .toList();
    }

    /** Like {@link #prepare}, just before the pause. Returns what is in the way. */
    Optional<String> prepareForPause() throws InterruptedException {
        return describe(prepare(SESSION_KINDS.stream()
                .filter(kind -> Consequence.SESSION
                        .of(kind, "", "")
                        .acceptedBy(task.job().accepted())
                        .accepted())
                .toList()));
    }

    private static Optional<String> describe(List<ProxyReport.Obstacle> obstacles) {
        return Optional.of(obstacles.stream()
                        .limit(MOST_NAMED)
                        .map(ProxyReport.Obstacle::detail)
                        .collect(joining("; ", "", obstacles.size() > MOST_NAMED ? "; and more." : ".")))
                .filter(any -> !obstacles.isEmpty());
    }

    /** What is left of --max-pause. */
    Duration remaining() {
        return options.maxPause().minus(paused.elapsed());
    }

    /** {@code abandon} has to make the work of the pause fail at once. */
    void atDeadline(Runnable abandon) {
        atDeadline.add(abandon);
    }

    /**
     * Holds the proxies, fences the side that is left, and runs {@code work}, which ends with {@link #decide}. Unless
     * that has happened, the caller has to {@linkplain Recovery settle} the switch, also after a failure.
     */
    Optional<String> pause(Work work) throws InterruptedException {
        // If this process freezes, the servers end its sessions, and the proxies undo the switch.
        Duration frozen = options.maxPause().plusSeconds(2);
        String overdue = "the --max-pause of " + options.maxPause().toMillis() + " ms was over";
        for (Session session : List.of(task.from(), task.to())) {
            session.set(Map.of(
                    "wait_timeout",
                    String.valueOf(frozen.toSeconds()),
                    "lock_wait_timeout",
                    String.valueOf(frozen.toSeconds())));
            atDeadline(() -> session.pending().ifPresent(call -> session.abandon(overdue)));
        }
        ScheduledExecutorService watchdog = Executors.newSingleThreadScheduledExecutor();
        LOG.info("Pausing: the proxies hold new transactions");
        paused.restart();
        // A step that is merely waiting gets a moment to say what for.
        Future<?> deadline = watchdog.scheduleWithFixedDelay(
                () -> atDeadline.stream().filter(any -> !decisionSent).forEach(Runnable::run),
                options.maxPause().toMillis() + 50,
                10,
                TimeUnit.MILLISECONDS);
        try {
            advance(state.withFence(leavesTarget, fence).at(SwitchState.Step.HOLDING));
            Optional<String> problem =
                    describe(proxies.await(state, any -> remaining().isNegative()));
            if (problem.isEmpty() && fence != null) {
                LOG.info("Fencing the {}", leavesTarget ? "target" : "source");
                leftSide().putUp(fence);
            }
            return problem.isPresent() ? problem : work.run();
        } finally {
            deadline.cancel(false);
            watchdog.shutdownNow();
            liftIfUndecided();
        }
    }

    /** The source must serve again even if the target is lost. Proxies take a writable source as the sign. */
    private void liftIfUndecided() {
        if (!decisionSent && !leavesTarget && fence != null && !task.from().isClosed()) {
            try {
                leftSide().lift(fence);
            } catch (RetryException e) {
                LOG.warn("{}", e.getMessage());
            }
        }
    }

    /** Makes the other side the one that serves, in one commit with {@code change}, which seals the task or opens it. */
    Optional<String> decide(Runnable change) {
        if (remaining().isNegative()) {
            return Optional.of("its steps have taken longer than the --max-pause of "
                    + options.maxPause().toMillis() + " ms.");
        }
        LOG.info("Storing the switch");
        Session to = task.to();
        to.doing("storing the switch");
        to.begin();
        advance(state.withSourceRewritten(false)
                .at(state.fence(!leavesTarget).isPresent() ? SwitchState.Step.OPENING : SwitchState.Step.SERVING));
        change.run();
        String tso = to.flavor().has(Feature.TRANSACTION_TIMESTAMPS)
                ? to.row("SELECT @@tidb_current_ts").text(0)
                : null;
        // A server that has restarted has forgotten the lock, and perhaps the fence.
        if (locks.switchHolder() == 0) {
            throw new RetryException("The source has ended the session of this command.");
        }
        decisionSent = true;
        to.execute("COMMIT");
        timestamp = tso;
        Recovery.settle(store, task::from);
        pause = paused.elapsed();
        return Optional.empty();
    }

    /** Known if the switch has gone through at the first try. */
    Optional<Duration> pauseTaken() {
        return Optional.ofNullable(pause);
    }

    /** The target's TSO at the switch. */
    Optional<String> timestamp() {
        return Optional.ofNullable(timestamp);
    }
}
