package io.tidewire.replicator.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.schema.Selection;
import io.tidewire.replicator.schema.TableStop;
import io.tidewire.replicator.server.ResultRow;
import io.tidewire.replicator.server.RetryException;
import io.tidewire.replicator.server.Session;
import io.tidewire.replicator.server.Sql;
import io.tidewire.replicator.server.StopException;
import io.tidewire.replicator.source.Position;
import io.tidewire.replicator.source.Source;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One task's record on the target, held by one session at a time. Two guards keep a session that has died, or lost its
 * link, from writing beside its successor. A named lock makes the successor wait until the old session is gone. And
 * every transaction first advances the task's fence from the value that this session last saw.
 */
public final class TaskState {
    private static final Logger LOG = LoggerFactory.getLogger(TaskState.class);
    private static final int LOCK_WAIT_SECONDS = 5;

    private final Session target;
    private final String task;
    private final long serverId;
    private long fence;

    /** Takes the task, once no other session holds it. */
    public TaskState(Session target, String task) throws InterruptedException {
        this.target = target;
        this.task = task;
        StateFormat.ensure(target);
        target.doing("taking the task");
        String lock = "tidewire-" + UUID.nameUUIDFromBytes(task.getBytes(UTF_8));
        for (int waits = 0;
                target.row("SELECT GET_LOCK(?, ?)", lock, LOCK_WAIT_SECONDS).number(0) != 1;
                waits++) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (waits % 12 == 0) {
                LOG.warn(
                        "Waiting for task {}: another replicator has it, or the last one's statement still runs", task);
            }
        }
        target.execute(
                "INSERT INTO tidewire.task VALUES (?, 0, ?, '', '', '') ON DUPLICATE KEY UPDATE fence = fence + 1",
                task,
                ThreadLocalRandom.current().nextLong(1L << 30, 1L << 31));
        ResultRow row = target.row("SELECT fence, server_id FROM tidewire.task WHERE task = ?", task);
        fence = row.number(0);
        serverId = row.number(1);
    }

    Session session() {
        return target;
    }

    String task() {
        return task;
    }

    /** The server id under which this task reads the binlog. */
    public long serverId() {
        return serverId;
    }

    /** Runs work in one fenced transaction. After a {@link RetryException} the session must be closed. */
    public void transact(Runnable work) {
        target.execute("BEGIN");
        try {
            String advance = "UPDATE tidewire.task SET fence = fence + 1 WHERE task = ? AND fence = ?";
            if (target.execute(advance, task, fence) != 1) {
                throw new RetryException("Another session has written task " + task + " meanwhile.");
            }
            work.run();
            target.execute("COMMIT");
            fence++;
        } catch (StopException e) {
            target.execute("ROLLBACK");
            throw e;
        }
    }

    /** Where the task goes on from. Empty until the first copy is whole. */
    public Optional<Position> position() {
        return target
                .query(
                        "SELECT binlog_file, binlog_offset, gtids FROM tidewire.progress WHERE task = ? AND lane = 0",
                        task)
                .stream()
                .findFirst()
                .map(row -> new Position(row.text(0), row.number(1), row.isNull(2) ? null : row.text(2)));
    }

    /** Call it in the transaction that has the rows which the position covers. */
    public void store(Position position) {
        String gtids = position.gtids();
        target.execute("REPLACE INTO tidewire.progress VALUES (" + Sql.text(task) + ", 0, " + Sql.text(position.file())
                + ", " + position.offset() + ", " + (gtids == null ? "NULL" : Sql.text(gtids)) + ")");
    }

    /** Starts the task afresh on this source, and forgets what an earlier run left unfinished. */
    public void start(Source source) {
        transact(() -> {
            describe(source);
            for (String table : List.of("ddl", "prepared_xa", "pending_write")) {
                target.execute("DELETE FROM tidewire." + table + " WHERE task = ?", task);
            }
        });
    }

    /** Refuses to go on with another source, or with tables that the first copy did not cover. */
    public void resume(Source source) {
        ResultRow row = target.row("SELECT source, includes, excludes FROM tidewire.task WHERE task = ?", task);
        if (!row.text(0).equals(source.identity())) {
            throw new StopException("Task " + task + " follows " + row.text(0) + ", but this source is "
                    + source.identity() + ". Give another source its own --task. " + startOver());
        }
        Selection stored = new Selection(globs(row.text(1)), globs(row.text(2)));
        if (!source.selection().isWithin(stored)) {
            throw new StopException("Task " + task + " covers " + stored + ", and a selection can only shrink."
                    + " Give the other tables their own --task. " + startOver());
        }
        transact(() -> describe(source));
    }

    private void describe(Source source) {
        Function<List<Selection.Glob>, String> lines =
                globs -> globs.stream().map(Object::toString).collect(joining("\n"));
        target.execute(
                "UPDATE tidewire.task SET source = ?, includes = ?, excludes = ? WHERE task = ?",
                source.identity(),
                lines.apply(source.selection().includes()),
                lines.apply(source.selection().excludes()),
                task);
    }

    private static List<Selection.Glob> globs(String lines) {
        return lines.lines().map(Selection.Glob::parse).toList();
    }

    private String startOver() {
        return "To copy everything again, run this on the target and restart: DELETE FROM tidewire.progress WHERE task = "
                + Sql.text(task);
    }

    /** Adds the place in the binlog, and the ways on, to a stop. */
    public StopException stopAt(String place, StopException cause) {
        String exclude = cause instanceof TableStop table
                ? "To go on without this table, add " + table.excludeOption() + ". "
                : "";
        return new StopException(
                "Stopped at " + place + ": " + cause.getMessage()
                        + " Once the cause is mended, a restart goes on from here. " + exclude + startOver(),
                cause);
    }
}
