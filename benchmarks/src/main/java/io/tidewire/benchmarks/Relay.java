package io.tidewire.benchmarks;

import io.tidewire.testkit.Server;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;

/** Listens on loopback, and gives each client a connection to a server. */
abstract class Relay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();

    Relay() throws IOException {}

    /** Starts the threads that pass on the bytes of one connection. */
    abstract void join(Socket client, Socket backend);

    /** Starts to accept clients, and returns root's URL by way of this relay. */
    final String serve(Server server) {
        start(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket backend = new Socket(server.host(), server.port());
                client.setTcpNoDelay(true);
                backend.setTcpNoDelay(true);
                join(client, backend);
            }
        });
        return server.urlThrough(listener.getLocalPort());
    }

    /** The work ends with the exception of its closed socket. */
    final void start(Rig.Work work) {
        threads.execute(new FutureTask<>(() -> {
            work.run();
            return true;
        }));
    }

    @Override
    public final void close() throws IOException {
        listener.close();
        threads.shutdownNow();
    }
}
