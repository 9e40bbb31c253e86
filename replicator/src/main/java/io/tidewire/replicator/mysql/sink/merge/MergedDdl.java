package io.tidewire.replicator.mysql.sink.merge;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.ddl.DdlJobs;
import io.tidewire.replicator.mysql.sink.merge.layout.Change;
import io.tidewire.replicator.mysql.sink.state.NamedLock;
import io.tidewire.replicator.mysql.sink.state.SqlStateStore;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Futures;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the changes that a merged table is due, each once. Whichever task needs a change makes it, so no task waits for another
 * one's replicator. The session that sends a DDL holds a named lock, which therefore cannot outlast it.
 */
final class MergedDdl implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(MergedDdl.class);

    private final Session session;
    private final StateStore store;
    private final Supplier<Session> sessions;
    private final ExecutorService threads = Futures.threads("merged-index");
    private final Map<TableName, CompletableFuture<?>> inBackground = new HashMap<>();
    private final Set<Session> open = ConcurrentHashMap.newKeySet();

    /** {@code session} has the task's lease. */
    MergedDdl(Session session, StateStore store, Supplier<Session> sessions) {
        this.session = session;
        this.store = store;
        this.sessions = sessions;
    }

    /** Returns once rows can be written. Plain indexes are built meanwhile. No transaction is open. */
    void catchUp(TableName merged) {
        MergedTable table = new MergeStore(session).read(merged);
        if (table.holdsRows()) {
            store.allowLongIdle(true);
            work(merged, MergedTable::holdsRows);
            store.allowLongIdle(false);
        }
        if (!table.changes().isEmpty()) {
            buildIndexes(merged);
        }
    }

    private void buildIndexes(TableName merged) {
        Runnable build = () -> work(
                merged,
                table -> !table.changes().isEmpty() && !table.changes().get(0).holdsRows());
        inBackground.merge(merged, CompletableFuture.runAsync(build, threads), CompletableFuture::allOf);
    }

    /** Throws the failure of an index build, and returns whether any is still running. */
    boolean poll() {
        inBackground.values().stream().filter(CompletableFuture::isDone).forEach(Futures::result);
        inBackground.values().removeIf(build -> build.isDone() && !build.isCompletedExceptionally());
        return !inBackground.isEmpty();
    }

    private void work(TableName merged, Predicate<MergedTable> isDue) {
        Session own = sessions.get();
        open.add(own);
        try (own) {
            own.doing("changing " + merged);
            own.keep(Map.of("sql_mode", Sql.text(Session.SQL_MODE + ",STRICT_ALL_TABLES")));
            String marker =
                    "tidewire merge " + UUID.nameUUIDFromBytes(merged.toString().getBytes(UTF_8));
            MergeStore stored = new MergeStore(own);
            for (boolean locked = false; isDue.test(stored.read(merged)); ) {
                if (locked) {
                    makeFirst(own, merged, stored.read(merged), marker);
                } else if (NamedLock.tryLock(own, marker)) {
                    // On TiDB, a job outlives the session that has sent it.
                    new DdlJobs(own).await(marker, List.of(merged));
                    locked = true;
                }
            }
        } finally {
            open.remove(own);
        }
    }

    /** Each change alters what SHOW CREATE prints, or else does no harm if it runs again. */
    private void makeFirst(Session own, TableName merged, MergedTable table, String marker) {
        Change change = table.changes().get(0);
        Catalog catalog = new Catalog(own);
        Optional<Table> present = catalog.entry(merged).map(catalog::table);
        String fingerprint = UUID.nameUUIDFromBytes(present.map(Table::definition)
                        .orElse("")
                        .replaceAll(" AUTO_INCREMENT=\\d+", "")
                        .getBytes(ISO_8859_1))
                .toString();
        if (present.map(change::appliesTo).orElse(change.kind() == Change.Kind.TABLE)
                && (table.sentAt().isEmpty() || table.sentAt().equals(fingerprint))) {
            record(own, merged, change, now -> now.withChanges(now.changes(), fingerprint));
            if (change.outdates()) {
                table.tasks().stream()
                        .filter(task -> !task.equals(store.task()))
                        .forEach(task -> SqlStateStore.restart(own, task));
            }
            if (catalog.database(merged.database()).isEmpty()) {
                own.executeAfresh("CREATE DATABASE IF NOT EXISTS " + Sql.name(merged.database()) + " "
                        + table.layout().options().replace('=', ' '));
            }
            send(own, merged, change, marker);
        }
        record(
                own,
                merged,
                change,
                now -> now.withChanges(now.changes().subList(1, now.changes().size()), ""));
    }

    private static void send(Session own, TableName merged, Change change, String marker) {
        // A default may be data, so its string is masked.
        String shown = Table.decode(change.sql()).replaceAll("(?s)'([^'\\\\]++|\\\\.|'')++'", "'?'");
        LOG.info("Applying for the shards of {}: {}", merged, shown);
        byte[] sql = ("/* " + marker + " " + UUID.randomUUID() + " */ " + change.sql()).getBytes(ISO_8859_1);
        try {
            own.send(sql, sql.length);
        } catch (ServerError e) {
            throw new StopException(
                    e.denied() ? StopCode.ACCESS_DENIED : StopCode.DDL_FAILED,
                    e.getMessage() + " The statement is: " + shown
                            + ". If you make that change on the target by hand, the task goes on. "
                            + MergedTable.howToStartAnew(merged),
                    e);
        }
    }

    /** A task that has started the table anew meanwhile has replaced the changes. */
    private static void record(Session own, TableName merged, Change first, UnaryOperator<MergedTable> update) {
        own.begin();
        new MergeStore(own).update(merged, now -> {
            if (now.changes().indexOf(first) != 0) {
                throw new RetryException("Another task has started " + merged + " anew.");
            }
            return update.apply(now);
        });
        own.execute("COMMIT");
    }

    @Override
    public void close() {
        open.forEach(own -> own.abandon("the task has ended"));
        threads.shutdownNow();
    }
}
