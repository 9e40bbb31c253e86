package io.tidewire.replicator.model.task;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a proxy in front of a migration last said of itself. Part of the stored format.
 *
 * @param attempt with {@code step}, the state that it follows
 * @param obstacles the sessions that have not yet done what that step asks
 * @param written the tables that its sessions have written on the target during this attempt, by name alone and in lower
 *     case. Null if that is not known.
 * @param sourceConnection the id of the session with which it holds a named lock on the source, or 0
 */
public record ProxyReport(
        String address,
        long attempt,
        SwitchState.Step step,
        int sessions,
        List<Obstacle> obstacles,
        @Nullable List<String> written,
        long sourceConnection) {
    /** {@code detail} is a clause that names the session. */
    public record Obstacle(String kind, String detail) {}
}
