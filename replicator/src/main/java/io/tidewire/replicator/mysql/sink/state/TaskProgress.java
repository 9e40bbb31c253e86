package io.tidewire.replicator.mysql.sink.state;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.Optional;

/** Quick questions about a running task, for those who poll. The target must have the current format. */
public record TaskProgress(Session target, String task) {
    private static final Duration POLL = Duration.ofMillis(2);

    /** Waits until the checkpoint has reached a position, and returns whether it has in time. */
    public boolean awaitCheckpoint(Position position, Duration patience) throws InterruptedException {
        for (Stopwatch waited = Clock.SYSTEM.stopwatch();
                checkpoint().filter(at -> at.reaches(position)).isEmpty(); ) {
            if (waited.hasRun(patience)) {
                return false;
            }
            Clock.SYSTEM.sleep(POLL.plus(waited.elapsed().dividedBy(20)));
        }
        return true;
    }

    private Optional<Position> checkpoint() {
        return target.first(
                        "SELECT " + PositionColumns.NAMES
                                + " FROM tidewire.task JOIN tidewire.progress USING (task) WHERE task = ? AND lane = 0",
                        task)
                .flatMap(row -> PositionColumns.read(row, 0));
    }

    /** What the task has yet to do although its checkpoint has passed the cause, such as "copy a table". */
    public Optional<String> unfinishedWork() {
        return target.first(
                        "SELECT 'copy a table' FROM tidewire.table_state WHERE task = ? AND status <> 'streaming'"
                                + " UNION ALL SELECT 'copy a table' FROM tidewire.recopy_request WHERE task = ?"
                                + " UNION ALL SELECT 'build an index' FROM tidewire.index_build WHERE task = ?"
                                + " UNION ALL SELECT 'compare the tables' FROM tidewire.comparison WHERE task = ? AND reason <> '' LIMIT 1",
                        task,
                        task,
                        task,
                        task)
                .map(row -> row.text(0));
    }

    /** Where in the binlog the latest DDL that the task has applied is, or the empty string. */
    public String lastDdl() {
        return target.first("SELECT place FROM tidewire.ddl WHERE task = ?", task)
                .map(row -> row.text(0))
                .orElse("");
    }
}
