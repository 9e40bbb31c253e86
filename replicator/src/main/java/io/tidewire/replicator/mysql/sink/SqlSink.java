package io.tidewire.replicator.mysql.sink;

import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.Loader;
import io.tidewire.replicator.model.api.ParallelWriter;
import io.tidewire.replicator.model.api.Sink;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SortKeys;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.sink.ddl.DdlApplier;
import io.tidewire.replicator.mysql.sink.ddl.DdlRunner;
import io.tidewire.replicator.mysql.sink.ddl.ImplicitIndexes;
import io.tidewire.replicator.mysql.sink.ddl.IndexBuilds;
import io.tidewire.replicator.mysql.sink.ddl.Planner;
import io.tidewire.replicator.mysql.sink.ddl.RenamePlanner;
import io.tidewire.replicator.mysql.sink.ddl.ScratchTable;
import io.tidewire.replicator.mysql.sink.ddl.Translator;
import io.tidewire.replicator.mysql.sink.ddl.Views;
import io.tidewire.replicator.mysql.sink.ddl.Zones;
import io.tidewire.replicator.mysql.sink.load.Adoption;
import io.tidewire.replicator.mysql.sink.load.CopyDdl;
import io.tidewire.replicator.mysql.sink.load.Fallbacks;
import io.tidewire.replicator.mysql.sink.load.SqlLoader;
import io.tidewire.replicator.mysql.sink.load.Statistics;
import io.tidewire.replicator.mysql.sink.load.TableCreator;
import io.tidewire.replicator.mysql.sink.load.TableSwap;
import io.tidewire.replicator.mysql.sink.merge.Forms;
import io.tidewire.replicator.mysql.sink.merge.Shards;
import io.tidewire.replicator.mysql.sink.rows.BatchWriter;
import io.tidewire.replicator.mysql.sink.rows.CascadeGraph;
import io.tidewire.replicator.mysql.sink.rows.ChangeMapper;
import io.tidewire.replicator.mysql.sink.rows.JournaledWriter;
import io.tidewire.replicator.mysql.sink.rows.ParallelBatches;
import io.tidewire.replicator.mysql.sink.rows.WriterPool;
import io.tidewire.replicator.mysql.sink.state.SqlStateStore;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import io.tidewire.replicator.mysql.sink.table.TargetTables;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import io.tidewire.replicator.stop.RetryException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Applies changes to the tables of a MySQL, MariaDB or TiDB server, on the session that has the task's state store. */
final class SqlSink implements Sink, AutoCloseable {
    private static final int NO_SUCH_KEY = 1091;

    private final Session session;
    private final StateStore store;
    private final TargetTables targets;
    private final WriterPool writers;
    private final CascadeGraph cascades;
    private final ParallelBatches batches;
    private final DdlRunner runner;
    private final DdlApplier ddl;
    private final IndexBuilds indexes;
    private final TableSwap swap;
    private final Statistics statistics;
    private final Loader loader;
    private final Router router;
    private final Shards shards;
    private final BiPredicate<Ddl, Consumer<Recopy>> shardDdl;

    SqlSink(
            ChangeSource source,
            SourceServer server,
            Session session,
            SqlStateStore store,
            TaskTables tables,
            WriterPool writers,
            Supplier<Session> sessions,
            ServerUrl targetUrl) {
        this.session = session;
        this.store = store;
        this.writers = writers;
        StatementParser parser = source.parser();
        Catalog catalog = new Catalog(session);
        router = parser.router();
        shards = new Shards(server, router, session, store, tables, sessions);
        targets = new TargetTables(server.flavor(), parser, session, tables, store.mappings(), shards);
        cascades = new CascadeGraph(
                new SortKeys(server), parser.router(), tables, targets, server.flavor(), session.flavor());
        batches = new ParallelBatches(writers, targets, cascades, session.flavor());
        TargetDialect dialect =
                TargetDialect.of(server.flavor(), session, parser.router().rules());
        Translator translator = new Translator(session, dialect, new Zones(server, session), targets, tables);
        runner = new DdlRunner(session, store.lock(), dialect, parser);
        Views views = new Views(session, dialect, runner);
        Planner planner = new Planner(
                dialect,
                catalog,
                translator,
                new ImplicitIndexes(server, source, targets, tables),
                new RenamePlanner(targets, tables, catalog, session.flavor()),
                targets,
                tables);
        indexes = new IndexBuilds(session, store, tables, runner, sessions);
        ddl = new DdlApplier(session, store, tables, dialect, planner, runner, views, indexes);
        CopyDdl copyDdl = new CopyDdl(session, store.task(), runner, indexes::await);
        swap = new TableSwap(session, parser, tables, copyDdl);
        statistics = new Statistics(session, store.task(), targetUrl);
        Loader plain = new SqlLoader(
                server,
                parser.router(),
                session,
                store,
                targets,
                writers,
                new TableCreator(
                        parser,
                        session,
                        catalog,
                        store,
                        tables,
                        translator,
                        copyDdl,
                        swap,
                        views,
                        dialect,
                        new Fallbacks(parser.router(), store, tables, targets, dialect)),
                swap,
                new Adoption(server, parser, session, store, tables, translator),
                statistics);
        Forms forms = new Forms(new ScratchTable(store.task(), runner, translator));
        shardDdl = shards.ddl(forms);
        loader = router.rules().merges().isEmpty() ? plain : shards.loader(plain, forms, parser);
    }

    @Override
    public ChangeWriter writer(boolean rowByRow) {
        session.doing("applying rows");
        return new ChangeMapper(
                targets,
                new BatchWriter(session, cascades, rowByRow ? BatchWriter.Mode.ROW_BY_ROW : BatchWriter.Mode.SERIAL),
                table -> !table.lacksTransactions());
    }

    @Override
    public void expectRows(Collection<TableName> tables) {
        session.doing("applying rows");
        targets.preload(tables);
    }

    @Override
    public long transactionMemory() {
        return session.flavor().transactionMemory();
    }

    @Override
    public void rolledBack() {
        cascades.forgetSpellings();
    }

    @Override
    public boolean canRollBack(TableName table) {
        return !targets.get(table).lacksTransactions();
    }

    @Override
    public ChangeWriter journaledWriter(String place, List<TableName> written) {
        session.doing("applying rows");
        return new ChangeMapper(
                targets, new JournaledWriter(store, session, place, written), TargetTable::lacksTransactions);
    }

    @Override
    public Optional<ParallelWriter> parallelWriter() {
        return Optional.of(batches);
    }

    @Override
    public void apply(Ddl statement, Consumer<Recopy> requestCopy) {
        if (router.rules().merges().isEmpty() || shardDdl.test(statement, requestCopy)) {
            ddl.apply(statement, requestCopy);
        }
    }

    @Override
    public boolean pollBackground() {
        boolean merging = shards.poll();
        return indexes.poll() || merging;
    }

    @Override
    public void check(TableName table) {
        targets.get(table);
    }

    @Override
    public Optional<TableSchema> describe(TableName table) {
        return router.isShard(table) ? shards.describe(table) : targets.describe(table);
    }

    @Override
    public void dropForeignKeys(TableName table, Predicate<ForeignKey> test) {
        swap.dropSideTables(table);
        for (ForeignKey key :
                new Catalog(session).foreignKeys(table).stream().filter(test).toList()) {
            try {
                runner.run("ALTER TABLE " + table.quoted() + " DROP FOREIGN KEY " + Sql.name(key.name()));
            } catch (ServerError e) {
                throw e.code() == NO_SUCH_KEY
                        ? new RetryException(e.getMessage(), e)
                        : e; // An earlier attempt's job has dropped it.
            }
        }
    }

    @Override
    public Loader loader() {
        return loader;
    }

    @Override
    public void close() {
        shards.close();
        statistics.close();
        indexes.close();
        cascades.close();
        writers.close();
    }
}
