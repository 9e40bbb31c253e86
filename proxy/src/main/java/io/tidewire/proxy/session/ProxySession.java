package io.tidewire.proxy.session;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.ScheduledFuture;
import io.tidewire.core.deadlock.History;
import io.tidewire.core.io.HostPort;
import io.tidewire.core.io.LinkFailure;
import io.tidewire.proxy.auth.Credential;
import io.tidewire.proxy.routing.Side;
import io.tidewire.proxy.wire.Command;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client connection and its dedicated backend connection. Used only on their shared event loop, except where noted.
 */
final class ProxySession {
    private static final Logger LOG = LoggerFactory.getLogger(ProxySession.class);

    final SessionManager manager;
    final EventLoop loop;
    final PeerConnection client;
    final long accepted = System.nanoTime();

    /** Replaced when the session moves to the other side of a migration. Any thread may read these three. */
    volatile PeerConnection backend;

    volatile BackendConnector connector;

    /** Set after the login, in front of a migration. */
    volatile @Nullable SessionMover mover;

    Credential credential = Credential.UNKNOWN;
    /** The session's recent statements, for explaining deadlocks. Set after the login. Any thread may read it. */
    volatile @Nullable History history;

    /** The backend that the session is counted for. Any thread may read this and the ids. */
    volatile BackendNodes.@Nullable Node node;

    /** The backend's id for the session, and the one that the client was told: see {@link ConnectionIds}. */
    volatile long serverId;

    volatile long clientsId;
    volatile boolean idIsClusterWide;

    private @Nullable ProtocolPhase phase;

    ProxySession(SessionManager manager, SocketChannel channel) {
        this.manager = manager;
        loop = channel.eventLoop();
        connector = manager.connector(Side.TARGET);
        client = new PeerConnection(
                this, channel.alloc(), "the client " + NetUtil.toSocketAddressString(channel.remoteAddress()));
        backend = new PeerConnection(this, channel.alloc(), "the backend");
        client.attach(channel);
    }

    /** Whether this session's {@link #serverId} names it on the other's backend too. */
    boolean sharesIdsWith(ProxySession other) {
        return idIsClusterWide || Objects.equals(node, other.node);
    }

    /** Counts the session for another backend, or for none. */
    void moveTo(BackendNodes.@Nullable Node next) {
        Optional.ofNullable(node).ifPresent(connector.nodes::release);
        node = next;
        if (next != null) {
            backend.rename("the backend " + next.address);
        }
    }

    /** Closes the backend connection, and goes on with one that has logged in to a node of the other side. */
    void replaceBackend(BackendConnector side, HostPort address, Channel open) {
        backend.sequence = 0;
        backend.send(new byte[] {Command.COM_QUIT});
        backend.close();
        moveTo(null);
        connector = side;
        backend = new PeerConnection(this, open.alloc(), "the backend");
        moveTo(side.nodes.take(address));
        backend.adopt(open);
    }

    boolean isIn(ProtocolPhase some) {
        return some.equals(phase);
    }

    /** May be called from any thread. */
    void reroute() {
        execute(() -> Optional.ofNullable(phase).ifPresent(ProtocolPhase::reroute));
    }

    PeerConnection opposite(PeerConnection connection) {
        return connection.equals(client) ? backend : client;
    }

    void enter(ProtocolPhase next) {
        phase = next;
        client.scanner.use(next.fromClient());
        backend.scanner.use(next.fromBackend());
    }

    /** Runs {@code work} on the session's event loop. May be called from any thread. */
    void execute(Runnable work) {
        if (!loop.isShuttingDown()) {
            loop.execute(flushing(work));
        }
    }

    ScheduledFuture<?> schedule(long nanos, Runnable work) {
        return loop.schedule(flushing(work), nanos, TimeUnit.NANOSECONDS);
    }

    private Runnable flushing(Runnable work) {
        return () -> {
            work.run();
            flush();
        };
    }

    void flush() {
        client.flush();
        backend.flush();
    }

    /** Reads from each connection only while the opposite connection is writable. */
    void applyBackpressure() {
        client.updateAutoRead(backend.isWritable());
        backend.updateAutoRead(client.isWritable());
    }

    void onConnectionFailed(PeerConnection connection, Throwable cause) {
        if (phase == null || loop.isShuttingDown()) {
            return;
        }
        if (connection.equals(client)) {
            phase.clientLeft(cause);
        } else {
            phase.backendLost(cause);
        }
    }

    /** Logs and counts a failure of the backend connection, and returns the description for the client. */
    String reportBackendFailure(String activity, Throwable cause, long sinceNanos, long timeoutMillis, String suffix) {
        manager.metrics.failure("backend", cause);
        return logged(LinkFailure.describe(backend.toString(), activity, cause, millisSince(sinceNanos), timeoutMillis)
                + suffix);
    }

    /**
     * Logs and counts a backend that sent nothing for longer than {@code option} allows, and returns the description.
     */
    String reportBackendTimeout(String activity, String option, Duration limit, long sinceNanos, String suffix) {
        manager.metrics.failure("backend", "stalled");
        String cause = "no answer within the " + option + " of " + limit.toMillis() + " ms";
        return logged(LinkFailure.describe(backend.toString(), activity, cause, millisSince(sinceNanos)) + suffix);
    }

    private String logged(String description) {
        LOG.warn("For {}: {}", client, description);
        return description;
    }

    static long millisSince(long nanos) {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - nanos);
    }

    void closed() {
        applyBackpressure();
        if (client.isSocketClosed() && backend.isSocketClosed()) {
            moveTo(null);
            Optional.ofNullable(mover).ifPresent(SessionMover::dropStandby);
            manager.ended(this);
        }
    }

    /** Asks the session to end for a shutdown. May be called from any thread. */
    void drain(boolean drainTimedOut) {
        execute(() -> {
            if (phase != null) {
                phase.drain(drainTimedOut);
            }
        });
    }
}
