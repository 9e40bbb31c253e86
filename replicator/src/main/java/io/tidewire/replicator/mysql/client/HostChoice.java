package io.tidewire.replicator.mysql.client;

import io.tidewire.core.io.HostPort;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Spreads this process's connections over the hosts of a URL, and passes over those that have just failed. Thread-safe. */
final class HostChoice {
    private static final Logger LOG = LoggerFactory.getLogger(HostChoice.class);

    /** A frozen host costs a whole login timeout each time that it is tried. */
    private static final Duration AVOID_FOR = Duration.ofMinutes(1);

    private static final Map<HostPort, Stopwatch> SINCE_FAILURE = new ConcurrentHashMap<>();
    private static final AtomicInteger TURN = new AtomicInteger();

    private HostChoice() {}

    /** Tries each host in turn, and throws the last one's failure if none answers. */
    static <T> T connect(List<HostPort> hosts, Function<HostPort, T> login) {
        List<HostPort> order =
                new ArrayList<>(hosts.stream().filter(host -> !hasFailed(host)).toList());
        if (hosts.size() > 1) {
            Collections.rotate(order, -TURN.getAndIncrement());
        }
        order.addAll(hosts.stream().filter(host -> !order.contains(host)).toList());
        for (HostPort host : order.subList(0, order.size() - 1)) {
            try {
                return login.apply(host);
            } catch (RetryException e) {
                failed(host);
                LOG.warn("{} Trying another host.", e.getMessage());
            }
        }
        return login.apply(order.get(order.size() - 1));
    }

    static void failed(HostPort host) {
        SINCE_FAILURE.put(host, Clock.SYSTEM.stopwatch());
    }

    private static boolean hasFailed(HostPort host) {
        Stopwatch since = SINCE_FAILURE.get(host);
        return since != null && !since.hasRun(AVOID_FOR);
    }
}
