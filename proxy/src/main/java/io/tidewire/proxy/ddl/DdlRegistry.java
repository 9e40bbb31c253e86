package io.tidewire.proxy.ddl;

import static java.util.Objects.requireNonNull;

import java.net.InetAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the DDL that is running through one proxy, and the outcomes that were never delivered because the client had
 * disconnected. Decides whether a new request is a retry of an earlier one, called the original. Thread-safe.
 */
public final class DdlRegistry {
    /** How long after a DDL ends its undelivered outcome is kept to answer a retry. */
    public static final Duration OUTCOME_RETENTION = Duration.ofSeconds(60);

    /**
     * The same DDL arriving sooner than this after the original was sent concurrently, and not because of a timeout.
     */
    private static final Duration MIN_CLIENT_TIMEOUT = Duration.ofMillis(500);

    private static final int MAX_UNDELIVERED = 10_000;

    /** A session that has a DDL to run. The registry calls these methods on any thread, while holding its lock. */
    public interface Sender {
        /** The connection id that the backend gave this session. */
        long connectionId();

        InetAddress host();

        /** Whether the client keeps its connection open after a timeout, so that only a retry reveals the timeout. */
        boolean timesOutWithoutClosing();

        /**
         * Called when the original that this sender was held behind has ended.
         *
         * @param outcome the outcome to answer with, or null if the original's own client received it, in which case
         *     the sender must call {@link DdlRegistry#admit} again
         */
        void onOriginalEnded(@Nullable Outcome outcome);

        /**
         * Called when a KILL QUERY names this sender's connection. While the sender is held, the backend has nothing to
         * kill on that connection, so the proxy must end the wait itself.
         */
        void onKillQuery();
    }

    /** One execution of a DDL on the backend, with the retries that wait for its outcome. */
    public static final class Attempt {
        private final DdlRequest ddl;
        private final Sender owner;
        private final Set<InetAddress> hosts = new HashSet<>();
        private final Set<Sender> heldRetries = new LinkedHashSet<>();

        /** Later DDL on the same tables. While there is any, a request with the same text does not count as a retry. */
        private final Set<Attempt> supersededBy = new HashSet<>();

        private boolean abandoned;
        private @Nullable Outcome outcome;
        /** A hash of the tables' definitions from before this DDL, or the lost original that it retries, was forwarded. */
        private @Nullable String definitionsBefore;

        private long startedAt;
        private long endedAt;

        private Attempt(DdlRequest ddl, Sender owner) {
            this.ddl = ddl;
            this.owner = owner;
            hosts.add(owner.host());
        }

        public long connectionId() {
            return owner.connectionId();
        }

        /** Whether {@code sender} started this attempt and must forward its DDL. Any other sender is a held retry. */
        public boolean belongsTo(Sender sender) {
            return owner.equals(sender);
        }
    }

    private final LongSupplier nanoClock;
    private final Set<Attempt> running = new LinkedHashSet<>();
    private final Set<Attempt> undelivered = new LinkedHashSet<>();

    public DdlRegistry(LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
    }

    /**
     * Starts a new attempt, or holds the sender behind the original if its DDL is a retry.
     *
     * <p>A retry is held even while the original's client still seems connected, because the retry can arrive before
     * the proxy sees the old connection close. If the original's client receives its response after all, the held
     * request is run.
     *
     * @param mayBlockOthers whether the sender holds locks that the original may be waiting for
     */
    public synchronized Attempt admit(DdlRequest ddl, Sender sender, boolean mayBlockOthers) {
        undelivered.removeIf(attempt -> nanoClock.getAsLong() - attempt.endedAt > OUTCOME_RETENTION.toNanos());
        for (Attempt original : running) {
            original.abandoned |= isRetry(ddl, original) && hasTimedOutWithoutClosing(original, sender);
            if (isRetry(ddl, original) && (original.abandoned || !mayBlockOthers)) {
                original.heldRetries.add(sender);
                return original;
            }
        }
        Attempt attempt = new Attempt(ddl, sender);
        Attempt ended = undelivered.stream()
                .filter(original -> isRetry(ddl, original) && original.hosts.contains(sender.host()))
                .findFirst()
                .orElse(null);
        if (ended != null && requireNonNull(ended.outcome).connectionFailure() == null) {
            ended.heldRetries.add(sender);
            sender.onOriginalEnded(ended.outcome);
            return ended;
        }
        if (ended != null) {
            undelivered.remove(ended);
            attempt.definitionsBefore = ended.definitionsBefore;
        }
        Stream.concat(running.stream(), undelivered.stream())
                .filter(earlier -> ddl.overlaps(earlier.ddl))
                .forEach(earlier -> earlier.supersededBy.add(attempt));
        attempt.startedAt = nanoClock.getAsLong();
        running.add(attempt);
        return attempt;
    }

    private boolean hasTimedOutWithoutClosing(Attempt original, Sender sender) {
        return original.owner.timesOutWithoutClosing()
                && original.owner.host().equals(sender.host())
                && nanoClock.getAsLong() - original.startedAt >= MIN_CLIENT_TIMEOUT.toNanos();
    }

    private static boolean isRetry(DdlRequest ddl, Attempt original) {
        return ddl.retryKey() != null
                && Objects.equals(ddl.retryKey(), original.ddl.retryKey())
                && original.supersededBy.isEmpty();
    }

    /**
     * Records that the sender will not deliver the outcome: its client has disconnected, or got some other response.
     */
    public synchronized void leave(Attempt attempt, Sender sender) {
        attempt.abandoned |= attempt.belongsTo(sender);
        attempt.hosts.add(sender.host());
        attempt.heldRetries.remove(sender);
    }

    /** Records the attempt's outcome, and releases the retries that were held behind it. */
    public synchronized void end(Attempt attempt, Outcome outcome) {
        running.remove(attempt);
        boolean changedNothing = outcome.error() != null && attempt.ddl.failsAtomically();
        Stream.concat(running.stream(), undelivered.stream()).forEach(earlier -> {
            // One completed DDL is enough to supersede an attempt, so the set stays small during a long attempt.
            if (changedNothing || earlier.supersededBy.stream().anyMatch(later -> later.outcome != null)) {
                earlier.supersededBy.remove(attempt);
            }
        });
        attempt.outcome = outcome;
        attempt.endedAt = nanoClock.getAsLong();
        // Keep the outcome until a client has received it, because the held retries may be disconnecting right now.
        boolean helpsRetry =
                outcome.connectionFailure() == null ? attempt.abandoned : attempt.definitionsBefore != null;
        if (helpsRetry && !attempt.ddl.discardsRows()) {
            if (undelivered.size() == MAX_UNDELIVERED) {
                undelivered.remove(undelivered.iterator().next());
            }
            undelivered.add(attempt);
        }
        attempt.heldRetries.forEach(sender ->
                sender.onOriginalEnded(attempt.abandoned || outcome.connectionFailure() != null ? outcome : null));
    }

    /** Ends an attempt that was never forwarded, because the server's own run of the same DDL has succeeded. */
    public synchronized void endAsJoined(Attempt attempt, Outcome outcome) {
        attempt.abandoned = true;
        end(attempt, outcome);
    }

    /** Forgets an attempt that was never forwarded. The retries that were held behind it are admitted anew. */
    public synchronized void withdraw(Attempt attempt) {
        running.remove(attempt);
        Stream.concat(running.stream(), undelivered.stream()).forEach(earlier -> earlier.supersededBy.remove(attempt));
        attempt.heldRetries.forEach(sender -> sender.onOriginalEnded(null));
    }

    /** Whether this proxy is running the same statement already, and has found the attempt not to be its retry. */
    public synchronized boolean hasTwin(Attempt attempt) {
        return othersOnTablesOf(attempt).anyMatch(other -> attempt.ddl.hasStatementOf(other.ddl));
    }

    /** Whether another DDL of this proxy may have changed the attempt's tables since it was admitted. */
    synchronized boolean hasCompany(Attempt attempt) {
        return !attempt.supersededBy.isEmpty()
                || othersOnTablesOf(attempt).findAny().isPresent();
    }

    private Stream<Attempt> othersOnTablesOf(Attempt attempt) {
        return running.stream().filter(other -> !other.equals(attempt) && other.ddl.overlaps(attempt.ddl));
    }

    synchronized @Nullable String definitionsBefore(Attempt attempt) {
        return attempt.definitionsBefore;
    }

    synchronized void noteDefinitions(Attempt attempt, @Nullable String definitions) {
        attempt.definitionsBefore = definitions;
    }

    /** Records that a client has received the attempt's outcome, so that it answers no further retry. */
    public synchronized void markDelivered(Attempt attempt) {
        undelivered.remove(attempt);
    }

    /** Interrupts the retry that is held on this connection, if any. Called after the backend accepts a KILL QUERY. */
    public synchronized void interruptHeldRetry(long connectionId) {
        running.stream()
                .flatMap(attempt -> attempt.heldRetries.stream())
                .filter(sender -> sender.connectionId() == connectionId)
                .forEach(Sender::onKillQuery);
    }

    public synchronized int running() {
        return running.size();
    }
}
