package io.tidewire.proxy.wire;

import org.jspecify.annotations.Nullable;

/** Follows the server's response to one command, packet by packet, to find where the response ends. */
public final class Response {
    private static final int LOCAL_INFILE = 0xFB;
    private static final int EOF = 0xFE;
    private static final int CLASSIC_EOF_LENGTH = 5;

    private enum State {
        RESULT,
        COLUMN_DEFINITIONS,
        EOF_AFTER_COLUMNS,
        ROWS,
        PREPARE_OK,
        PREPARED_DEFINITIONS,
        BINLOG_EVENTS,
        ONE_PACKET,
        DONE
    }

    private final int command;
    private final boolean classicEof;
    private State state;
    private long definitionsLeft;
    private int status = -1;
    private int results;
    private int statementId;
    private int parameters;
    private boolean requestsLocalInfile;
    private @Nullable OkPacket ok;
    private byte @Nullable [] error;

    /**
     * {@code classicEof} is true without CLIENT_DEPRECATE_EOF, when an EOF packet follows each group of definitions.
     */
    public Response(int command, boolean classicEof) {
        this.command = command;
        this.classicEof = classicEof;
        state = switch (command) {
            case Command.COM_QUIT, Command.COM_STMT_SEND_LONG_DATA, Command.COM_STMT_CLOSE -> State.DONE;
            case Command.COM_QUERY, Command.COM_STMT_EXECUTE, Command.COM_STMT_BULK_EXECUTE, Command.COM_PROCESS_INFO ->
                State.RESULT;
            case Command.COM_FIELD_LIST, Command.COM_STMT_FETCH -> State.ROWS;
            case Command.COM_STMT_PREPARE -> State.PREPARE_OK;
            case Command.COM_BINLOG_DUMP, Command.COM_BINLOG_DUMP_GTID -> State.BINLOG_EVENTS;
            default -> State.ONE_PACKET;
        };
    }

    public void accept(Packet packet) {
        ok = null;
        requestsLocalInfile = false;
        if (packet.type() == ErrPacket.TYPE) {
            error = packet.payloadReader().rest();
            state = State.DONE;
            return;
        }
        state = switch (state) {
            case RESULT -> result(packet);
            case COLUMN_DEFINITIONS ->
                --definitionsLeft > 0 ? state : classicEof ? State.EOF_AFTER_COLUMNS : State.ROWS;
            case EOF_AFTER_COLUMNS -> endOfDefinitions(packet);
            case ROWS -> isTerminator(packet) ? endOfResult(statusOf(packet)) : state;
            case PREPARE_OK -> prepared(packet.payloadReader().skip(1));
            case PREPARED_DEFINITIONS -> --definitionsLeft > 0 ? state : State.DONE;
            case BINLOG_EVENTS -> isTerminator(packet) ? State.DONE : state;
            case ONE_PACKET, DONE -> packet.type() == OkPacket.TYPE ? result(packet) : State.DONE;
        };
    }

    private State result(Packet packet) {
        if (packet.type() == OkPacket.TYPE) {
            ok = OkPacket.parse(packet.payloadReader());
            return endOfResult(ok.status());
        }
        if (packet.type() == LOCAL_INFILE) {
            requestsLocalInfile = true;
            return State.RESULT;
        }
        definitionsLeft = packet.payloadReader().lengthEncodedInt();
        return State.COLUMN_DEFINITIONS;
    }

    /** If the statement opened a cursor, the response ends here, and the rows come only with COM_STMT_FETCH. */
    private State endOfDefinitions(Packet packet) {
        int flags = statusOf(packet);
        return command == Command.COM_STMT_EXECUTE && (flags & OkPacket.CURSOR_EXISTS) != 0
                ? endOfResult(flags)
                : State.ROWS;
    }

    private State endOfResult(int flags) {
        status = flags;
        results++;
        return (flags & OkPacket.MORE_RESULTS) != 0 && Command.runsStatement(command) ? State.RESULT : State.DONE;
    }

    private State prepared(PayloadReader head) {
        statementId = head.i32();
        int columns = head.u16();
        parameters = head.u16();
        definitionsLeft =
                columns + parameters + (classicEof ? Integer.signum(columns) + Integer.signum(parameters) : 0L);
        return definitionsLeft > 0 ? State.PREPARED_DEFINITIONS : State.DONE;
    }

    /** Checks the length too, because a row whose first value has 16 MB or more also starts with 0xFE. */
    private static boolean isTerminator(Packet packet) {
        return packet.type() == EOF && packet.length() < Packet.MAX_FRAME_LENGTH;
    }

    private int statusOf(Packet terminator) {
        return classicEof || terminator.length() == CLASSIC_EOF_LENGTH
                ? terminator.payloadReader().skip(3).u16()
                : OkPacket.parse(terminator.payloadReader()).status();
    }

    /** Whether {@code packet} is a row. Must be called before the packet is given to {@link #accept}. */
    public boolean isRow(Packet packet) {
        return state == State.ROWS && packet.type() != ErrPacket.TYPE && !isTerminator(packet);
    }

    /** Whether the next packet describes a column of a result, unless it is an error. */
    public boolean awaitsColumn() {
        return state == State.COLUMN_DEFINITIONS;
    }

    /** Whether the next packet is the first of the response to a COM_STMT_PREPARE. */
    public boolean awaitsStatementId() {
        return state == State.PREPARE_OK;
    }

    public boolean isDone() {
        return state == State.DONE;
    }

    /** Whether the last packet was a LOCAL INFILE request, which asks the client for a file. */
    public boolean requestsLocalInfile() {
        return requestsLocalInfile;
    }

    /** The last packet if it was the OK packet of a statement without a result set, or else null. */
    public @Nullable OkPacket ok() {
        return ok;
    }

    /** The ERR packet that ended the response, if any. */
    public byte @Nullable [] error() {
        return error;
    }

    /** The server status flags of the last result, or -1 if no result has ended. */
    public int status() {
        return status;
    }

    /** How many results have ended without an error. */
    public int results() {
        return results;
    }

    /** The statement id in the response to a COM_STMT_PREPARE. */
    public int statementId() {
        return statementId;
    }

    /** The number of parameters in the response to a COM_STMT_PREPARE. */
    public int parameters() {
        return parameters;
    }
}
