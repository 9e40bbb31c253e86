package io.tidewire.replicator.mysql.sink;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.Processes;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.StateFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens a replicator's sessions on the target, registers them with the watchdog, and tracks them until they are gone. */
public final class TargetSessions {
    private static final Logger LOG = LoggerFactory.getLogger(TargetSessions.class);

    private final ServerUrl url;
    private final Watchdog watchdog;
    private volatile boolean hasFormat;
    private Set<String> silentNodes = Set.of();
    private final Map<Session, Processes.Identity> opened = new ConcurrentHashMap<>();

    public TargetSessions(ServerUrl url, Watchdog watchdog) {
        this.url = url;
        this.watchdog = watchdog;
    }

    /** A session that is ready for writing. Any thread may call it. */
    public Session open() {
        Session session = new Session("target", url);
        try {
            session.setReadTimeout(Session.LOGIN_TIMEOUT_MILLIS);
            Processes.Identity identity = new Processes(session).self();
            session.prepareForWriting();
            if (!hasFormat) {
                session.setReadTimeout(0);
                StateFormat.ensure(session);
                hasFormat = true;
            }
            watchdog.watch(session, identity);
            session.setReadTimeout(0);
            opened.put(session, identity);
            return session;
        } catch (RuntimeException e) {
            session.close();
            throw e;
        }
    }

    /**
     * Opens a session for a parallel writer. Writers reconnect after they have been idle, so this forgets the closed sessions. If
     * the server still has one of those sessions, the {@link Watchdog} kills it.
     */
    public Session openWriter() {
        opened.keySet().removeIf(Session::isClosed);
        return open();
    }

    /** Fails every call that is waiting for the target. Any thread may call it. */
    public void abandon(String cause) {
        opened.keySet().forEach(session -> session.abandon(cause));
    }

    /**
     * Kills this replicator's earlier sessions that the server still has, as they may hold locks.
     *
     * @return whether one of those sessions is still running a statement, or may be
     */
    public boolean endOthers(Session current) {
        Processes processes = new Processes(current);
        List<Processes.Identity> others = opened.entrySet().stream()
                .filter(entry -> !entry.getKey().equals(current))
                .map(Map.Entry::getValue)
                .toList();
        Set<String> silent = new TreeSet<>();
        processes.of(others).forEach((identity, presence) -> {
            if (presence == Processes.Presence.IDLE) {
                processes.kill(identity);
            }
            if (presence == Processes.Presence.UNKNOWN) {
                silent.add(identity.node());
            } else if (!presence.isBusy()) {
                opened.values().remove(identity);
            }
        });
        if (!silent.isEmpty() && !silentNodes.containsAll(silent)) {
            LOG.warn(
                    "TiDB cannot tell what has become of this replicator's sessions on {}, as a node does not answer. The task waits for any row locks that they hold, which expire within 20 s.",
                    String.join(" and ", silent));
        }
        silentNodes = silent;
        return opened.size() > 1;
    }

    Processes.Identity identityOf(Session session) {
        return requireNonNull(opened.get(session));
    }

    /** Whether this replicator has opened a session that may still exist. */
    boolean hasOpened(Processes.Identity identity) {
        return opened.containsValue(identity);
    }
}
