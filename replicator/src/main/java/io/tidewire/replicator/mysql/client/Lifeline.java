package io.tidewire.replicator.mysql.client;

import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Lets a query on the source fail soon after this process has frozen. A query that sends little would otherwise scan on, with its
 * metadata lock, since the server notices a silent client only when it has filled the socket. The process holds a named lock on a
 * session that times out quickly, and the query looks at that lock for each row. Thread-safe.
 */
public final class Lifeline {
    /** With the timeout of the failed query's own session, that is under 15 s. */
    private static final Duration TIMEOUT = Duration.ofSeconds(3);

    private static final Duration RENEW_EVERY = Duration.ofMillis(500);
    private static final int NOT_SUPPORTED = 1235;
    private static final String PREFIX = "tidewire-reads-";

    private final ReadSession holder;
    private final Stopwatch sinceRenewal;
    private final String name = Sql.text(PREFIX + UUID.randomUUID());
    private @Nullable Session holding;
    private boolean refused;

    Lifeline(ReadSession holder, Clock clock) {
        this.holder = holder;
        sinceRenewal = clock.stopwatch();
    }

    /** A condition that is true while this process runs, and overflows afterwards. RAND keeps it from being computed just once. */
    public synchronized String condition() {
        if (holding == null || sinceRenewal.hasRun(RENEW_EVERY)) {
            renew();
        }
        return refused ? "TRUE" : "EXP(1000 * (IS_USED_LOCK(IF(RAND() < 2, " + name + ", 'x')) IS NULL)) > 0";
    }

    synchronized void renewIfDue() {
        if (holding != null && sinceRenewal.hasRun(RENEW_EVERY)) {
            renew();
        }
    }

    private void renew() {
        try {
            holder.use(session -> {
                if (!session.equals(holding)) {
                    session.setWaitTimeout(TIMEOUT);
                    session.row("SELECT GET_LOCK(" + name + ", 1)");
                    holding = session;
                }
                return session.execute("DO 0");
            });
        } catch (ServerError e) {
            // Galera has no named locks. After any other error, a query must not run unguarded.
            if (e.code() != NOT_SUPPORTED && !e.answer().contains("GET_LOCK")) {
                throw e;
            }
            refused = true;
        }
        sinceRenewal.restart();
    }

    /** Whether a query has failed for this condition, which is worth another try. */
    static boolean hasBroken(RuntimeException failure) {
        return failure instanceof ServerError error && error.answer().contains(PREFIX);
    }
}
