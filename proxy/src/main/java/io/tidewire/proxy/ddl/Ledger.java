package io.tidewire.proxy.ddl;

import java.net.InetAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The DDL that runs through one proxy, and the outcomes that nobody has heard. It decides what is a copy. Thread-safe. */
public final class Ledger {
    /** How long after its end an unheard outcome answers a retry. */
    public static final Duration MEMORY = Duration.ofSeconds(60);

    /** A copy that comes sooner was sent beside the first, and not for want of its answer. */
    private static final Duration SHORTEST_TIMEOUT = Duration.ofMillis(500);

    private static final int MOST_REMEMBERED = 10_000;

    /** A session with a DDL to run. The ledger calls it on any thread, and with its lock held. */
    public interface Sender {
        /** The backend's id of its connection. */
        long connectionId();

        InetAddress host();

        /** Whether its client keeps the connection open when it gives up, so that only a retry shows that it has. */
        boolean givesUpSilently();

        /** The attempt that it was held behind has ended. With no outcome, that one's client heard it: ask again. */
        void released(@Nullable Outcome outcome);

        /** A KILL QUERY has named its connection, which has nothing to kill while it is held. */
        void interrupted();
    }

    /** One sending of a DDL to the backend. */
    public static final class Attempt {
        private final Ddl ddl;
        private final Sender owner;
        private final Set<InetAddress> hosts = new HashSet<>();
        private final Set<Sender> held = new LinkedHashSet<>();

        /** Later DDL on the same tables, after which the same text is no copy. */
        private final Set<Attempt> overtakenBy = new HashSet<>();

        private boolean abandoned;
        private @Nullable Outcome outcome;
        private long startedAt;
        private long endedAt;

        private Attempt(Ddl ddl, Sender owner) {
            this.ddl = ddl;
            this.owner = owner;
            hosts.add(owner.host());
        }

        public long connectionId() {
            return owner.connectionId();
        }

        /** Whether that sender has to forward its DDL. Otherwise it is held behind this attempt. */
        public boolean belongsTo(Sender sender) {
            return owner.equals(sender);
        }
    }

    private final LongSupplier nanoClock;
    private final Set<Attempt> running = new LinkedHashSet<>();
    private final Set<Attempt> unheard = new LinkedHashSet<>();

    public Ledger(LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
    }

    /**
     * Starts an attempt, or holds the sender behind an earlier one.
     *
     * <p>A copy is held also while the first still has its client, because a retry can arrive before the news that its
     * old connection has closed. If that client gets its answer after all, the copy runs.
     *
     * @param mayBlockOthers whether the sender has locks that the first may be waiting for
     */
    public synchronized Attempt admit(Ddl ddl, Sender sender, boolean mayBlockOthers) {
        unheard.removeIf(attempt -> nanoClock.getAsLong() - attempt.endedAt > MEMORY.toNanos());
        for (Attempt first : running) {
            first.abandoned |= isCopy(ddl, first) && isRetryOfSilentClient(first, sender);
            if (isCopy(ddl, first) && (first.abandoned || !mayBlockOthers)) {
                first.held.add(sender);
                return first;
            }
        }
        for (Attempt first : unheard) {
            if (isCopy(ddl, first) && first.hosts.contains(sender.host())) {
                first.held.add(sender);
                sender.released(first.outcome);
                return first;
            }
        }
        Attempt attempt = new Attempt(ddl, sender);
        Stream.concat(running.stream(), unheard.stream())
                .filter(earlier -> ddl.overlaps(earlier.ddl))
                .forEach(earlier -> earlier.overtakenBy.add(attempt));
        attempt.startedAt = nanoClock.getAsLong();
        running.add(attempt);
        return attempt;
    }

    private boolean isRetryOfSilentClient(Attempt first, Sender sender) {
        return first.owner.givesUpSilently()
                && first.owner.host().equals(sender.host())
                && nanoClock.getAsLong() - first.startedAt >= SHORTEST_TIMEOUT.toNanos();
    }

    private static boolean isCopy(Ddl ddl, Attempt first) {
        return ddl.key() != null && Objects.equals(ddl.key(), first.ddl.key()) && first.overtakenBy.isEmpty();
    }

    /** The sender's client has left, or has been told something other than the outcome. */
    public synchronized void leave(Attempt attempt, Sender sender) {
        attempt.abandoned |= attempt.belongsTo(sender);
        attempt.hosts.add(sender.host());
        attempt.held.remove(sender);
    }

    public synchronized void end(Attempt attempt, Outcome outcome) {
        running.remove(attempt);
        boolean changedNothing = outcome.error() != null && attempt.ddl.failsWhole();
        Stream.concat(running.stream(), unheard.stream()).forEach(earlier -> {
            // One that has taken effect is enough, so a long attempt does not gather them without end.
            if (changedNothing || earlier.overtakenBy.stream().anyMatch(later -> later.outcome != null)) {
                earlier.overtakenBy.remove(attempt);
            }
        });
        attempt.outcome = outcome;
        attempt.endedAt = nanoClock.getAsLong();
        // It stays until a client has been told, since those who are held may be leaving just now.
        if (attempt.abandoned && outcome.lost() == null && !attempt.ddl.discards()) {
            if (unheard.size() == MOST_REMEMBERED) {
                unheard.remove(unheard.iterator().next());
            }
            unheard.add(attempt);
        }
        attempt.held.forEach(sender -> sender.released(attempt.abandoned || outcome.lost() != null ? outcome : null));
    }

    /** A client has been given the attempt's outcome. */
    public synchronized void heard(Attempt attempt) {
        unheard.remove(attempt);
    }

    /** The backend has accepted a KILL QUERY. */
    public synchronized void killed(long connectionId) {
        running.stream()
                .flatMap(attempt -> attempt.held.stream())
                .filter(sender -> sender.connectionId() == connectionId)
                .forEach(Sender::interrupted);
    }

    public synchronized int running() {
        return running.size();
    }
}
