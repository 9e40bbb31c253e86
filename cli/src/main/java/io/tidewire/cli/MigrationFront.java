package io.tidewire.cli;

import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.Values;
import io.tidewire.core.io.HostPort;
import io.tidewire.proxy.ProxyServer;
import io.tidewire.proxy.routing.Directive;
import io.tidewire.proxy.routing.Side;
import io.tidewire.proxy.session.Routing;
import io.tidewire.replicator.migration.switchover.ProxyFollower;
import io.tidewire.replicator.migration.switchover.RehearsalLink;
import io.tidewire.replicator.model.task.ProxyReport;
import io.tidewire.replicator.model.task.RehearsedShape;
import io.tidewire.replicator.model.task.SwitchState;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Puts a proxy in front of a task. The proxy and the replicator do not know each other, so this translates between them. */
final class MigrationFront implements ProxyFollower.Proxy, AutoCloseable {
    private final Routing routing;
    private final ProxyFollower follower;
    private final RehearsalLink rehearsal;

    MigrationFront(ProxyServer proxy, RehearsalLink rehearsal, Values values, HostPort listen) throws IOException {
        this.rehearsal = rehearsal;
        routing = proxy.routing().orElseThrow();
        String host = InetAddress.getByName(listen.host()).isAnyLocalAddress()
                ? System.getenv().getOrDefault("HOSTNAME", listen.host())
                : listen.host();
        follower = new ProxyFollower(
                Settings.SOURCE.bind(values),
                Settings.TARGET.bind(values),
                values.get(Settings.TASK),
                new HostPort(host, proxy.port()).toString(),
                this);
        proxy.mirror()
                .ifPresent(mirror -> rehearsal.start(() -> mirror.drain().stream()
                        .map(one -> new RehearsedShape(
                                one.id(),
                                one.shape(),
                                one.seen(),
                                one.tried(),
                                one.timed(),
                                one.sourceMicros(),
                                one.targetMicros(),
                                one.errors(),
                                one.error(),
                                one.differences(),
                                one.difference()))
                        .toList()));
    }

    @Override
    public void direct(boolean onTarget, SwitchState state, long untilNanos) {
        Directive.Stage stage = switch (state.step()) {
            case SERVING -> Directive.Stage.SERVE;
            case PREPARING -> Directive.Stage.PREPARE;
            case HOLDING -> Directive.Stage.HOLD;
            case OPENING -> Directive.Stage.WAIT;
        };
        routing.direct(
                new Directive(
                        onTarget ? Side.TARGET : Side.SOURCE, stage, state.attempt(), Set.copyOf(state.accepted())),
                untilNanos);
    }

    @Override
    public ProxyFollower.Sessions sessions() {
        // A session notes its writes before it stops being an obstacle, so the order of these two matters.
        List<ProxyReport.Obstacle> obstacles = routing.obstacles().stream()
                .map(obstacle -> new ProxyReport.Obstacle(obstacle.kind().toString(), obstacle.detail()))
                .toList();
        return new ProxyFollower.Sessions(
                routing.sessions(),
                obstacles,
                routing.written()
                        .names()
                        .map(names -> names.stream().sorted().toList())
                        .orElse(null));
    }

    @Override
    public void useHashes(Map<String, List<byte[]>> hashes) {
        routing.useHashes(hashes);
    }

    @Override
    public void close() {
        rehearsal.close();
        follower.close();
    }
}
