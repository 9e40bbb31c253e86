package io.tidewire.replicator.migration.verify;

import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.mysql.client.KeyOrder;
import io.tidewire.replicator.mysql.compare.Counterpart;
import io.tidewire.replicator.mysql.sink.merge.Member;
import io.tidewire.replicator.mysql.sink.merge.MergeStore;
import io.tidewire.replicator.mysql.sink.merge.MergedView;
import io.tidewire.replicator.mysql.sink.state.StateFormat;
import io.tidewire.replicator.mysql.sink.state.StoredTasks;
import io.tidewire.replicator.stop.RetryException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** What a comparison has to know of the shards that tasks from this source have merged. */
final class MergedTables {
    private final Servers servers;
    private final MergeStore store;

    MergedTables(Servers servers) {
        this.servers = servers;
        store = new MergeStore(servers.target);
    }

    /** The shards of this source that the rules select. */
    List<Member> shards() {
        Router router = servers.router;
        List<StoredTask> tasks = router.rules().merges().isEmpty() || !StateFormat.isCurrent(servers.target)
                ? List.of()
                : StoredTasks.all(servers.target);
        return tasks.stream()
                .filter(this::hasThisSource)
                .flatMap(task -> store.membersOf(task.name()).stream())
                .filter(member -> member.role() == Member.Role.SHARD
                        && router.mergedTableOf(router.onSource(member.name())).equals(Optional.of(member.merged())))
                .toList();
    }

    private boolean hasThisSource(StoredTask task) {
        return task.position()
                .or(task::copiedAt)
                .filter(at ->
                        at.server().equals(servers.source.server().flavor().identity()))
                .isPresent();
    }

    /** A shard as it is stored now. {@code name} is the source's. */
    Optional<Member> shard(TableName name) {
        return !StateFormat.isCurrent(servers.target)
                ? Optional.empty()
                : StoredTasks.all(servers.target).stream()
                        .filter(this::hasThisSource)
                        .flatMap(task -> store.member(task.name(), servers.router.onTarget(name)).stream())
                        .filter(member -> member.role() == Member.Role.SHARD
                                && servers.router.mergedTableOf(name).equals(Optional.of(member.merged())))
                        .findFirst();
    }

    /** The merged tables without an origin column. A shard's comparison cannot find the rows there that no shard has. */
    List<TableName> withoutOrigin() {
        return shards().stream()
                .map(Member::merged)
                .distinct()
                .filter(merged -> store.read(merged).layout().origin().isEmpty())
                .toList();
    }

    /** Whether all rows of a merged table should come from shards that this comparison covers. */
    boolean coversAllOf(TableName merged) {
        return Set.copyOf(shards()).containsAll(store.membersOf(merged))
                && shardsOf(merged).stream()
                        .allMatch(
                                name -> servers.router.rules().ignoredFor(name).isEmpty());
    }

    /** By the source's names. */
    List<TableName> shardsOf(TableName merged) {
        return shards().stream()
                .filter(member -> member.merged().equals(merged))
                .map(member -> servers.router.onSource(member.name()))
                .toList();
    }

    /** The name under which a merged table's rows are counted. No table of the source can have it. */
    static TableName countOf(TableName merged) {
        return new TableName(merged.database(), merged.name() + " (all shards) ");
    }

    static Optional<TableName> counted(TableName name) {
        String suffix = countOf(new TableName("", "")).name();
        return Optional.of(name)
                .filter(any -> name.name().endsWith(suffix))
                .map(any -> new TableName(
                        name.database(), name.name().substring(0, name.name().length() - suffix.length())));
    }

    /** Compares the number of a merged table's rows with that of its shards', in one pair of snapshots. */
    Verdict count(TableName merged, Alignment alignment) throws InterruptedException {
        List<Table> shards = shardsOf(merged).stream()
                .flatMap(name -> servers.table(name).stream())
                .toList();
        SessionPair pair = servers.pairs.get(0);
        try {
            Alignment.Started started = alignment.start(List.of(pair), shards);
            Set<List<String>> recent = new HashSet<>();
            for (Table shard : shards) {
                recent.addAll(started.recentKeys()
                        .apply(shard)
                        .orElseThrow(
                                () -> new RetryException(shard.name() + " has changed just as it was to be counted.")));
            }
            Function<Table, Optional<KeyOrder>> keyOf =
                    shard -> KeyOrder.ofAnyEngine(shard).filter(any -> !recent.isEmpty());
            long onSource = shards.stream()
                    .mapToLong(shard -> pair.source()
                            .read(
                                    shard.name(),
                                    session -> session.row("SELECT COUNT(*) FROM "
                                                    + shard.name().quoted()
                                                    + " WHERE "
                                                    + pair.whileAlive(keyOf.apply(shard)
                                                            .map(key -> key.notAmong(recent))
                                                            .orElse("TRUE"))
                                                    + " AND "
                                                    + servers.router
                                                            .filters()
                                                            .sqlOf(servers.router.normal(shard.name())))
                                            .number(0)))
                    .sum();
            Table first = shards.get(0);
            Counterpart rows = shard(first.name())
                    .flatMap(member -> MergedView.read(servers.target, member)
                            .map(view -> view.counterpart(member, servers.router)))
                    .orElseThrow(() -> new RetryException(merged + " is being changed."));
            long onTarget = pair.target()
                    .row("SELECT COUNT(*) FROM " + rows.from() + " WHERE "
                            + keyOf.apply(first)
                                    .map(key -> key.onTarget(
                                                    rows.table(), servers.source.server(), servers.target.flavor())
                                            .notAmong(recent))
                                    .orElse("TRUE"))
                    .number(0);
            return Verdict.of(
                    onSource == onTarget
                            ? List.of()
                            : List.of("the target has " + Math.abs(onTarget - onSource)
                                    + (onTarget > onSource ? " more" : " fewer")
                                    + " rows than all its shards together"));
        } finally {
            pair.endSnapshots();
        }
    }
}
