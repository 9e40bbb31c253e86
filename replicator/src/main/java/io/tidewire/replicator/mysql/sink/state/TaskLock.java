package io.tidewire.replicator.mysql.sink.state;

import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Session;
import java.util.Optional;

/**
 * Gives a task to one session at a time, and keeps an earlier holder from starting a DDL after its successor has taken over. Other
 * writes are fenced by their transactions: see {@link SqlStateStore} and {@link WorkerLog}.
 */
public interface TaskLock {
    /**
     * Why the task cannot be taken yet.
     *
     * @param reason the end of a sentence
     * @param isRoutine true if another replicator is at work, and false if the target has a fault
     */
    record Wait(String reason, boolean isRoutine) {
        static final Wait HELD = new Wait("another replicator has it, or the last one's statement still runs", true);
    }

    /** Takes the task and moves its fence, or gives up after about a second. */
    Optional<Wait> tryTake() throws InterruptedException;

    /** Throws {@link RetryException} if another session has taken the task. */
    void requireHeld();

    /** Calls {@code send}, which sends one DDL that starts with {@code marker}, on any of the holder's sessions. */
    void sendDdl(Session sender, String marker, Runnable send);

    /** Returns once no other session can still start an index build on a table. {@code builder} is to send the next one. */
    void reserveIndexBuild(Session builder, TableName table);
}
