package io.tidewire.replicator.mysql.sink.state;

import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.PartlyApplied;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.task.PauseRequest;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.mysql.client.OptimisticTransaction;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Records;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * One task's state in the target's tidewire database, held by one session at a time. Two guards keep a session that has died, or
 * lost its connection, from writing at the same time as its successor. The {@link TaskLock} makes the successor wait. And every
 * transaction first increments the task's fencing token from the value that this session last saw.
 */
public final class SqlStateStore implements StateStore {

    /** The session's wait_timeout, so that the server ends the session and frees the task soon after this host has died. */
    private static final Duration WAIT_TIMEOUT = Duration.ofMinutes(2);

    private final Session target;
    private final String task;
    private final TaskLock lock;
    private final MappingStore mappings;
    private final TableRows tables;
    private final PauseRequests pauses;
    private long fence;
    private boolean optimistic;

    /** The source's identity as this session last committed it, and as the open transaction has written it. */
    private String server = "";

    private String uncommittedServer = "";

    /** Takes the task, once no other session has it. Until then it calls {@code whileWaiting} about every second. */
    public SqlStateStore(Session target, String task, TaskLock lock, Consumer<TaskLock.Wait> whileWaiting)
            throws InterruptedException {
        this.target = target;
        this.task = task;
        this.lock = lock;
        target.doing("taking the task");
        for (Optional<TaskLock.Wait> wait = lock.tryTake(); wait.isPresent(); wait = lock.tryTake()) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            whileWaiting.accept(wait.get());
        }
        fence = target.row("SELECT fence FROM tidewire.task WHERE task = ?", task)
                .number(0);
        lock.requireHeld(); // Otherwise that may be a successor's fence.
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

    /** Fences off the task's earlier holders, or creates the task. */
    static void moveFence(Session target, String task) {
        target.execute(
                "INSERT INTO tidewire.task VALUES (?, 0, ?, '', '', '') ON DUPLICATE KEY UPDATE fence = fence + 1",
                task,
                ThreadLocalRandom.current().nextLong(1L << 30, 1L << 31));
    }

    /** Fails the next transaction or DDL of whichever session has the task, so that its replicator reads the state again. */
    public static void fenceOff(Session target, String task) {
        fenceOff(target, task, StateFormat.isCurrent(target)); // Format 5 has no leases.
    }

    /** Like {@link #fenceOff}, and for the task's parallel writers too. */
    public static void restart(Session target, String task) {
        fenceOff(target, task, false);
        target.execute("UPDATE tidewire.lane SET epoch = 0 WHERE task = ?", task);
    }

    static void fenceOff(Session target, String task, boolean hasLeases) {
        target.execute("UPDATE tidewire.task SET fence = fence + 1 WHERE task = ?", task);
        if (hasLeases) {
            target.execute("UPDATE tidewire.lease SET epoch = 0 WHERE task = ?", task);
        }
    }

    public TaskLock lock() {
        return lock;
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
        return attempt(work, false);
    }

    @Override
    public Optional<Obstacle> attemptInBulk(Supplier<Optional<Obstacle>> work) {
        return attempt(work, true);
    }

    private Optional<Obstacle> attempt(Supplier<Optional<Obstacle>> work, boolean inBulk) {
        if (Thread.holdsLock(target)) {
            throw new IllegalStateException("A BEGIN would commit the transaction that this thread has open.");
        }
        synchronized (target) {
            optimistic = inBulk;
            try {
                begin();
                Optional<Obstacle> obstacle = work.get();
                if (obstacle.isEmpty()) {
                    commit();
                } else {
                    target.rollback();
                }
                return obstacle;
            } catch (StopException e) {
                target.rollback();
                throw e;
            }
        }
    }

    private void begin() {
        if (optimistic) {
            OptimisticTransaction.begin(target);
        } else {
            target.begin();
        }
        uncommittedServer = server;
        if (target.execute("UPDATE tidewire.task SET fence = fence + 1 WHERE task = ? AND fence = ?", task, fence)
                != 1) {
            requireUnsealed();
            throw new RetryException(
                    "Another session has written task " + task + " meanwhile, or changed one of its merged tables.");
        }
    }

    private void commit() {
        if (optimistic) {
            OptimisticTransaction.commit(target);
        } else {
            target.execute("COMMIT");
        }
        fence++;
        server = uncommittedServer;
    }

    @Override
    public Optional<PartlyApplied> partlyApplied() {
        return target.first("SELECT progress FROM tidewire.partly_applied WHERE task = ?", task)
                .map(row -> Records.parse(row.text(0), PartlyApplied.class));
    }

    @Override
    public void commitPart(PartlyApplied progress) {
        target.execute("REPLACE INTO tidewire.partly_applied VALUES (?, ?)", task, Records.print(progress));
        commit();
        begin();
    }

    @Override
    public void endParts() {
        target.execute("DELETE FROM tidewire.partly_applied WHERE task = ?", task);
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
        target.execute("REPLACE INTO tidewire.shaping_rule VALUES (?, ?)", task, Records.print(rules.shaping()));
    }

    @Override
    public Optional<Position> replayEnd() {
        return target.first("SELECT position FROM tidewire.replay WHERE task = ?", task)
                .map(row -> Records.parse(row.text(0), Position.class));
    }

    @Override
    public void putReplayEnd(Optional<Position> end) {
        end.ifPresentOrElse(
                position -> target.execute("REPLACE INTO tidewire.replay VALUES (?, ?)", task, Records.print(position)),
                () -> target.execute("DELETE FROM tidewire.replay WHERE task = ?", task));
    }

    @Override
    public void startAfresh() {
        for (String table : List.of(
                "progress",
                "ddl",
                "ddl_plan",
                "index_build",
                "lane",
                "prepared_xa",
                "pending_write",
                "partly_applied",
                "replay")) {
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
        lock.requireHeld();
        return pauses.read();
    }

    @Override
    public void confirmPause(PauseRequest request) {
        transact(() -> pauses.confirm(request.token()));
    }

    @Override
    public void allowLongIdle(boolean allowed) {
        target.setWaitTimeout(allowed ? Duration.ofDays(1) : WAIT_TIMEOUT);
    }
}
