package io.tidewire.e2e.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tidewire.testkit.Server;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** A relay on loopback that plays a faulty network: it changes a server's packets, or fails a statement or its link. */
public final class Meddler implements AutoCloseable {
    private static final int CLIENT_SSL = 0x800;

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final Server server;
    private volatile BiConsumer<Socket, String> onRequest = (connection, text) -> {};
    private final AtomicReference<Cut> cut = new AtomicReference<>();
    private volatile Consumer<byte[]> onReply = payload -> {};

    private final Queue<Failure> failures = new ConcurrentLinkedQueue<>();

    private record Cut(Pattern statement, boolean delivered) {}

    private record Failure(Pattern statement, int code, String message) {}

    public Meddler(Server server) throws IOException {
        this(server, server.port());
    }

    /** In front of one node of a cluster. */
    public Meddler(Server server, int port) throws IOException {
        this.server = server;
        inBackground(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket backend = new Socket(server.host(), port);
                inBackground(() -> relay(client, backend, true));
                inBackground(() -> relay(backend, client, false));
            }
        });
    }

    public String url() {
        return server.urlThrough(listener.getLocalPort());
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Shows the consumer each packet from a client, with its connection, before the server gets it. */
    public void watchRequests(BiConsumer<Socket, String> watcher) {
        onRequest = watcher;
    }

    /** Lets the consumer change each packet from the server. */
    public void changeReplies(Consumer<byte[]> change) {
        onReply = change;
    }

    /** Cuts the client off at the next statement that matches, which the server gets or not. */
    public void cutAt(String statement, boolean delivered) {
        cut.set(new Cut(Pattern.compile(statement), delivered));
    }

    public boolean hasCut() {
        return cut.get() == null;
    }

    /** Answers the next statement that matches with an error, and keeps it from the server. Further calls queue up. */
    public void failAt(String statement, int code, String message) {
        failures.add(new Failure(Pattern.compile(statement), code, message));
    }

    public int failuresLeft() {
        return failures.size();
    }

    private synchronized Optional<Failure> takeFailure(byte[] request) {
        return Optional.ofNullable(failures.peek())
                .filter(next -> next.statement()
                        .matcher(new String(request, ISO_8859_1))
                        .find())
                .map(next -> failures.remove());
    }

    private static void answer(Socket client, Failure failure) throws IOException {
        byte[] text = ("#HY000" + failure.message()).getBytes(ISO_8859_1);
        client.getOutputStream()
                .write(ByteBuffer.allocate(7 + text.length)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putInt(1 << 24 | (3 + text.length))
                        .put((byte) 0xFF)
                        .putShort((short) failure.code())
                        .put(text)
                        .array());
    }

    /** The capabilities follow the version, the connection's id, 8 bytes of salt and a filler. */
    private static void withdrawTls(byte[] greeting) {
        int capabilities = new String(greeting, ISO_8859_1).indexOf(0) + 14;
        greeting[capabilities + 1] &= (byte) ~(CLIENT_SSL >> 8);
    }

    private Object relay(Socket from, Socket to, boolean fromClient) throws IOException {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            DataInputStream in = new DataInputStream(from.getInputStream());
            for (boolean greeting = !fromClient; ; greeting = false) {
                int header = in.readInt();
                byte[] payload = in.readNBytes(Integer.reverseBytes(header) & 0xFFFFFF);
                if (greeting) {
                    withdrawTls(payload);
                }

                if (fromClient) {
                    onRequest.accept(from, new String(payload, ISO_8859_1));
                }
                Optional<Failure> failure = fromClient ? takeFailure(payload) : Optional.empty();
                if (failure.isPresent()) {
                    answer(from, failure.get());
                    continue;
                }
                Cut next = cut.get();
                if (!fromClient) {
                    onReply.accept(payload);
                } else if (next != null
                        && next.statement()
                                .matcher(new String(payload, ISO_8859_1))
                                .find()
                        && cut.compareAndSet(next, null)) {
                    from.close();
                    if (!next.delivered()) {
                        return null;
                    }
                }
                to.getOutputStream()
                        .write(ByteBuffer.allocate(4 + payload.length)
                                .putInt(header)
                                .put(payload)
                                .array());
            }
        }
    }

    /** The work ends with the exception of its closed socket. */
    static void inBackground(Callable<Object> work) {
        Thread thread = new Thread(new java.util.concurrent.FutureTask<>(work));
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
