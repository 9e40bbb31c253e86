package io.tidewire.replicator.model.api;

import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.TableName;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Where a task's changes go. What a {@link ChangeWriter} writes commits with the open transaction of the {@link StateStore},
 * and so with the checkpoint. Names are the target's. The default methods suit a sink that has no tables of its own.
 */
public interface Sink {
    /** Writes the changes of one commit. It may keep and alter their rows. */
    interface ChangeWriter {
        void write(RowChange change);

        /** Says which transaction the next changes belong to. It is not called for changes that belong to a copy. */
        default void begin(Transaction transaction) {}

        /** Shows the writer a change that an earlier commit has applied, as later changes of its statement may depend on it. */
        default void pass(RowChange change) {}

        /** Flushes the buffered changes. If that returns an obstacle, the transaction has to be rolled back. */
        Optional<Obstacle> finish();
    }

    /**
     * Call it in a transaction of the state store. {@code rowByRow} is slow, but a stop then names its row, and
     * {@link Obstacle.Mismatch} cannot occur.
     */
    ChangeWriter writer(boolean rowByRow);

    /** Says which tables the next transactions have rows for, so that the sink can prepare for them together. No transaction is open. */
    default void expectRows(Collection<TableName> tables) {}

    /** The bytes of memory that the sink's server lets one transaction take. */
    default long transactionMemory() {
        return Long.MAX_VALUE;
    }

    /** The most bytes of binlog events that are worth gathering for one commit. */
    default long largestBatch() {
        return Long.MAX_VALUE;
    }

    /** Tells the sink that the last writer's changes were rolled back. */
    default void rolledBack() {}

    /** Whether a rollback undoes the changes to a table. {@link #writer} skips the changes to tables where it does not. */
    default boolean canRollBack(TableName table) {
        return true;
    }

    /** Writes one transaction's changes to non-transactional tables, exactly once despite crashes. No transaction is open. */
    default ChangeWriter journaledWriter(String place, List<TableName> tables) {
        throw new IllegalStateException("every table can roll back");
    }

    default Optional<ParallelWriter> parallelWriter() {
        return Optional.empty();
    }

    /**
     * Applies a DDL, unless an earlier run has. No transaction is open.
     *
     * @param requestCopy takes the tables to copy instead of the DDL, or because of it. They are pending when it returns.
     */
    void apply(Ddl ddl, Consumer<Recopy> requestCopy);

    /**
     * Looks after the work that {@link #apply} has left running, such as the build of an index, also in an earlier run. Returns
     * whether there still is any.
     */
    default boolean pollBackground() {
        return false;
    }

    /** Stops the task if a table, as it is defined now, cannot take the source's rows. */
    default void check(TableName table) {}

    /** The source's schema of a table, as far as the sink's table shows it. Empty if the sink has no such table. */
    default Optional<TableSchema> describe(TableName table) {
        return Optional.empty();
    }

    /** Drops those foreign keys of a pending table that pass {@code test}, since they could block a DDL on their parents. */
    default void dropForeignKeys(TableName table, Predicate<ForeignKey> test) {}

    Loader loader();
}
