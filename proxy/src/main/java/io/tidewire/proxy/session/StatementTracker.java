package io.tidewire.proxy.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tidewire.proxy.mirror.Mirror;
import io.tidewire.proxy.routing.Directive;
import io.tidewire.proxy.routing.Side;
import io.tidewire.proxy.state.CarriedState;
import io.tidewire.proxy.state.CarriedStatements;
import io.tidewire.proxy.state.LastStatement;
import io.tidewire.proxy.state.StateChanges;
import io.tidewire.proxy.wire.Command;
import io.tidewire.proxy.wire.MalformedPacketException;
import io.tidewire.proxy.wire.OkPacket;
import io.tidewire.proxy.wire.Packet;
import io.tidewire.proxy.wire.PacketScanner.Verdict;
import io.tidewire.proxy.wire.PayloadReader;
import io.tidewire.proxy.wire.ResultCapture;
import io.tidewire.proxy.wire.StatementCommands;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Follows the commands of a session in front of a migration, and adapts them to the server that it has moved to. */
final class StatementTracker {
    private static final int MIRRORED_RESULT_BYTES = 256 << 10;

    /** Connector/J asks these before each write, under the names that the server of its login had. */
    private static final Pattern DRIVER_QUESTION =
            Pattern.compile("(?i)(SELECT @@session\\.)transaction(_read_only|_isolation)");

    private final CommandPhase commands;
    private final ProxySession session;
    private final Routing routing;
    private CarriedState state = new CarriedState();
    private @Nullable LastStatement beforeMove;
    private boolean hasMoved;
    private boolean mayBeInTransaction;
    private boolean needsTxVariables;

    StatementTracker(CommandPhase commands, Routing routing) {
        this.commands = commands;
        this.routing = routing;
        session = commands.session;
    }

    CarriedState state() {
        return state;
    }

    void reset() {
        state = new CarriedState();
        mayBeInTransaction = false;
    }

    void moved(LastStatement last) {
        beforeMove = last;
        hasMoved = true;
        needsTxVariables = commands.greeting.hasOnlyTxVariables();
    }

    /** An error has no status flags, so a statement that fails can open a transaction that they do not show. */
    boolean mayBeInTransaction() {
        return mayBeInTransaction;
    }

    boolean hasMoved() {
        return hasMoved;
    }

    /** Whether a command only asks about the statement before it. */
    boolean asksAboutLastStatement(Packet packet) {
        PayloadReader in = packet.payloadReader().skip(1);
        CarriedStatements.Statement statement =
                packet.type() == Command.COM_STMT_EXECUTE ? state.statements.find(in.i32()) : null;
        return LastStatement.isAskedBy(
                packet.type() == Command.COM_QUERY
                        ? in.view()
                        : statement == null ? "" : requireNonNullElse(statement.sql, ""));
    }

    /** Called for each command that is about to be forwarded. Returns DROP if another form of it has been sent. */
    Verdict forward(Exchange exchange, Packet packet) {
        PayloadReader in = packet.payloadReader().skip(1);
        if (exchange.command == Command.COM_QUERY) {
            follow(exchange, changesOf(exchange, in.view()), packet.isWhole() ? in.view() : null, null, packet);
            return hasMoved && packet.isWhole() ? adapt(in.view()) : Verdict.PASS;
        } else if (exchange.command == Command.COM_STMT_PREPARE) {
            CarriedStatements.Statement statement = state.statements.describe(
                    in.view(), packet.isWhole(), commands.database(), changesOf(exchange, in.view()));
            exchange.onPrepared = response -> state.statements.prepared(statement, response);
        } else if (exchange.command == Command.COM_PING) {
            exchange.onAnswered = () -> mayBeInTransaction = false;
        } else if (Command.namesStatement(exchange.command)) {
            return forwardPrepared(exchange, packet, in.i32());
        }
        return Verdict.PASS;
    }

    private StateChanges changesOf(Exchange exchange, CharSequence sql) {
        return StateChanges.of(
                sql,
                requireNonNull(exchange.request).verb(),
                commands.sessionState().syntax());
    }

    private Verdict adapt(CharSequence sql) {
        Optional<String> adapted = Optional.ofNullable(beforeMove)
                .flatMap(last -> last.substituteIn(
                        sql.toString(), commands.sessionState().syntax()));
        beforeMove = null;
        if (needsTxVariables && DRIVER_QUESTION.matcher(sql).matches()) {
            adapted = Optional.of(DRIVER_QUESTION.matcher(sql).replaceFirst("$1tx$2"));
        }
        return adapted.map(text -> send(Command.payload(Command.COM_QUERY, text)))
                .orElse(Verdict.PASS);
    }

    private Verdict send(byte[] payload) {
        session.backend.sequence = 0;
        session.backend.send(payload);
        return Verdict.DROP;
    }

    private Verdict forwardPrepared(Exchange exchange, Packet packet, int clientId) {
        CarriedStatements.Statement statement = state.statements.find(clientId);
        packet.setInt(1, state.statements.serverId(clientId));
        if (statement == null) {
            return Verdict.PASS;
        } else if (exchange.command == Command.COM_STMT_CLOSE) {
            state.statements.close(clientId);
        } else if (exchange.command == Command.COM_STMT_EXECUTE) {
            boolean typed = statement.bind(packet.payloadReader());
            follow(exchange, statement.changes, statement.sql, statement, packet);
            statement.hasLongData = false;
            beforeMove = null;
            if (!typed && packet.isWhole() && packet.length() + statement.types().length < Packet.MAX_FRAME_LENGTH) {
                return send(StatementCommands.withTypes(packet.payloadReader().rest(), statement.types()));
            } else if (!typed) {
                throw new MalformedPacketException(
                        "the first execution of a statement after a switch has 16 MB, and no parameter types");
            }
        } else {
            statement.hasLongData = exchange.command == Command.COM_STMT_SEND_LONG_DATA;
        }
        return Verdict.PASS;
    }

    /** A copy of a client's command, with the id that the server has for its statement. */
    byte[] translate(byte[] command) {
        return Command.namesStatement(command[0])
                ? StatementCommands.withId(
                        command,
                        state.statements.serverId(
                                new PayloadReader(command).skip(1).i32()))
                : command;
    }

    /** {@code sql} is null if the proxy has not seen all of it. */
    private void follow(
            Exchange exchange,
            StateChanges changes,
            @Nullable CharSequence sql,
            CarriedStatements.@Nullable Statement prepared,
            Packet packet) {
        Directive directive = routing.directive();
        Mirror mirror = session.manager.mirror;
        if (directive.side() == Side.TARGET && directive.stage() != Directive.Stage.SERVE) {
            routing.written()
                    .add(
                            sql == null ? null : sql.toString(),
                            commands.sessionState().syntax());
        }
        Mirror.Statement mirrored = mirror != null
                        && sql != null
                        && directive.side() == Side.SOURCE
                        && !commands.sessionState().hasTemporaryTables()
                        && mirror.hasRoom()
                ? describe(sql.toString(), prepared, packet)
                : null;
        if (mirrored != null || changes.takesLock()) {
            exchange.capture = new ResultCapture(exchange.command, MIRRORED_RESULT_BYTES);
        }
        exchange.onAnswered = () -> {
            mayBeInTransaction = exchange.response.error() != null
                    && (mayBeInTransaction
                            || (commands.status() & OkPacket.AUTOCOMMIT) == 0
                            || (exchange.request != null
                                    && exchange.request.verb().equals("CALL")));
            state.ran(changes, exchange.response, exchange.capture, commands.database());
            if (mirror != null && mirrored != null && exchange.response.error() == null) {
                mirror.offer(
                        mirrored,
                        (exchange.response.status() & OkPacket.CURSOR_EXISTS) == 0 ? exchange.capture : null,
                        System.nanoTime() - exchange.started);
            }
        };
    }

    private Mirror.Statement describe(String sql, CarriedStatements.@Nullable Statement prepared, Packet packet) {
        boolean hasValues = prepared != null
                && !prepared.hasLongData
                && packet.isWhole()
                && packet.length() <= ClientCommandHandler.MAX_SQL_BYTES;
        return new Mirror.Statement(
                commands.account(false),
                prepared == null ? commands.database() : prepared.database,
                state.settings(),
                commands.sessionState().syntax(),
                sql,
                prepared != null,
                hasValues
                        ? StatementCommands.withTypes(
                                packet.payloadReader().rest(),
                                requireNonNull(prepared).types())
                        : null);
    }
}
