package io.tidewire.replicator.schema;

import java.util.List;

/**
 * A way by which a change to a parent updates rows that have ON UPDATE CURRENT_TIMESTAMP. InnoDB leaves that column alone
 * in a cascade, and TiDB does not.
 *
 * @param onDelete whether a delete starts it, or else an update
 * @param hops from the parent's child down to the table with that column
 * @param simple whether one UPDATE of the last table, before the parent's change, does what the cascade would
 */
public record StampedCascade(boolean onDelete, List<Hop> hops, boolean simple) {
    /** A child table and the foreign key that leads to it. */
    public record Hop(Table child, ForeignKey key) {}

    public Hop last() {
        return hops.get(hops.size() - 1);
    }
}
