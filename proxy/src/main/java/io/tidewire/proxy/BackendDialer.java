package io.tidewire.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.tidewire.core.io.HostPort;
import io.tidewire.core.io.LinkFailure;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens a client's backend connection, or tells the client why there is none. */
final class BackendDialer {
    private static final Logger LOG = LoggerFactory.getLogger(BackendDialer.class);

    /** Below the 10 s that clients commonly wait for a greeting, so that they hear the cause. */
    private static final int CONNECT_TIMEOUT_MILLIS = 5_000;

    /** ER_HANDSHAKE_ERROR, which drivers and pools take for a broken connection. */
    private static final int ERROR_CODE = 1043;

    private BackendDialer() {}

    /** Both channels share one event loop, so their relays need no locks. */
    static void connect(Channel client, HostPort backend) {
        long started = System.nanoTime();
        String peer = "the backend " + backend;
        ChannelFuture dial = new Bootstrap()
                .group(client.eventLoop())
                .channel(NioSocketChannel.class)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MILLIS)
                .option(ChannelOption.SO_KEEPALIVE, true)
                .handler(new Relay(peer, client))
                .connect(backend.host(), backend.port());
        dial.addListener(done -> {
            if (done.isSuccess()) {
                client.pipeline().addLast(new Relay("the client " + client.remoteAddress(), dial.channel()));
                client.config().setAutoRead(true);
            } else {
                long elapsed = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - started);
                String message =
                        LinkFailure.describe(peer, "connecting", done.cause(), elapsed, CONNECT_TIMEOUT_MILLIS);
                LOG.warn("{}", message);
                client.writeAndFlush(refusal("Tidewire proxy: " + message)).addListener(ChannelFutureListener.CLOSE);
            }
        });
    }

    /** An ERR packet in place of the greeting. It has no SQLSTATE, as no protocol version is agreed yet. */
    private static ByteBuf refusal(String message) {
        byte[] text = message.getBytes(UTF_8);
        return Unpooled.buffer()
                .writeMediumLE(3 + text.length)
                .writeByte(0)
                .writeByte(0xFF)
                .writeShortLE(ERROR_CODE)
                .writeBytes(text);
    }
}
