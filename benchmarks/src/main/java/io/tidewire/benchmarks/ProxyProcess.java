package io.tidewire.benchmarks;

import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.Servers;
import java.util.ArrayList;
import java.util.List;

/** The tidewire proxy command as users run it, with its metrics on. */
final class ProxyProcess implements AutoCloseable {
    final int port = Servers.freePort();
    private final JavaProcess process;

    ProxyProcess(Server backend, List<String> flags, String... jvmOptions) throws InterruptedException {
        List<String> arguments = new ArrayList<>(List.of(
                "proxy",
                "--listen",
                "127.0.0.1:" + port,
                "--backend",
                backend.host() + ":" + backend.port(),
                "--http",
                "127.0.0.1:0"));
        arguments.addAll(flags);
        process = Rig.tidewire(List.of(jvmOptions), arguments);
        while (!process.err().contains("Serving")) {
            requireAlive();
            Thread.sleep(50);
        }
    }

    void requireAlive() {
        if (!process.alive() || process.err().contains(" ERROR ")) {
            throw new IllegalStateException("the proxy has failed: " + process.err());
        }
    }

    long peakMegabytes() {
        return Benchmarks.peakMegabytes(process);
    }

    @Override
    public void close() {
        process.close();
    }
}
