package io.tidewire.replicator.model.api;

import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.PartlyApplied;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.PauseRequest;
import io.tidewire.replicator.model.task.RecopyRequest;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.support.EventBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Everything that a task needs to resume after a crash. One replicator holds the store at a time, and a transaction of an earlier
 * holder can no longer commit. Unless noted, call a method that writes in a transaction.
 */
public interface StateStore {
    /** The state and the schema of each table, by the target's names. */
    interface Tables {
        Map<TableName, TableState> states();

        /** A shard has no table of its own on the target, so other tasks may have its name too. */
        void putState(TableName name, TableState state, boolean isShard);

        /** The names that have a schema, each with its foreign keys. */
        Map<TableName, List<ForeignKey>> foreignKeys();

        Optional<TableSchema> schema(TableName name);

        void putSchema(TableName name, TableSchema schema);

        /** Deletes the state and the schema of a table. */
        void remove(TableName name);

        /** The tables that an operator or a comparison wants copied again. No transaction is needed. */
        Map<TableName, RecopyRequest> recopyRequests();

        /** Does nothing if another request has replaced this one. */
        void removeRecopyRequest(TableName name, RecopyRequest request);
    }

    /** The XA transactions that the source has prepared and not yet ended. They survive a crash and a purge of the binlog. */
    interface PreparedXa {
        /** {@code hasStatements} says whether the source logged some of the transaction's writes as statements. */
        void put(String xid, EventBuffer rows, boolean hasStatements);

        /** Reads a transaction's rows into {@code into}, and returns its {@code hasStatements}. Empty if it is not stored. */
        Optional<Boolean> read(String xid, EventBuffer into);

        void remove(String xid);

        void clear();
    }

    String task();

    /** The task as it is stored now. */
    StoredTask read();

    /**
     * Runs {@code work} in one transaction, which is rolled back if the work returns an obstacle or stops the task. Threads take
     * turns. After a {@link RetryException} the store cannot be used again.
     */
    Optional<Obstacle> attempt(Supplier<Optional<Obstacle>> work);

    /** Like {@link #attempt}, for many rows. The commit may stop the task where {@code attempt} would have waited, or named a row. */
    default Optional<Obstacle> attemptInBulk(Supplier<Optional<Obstacle>> work) {
        return attempt(work);
    }

    default void transact(Runnable work) {
        attempt(() -> {
            work.run();
            return Optional.empty();
        });
    }

    /** Call it in the same transaction as the changes up to {@code position}. */
    void putCheckpoint(Position position, boolean inFirstCopy);

    void endFirstCopy();

    /** The position up to which the task {@link TaskTables#isReplaying replays}. */
    default Optional<Position> replayEnd() {
        return Optional.empty();
    }

    default void putReplayEnd(Optional<Position> end) {
        throw new IllegalStateException("no other tool has written to this sink");
    }

    /** What {@link #commitPart} has stored last, unless {@link #endParts} has followed. */
    default Optional<PartlyApplied> partlyApplied() {
        return Optional.empty();
    }

    /** Commits the open transaction together with this record, and opens the next. Only for a sink that limits transactions. */
    default void commitPart(PartlyApplied progress) {
        throw new IllegalStateException("every transaction can commit at once");
    }

    /** Call it in the transaction that has the last part. */
    default void endParts() {}

    /** {@code selection} is the selection whose tables the sink already has. */
    void putRules(Selection selection, Rules rules);

    /** Forgets the checkpoint, and everything that the sink has recorded about work in progress. */
    void startAfresh();

    Tables tables();

    PreparedXa preparedXa();

    /** No transaction is needed for this and {@link #confirmPause}. */
    default Optional<PauseRequest> pauseRequest() {
        return Optional.empty();
    }

    default void confirmPause(PauseRequest request) {}

    /** Allows the holder to make no call for a long time, as during a copy. Otherwise an idle holder is presumed dead. */
    default void allowLongIdle(boolean allowed) {}
}
