package io.tidewire.replicator.migration.switchover;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.tidewire.replicator.model.task.ProxyReport;
import io.tidewire.replicator.model.task.SwitchState;
import io.tidewire.replicator.mysql.sink.state.SwitchStore;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/** Asks the proxies of a task how far they have followed a step of a switch. */
record ProxyRoll(SwitchStore store, SourceLocks locks) {
    /** The kind of obstacle that passes by itself: a proxy, or one of its sessions, has not answered yet. */
    static final String TRIAL = "trial";

    private static final Duration POLL = Duration.ofMillis(4);

    /** Empty once every proxy has done what the state asks. */
    List<ProxyReport.Obstacle> obstacles(SwitchState state) {
        // A proxy that takes its lock or writes its row after these reads will find the state before it serves anyone.
        Set<Long> unanswered = new TreeSet<>(locks.proxyHolders());
        List<ProxyReport.Obstacle> obstacles = new ArrayList<>();
        for (SwitchStore.Proxy proxy : store.proxies()) {
            ProxyReport report = proxy.report();
            String name = "the proxy " + report.address();
            boolean counts = unanswered.remove(report.sourceConnection()) || proxy.alive();
            if (counts && !follows(report, state)) {
                obstacles.add(new ProxyReport.Obstacle(TRIAL, name + " has not answered"));
            } else if (counts) {
                report.obstacles()
                        .forEach(obstacle -> obstacles.add(
                                new ProxyReport.Obstacle(obstacle.kind(), "at " + name + ", " + obstacle.detail())));
            }
        }
        unanswered.forEach(id -> obstacles.add(new ProxyReport.Obstacle(
                TRIAL,
                "the proxy that has connection " + id
                        + " on the source has not answered, and may be cut off from the target")));
        return obstacles;
    }

    private static boolean follows(ProxyReport report, SwitchState state) {
        return report.attempt() == state.attempt() && report.step() == state.step();
    }

    /** Polls until there is no obstacle, or until {@code givesUp} holds for those that there are. */
    List<ProxyReport.Obstacle> await(SwitchState state, Predicate<List<ProxyReport.Obstacle>> givesUp)
            throws InterruptedException {
        for (Stopwatch waited = Clock.SYSTEM.stopwatch();
                ;
                Clock.SYSTEM.sleep(POLL.plus(waited.elapsed().dividedBy(50)))) {
            List<ProxyReport.Obstacle> obstacles = obstacles(state);
            if (obstacles.isEmpty() || givesUp.test(obstacles)) {
                return obstacles;
            }
        }
    }

    List<ProxyReport> alive() {
        return store.proxies().stream()
                .filter(SwitchStore.Proxy::alive)
                .map(SwitchStore.Proxy::report)
                .toList();
    }

    /** All tables that proxies have written during this attempt. Empty if there are none, or one has gone or cannot tell. */
    Optional<Set<String>> written(SwitchState state) {
        List<ProxyReport> all =
                store.proxies().stream().map(SwitchStore.Proxy::report).toList();
        return all.isEmpty()
                        || all.stream()
                                .anyMatch(report -> !follows(report, state)
                                        || !report.obstacles().isEmpty()
                                        || report.written() == null)
                ? Optional.empty()
                : Optional.of(all.stream()
                        .flatMap(report -> requireNonNull(report.written()).stream())
                        .collect(toSet()));
    }
}
