package io.tidewire.replicator.mysql.compare;

import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.client.KeyOrder;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.flavor.Flavor;
import java.util.Optional;
import java.util.function.Function;

/**
 * A table's key as each server is asked for it.
 *
 * @param sortsAlike whether a range certainly has the same rows on both. Otherwise the ranges only cover all rows together.
 */
public record PairedKey(KeyOrder source, KeyOrder target, boolean sortsAlike) {
    /** Empty if the tables cannot be split into ranges. */
    public static Optional<PairedKey> of(SourceServer source, Table original, Flavor target, Table targetTable) {
        Function<Column, Column> other =
                column -> targetTable.column(column.name()).orElseThrow();
        return KeyOrder.ofAnyEngine(original)
                .filter(key -> key.columns().stream()
                        .allMatch(column -> !other.apply(column).nullable()
                                && (other.apply(column).family() == column.family() || column.isAddress())))
                .map(key -> new PairedKey(
                        key,
                        key.onTarget(targetTable, source, target),
                        key.columns().stream()
                                .allMatch(column -> other.apply(column).type().equals(column.type())
                                        && other.apply(column).collation().equals(column.collation())
                                        && (source.flavor().isSameKind(target)
                                                || (column.family() != Family.TEXT && !column.isAddress())))));
    }
}
