package io.tidewire.benchmarks;

import io.tidewire.testkit.Server;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;

/** A relay on loopback that adds 1 ms each way. */
final class Distance implements AutoCloseable {
    private static final long DELAY_NANOS = 1_000_000;

    private record Packet(long due, byte[] bytes) {}

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();

    Distance(Server server) throws IOException {
        start(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket backend = new Socket(server.host(), server.port());
                relay(client, backend);
                relay(backend, client);
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    private void relay(Socket from, Socket to) throws SocketException {
        to.setTcpNoDelay(true);
        BlockingQueue<Packet> onTheWay = new ArrayBlockingQueue<>(64);
        start(() -> {
            byte[] buffer = new byte[1 << 18];
            int count;
            do {
                count = from.getInputStream().read(buffer);
                onTheWay.put(new Packet(System.nanoTime() + DELAY_NANOS, Arrays.copyOf(buffer, Math.max(count, 0))));
            } while (count > 0);
        });
        start(() -> {
            try (to) {
                for (Packet packet = onTheWay.take(); packet.bytes().length > 0; packet = onTheWay.take()) {
                    LockSupport.parkNanos(packet.due() - System.nanoTime());
                    to.getOutputStream().write(packet.bytes());
                }
            }
        });
    }

    /** The work ends with the exception of its closed socket. */
    private void start(Rig.Work work) {
        threads.execute(new FutureTask<>(() -> {
            work.run();
            return true;
        }));
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdownNow();
    }
}
