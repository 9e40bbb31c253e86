package io.tidewire.benchmarks;

import java.io.IOException;
import java.net.Socket;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.locks.LockSupport;

/** A relay on loopback that adds 1 ms each way. */
final class Distance extends Relay {
    private static final long DELAY_NANOS = 1_000_000;

    private record Packet(long due, byte[] bytes) {}

    Distance() throws IOException {}

    @Override
    void join(Socket client, Socket backend) {
        relay(client, backend);
        relay(backend, client);
    }

    private void relay(Socket from, Socket to) {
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
}
