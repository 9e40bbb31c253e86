package io.tidewire.replicator.mysql.sink.rows;

import static java.util.Objects.requireNonNullElse;

import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The fast way to write the rows of one target transaction. Foreign keys are off and there are no triggers, so tables are
 * independent, and each table's changes are compacted into a few multi-row statements. A failure here names no row, so the
 * caller rolls back and writes row by row.
 */
public final class BatchWriter implements RowWrite.Writer {
    /** A large transaction is compacted in pieces of this size, to bound memory. */
    private static final long MAX_BUFFERED_BYTES = 4 << 20;
    /** Given keys for more than 1/20 of a table, InnoDB's optimizer may scan the table, and wait for each locked row. */
    private static final int SCAN_THRESHOLD_DIVISOR = 20;

    private static final int MAX_CASCADED_VALUES = 50_000;

    /** Where and how the rows are written. */
    public enum Mode {
        /** On the task's own connection. */
        SERIAL,
        /** On a parallel writer, which has all its changes in memory anyway, and must not lock other writers' rows. */
        PARALLEL,
        /** Each change goes to the {@link RowWriter}, so that a failure names its row. */
        ROW_BY_ROW
    }

    private final Session session;
    private final Mode mode;
    private final CascadeWriter cascades;

    private final StatementBatch batch;
    private final RowStatements statements;
    private final RowWriter rowWriter;
    private final Map<TargetTable, Compactor> compactors = new LinkedHashMap<>();
    private final int statementBytes;
    private long bufferedBytes;
    private long cascadedValues;

    public BatchWriter(Session session, CascadeGraph graph, Mode mode) {
        this.session = session;
        this.mode = mode;
        rowWriter = new RowWriter(session);
        statementBytes = rowWriter.statementBytes();
        batch = new StatementBatch(session);
        statements = new RowStatements(batch, new Literals(session.flavor(), null), session, mode != Mode.PARALLEL);
        cascades = new CascadeWriter(graph, session, batch, this::writePlain, this::release, this::bufferDeletes);
    }

    @Override
    public void write(RowWrite change) {
        if (batch.obstacle().isEmpty()) {
            cascades.write(change);
        }
    }

    private void writePlain(RowWrite change) {
        TargetTable table = change.table();
        if (mode == Mode.ROW_BY_ROW
                || change.size() > statementBytes
                || (table.hasDoubtfulColumns() && !canConfirmTogether(change))
                || table.isSequence()) {
            send();
            if (batch.obstacle().isEmpty()) {
                rowWriter.write(change).ifPresent(batch::giveUp);
            }
        } else if (table.missesRows() || change.mayBeGone() || table.findsByAllColumns()) {
            release();
            statements.change(change);
        } else {
            compactors.computeIfAbsent(table, this::compactorFor).add(change);
            bufferedBytes += change.size();
            if (bufferedBytes > MAX_BUFFERED_BYTES && mode != Mode.PARALLEL) {
                release();
                batch.sendAhead();
            }
        }
    }

    /** Whether {@link NetChanges} is certain to take the change, and so to check its generated columns with those of other rows. */
    private static boolean canConfirmTogether(RowWrite change) {
        TargetTable table = change.table();
        Row after = change.after();
        return !table.mayLackRow()
                && !change.mayBeGone()
                && table.key().stream()
                        .noneMatch(column -> table.columns().get(column).generated())
                && table.identifies(requireNonNullElse(change.before(), after))
                && (after == null || table.isFullImage(after));
    }

    private boolean bufferDeletes(CascadePlan.Effect effect) {
        boolean taken = mode != Mode.ROW_BY_ROW
                && effect.byBytes()
                && compactors
                        .computeIfAbsent(effect.cascade().child(), this::compactorFor)
                        .deleteWhere(effect.cascade().columns(), effect.values());
        if (taken) {
            cascadedValues += effect.values().size();
            if (cascadedValues > MAX_CASCADED_VALUES) {
                release();
            }
        }
        return taken;
    }

    private Compactor compactorFor(TargetTable table) {
        return table.key().isEmpty()
                ? new KeylessChanges(table, statements, statementBytes)
                : new NetChanges(table, statements, statementBytes, () -> keysPerDelete(table));
    }

    private int keysPerDelete(TargetTable table) {
        if (mode != Mode.PARALLEL || !session.flavor().has(Quirk.GAP_LOCKS)) {
            return NetChanges.KEYS_PER_DELETE;
        }
        long rows = session.row("EXPLAIN FORMAT=TRADITIONAL SELECT * FROM "
                        + table.storage().quoted())
                .number(session.flavor().explainRowsColumn());
        return (int) Math.max(1, Math.min(NetChanges.KEYS_PER_DELETE, rows / SCAN_THRESHOLD_DIVISOR));
    }

    private void release() {
        compactors.values().forEach(Compactor::release);
        compactors.clear();
        bufferedBytes = 0;
        cascadedValues = 0;
    }

    private void release(TargetTable table) {
        Compactor compactor = compactors.get(table);
        if (compactor != null) {
            compactor.release();
        }
    }

    @Override
    public Optional<Obstacle> finish() {
        cascades.finish();
        send();
        return batch.obstacle();
    }

    private void send() {
        release();
        if (batch.finishAndCheckWarnings()) {
            batch.giveUp(new Obstacle.Mismatch());
        }
    }
}
