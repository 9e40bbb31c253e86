package io.tidewire.replicator.mysql.sink.table;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.compare.Counterpart;
import io.tidewire.replicator.stop.StopException;
import java.util.List;

/** One shard's way into its merged table. Any thread may use it. */
public interface Shard {
    /** Gives the task's shards, by the names under which it keeps their state. */
    interface Lookup {
        Shard get(TableName name);
    }

    /** The merged table, as far as this shard's rows fill it. Shards of one definition share it, and so their statements. */
    TargetTable table();

    Counterpart counterpart();

    /** The shard's row as a row of {@link #table}. */
    Row extend(Row row);

    /** The stop to throw when the target has refused one of these extended rows. For a collision, it names both shards. */
    StopException explain(TableStop stop, List<Row> rows);

    /** Stops if another shard of this source has a key of these extended rows, which the merged table has already. */
    void requireOwn(List<Row> rows);
}
