package io.tidewire.replicator.model.change;

import java.util.Map;

/**
 * How much of a source transaction the target has committed, where it cannot commit all at once.
 *
 * @param place see {@link Transaction#where}
 * @param changes for each table and kind of change, how many are done. One count for all would shift when a table is left out.
 */
public record PartlyApplied(String place, Position end, Map<String, Long> changes) {}
