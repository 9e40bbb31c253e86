package io.tidewire.replicator.migration.switchover;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.task.ProxyReport;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.model.task.SwitchState;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.StateFormat;
import io.tidewire.replicator.mysql.sink.state.StoredTasks;
import io.tidewire.replicator.mysql.sink.state.SwitchStore;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Futures;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a proxy in step with the stored state of a task, on threads of its own.
 *
 * <p>The proxy is sure of the state for a {@linkplain SwitchStore#LEASE lease} after each heartbeat on the target, since no
 * switch passes over a proxy with a recent heartbeat. While the target is down, it is sure for as long as it holds its lock
 * on the source, since no switch passes over a holder either.
 */
public final class ProxyFollower implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ProxyFollower.class);
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration POLL_DURING_SWITCH = Duration.ofMillis(5);
    private static final Duration HEARTBEAT = Duration.ofSeconds(1);
    private static final Duration HASHES_EVERY = Duration.ofSeconds(5);
    private static final int READ_TIMEOUT_MILLIS = 3_000;

    /** The proxy, as far as a switch is concerned. */
    public interface Proxy {
        /** The proxy holds all commands once {@code untilNanos} has passed, by {@link Clock#nanoTime}. */
        void direct(boolean onTarget, SwitchState state, long untilNanos);

        /** Its sessions under the latest directive. */
        Sessions sessions();

        /** Takes the mysql_native_password hashes of the source's accounts, by user name with one char for each byte. */
        void useHashes(Map<String, List<byte[]>> hashes);
    }

    /** See {@link ProxyReport}. */
    public record Sessions(
            int count,
            List<ProxyReport.Obstacle> obstacles,
            @Nullable List<String> written) {}

    /** The state, and when the read that found it began. */
    private record Reading(SwitchStore.Stored stored, long at) {}

    private final ServerUrl target;
    private final String task;
    private final String address;
    private final Proxy proxy;
    private final String id = UUID.randomUUID().toString();
    private final Clock clock = Clock.SYSTEM;
    private final ExecutorService threads = Futures.threads("follower");
    private final Stopwatch sinceChange = clock.stopwatch();
    private volatile @Nullable Reading reading;
    private volatile long sourceConnection;
    private volatile boolean targetIsDown;
    private long sureUntil = clock.nanoTime();

    private interface Watch {
        void run(Session session) throws InterruptedException;
    }

    /** Stops at a target that answers and has no such task. {@code address} is how messages name the proxy. */
    public ProxyFollower(ServerUrl source, ServerUrl target, String task, String address, Proxy proxy) {

        this.target = target;
        this.task = task;
        this.address = address;
        this.proxy = proxy;
        try (Session to = new Session("target", target)) {
            StoredTasks.require(to, task);
            StateFormat.ensure(to);
        } catch (RetryException e) {
            LOG.warn("Clients wait until the target has said which side serves.");
        }
        threads.execute(() -> keep("target", target, this::watchTarget, this::lostTarget));
        threads.execute(() -> keep("source", source, this::watchSource, failure -> sourceConnection = 0));
    }

    /** Reconnects for ever, and logs only the first failure of an outage. */
    private void keep(String role, ServerUrl url, Watch watch, Consumer<RuntimeException> onFailure) {
        try {
            for (boolean told = false; ; clock.sleep(POLL.multipliedBy(2))) {
                Stopwatch lasted = clock.stopwatch();
                boolean connected = false;
                try (Session session = new Session(role, url)) {
                    connected = true;
                    session.setReadTimeout(READ_TIMEOUT_MILLIS);
                    session.doing("following the state of task " + task);
                    watch.run(session);
                } catch (RetryException | StopException e) {
                    onFailure.accept(e);
                    if (!told || (connected && lasted.hasRun(HEARTBEAT))) {
                        LOG.warn("{} The proxy keeps trying.", e.getMessage());
                    }
                    told = true;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void watchTarget(Session to) throws InterruptedException {
        SwitchStore store = new SwitchStore(to, task);
        ProxyReport reported = null;
        long heartbeatAt = 0;
        for (SwitchState state = SwitchState.FIRST;
                ;
                clock.sleep(state.step() == SwitchState.Step.SERVING ? POLL : POLL_DURING_SWITCH)) {
            ProxyReport report = report(state);
            long now = clock.nanoTime();
            // Between switches, only a change that a switch would look for is worth a write before the next heartbeat.
            boolean matters = reported == null
                    || state.step() != SwitchState.Step.SERVING
                    || report.sourceConnection() != reported.sourceConnection();
            if ((matters && !report.equals(reported)) || now - heartbeatAt >= HEARTBEAT.toNanos()) {
                store.report(id, report);
                reported = report;
                heartbeatAt = now;
            }
            long readAt = clock.nanoTime();
            state = follow(new Reading(store.read(), readAt), heartbeatAt + SwitchStore.LEASE.toNanos());
            // With the source down too, nobody can have the switch lock, and the target would stay paused for good.
            if (sourceConnection == 0
                    && requireNonNull(reading).stored().onTarget()
                    && state.step() != SwitchState.Step.SERVING
                    && sinceChange.hasRun(Duration.ofMillis(state.pauseMillis()).plus(SwitchStore.LEASE))) {
                Recovery.settle(store, () -> {
                    throw new RetryException("The source has to answer before the switch can end.");
                });
            }
        }
    }

    /** Once a migration is over, its state may be dropped. No way back can then come. */
    private synchronized void lostTarget(RuntimeException failure) {
        targetIsDown = true;
        Reading last = reading;
        boolean taskIsGone = failure instanceof ServerError error
                ? error.lacksTable()
                : failure instanceof StopException stop && stop.stopCode() == StopCode.UNKNOWN_TASK;
        if (taskIsGone && last != null && last.stored().onTarget()) {
            direct(true, SwitchState.FIRST, clock.nanoTime() + SwitchStore.LEASE.toNanos());
        }
    }

    private synchronized ProxyReport report(SwitchState state) {
        Sessions sessions = proxy.sessions();
        return new ProxyReport(
                address,
                state.attempt(),
                state.step(),
                sessions.count(),
                sessions.obstacles(),
                sessions.written(),
                sourceConnection);
    }

    private synchronized SwitchState follow(Reading next, long until) {
        SwitchStore.Stored stored = next.stored();
        SwitchStore.Stored before = reading == null ? null : reading.stored();
        if (before != null && before.onTarget() && before.taskNumber() != stored.taskNumber()) {
            throw new StopException(
                    StopCode.UNKNOWN_TASK,
                    "Task " + task
                            + " has been made anew, and the proxy stays with the target. Restart it with --backend.");
        }
        if (before == null || before.onTarget() != stored.onTarget() || targetIsDown) {
            LOG.info("Serving the applications from the {}", stored.onTarget() ? "target" : "source");
        }
        if (!stored.equals(before)) {
            sinceChange.restart();
        }
        reading = next;
        targetIsDown = false;
        direct(stored.onTarget(), stored.state(), until);
        return stored.state();
    }

    private void direct(boolean onTarget, SwitchState state, long until) {
        sureUntil = until - sureUntil > 0 ? until : sureUntil;
        proxy.direct(onTarget, state, sureUntil);
    }

    private void watchSource(Session from) throws InterruptedException {
        // The source frees the lock of a proxy that has frozen or lost its host, well after that proxy's lease has
        // ended.
        from.setWaitTimeout(SwitchStore.LEASE.multipliedBy(2));
        Stopwatch sinceHashes = null;
        SourceLocks locks = null;
        long lockedAt = 0;
        while (true) {
            Reading last = reading;
            boolean prepares = last != null && last.stored().state().step() == SwitchState.Step.PREPARING;
            if (sinceHashes == null || sinceHashes.hasRun(prepares ? HEARTBEAT : HASHES_EVERY)) {
                readHashes(from, sinceHashes == null);
                sinceHashes = clock.stopwatch();
            }
            if (last != null
                    && (locks == null || locks.taskNumber() != last.stored().taskNumber())) {
                locks = new SourceLocks(from, last.stored().taskNumber());
                sourceConnection = locks.takeProxy() ? locks.ownId() : 0;
                lockedAt = clock.nanoTime();
            } else if (last != null) {
                vouch(requireNonNull(locks), last, last.at() - lockedAt > 0);
            }
            clock.sleep(POLL);
        }
    }

    /** {@code lockedSinceReading} says that no switch can have passed over this proxy since it last read the state. */
    private void vouch(SourceLocks locks, Reading last, boolean lockedSinceReading) {
        SwitchStore.Stored stored = last.stored();
        SwitchState state = stored.state();
        long asked = clock.nanoTime();
        boolean commandRuns = locks.switchHolder() != 0;
        boolean holds = state.step() == SwitchState.Step.HOLDING || state.step() == SwitchState.Step.OPENING;
        if (!targetIsDown && !commandRuns && state.step() != SwitchState.Step.SERVING && sinceChange.hasRun(POLL)) {
            settle(locks);
        }
        if (sourceConnection == 0) {
            return;
        }
        // A switch that has gone through leaves the source read-only, unless the operator has accepted that it does
        // not.
        boolean isUndone = targetIsDown
                && !stored.onTarget()
                && !commandRuns
                && (state.step() != SwitchState.Step.HOLDING || state.sourceFence() != null)
                && (holds || !lockedSinceReading)
                && !new Fences(locks.from(), false).isReadOnly();
        synchronized (this) {
            if (last.equals(reading) && (isUndone || lockedSinceReading)) {
                direct(
                        stored.onTarget(),
                        isUndone ? state.at(SwitchState.Step.SERVING) : state,
                        asked + SwitchStore.LEASE.toNanos());
            }
        }
    }

    /** The command has died, so nobody else would release the sessions. */
    private void settle(SourceLocks locks) {
        if (locks.takeSwitch(Duration.ZERO)) {
            try (Session to = new Session("target", target)) {
                to.setReadTimeout(READ_TIMEOUT_MILLIS);
                Recovery.settle(new SwitchStore(to, task), locks::from);
            } catch (RetryException | ServerError e) {
                LOG.warn("{} Run tidewire switch again, to finish the switch or undo it.", e.getMessage());
                sinceChange.restart();
            } finally {
                locks.releaseSwitch();
            }
        }
    }

    private void readHashes(Session from, boolean isFirst) {
        Map<String, List<byte[]>> hashes = new HashMap<>();
        try {
            for (Map<String, String> account : from.queryByName("SELECT * FROM mysql.user")) {
                Stream.of("authentication_string", "Password")
                        .map(column -> account.getOrDefault(column, ""))
                        .filter(hash -> hash.matches("\\*\\p{XDigit}{40}"))
                        .distinct()
                        .forEach(hash -> hashes.computeIfAbsent(
                                        Table.encode(account.getOrDefault("User", "")), user -> new ArrayList<>())
                                .add(HexFormat.of().parseHex(hash.substring(1))));
            }
        } catch (ServerError e) {
            if (!e.denied()) {
                throw e;
            } else if (isFirst) {
                LOG.warn(
                        "Without SELECT on the source's mysql.user, sessions of mysql_native_password accounts can be neither moved nor mirrored.");
            }
        }
        proxy.useHashes(hashes);
    }

    /** Call it once the proxy has no sessions left, so that a switch need not wait for its lease to end. */
    @Override
    public void close() {
        Futures.end(threads);
        try (Session to = new Session("target", target)) {
            new SwitchStore(to, task).leave(id);
        } catch (RetryException | StopException e) {
            LOG.debug("The proxy cannot sign off", e);
        }
    }
}
