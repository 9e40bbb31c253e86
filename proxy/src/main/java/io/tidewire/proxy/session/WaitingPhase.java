package io.tidewire.proxy.session;

import io.netty.util.concurrent.ScheduledFuture;
import io.tidewire.proxy.routing.Directive;
import io.tidewire.proxy.wire.ErrPacket;
import io.tidewire.proxy.wire.PacketScanner;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The first phase of a session in front of a migration. It ends once it is certain which side the client is to log in to. */
final class WaitingPhase implements ProtocolPhase {
    static final Duration PATIENCE = Duration.ofSeconds(30);
    static final String UNSURE = "The proxy has been unable for " + PATIENCE.toSeconds()
            + " s to tell which side of the migration takes writes. Its log has the cause.";

    private final ProxySession session;
    private final Routing routing;
    private @Nullable ScheduledFuture<?> deadline;

    WaitingPhase(ProxySession session, Routing routing) {
        this.session = session;
        this.routing = routing;
    }

    void start() {
        session.enter(this);
        reroute();
    }

    @Override
    public void reroute() {
        boolean sure = routing.isSureOrWake();
        Directive directive = routing.directive();
        if (sure && !directive.stage().holds() && !session.client.isClosed()) {
            Optional.ofNullable(deadline).ifPresent(timer -> timer.cancel(false));
            session.connector = session.manager.connector(directive.side());
            new Login(session).start();
        } else if (deadline == null) {
            deadline = session.schedule(PATIENCE.toNanos(), this::expire);
        }
    }

    private void expire() {
        if (routing.isSureOrWake() && !session.client.isClosed()) {
            deadline = session.schedule(PATIENCE.toNanos(), this::expire);
        } else {
            refuse(ErrPacket.HANDSHAKE, UNSURE);
        }
    }

    private void refuse(ErrPacket error, String message) {
        session.client.closeWith(error.refusal(message));
        session.backend.close();
    }

    @Override
    public PacketScanner.Handler fromClient() {
        return new LoginPacketHandler(session.client, () -> false, payload -> {});
    }

    @Override
    public PacketScanner.Handler fromBackend() {
        return new LoginPacketHandler(session.backend, () -> false, payload -> {});
    }

    @Override
    public void clientLeft(Throwable cause) {
        session.backend.close();
    }

    @Override
    public void backendLost(Throwable cause) {}

    @Override
    public void drain(boolean drainTimedOut) {
        refuse(ErrPacket.SHUTDOWN, "The proxy is shutting down.");
    }
}
