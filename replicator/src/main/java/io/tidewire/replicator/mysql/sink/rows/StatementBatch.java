package io.tidewire.replicator.mysql.sink.rows;

import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Quirk;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sends several statements in one packet, and checks that each affected as many rows as on the source. The session's
 * sql_mode is not strict, so a value that the target changes shows as a warning. Warnings are counted. The server runs one packet while the next is built.
 */
final class StatementBatch {

    /** For a statement that may find any number of rows. */
    static final long ANY_ROWS = -1;

    private record Expected(long rows, boolean storesValues) {}

    private record Sent(Session.Answer answer, List<Expected> expected) {}

    private final Session session;
    private List<Expected> expected = new ArrayList<>();
    private @Nullable Sent sent;
    private final SqlBuffer sql = new SqlBuffer();
    private long unexpectedWarnings;
    private long affectedRows;
    private Optional<Obstacle> obstacle = Optional.empty();

    StatementBatch(Session session) {
        this.session = session;
    }

    /** The size of rows up to which a statement surely fits a packet, with every value escaped and repeated. */
    static int statementBytes(Session session) {
        return Math.min(1 << 20, session.maxPacket() / 8);
    }

    /** Starts a statement, which the caller writes into the buffer. */
    SqlBuffer statement(long rows) {
        return start(new Expected(rows, true));
    }

    /** Like {@link #statement}, for a DELETE. It stores no value, so its warnings, such as those of the optimizer, do not count. */
    SqlBuffer deletion(long rows) {
        return start(new Expected(rows, false));
    }

    private SqlBuffer start(Expected result) {
        if (sql.length() > statementBytes(session)) {
            sendAhead();
        }
        if (expected.size() == 1 && session.flavor().has(Quirk.PREFETCH_LOSES_LOCKS)) {
            expected.add(new Expected(ANY_ROWS, false));
            sql.add(";USE information_schema");
        }
        expected.add(result);
        return sql.length() == 0 ? sql : sql.add(';');
    }

    /** Says that a value just written is stored right, though with a warning. */
    void expectWarning() {
        unexpectedWarnings--;
    }

    /** Records why the changes cannot be written. From then on nothing is sent. */
    void giveUp(Obstacle cause) {
        obstacle = obstacle.or(() -> Optional.of(cause));
    }

    /** The first thing that went wrong. The transaction then has to be rolled back. */
    Optional<Obstacle> obstacle() {
        return obstacle;
    }

    /** Sends what has been written, and waits for the server. */
    void flush() {
        sendAhead();
        check();
    }

    /** Sends what has been written, once the server has answered the packet before. */
    void sendAhead() {
        check();
        if (!expected.isEmpty() && obstacle.isEmpty()) {
            sent = new Sent(session.sendAhead(sql.bytes(), sql.length()), expected);
        }
        expected = new ArrayList<>();
        sql.clear();
    }

    private void check() {
        if (sent == null) {
            return;
        }
        List<Expected> wanted = sent.expected();
        List<Session.Outcome> outcomes = sent.answer().await();
        sent = null;
        for (int i = 0; i < wanted.size(); i++) {
            Session.Outcome outcome = outcomes.get(i);
            if (wanted.get(i).rows() != ANY_ROWS && wanted.get(i).rows() != outcome.rows()) {
                giveUp(new Obstacle.Mismatch());
            }
            unexpectedWarnings += wanted.get(i).storesValues() ? outcome.warnings() : 0;
            affectedRows += outcome.rows();
        }
    }

    /** The rows that all statements sent so far have affected. */
    long affectedRows() {
        return affectedRows;
    }

    /** Sends what is left, and says whether the target may have changed any value so far. */
    boolean finishAndCheckWarnings() {
        flush();
        return unexpectedWarnings != 0;
    }
}
