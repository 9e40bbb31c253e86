package io.tidewire.replicator.mysql.sink.load;

import io.tidewire.replicator.model.api.Loader;
import io.tidewire.replicator.model.api.SourceReader;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.rules.Misfit;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.KeyOrder;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.sink.rows.RowWriter;
import io.tidewire.replicator.mysql.sink.rows.WriterPool;
import io.tidewire.replicator.mysql.sink.table.Shard;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import io.tidewire.replicator.mysql.sink.table.TargetTables;
import io.tidewire.replicator.stop.StopCode;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/** The SQL sink's side of a copy. */
public record SqlLoader(
        SourceServer source,
        Router router,
        Session session,
        StateStore store,
        TargetTables targets,
        WriterPool writers,
        TableCreator creator,
        TableSwap swap,
        Adoption adoption,
        Statistics statistics)
        implements Loader {
    @Override
    public SourceReader.Options readOptions() {
        return new SourceReader.Options(writers.count(), session.flavor().has(Feature.TYPED_JSON), false, false);
    }

    @Override
    public long chunkBytes() {
        return new RowWriter(session).statementBytes();
    }

    @Override
    public long largestRow() {
        return session.maxPacket();
    }

    @Override
    public Creation plan(
            List<Table> tables, Map<TableName, SourceStatement> views, Set<TableName> replaced, boolean keepsOld) {
        return creator.plan(tables, views, replaced, keepsOld);
    }

    @Override
    public void swapIn(Set<TableName> tables) {
        tables.forEach(swap::swapIn);
    }

    @Override
    public Optional<Recopy> weaken(TableName table, Misfit misfit) {
        return creator.fallbacks().weaken(table, misfit);
    }

    @Override
    public void forgetFallbacks(TableName table) {
        creator.fallbacks().forget(table);
    }

    @Override
    public void copied(Set<TableName> tables) {
        statistics.request(tables);
    }

    @Override
    public boolean gatherStatistics(Duration time) throws InterruptedException {
        return statistics.gather(time);
    }

    @Override
    public void dropUnfinished(Set<TableName> tables) {
        tables.forEach(swap::dropSideTables);
    }

    @Override
    public void expect(Table table, List<KeyRange> ranges) {
        if (ranges.size() > 1 && session.flavor().has(Feature.REGIONS)) {
            Regions.split(session, table, targets.get(router.onTarget(table.name())), ranges);
        }
    }

    @Override
    public void clear(Table table, KeyRange range) {
        TargetTable target = targets.get(router.onTarget(table.name()));
        session.doing("emptying a key range of " + target.name());
        KeyOrder key = KeyOrder.of(table)
                .orElseThrow(
                        () -> new TableStop(StopCode.TABLE_DIFFERS, target.name(), "it has no key ranges any more."));
        session.execute("DELETE FROM " + target.storage().quoted() + " WHERE "
                + key.onTarget(target.definition(), source, session.flavor()).condition(range));
    }

    @Override
    public Set<TableName> adopt() {
        return adoption.run();
    }

    @Override
    public TableWriter open(Table table) {
        TargetTable target = targets.get(router.onTarget(table.name()));
        Optional<Shard> shard = targets.shardOf(table);
        if (shard.isEmpty() && !table.columnNames().equals(target.definition().columnNames())) {
            throw new TableStop(StopCode.TABLE_DIFFERS, target.name(), "the target has made it with other columns.");
        }
        AtomicBoolean meetsRows = new AtomicBoolean();
        return () -> new RangeLoad(source, session, store, writers, table, target, shard, meetsRows);
    }
}
