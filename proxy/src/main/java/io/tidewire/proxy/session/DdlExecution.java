package io.tidewire.proxy.session;

import static java.util.Objects.requireNonNull;

import io.netty.util.concurrent.ScheduledFuture;
import io.tidewire.proxy.ddl.DdlRegistry;
import io.tidewire.proxy.ddl.DdlRequest;
import io.tidewire.proxy.ddl.DriverTraits;
import io.tidewire.proxy.ddl.OriginalSearch;
import io.tidewire.proxy.ddl.Outcome;
import io.tidewire.proxy.wire.Command;
import io.tidewire.proxy.wire.ErrPacket;
import io.tidewire.proxy.wire.OkPacket;
import io.tidewire.proxy.wire.Packet;
import io.tidewire.proxy.wire.PacketScanner.Verdict;
import io.tidewire.proxy.wire.Response;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Handles one DDL in one session, from its arrival to its response.
 *
 * <p>The DDL is either forwarded or held. A forwarded DDL's response is read to the end, even if the client
 * disconnects. A held DDL is a retry, and is answered with the original's outcome. Until the DDL is forwarded or
 * answered, its packet waits in the client's {@code PacketScanner}.
 */
final class DdlExecution implements DdlRegistry.Sender, OriginalSearch.Listener {
    static final String COMMIT = "COMMIT AND NO CHAIN NO RELEASE";
    private static final Logger LOG = LoggerFactory.getLogger(DdlExecution.class);

    /** Less than a second, so that even a read timeout of one second does not fire. */
    private static final long KEEP_ALIVE_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(800);

    private enum State {
        HELD,
        /** This proxy knows no original, and asks the server for one. */
        SEARCHING,
        /** The server is running the original, and the search waits for its end. */
        WATCHING,
        /** Still held, and running the original's USE and SET statements in this session before answering. */
        REPLAYING,
        TO_FORWARD,
        FORWARDED,
        TO_DROP,
        OVER
    }

    final DdlRequest ddl;
    final Exchange exchange;
    private final CommandPhase commandPhase;
    private final ProxySession session;
    private final DdlRegistry ddlRegistry;
    private final InetAddress host;
    private final int packetBytes;

    /** The request, if it is whole. Its packet is discarded when the client disconnects, which may happen during the search. */
    private final byte @Nullable [] payload;

    private final SessionQueries queries;
    private final boolean wasInTransaction;
    private final boolean timesOutWithoutClosing;
    private final List<OkPacket> results = new ArrayList<>();
    private State state = State.HELD;
    private boolean keepsAlive;
    private DdlRegistry.@Nullable Attempt attempt;
    private @Nullable ScheduledFuture<?> tick;

    /** The registry's decision, deferred until the proxy's internal commands have been answered. */
    private @Nullable Runnable decision;

    DdlExecution(CommandPhase commandPhase, DdlRequest ddl, Exchange exchange, boolean keepsAlive, Packet packet) {
        this.commandPhase = commandPhase;
        this.ddl = ddl;
        this.exchange = exchange;
        this.keepsAlive = keepsAlive;
        packetBytes = Packet.HEADER + packet.length();
        payload = packet.isWhole() ? packet.payloadReader().rest() : null;
        queries = new SessionQueries(commandPhase);
        wasInTransaction = commandPhase.inTransaction();
        session = commandPhase.session;
        ddlRegistry = session.manager.ddlRegistry;
        host = session.client.remote().getAddress();
        timesOutWithoutClosing = DriverTraits.timesOutWithoutClosing(commandPhase.identity());
    }

    void start() {
        tick = session.schedule(KEEP_ALIVE_INTERVAL_NANOS, this::tick);
        admit();
    }

    private void admit() {
        DdlRegistry.Attempt admitted = ddl.affectsOtherSessions()
                ? ddlRegistry.admit(ddl, this, commandPhase.sessionState().mayHoldTableLocks())
                : null;
        attempt = admitted;
        if (admitted == null || admitted.belongsTo(this)) {
            state = State.TO_FORWARD;
            if (admitted != null
                    && ddl.isSearchable()
                    && !commandPhase.sessionState().mayHoldTableLocks()
                    && !ddlRegistry.hasTwin(admitted)) {
                state = State.SEARCHING;
                new OriginalSearch(queries, ddl, ddlRegistry, admitted, this).start(commandPhase.greeting.isTidb());
            }
            return;
        }
        LOG.info(
                "Holding {} from {} as a retry, because connection {} sent the same DDL earlier",
                ddl,
                session.client,
                admitted.connectionId());
        if (commandPhase.inTransaction() && ddl.commitsFirst()) {
            // Commit as the DDL would. That also frees locks that the original may be waiting for.
            sendInternal(Command.COM_QUERY, COMMIT, () -> {});
        }
    }

    @Override
    public void onFound() {
        LOG.info("Holding {} from {} as a retry, because the server is running the same DDL", ddl, session.client);
        state = State.WATCHING;
        queries.commitFromNowOn();
    }

    /** With autocommit off, the search may have started a transaction. A joined DDL also commits the client's own. */
    @Override
    public void onResult(OriginalSearch.Result result) {
        if (commandPhase.inTransaction()
                && (!wasInTransaction || state == State.WATCHING || result == OriginalSearch.Result.TOOK_EFFECT)) {
            commandPhase.sendInternal(Command.COM_QUERY, COMMIT, done -> endSearch(result));
        } else {
            endSearch(result);
        }
    }

    private void endSearch(OriginalSearch.Result result) {
        DdlRegistry.Attempt own = requireNonNull(attempt);
        boolean absent = session.client.isClosed();
        if (result == OriginalSearch.Result.FORWARD && !absent) {
            state = State.TO_FORWARD;
        } else if (result == OriginalSearch.Result.FORWARD && state == State.SEARCHING) {
            // A server runs a DDL whose client has disconnected after sending it.
            state = State.FORWARDED;
            session.backend.sequence = 0;
            byte[] request = requireNonNull(payload);
            session.backend.send(commandPhase.mover == null ? request : commandPhase.mover.tracker.translate(request));
            commandPhase.sent(exchange);
        } else {
            if (result == OriginalSearch.Result.TOOK_EFFECT) {
                ddlRegistry.endAsJoined(own, ddl.success());
            } else {
                ddlRegistry.withdraw(own);
            }
            state = State.HELD;
            answerAfterSearch(result, absent);
        }
    }

    private void answerAfterSearch(OriginalSearch.Result result, boolean absent) {
        if (absent) {
            finish();
            session.backend.close();
        } else if (result == OriginalSearch.Result.TOOK_EFFECT) {
            answerFromOriginal(ddl.success());
        } else if (result == OriginalSearch.Result.KILLED) {
            failRetry(
                    ErrPacket.INTERRUPTED.payload(
                            "Query execution was interrupted. The statement was held as a retry of a DDL that keeps running on the server."));
        } else {
            failRetry(
                    ErrPacket.RESULTS_NOT_REPLAYABLE.payload(
                            result == OriginalSearch.Result.NOT_JOINABLE
                                    ? "The server is still running a DDL of this multi-statement from an earlier request. None of its statements was sent again."
                                    : "The server was running the same DDL for an earlier request, and does not show whether it took effect. It was not sent again. Check its tables before you repeat it."));
        }
    }

    /** Decides what happens to the client's next packet: first the DDL's own packet, then any pipelined after it. */
    Verdict takeVerdict() {
        if (state == State.TO_FORWARD) {
            state = State.FORWARDED;
            commandPhase.sent(exchange);
            return Verdict.PASS;
        }
        if (state == State.TO_DROP) {
            finish();
            return Verdict.DROP;
        }
        return Verdict.WAIT;
    }

    boolean isHeld() {
        return state == State.HELD || state == State.WATCHING || state == State.REPLAYING;
    }

    boolean keepsAlive() {
        return keepsAlive;
    }

    private void tick() {
        tick = session.schedule(KEEP_ALIVE_INTERVAL_NANOS, this::tick);
        // If the client has sent more after the DDL, the DDL is part of a batch and must get no interim results.
        keepsAlive &= session.client.scanner.heldBytes() == (isHeld() || state == State.SEARCHING ? packetBytes : 0);
        if (keepsAlive && session.client.isWritable()) {
            exchange.sequenceOffset++;
            send(new OkPacket(0, 0, (commandPhase.status() & OkPacket.MODES) | OkPacket.MORE_RESULTS).payload());
        }
        if (state == State.HELD && commandPhase.pendingCount() == 0) {
            sendInternal(Command.COM_PING, "", () -> {}); // keeps the backend's wait_timeout from ending the session
        }
    }

    private void send(byte[] payload) {
        session.client.sequence = exchange.sequence++;
        session.client.send(payload);
    }

    /** Called for each packet from the backend, with the exchange that the packet belongs to. */
    void onBackendPacket(Exchange answering) {
        if (answering.equals(exchange)) {
            keepsAlive = false;
            OkPacket ok = exchange.response.ok();
            if (ok != null) {
                results.add(ok);
            }
        }
    }

    /** Called when the backend's response to the forwarded DDL is complete. */
    void answered() {
        Response response = exchange.response;
        Outcome outcome =
                new Outcome(List.copyOf(results), response.results() > results.size(), response.error(), null);
        session.manager.metrics.statement(true, System.nanoTime() - exchange.started);
        if (attempt != null) {
            ddlRegistry.end(attempt, outcome);
        }
        finish();
        if (session.client.isClosed()) {
            LOG.info(
                    "After {} ms, {} that {} abandoned has ended in {}",
                    ProxySession.millisSince(exchange.started),
                    ddl,
                    session.client,
                    outcome);
            session.backend.close();
        }
    }

    /** Handles a client disconnect. Returns true if the backend connection must stay open to read the DDL's outcome. */
    boolean clientLeft() {
        keepsAlive = false;
        DdlRegistry.Attempt left = attempt;
        boolean keepsRunning = left != null
                && (state == State.SEARCHING
                        || state == State.WATCHING
                        || (state == State.FORWARDED
                                && !session.client.scanner.isInsidePacket()
                                && commandPhase.streamingExchange() == null));
        if (left != null && keepsRunning) {
            ddlRegistry.leave(left, this);
            session.manager.metrics.abandoned.increment();
        } else {
            backendLost("The client of the original DDL disconnected before it had sent the whole request.");
        }
        return keepsRunning;
    }

    void backendLost(String description) {
        if (attempt != null
                && attempt.belongsTo(this)
                && state != State.HELD
                && state != State.REPLAYING
                && state != State.TO_DROP) {
            ddlRegistry.end(attempt, Outcome.unknown(description));
        } else if (attempt != null) {
            ddlRegistry.leave(attempt, this);
        }
        finish();
    }

    private void finish() {
        state = State.OVER;
        requireNonNull(tick).cancel(false);
        commandPhase.ddlEnded();
    }

    @Override
    public long connectionId() {
        return session.serverId;
    }

    @Override
    public InetAddress host() {
        return host;
    }

    @Override
    public boolean timesOutWithoutClosing() {
        return timesOutWithoutClosing;
    }

    @Override
    public void onOriginalEnded(@Nullable Outcome outcome) {
        session.execute(() -> setDecision(outcome == null ? this::admit : () -> answerFromOriginal(outcome)));
    }

    @Override
    public void onKillQuery() {
        session.execute(() -> setDecision(() -> failRetry(ErrPacket.INTERRUPTED.payload(
                "Query execution was interrupted. The statement was held as a retry of the DDL on connection "
                        + requireNonNull(attempt).connectionId()
                        + ". That DDL keeps running unless it is killed too."))));
    }

    private void setDecision(Runnable next) {
        if (state == State.HELD) {
            decision = decision == null ? next : decision;
            runDecision();
            commandPhase.resumeClient();
        }
    }

    private void runDecision() {
        Runnable next = decision;
        if (next != null && state == State.HELD && commandPhase.pendingCount() == 0) {
            decision = null;
            next.run();
        }
    }

    private void sendInternal(int command, String argument, Runnable then) {
        commandPhase.sendInternal(command, argument, response -> {
            byte[] error = response.error();
            if (isHeld() && error != null) {
                failRetry(error);
            } else if (isHeld()) {
                then.run();
                runDecision();
            }
        });
    }

    /** Answers a held retry with an error of its own. The original's outcome stays undelivered, for a later retry. */
    private void failRetry(byte[] error) {
        ddlRegistry.leave(requireNonNull(attempt), this);
        send(error);
        state = State.TO_DROP;
    }

    private void answerFromOriginal(Outcome outcome) {
        Optional<List<String>> statements = ddl.statementsToReplay(outcome);
        if (outcome.connectionFailure() != null) {
            session.client.sequence = exchange.sequence;
            session.client.closeWith(ErrPacket.CONNECTION_LOST.payload(
                    "This is a retry of a DDL whose outcome is unknown. " + outcome.connectionFailure()));
            session.backend.close();
            finish();
        } else if (statements.isEmpty() || commandPhase.inTransaction()) {
            answer(
                    outcome,
                    List.of(
                            ErrPacket.RESULTS_NOT_REPLAYABLE.payload(
                                    "The same statements were sent before and have ended in " + outcome
                                            + ", after their client had disconnected. They were not run again, and their results cannot be repeated in this session.")));
        } else {
            state = State.REPLAYING;
            replay(statements.get().iterator(), outcome);
        }
    }

    private void replay(Iterator<String> statements, Outcome outcome) {
        if (statements.hasNext()) {
            sendInternal(Command.COM_QUERY, statements.next(), () -> replay(statements, outcome));
            return;
        }
        List<byte[]> packets = new ArrayList<>();
        for (OkPacket result : outcome.results()) {
            packets.add(new OkPacket(
                            result.rows(),
                            result.insertId(),
                            (commandPhase.status() & OkPacket.MODES) | (result.status() & OkPacket.MORE_RESULTS))
                    .payload());
        }
        if (outcome.error() != null) {
            packets.add(outcome.error());
        }
        answer(outcome, packets);
    }

    private void answer(Outcome outcome, List<byte[]> packets) {
        ddlRegistry.markDelivered(requireNonNull(attempt));
        session.manager.metrics.joined.increment();
        LOG.info(
                "Answered {} from {} with the original's outcome ({}), and did not forward the retry",
                ddl,
                session.client,
                outcome);
        packets.forEach(this::send);
        state = State.TO_DROP;
    }
}
