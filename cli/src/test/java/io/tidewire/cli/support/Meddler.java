package io.tidewire.cli.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tidewire.testkit.Server;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** A relay on loopback that plays a faulty network: it changes a server's packets, or cuts a link at a statement. */
public final class Meddler implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final Server server;
    private final AtomicReference<Cut> cut = new AtomicReference<>();
    private volatile Consumer<byte[]> onReply = payload -> {};

    private record Cut(Pattern statement, boolean delivered) {}

    public Meddler(Server server) throws IOException {
        this.server = server;
        inBackground(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket backend = new Socket(server.host(), server.port());
                inBackground(() -> relay(client, backend, true));
                inBackground(() -> relay(backend, client, false));
            }
        });
    }

    public String url() {
        return server.urlThrough(listener.getLocalPort());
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

    private Object relay(Socket from, Socket to, boolean fromClient) throws IOException {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            DataInputStream in = new DataInputStream(from.getInputStream());
            while (true) {
                int header = in.readInt();
                byte[] payload = in.readNBytes(Integer.reverseBytes(header) & 0xFFFFFF);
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
