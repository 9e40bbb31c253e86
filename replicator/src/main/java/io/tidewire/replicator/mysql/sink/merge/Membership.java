package io.tidewire.replicator.mysql.sink.merge;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.merge.layout.ColumnIds;
import io.tidewire.replicator.mysql.sink.merge.layout.Form;
import io.tidewire.replicator.mysql.sink.merge.layout.LayoutJoin;
import io.tidewire.replicator.mysql.sink.merge.layout.ShardValues;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One task's shards, and their joining, changing and leaving. Only the task's thread calls it, outside any transaction. */
final class Membership {
    private static final int ROWS_A_DELETE = 10_000;

    private final Session session;
    private final StateStore store;
    private final MergeStore stored;
    private final Router router;
    private final MergedDdl ddl;
    private final Map<TableName, Member> members = new ConcurrentHashMap<>();
    private final Consumer<TableName> redefined;

    /** {@code redefined} learns of each merged table whose definition may have changed. */
    Membership(Session session, StateStore store, Router router, MergedDdl ddl, Consumer<TableName> redefined) {
        this.session = session;
        this.store = store;
        this.router = router;
        this.ddl = ddl;
        this.redefined = redefined;
        stored = new MergeStore(session);
        stored.membersOf(store.task()).forEach(member -> members.put(member.name(), member));
    }

    static StopException needsOrigin(TableName shard, TableName merged, String reason) {
        return new StopException(
                StopCode.ORIGIN_NEEDED,
                "the rows of " + shard + " have to leave " + merged + ", as " + reason
                        + ". Without --origin-column, they cannot be told from the other shards' rows. "
                        + MergedTable.howToStartAnew(merged));
    }

    TableName mergedOf(TableName shard) {
        return router.mergedTableOf(router.onSource(shard)).orElseThrow();
    }

    Optional<Member> find(TableName name) {
        return Optional.ofNullable(members.get(name));
    }

    Optional<Member> shard(TableName name) {
        return find(name).filter(member -> member.role() == Member.Role.SHARD);
    }

    /** Any thread may call it. */
    List<Member> shards(Predicate<Member> test) {
        return members.values().stream()
                .filter(member -> member.role() == Member.Role.SHARD && test.test(member))
                .sorted(Comparator.comparing(Member::name))
                .toList();
    }

    MergedTable read(TableName merged) {
        return stored.read(merged);
    }

    Form formOf(Member shard) {
        return read(shard.merged()).form(shard.form());
    }

    void put(List<Member> changed) {
        store.transact(() -> stored.put(changed));
        changed.forEach(member -> members.put(member.name(), member));
    }

    void forget(Member member) {
        store.transact(() -> stored.remove(member));
        members.remove(member.name());
    }

    /** Whether the rows of a shard can be taken out of the merged table, or it has none there. */
    boolean canRemoveRows(Member shard) {
        return !shard.history().filled()
                || !read(shard.merged()).layout().origin().isEmpty();
    }

    /** Deletes in small transactions, and so can be repeated after a crash. */
    void removeRows(Member shard, String reason) {
        if (!canRemoveRows(shard)) {
            throw needsOrigin(router.onSource(shard.name()), shard.merged(), reason);
        }
        String delete = "DELETE FROM " + shard.merged().quoted() + " WHERE "
                + Sql.name(read(shard.merged()).layout().origin()) + " = ? LIMIT " + ROWS_A_DELETE;
        for (AtomicLong deleted = new AtomicLong(shard.history().filled() ? 1 : 0); deleted.get() > 0; ) {
            session.doing("removing the rows of " + shard.name() + " from " + shard.merged());
            store.transact(() -> deleted.set(session.execute(delete, shard.origin(router))));
        }
    }

    /** Takes shards of one merged table out of its layout's reckoning. Those with {@code keepsRows} stay on record. */
    void leave(List<Member> shards, boolean keepsRows) {
        if (shards.isEmpty()) {
            return;
        }
        TableName merged = shards.get(0).merged();
        List<Member> left = shards.stream()
                .filter(shard -> keepsRows && shard.history().filled())
                .map(shard -> shard.as(Member.Role.LEFT))
                .toList();
        commit(merged, table -> {
            shards.forEach(stored::remove);
            stored.put(left);
            return without(table, shards);
        });
        shards.forEach(shard -> members.remove(shard.name()));
        left.forEach(shard -> members.put(shard.name(), shard));
        ddl.catchUp(merged);
    }

    private MergedTable without(MergedTable table, List<Member> shards) {
        MergedTable rest = table;
        for (Map.Entry<String, Long> alike : shards.stream()
                .filter(shard -> shard.role() == Member.Role.SHARD)
                .collect(groupingBy(Member::form, Collectors.counting()))
                .entrySet()) {
            rest = rest.counting(
                    store.task(),
                    table.form(alike.getKey()),
                    0,
                    -alike.getValue().intValue());
        }
        return rest;
    }

    /**
     * Makes shards members of their merged table, in place of what was stored under their names.
     * @param gone shards that leave at the same time, and whose rows are removed
     * @param start turns the table's state, without those shards, into the state to go on from
     */
    void join(
            TableName merged,
            Map<TableName, Form> forms,
            List<Member> gone,
            boolean filled,
            UnaryOperator<MergedTable> start) {
        List<Member> joined = new ArrayList<>();
        commit(merged, old -> {
            gone.forEach(stored::remove);
            MergedTable table = start.apply(without(
                    old,
                    Stream.concat(gone.stream(), forms.keySet().stream().flatMap(name -> find(name).stream()))
                            .filter(member -> member.merged().equals(merged)
                                    && old.forms().containsKey(member.form()))
                            .toList()));
            for (Map.Entry<Form, List<TableName>> alike : forms.keySet().stream()
                    .collect(groupingBy(forms::get, LinkedHashMap::new, toList()))
                    .entrySet()) {
                Form form = ColumnIds.assign(alike.getKey(), table.formsInUse(), table.layout(), List.of());
                String digest = form.digest();
                table = table.counting(
                        store.task(),
                        form,
                        find(alike.getValue().get(0))
                                .map(was -> old.versionOf(was.form()) + 1)
                                .orElse(0),
                        alike.getValue().size());
                alike.getValue()
                        .forEach(name -> joined.add(new Member(
                                store.task(),
                                name,
                                merged,
                                Member.Role.SHARD,
                                digest,
                                new Member.History(filled, List.of(), null, null))));
            }
            stored.put(joined);
            return table;
        });
        gone.forEach(member -> members.remove(member.name()));
        joined.forEach(member -> members.put(member.name(), member));
        ddl.catchUp(merged);
    }

    /**
     * Gives a shard another form. Returns the reason instead if its rows would then be wrong.
     *
     * @param carried see {@link ColumnIds#assign}
     * @param alongside more work for the same transaction
     */
    Optional<String> change(Member shard, Form carried, Ddl.Id by, boolean strict, Runnable alongside) {
        AtomicReference<Optional<String>> doubt = new AtomicReference<>(Optional.empty());
        AtomicReference<Member> changed = new AtomicReference<>(shard);
        commit(shard.merged(), table -> {
            Form before = table.form(shard.form());
            MergedTable rest = table.counting(store.task(), before, 0, -1);
            List<String> retired = shard.history().retired();
            Form form = ColumnIds.assign(
                    carried,
                    rest.formsInUse(),
                    table.layout(),
                    Stream.concat(retired.stream(), before.ids().stream()).toList());
            MergedTable next =
                    rest.counting(store.task(), form, table.versionOf(shard.form()) + (form.equals(before) ? 0 : 1), 1);
            // Shards that cannot be reconciled stop the task, whatever a copy could do for the rows.
            join(
                    shard.merged(),
                    next,
                    List.of(new Member(
                            shard.task(), shard.name(), shard.merged(), shard.role(), form.digest(), shard.history())));
            doubt.set(ShardValues.doubt(before, carried, form, table.layout(), retired, strict));
            if (requireNonNull(doubt.get()).isPresent()) {
                return table;
            }
            changed.set(new Member(
                    shard.task(),
                    shard.name(),
                    shard.merged(),
                    shard.role(),
                    form.digest(),
                    new Member.History(
                            shard.history().filled(),
                            Stream.concat(
                                            retired.stream(),
                                            before.ids().stream()
                                                    .filter(id -> !form.ids().contains(id)))
                                    .toList(),
                            by,
                            null)));
            stored.put(List.of(changed.get()));
            alongside.run();
            return next;
        });
        members.put(shard.name(), changed.get());
        ddl.catchUp(shard.merged());
        return requireNonNull(doubt.get());
    }

    private void commit(TableName merged, UnaryOperator<MergedTable> change) {
        AtomicBoolean differs = new AtomicBoolean();
        session.doing("recording the shards of " + merged);
        store.transact(() -> stored.update(merged, table -> {
            MergedTable next = join(merged, change.apply(table), List.of());
            differs.set(next.holdsRows());
            return next;
        }));
        if (differs.get()) {
            redefined.accept(merged);
        }
    }

    /** {@code unstored} are shards whose new forms are not on record yet. */
    private MergedTable join(TableName merged, MergedTable table, List<Member> unstored) {
        Function<Form, String> show = form -> Stream.concat(
                                unstored.stream(),
                                stored.membersOf(merged).stream()
                                        .filter(old -> unstored.stream()
                                                .noneMatch(now -> now.task().equals(old.task())
                                                        && now.name().equals(old.name()))))
                        .filter(member -> member.role() == Member.Role.SHARD
                                && member.form().equals(form.digest()))
                        .findFirst()
                        .map(member -> member.task().equals(store.task())
                                ? router.onSource(member.name()).toString()
                                : member.name() + " of task " + member.task())
                        .orElse("a shard")
                + " is " + form.show();
        try {
            MergedTable joined = table.joined(merged);
            joined.formsInUse().stream()
                    .filter(form -> !table.designed()
                            && joined.layout().origin().isEmpty()
                            && !joined.layout().enforcesKeyOf(form))
                    .findFirst()
                    .ifPresent(form -> {
                        throw new StopException(
                                StopCode.ORIGIN_NEEDED,
                                "the shards of " + merged + " have no key in common, so they need --origin-column: "
                                        + show.apply(form) + ".");
                    });
            return joined;
        } catch (LayoutJoin.Conflict conflict) {
            throw new StopException(
                    StopCode.SHARDS_DIFFER,
                    conflict.describe(merged, show) + " " + MergedTable.howToStartAnew(merged),
                    conflict);
        }
    }
}
