package io.tidewire.replicator.mysql.sink.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.task.PauseRequest;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One task's state in the target's tidewire database, held by one session at a time. Two guards keep a session that has died, or
 * lost its connection, from writing at the same time as its successor. A named lock makes the successor wait until the old
 * session is gone. And every transaction first increments the task's fencing token from the value that this session last saw.
 */
public final class SqlStateStore implements StateStore {
    private static final Logger LOG = LoggerFactory.getLogger(SqlStateStore.class);
    private static final int LOCK_WAIT_SECONDS = 1;

    /** The session's wait_timeout, so that the server ends the session and frees the task soon after this host has died. */
    private static final Duration WAIT_TIMEOUT = Duration.ofMinutes(2);

    private final Session target;
    private final String task;
    private final MappingStore mappings;
    private final TableRows tables;
    private final PauseRequests pauses;
    private long fence;

    /** The source's identity as this session last committed it, and as the open transaction has written it. */
    private String server = "";

    private String uncommittedServer = "";

    /** Takes the task's lease, once no other session has it. Until then it runs {@code whileWaiting} every second. */
    public SqlStateStore(Session target, String task, Runnable whileWaiting) throws InterruptedException {
        this.target = target;
        this.task = task;
        target.doing("taking the task");
        for (int waits = 0; !tryLock(target, task); waits++) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            whileWaiting.run();
            if (waits % 600 == 2) {
                LOG.info(
                        "Waiting for task {}: another replicator has it, or the last one's statement still runs", task);
            }
        }
        target.execute(
                "INSERT INTO tidewire.task VALUES (?, 0, ?, '', '', '') ON DUPLICATE KEY UPDATE fence = fence + 1",
                task,
                ThreadLocalRandom.current().nextLong(1L << 30, 1L << 31));
        fence = target.row("SELECT fence FROM tidewire.task WHERE task = ?", task)
                .number(0);
        // A seal that commits after this check has moved the fence.
        requireUnsealed();
        mappings = new MappingStore(target, task);
        tables = new TableRows(target, task, mappings::remove);
        pauses = new PauseRequests(target, task);
    }

    private void requireUnsealed() {
        Seal.read(target, task).ifPresent(seal -> {
            throw seal.stop(task);
        });
    }

    static String lockName(String task) {
        return "tidewire-" + UUID.nameUUIDFromBytes(task.getBytes(UTF_8));
    }

    /** Waits a second for the named lock that stands for {@code task}, which may be any text. */
    public static boolean tryLock(Session target, String task) {
        return target.row("SELECT GET_LOCK(?, ?)", lockName(task), LOCK_WAIT_SECONDS)
                        .number(0)
                == 1;
    }

    /** Fails the next transaction of whichever session has the task, so that its replicator reads the state again. */
    public static void fenceOff(Session target, String task) {
        target.execute("UPDATE tidewire.task SET fence = fence + 1 WHERE task = ?", task);
    }

    @Override
    public String task() {
        return task;
    }

    @Override
    public StoredTask read() {
        return StoredTasks.all(target).stream()
                .filter(stored -> stored.name().equals(task))
                .findFirst()
                .orElseThrow();
    }

    /** Other threads that use the task's session, such as the readers of a copy, synchronize on the session too. */
    @Override
    public Optional<Obstacle> attempt(Supplier<Optional<Obstacle>> work) {
        synchronized (target) {
            target.execute("BEGIN");
            uncommittedServer = server;
            try {
                if (target.execute(
                                "UPDATE tidewire.task SET fence = fence + 1 WHERE task = ? AND fence = ?", task, fence)
                        != 1) {
                    requireUnsealed();
                    throw new RetryException("Another session has written task " + task + " meanwhile.");
                }
                Optional<Obstacle> obstacle = work.get();
                target.execute(obstacle.isEmpty() ? "COMMIT" : "ROLLBACK");
                if (obstacle.isEmpty()) {
                    fence++;
                    server = uncommittedServer;
                }
                return obstacle;
            } catch (StopException e) {
                target.execute("ROLLBACK");
                throw e;
            }
        }
    }

    @Override
    public void putCheckpoint(Position position, boolean inFirstCopy) {
        if (!position.server().equals(uncommittedServer)) {
            target.execute("UPDATE tidewire.task SET source = ? WHERE task = ?", position.server(), task);
            uncommittedServer = position.server();
        }
        target.execute("REPLACE INTO tidewire.progress SET task = " + Sql.text(task) + ", lane = "
                + (inFirstCopy ? 1 : 0) + ", " + PositionColumns.assignments(position));
    }

    @Override
    public void endFirstCopy() {
        target.execute("UPDATE tidewire.progress SET lane = 0 WHERE task = ?", task);
    }

    @Override
    public void putRules(Selection selection, Rules rules) {
        target.execute(
                "UPDATE tidewire.task SET includes = ?, excludes = ? WHERE task = ?",
                selection.includeLines(),
                selection.excludeLines(),
                task);
        target.execute(
                "REPLACE INTO tidewire.rules VALUES (?, ?, ?)",
                task,
                rules.routes().lines(),
                rules.ignoreLines());
        target.execute("REPLACE INTO tidewire.collation_rule VALUES (?, ?)", task, rules.collationLines());
    }

    @Override
    public void startAfresh() {
        for (String table :
                List.of("progress", "ddl", "ddl_plan", "index_build", "lane", "prepared_xa", "pending_write")) {
            target.execute("DELETE FROM tidewire." + table + " WHERE task = ?", task);
        }
        target.execute("UPDATE tidewire.comparison SET reason = '', inspected_at = NULL WHERE task = ?", task);
    }

    @Override
    public TableRows tables() {
        return tables;
    }

    public MappingStore mappings() {
        return mappings;
    }

    @Override
    public PreparedXa preparedXa() {
        return new XaRows(target, task);
    }

    @Override
    public Optional<PauseRequest> pauseRequest() {
        target.doing("waiting for changes");
        requireUnsealed();
        return pauses.read();
    }

    @Override
    public void confirmPause(PauseRequest request) {
        pauses.confirm(request.token());
    }

    @Override
    public void allowLongIdle(boolean allowed) {
        target.setWaitTimeout(allowed ? Duration.ofDays(1) : WAIT_TIMEOUT);
    }
}
