package io.tidewire.proxy.session;

import io.netty.util.concurrent.ScheduledFuture;
import io.tidewire.proxy.wire.Packet;
import io.tidewire.proxy.wire.PacketScanner;
import java.time.Duration;

/**
 * Tells an idle client that its backend has gone. The error goes out at once, for pools that look at a socket before
 * they use it. It goes out again after the next command, since Connector/J throws away what came before.
 */
final class Farewell implements Phase, PacketScanner.Handler {
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    private final Link link;
    private final byte[] error;
    private final ScheduledFuture<?> deadline;

    Farewell(Link link, byte[] error) {
        this.link = link;
        this.error = error;
        deadline = link.after(PATIENCE.toNanos(), link.client::close);
    }

    void enter(boolean toldAlready) {
        link.enter(this);
        if (!toldAlready) {
            link.client.sequence = 1;
            link.client.send(error);
        }
    }

    @Override
    public PacketScanner.Handler fromClient() {
        return this;
    }

    @Override
    public PacketScanner.Handler fromBackend() {
        return this;
    }

    @Override
    public int wanted(int length) {
        return 0;
    }

    @Override
    public PacketScanner.Verdict begin(Packet packet) {
        return PacketScanner.Verdict.DROP;
    }

    @Override
    public int renumber(int sequence) {
        link.client.sequence = sequence + 1;
        return sequence;
    }

    @Override
    public void end() {
        deadline.cancel(false);
        link.client.closeWith(error);
    }

    @Override
    public void clientLeft(Throwable how) {
        deadline.cancel(false);
    }

    @Override
    public void backendLost(Throwable how) {}

    @Override
    public void drain(boolean overdue) {
        link.client.close();
    }
}
