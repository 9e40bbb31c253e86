package io.tidewire.replicator.engine;

import io.tidewire.replicator.engine.table.CopyRequests;
import io.tidewire.replicator.engine.table.TableStates;
import io.tidewire.replicator.model.api.Audit;
import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.support.EventBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Keeps the rows of a prepared XA transaction until the source commits it. They go to the state store only if the checkpoint moves
 * in between.
 */
final class XaTransactions {
    private final ChangeSource source;
    private final StateStore store;
    private final TableStates tables;
    private final CopyRequests copies;
    private final Audit audit;

    /** Those that were prepared in the sink's open transaction, by their xid. */
    private final Map<String, Transaction> unstored = new LinkedHashMap<>();

    XaTransactions(ChangeSource source, StateStore store, TableStates tables, CopyRequests copies, Audit audit) {
        this.source = source;
        this.store = store;
        this.tables = tables;
        this.copies = copies;
        this.audit = audit;
    }

    /** Call it at the start of each transaction of the sink. */
    void begin() {
        unstored.clear();
    }

    void prepare(Transaction prepare) {
        if (prepare.statements().isEmpty()) {
            unstored.put(prepare.xid(), prepare);
        } else {
            store(prepare);
        }
    }

    /** Call it before the sink's transaction commits. */
    void storePrepared() {
        unstored.values().forEach(this::store);
        unstored.clear();
    }

    private void store(Transaction prepare) {
        store.preparedXa()
                .put(
                        prepare.xid(),
                        prepare.rows(),
                        prepare.statements().stream().anyMatch(SourceStatement::isStatementFormatWrite));
    }

    void rollBack(String xid) {
        if (unstored.remove(xid) == null) {
            store.preparedXa().remove(xid);
        }
    }

    Optional<Obstacle> commit(String xid, Function<EventBuffer, Optional<Obstacle>> write) {
        Transaction prepare = unstored.remove(xid);
        if (prepare != null) {
            return write.apply(prepare.rows());
        }
        try (EventBuffer rows = new EventBuffer()) {
            Optional<Boolean> hasStatements = store.preparedXa().read(xid, rows);
            if (hasStatements.isEmpty()) {
                return Optional.of(new Obstacle.UnknownXa());
            }
            store.preparedXa().remove(xid);
            if (hasStatements.get()) {
                audit.requestComparison("the source logged the XA transaction " + xid + " as statements, not as rows");
            }
            return write.apply(rows);
        }
    }

    /** Looks in the earlier binlog for a transaction that was prepared before the task began. */
    void fetchPrepared(Transaction commit) {
        store.allowLongIdle(true);
        Optional<Transaction> prepare = source.prepareOf(commit);
        store.allowLongIdle(false);
        if (prepare.isEmpty()) {
            copies.add(new Recopy(
                    List.copyOf(tables.owned()),
                    "the XA transaction " + commit.xid()
                            + " may have changed it, and was prepared in a binlog that is gone"));
            store.transact(() -> store.preparedXa().put(commit.xid(), new EventBuffer(), false));
            return;
        }
        try {
            store.transact(() -> store(prepare.get()));
        } finally {
            prepare.get().rows().close();
        }
    }
}
