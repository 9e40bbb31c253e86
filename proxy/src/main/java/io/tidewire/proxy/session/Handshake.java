package io.tidewire.proxy.session;

import static java.util.Objects.requireNonNull;

import io.netty.handler.ssl.NotSslRecordException;
import io.netty.util.concurrent.ScheduledFuture;
import io.tidewire.core.io.LinkFailure;
import io.tidewire.proxy.wire.Err;
import io.tidewire.proxy.wire.MalformedPacketException;
import io.tidewire.proxy.wire.PacketScanner;
import java.time.Duration;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * What both halves of a login share: a deadline, and finishing with the backend whatever the client does. A server
 * counts broken handshakes against the proxy's host, and after a hundred blocks it, and with it every client.
 */
abstract class Handshake implements Phase {
    private static final Logger LOG = LoggerFactory.getLogger(Handshake.class);

    final Link link;
    final long started;
    private final Duration limit;
    private @Nullable ScheduledFuture<?> deadline;

    Handshake(Link link, long started) {
        this.link = link;
        this.started = started;
        limit = link.sessions.settings.limits().login();
    }

    abstract boolean awaitsClient();

    abstract void clientSent(byte[] payload);

    abstract void backendSent(byte[] payload);

    /** Sends the backend what it waits for from a client that is gone. */
    abstract void standIn();

    /** For messages: "logging in". */
    abstract String doing();

    /** The packet that tells the client why it cannot log in. */
    byte[] refusal(String message) {
        return Err.HANDSHAKE.payload(message);
    }

    final void enter() {
        link.enter(this);
        deadline = link.after(started + limit.toNanos() - System.nanoTime(), this::expire);
    }

    final void exit() {
        requireNonNull(deadline).cancel(false);
    }

    @Override
    public final PacketScanner.Handler fromClient() {
        return new WholePackets(link.client, this::awaitsClient, this::clientSent);
    }

    @Override
    public final PacketScanner.Handler fromBackend() {
        return new WholePackets(link.backend, () -> true, this::backendSent);
    }

    private void expire() {
        if (link.backend.isClosed()) {
            link.client.close();
        } else if (awaitsClient() && !link.client.isClosed()) {
            deadline = link.after(limit.toNanos(), this::expire);
            refuse("stalled", "The login took longer than the --login-timeout of " + limit.toMillis() + " ms.");
        } else {
            fail(link.backendStall(doing(), "--login-timeout", limit, started, ""));
        }
    }

    /** Turns the client away, and ends the backend's handshake in good order. */
    final void refuse(String cause, String message) {
        LOG.warn("Refused {}. {}", link.client, message);
        link.sessions.meters.failure("client", cause);
        link.client.closeWith(refusal(message));
        if (awaitsClient()) {
            standIn();
        }
    }

    private void fail(String facts) {
        exit();
        link.client.closeWith(refusal(facts));
        link.backend.close();
    }

    @Override
    public final void clientLeft(Throwable how) {
        if (how instanceof MalformedPacketException) {
            refuse("malformed", "The client broke the protocol: " + how.getMessage() + ".");
            return;
        }
        boolean tls = LinkFailure.causeOf(how) == LinkFailure.Cause.TLS;
        // Netty's message for a record that is not TLS would show its bytes, which can be a login.
        Throwable shown =
                how.getCause() instanceof NotSslRecordException ? new SSLException("it sent something else") : how;
        // A load balancer's probe leaves without a word, every few seconds.
        LOG.atLevel(tls ? Level.WARN : awaitsClient() || Link.millisSince(started) < 1_000 ? Level.DEBUG : Level.INFO)
                .log(() -> LinkFailure.describe(link.client.toString(), doing(), shown, Link.millisSince(started), 0));
        link.sessions.meters.failure("client", how);
        if (awaitsClient()) {
            standIn();
        }
    }

    @Override
    public final void backendLost(Throwable how) {
        fail(link.backendFailure(
                doing(), how, started, link.backend.isConnected() ? 0 : Dialer.CONNECT_TIMEOUT_MILLIS, ""));
    }

    /** The session is drained once it has logged in, and its deadline bounds the wait. */
    @Override
    public final void drain(boolean overdue) {}
}
