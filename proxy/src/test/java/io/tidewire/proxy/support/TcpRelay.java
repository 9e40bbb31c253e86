package io.tidewire.proxy.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;

/** A TCP relay on loopback that can simulate network faults. */
public final class TcpRelay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 500, InetAddress.getLoopbackAddress());
    private final List<Socket> clients = new CopyOnWriteArrayList<>();
    private final ByteArrayOutputStream fromClients = new ByteArrayOutputStream();
    private volatile Random splitter;
    private volatile boolean droppingServerTraffic;
    private volatile boolean recording;
    private volatile InetAddress source;

    public TcpRelay(String host, int port) throws IOException {
        inBackground(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket server = new Socket(InetAddress.getByName(host), port, source, 0);
                clients.add(client);
                inBackground(() -> forward(client, server, true));
                inBackground(() -> forward(server, client, false));
            }
        });
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Delivers bytes in pieces of random sizes. */
    public void split(long seed) {
        splitter = new Random(seed);
    }

    /** Discards everything that the server sends from now on, or stops doing so. */
    public void dropServerTraffic(boolean drops) {
        droppingServerTraffic = drops;
    }

    /** Connects to the server from another loopback address. */
    public void connectFrom(String address) throws IOException {
        source = InetAddress.getByName(address);
    }

    public void record() {
        recording = true;
    }

    /** What clients have sent since {@link #record}. */
    public String recorded() {
        return fromClients.toString(ISO_8859_1);
    }

    /** Closes every connection, with a TCP reset if {@code reset} is true. */
    public void disconnectAll(boolean reset) throws IOException {
        for (Socket client : clients) {
            if (reset && !client.isClosed()) {
                client.setSoLinger(true, 0);
            }
            client.close();
        }
    }

    /** Closes only the first connection that was made. */
    public void disconnectOldest() throws IOException {
        clients.get(0).close();
    }

    private Object forward(Socket from, Socket to, boolean fromClient) throws IOException {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            byte[] buffer = new byte[1 << 16];
            for (int count; (count = from.getInputStream().read(buffer)) > 0; ) {
                fromClients.write(buffer, 0, fromClient && recording ? count : 0);
                for (int at = 0, piece; at < count && (fromClient || !droppingServerTraffic); at += piece) {
                    piece = splitter == null
                            ? count
                            : 1 + splitter.nextInt(splitter.nextBoolean() ? Math.min(8, count - at) : count - at);
                    to.getOutputStream().write(buffer, at, piece);
                    LockSupport.parkNanos(splitter == null ? 0 : 20_000);
                }
            }
        }
        return null;
    }

    /** Runs {@code work} on a daemon thread, which ends when its socket is closed and throws. */
    private static void inBackground(Callable<Object> work) {
        Thread thread = new Thread(new FutureTask<>(work));
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        disconnectAll(false);
    }
}
