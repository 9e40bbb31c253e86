package io.tidewire.replicator.engine;

import static java.util.stream.Collectors.counting;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.replicator.engine.table.CopyRequests;
import io.tidewire.replicator.engine.table.SchemaTracker;
import io.tidewire.replicator.engine.table.TableStates;
import io.tidewire.replicator.model.api.Audit;
import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.Sink;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.AppliedAhead;
import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.rules.Remedies;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.model.task.TaskMetrics;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.EventBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies source transactions whole and in order, each in the same commit as the checkpoint after it. Only {@link TransactionParts} splits one. */
final class SerialApplier {
    private static final Logger LOG = LoggerFactory.getLogger(SerialApplier.class);

    /** A transaction with more bytes of events is written {@link StateStore#attemptInBulk in bulk}. */
    private static final long BULK_BYTES = 4 << 20;

    private final Router router;
    private final Sink sink;
    private final StateStore store;
    private final TableStates tables;
    private final CopyRequests copies;
    private final SchemaTracker schemas;
    private final XaTransactions xa;
    private final TaskMetrics metrics;
    private final ChangeSource.Decoder decoder;
    private final TransactionParts parts;
    private Position checkpoint;
    private @Nullable AppliedAhead ahead;

    SerialApplier(
            ChangeSource source,
            Sink sink,
            StateStore store,
            TableStates tables,
            CopyRequests copies,
            SchemaTracker schemas,
            Audit audit,
            TaskMetrics metrics,
            Position checkpoint) {
        this.sink = sink;
        this.store = store;
        this.tables = tables;
        this.copies = copies;
        this.schemas = schemas;
        xa = new XaTransactions(source, store, tables, copies, audit);
        this.metrics = metrics;
        this.checkpoint = checkpoint;
        router = source.router();
        decoder = source.decoder(tables);
        parts = new TransactionParts(store, decoder, sink.transactionMemory());
    }

    Position checkpoint() {
        return checkpoint;
    }

    long transactionMemory() {
        return sink.transactionMemory();
    }

    /** Sets which of the next transactions to skip, because parallel writers have already committed them. */
    void skip(Optional<AppliedAhead> applied) {
        ahead = applied.orElse(null);
    }

    Optional<Position> ahead() {
        return Optional.ofNullable(ahead).map(AppliedAhead::end).or(parts::end);
    }

    /** Moves the checkpoint past a batch that parallel writers have committed. */
    void advance(Position end, long changes) {
        store.transact(() -> tables.putCheckpoint(end));
        committed(end, changes);
    }

    /** Applies the rest of a batch, of which parallel writers have committed all that could pass its DDL. */
    void complete(List<Transaction> batch, AppliedAhead applied, long changes) {
        metrics.committed(checkpoint, changes);
        ahead = applied;
        apply(batch);
    }

    private void committed(Position end, long changes) {
        checkpoint = end;
        metrics.committed(end, changes);
        parts.checkpointMoved(end);
        if (ahead != null && end.reaches(ahead.end())) {
            ahead = null;
        }
    }

    /** Applies transactions that follow the checkpoint. If one of them stops the task, all earlier ones are committed. */
    void apply(List<Transaction> transactions) {
        int start = 0;
        for (int i = 0; i < transactions.size(); i++) {
            Transaction transaction = transactions.get(i);
            if (!isApplied(transaction) && !canShareCommit(transaction)) {
                commit(transactions.subList(start, i));
                resolveObstacles(transaction, () -> writeWhatCannotRollBack(transaction));
                // The sink's journals record one transaction each, so the checkpoint has to pass this transaction
                // before the next one starts.
                commit(List.of(transaction));
                start = i + 1;
            }
        }
        commit(transactions.subList(start, transactions.size()));
    }

    private boolean isApplied(Transaction transaction) {
        return ahead != null && ahead.done().has(transaction);
    }

    private boolean canShareCommit(Transaction transaction) {
        try {
            return !parts.splits(transaction)
                    && !transaction.hasStatementsToApply(router.selection())
                    && withoutRollback(transaction).isEmpty();
        } catch (StopException e) {
            return false; // The stop comes again, once the earlier transactions are committed.
        }
    }

    private List<TableName> withoutRollback(Transaction transaction) {
        List<TableName> found = new ArrayList<>();
        for (TableName table : transaction.tables()) {
            TableName name = router.onTarget(table);
            if (tables.state(name).takesRows() && !sink.canRollBack(name)) {
                found.add(name);
            }
        }
        return found;
    }

    private Optional<Obstacle> writeWhatCannotRollBack(Transaction transaction) {
        List<SourceStatement> statements = transaction.statements();
        for (int step = 0; step < statements.size(); step++) {
            SourceStatement statement = statements.get(step);
            if (!statement.isStatementFormatWrite()) {
                applyDdl(new Ddl(
                        new Ddl.Id(transaction.where(), step),
                        statement,
                        statement.routed(tables.coverage()),
                        Transaction.after(checkpoint, List.of(transaction))));
            } else if (transaction.ending() == Transaction.Ending.COMMIT) {
                // The names that a statement writes to can include aliases, which are not tables of the task.
                copies.add(new Recopy(
                        statement.tables().stream()
                                .map(router::onTarget)
                                .filter(name -> statement.kind() == StatementKind.CREATE_TABLE
                                        || (tables.owns(name) && tables.status(name) != TableState.Status.EMPTY))
                                .toList(),
                        "the source logged " + statement + " as a statement, not as rows"));
            }
        }
        List<TableName> journaled = withoutRollback(transaction);
        if (journaled.isEmpty()) {
            return Optional.empty();
        }
        Sink.ChangeWriter writer = sink.journaledWriter(transaction.where(), journaled);
        return decode(transaction.rows(), writer::write).or(writer::finish);
    }

    private void applyDdl(Ddl ddl) {
        Optional<String> reason = DdlFilter.reasonToSkip(ddl.statement(), tables);
        reason.ifPresentOrElse(
                why -> LOG.info("Left out at {}, as {}: {}", ddl.id().place(), why, ddl.statement()),
                () -> schemas.apply(ddl));
    }

    /** If the batch fails as a whole, each transaction is retried alone, so that the cause can be named. */
    private void commit(List<Transaction> batch) {
        if (!batch.isEmpty() && !commitsAtOnce(batch)) {
            batch.forEach(
                    transaction -> resolveObstacles(transaction, () -> commitWithinLimit(List.of(transaction), true)));
        }
    }

    private boolean commitsAtOnce(List<Transaction> batch) {
        try {
            if (batch.size() == 1 || !parts.areTooLarge(batch)) {
                return commitWithinLimit(batch, false).isEmpty();
            }
        } catch (StopException e) {
            if (!e.exceedsTransactionLimit() || batch.size() == 1) {
                return false; // The stop comes again, at its own transaction.
            }
        }
        commit(batch.subList(0, batch.size() / 2));
        commit(batch.subList(batch.size() / 2, batch.size()));
        return true;
    }

    private Optional<Obstacle> commitWithinLimit(List<Transaction> batch, boolean rowByRow) {
        if (batch.size() == 1 && !parts.splits(batch.get(0)) && parts.areTooLarge(batch)) {
            parts.shrink(batch.get(0), Transaction.after(checkpoint, batch));
        }
        while (true) {
            try {
                return commit(batch, rowByRow);
            } catch (StopException e) {
                if (!e.exceedsTransactionLimit()
                        || batch.size() > 1
                        || !parts.shrink(batch.get(0), Transaction.after(checkpoint, batch))) {
                    throw e;
                }
            }
        }
    }

    private Optional<Obstacle> commit(List<Transaction> batch, boolean rowByRow) {
        Position end = Transaction.after(checkpoint, batch);
        boolean inParts = parts.splits(batch.get(0));
        AtomicLong changes = new AtomicLong();
        boolean done = false;
        try {
            Supplier<Optional<Obstacle>> work = () -> {
                xa.begin();
                Sink.ChangeWriter writer = sink.writer(rowByRow);
                Consumer<RowChange> counting = change -> {
                    changes.incrementAndGet();
                    writer.write(change);
                };
                Optional<Obstacle> found = Optional.empty();
                for (int i = 0; i < batch.size() && found.isEmpty(); i++) {
                    writer.begin(batch.get(i));
                    found = forEachChange(batch.get(i), inParts ? parts.inParts(writer, counting) : counting);
                }
                found = found.or(writer::finish);
                if (found.isEmpty()) {
                    xa.storePrepared();
                    tables.putCheckpoint(end);
                    if (inParts) {
                        store.endParts();
                    }
                }
                return found;
            };
            boolean inBulk =
                    !rowByRow && batch.stream().anyMatch(one -> one.rows().size() > BULK_BYTES);
            Optional<Obstacle> obstacle = inBulk ? store.attemptInBulk(work) : store.attempt(work);
            done = obstacle.isEmpty();

            return obstacle;
        } finally {
            if (done) {
                committed(end, changes.get());
            } else {
                sink.rolledBack();
            }
        }
    }

    private Optional<Obstacle> forEachChange(Transaction transaction, Consumer<RowChange> out) {
        if (isApplied(transaction)) {
            return Optional.empty();
        }
        switch (transaction.ending()) {
            case COMMIT -> {
                return decode(transaction.rows(), out);
            }
            case XA_COMMIT -> {
                return xa.commit(transaction.xid(), rows -> decode(rows, out));
            }
            case XA_PREPARE -> xa.prepare(transaction);
            case XA_ROLLBACK -> xa.rollBack(transaction.xid());
        }
        return Optional.empty();
    }

    private Optional<Obstacle> decode(EventBuffer rows, Consumer<RowChange> out) {
        return decoder.decode(rows, out).map(Obstacle.class::cast);
    }

    /** Runs {@code work} for one transaction, and retries it after resolving each obstacle that it reports. */
    private void resolveObstacles(Transaction transaction, Supplier<Optional<Obstacle>> work) {
        try {
            while (true) {
                try {
                    Optional<Obstacle> obstacle = work.get();
                    if (obstacle.isEmpty()) {
                        return;
                    }
                    remove(obstacle.get(), transaction);
                } catch (TableStop stop) {
                    recoverOrThrow(stop);
                }
            }
        } catch (StopException e) {
            throw Remedies.stopAt(
                    store.task(),
                    transaction.where(),
                    e instanceof TableStop stop ? stop.bySourceName(router.routes()) : e);
        }
    }

    private void remove(Obstacle obstacle, Transaction transaction) {
        if (obstacle instanceof Obstacle.UnknownXa) {
            xa.fetchPrepared(transaction);
        } else if (!(obstacle instanceof Recopy recopy)) {
            throw new StopException(StopCode.VALUE_CHANGED, "the target has changed a value of this transaction.");
        } else if (!copyAgain(recopy)) {
            throw new TableStop(
                    StopCode.TABLE_DIFFERS,
                    recopy.tables().get(0),
                    recopy.reason() + ". The task does not follow it under that name, and so cannot copy it again.");
        }
    }

    /** A table whose copy has never been complete has no data to lose, so it is copied again and the task does not stop. */
    private void recoverOrThrow(TableStop stop) {
        TableName name = router.normal(stop.table());
        if (copies.weaken(name, stop).isPresent()) {
            return;
        }
        boolean recovered = (tables.isInFirstCopy() || tables.state(name).isInCopy())
                ? copyAgain(new Recopy(name, stop.getMessage()))
                : (stop.stopCode() == StopCode.TABLE_MAP_MISMATCH && schemas.adoptColumns(name));
        if (!recovered) {
            throw stop;
        }
    }

    /** Returns false if the task applies changes to none of the tables, so that requesting a copy would change nothing. */
    private boolean copyAgain(Recopy recopy) {
        List<TableName> followed = recopy.tables().stream()
                .map(router::normal)
                .filter(tables::follows)
                .toList();
        copies.add(new Recopy(followed, recopy.reason()));
        return !followed.isEmpty();
    }
}
