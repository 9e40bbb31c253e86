package io.tidewire.replicator.mysql.sink.state;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.AppliedAhead;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.TransactionSet;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.stop.RetryException;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/**
 * The table tidewire.lane, which records what each parallel writer has committed beyond the checkpoint. A worker commits its
 * partition of a batch together with its row here, and only while that row has the worker's epoch, so the row also fences it.
 */
public final class WorkerLog {

    private final Session target;
    private final StateStore store;
    private final String ofTask;

    public WorkerLog(Session target, StateStore store) {
        this.target = target;
        this.store = store;
        ofTask = " WHERE task = " + Sql.text(store.task());
    }

    /** Waits for every worker's commit that is in flight, prevents further commits, and returns what is beyond the checkpoint. */
    public Optional<AppliedAhead> close(Position checkpoint) {

        store.transact(() -> target.execute("UPDATE tidewire.lane SET epoch = 0" + ofTask));
        TransactionSet done = new TransactionSet();
        Position end = null;
        for (ResultRow row : target.query(
                "SELECT " + PositionColumns.NAMES + ", done FROM tidewire.lane" + ofTask + " AND done <> ''")) {
            Position batchEnd = PositionColumns.read(row, 0).orElseThrow();
            if (!checkpoint.reaches(batchEnd)) {
                end = batchEnd;
                done.addAll(row.text(4));
            }
        }
        return end == null ? Optional.empty() : Optional.of(new AppliedAhead(end, done));
    }

    /** Registers new workers, and returns their epoch. Nothing may be committed beyond the checkpoint at this time. */
    public long open(int workers) {
        long epoch = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
        store.transact(() -> target.execute(IntStream.range(0, workers)
                .mapToObj(worker ->
                        "(" + Sql.text(store.task()) + ", " + worker + ", " + epoch + ", '', '', 0, NULL, '')")
                .collect(joining(", ", "REPLACE INTO tidewire.lane VALUES ", ""))));
        return epoch;
    }

    /** Call it on the worker's own session, in the transaction that has the partition's rows. Any thread may call it. */
    public void record(Session writer, int worker, long epoch, AppliedAhead partition) {
        update(
                writer,
                worker,
                epoch,
                "source = " + Sql.text(partition.end().server()) + ", " + PositionColumns.assignments(partition.end())
                        + ", done = " + Sql.text(partition.done().toString()));
    }

    /** Like {@link #record}, for the rows of a copy: it only checks the epoch, since nothing needs recording. */
    public void fence(Session writer, int worker, long epoch) {
        update(writer, worker, epoch, "binlog_offset = binlog_offset + 1, done = ''");
    }

    private void update(Session writer, int worker, long epoch, String assignments) {
        if (writer.execute("UPDATE tidewire.lane SET " + assignments + ofTask + " AND lane = " + worker
                        + " AND epoch = " + epoch)
                != 1) {
            throw new RetryException("Another session has taken over task " + store.task()
                    + " meanwhile, or changed one of its merged tables.");
        }
    }
}
