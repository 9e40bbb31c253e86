package io.tidewire.replicator.migration.switchover;

import io.tidewire.replicator.model.task.SwitchState;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.SwitchStore;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a switch whose command has failed or died to its end: it undoes one that was not decided, and finishes one that was.
 * The command and the proxies both use it.
 */
final class Recovery {
    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);

    private Recovery() {}

    /** {@code lockedSource} gives a session with the switch lock, and is asked only if the source has a fence to lift. */
    static SwitchStore.Stored settle(SwitchStore store, Supplier<Session> lockedSource) {
        while (true) {
            SwitchStore.Stored stored = store.read();
            SwitchState state = stored.state();
            boolean onTarget = stored.onTarget();
            switch (state.step()) {
                case SERVING -> {
                    return stored;
                }
                case PREPARING -> store.replace(state, state.at(SwitchState.Step.SERVING));
                case HOLDING -> {
                    LOG.info("Undoing the switch");
                    store.replace(state, state.at(SwitchState.Step.OPENING));
                }
                case OPENING -> {
                    LOG.info("Releasing the sessions onto the {}", onTarget ? "target" : "source");
                    state.fence(onTarget).ifPresent(fence -> {
                        Session server = onTarget ? store.target() : lockedSource.get();
                        // Another switch may have run while this waited for the lock.
                        if (store.read().equals(stored)) {
                            new Fences(server, onTarget).lift(fence);
                        }
                    });
                    store.replace(state, state.withFence(onTarget, null).at(SwitchState.Step.SERVING));
                }
            }
        }
    }
}
