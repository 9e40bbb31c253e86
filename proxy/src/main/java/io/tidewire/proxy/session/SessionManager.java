package io.tidewire.proxy.session;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.SocketChannel;
import io.tidewire.core.deadlock.History;
import io.tidewire.core.deadlock.Inquiries;
import io.tidewire.proxy.ddl.DdlRegistry;
import io.tidewire.proxy.mirror.Mirror;
import io.tidewire.proxy.routing.Migration;
import io.tidewire.proxy.routing.Side;
import io.tidewire.proxy.settings.ProxySettings;
import io.tidewire.proxy.settings.Tls;
import io.tidewire.proxy.wire.ErrPacket;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds the open sessions of one proxy and the objects that they share. Thread-safe. */
public final class SessionManager implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SessionManager.class);

    final ProxySettings settings;
    final Transport transport;
    final DdlRegistry ddlRegistry = new DdlRegistry(System::nanoTime);
    final ProxyMetrics metrics;

    final ConnectionIds connectionIds = new ConnectionIds();
    /** Set in front of a migration. */
    final @Nullable Routing routing;

    final @Nullable Mirror mirror;
    private final Map<Side, BackendConnector> connectors = new EnumMap<>(Side.class);
    final Inquiries inquiries;
    private final Set<ProxySession> open = ConcurrentHashMap.newKeySet();
    private volatile boolean draining;

    public SessionManager(
            ProxySettings settings, @Nullable Migration migration, Transport transport, MeterRegistry registry) {
        this.transport = transport;
        this.settings = settings;
        Tls tls = settings.tls();
        connectors.put(
                Side.TARGET,
                new BackendConnector(Side.TARGET, settings.backends(), tls, settings.proxyProtocol(), transport));
        if (migration != null) {
            connectors.put(
                    Side.SOURCE,
                    new BackendConnector(
                            Side.SOURCE,
                            List.of(migration.source()),
                            new Tls(tls.forClients(), migration.tlsToSource(), tls.allowPlaintext()),
                            settings.proxyProtocol(),
                            transport));
        }
        metrics = new ProxyMetrics(registry, open::size, ddlRegistry::running, connector(Side.TARGET).nodes::up);
        inquiries = new Inquiries(settings.deadlockValues());
        routing = migration == null ? null : new Routing(open);
        Migration.Replication replication = migration == null ? null : migration.mirror();
        mirror = replication == null
                ? null
                : new Mirror(
                        (side, account, loop) -> connector(side).logIn(account, loop),
                        replication,
                        transport.handlers(),
                        registry);
    }

    BackendConnector connector(Side side) {
        return requireNonNull(connectors.get(side));
    }

    public Optional<Routing> routing() {
        return Optional.ofNullable(routing);
    }

    public Optional<Mirror> mirror() {
        return Optional.ofNullable(mirror);
    }

    /** Starts to check the health of the backends, if there is a choice among them. */
    public void watchBackends(EventLoop loop) {
        connector(Side.TARGET).watch(loop);
    }

    /** Starts a session for a new client. Must be called on the client's event loop. */
    public void accept(SocketChannel client) {
        metrics.accepted.increment();
        ProxySession session = new ProxySession(this, client);
        if (!register(session)) {
            String message = "The proxy has reached its --max-connections of "
                    + settings.limits().connections() + ".";
            LOG.warn("Refused {}. {}", session.client, message);
            metrics.failure("client", "too_many_connections");
            session.client.closeWith(ErrPacket.TOO_MANY_CONNECTIONS.refusal(message));
        } else if (routing == null) {
            new Login(session).start();
        } else {
            new WaitingPhase(session, routing).start();
        }
    }

    private synchronized boolean register(ProxySession session) {
        return open.size() < settings.limits().connections() && open.add(session);
    }

    synchronized void ended(ProxySession session) {
        open.remove(session);
        connectionIds.forget(session);
        notifyAll();
    }

    /** Whether a session that {@code observer}'s backend lists is one of this proxy's. A greeting may have cut its id to 32 bits. */
    boolean relays(ProxySession observer, long connectionId) {
        return open.stream()
                .anyMatch(session ->
                        (session.serverId == connectionId || session.serverId == (connectionId & 0xFFFFFFFFL))
                                && !session.backend.isClosed()
                                && session.sharesIdsWith(observer));
    }

    Stream<History> histories() {
        return open.stream().map(session -> session.history).filter(Objects::nonNull);
    }

    public boolean isDraining() {
        return draining;
    }

    /**
     * Ends each session as soon as that is safe, and returns when all have ended. A running DDL is always waited for.
     */
    public void drain() throws InterruptedException {
        draining = true;
        open.forEach(session -> session.drain(false));
        if (!await(settings.limits().drain())) {
            open.forEach(session -> session.drain(true));
            while (!await(Duration.ofSeconds(10))) {
                LOG.info(
                        "Waiting for {} sessions and {} running DDL before exiting",
                        open.size(),
                        ddlRegistry.running());
                open.forEach(session -> session.drain(true));
            }
        }
    }

    private synchronized boolean await(Duration timeout) throws InterruptedException {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (!open.isEmpty() && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        return open.isEmpty();
    }

    @Override
    public void close() {
        mirror().ifPresent(Mirror::close);
        connectors.values().forEach(BackendConnector::close);
    }
}
