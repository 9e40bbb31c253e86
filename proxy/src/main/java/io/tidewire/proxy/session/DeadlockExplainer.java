package io.tidewire.proxy.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import io.tidewire.core.deadlock.Inquiries;
import io.tidewire.core.deadlock.Inquiry;
import io.tidewire.core.deadlock.Latest;
import io.tidewire.proxy.ddl.DdlRequest;
import io.tidewire.proxy.wire.Command;
import io.tidewire.proxy.wire.ErrPacket;
import io.tidewire.proxy.wire.PayloadReader;
import io.tidewire.proxy.wire.Response;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Delays a deadlock error (1213) briefly while the proxy reads the backend's deadlock report, and then adds an
 * explanation to the error. The report is read on the client's own backend connection, because the proxy has no
 * account. Afterwards the session is restored to the state in which the error left it.
 */
final class DeadlockExplainer {
    private static final Logger LOG = LoggerFactory.getLogger(DeadlockExplainer.class);
    private static final String MESSAGE = "'Deadlock found when trying to get lock; try restarting transaction'";

    /** Replaces a SHOW WARNINGS that follows the deadlock on TiDB, which has no SIGNAL to raise the error again. */
    static final String WARNINGS_SUBSTITUTE = "SELECT 'Error' AS Level, 1213 AS Code, " + MESSAGE + " AS Message";

    static final Pattern SHOW_WARNINGS = Pattern.compile("(?i)\\s*SHOW\\s+(WARNINGS|ERRORS)[\\s;]*");

    private final CommandPhase commandPhase;
    private final ProxySession session;
    private final Exchange failed;
    private final boolean tidb;
    private final boolean withinRateLimit;
    private final Inquiry inquiry;

    private boolean answered;

    DeadlockExplainer(CommandPhase commandPhase, Exchange failed) {
        this.commandPhase = commandPhase;
        this.failed = failed;
        session = commandPhase.session;
        tidb = commandPhase.greeting.isTidb();
        Inquiries inquiries = session.manager.inquiries;
        withinRateLimit = inquiries.admit();
        inquiry = inquiries.begin(
                tidb, commandPhase.history(), withinRateLimit ? session.manager.histories() : Stream.empty());
        session.manager.metrics.deadlocks.increment();
    }

    static boolean isDeadlock(Response response) {
        byte[] error = response.error();
        return error != null && ErrPacket.codeOf(error) == Inquiry.DEADLOCK;
    }

    /** Starts the explanation. Returns true if a query was sent to the backend. */
    @SuppressWarnings("FutureReturnValueIgnored") // the timer does nothing once the client has its error
    boolean start() {
        if (!withinRateLimit) {
            answer(inquiry.without(Inquiries.TOO_MANY));
            return false;
        }
        if (commandPhase.pendingCount() > 0 || session.client.scanner.isInsidePacket()) {
            finish(inquiry.without(
                    "The client had already sent another command, so the server was not asked for its report"));
            return false;
        }
        session.schedule(TimeUnit.MILLISECONDS.toNanos(Inquiry.PATIENCE_MILLIS), this::stopWaiting);
        if (tidb) {
            // With autocommit off, reading TiDB's deadlock tables starts a transaction that must be rolled back. The
            // status flags of this first query also show that no transaction was open before.
            commandPhase.sendInternal(
                                    Command.COM_QUERY,
                                    "SELECT @@tidb_last_query_info LIMIT 1",
                                    response -> queryReport(!commandPhase.inTransaction()))
                            .rowListener =
                    row -> inquiry.lastQueryWas(cells(row).get(0));
        } else {
            queryReport(false);
        }
        return true;
    }

    private void queryReport(boolean rollsBack) {
        List<List<String>> rows = new ArrayList<>();
        commandPhase.sendInternal(Command.COM_QUERY, Latest.queryOfOwnNode(tidb), response -> {
                            byte[] error = response.error();
                            finish(
                                    error == null
                                            ? inquiry.answered(rows)
                                            : inquiry.refused(ErrPacket.codeOf(error), new String(error, UTF_8)));
                            if (rollsBack) {
                                commandPhase.sendInternal(Command.COM_QUERY, "ROLLBACK", done -> {});
                            } else if (!tidb) {
                                commandPhase.sendInternal(
                                        Command.COM_QUERY,
                                        "SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO=1213, MESSAGE_TEXT=" + MESSAGE,
                                        done -> {});
                            }
                        })
                        .rowListener =
                row -> rows.add(cells(row));
    }

    /** Decodes a text protocol row. The last value may be truncated. */
    private List<String> cells(PayloadReader row) {
        List<String> cells = row.textRow("NULL").stream()
                .map(cell -> new String(cell.getBytes(ISO_8859_1), UTF_8))
                .collect(toCollection(ArrayList::new));
        cells.addAll(Collections.nCopies(Math.max(0, Latest.columns(tidb) - cells.size()), ""));
        return cells;
    }

    /** Sends the client its error now, without the report. */
    void stopWaiting() {
        if (!answered) {
            answer(inquiry.without("The server's report was slow to come"));
        }
    }

    private void finish(Inquiry.Account explanation) {
        answer(explanation);
        LOG.warn(
                "For {} (user {}): {}",
                session.client,
                DdlRequest.printable(commandPhase.identity().user()),
                explanation.story);
    }

    private void answer(Inquiry.Account explanation) {
        if (!answered) {
            answered = true;
            session.client.sequence = failed.sequence - 1;
            session.client.send(ErrPacket.withAppendedLine(requireNonNull(failed.response.error()), explanation.line));
        }
    }
}
