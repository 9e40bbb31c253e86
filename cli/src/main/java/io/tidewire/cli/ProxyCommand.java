package io.tidewire.cli;

import io.tidewire.core.io.HostPort;
import io.tidewire.proxy.ProxyServer;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "proxy", description = "Relay MySQL connections to a backend.", sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the required option
final class ProxyCommand implements Callable<Integer> {
    @Option(
            names = "--listen",
            paramLabel = "HOST:PORT",
            description = "Where clients connect. Default: ${DEFAULT-VALUE}.")
    private HostPort listen = new HostPort("127.0.0.1", 6000);

    @Option(
            names = "--backend",
            required = true,
            paramLabel = "HOST:PORT",
            description = "The server behind the proxy.")
    private HostPort backend;

    @Option(
            names = "--expose-loopback-backend",
            description = "Let remote clients reach a backend on loopback, which takes them for local ones.")
    private boolean exposeLoopbackBackend;

    @Override
    public Integer call() throws IOException, InterruptedException {
        try (ProxyServer proxy = ProxyServer.start(listen, backend, exposeLoopbackBackend)) {
            proxy.await();
        }
        return Main.DONE;
    }
}
