package io.tidewire.proxy.session;

import io.tidewire.proxy.ddl.Request;
import io.tidewire.proxy.wire.Command;
import io.tidewire.proxy.wire.Packet;
import io.tidewire.proxy.wire.PayloadReader;
import io.tidewire.proxy.wire.Response;
import io.tidewire.proxy.wire.ResultCapture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One command that has been sent, or is about to be sent, to the backend, together with its response. */
final class Exchange {
    final int command;
    final Response response;
    final long started = System.nanoTime();

    /** The SQL that the command runs or prepares, if known. */
    @Nullable
    Request request;

    /** The database that a COM_INIT_DB switches to. */
    @Nullable
    String database;

    /** The id of the prepared statement that the command refers to. */
    int statementId;

    /** Set for a command that the proxy itself issued. The response goes to this listener instead of the client. */
    @Nullable
    Consumer<Response> listener;

    /** Receives each row of the response to a command that the proxy itself issued. */
    @Nullable
    Consumer<PayloadReader> rowListener;

    /** Keeps the response's rows. */
    @Nullable
    ResultCapture capture;

    /** In front of a migration, receives the first packet of a successful response to COM_STMT_PREPARE. */
    @Nullable
    Consumer<Packet> onPrepared;

    /** In front of a migration, runs once the response is complete. */
    @Nullable
    Runnable onAnswered;

    /** The sequence id of the next packet to the client. */
    int sequence = 1;

    /** How many interim results the proxy has sent. The backend's sequence ids are shifted by this number. */
    int sequenceOffset;

    Exchange(int command, boolean classicEof) {
        this.command = command;
        response = new Response(command, classicEof);
    }

    boolean mayTimeOut() {
        return !Command.isBinlogDump(command)
                && (request == null || command == Command.COM_STMT_PREPARE || request.mayTimeOut());
    }

    /** Describes the command for messages. Of what the client sent, only a statement's first word is shown. */
    @Override
    public String toString() {
        if (Command.isBinlogDump(command)) {
            return "a binlog dump";
        }
        if (command == Command.COM_QUERY && request != null) {
            return request.verb();
        }
        return Command.runsStatement(command) || command == Command.COM_STMT_FETCH
                ? "a prepared statement"
                : "command " + command;
    }
}
