package io.tidewire.proxy;

import static java.util.stream.Collectors.joining;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.socket.SocketChannel;
import io.tidewire.core.io.HostPort;
import io.tidewire.proxy.mirror.Mirror;
import io.tidewire.proxy.routing.Migration;
import io.tidewire.proxy.session.Routing;
import io.tidewire.proxy.session.SessionManager;
import io.tidewire.proxy.session.Transport;
import io.tidewire.proxy.settings.ProxySettings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Listens for MySQL clients and gives each its own connection to the backend. */
public final class ProxyServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ProxyServer.class);

    private final EventLoopGroup loops;
    private final SessionManager sessionManager;
    private final Channel listener;

    private ProxyServer(EventLoopGroup loops, SessionManager sessionManager, Channel listener) {
        this.loops = loops;
        this.sessionManager = sessionManager;
        this.listener = listener;
    }

    /** Starts listening, without recording metrics. */
    public static ProxyServer start(ProxySettings settings) throws IOException {
        return start(settings, null, new CompositeMeterRegistry());
    }

    /**
     * Starts listening.
     *
     * @param migration set if the proxy is in front of one. It then serves no client until its {@link #routing} is directed.
     * @throws IOException with a message for the user, if the proxy cannot or must not listen there
     */
    public static ProxyServer start(ProxySettings settings, @Nullable Migration migration, MeterRegistry registry)
            throws IOException {
        HostPort listen = settings.listen();
        InetAddress local = resolve(listen);
        for (HostPort backend : settings.backends()) {
            checkAddresses(settings, local, backend);
        }
        if (migration != null) {
            checkAddresses(settings, local, migration.source());
        }
        Transport transport = Transport.choose();
        SessionManager sessionManager = new SessionManager(settings, migration, transport, registry);
        // Sending is most of the work, and the kernel does it on the sender's thread.
        int threads = Runtime.getRuntime().availableProcessors();
        EventLoopGroup loops = new MultiThreadIoEventLoopGroup(threads, transport.handlers());
        ChannelFuture bound = new ServerBootstrap()
                .group(loops)
                .channel(transport.listener())
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel client) {
                        sessionManager.accept(client);
                    }
                })
                .bind(local, listen.port())
                .awaitUninterruptibly();
        ProxyServer server = new ProxyServer(loops, sessionManager, bound.channel());
        if (!bound.isSuccess()) {
            server.close();
            throw new IOException(
                    "Cannot listen on " + listen + ": " + bound.cause().getMessage(), bound.cause());
        }
        sessionManager.watchBackends(loops.next());
        LOG.info(
                "Listening on {} for {} {}, with {}",
                new HostPort(listen.host(), server.port()),
                migration == null ? "the backend" : "the source " + migration.source() + " and the target",
                settings.backends().stream().map(HostPort::toString).collect(joining(", ")),
                transport.name().toLowerCase(Locale.ROOT));
        return server;
    }

    private static void checkAddresses(ProxySettings settings, InetAddress local, HostPort backend) throws IOException {
        InetAddress remote = resolve(backend);
        boolean backendIsLocal = remote.isLoopbackAddress() || remote.isAnyLocalAddress();
        if (backendIsLocal
                && !local.isLoopbackAddress()
                && !settings.exposeLoopbackBackend()
                && !settings.proxyProtocol()) {
            throw new IOException("Listening on " + settings.listen() + " would let remote clients log in to " + backend
                    + " with accounts meant for localhost. Listen on 127.0.0.1, name the backend by another address,"
                    + " or pass --proxy-protocol or --expose-loopback-backend.");
        }
        if (settings.listen().port() == backend.port()
                && (local.equals(remote) || (local.isAnyLocalAddress() && backendIsLocal))) {
            throw new IOException("The backend " + backend + " is the proxy's own address.");
        }
    }

    private static InetAddress resolve(HostPort address) throws IOException {
        try {
            return InetAddress.getAllByName(address.host())[0];
        } catch (UnknownHostException e) {
            throw new IOException("The host name in " + address + " is unknown.", e);
        }
    }

    public int port() {
        return ((InetSocketAddress) listener.localAddress()).getPort();
    }

    /** Present in front of a migration. */
    public Optional<Routing> routing() {
        return sessionManager.routing();
    }

    public Optional<Mirror> mirror() {
        return sessionManager.mirror();
    }

    /** Whether the proxy accepts new clients. */
    public boolean isListening() {
        return listener.isActive();
    }

    /**
     * Shuts down gracefully: stops listening, lets each session finish its current work, and returns when all have
     * ended.
     */
    public void drain() throws InterruptedException {
        LOG.info("Shutting down: no new clients, and each session ends after its transaction or DDL");
        listener.close().await();
        sessionManager.drain();
    }

    /** Waits until the proxy is closed. */
    public void await() throws InterruptedException {
        loops.terminationFuture().await();
    }

    /** Stops listening and closes every connection at once. */
    @Override
    public void close() {
        loops.shutdownGracefully(0, 0, TimeUnit.SECONDS).awaitUninterruptibly();
        sessionManager.close();
    }
}
