package io.tidewire.replicator.model.rules;

import java.util.List;

/**
 * A way in which the target's table fails to hold rows that the source has. A copy into a weaker definition can mend it.
 *
 * @param names the columns or indexes at fault
 */
public record Misfit(Kind kind, List<String> names) {
    /** What has gone wrong. */
    public enum Kind {
        /** Two keys that differ on the source are equal under the target's collation of these columns. */
        COLLISION,
        /** The target computes other values for these generated columns, or none. */
        COMPUTED,
        /** The target computes other keys for these functional indexes, or none. */
        INDEX,
        /** A CHECK constraint refuses a row that it has passed on the source. */
        CHECK
    }
}
