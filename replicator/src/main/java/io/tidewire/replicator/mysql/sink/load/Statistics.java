package io.tidewire.replicator.mysql.sink.load;

import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Futures;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Analyzes each table after its copy, on a session of its own, so that the target plans the first queries well. */
public final class Statistics implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Statistics.class);

    private final Session session;
    private final String task;
    private final ServerUrl target;
    private final ExecutorService thread = Futures.threads("analyzer");
    private CompletableFuture<?> running = CompletableFuture.completedFuture(true);
    private volatile @Nullable Session own;
    /** An earlier run may have left tables, so the first call looks. */
    private boolean due = true;

    /** {@code session} has the task's lease. */
    public Statistics(Session session, String task, ServerUrl target) {
        this.session = session;
        this.task = task;
        this.target = target;
    }

    void request(Set<TableName> tables) {
        tables.forEach(table -> session.execute(
                "REPLACE INTO tidewire.analysis VALUES (?, ?, ?)", task, table.database(), table.name()));
        due |= !tables.isEmpty();
    }

    /** See {@link Loader#gatherStatistics}. */
    boolean gather(Duration time) throws InterruptedException {
        if (due && running.isDone()) {
            due = false;
            if (!pending(session, task).isEmpty()) {
                running = CompletableFuture.runAsync(this::analyzeApart, thread);
            }
        }
        if (!Futures.await(running, time)) {
            return false;
        }
        Futures.result(running);
        return !due;
    }

    private void analyzeApart() {
        try (Session opened = new Session("target", target)) {
            own = opened;
            analyzePending(opened, task);
        } catch (RetryException | StopException e) {
            LOG.warn("{} The next run, or tidewire cutover, analyzes the tables that are left.", e.getMessage());
        }
    }

    /** Analyzes the tables that a task has copied and not analyzed yet. Any session may call it. */
    public static void analyzePending(Session target, String task) {
        for (TableName table : pending(target, task)) {
            target.doing("analyzing " + table);
            if (new Catalog(target)
                    .entry(table)
                    .filter(entry -> entry.kind() == Entry.Kind.TABLE)
                    .isPresent()) {
                analyze(target, table);
            }
            target.execute(
                    "DELETE FROM tidewire.analysis WHERE task = ? AND db = ? AND name = ?",
                    task,
                    table.database(),
                    table.name());
        }
    }

    /** A table without statistics is slower and no less right, so a refusal stops nothing. */
    private static void analyze(Session target, TableName table) {
        try {
            target.executeAfresh("ANALYZE TABLE " + table.quoted());
        } catch (ServerError e) {
            LOG.warn("{} Run ANALYZE TABLE for it before the cut-over.", e.getMessage());
        }
    }

    private static List<TableName> pending(Session target, String task) {
        return target.query("SELECT db, name FROM tidewire.analysis WHERE task = ?", task).stream()
                .map(row -> new TableName(row.text(0), row.text(1)))
                .toList();
    }

    @Override
    public void close() {
        Session opened = own;
        if (opened != null && !running.isDone()) {
            opened.abandon("the task has ended");
        }
        thread.shutdownNow();
    }
}
