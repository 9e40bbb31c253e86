package io.tidewire.proxy;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.tidewire.core.io.LinkFailure;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Passes what one channel reads to the other unchanged, and reads only as fast as the other drains. */
final class Relay extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(Relay.class);

    private final String peer;
    private final Channel other;
    private long lastRead = System.nanoTime();

    Relay(String peer, Channel other) {
        this.peer = peer;
        this.other = other;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // a failed write reaches the other relay's exceptionCaught
    public void channelRead(ChannelHandlerContext context, Object bytes) {
        other.write(bytes, other.voidPromise());
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        lastRead = System.nanoTime();
        other.flush();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        other.config().setAutoRead(context.channel().isWritable());
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        closeWhenFlushed(other);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
        if (other.isActive()) {
            long quiet = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - lastRead);
            LOG.warn("{} A statement may still be running.", LinkFailure.describe(peer, "relaying", error, quiet, 0));
        }
        closeWhenFlushed(context.channel());
    }

    /** A plain close would drop what is still queued, such as the server's last error. */
    private static void closeWhenFlushed(Channel channel) {
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
    }
}
