package io.tidewire.replicator.mysql.sink.merge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;

import io.tidewire.replicator.model.api.Loader;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.compare.Counterpart;
import io.tidewire.replicator.mysql.sink.mapping.ValueConversions;
import io.tidewire.replicator.mysql.sink.table.Arrival;
import io.tidewire.replicator.mysql.sink.table.Shard;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The sink's side of one task's shards. Only the task's thread calls it. */
public final class Shards implements Shard.Lookup, AutoCloseable {
    /** Shards that agree in this share a {@link TargetTable}. */
    private record Kind(TableName merged, String form, Arrival arrival) {}

    private record Shared(MergedTable state, MergedView view, TargetTable table) {}

    private final SourceServer source;
    private final Router router;
    private final Session session;
    private final StateStore store;
    private final TaskTables tables;
    private final MergedDdl ddl;
    private final Membership members;
    private final Map<Kind, Shared> shared = new HashMap<>();

    /** Lets go of the shards that are no longer selected, and makes the changes that an earlier run has left. */
    public Shards(
            SourceServer source,
            Router router,
            Session session,
            StateStore store,
            TaskTables tables,
            Supplier<Session> sessions) {
        this.source = source;
        this.router = router;
        this.session = session;
        this.store = store;
        this.tables = tables;
        ddl = new MergedDdl(session, store, sessions);
        members = new Membership(session, store, router, ddl, this::forget);
        members
                .shards(shard -> !router.isShard(shard.name())
                        || !members.mergedOf(shard.name()).equals(shard.merged()))
                .stream()
                .collect(groupingBy(Member::merged))
                .values()
                .forEach(left -> members.leave(left, true));
        members.shards(any -> true).stream()
                .map(Member::merged)
                .distinct()
                .filter(merged -> !isStartingAnew(merged))
                .forEach(ddl::catchUp);
    }

    /** A change that the target has refused must not keep the operator from copying the shards again. */
    private boolean isStartingAnew(TableName merged) {
        return store.tables().recopyRequests().keySet().stream()
                .anyMatch(name -> members.shard(name)
                        .filter(shard -> shard.merged().equals(merged))
                        .isPresent());
    }

    private void forget(TableName merged) {
        shared.keySet().removeIf(kind -> kind.merged().equals(merged));
        members.shards(shard -> shard.merged().equals(merged)).forEach(shard -> tables.invalidate(shard.name()));
    }

    /** The part of {@link Sink#apply} that concerns shards. It returns whether other tables have a part too. */
    public BiPredicate<Ddl, Consumer<Recopy>> ddl(Forms forms) {
        return new ShardDdl(session, store.task(), tables, members, forms)::apply;
    }

    /** A loader for shards and other tables alike. */
    public Loader loader(Loader others, Forms forms, StatementParser parser) {
        return new ShardLoader(
                others,
                source,
                parser,
                session,
                tables,
                this,
                members,
                new ShardSetup(session, store, router, tables, members, forms));
    }

    /** See {@link Sink#describe}. */
    public Optional<TableSchema> describe(TableName name) {
        return members.shard(name)
                .map(shard -> new TableSchema(members.formOf(shard).original(router.onSource(name)), List.of()));
    }

    /** See {@link Sink#pollBackground}. */
    public boolean poll() {
        return ddl.poll();
    }

    MergedView view(TableName name) {
        return shared(member(name), Arrival.PLAIN).view();
    }

    private Member member(TableName name) {
        return members.shard(name)
                .orElseThrow(() -> new TableStop(StopCode.TABLE_MISSING, name, "it has not joined its merged table."));
    }

    private Shared shared(Member shard, Arrival arrival) {
        return shared.computeIfAbsent(new Kind(shard.merged(), shard.form(), arrival), kind -> {
            // Inside a transaction, nothing can be waited for that other sessions have yet to commit.
            MergedView view = MergedView.read(session, shard)
                    .orElseThrow(() -> new RetryException("Another task is changing " + shard.merged() + "."));
            if (arrival.copying() && view.table().key().isEmpty()) {
                throw new TableStop(
                        StopCode.TABLE_DIFFERS,
                        shard.name(),
                        "its merged table has lost the key by which it was being copied.");
            }
            return new Shared(
                    members.read(shard.merged()),
                    view,
                    new TargetTable(
                            view.table(),
                            shard.merged(),
                            view.mapping(),
                            (original, held) -> ValueConversions.conversion(
                                    source.dialect(), session.flavor(), shard.merged(), original, held),
                            TargetTable.CascadeRole.NONE,
                            !source.flavor().isSameKind(session.flavor()),
                            arrival,
                            view.sharing()));
        });
    }

    @Override
    public Shard get(TableName name) {
        Member member = member(name);
        Shared common = shared(member, Arrival.of(name, tables));
        byte[] origin = member.origin(router).getBytes(UTF_8);
        boolean hasOrigin = !common.view().origin().isEmpty();
        Collisions collisions = new Collisions(source, router, members, common.state(), common.view(), member);
        return new Shard() {
            @Override
            public TargetTable table() {
                return common.table();
            }

            @Override
            public Counterpart counterpart() {
                return common.view().counterpart(member, router);
            }

            @Override
            public Row extend(Row row) {
                return hasOrigin ? row.with(origin, common.table().everyColumn()) : row;
            }

            @Override
            public StopException explain(TableStop stop, List<Row> rows) {
                return stop.stopCode() == StopCode.DUPLICATE_KEY
                                && common.table().sharesKeys()
                        ? collisions.find(rows).orElseGet(() -> collisions.elsewhere(stop))
                        : stop.at(name);
            }

            @Override
            public void requireOwn(List<Row> rows) {
                collisions.find(rows).ifPresent(stop -> {
                    throw stop;
                });
            }
        };
    }

    @Override
    public void close() {
        ddl.close();
    }
}
