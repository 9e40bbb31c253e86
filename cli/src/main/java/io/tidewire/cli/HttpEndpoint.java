package io.tidewire.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.tidewire.core.io.HostPort;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves /metrics and /healthz, read-only. */
final class HttpEndpoint implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HttpEndpoint.class);

    private final HttpServer server;
    private final ExecutorService workers = Executors.newFixedThreadPool(4);

    HttpEndpoint(HostPort address, PrometheusMeterRegistry registry, BooleanSupplier healthy) throws IOException {
        // Otherwise a client that stops halfway through its request keeps a worker for ever.
        System.setProperty("sun.net.httpserver.maxReqTime", "5");
        try {
            server = HttpServer.create(new InetSocketAddress(address.host(), address.port()), 0);
        } catch (IOException e) {
            throw new IOException("Cannot serve HTTP on " + address + ": " + e.getMessage(), e);
        }
        server.setExecutor(workers);
        server.createContext("/", exchange -> {
            switch (exchange.getRequestURI().getPath()) {
                case "/metrics" -> respond(exchange, 200, registry.scrape());
                case "/healthz" -> {
                    boolean ok = healthy.getAsBoolean();
                    respond(exchange, ok ? 200 : 503, ok ? "ok\n" : "shutting down\n");
                }
                default -> respond(exchange, 404, "See /metrics and /healthz.\n");
            }
        });
        server.start();
        LOG.info(
                "Serving /metrics and /healthz on {}",
                new HostPort(address.host(), server.getAddress().getPort()));
    }

    private static void respond(HttpExchange exchange, int status, String text) throws IOException {
        try (exchange) {
            byte[] body = text.getBytes(UTF_8);
            exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
            if (exchange.getRequestMethod().equals("HEAD")) {
                exchange.sendResponseHeaders(status, -1);
            } else {
                exchange.sendResponseHeaders(status, body.length);
                exchange.getResponseBody().write(body);
            }
        }
    }

    @Override
    public void close() {
        server.stop(0);
        workers.shutdownNow();
    }
}
