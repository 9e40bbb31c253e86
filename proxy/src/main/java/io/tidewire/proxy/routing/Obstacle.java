package io.tidewire.proxy.routing;

import java.util.Locale;

/** Why a session cannot move to the other side now. {@code detail} completes a sentence whose subject is the session. */
public record Obstacle(Kind kind, String detail) {
    /** The names are part of the ids of findings. */
    public enum Kind {
        /** The proxy is still trying the session on the other side. */
        TRIAL,
        TRANSACTION,
        TEMPORARY_TABLE,
        LOCK,
        CURSOR,
        LOGIN,
        STATE;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }
}
