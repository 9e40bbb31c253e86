package io.tidewire.replicator.mysql.sink.rows;

import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Adds the rows that the source's foreign keys changed to the changes of one target transaction. The binlog lacks those
 * rows, and the target's own foreign keys stay off, because TiDB cascades differently from InnoDB.
 */
final class CascadeWriter {
    private static final int MAX_DELETES = 2_000;
    private static final int SMALL_ROW = 8 << 10;

    private final CascadeGraph graph;
    private final StatementBatch batch;
    private final Consumer<RowWrite> writer;
    private final Consumer<TargetTable> release;
    private final Predicate<CascadePlan.Effect> buffer;
    private final KeyQueries queries;

    /** Consecutive deletes from one table, whose cascades are planned and written together. */
    private final List<RowWrite> waiting = new ArrayList<>();

    /**
     * Wraps {@code writer}, which knows nothing of cascades.
     *
     * @param release adds all changes that {@code writer} has buffered for a table to {@code batch}
     * @param buffer offers {@code writer} the deletes of a cascade, and says whether it has taken them
     */
    CascadeWriter(
            CascadeGraph graph,
            Session session,
            StatementBatch batch,
            Consumer<RowWrite> writer,
            Consumer<TargetTable> release,
            Predicate<CascadePlan.Effect> buffer) {
        this.buffer = buffer;
        this.graph = graph;
        this.batch = batch;
        this.writer = writer;
        this.release = release;
        queries = new KeyQueries(session, batch, table -> {
            release.accept(table);
            batch.flush();
        });
    }

    void write(RowWrite change) {
        TargetTable table = change.table();
        if (!table.cascadeRole().takesPart()) {
            writer.accept(change);
            return;
        }
        boolean cascades = change.cascades();
        boolean canWait = cascades
                && change.after() == null
                && change.size() < SMALL_ROW
                && !graph.reach(table).contains(table);
        if (!waiting.isEmpty() && !(canWait && waiting.get(0).table().equals(table))) {
            finish();
        }
        if (!cascades) {
            forward(change);
            graph.spellingsOf(table).forEach(spellings -> spellings.checkIfMany(queries));
            return;
        }
        waiting.add(change);
        if (!canWait || waiting.size() == MAX_DELETES) {
            finish();
        }
    }

    private void forward(RowWrite change) {
        writer.accept(change);
        graph.spellingsOf(change.table()).forEach(spellings -> spellings.track(change));
    }

    void finish() {
        if (!waiting.isEmpty()) {
            List<CascadePlan.Effect> effects = CascadePlan.of(graph, queries, waiting);
            waiting.forEach(this::forward);
            waiting.clear();
            for (CascadePlan.Effect effect : effects) {
                if (!effect.action().deletes() || !buffer.test(effect)) {
                    release.accept(effect.cascade().child());
                    for (String sql : effect.statements()) {
                        (effect.action().deletes()
                                        ? batch.deletion(StatementBatch.ANY_ROWS)
                                        : batch.statement(StatementBatch.ANY_ROWS))
                                .add(sql);
                    }
                }
            }
        }
    }
}
