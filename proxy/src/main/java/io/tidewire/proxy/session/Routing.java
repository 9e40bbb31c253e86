package io.tidewire.proxy.session;

import io.tidewire.proxy.auth.Credentials;
import io.tidewire.proxy.routing.Directive;
import io.tidewire.proxy.routing.Obstacle;
import io.tidewire.proxy.routing.Side;
import io.tidewire.proxy.state.WrittenTables;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Tells the sessions of a proxy in front of a migration where to go, and collects how far they are. Thread-safe. */
public final class Routing {
    /** A login that takes longer, such as a port probe, does not hold up a pause. Its first command waits all the same. */
    private static final long LOGIN_MILLIS = 200;

    private static final int MOST_LISTED = 20;

    final Credentials credentials = new Credentials();
    private final Collection<ProxySession> sessions;
    private volatile Directive directive = new Directive(Side.SOURCE, Directive.Stage.SERVE, 0, Set.of());
    private volatile long sureUntil = System.nanoTime();
    private volatile boolean anyoneWaits;
    private volatile WrittenTables written = new WrittenTables();

    Routing(Collection<ProxySession> sessions) {
        this.sessions = sessions;
    }

    /** The proxy follows a directive until {@code untilNanos}, by {@link System#nanoTime}, and then holds all commands. */
    public synchronized void direct(Directive next, long untilNanos) {
        boolean changed = !next.equals(directive);
        if (next.attempt() != directive.attempt()) {
            written = new WrittenTables();
        }
        directive = changed ? next : directive;
        sureUntil = untilNanos;
        if (changed || anyoneWaits) {
            anyoneWaits = false;
            sessions.forEach(ProxySession::reroute);
        }
    }

    /** See {@link Credentials#useHashes}. */
    public void useHashes(Map<String, List<byte[]>> hashes) {
        credentials.useHashes(hashes);
        if (directive.stage() == Directive.Stage.PREPARE) {
            sessions.forEach(ProxySession::reroute);
        }
    }

    Directive directive() {
        return directive;
    }

    public boolean isSure() {
        return sureUntil - System.nanoTime() > 0;
    }

    /** Like {@link #isSure}. If it is not, all sessions are woken once it is. */
    boolean isSureOrWake() {
        if (isSure()) {
            return true;
        }
        anyoneWaits = true;
        return isSure();
    }

    public int sessions() {
        return sessions.size();
    }

    /** What has been written on the target since its sessions began to prepare for this attempt to go back. */
    public WrittenTables written() {
        return written;
    }

    /** Some of the sessions that have not yet done what the directive asks, each named in its obstacle's detail. */
    public List<Obstacle> obstacles() {
        Directive now = directive;
        return now.stage() == Directive.Stage.SERVE || now.stage() == Directive.Stage.WAIT
                ? List.of()
                : sessions.stream()
                        .flatMap(session -> obstacleOf(session, now).stream())
                        .sorted(Comparator.comparing(Obstacle::kind).reversed())
                        .collect(Collectors.groupingBy(Obstacle::kind, LinkedHashMap::new, Collectors.toList()))
                        .values()
                        .stream()
                        .flatMap(some -> some.stream().limit(MOST_LISTED))
                        .toList();
    }

    private static Optional<Obstacle> obstacleOf(ProxySession session, Directive now) {
        SessionMover mover = session.mover;
        if (session.backend.isClosed()) {
            return Optional.empty();
        } else if (mover != null) {
            return mover.obstacleTo(now);
        }
        return now.stage() == Directive.Stage.HOLD
                        && session.node != null
                        && ProxySession.millisSince(session.accepted) < LOGIN_MILLIS
                ? Optional.of(new Obstacle(Obstacle.Kind.TRIAL, session.client + " is logging in"))
                : Optional.empty();
    }
}
