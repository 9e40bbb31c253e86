package io.tidewire.proxy.client;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.SslContext;
import io.tidewire.core.deadlock.History;
import io.tidewire.core.io.HostPort;
import io.tidewire.core.sql.Syntax;
import io.tidewire.proxy.settings.Tls;
import io.tidewire.proxy.wire.Command;
import io.tidewire.proxy.wire.ErrPacket;
import io.tidewire.proxy.wire.Greeting;
import io.tidewire.proxy.wire.HandshakeResponse;
import io.tidewire.proxy.wire.MalformedPacketException;
import io.tidewire.proxy.wire.OkPacket;
import io.tidewire.proxy.wire.Packet;
import io.tidewire.proxy.wire.PacketScanner;
import io.tidewire.proxy.wire.PayloadReader;
import io.tidewire.proxy.wire.Response;
import io.tidewire.proxy.wire.ResultCapture;
import java.io.EOFException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A connection on which the proxy itself logs in as one of its clients, and sends commands. Any thread may send. Futures
 * complete on the connection's event loop.
 */
@SuppressWarnings("FutureReturnValueIgnored") // a failed write or close is noticed when reading
public final class BackendClient extends ChannelInboundHandlerAdapter implements PacketScanner.Handler {
    /** The most of a result that is kept. */
    public static final int RESULT_BYTES = 1 << 20;

    private static final int LOGIN_SECONDS = 8;

    /** The response to one command, and how long it has taken. */
    public record Answer(Response response, ResultCapture result, long nanos) {}

    private record Pending(Response response, ResultCapture result, long sent, CompletableFuture<Answer> answer) {}

    private final Account account;
    private final HostPort address;
    private final Tls tls;
    private final EventLoop loop;
    private final PacketScanner scanner = new PacketScanner(ByteBufAllocator.DEFAULT, this, ByteBuf::release);
    private final CompletableFuture<BackendClient> loggedIn = new CompletableFuture<>();
    private final Deque<Pending> pending = new ArrayDeque<>();
    private @Nullable Channel channel;
    private @Nullable OwnLogin login;
    private volatile @Nullable Greeting greeting;
    private volatile @Nullable Throwable failure;
    private byte[] loginPacket = new byte[0];
    private int sequence;

    public BackendClient(Account account, HostPort address, Tls tls, EventLoop loop) {
        this.account = account;
        this.address = address;
        this.tls = tls;
        this.loop = loop;
        Future<?> timeout = loop.schedule(
                () -> fail(new SocketTimeoutException("no login within " + LOGIN_SECONDS + " s")),
                LOGIN_SECONDS,
                TimeUnit.SECONDS);
        loggedIn.whenComplete((client, any) -> timeout.cancel(false));
    }

    public CompletableFuture<BackendClient> loggedIn() {
        return loggedIn;
    }

    public HostPort address() {
        return address;
    }

    public Greeting greeting() {
        return requireNonNull(greeting);
    }

    public boolean isOpen() {
        return failure == null;
    }

    /** Sends a command of less than 16 MB, also while earlier ones are pending. A server's error is an answer. */
    public CompletableFuture<Answer> send(byte[] payload) {
        int command = payload[0] & 0xFF;
        CompletableFuture<Answer> answer = new CompletableFuture<>();
        loop.execute(() -> {
            Pending sent = new Pending(
                    new Response(command, account.login().usesClassicEof()),
                    new ResultCapture(command, RESULT_BYTES),
                    System.nanoTime(),
                    answer);
            if (failure != null) {
                answer.completeExceptionally(failure);
                return;
            }
            sequence = 0;
            write(payload);
            if (sent.response().isDone()) {
                complete(sent);
            } else {
                pending.add(sent);
            }
        });
        return answer;
    }

    public CompletableFuture<Answer> query(String sql) {
        return send(Command.payload(Command.COM_QUERY, sql));
    }

    /** Like {@link #send}, but a server's error fails the future with a {@link RefusedException}. */
    public CompletableFuture<Answer> require(int command, String text) {
        return send(Command.payload(command, text)).thenApply(answer -> {
            byte[] error = answer.response().error();
            if (error != null) {
                String sql = command == Command.COM_INIT_DB ? "USE `" + text + "`" : text;
                throw new RefusedException(History.shorten(SqlShape.of(sql, Syntax.DEFAULT)), error, sql);
            }
            return answer;
        });
    }

    /** Hands the connection over. Call it on the event loop, with no command pending. */
    public Channel detach() {
        failure = new EOFException();
        requireNonNull(channel).pipeline().remove(this);
        return requireNonNull(channel);
    }

    public void close() {
        if (!loop.isShuttingDown()) {
            loop.execute(() -> {
                if (failure == null && loggedIn.isDone()) {
                    sequence = 0;
                    write(new byte[] {Command.COM_QUIT});
                }
                fail(new EOFException());
            });
        }
    }

    /** Closes the connection, and fails all that waits for it. Call it on the event loop. */
    public void fail(Throwable cause) {
        if (failure == null) {
            failure = cause;
            scanner.pause();
            Optional.ofNullable(channel).ifPresent(Channel::close);
            loggedIn.completeExceptionally(cause);
            pending.forEach(waiting -> waiting.answer().completeExceptionally(cause));
            pending.clear();
        }
    }

    private void write(byte[] payload) {
        requireNonNull(channel).writeAndFlush(Packet.frame(sequence++, payload));
    }

    private static void complete(Pending done) {
        done.answer().complete(new Answer(done.response(), done.result(), System.nanoTime() - done.sent()));
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        channel = context.channel();
        if (failure != null) {
            context.close();
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
        scanner.accept((ByteBuf) bytes);
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        fail(new EOFException());
        scanner.takeHeld().release();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        fail(cause);
    }

    @Override
    public int bytesNeeded(int length) {
        return Math.min(length, RESULT_BYTES);
    }

    @Override
    public PacketScanner.Verdict begin(Packet packet) {
        Pending oldest = pending.peek();
        if (!loggedIn.isDone()) {
            loginPacket = packet.payloadReader().rest();
        } else if (oldest == null) {
            throw new MalformedPacketException("a packet that no command asked for");
        } else {
            oldest.result().accept(oldest.response(), packet);
            oldest.response().accept(packet);
        }
        return PacketScanner.Verdict.DROP;
    }

    @Override
    public int renumber(int received) {
        sequence = received + 1;
        return received;
    }

    @Override
    public void end() {
        if (!loggedIn.isDone()) {
            logIn(loginPacket);
        } else if (!pending.isEmpty() && pending.element().response().isDone()) {
            complete(pending.remove());
        }
    }

    private void logIn(byte[] payload) {
        int type = new PayloadReader(payload).u8();
        if (type == ErrPacket.TYPE) {
            throw new RefusedException(
                    "the login", payload, account.login().identity().user());
        } else if (login == null) {
            greet(new Greeting(payload));
        } else if (type == OkPacket.TYPE) {
            loggedIn.complete(this);
        } else {
            login.answer(payload).ifPresent(this::write);
        }
    }

    private void greet(Greeting sent) {
        Channel open = requireNonNull(channel);
        SslContext context = tls.toBackend();
        boolean loopback =
                ((InetSocketAddress) open.remoteAddress()).getAddress().isLoopbackAddress();
        if (context == null ? sent.offersTls() && !loopback && !tls.allowPlaintext() : !sent.offersTls()) {
            throw new RefusedException(
                    context == null
                            ? "the server offers TLS, and the proxy has no authority to check it with"
                            : "the server does not offer TLS");
        }
        greeting = sent;
        login = new OwnLogin(account, sent, context != null, loopback);
        byte[] response = login.handshakeResponse();
        if (context != null) {
            write(HandshakeResponse.tlsRequest(response));
            // It holds back what is written until the certificate is verified.
            open.pipeline().addFirst(context.newHandler(open.alloc(), address.host(), address.port()));
        }
        write(response);
    }
}
