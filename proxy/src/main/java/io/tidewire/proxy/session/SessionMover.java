package io.tidewire.proxy.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.netty.util.concurrent.ScheduledFuture;
import io.tidewire.core.io.LinkFailure;
import io.tidewire.proxy.client.BackendClient;
import io.tidewire.proxy.client.RefusedException;
import io.tidewire.proxy.ddl.DdlRequest;
import io.tidewire.proxy.routing.Directive;
import io.tidewire.proxy.routing.Obstacle;
import io.tidewire.proxy.routing.Side;
import io.tidewire.proxy.state.LastStatement;
import io.tidewire.proxy.state.SessionValues;
import io.tidewire.proxy.state.Standby;
import io.tidewire.proxy.wire.Command;
import io.tidewire.proxy.wire.ErrPacket;
import io.tidewire.proxy.wire.Packet;
import io.tidewire.proxy.wire.ResultCapture;
import java.io.EOFException;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes one session follow the {@link Routing}: it tries the session on the other side, holds it between two
 * transactions, and moves it there. The client keeps its socket.
 *
 * <p>A session moves at its first command after the switch, so idle sessions add nothing to the pause, and a question
 * such as SHOW WARNINGS still reaches the server that ran the statement before it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // each chain ends in a handler, and a late timer finds nothing to do
final class SessionMover {
    private static final Logger LOG = LoggerFactory.getLogger(SessionMover.class);

    /** An idle session moves after this time, so that the old server can be shut down. */
    private static final Duration IDLE = Duration.ofSeconds(5);

    private static final int TIMEOUT_SECONDS = 30;

    /** Logins of many sessions are spread out, with this much time for each. */
    private static final long NANOS_A_LOGIN = 2_000_000;

    /**
     * A server that forgets read_only at a restart is fenced by locking its accounts, and says so after it has checked the
     * password. TiDB is never fenced that way, so its 3118 is a real refusal.
     */
    private static final Map<Side, Set<Integer>> ACCOUNT_LOCKED =
            Map.of(Side.SOURCE, Set.of(4151, 3118), Side.TARGET, Set.of(4151));

    private static final Obstacle ON_TRIAL =
            new Obstacle(Obstacle.Kind.TRIAL, "is still being tried on the other side");

    /** What stands in the way of a directive. With no obstacle, the session is ready for as long as the directive holds. */
    private record Readiness(Directive directive, @Nullable Obstacle obstacle) {}

    final StatementTracker tracker;
    private final CommandPhase commands;
    private final ProxySession session;
    private final Routing routing;
    private volatile @Nullable Readiness readiness;
    private @Nullable CompletableFuture<Standby> standby;

    /** The attempt to switch for which the session has been tried, and what has come of that. */
    private long tried = -1;

    private int trials;
    private @Nullable Obstacle trialObstacle;
    private boolean moving;
    private @Nullable ScheduledFuture<?> moveTimer;

    /** Runs while a command waits because the proxy is unsure. */
    private @Nullable ScheduledFuture<?> patience;

    SessionMover(CommandPhase commands, Routing routing) {
        this.commands = commands;
        this.routing = routing;
        session = commands.session;
        tracker = new StatementTracker(commands, routing);
    }

    /** Any thread may call this. */
    Optional<Obstacle> obstacleTo(Directive directive) {
        Readiness last = readiness;
        return Optional.ofNullable(last != null && last.directive().equals(directive) ? last.obstacle() : ON_TRIAL)
                .map(obstacle -> new Obstacle(obstacle.kind(), this + " " + obstacle.detail()));
    }

    /** Whether a command may be forwarded now. If not, the client's connection is resumed once that may have changed. */
    boolean admits(Packet command) {
        int type = command.type();
        if (moving) {
            return false;
        } else if (type != Command.COM_QUIT && !routing.isSureOrWake()) {
            patience = patience != null
                    ? patience
                    : session.schedule(WaitingPhase.PATIENCE.toNanos(), () -> close(WaitingPhase.UNSURE));
            return false;
        } else if (patience != null) {
            patience.cancel(false);
            patience = null;
        }
        Directive directive = routing.directive();
        boolean stays = directive.side() == session.connector.side;
        if ((stays && !directive.stage().holds()) || type == Command.COM_QUIT) {
            return true;
        } else if (commands.pendingCount() > 0) {
            return false;
        } else if (type == Command.COM_PING || tracker.asksAboutLastStatement(command)) {
            return true;
        } else if (directive.stage() == Directive.Stage.WAIT) {
            // After an undone switch, a transaction that was in the way may have to end before the fence can be lifted.
            return stays && obstacle().isPresent();
        } else if (!stays) {
            session.execute(this::move);
            return false;
        }
        review();
        return !isReadyFor(directive);
    }

    private boolean isReadyFor(Directive directive) {
        Readiness last = readiness;
        return last != null && last.directive().equals(directive) && last.obstacle() == null;
    }

    /** Called when the routing has changed, and after each command. */
    void review() {
        Directive directive = routing.directive();
        if (moving || session.client.isClosed() || directive.stage() == Directive.Stage.WAIT) {
            return;
        } else if (directive.side() != session.connector.side) {
            if (directive.stage() != Directive.Stage.SERVE
                    || (!commands.isBusy() && obstacle().isPresent())) {
                session.execute(this::move);
            } else if (moveTimer == null || moveTimer.isDone()) {
                moveTimer = session.schedule(IDLE.toNanos(), this::move);
            }
        } else if (directive.stage() == Directive.Stage.SERVE) {
            dropStandby();
        } else if (!isReadyFor(directive)) {
            Optional<Obstacle> found = obstacle();
            if (found.isEmpty() && directive.stage() == Directive.Stage.PREPARE && tried != directive.attempt()) {
                startTrial(directive);
            }
            boolean waitsForTrial = directive.stage() == Directive.Stage.PREPARE || !ON_TRIAL.equals(trialObstacle);
            readiness = new Readiness(
                    directive,
                    found.or(() -> Optional.ofNullable(trialObstacle)
                                    .filter(any -> tried == directive.attempt() && waitsForTrial))
                            .filter(obstacle -> !directive
                                    .accepted()
                                    .contains(obstacle.kind().toString()))
                            .orElse(null));
        }
    }

    private Optional<Obstacle> obstacle() {
        if (commands.isBusy() || commands.inTransaction() || tracker.mayBeInTransaction()) {
            return Optional.of(new Obstacle(
                    Obstacle.Kind.TRANSACTION,
                    commands.isBusy()
                            ? "is running " + requireNonNullElse(commands.oldest(), "a command")
                            : "has an open transaction"));
        } else if (commands.sessionState().mayHoldTableLocks()) {
            return Optional.of(new Obstacle(Obstacle.Kind.TRANSACTION, "is under LOCK TABLES"));
        } else if (commands.preparedStatements.anyInUse()) {
            return Optional.of(
                    new Obstacle(Obstacle.Kind.CURSOR, "has an open cursor, or has sent part of a statement's values"));
        } else if (commands.sessionState().hasTemporaryTables()) {
            return Optional.of(new Obstacle(Obstacle.Kind.TEMPORARY_TABLE, "has a temporary table"));
        }
        return tracker.state()
                .obstacle()
                .or(() -> session.credential.isKnown()
                        ? Optional.empty()
                        : Optional.of(new Obstacle(Obstacle.Kind.LOGIN, "has a login that the proxy cannot repeat")));
    }

    private CompletableFuture<Standby> logIn() {
        return session.manager
                .connector(session.connector.side.other())
                .logIn(commands.account(commands.sendsMultiStatements()), session.loop)
                .thenApply(Standby::new);
    }

    private void startTrial(Directive directive) {
        dropStandby();
        tried = directive.attempt();
        trialObstacle = ON_TRIAL;
        int number = ++trials;
        CompletableFuture<Boolean> turn = new CompletableFuture<>();
        session.schedule(
                ThreadLocalRandom.current().nextLong(1 + routing.sessions() * NANOS_A_LOGIN),
                () -> turn.complete(true));
        CompletableFuture<Standby> login = turn.thenCompose(now -> logIn());
        standby = login;
        Side other = directive.side().other();
        login.thenCompose(opened -> opened.rehearse(tracker.state(), commands.database()))
                .orTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .whenComplete((done, failure) -> session.execute(() -> {
                    if (tried == directive.attempt() && trials == number) {
                        boolean passed = failure == null
                                || RefusedException.in(failure)
                                        .filter(refusal -> requireNonNull(ACCOUNT_LOCKED.get(other))
                                                .contains(refusal.code()))
                                        .isPresent();
                        trialObstacle = passed
                                ? null
                                : new Obstacle(
                                        login.isCompletedExceptionally() ? Obstacle.Kind.LOGIN : Obstacle.Kind.STATE,
                                        "cannot be set up on " + other + ": " + describe(requireNonNull(failure)));
                        review();
                    }
                }));
    }

    private static String describe(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? requireNonNull(failure.getCause()) : failure;
        return RefusedException.in(failure)
                .map(Throwable::getMessage)
                .orElseGet(() -> cause instanceof TimeoutException
                        ? "it has not answered within " + TIMEOUT_SECONDS + " s"
                        : "the connection failed ("
                                + LinkFailure.causeOf(cause).name().toLowerCase(Locale.ROOT) + ")");
    }

    void dropStandby() {
        if (standby != null) {
            standby.thenAccept(opened -> opened.client.close());
            standby = null;
            tried = -1;
        }
    }

    /** After COM_RESET_CONNECTION or COM_CHANGE_USER. */
    void reset() {
        tracker.reset();
        dropStandby();
    }

    private void move() {
        Directive directive = routing.directive();
        Side to = directive.side();
        if (moving
                || directive.stage() == Directive.Stage.WAIT
                || to == session.connector.side
                || commands.isBusy()
                || session.client.isClosed()) {
            return;
        }
        Optional<Obstacle> obstacle = obstacle();
        if (obstacle.isPresent()) {
            close("The session " + obstacle.get().detail() + ", so it could not move to " + to + " with the others.");
            return;
        }
        moving = true;
        SessionValues values = new SessionValues(tracker.state(), commands.greeting);
        CompletableFuture<Boolean> read = new CompletableFuture<>();
        ResultCapture result = new ResultCapture(Command.COM_QUERY, BackendClient.RESULT_BYTES);
        Exchange query = commands.sendInternal(Command.COM_QUERY, values.query(), response -> read.complete(true));
        query.capture = result;
        CompletableFuture<Standby> opened = standby == null
                ? logIn()
                : standby.exceptionallyCompose(failure -> logIn())
                        .thenCompose(kept -> kept.client.isOpen() ? CompletableFuture.completedFuture(kept) : logIn());
        standby = opened;
        read.thenRun(() -> values.read(query.response, result))
                .thenCompose(done -> opened)
                .thenCompose(ready -> ready.restore(tracker.state(), values, commands.sendsMultiStatements()))
                .orTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .whenComplete((ready, failure) -> session.execute(() -> {
                    if (failure != null || !opened.join().client.isOpen()) {
                        close("The session could not move to " + to + ": "
                                + describe(requireNonNullElse(failure, new EOFException())) + ".");
                    } else if (!session.client.isClosed() && session.isIn(commands)) {
                        takeOver(to, opened.join().client, ready, values.lastStatement());
                    }
                }));
    }

    private void takeOver(Side side, BackendClient client, Standby.Ready ready, LastStatement last) {
        standby = null;
        moving = false;
        session.replaceBackend(session.manager.connector(side), client.address(), client.detach());
        session.manager.connectionIds.moved(session, ready.connectionId(), client.greeting());
        session.manager.metrics.moved.increment();
        commands.movedTo(client.greeting(), ready.status());
        tracker.moved(last);
        commands.enter();
    }

    private void close(String message) {
        if (!session.client.isClosed()) {
            LOG.warn("Closed {}. {}", this, message);
            session.manager.metrics.failure("client", "switch");
            commands.close(ErrPacket.CONNECTION_LOST, message);
        }
    }

    @Override
    public String toString() {
        return "connection " + session.serverId + " of user "
                + DdlRequest.printable(commands.identity().user()) + " (" + session.client + ")";
    }
}
