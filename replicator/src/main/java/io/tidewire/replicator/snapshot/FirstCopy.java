package io.tidewire.replicator.snapshot;

import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.schema.TableStop;
import io.tidewire.replicator.server.Session;
import io.tidewire.replicator.server.StopException;
import io.tidewire.replicator.source.Position;
import io.tidewire.replicator.source.Source;
import io.tidewire.replicator.source.StoredPrograms;
import io.tidewire.replicator.state.TaskState;
import io.tidewire.replicator.target.Target;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies all that is selected from one snapshot. Once the tables are defined, a {@link Recopier} can finish it. */
public final class FirstCopy {
    private static final Logger LOG = LoggerFactory.getLogger(FirstCopy.class);

    private final Source source;
    private final Target target;
    private final TaskState state;
    private final RowCopier rows;

    public FirstCopy(Source source, Target target, TaskState state, RowCopier rows) {
        this.source = source;
        this.target = target;
        this.state = state;
        this.rows = rows;
    }

    /** Gives the position from which the binlog is to be applied. The consumer hears it before any row is copied. */
    public Position run(Consumer<Position> started) throws InterruptedException {
        try (Snapshot snapshot = new Snapshot(source, name -> true, rows.readers())) {
            LOG.info(
                    "First copy of {} tables and {} views at {}, on {} readers",
                    snapshot.tables().size(),
                    snapshot.views().size(),
                    snapshot.position(),
                    snapshot.readers().size());

            Definer definer = new Definer(
                    source, target, state, snapshot, target.ownership().all(), Set.of());
            state.start(source);
            target.copies().reload();
            started.accept(snapshot.position());
            definer.defineDatabases(database -> true);
            Set<TableName> made = definer.defineTables(() -> state.store(snapshot.position()));
            logPrograms();
            rows.copy(source, snapshot, made, Set.of());
            state.transact(state::endFirstCopy);
            return snapshot.position();
        } catch (TableStop e) {
            throw stop(source, e);
        }
    }

    public static StopException stop(Source source, TableStop cause) {
        return new StopException(
                "The first copy stopped at "
                        + cause.bySourceName(source.rules().routes()).withWayOn(),
                cause);
    }

    private void logPrograms() {
        try (Session session = source.connect()) {
            StoredPrograms.leftOut(source, session).forEach(LOG::info);
        }
    }
}
