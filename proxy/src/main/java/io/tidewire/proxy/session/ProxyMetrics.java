package io.tidewire.proxy.session;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.tidewire.core.io.LinkFailure;
import io.tidewire.proxy.wire.MalformedPacketException;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** The proxy's metrics. No label contains anything that a client sent. */
final class ProxyMetrics {
    private static final String PREFIX = "tidewire.proxy.";

    final Counter accepted;
    final Counter joined;
    final Counter abandoned;
    final Counter deadlocks;
    final Counter moved;
    private final Timer ordinary;
    private final Timer ddl;
    private final MeterRegistry registry;

    ProxyMetrics(
            MeterRegistry registry,
            Supplier<Number> connections,
            Supplier<Number> runningDdl,
            Supplier<Number> backendsUp) {
        this.registry = registry;
        Gauge.builder(PREFIX + "connections", connections)
                .description("Open sessions")
                .register(registry);
        Gauge.builder(PREFIX + "ddl.running", runningDdl)
                .description("DDL that the backend is running")
                .register(registry);
        Gauge.builder(PREFIX + "backends.up", backendsUp)
                .description("Backends that are not known to be down")
                .register(registry);
        accepted = counter("connections.accepted", "Clients that have connected");
        joined = counter("ddl.joined", "Retries of a DDL that got the original's outcome instead of running");
        abandoned = counter("ddl.abandoned", "DDL whose client left while it ran");
        deadlocks = counter("deadlocks", "Errors 1213 that clients got");
        moved = counter("sessions.moved", "Sessions that have moved to the other side of a migration");
        ordinary = timer("other", 1, 5, 25, 100, 500, 2_500, 10_000);
        ddl = timer("ddl", 100, 1_000, 10_000, 60_000, 300_000, 1_800_000, 7_200_000);
    }

    private Counter counter(String name, String description) {
        return Counter.builder(PREFIX + name).description(description).register(registry);
    }

    private Timer timer(String kind, long... bucketMillis) {
        return Timer.builder(PREFIX + "statements")
                .description("Time from a statement to the end of its answer")
                .tag("kind", kind)
                .serviceLevelObjectives(
                        LongStream.of(bucketMillis).mapToObj(Duration::ofMillis).toArray(Duration[]::new))
                .register(registry);
    }

    void statement(boolean isDdl, long nanos) {
        (isDdl ? ddl : ordinary).record(nanos, TimeUnit.NANOSECONDS);
    }

    void failure(String peer, String cause) {
        Counter.builder(PREFIX + "failures")
                .description("Connections that broke or were refused")
                .tags("peer", peer, "cause", cause)
                .register(registry)
                .increment();
    }

    void failure(String peer, Throwable error) {
        failure(
                peer,
                error instanceof MalformedPacketException
                        ? "malformed"
                        : LinkFailure.causeOf(error).name().toLowerCase(Locale.ROOT));
    }
}
