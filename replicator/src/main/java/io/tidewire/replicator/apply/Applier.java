package io.tidewire.replicator.apply;

import io.tidewire.replicator.binlog.EventBuffer;
import io.tidewire.replicator.binlog.RowDecoder;
import io.tidewire.replicator.binlog.Transaction;
import io.tidewire.replicator.ddl.DdlApplier;
import io.tidewire.replicator.schema.RowChange;
import io.tidewire.replicator.schema.TargetTable;
import io.tidewire.replicator.server.StopException;
import io.tidewire.replicator.source.Position;
import io.tidewire.replicator.source.Source;
import io.tidewire.replicator.state.PreparedXa;
import io.tidewire.replicator.state.TaskState;
import io.tidewire.replicator.target.Target;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Applies source transactions to the target, whole and in order, each in the same commit as the progress past it. */
public final class Applier {
    private final Target target;
    private final TaskState state;
    private final PreparedXa prepared;
    private final DdlApplier ddl;
    private final RowDecoder decoder;
    private final RowWriter careful;
    private Position position;
    private long rows;

    public Applier(Source source, Target target, TaskState state, Position position) {
        this.target = target;
        this.state = state;
        this.position = position;
        prepared = new PreparedXa(state);
        ddl = new DdlApplier(source, target, state);
        decoder = new RowDecoder(source, target::table);
        careful = new RowWriter(target.session());
    }

    /** The stored position. */
    public Position position() {
        return position;
    }

    /** How many row changes it has committed. */
    public long rows() {
        return rows;
    }

    /** Applies transactions that follow the stored position. If it stops at one, all before that one are applied. */
    public void apply(List<Transaction> transactions) {
        int start = 0;
        for (int i = 0; i < transactions.size(); i++) {
            Transaction transaction = transactions.get(i);
            if (!canShareCommit(transaction)) {
                commit(transactions.subList(start, i));
                at(transaction, () -> writeWhatCannotRollBack(transaction));
                // The journals hold one transaction each, so progress has to pass this one before the next starts.
                commit(List.of(transaction));
                start = i + 1;
            }
        }
        commit(transactions.subList(start, transactions.size()));
    }

    private boolean canShareCommit(Transaction transaction) {
        try {
            return transaction.statements().isEmpty() && !hasTableWithoutTransactions(transaction);
        } catch (StopException e) {
            return false; // it comes again, once the earlier transactions are committed
        }
    }

    private boolean hasTableWithoutTransactions(Transaction transaction) {
        return transaction.tables().stream().map(target::table).anyMatch(TargetTable::lacksTransactions);
    }

    private void writeWhatCannotRollBack(Transaction transaction) {
        if (!transaction.statements().isEmpty()) {
            ddl.apply(transaction.where(), transaction.statements());
            decoder.forget();
        }
        if (hasTableWithoutTransactions(transaction)) {
            target.session().doing("applying rows");
            JournaledWriter writer = new JournaledWriter(state, target.session(), careful, transaction.where());
            decoder.decode(transaction.rows(), change -> {
                if (change.table().lacksTransactions()) {
                    writer.write(change);
                }
            });
            writer.finish();
        }
    }

    private void commit(List<Transaction> batch) {
        if (batch.isEmpty()) {
            return;
        }
        target.session().doing("applying rows");
        try {
            BatchWriter writer = new BatchWriter(target.session(), careful);
            commit(batch, writer::write, writer::finish);
        } catch (StopException somewhere) {
            target.session().restoreSettings();
            for (Transaction transaction : batch) {
                at(transaction, () -> commit(List.of(transaction), careful::write, () -> {}));
            }
        }
    }

    private void commit(List<Transaction> batch, Consumer<RowChange> writer, Runnable finish) {
        Position next = Transaction.after(position, batch);
        AtomicLong changes = new AtomicLong();
        state.transact(() -> {
            for (Transaction transaction : batch) {
                forEachChange(transaction, change -> {
                    changes.incrementAndGet();
                    if (!change.table().lacksTransactions()) {
                        writer.accept(change);
                    }
                });
            }
            finish.run();
            state.store(next);
        });
        position = next;
        rows += changes.get();
    }

    private void forEachChange(Transaction transaction, Consumer<RowChange> consumer) {
        switch (transaction.ending()) {
            case COMMIT -> decoder.decode(transaction.rows(), consumer);
            case XA_PREPARE -> prepared.store(transaction.xid(), transaction.rows());
            case XA_ROLLBACK -> prepared.forget(transaction.xid());
            case XA_COMMIT -> {
                try (EventBuffer stored = new EventBuffer()) {
                    prepared.take(transaction.xid(), stored);
                    decoder.decode(stored, consumer);
                }
            }
        }
    }

    private void at(Transaction transaction, Runnable work) {
        try {
            work.run();
        } catch (StopException e) {
            throw state.stopAt(transaction.where(), e);
        }
    }
}
