package io.tidewire.proxy.session;

import static java.util.Objects.requireNonNull;

import io.netty.handler.ssl.NotSslRecordException;
import io.netty.util.concurrent.ScheduledFuture;
import io.tidewire.core.io.LinkFailure;
import io.tidewire.proxy.wire.ErrPacket;
import io.tidewire.proxy.wire.MalformedPacketException;
import io.tidewire.proxy.wire.PacketScanner;
import java.time.Duration;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * The connection phase: what {@link Login} and {@link Authentication} have in common. Enforces the login timeout, and
 * completes the handshake with the backend even if the client disconnects.
 *
 * <p>A server counts interrupted handshakes against the proxy's host. After max_connect_errors of them (100 by default)
 * it blocks that host, which would lock out every client of the proxy.
 */
abstract class ConnectionPhase implements ProtocolPhase {
    private static final Logger LOG = LoggerFactory.getLogger(ConnectionPhase.class);

    final ProxySession session;
    final long started;
    private final Duration loginTimeout;
    private @Nullable ScheduledFuture<?> deadline;

    ConnectionPhase(ProxySession session, long started) {
        this.session = session;
        this.started = started;
        loginTimeout = session.manager.settings.limits().login();
    }

    abstract boolean awaitsClient();

    abstract void clientSent(byte[] payload);

    abstract void backendSent(byte[] payload);

    /** Sends the backend the packet that it is waiting for, on behalf of a client that has disconnected. */
    abstract void answerForAbsentClient();

    /** Describes the current step for messages, such as "logging in". */
    abstract String activity();

    /** Builds the ERR packet that tells the client why it cannot log in. */
    byte[] refusal(String message) {
        return ErrPacket.HANDSHAKE.payload(message);
    }

    final void enter() {
        session.enter(this);
        deadline = session.schedule(started + loginTimeout.toNanos() - System.nanoTime(), this::expire);
    }

    final void exit() {
        requireNonNull(deadline).cancel(false);
    }

    @Override
    public final PacketScanner.Handler fromClient() {
        return new LoginPacketHandler(session.client, this::awaitsClient, this::clientSent);
    }

    @Override
    public final PacketScanner.Handler fromBackend() {
        return new LoginPacketHandler(session.backend, () -> true, this::backendSent);
    }

    private void expire() {
        if (session.backend.isClosed()) {
            session.client.close();
        } else if (awaitsClient() && !session.client.isClosed()) {
            deadline = session.schedule(loginTimeout.toNanos(), this::expire);
            refuse("stalled", "The login took longer than the --login-timeout of " + loginTimeout.toMillis() + " ms.");
        } else {
            abort(session.reportBackendTimeout(activity(), "--login-timeout", loginTimeout, started, ""));
        }
    }

    /** Refuses the client, and completes the backend's handshake so that it does not count as interrupted. */
    final void refuse(String causeLabel, String message) {
        LOG.warn("Refused {}. {}", session.client, message);
        session.manager.metrics.failure("client", causeLabel);
        session.client.closeWith(refusal(message));
        if (awaitsClient()) {
            answerForAbsentClient();
        }
    }

    private void abort(String description) {
        exit();
        session.client.closeWith(refusal(description));
        session.backend.close();
    }

    @Override
    public final void clientLeft(Throwable cause) {
        if (cause instanceof MalformedPacketException) {
            refuse("malformed", "The client broke the protocol: " + cause.getMessage() + ".");
            return;
        }
        boolean tls = LinkFailure.causeOf(cause) == LinkFailure.Cause.TLS;
        // Netty's message for a record that is not TLS would show its bytes, which may contain credentials.
        Throwable shown =
                cause.getCause() instanceof NotSslRecordException ? new SSLException("it sent something else") : cause;
        // A load balancer's health check connects and disconnects every few seconds, so that is logged at DEBUG.
        LOG.atLevel(
                        tls
                                ? Level.WARN
                                : awaitsClient() || ProxySession.millisSince(started) < 1_000
                                        ? Level.DEBUG
                                        : Level.INFO)
                .log(() -> LinkFailure.describe(
                        session.client.toString(), activity(), shown, ProxySession.millisSince(started), 0));
        session.manager.metrics.failure("client", cause);
        if (awaitsClient()) {
            answerForAbsentClient();
        }
    }

    @Override
    public final void backendLost(Throwable cause) {
        abort(session.reportBackendFailure(
                activity(),
                cause,
                started,
                session.backend.isConnected() ? 0 : BackendConnector.CONNECT_TIMEOUT_MILLIS,
                !session.backend.isConnected() && session.connector.nodes.size() > 1
                        ? " The other backends did not answer either."
                        : ""));
    }

    /** Does nothing. The session is drained once it has logged in, and the login timeout bounds that wait. */
    @Override
    public final void drain(boolean drainTimedOut) {}
}
