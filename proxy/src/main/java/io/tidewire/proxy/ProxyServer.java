package io.tidewire.proxy;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.tidewire.core.io.HostPort;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Listens for MySQL clients and gives each its own connection to the backend. */
public final class ProxyServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ProxyServer.class);

    private final EventLoopGroup loops;
    private final Channel listener;

    private ProxyServer(EventLoopGroup loops, Channel listener) {
        this.loops = loops;
        this.listener = listener;
    }

    /**
     * Starts listening. Port 0 takes any free port.
     *
     * @param exposeLoopbackBackend whether remote clients may reach a backend on loopback, which takes them for local
     * @throws IOException with a message for the user, if the proxy cannot or must not listen there
     */
    public static ProxyServer start(HostPort listen, HostPort backend, boolean exposeLoopbackBackend)
            throws IOException {
        InetAddress local = resolve(listen);
        InetAddress remote = resolve(backend);
        boolean backendIsLocal = remote.isLoopbackAddress() || remote.isAnyLocalAddress();
        if (backendIsLocal && !local.isLoopbackAddress() && !exposeLoopbackBackend) {
            throw new IOException("Listening on " + listen + " would let remote clients log in to " + backend
                    + " with accounts meant for localhost. Listen on 127.0.0.1, name the backend by another address,"
                    + " or pass --expose-loopback-backend.");
        }
        if (listen.port() == backend.port()
                && (local.equals(remote) || (local.isAnyLocalAddress() && backendIsLocal))) {
            throw new IOException("The backend " + backend + " is the proxy's own address.");
        }
        EventLoopGroup loops =
                new MultiThreadIoEventLoopGroup(Runtime.getRuntime().availableProcessors(), NioIoHandler.newFactory());
        ChannelFuture bound = new ServerBootstrap()
                .group(loops)
                .channel(NioServerSocketChannel.class)
                .childOption(ChannelOption.AUTO_READ, false)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel client) {
                        BackendDialer.connect(client, backend);
                    }
                })
                .bind(local, listen.port())
                .awaitUninterruptibly();
        ProxyServer server = new ProxyServer(loops, bound.channel());
        if (!bound.isSuccess()) {
            server.close();
            throw new IOException(
                    "Cannot listen on " + listen + ": " + bound.cause().getMessage(), bound.cause());
        }
        LOG.info("Listening on {} for the backend {}", new HostPort(listen.host(), server.port()), backend);
        return server;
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

    /** Waits until the proxy is closed. */
    public void await() throws InterruptedException {
        listener.closeFuture().await();
    }

    /** Stops listening and closes every connection at once. */
    @Override
    public void close() {
        loops.shutdownGracefully(0, 0, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}
