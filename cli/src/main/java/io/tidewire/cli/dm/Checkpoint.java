package io.tidewire.cli.dm;

import io.tidewire.replicator.model.schema.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What DM has stored in the target for one source.
 *
 * @param global every change before this position has been applied
 * @param exitSafe no change after this position has been applied. DM writes it as it stops, and clears it as it goes on.
 * @param tables how far each table has come, by its name on the source
 * @param isLoading whether DM has begun its first copy and not finished it
 * @param shardDdls the target's tables for which only some shards have run a DDL
 * @param ghostTables the tables of online schema changes whose DDL DM is holding back
 */
record Checkpoint(
        Optional<DmPosition> global,
        Optional<DmPosition> exitSafe,
        Map<TableName, DmPosition> tables,
        boolean isLoading,
        List<String> shardDdls,
        List<String> ghostTables) {
    static final Checkpoint NONE =
            new Checkpoint(Optional.empty(), Optional.empty(), Map.of(), false, List.of(), List.of());

    /** A task that was restarted from such a checkpoint keeps its exit-safe position until it has passed it. */
    boolean mayBeCatchingUp() {
        return global.isPresent() && exitSafe.isPresent() && !exitSafe.equals(global);
    }
}
