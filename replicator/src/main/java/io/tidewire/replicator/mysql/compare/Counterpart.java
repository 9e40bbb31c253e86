package io.tidewire.replicator.mysql.compare;

import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;

/**
 * The target's side of a comparison with one source table.
 *
 * @param table its definition, with the source's column names in the source's order
 * @param from what a FROM clause has for its rows
 * @param hasOthersRows whether those rows include other shards', so that this table's can be found only by their keys
 */
public record Counterpart(Table table, String from, boolean hasOthersRows) {
    public Counterpart(Table table, TableName storage) {
        this(table, storage.quoted(), false);
    }
}
