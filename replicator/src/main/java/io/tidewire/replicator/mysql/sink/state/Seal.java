package io.tidewire.replicator.mysql.sink.state;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Records;
import java.time.Instant;
import java.util.Optional;

/**
 * The record that a task has been cut over. From then on the target is the applications' database, and a change on the old source
 * must never reach it.
 *
 * @param position where the source's binlog ended at the verdict
 */
public record Seal(Position position, Instant at) {
    public static Optional<Seal> of(Session target, String task) {
        return StateFormat.isCurrent(target) ? read(target, task) : Optional.empty();
    }

    static Optional<Seal> read(Session target, String task) {
        return target.first("SELECT position, sealed_at FROM tidewire.seal WHERE task = ?", task)
                .map(row -> new Seal(Records.parse(row.text(0), Position.class), Instant.ofEpochSecond(row.number(1))));
    }

    /** Stops at a task that is sealed. */
    public static void requireNone(Session target, String task) {
        of(target, task).ifPresent(seal -> {
            throw seal.stop(task);
        });
    }

    StopException stop(String task) {
        return new StopException(
                StopCode.TASK_SEALED,
                "Task " + task + " was cut over at " + at
                        + " and is sealed, so it applies nothing more. If the applications still use"
                        + " the source, run tidewire reopen.");
    }

    /** Seals a task, and fences its replicator and that one's writers in the same commit. */
    public static void put(Session target, String task, Position position) {
        target.begin();
        write(target, task, position);
        target.execute("COMMIT");
    }

    /** Like {@link #put}, in the caller's transaction. */
    public static void write(Session target, String task, Position position) {
        SqlStateStore.fenceOff(target, task, true);
        target.execute("UPDATE tidewire.lane SET epoch = 0 WHERE task = ?", task);
        target.execute("REPLACE INTO tidewire.seal VALUES (?, ?, UNIX_TIMESTAMP())", task, Records.print(position));
    }

    /** Lets a task follow again from a position at which both sides are equal. Call it in a transaction. */
    public static void resumeAt(Session target, String task, Position position) {
        SqlStateStore.fenceOff(target, task, true);
        target.execute("UPDATE tidewire.task SET source = ? WHERE task = ?", position.server(), task);
        target.execute("UPDATE tidewire.progress SET " + PositionColumns.assignments(position) + " WHERE task = "
                + Sql.text(task));
        target.execute("DELETE FROM tidewire.lane WHERE task = ?", task);
        remove(target, task);
    }

    public static void remove(Session target, String task) {
        target.execute("DELETE FROM tidewire.seal WHERE task = ?", task);
    }
}
