package io.tidewire.proxy.session;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.tidewire.core.io.LinkFailure;
import io.tidewire.proxy.wire.ErrPacket;
import io.tidewire.proxy.wire.Greeting;
import io.tidewire.proxy.wire.Packet;
import java.io.EOFException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Judges a node by the start of one connection: it is healthy if it sends a greeting in time. The greeting is left unread. */
@SuppressWarnings("FutureReturnValueIgnored") // nothing follows a close, and a late timer does nothing
final class GreetingCheck extends ByteToMessageDecoder {
    /** Leaves time for other nodes within the login timeout. */
    private static final int TIMEOUT_MILLIS = 2_000;

    private static final int MAX_GREETING_BYTES = 1_024;

    private final BackendNodes nodes;
    private final BackendNodes.Node node;
    private final Consumer<Channel> onGreeting;
    private final Runnable onFailure;
    private final long started = System.nanoTime();
    private boolean decided;

    /** Handlers that {@code onGreeting} adds to the channel get the greeting. */
    GreetingCheck(BackendNodes nodes, BackendNodes.Node node, Consumer<Channel> onGreeting, Runnable onFailure) {
        this.nodes = nodes;
        this.node = node;
        this.onGreeting = onGreeting;
        this.onFailure = onFailure;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        context.executor()
                .schedule(
                        () -> exceptionCaught(context, new SocketTimeoutException("no greeting")),
                        TIMEOUT_MILLIS,
                        TimeUnit.MILLISECONDS);
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (decided || in.readableBytes() <= Packet.HEADER) {
            return;
        }
        int length = Math.min(in.getUnsignedMediumLE(in.readerIndex()), MAX_GREETING_BYTES);
        if (in.readableBytes() < Packet.HEADER + length) {
            return;
        }
        byte[] payload = ByteBufUtil.getBytes(in, in.readerIndex() + Packet.HEADER, length);
        if (length > 0 && payload[0] == (byte) ErrPacket.TYPE) {
            refuse("The backend " + node.address + " turns clients away with error " + ErrPacket.codeOf(payload) + ".");
            context.close();
            return;
        }
        nodes.greeted(node, new Greeting(payload));
        decided = true;
        onGreeting.accept(context.channel());
        context.pipeline().remove(this);
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) throws Exception {
        super.channelInactive(context);
        fail(new EOFException());
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (!decided) {
            fail(cause);
            context.close();
        }
    }

    void fail(Throwable cause) {
        refuse(LinkFailure.describe(
                "the backend " + node.address,
                "waiting for the greeting",
                cause,
                ProxySession.millisSince(started),
                TIMEOUT_MILLIS));
    }

    private void refuse(String description) {
        if (!decided) {
            decided = true;
            nodes.failed(node, started, description);
            onFailure.run();
        }
    }
}
