package io.tidewire.replicator.migration.check;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.ReadSession;
import io.tidewire.replicator.mysql.client.RowSearch;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.mysql.sink.load.NameConflicts;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.merge.MergeStore;
import io.tidewire.replicator.mysql.sink.merge.layout.ColumnIds;
import io.tidewire.replicator.mysql.sink.merge.layout.Form;
import io.tidewire.replicator.mysql.sink.merge.layout.Layout;
import io.tidewire.replicator.mysql.sink.merge.layout.LayoutJoin;
import io.tidewire.replicator.mysql.sink.state.StateFormat;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Finds the shards that cannot share a table: by their definitions, and without an origin column by their keys. */
record ShardChecks(MysqlSource source, ReadSession from, Session to, CheckReport findings) {
    /** How many values of one key are held in memory, for all shards together. */
    private static final int MOST_KEYS = 400_000;

    private static final int KEYS_A_QUERY = 500;

    /**
     * Checks the shards among some tables.
     *
     * @param isNew whether the task has yet to write to the target, so that a key which is there is another task's
     */
    void run(List<Table> tables, boolean readsKeys, boolean isNew) {
        Router router = source.router();
        tables.stream()
                .filter(table -> router.mergedTableOf(table.name()).isPresent())
                .collect(groupingBy(table -> router.mergedTableOf(table.name()).orElseThrow(), TreeMap::new, toList()))
                .forEach((merged, shards) -> findings.passes(() -> {
                    boolean inUse = StateFormat.isCurrent(to)
                            && new MergeStore(to).read(merged).shardCount() > 0;
                    if (!inUse && isNew) {
                        new NameConflicts(to, name -> false, name -> Optional.empty()).foreignEntry(merged, Set.of());
                    }
                    if (isNew) {
                        requireReconcilable(merged, shards);
                    }
                    if (readsKeys && router.rules().merges().originColumn().isEmpty()) {
                        shards.get(0).indexes().stream()
                                .filter(index ->
                                        index.unique() && !index.columns().contains(""))
                                .forEach(index -> requireDistinct(merged, shards, index, inUse && isNew));
                    }
                }));
    }

    private void requireReconcilable(TableName merged, List<Table> shards) {
        Layout empty = Layout.empty(source.router().rules().merges().originColumn());
        Map<Form, TableName> forms = new LinkedHashMap<>();
        shards.forEach(shard -> forms.putIfAbsent(
                ColumnIds.assign(
                        Form.of(
                                shard,
                                TableMapping.NONE,
                                source.parser().dialect().collations()),
                        forms.keySet(),
                        empty,
                        List.of()),
                shard.name()));
        try {
            Layout layout = LayoutJoin.of(empty, List.copyOf(forms.keySet()));
            if (empty.origin().isEmpty() && !forms.keySet().stream().allMatch(layout::enforcesKeyOf)) {
                throw new StopException(
                        StopCode.ORIGIN_NEEDED,
                        "The shards of " + merged + " have no key in common, so they need --origin-column.");
            }
        } catch (LayoutJoin.Conflict conflict) {
            throw new StopException(
                    StopCode.SHARDS_DIFFER,
                    "The task would stop, since "
                            + conflict.describe(merged, form -> forms.get(form) + " is " + form.show()),
                    conflict);
        }
    }

    /** Counters of their own make shards collide from their first keys on, so those are the ones to read if not all fit. */
    private void requireDistinct(TableName merged, List<Table> shards, Index index, boolean asksTarget) {
        int limit = Math.max(1, MOST_KEYS / shards.size());
        Map<String, TableName> owners = new HashMap<>();
        boolean complete = true;
        for (Table shard : shards) {
            List<Column> key = index.columns().stream()
                    .flatMap(name -> shard.column(name).stream())
                    .toList();
            boolean isUnique = shard.indexes().stream()
                    .anyMatch(own -> own.unique() && own.columns().equals(index.columns()));
            List<ResultRow> rows = isUnique ? firstKeys(shard, key, limit) : List.of();
            complete &= rows.size() < limit;
            for (ResultRow row : rows) {
                TableName other = owners.putIfAbsent(
                        IntStream.range(0, key.size())
                                .mapToObj(i -> comparable(key.get(i), row.bytes(i)))
                                .collect(joining(",")),
                        shard.name());
                if (other != null && !other.equals(shard.name())) {
                    throw collision(other + " and " + shard.name() + " both have the key " + show(key, row), merged);
                }
            }
            for (int start = 0; asksTarget && start < rows.size(); start += KEYS_A_QUERY) {
                findOnTarget(merged, key, rows.subList(start, Math.min(rows.size(), start + KEYS_A_QUERY)))
                        .ifPresent(row -> {
                            throw collision(
                                    shard.name() + " has the key " + show(key, row) + ", and so has a shard of task "
                                            + String.join(
                                                    " or ",
                                                    new MergeStore(to)
                                                            .read(merged)
                                                            .tasks()),
                                    merged);
                        });
            }
        }
        if (!complete) {
            findings.warn("Only the first " + limit + " values of " + index.name() + " in each shard of " + merged
                    + " were searched for a collision. The copy stops at any other.");
        }
    }

    private List<ResultRow> firstKeys(Table shard, List<Column> key, int limit) {
        String query = "SELECT " + key.stream().map(Column::exactly).collect(joining(", ")) + " FROM "
                + shard.name().quoted() + " WHERE "
                + key.stream()
                        .map(column -> Sql.name(column.name()) + " IS NOT NULL AND ")
                        .collect(joining())
                + source.router().filters().sqlOf(source.router().normal(shard.name())) + " ORDER BY "
                + key.stream().map(column -> Sql.name(column.name())).collect(joining(", ")) + " LIMIT " + limit;
        try {
            return from.read(
                    shard.name(),
                    session -> session.query(session.flavor().withTimeLimit(query, RowSearch.LONGEST_QUERY)));
        } catch (ServerError e) {
            if (!e.ranOutOfTime()) {
                throw e;
            }
            findings.warn("The search of " + shard.name()
                    + " for keys that collide ran out of time. The copy stops at any such key.");
            return List.of();
        }
    }

    /** It takes in the letter case of ASCII, and leaves the rest of a collation to the copy. */
    private static String comparable(Column column, byte[] value) {
        boolean folds = Collations.ignoresCase(column.collation())
                && Collations.isPlain(column.collation())
                && Collations.isPrintableAscii(value);
        return HexFormat.of()
                .formatHex(
                        folds
                                ? new String(value, US_ASCII)
                                        .toLowerCase(Locale.ROOT)
                                        .getBytes(US_ASCII)
                                : value);
    }

    private Optional<ResultRow> findOnTarget(TableName merged, List<Column> key, List<ResultRow> rows) {
        String condition = rows.stream()
                .map(row -> IntStream.range(0, key.size())
                        .mapToObj(i -> Sql.name(key.get(i).name()) + " = " + literal(key.get(i), row.bytes(i)))
                        .collect(joining(" AND ")))
                .collect(joining(" OR "));
        return to.first("SELECT " + key.stream().map(Column::exactly).collect(joining(", ")) + " FROM "
                + merged.quoted() + " WHERE " + condition + " LIMIT 1");
    }

    private String literal(Column column, byte[] value) {
        return column.family() != Family.TEXT
                ? column.literal(value)
                : Sql.text(new String(
                        source.parser()
                                .dialect()
                                .toUtf8(column.charset())
                                .apply(value)
                                .orElse(value),
                        UTF_8));
    }

    private static String show(List<Column> key, ResultRow row) {
        return IntStream.range(0, key.size())
                .mapToObj(i -> key.get(i).show(row.bytes(i)))
                .collect(joining(", ", "(", ")"));
    }

    private static StopException collision(String what, TableName merged) {
        return new StopException(
                StopCode.SHARD_COLLISION, what + ", so " + merged + " cannot hold both rows. Add --origin-column.");
    }
}
