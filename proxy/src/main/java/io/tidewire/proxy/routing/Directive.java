package io.tidewire.proxy.routing;

import java.util.Set;

/**
 * Where a proxy in front of a migration sends its sessions.
 *
 * @param attempt distinguishes one attempt to switch from the next
 * @param accepted the kinds of {@link Obstacle} for which a session is closed at the switch, instead of holding it up
 */
public record Directive(Side side, Stage stage, long attempt, Set<String> accepted) {
    /** How far a switch away from {@code side} has come. */
    public enum Stage {
        SERVE,
        /** Traffic flows, and each session tries its login and its settings on the other side. */
        PREPARE,
        /** Open transactions may end, and no new one begins. */
        HOLD,
        /** It is decided that {@code side} serves, and it does not take writes yet. */
        WAIT;

        public boolean holds() {
            return this == HOLD || this == WAIT;
        }
    }
}
