package io.tidewire.replicator.apply;

import io.tidewire.replicator.schema.RowChange;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.schema.TargetTable;
import io.tidewire.replicator.server.Session;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The fast way to write the rows of one target transaction. Foreign keys are off and there are no triggers, so tables
 * are independent, and each one's changes are gathered into a few multi-row statements. Anything amiss ends in a
 * {@link StopException} that names no row; the caller then rolls back and uses a {@link RowWriter}.
 */
final class BatchWriter {
    private static final long HELD_BYTES = 4 << 20;

    private final Pipeline pipeline;
    private final RowStatements statements;
    private final RowWriter careful;
    private final Map<TableName, NetChanges> held = new LinkedHashMap<>();
    private long heldBytes;

    BatchWriter(Session session, RowWriter careful) {
        this.careful = careful;
        pipeline = new Pipeline(session);
        statements = new RowStatements(pipeline, new Literals(session.flavor(), null), session.flavor());
    }

    void write(RowChange change) {
        TargetTable table = change.table();
        if (change.size() > careful.statementBytes()
                || table.hasDoubtfulColumns()
                || table.isSequence()
                || !table.looseKeys().isEmpty()) {
            finish();
            careful.write(change);
        } else if (change.cascades()) {
            release();
            statements.change(change);
        } else {
            held.computeIfAbsent(table.name(), name -> new NetChanges(table, statements, careful.statementBytes()))
                    .add(change);
            heldBytes += change.size();
            if (heldBytes > HELD_BYTES) {
                release();
            }
        }
    }

    private void release() {
        held.values().forEach(NetChanges::release);
        held.clear();
        heldBytes = 0;
    }

    void finish() {
        release();
        if (pipeline.finishWithDoubts()) {
            throw new Pipeline.Mismatch();
        }
    }
}
