package io.tidewire.benchmarks;

import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;

/** What the proxy holds in a heap of 128 MB, which also bounds its direct buffers. */
final class ProxyMemory {
    private static final int CONNECTIONS = 5_000;

    private ProxyMemory() {}

    static void run() throws Exception {
        List<Connection> idle = new ArrayList<>();
        try (Server server = Servers.start(ServerKind.MARIADB, "UTC", "--max-connections=6000");
                ProxyProcess proxy = new ProxyProcess(server, List.of(), "-Xmx128m")) {
            Benchmarks.print(
                    "| With -Xmx128m | Peak resident memory |%n|---|---|%n| Started | %d MB |", proxy.peakMegabytes());
            while (idle.size() < CONNECTIONS) {
                idle.add(Streams.connect(server, proxy.port));
            }
            Benchmarks.print("| %,d idle connections | %d MB |", CONNECTIONS, proxy.peakMegabytes());
            double rate = Streams.read(server, proxy.port, 2_000_000, 1_000, 20);
            Benchmarks.print(
                    "| Beside them, 2 GB to a reader that takes %.0f MB a second | %d MB |",
                    rate, proxy.peakMegabytes());
            for (Connection connection : idle) {
                if (!connection.isValid(10)) {
                    throw new IllegalStateException("an idle connection was lost");
                }
                connection.close();
            }
            proxy.requireAlive();
        }
    }
}
