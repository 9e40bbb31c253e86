package io.tidewire.proxy.session;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelOutputShutdownException;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.ScheduledFuture;
import io.tidewire.proxy.wire.MalformedPacketException;
import io.tidewire.proxy.wire.Packet;
import io.tidewire.proxy.wire.PacketScanner;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One of a session's two connections, to the client or to the backend. The packets that its scanner passes are written
 * to the opposite connection.
 */
@SuppressWarnings("FutureReturnValueIgnored") // a failed write or close is noticed when reading
final class PeerConnection extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(PeerConnection.class);

    /** How long a close waits for the peer to accept the remaining output. */
    private static final long FLUSH_SECONDS = 30;

    /**
     * How long the socket stays open after its output is shut down. Closing a socket that has unread input sends a TCP
     * reset, and the peer would lose the error that explains the close.
     */
    private static final long LINGER_MILLIS = 1_000;

    final PacketScanner scanner;

    /** The sequence id of the next packet that {@link #send} writes. */
    int sequence;

    /** How many bytes may wait in the scanner. Reading continues up to this limit, so that a disconnect is noticed. */
    int maxBufferedBytes = LoginPacketHandler.MAX_PACKET_BYTES;

    private final ProxySession session;
    private volatile String name;
    private @Nullable Channel channel;
    private long lastReadNanos = System.nanoTime();
    private boolean unflushed;
    private volatile boolean closed;
    private boolean socketClosed;

    PeerConnection(ProxySession session, ByteBufAllocator allocator, String name) {
        this.session = session;
        this.name = name;
        scanner = new PacketScanner(
                allocator,
                new LoginPacketHandler(this, () -> false, payload -> {}),
                bytes -> session.opposite(this).write(bytes));
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        channel = context.channel();
        session.manager.transport.keepAlive(channel);
        if (closed) {
            context.close();
        }
    }

    /** Takes over a backend connection that is already open, unless the session has ended meanwhile. */
    void adopt(Channel open) {
        if (closed) {
            open.close();
        } else {
            session.manager.transport.keepAlive(open);
            attach(open);
        }
    }

    void rename(String next) {
        name = next;
    }

    /** Attaches this handler to a channel that is already open. */
    void attach(Channel open) {
        channel = open;
        open.pipeline().addLast(this);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
        lastReadNanos = System.nanoTime();
        if (closed) {
            ((ByteBuf) bytes).release();
        } else {
            scanner.accept((ByteBuf) bytes);
            session.applyBackpressure();
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        session.flush();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        session.applyBackpressure();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        fail(new EOFException());
        scanner.takeHeld().release();
        socketClosed = true;
        session.closed();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
        if (!(error instanceof ChannelOutputShutdownException)) {
            fail(error);
        }
    }

    /** Reports this connection to the session as broken and closes it. Does nothing if it is already closed. */
    void fail(Throwable cause) {
        if (closed) {
            return;
        }
        if (!(cause instanceof IOException
                || cause instanceof MalformedPacketException
                || cause.getCause() instanceof IOException)) {
            LOG.error("Closing the connection to {} after a fault in Tidewire. Please report it.", name, cause);
        }
        session.onConnectionFailed(this, cause);
        close();
        session.flush();
    }

    /** Resumes the scanner at the packet that was told to wait. */
    void resume() {
        try {
            if (!closed) {
                scanner.resume();
            }
        } catch (RuntimeException e) {
            fail(e);
        }
        session.applyBackpressure();
    }

    private void write(ByteBuf bytes) {
        if (closed || channel == null || !channel.isActive()) {
            bytes.release();
        } else {
            channel.write(bytes, channel.voidPromise());
            unflushed = true;
        }
    }

    /** Writes a packet of less than 16 MB, after everything that has been forwarded to this connection so far. */
    void send(byte[] payload) {
        session.opposite(this).scanner.emit();
        write(Packet.frame(sequence++, payload));
    }

    void flush() {
        if (unflushed && channel != null) {
            unflushed = false;
            channel.flush();
        }
    }

    /**
     * Starts TLS. Bytes that the scanner still holds arrived after the SSL request, so they belong to the TLS
     * handshake.
     */
    SslHandler startTls(SslHandler tls) {
        Channel open = requireNonNull(channel);
        flush();
        tls.setHandshakeTimeoutMillis(0); // the login timeout already covers the handshake
        open.pipeline().addFirst(tls);
        open.pipeline().fireChannelRead(scanner.takeHeld());
        resume();
        open.pipeline().fireChannelReadComplete();
        return tls;
    }

    /** Sends a last packet and closes. The packet is left out if another packet has been forwarded only in part. */
    void closeWith(byte[] payload) {
        if (!session.opposite(this).scanner.isInsidePacket()) {
            send(payload);
        }
        close();
    }

    /** Closes the connection once all pending output has been flushed. */
    void close() {
        if (closed) {
            return;
        }
        session.opposite(this).scanner.emit();
        closed = true;
        scanner.pause();
        Channel open = channel;
        if (open == null) {
            socketClosed = true;
        } else if (open.isActive()) {
            ScheduledFuture<?> deadline = session.loop.schedule(
                    () -> open.pipeline().firstContext().close(), FLUSH_SECONDS, TimeUnit.SECONDS);
            open.closeFuture().addListener(gone -> deadline.cancel(false));
            open.writeAndFlush(Unpooled.EMPTY_BUFFER)
                    .addListener(flushed -> finish((SocketChannel) open, flushed.isSuccess()));
        }
        session.closed();
    }

    private void finish(SocketChannel open, boolean flushed) {
        if (flushed && !isSecure() && equals(session.client)) {
            open.shutdownOutput();
            session.loop.schedule(() -> open.close(), LINGER_MILLIS, TimeUnit.MILLISECONDS);
        } else {
            open.close();
        }
    }

    void updateAutoRead(boolean oppositeIsWritable) {
        boolean read = closed || (oppositeIsWritable && scanner.heldBytes() <= maxBufferedBytes + Packet.HEADER);
        if (channel != null && channel.config().isAutoRead() != read) {
            lastReadNanos = System.nanoTime();
            channel.config().setAutoRead(read);
        }
    }

    /** A closed connection counts as writable, because it discards whatever is written to it. */
    boolean isWritable() {
        return closed
                || channel == null
                || !channel.isActive()
                || channel.isWritable()
                || ((SocketChannel) channel).isOutputShutdown();
    }

    /**
     * When the peer last sent data. Time in which backpressure stopped reading does not count as the peer's silence.
     */
    long lastReadNanos() {
        return channel == null || channel.config().isAutoRead() ? lastReadNanos : System.nanoTime();
    }

    boolean isConnected() {
        return channel != null;
    }

    boolean isClosed() {
        return closed;
    }

    /** Whether the socket itself has closed, which can be later than {@link #isClosed}. */
    boolean isSocketClosed() {
        return socketClosed;
    }

    boolean isSecure() {
        return channel != null && channel.pipeline().get(SslHandler.class) != null;
    }

    boolean isLoopback() {
        return remote().getAddress().isLoopbackAddress();
    }

    InetSocketAddress remote() {
        return (InetSocketAddress) requireNonNull(channel).remoteAddress();
    }

    InetSocketAddress local() {
        return (InetSocketAddress) requireNonNull(channel).localAddress();
    }

    @Override
    public String toString() {
        return name;
    }
}
