package io.tidewire.benchmarks;

import io.tidewire.cli.Main;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The tidewire proxy command as users run it, with its metrics on. */
final class ProxyProcess implements AutoCloseable {
    final int port = Servers.freePort();
    private final JavaProcess process;

    ProxyProcess(Server backend, String... jvmOptions) throws InterruptedException {
        process = new JavaProcess(
                List.of(jvmOptions),
                Map.of(),
                Main.class,
                List.of(
                        "proxy",
                        "--listen",
                        "127.0.0.1:" + port,
                        "--backend",
                        backend.host() + ":" + backend.port(),
                        "--http",
                        "127.0.0.1:0"));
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

    /** The most memory that the process has had, as Linux reports it. */
    long peakMegabytes() throws IOException {
        Matcher peak = Pattern.compile("VmHWM:\\s*(\\d+)")
                .matcher(Files.readString(Path.of("/proc", String.valueOf(process.pid()), "status")));
        return peak.find() ? Long.parseLong(peak.group(1)) / 1024 : -1;
    }

    @Override
    public void close() {
        process.close();
    }
}
