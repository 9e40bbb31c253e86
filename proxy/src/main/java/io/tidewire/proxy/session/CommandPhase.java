package io.tidewire.proxy.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tidewire.core.deadlock.History;
import io.tidewire.proxy.client.Account;
import io.tidewire.proxy.ddl.DdlRequest;
import io.tidewire.proxy.ddl.DriverTraits;
import io.tidewire.proxy.ddl.Request;
import io.tidewire.proxy.ddl.ServerQueries;
import io.tidewire.proxy.ddl.SessionState;
import io.tidewire.proxy.wire.ClientIdentity;
import io.tidewire.proxy.wire.Command;
import io.tidewire.proxy.wire.ErrPacket;
import io.tidewire.proxy.wire.Greeting;
import io.tidewire.proxy.wire.HandshakeResponse;
import io.tidewire.proxy.wire.MalformedPacketException;
import io.tidewire.proxy.wire.OkPacket;
import io.tidewire.proxy.wire.Packet;
import io.tidewire.proxy.wire.PacketScanner;
import io.tidewire.proxy.wire.PacketScanner.Verdict;
import io.tidewire.proxy.wire.PayloadReader;
import io.tidewire.proxy.wire.Response;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The command phase of a session, which follows the login. Matches the backend's responses to the pending commands, and
 * updates the session state from them.
 */
final class CommandPhase implements ProtocolPhase, PacketScanner.Handler {
    /**
     * A packet up to this size is forwarded only once it is complete. If the backend connection breaks, the client is
     * then at a packet boundary, and the proxy can still send it an error.
     */
    private static final int MAX_BUFFERED_PACKET_BYTES = 32 << 10;

    /** InnoDB truncates the output of SHOW ENGINE INNODB STATUS at about this size. */
    private static final int MAX_INTERNAL_ROW_BYTES = 1 << 20;

    final ProxySession session;
    /** Replaced when the session moves. */
    Greeting greeting;

    /** Set in front of a migration. */
    final @Nullable SessionMover mover;

    final PreparedStatements preparedStatements = new PreparedStatements();
    private final HandshakeResponse login;
    private final ClientCommandHandler commandHandler;
    private final DisconnectHandler disconnectHandler;
    private final Deque<Exchange> pending = new ArrayDeque<>(2);
    private volatile ClientIdentity identity;
    private SessionState sessionState;
    private int status;
    private String nonce;
    private @Nullable DdlExecution ddlExecution;
    private @Nullable Exchange answering;
    private boolean uploading;
    private History history;
    private @Nullable DeadlockExplainer deadlockExplainer;

    /** Whether the proxy's query for the deadlock report has cleared the deadlock error from SHOW WARNINGS. */
    private boolean deadlockWarningsLost;

    CommandPhase(ProxySession session, Greeting greeting, HandshakeResponse login, int status, String nonce) {
        this.session = session;
        this.greeting = greeting;
        this.status = status;
        this.nonce = nonce;
        identity = login.identity().loggedIn();
        this.login = login.with(identity, login.sendsMultiStatements());
        sessionState = new SessionState(greeting.syntax(), identity);
        commandHandler = new ClientCommandHandler(this, login.sendsMultiStatements());
        disconnectHandler = new DisconnectHandler(session, this);
        history = newHistory();
        mover = session.manager.routing == null ? null : new SessionMover(this, session.manager.routing);
        session.mover = mover;
    }

    private History newHistory() {
        History fresh = new History(String.valueOf(session.serverId), true);
        session.history = fresh;
        return fresh;
    }

    /** The session goes on with another server. */
    void movedTo(Greeting server, int statusThere) {
        greeting = server;
        status = statusThere;
        deadlockWarningsLost = false;
        restartHistory();
    }

    /** The client as whom the proxy logs in for this session. */
    Account account(boolean multiStatements) {
        return new Account(
                login.with(identity, multiStatements),
                session.credential,
                session.client.remote(),
                session.client.local());
    }

    boolean sendsMultiStatements() {
        return commandHandler.multiStatements;
    }

    /** The current database, or the empty string if there is none or it is not known. */
    String database() {
        return requireNonNullElse(sessionState.database(), "");
    }

    /** Whether a command or a COM_CHANGE_USER has yet to be answered. */
    boolean isBusy() {
        return ddlExecution != null || !pending.isEmpty() || !session.isIn(this);
    }

    void close(ErrPacket error, String message) {
        disconnectHandler.close(error, message);
    }

    void restartHistory() {
        history = newHistory();
    }

    History history() {
        return history;
    }

    /** Adds a statement to the transaction's history. Must be called before {@link #sent}. */
    void recordInHistory(String sql) {
        history.add(sql, pending.isEmpty() ? status : History.IN_TRANSACTION);
    }

    /**
     * If the command is a SHOW WARNINGS that would no longer list the deadlock error, sends the backend a substitute
     * query and returns true.
     */
    boolean interceptShowWarnings(Packet command) {
        deadlockWarningsLost = deadlockWarningsLost
                && command.type() == Command.COM_QUERY
                && command.length() < 100
                && DeadlockExplainer.SHOW_WARNINGS
                        .matcher(command.payloadReader().skip(1).view())
                        .matches();
        if (deadlockWarningsLost) {
            sendInternal(Command.COM_QUERY, DeadlockExplainer.WARNINGS_SUBSTITUTE, null);
        }
        return deadlockWarningsLost;
    }

    void enter() {
        session.enter(this);
        session.client.maxBufferedBytes = commandHandler.visibleBytes() + ClientCommandHandler.MAX_SQL_BYTES;
        session.backend.maxBufferedBytes = MAX_INTERNAL_ROW_BYTES;
        resumeClient();
    }

    ClientIdentity identity() {
        return identity;
    }

    SessionState sessionState() {
        return sessionState;
    }

    /** The server status flags of the last result. */
    int status() {
        return status;
    }

    boolean inTransaction() {
        return (status & OkPacket.IN_TRANSACTION) != 0;
    }

    @Nullable
    DdlExecution ddlExecution() {
        return ddlExecution;
    }

    int pendingCount() {
        return pending.size();
    }

    /** The oldest pending command, whose response comes next. */
    @Nullable
    Exchange oldest() {
        return pending.peek();
    }

    boolean isLastStatementPending() {
        Exchange last = pending.peekLast();
        return last != null && last.listener == null && Command.runsStatement(last.command);
    }

    boolean isInternalCommandPending() {
        Exchange oldest = oldest();
        return oldest != null && oldest.listener != null;
    }

    /**
     * The pending command that the client's packets belong to, while those packets are the file of a LOAD DATA LOCAL or
     * the acknowledgements of a binlog dump. Null at any other time.
     */
    @Nullable
    Exchange streamingExchange() {
        Exchange oldest = oldest();
        return oldest != null && (uploading || Command.isBinlogDump(oldest.command)) ? oldest : null;
    }

    void localInfileEnded() {
        uploading = false;
    }

    /** Whether the session could be closed now without losing any work. */
    boolean isSafeToClose() {
        return ddlExecution == null
                && pending.isEmpty()
                && !inTransaction()
                && !preparedStatements.anyInUse()
                && !sessionState.mayHoldTableLocks()
                && session.client.scanner.heldBytes() == 0;
    }

    Request read(PayloadReader sql, boolean whole) {
        return sessionState.read(sql, whole, status);
    }

    Exchange newExchange(int command) {
        return new Exchange(command, login.usesClassicEof());
    }

    void sent(Exchange exchange) {
        if (!exchange.response.isDone()) {
            pending.add(exchange);
        }
        disconnectHandler.sent(exchange);
    }

    /**
     * Sends the backend a command that the proxy itself issues. No other command may be pending.
     *
     * @param listener receives the response; if null, the response is forwarded to the client
     */
    Exchange sendInternal(int command, String argument, @Nullable Consumer<Response> listener) {
        byte[] payload = Command.payload(command, argument);
        Exchange exchange = newExchange(command);
        exchange.request = command == Command.COM_QUERY ? read(new PayloadReader(payload).skip(1), true) : null;
        exchange.listener = listener;
        session.backend.sequence = 0;
        session.backend.send(payload);
        sent(exchange);
        return exchange;
    }

    /** Runs a query of the proxy's own. The last value of a row may be truncated. */
    void query(String sql, Predicate<List<String>> keep, Consumer<ServerQueries.Answer> then) {
        List<List<String>> rows = new ArrayList<>();
        sendInternal(Command.COM_QUERY, sql, response -> {
                            byte[] error = response.error();
                            then.accept(new ServerQueries.Answer(rows, error == null ? 0 : ErrPacket.codeOf(error)));
                        })
                        .rowListener =
                row -> Optional.of(row.textRow("")).filter(keep).ifPresent(rows::add);
    }

    /**
     * Starts handling a DDL. A DDL in a batch gets no interim results, because the client matches a batch's results to
     * its statements by position.
     */
    DdlExecution startDdl(DdlRequest ddl, Exchange exchange, Packet packet, boolean inBatch) {
        boolean waits = !inBatch
                && login.supportsMultiResults()
                && packet.isWhole()
                && DriverTraits.waitsForLastResult(login, identity, session.manager.settings.keepAliveUsers());
        DdlExecution started = new DdlExecution(this, ddl, exchange, waits && ddl.allowsInterimResults(), packet);
        ddlExecution = started;
        started.start();
        return started;
    }

    void ddlEnded() {
        ddlExecution = null;
    }

    void changeUser(byte[] request) {
        ClientIdentity next = ClientIdentity.ofChangeUser(request, login);
        if (Authentication.wouldExposePassword(session, next.plugin())) {
            session.client.sequence = 1;
            session.client.closeWith(ErrPacket.HANDSHAKE.payload(Authentication.PLAINTEXT_PASSWORD_MESSAGE));
            session.backend.close();
            return;
        }
        session.client.sequence = 1;
        session.backend.sequence = 0;
        new Authentication(session, System.nanoTime(), greeting, next, nonce, (accepted, latest) -> {
                    nonce = latest;
                    reset();
                    history = newHistory();
                    if (accepted != null) {
                        identity = next.loggedIn();
                        sessionState = new SessionState(greeting.syntax(), next);
                        status = accepted.status();
                    }
                    enter();
                })
                // A client that has moved answers the challenge of the server that it first logged in to.
                .start(mover != null && mover.tracker.hasMoved() ? next.changeUserWithNewChallenge() : request);
    }

    private void reset() {
        preparedStatements.clear();
        sessionState.reset();
        Optional.ofNullable(mover).ifPresent(SessionMover::reset);
    }

    @Override
    public PacketScanner.Handler fromClient() {
        return commandHandler;
    }

    @Override
    public PacketScanner.Handler fromBackend() {
        return this;
    }

    @Override
    public int bytesNeeded(int length) {
        Exchange oldest = oldest();
        return length <= MAX_BUFFERED_PACKET_BYTES
                ? length
                : oldest != null && oldest.listener != null ? Math.min(length, MAX_INTERNAL_ROW_BYTES) : 64;
    }

    @Override
    public Verdict begin(Packet packet) {
        Exchange exchange = oldest();
        answering = exchange;
        if (exchange == null) {
            disconnectHandler.onUnsolicitedPacket(packet);
            return Verdict.PASS;
        }
        if (exchange.rowListener != null && exchange.response.isRow(packet)) {
            exchange.rowListener.accept(packet.payloadReader());
        }
        if (exchange.capture != null) {
            exchange.capture.accept(exchange.response, packet);
        }
        if (exchange.onPrepared != null && exchange.response.awaitsStatementId() && packet.type() == OkPacket.TYPE) {
            exchange.onPrepared.accept(packet);
        }
        exchange.response.accept(packet);
        if (ddlExecution != null) {
            ddlExecution.onBackendPacket(exchange);
        }
        return exchange.listener == null && !isDeadlock(exchange) ? Verdict.PASS : Verdict.DROP;
    }

    /** A deadlock error on a DDL is forwarded unchanged, because held retries may be waiting for the same response. */
    private boolean isDeadlock(Exchange exchange) {
        return ddlExecution == null && DeadlockExplainer.isDeadlock(exchange.response);
    }

    @Override
    public int renumber(int sequence) {
        if (answering == null || answering.listener != null) {
            return sequence;
        }
        answering.sequence = sequence + answering.sequenceOffset + 1;
        return (sequence + answering.sequenceOffset) & 0xFF;
    }

    @Override
    public void end() {
        Exchange exchange = answering;
        if (exchange == null) {
            return;
        }
        if (exchange.response.isDone()) {
            boolean deadlocked = exchange.listener == null && isDeadlock(exchange);
            pending.remove();
            uploading = false;
            updateSessionState(exchange);
            if (exchange.onAnswered != null) {
                exchange.onAnswered.run();
            }
            if (exchange.listener != null) {
                exchange.listener.accept(exchange.response);
            } else if (ddlExecution != null) {
                ddlExecution.answered();
            } else if (Command.runsStatement(exchange.command)) {
                session.manager.metrics.statement(false, System.nanoTime() - exchange.started);
            }
            if (deadlocked) {
                deadlockExplainer = new DeadlockExplainer(this, exchange);
                deadlockWarningsLost = deadlockExplainer.start() && greeting.isTidb();
            }
            if (pending.isEmpty()) {
                deadlockExplainer = null;
            }
            resumeClient();
        } else if (exchange.response.requestsLocalInfile()) {
            uploading = true;
            if (session.client.isClosed()) {
                session.backend.fail(new MalformedPacketException("a request for a file to a client that has left"));
            }
            session.client.resume();
        }
    }

    /** Updates the tracked session state from a completed response. */
    private void updateSessionState(Exchange exchange) {
        Response response = exchange.response;
        Request request = exchange.request;
        boolean failed = response.error() != null;

        status = response.status() < 0 ? status : response.status();
        switch (exchange.command) {
            case Command.COM_STMT_PREPARE ->
                preparedStatements.prepared(requireNonNull(request), response, sessionState.database());
            case Command.COM_STMT_EXECUTE, Command.COM_STMT_FETCH, Command.COM_STMT_RESET ->
                preparedStatements.use(
                        exchange.statementId,
                        !failed
                                && (status & (OkPacket.CURSOR_EXISTS | OkPacket.LAST_ROW_SENT))
                                        == OkPacket.CURSOR_EXISTS);
            default -> {}
        }
        if (request != null && !request.isOrdinary() && Command.runsStatement(exchange.command)) {
            sessionState.recordCompleted(request, response.results(), failed);
            Request.Kill kill = request.kill();
            if (!failed && kill != null && kill.queryOnly()) {
                session.manager.ddlRegistry.interruptHeldRetry(kill.connectionId());
            }
        } else if (!failed && exchange.database != null) {
            sessionState.use(exchange.database);
        } else if (!failed && exchange.command == Command.COM_RESET_CONNECTION) {
            reset();
        }
    }

    /** Resumes the client's next command, which may have been waiting for a response or a DDL that has now ended. */
    void resumeClient() {
        if (mover != null) {
            mover.review();
        }
        session.client.resume();
        if (session.manager.isDraining()) {
            disconnectHandler.drain(false);
        }
    }

    @Override
    public void reroute() {
        resumeClient();
    }

    @Override
    public void clientLeft(Throwable cause) {
        disconnectHandler.clientLeft(cause);
    }

    @Override
    public void backendLost(Throwable cause) {
        if (deadlockExplainer != null) {
            deadlockExplainer.stopWaiting();
        }
        disconnectHandler.backendLost(cause);
    }

    @Override
    public void drain(boolean drainTimedOut) {
        disconnectHandler.drain(drainTimedOut);
    }
}
