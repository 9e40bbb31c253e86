package io.tidewire.proxy.session;

import static java.util.Objects.requireNonNull;

import io.tidewire.core.deadlock.History;
import io.tidewire.proxy.ddl.DdlRequest;
import io.tidewire.proxy.ddl.DriverTraits;
import io.tidewire.proxy.ddl.Request;
import io.tidewire.proxy.wire.Command;
import io.tidewire.proxy.wire.MalformedPacketException;
import io.tidewire.proxy.wire.Packet;
import io.tidewire.proxy.wire.PacketScanner;
import io.tidewire.proxy.wire.PacketScanner.Verdict;
import io.tidewire.proxy.wire.PayloadReader;
import org.jspecify.annotations.Nullable;

/**
 * Handles a client's packets in the command phase. For each command, decides whether to forward it, make it wait for
 * earlier commands, or drop it because the proxy answers it.
 */
final class ClientCommandHandler implements PacketScanner.Handler {
    /** How much of a statement the proxy reads. The packet is buffered until this much of it has arrived. */
    static final int MAX_SQL_BYTES = 1 << 20;

    private static final int MAX_PENDING_COMMANDS = 1_024;

    private final CommandPhase commandPhase;
    private @Nullable Exchange sending;
    private byte @Nullable [] changeUserPayload;

    /** Whether the waiting command was pipelined: sent before the previous statement's response had arrived. */
    private boolean inBatch;

    boolean multiStatements;

    ClientCommandHandler(CommandPhase commandPhase, boolean multiStatements) {
        this.multiStatements = multiStatements;
        this.commandPhase = commandPhase;
    }

    /** A session that has moved may have to add parameter types to a packet, and so needs to see all of it. */
    int visibleBytes() {
        return commandPhase.mover != null && commandPhase.mover.tracker.hasMoved()
                ? Packet.MAX_FRAME_LENGTH
                : MAX_SQL_BYTES;
    }

    @Override
    public int bytesNeeded(int length) {
        return commandPhase.streamingExchange() != null
                ? 0
                : length <= MAX_SQL_BYTES ? length : length < visibleBytes() ? length : MAX_SQL_BYTES;
    }

    @Override
    public Verdict begin(Packet packet) {
        sending = commandPhase.streamingExchange();
        if (sending != null) {
            if (packet.length() == 0) {
                commandPhase.localInfileEnded();
            }
            return Verdict.PASS;
        }
        Verdict verdict = decide(packet);
        SessionMover mover = commandPhase.mover;
        return mover != null && verdict == Verdict.PASS
                ? mover.tracker.forward(requireNonNull(sending), packet)
                : verdict;
    }

    private Verdict decide(Packet packet) {
        DdlExecution ddlExecution = commandPhase.ddlExecution();
        if (ddlExecution != null) {
            return verdictOf(ddlExecution);
        }
        if (packet.sequence() != 0 || packet.length() == 0) {
            throw new MalformedPacketException(packet.length() == 0 ? "an empty command" : "a packet out of order");
        }
        int pending = commandPhase.pendingCount();
        inBatch |= commandPhase.isLastStatementPending();
        if (pending >= MAX_PENDING_COMMANDS
                || commandPhase.isInternalCommandPending()
                || (commandPhase.mover != null && !commandPhase.mover.admits(packet))) {
            return Verdict.WAIT;
        }
        Exchange exchange = commandPhase.newExchange(packet.type());
        PayloadReader in = packet.payloadReader().skip(1);
        String database = commandPhase.sessionState().database();
        PreparedStatements preparedStatements = commandPhase.preparedStatements;
        if (commandPhase.interceptShowWarnings(packet)) {
            return Verdict.DROP;
        }
        switch (exchange.command) {
            case Command.COM_QUERY -> exchange.request = commandPhase.read(in, packet.isWhole());
            case Command.COM_STMT_PREPARE -> {
                exchange.request = commandPhase.read(in, packet.isWhole());
                preparedStatements.preparing(exchange.request, History.shorten(in.view()));
            }
            case Command.COM_STMT_EXECUTE, Command.COM_STMT_BULK_EXECUTE -> {
                exchange.statementId = in.i32();
                if (pending > 0
                        && (preparedStatements.awaitsPrepareResponse(exchange.statementId)
                                || (commandPhase.mover != null && exchange.statementId == -1))) {
                    return Verdict.WAIT;
                }
                PreparedStatements.TrackedStatement tracked = preparedStatements.find(exchange.statementId);
                exchange.request = tracked == null ? null : tracked.request();
                database = tracked == null ? database : tracked.database();
            }
            case Command.COM_STMT_FETCH, Command.COM_STMT_RESET -> exchange.statementId = in.i32();
            case Command.COM_STMT_SEND_LONG_DATA -> preparedStatements.use(in.i32(), true);
            case Command.COM_STMT_CLOSE -> preparedStatements.close(in.i32());
            case Command.COM_SET_OPTION -> multiStatements = in.u16() == 0;
            case Command.COM_INIT_DB -> exchange.database = in.nulTerminatedString();
            case Command.COM_CHANGE_USER -> {
                return pending > 0 ? Verdict.WAIT : takeChangeUser(packet);
            }
            default -> {}
        }
        return submit(exchange, database, packet);
    }

    /**
     * Forwards a command. A DDL first waits until no other command is pending, so that the session state it depends on
     * is known, and the next response from the backend is the DDL's.
     */
    private Verdict submit(Exchange exchange, @Nullable String database, Packet packet) {
        Request request = exchange.request;
        Request.Kill kill = request == null || exchange.command != Command.COM_QUERY ? null : request.kill();
        ConnectionIds ids = commandPhase.session.manager.connectionIds;
        if (kill != null && commandPhase.pendingCount() > 0 && ids.isIssued(kill.connectionId())) {
            return Verdict.WAIT;
        }
        if (kill != null && ids.translate(commandPhase, kill)) {
            return Verdict.DROP;
        }
        if (request != null && request.mayRunDdl() && exchange.command != Command.COM_STMT_PREPARE) {
            if (commandPhase.pendingCount() > 0) {
                return Verdict.WAIT;
            }
            DdlRequest ddl = commandPhase.sessionState().ddlOf(request, database);
            if (ddl != null) {
                return verdictOf(
                        commandPhase.startDdl(ddl, exchange, packet, inBatch || mayBeMultiStatementBatch(packet)));
            }
        }
        if (Command.runsStatement(exchange.command)) {
            commandPhase.recordInHistory(
                    exchange.command == Command.COM_QUERY
                            ? History.shorten(packet.payloadReader().skip(1).view())
                            : commandPhase.preparedStatements.textOf(exchange.statementId));
        }
        sending = exchange;
        commandPhase.sent(exchange);
        return Verdict.PASS;
    }

    /** Connector/J sends a batch, even a batch of one, as a multi-statement with a semicolon after each statement. */
    private boolean mayBeMultiStatementBatch(Packet packet) {
        return multiStatements
                && packet.type() == Command.COM_QUERY
                && packet.isWhole()
                && packet.payloadReader().skip(packet.length() - 1L).u8() == ';'
                && DriverTraits.sendsBatchAsMultiStatement(commandPhase.identity());
    }

    private Verdict verdictOf(DdlExecution ddlExecution) {
        Verdict verdict = ddlExecution.takeVerdict();
        sending = verdict == Verdict.PASS ? ddlExecution.exchange : null;
        return verdict;
    }

    private Verdict takeChangeUser(Packet packet) {
        if (packet.length() > LoginPacketHandler.MAX_PACKET_BYTES) {
            throw new MalformedPacketException(
                    "a change of user above the limit of " + LoginPacketHandler.MAX_PACKET_BYTES + " bytes");
        }
        changeUserPayload = packet.payloadReader().rest();
        return Verdict.DROP;
    }

    @Override
    public int renumber(int sequence) {
        // During a binlog dump the client sends only acknowledgements, which have their own sequence ids.
        if (sending != null && (!Command.isBinlogDump(sending.command) || sending.sequence == 1)) {
            sending.sequence = sequence + 1 + sending.sequenceOffset;
        }
        return sequence;
    }

    @Override
    public void end() {
        inBatch = false;
        byte[] request = changeUserPayload;
        if (request != null) {
            changeUserPayload = null;
            commandPhase.changeUser(request);
        }
    }
}
