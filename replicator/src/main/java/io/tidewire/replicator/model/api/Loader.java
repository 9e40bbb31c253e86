package io.tidewire.replicator.model.api;

import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.Misfit;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The sink's side of a copy. A {@link Table} has the source's name, and a bare {@link TableName} is the target's. */
public interface Loader {
    /** The creation of some tables and views, in two steps. Between them, the engine records the names as the task's own. */
    interface Creation {
        /** The tables that are built beside the ones that they replace, so that readers see the old rows until {@link #swapIn}. */
        default Set<TableName> beside() {
            return Set.of();
        }

        /** Creates these databases, and drops the other tables and views that the copy replaces. */
        void prepare(List<Database> databases);

        /** Stores what the sink has to know of the tables, in the transaction that records their names. */
        default void record() {}

        /** Creates the tables and views, and returns the views that had to be left out. */
        Set<TableName> create();

        /** The schema by which a created table has to be read, given the source's. The sink may lack a key or an expression. */
        default TableSchema asHeld(TableName name, TableSchema schema) {
            return schema;
        }
    }

    /** Writes the rows of one table. The readers of a snapshot call it in parallel. */
    interface TableWriter {
        RangeWriter startRange();
    }

    /**
     * Writes the rows of one range. The table may have some of them already, from the binlog or from an earlier try. The writer may
     * keep and modify the rows. One thread uses it.
     */
    interface RangeWriter {
        /** Writes rows that {@link #check} can compare with the source. */
        void write(List<Row> chunk);

        /** Writes rows that the source cannot show again. Stops the task if the sink has changed one of their values. */
        default void writeAndCheck(List<Row> chunk) {
            write(chunk);
        }

        /** Waits until all rows so far are committed. */
        default void flush() {}

        /** Stops the task if the sink has changed a value of the range. Call it after the last {@link #flush}. */
        default void check(Snapshot.TableReader source, KeyRange range) {}
    }

    SourceReader.Options readOptions();

    /** The preferred size of one chunk of rows, in bytes. */
    long chunkBytes();

    /** The most bytes that a row can have. */
    long largestRow();

    /**
     * Plans the creation without writing anything. Stops the task at a table that the sink cannot take.
     *
     * @param replaced the names whose objects go, if they are the task's
     * @param keepsOld whether a replaced table should stay readable until its copy is complete
     */
    Creation plan(List<Table> tables, Map<TableName, SourceStatement> views, Set<TableName> replaced, boolean keepsOld);

    TableWriter open(Table table);

    /** Puts tables that were built beside old ones in their place. After a crash, it is called again for the same tables. */
    default void swapIn(Set<TableName> tables) {}

    /** Has the next copy give a table a weaker definition. Returns the copy that it takes, or nothing if there is no such definition. */
    default Optional<Recopy> weaken(TableName table, Misfit misfit) {
        return Optional.empty();
    }

    /** Has the next copy of a table try its best definition again. Call it in a transaction of the state store. */
    default void forgetFallbacks(TableName table) {}

    /** Notes in the open transaction of the state store that these tables have got all their rows, and lack statistics. */
    default void copied(Set<TableName> tables) {}

    /** Starts to gather the statistics that are due, waits for up to {@code time}, and returns whether there are none left. */
    default boolean gatherStatistics(Duration time) throws InterruptedException {
        return true;
    }

    /** Drops whatever was being built beside these tables. */
    default void dropUnfinished(Set<TableName> tables) {}

    /** Tells the sink that an empty table is about to get rows in these ranges at the same time. No transaction is open. */
    default void expect(Table table, List<KeyRange> ranges) {}

    /** Deletes the rows of a range, in the open transaction of the state store. */
    default void clear(Table table, KeyRange range) {}

    /** Takes the selected tables and views that someone else has loaded as the task's own, and gives their names. */
    default Set<TableName> adopt() {
        return Set.of();
    }
}
