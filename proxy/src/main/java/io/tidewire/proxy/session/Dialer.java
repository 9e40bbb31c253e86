package io.tidewire.proxy.session;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelOption;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.tidewire.proxy.settings.ProxySettings;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Opens connections to the backend. */
final class Dialer implements AutoCloseable {
    /** Below the 10 s that clients commonly wait for a greeting, so that they hear the cause. */
    static final int CONNECT_TIMEOUT_MILLIS = 5_000;

    private final ProxySettings settings;

    /** A slow name server must not hold up an event loop, and all the sessions on it. */
    private final ExecutorService resolver =
            Executors.newSingleThreadExecutor(new DefaultThreadFactory("resolver", true));

    Dialer(ProxySettings settings) {
        this.settings = settings;
    }

    /** Both legs share one event loop, so a session needs no locks. A failure goes to the backend's leg. */
    void dial(Link link) {
        resolver.execute(() -> {
            InetSocketAddress address = new InetSocketAddress(
                    settings.backend().host(), settings.backend().port());
            link.execute(() -> connect(link, address));
        });
    }

    private void connect(Link link, InetSocketAddress address) {
        if (link.client.isClosed() || link.backend.isClosed()) {
            link.backend.close();
        } else if (address.isUnresolved()) {
            link.backend.lose(new UnknownHostException(address.getHostString()));
        } else {
            new Bootstrap()
                    .group(link.loop)
                    .channel(link.sessions.transport.socket())
                    .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MILLIS)
                    // After a failed write, the server's last error is still there to be read.
                    .option(ChannelOption.AUTO_CLOSE, false)
                    .handler(link.backend)
                    .connect(address)
                    .addListener((ChannelFuture done) -> {
                        if (!done.isSuccess()) {
                            link.backend.lose(done.cause());
                        } else if (settings.proxyProtocol()) {
                            done.channel()
                                    .writeAndFlush(proxyHeader(link.client.remote(), link.client.local()))
                                    .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
                        }
                    });
        }
    }

    /** Version 1 of the PROXY protocol. */
    private static ByteBuf proxyHeader(InetSocketAddress from, InetSocketAddress to) {
        String header = String.join(
                " ",
                "PROXY",
                from.getAddress() instanceof Inet4Address ? "TCP4" : "TCP6",
                NetUtil.toAddressString(from.getAddress()),
                NetUtil.toAddressString(to.getAddress()),
                String.valueOf(from.getPort()),
                String.valueOf(to.getPort()));
        return Unpooled.copiedBuffer(header + "\r\n", US_ASCII);
    }

    @Override
    public void close() {
        resolver.shutdownNow();
    }
}
