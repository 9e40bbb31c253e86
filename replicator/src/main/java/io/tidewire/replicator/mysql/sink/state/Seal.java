package io.tidewire.replicator.mysql.sink.state;

import io.tidewire.replicator.model.change.Position;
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
        SqlStateStore.fenceOff(target, task);
        target.execute("UPDATE tidewire.lane SET epoch = 0 WHERE task = ?", task);
        target.execute("REPLACE INTO tidewire.seal VALUES (?, ?, UNIX_TIMESTAMP())", task, Records.print(position));
        target.execute("COMMIT");
    }

    public static void remove(Session target, String task) {
        target.execute("DELETE FROM tidewire.seal WHERE task = ?", task);
    }
}
