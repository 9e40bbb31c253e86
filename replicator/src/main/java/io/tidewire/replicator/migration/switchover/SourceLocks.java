package io.tidewire.replicator.migration.switchover;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import java.time.Duration;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * A task's named locks on the source. They tell who is alive even while the target is down, since the source frees a lock
 * with its session.
 *
 * <p>Only the session with the switch lock may fence the source or lift its fence, so a process that wakes from a freeze
 * cannot. Each proxy holds one of the proxy locks, and a switch waits for every holder.
 */
record SourceLocks(Session from, long taskNumber) {
    private static final int PROXY_LOCKS = 256;

    private String switchLock() {
        return "tidewire-switch-" + taskNumber;
    }

    private String proxyLock(int number) {
        return "tidewire-proxy-" + taskNumber + "-" + number;
    }

    boolean takeSwitch(Duration patience) {
        return from.row("SELECT GET_LOCK(?, ?)", switchLock(), patience.toSeconds())
                        .number(0)
                == 1;
    }

    void releaseSwitch() {
        from.row("SELECT RELEASE_LOCK(?)", switchLock());
    }

    /** The id of the session that has the switch lock, or 0. */
    long switchHolder() {
        return from.row("SELECT IS_USED_LOCK(?)", switchLock()).number(0);
    }

    /** Returns false if all are taken. */
    boolean takeProxy() {
        return IntStream.range(0, PROXY_LOCKS)
                .anyMatch(number ->
                        from.row("SELECT GET_LOCK(?, 0)", proxyLock(number)).number(0) == 1);
    }

    /** The ids of the sessions that hold a proxy lock. */
    Set<Long> proxyHolders() {
        ResultRow holders = from.row(IntStream.range(0, PROXY_LOCKS)
                .mapToObj(number -> "IS_USED_LOCK('" + proxyLock(number) + "') c")
                .collect(joining(",", "SELECT ", "")));
        return IntStream.range(0, PROXY_LOCKS)
                .filter(i -> !holders.isNull(i))
                .mapToObj(holders::number)
                .collect(toSet());
    }

    long ownId() {
        return from.row("SELECT CONNECTION_ID()").number(0);
    }
}
