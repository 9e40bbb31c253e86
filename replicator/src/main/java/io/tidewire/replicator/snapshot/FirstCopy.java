package io.tidewire.replicator.snapshot;

import io.tidewire.replicator.apply.Lanes;
import io.tidewire.replicator.ddl.Translator;
import io.tidewire.replicator.schema.Catalog;
import io.tidewire.replicator.schema.TableStop;
import io.tidewire.replicator.server.Session;
import io.tidewire.replicator.server.Sql;
import io.tidewire.replicator.server.StopException;
import io.tidewire.replicator.source.Position;
import io.tidewire.replicator.source.Source;
import io.tidewire.replicator.source.SourceStatement;
import io.tidewire.replicator.state.TaskState;
import io.tidewire.replicator.target.Target;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies all that is selected from one snapshot. The position is stored last, so after a crash it starts again. */
public final class FirstCopy {
    private static final Logger LOG = LoggerFactory.getLogger(FirstCopy.class);

    private final Source source;
    private final Target target;
    private final TaskState state;
    private final Lanes lanes;

    public FirstCopy(Source source, Target target, TaskState state, Lanes lanes) {
        this.source = source;
        this.target = target;
        this.state = state;
        this.lanes = lanes;
    }

    /** Gives the position from which the binlog is to be applied. The consumer hears it before any row is copied. */
    public Position run(Consumer<Position> started) {
        try (Snapshot snapshot = new Snapshot(source, source.selection()::has)) {
            LOG.info(
                    "First copy of {} tables and {} views at {}",
                    snapshot.tables().size(),
                    snapshot.views().size(),
                    snapshot.position());
            if (snapshot.databases().isEmpty()) {
                LOG.warn("No database of the source matches {} yet", source.selection());
            }
            Copier copier = new Copier(
                    source, target, state, lanes, snapshot, target.ownership().all());
            state.start(source);
            started.accept(snapshot.position());
            Translator translator = new Translator(source, target);
            for (Catalog.Database database : snapshot.databases()) {
                String name = source.normal(database.name());
                SourceStatement create = SourceStatement.of(
                        source,
                        "CREATE DATABASE " + Sql.name(name) + " CHARACTER SET " + database.charset() + " COLLATE "
                                + Sql.name(database.collation()));
                copier.run(
                        translator.database(
                                create, target.catalog().database(name).isPresent()),
                        create);
            }
            copier.copy();
            logPrograms();
            state.transact(() -> state.store(snapshot.position()));
            return snapshot.position();
        } catch (TableStop e) {
            throw new StopException("The first copy stopped at " + e.withWayOn(), e);
        }
    }

    private void logPrograms() {
        try (Session session = source.connect()) {
            session.doing("listing triggers, events and routines");
            source.programs(session)
                    .forEach(program ->
                            LOG.info("Left out, as triggers, events and routines are not copied: {}", program));
        }
    }
}
