package io.tidewire.proxy.session;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.tidewire.core.io.HostPort;
import io.tidewire.proxy.client.Account;
import io.tidewire.proxy.client.BackendClient;
import io.tidewire.proxy.client.RefusedException;
import io.tidewire.proxy.routing.Side;
import io.tidewire.proxy.settings.Tls;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;

/** Opens connections to the backends of one side: for sessions, for the proxy's own logins, and for health checks. */
final class BackendConnector implements AutoCloseable {
    /**
     * Shorter than the 10 s that clients commonly wait for a greeting, so that they get the proxy's error with the
     * cause.
     */
    static final int CONNECT_TIMEOUT_MILLIS = 5_000;

    private static final int PROBE_EVERY_SECONDS = 2;

    final Side side;
    final BackendNodes nodes;
    final Tls tls;
    private final boolean proxyProtocol;
    private final Transport transport;

    /** Resolves host names, so that a slow DNS server does not block an event loop and all the sessions on it. */
    private final ExecutorService resolver =
            Executors.newSingleThreadExecutor(new DefaultThreadFactory("resolver", true));

    BackendConnector(Side side, List<HostPort> addresses, Tls tls, boolean proxyProtocol, Transport transport) {
        this.side = side;
        this.tls = tls;
        this.proxyProtocol = proxyProtocol;
        this.transport = transport;
        nodes = new BackendNodes(addresses);
    }

    /** Logs in as a client, to the first node that answers. */
    CompletableFuture<BackendClient> logIn(Account account, EventLoop loop) {
        return logIn(account, loop, new ArrayList<>());
    }

    private CompletableFuture<BackendClient> logIn(Account account, EventLoop loop, List<BackendNodes.Node> tried) {
        BackendNodes.Node node = nodes.take(tried);
        tried.add(node);
        BackendClient client = new BackendClient(account, node.address, tls, loop);
        open(loop, node.address, client, channel -> proxyHeader(account.from(), account.to()), client::fail);
        return client.loggedIn()
                .whenComplete((any, failure) -> nodes.release(node))
                .exceptionallyCompose(
                        failure -> RefusedException.in(failure).isPresent() || tried.size() == nodes.size()
                                ? CompletableFuture.failedFuture(failure)
                                : logIn(account, loop, tried));
    }

    /**
     * Connects on the client's event loop, so that a session needs no locks. A failure is reported through the
     * session's backend {@link PeerConnection}.
     */
    void connect(ProxySession session) {
        connect(session, new ArrayList<>());
    }

    /** While another node is left to try, the session gets the connection only once the node has sent its greeting. */
    private void connect(ProxySession session, List<BackendNodes.Node> tried) {
        if (session.client.isClosed() || session.backend.isClosed()) {
            session.backend.close();
            return;
        }
        BackendNodes.Node node = nodes.take(tried);
        session.moveTo(node);
        tried.add(node);
        Function<Channel, ByteBuf> header = channel -> proxyHeader(session.client.remote(), session.client.local());
        if (tried.size() == nodes.size()) {
            open(session.loop, node.address, session.backend, header, session.backend::fail);
        } else {
            GreetingCheck check = new GreetingCheck(
                    nodes, node, session.backend::adopt, () -> session.execute(() -> connect(session, tried)));
            open(session.loop, node.address, check, header, check::fail);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // it ends with the event loop
    void watch(EventLoop loop) {
        if (nodes.size() > 1) {
            loop.scheduleWithFixedDelay(
                    () -> nodes.toProbe().forEach(node -> probe(loop, node)), 0, PROBE_EVERY_SECONDS, TimeUnit.SECONDS);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // nothing follows the close
    private void probe(EventLoop loop, BackendNodes.Node node) {
        GreetingCheck check = new GreetingCheck(nodes, node, Channel::close, () -> {});
        open(
                loop,
                node.address,
                check,
                channel -> proxyHeader(
                        (InetSocketAddress) channel.localAddress(), (InetSocketAddress) channel.remoteAddress()),
                check::fail);
    }

    private void open(
            EventLoop loop,
            HostPort to,
            ChannelHandler handler,
            Function<Channel, ByteBuf> header,
            Consumer<Throwable> onFailure) {
        resolver.execute(() -> {
            InetSocketAddress address = new InetSocketAddress(to.host(), to.port());
            if (!loop.isShuttingDown()) {
                loop.execute(() -> open(loop, address, handler, header, onFailure));
            }
        });
    }

    private void open(
            EventLoop loop,
            InetSocketAddress address,
            ChannelHandler handler,
            Function<Channel, ByteBuf> header,
            Consumer<Throwable> onFailure) {
        if (address.isUnresolved()) {
            onFailure.accept(new UnknownHostException(address.getHostString()));
            return;
        }
        new Bootstrap()
                .group(loop)
                .channel(transport.socket())
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MILLIS)
                // Keep the channel open after a failed write, so that the server's last error can still be read.
                .option(ChannelOption.AUTO_CLOSE, false)
                .handler(handler)
                .connect(address)
                .addListener((ChannelFuture done) -> {
                    if (!done.isSuccess()) {
                        onFailure.accept(done.cause());
                    } else if (proxyProtocol) {
                        done.channel()
                                .writeAndFlush(header.apply(done.channel()))
                                .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
                    }
                });
    }

    /** Builds a header in version 1 of the PROXY protocol. */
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
