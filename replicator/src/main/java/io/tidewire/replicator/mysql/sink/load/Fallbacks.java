package io.tidewire.replicator.mysql.sink.load;

import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.rules.CollationRule;
import io.tidewire.replicator.model.rules.Misfit;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.ChildKey;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.state.SqlStateStore;
import io.tidewire.replicator.mysql.sink.table.TargetTables;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/**
 * Remembers what a table's definition has to give up for the target to hold the source's rows. A table first gets the definition
 * that behaves most like the source's, and a weaker one only once its real rows have shown the need.
 */
public record Fallbacks(
        Router router, SqlStateStore store, TaskTables tables, TargetTables targets, TargetDialect dialect) {
    /** See {@link Loader#weaken}. */
    Optional<Recopy> weaken(TableName name, Misfit misfit) {
        if (!dialect.translates()) {
            return Optional.empty();
        }
        Map<TableName, List<TableMapping.Difference>> marks = new TreeMap<>();
        BiConsumer<TableName, TableMapping.Difference> add = (table, mark) ->
                marks.computeIfAbsent(table, key -> new ArrayList<>()).add(mark);
        String names = String.join(", ", misfit.names());
        String reason = switch (misfit.kind()) {
            case COLLISION -> {
                LinkedColumns linked =
                        new LinkedColumns(router, tables.foreignKeys().all());
                for (String column : misfit.names()) {
                    String collation = targets.get(name)
                            .original()
                            .column(column)
                            .orElseThrow()
                            .collation();
                    String rule =
                            new CollationRule(collation, dialect.typeMapper().binary(collation)).toString();
                    linked.with(new LinkedColumns.Ref(name, column)).stream()
                            .filter(ref -> tables.owns(ref.table()))
                            .forEach(ref -> add.accept(
                                    ref.table(),
                                    TableMapping.Difference.ofColumn(TableMapping.Kind.COLLATION, ref.column(), rule)));
                }
                yield "two keys of " + name + " are equal on the target, so " + names + " gets a binary collation";
            }
            case COMPUTED -> {
                misfit.names()
                        .forEach(column -> add.accept(
                                name, TableMapping.Difference.ofColumn(TableMapping.Kind.PLAIN_COLUMN, column, "")));
                yield "the target does not compute " + names + " as the source does, and will hold the source's values";
            }
            case INDEX -> {
                misfit.names()
                        .forEach(index -> add.accept(
                                name, TableMapping.Difference.of(TableMapping.Kind.UNUSABLE_INDEX, index, List.of())));
                yield "the target cannot put one of its rows into the index " + names + ", which will be left out";
            }
            case CHECK -> {
                add.accept(name, TableMapping.Difference.of(TableMapping.Kind.UNUSABLE_CHECKS, "", List.of()));
                yield "a check refuses one of its rows on the target, so its checks will be left out";
            }
        };
        store.transact(() -> marks.forEach((table, more) -> store.mappings()
                .put(
                        table,
                        store.mappings()
                                .get(table)
                                .without(mark -> isOverruled(mark, more))
                                .with(more))));
        return Optional.of(new Recopy(List.copyOf(marks.keySet()), reason)).filter(any -> !marks.isEmpty());
    }

    /** A DBA's column or index gives way too, or the next copy would fail at the same row. */
    private static boolean isOverruled(TableMapping.Difference mark, List<TableMapping.Difference> learned) {
        return learned.stream()
                .filter(other -> other.name().equalsIgnoreCase(mark.name()))
                .anyMatch(other -> mark.kind()
                        == (other.kind().namesColumn() ? TableMapping.Kind.OWN_COLUMN : TableMapping.Kind.OWN_INDEX));
    }

    /** See {@link Loader#forgetFallbacks}. */
    void forget(TableName name) {
        TableMapping mapping = store.mappings().get(name);
        if (mapping.marks().stream().anyMatch(mark -> mark.kind().isLearned())) {
            store.mappings().put(name, mapping.without(mark -> mark.kind().isLearned()));
        }
    }

    /**
     * The differences that each of some new tables starts from: what its rows have shown, and the collations of the columns that its
     * foreign keys join it to. {@code created} has the target's names.
     */
    Map<TableName, List<TableMapping.Difference>> of(List<Table> created) {
        Map<TableName, Table> byName = new LinkedHashMap<>();
        created.forEach(table -> byName.put(router.normal(table.name()), table));
        List<ChildKey> keys = new ArrayList<>(tables.foreignKeys().all());
        keys.removeIf(link -> byName.containsKey(link.child()));
        byName.forEach((name, table) -> {
            if (table.definition().contains(" REFERENCES ")) {
                table.foreignKeys().forEach(key -> keys.add(new ChildKey(name, key)));
            }
        });
        LinkedColumns linked = new LinkedColumns(router, keys);
        Map<TableName, List<TableMapping.Difference>> found = new HashMap<>();
        byName.forEach((name, table) -> {
            List<TableMapping.Difference> joined = new ArrayList<>();
            for (Column column : table.columns()) {
                linked.with(new LinkedColumns.Ref(name, column.name())).stream()
                        .skip(1)
                        .filter(other -> !column.collation().isEmpty())
                        .flatMap(other ->
                                settledCollation(other, byName.containsKey(other.table()), column.collation()).stream())
                        .findFirst()
                        .filter(held -> !held.equals(dialect.typeMapper().collation(column.collation())))
                        .ifPresent(held -> joined.add(TableMapping.Difference.ofColumn(
                                TableMapping.Kind.COLLATION,
                                column.name(),
                                new CollationRule(column.collation(), held).toString())));
            }
            found.put(
                    name,
                    store.mappings()
                            .get(name)
                            .without(mark -> !mark.kind().isLearned())
                            .with(joined)
                            .marks());
        });
        return found;
    }

    /** The collation that a column has on the target or, if its table is about to be created, has to get. */
    private Optional<String> settledCollation(LinkedColumns.Ref ref, boolean isNew, String original) {
        TableMapping mapping = store.mappings().get(ref.table());
        if (isNew || tables.isPending(ref.table())) {
            return mapping.marks(TableMapping.Kind.COLLATION).stream()
                    .filter(mark -> mark.name().equalsIgnoreCase(ref.column()))
                    .map(mark -> CollationRule.parse(mark.value()).to())
                    .findFirst();
        }
        return mapping.original(ref.column())
                .filter(column -> column.collation().equals(original))
                .flatMap(any -> targets.get(ref.table()).definition().column(ref.column()))
                .map(Column::collation);
    }
}
