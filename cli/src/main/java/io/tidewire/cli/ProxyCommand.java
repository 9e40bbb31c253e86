package io.tidewire.cli;

import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.tidewire.cli.http.HttpEndpoint;
import io.tidewire.cli.settings.Bindings;
import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.Values;
import io.tidewire.core.io.HostPort;
import io.tidewire.proxy.ProxyServer;
import io.tidewire.proxy.routing.Migration;
import io.tidewire.proxy.session.Routing;
import io.tidewire.proxy.settings.ProxySettings;
import io.tidewire.replicator.migration.switchover.RehearsalLink;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;

@Command(
        name = "proxy",
        description =
                "Relay MySQL connections to a backend, so that a DDL never times out or runs twice, or to whichever side of a migration serves.",
        sortOptions = false)
final class ProxyCommand implements Subcommand {
    @Override
    @SuppressWarnings("try") // the endpoint serves in the background while open
    public int run(Values values) throws IOException, InterruptedException {
        ProxySettings settings = Bindings.proxy(values);
        System.getProperties().putIfAbsent("io.netty.leakDetection.level", "disabled"); // only tests need this check
        HostPort http = values.find(Settings.HTTP).orElse(null);
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        RehearsalLink rehearsal = Bindings.isInFrontOfMigration(values)
                ? new RehearsalLink(
                        Settings.SOURCE.bind(values), Settings.TARGET.bind(values), values.get(Settings.TASK))
                : null;
        Migration migration = rehearsal == null ? null : Bindings.migration(values, rehearsal::catchUp);
        try (ProxyServer proxy =
                        ProxyServer.start(settings, migration, http == null ? new CompositeMeterRegistry() : registry);
                MigrationFront front =
                        rehearsal == null ? null : new MigrationFront(proxy, rehearsal, values, settings.listen());
                HttpEndpoint endpoint = http == null
                        ? null
                        : new HttpEndpoint(
                                http,
                                registry,
                                proxy::isListening,
                                () -> proxy.isListening()
                                        && proxy.routing().map(Routing::isSure).orElse(true),
                                Map.of())) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> drainAndExit(proxy, front)));
            proxy.await();
        }
        return Main.DONE;
    }

    /** Drains connections on SIGTERM, then halts with exit code 0 in place of the JVM's 143. */
    private static void drainAndExit(ProxyServer proxy, @Nullable MigrationFront front) {
        try {
            proxy.drain();
            Optional.ofNullable(front).ifPresent(MigrationFront::close);
            Runtime.getRuntime().halt(Main.DONE);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
