package io.tidewire.replicator.mysql.sink.merge;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.PrintedTable;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.schema.Widening;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.compare.Counterpart;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.merge.layout.Form;
import io.tidewire.replicator.mysql.sink.merge.layout.Layout;
import io.tidewire.replicator.mysql.sink.table.Sharing;
import io.tidewire.replicator.stop.StopCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A merged table as the shards of one form see it: their columns in their order, under the merged table's names and types, and
 * then the origin column. Immutable.
 */
public record MergedView(Form form, Table table, String origin, Sharing sharing) {
    /**
     * Reads the table as it is now. Empty while changes that rows wait for are due.
     *
     * @throws TableStop if the table cannot hold the shard's rows
     */
    public static Optional<MergedView> read(Session target, Member shard) {
        MergeStore store = new MergeStore(target);
        MergedTable state = store.read(shard.merged());
        Catalog catalog = new Catalog(target);
        Optional<Table> stored = catalog.entry(shard.merged()).map(catalog::table);
        if (state.holdsRows() || !store.read(shard.merged()).layout().equals(state.layout())) {
            return Optional.empty();
        }
        if (stored.isEmpty() || !state.forms().containsKey(shard.form())) {
            throw new TableStop(
                    StopCode.TABLE_MISSING,
                    shard.name(),
                    "the target has lost its merged table " + shard.merged() + ".");
        }
        if (!catalog.triggers(shard.merged()).isEmpty()) {
            throw new TableStop(
                    StopCode.TARGET_TRIGGER,
                    shard.name(),
                    "its merged table " + shard.merged() + " has triggers, which would fire for replicated rows.");
        }
        return Optional.of(
                of(shard.name(), state.form(shard.form()), state.layout(), stored.get(), catalog.collations()));
    }

    static MergedView of(TableName shard, Form form, Layout layout, Table stored, Collations collations) {
        List<String> names = Stream.concat(
                        form.ids().stream()
                                .map(id -> layout.slot(id).orElseThrow().name()),
                        Stream.of(layout.origin()).filter(name -> !name.isEmpty()))
                .toList();
        List<Column> columns = new ArrayList<>();
        for (String name : names) {
            Optional<Column> own = Optional.of(columns.size())
                    .filter(i -> i < form.ids().size())
                    .map(form.table().columns()::get);
            columns.add(stored.column(name)
                    .filter(held -> own.map(column -> holds(held, column)).orElse(held.family() == Family.TEXT))
                    .orElseThrow(() -> new TableStop(
                            StopCode.TABLE_DIFFERS,
                            shard,
                            "its merged table " + stored.name() + " has no column " + name
                                    + own.map(column -> " that holds " + column.declared()
                                                    + (column.nullable() ? " and NULL" : ""))
                                            .orElse("")
                                    + ".")));
        }
        PrintedTable printed = PrintedTable.parse(stored.definition(), collations);
        Predicate<String> isOwn = column -> names.stream().anyMatch(column::equalsIgnoreCase);
        // A column that these shards lack counts as an expression, about which a writer assumes nothing.
        Table table = new Table(
                stored.entry(),
                columns,
                stored.indexes().stream()
                        .map(index -> new Index(
                                index.name(),
                                index.unique(),
                                index.columns().stream()
                                        .map(column -> isOwn.test(column) ? column : "")
                                        .toList(),
                                index.prefixes(),
                                index.method()))
                        .toList(),
                new PrintedTable(
                                printed.head(),
                                names.stream()
                                        .map(name -> printed.column(name).orElseThrow())
                                        .toList(),
                                printed.keys(),
                                printed.options(),
                                "")
                        .sql());
        List<Column> unfilled = stored.columns().stream()
                .filter(column -> !isOwn.test(column.name())
                        && !column.nullable()
                        && !column.generated()
                        && !printed.column(column.name())
                                .filter(field ->
                                        field.has("DEFAULT") || field.has("AUTO_INCREMENT") || field.isAutoRandom())
                                .isPresent())
                .toList();
        boolean sharesKeys =
                table.key().stream().noneMatch(column -> column == form.ids().size())
                        && !table.key().isEmpty();
        return new MergedView(
                form,
                table,
                layout.origin(),
                new Sharing(
                        sharesKeys,
                        unfilled.stream()
                                .map(column -> "," + Sql.name(column.name()))
                                .collect(joining()),
                        unfilled.stream()
                                .map(column -> "," + emptyValue(column))
                                .collect(joining())));
    }

    private static boolean holds(Column held, Column own) {
        return Widening.holds(held, own) && (held.nullable() || !own.nullable()) && held.generated() == own.generated();
    }

    /** What an ALTER gives the rows for a NOT NULL column without a default. */
    private static String emptyValue(Column column) {
        return switch (column.family()) {
            case TEXT, BINARY, OPAQUE -> "''";
            case TEMPORAL -> column.type().equals("time") ? "'00:00:00'" : "'0000-00-00'";
            case JSON -> "'null'";
            case ENUM -> "1";
            default -> "0";
        };
    }

    /** The source's columns by the merged table's names for them. */
    TableMapping mapping() {
        Map<String, TableMapping.Original> columns = new TreeMap<>();
        List<Column> originals = form.mapping().over(form.table()).columns();
        for (int i = 0; i < originals.size(); i++) {
            Column held = table.columns().get(i);
            Column original = originals.get(i);
            columns.put(
                    held.name().toLowerCase(Locale.ROOT),
                    new TableMapping.Original(
                            original.type(), original.octets(), original.collation(), held.collation(), original));
        }
        return new TableMapping("", columns, List.of());
    }

    /** The source's table, in which only those keys are unique that the merged table enforces. See {@link TableMapping#asHeld}. */
    public Table asHeld(Table source) {
        Table held = form.mapping().asHeld(source);
        Set<Set<Integer>> enforced = table.indexes().stream()
                .filter(Index::unique)
                .map(index -> index.columns().stream()
                        .filter(column -> origin.isEmpty() || !column.equalsIgnoreCase(origin))
                        .map(table::indexOf)
                        .collect(toSet()))
                .collect(toSet());
        return new Table(
                held.entry(),
                held.columns(),
                held.indexes().stream()
                        .map(index -> new Index(
                                index.name(),
                                index.unique()
                                        && enforced.contains(index.columns().stream()
                                                .map(held::indexOf)
                                                .collect(toSet())),
                                index.columns(),
                                index.prefixes(),
                                index.method()))
                        .toList(),
                held.definition());
    }

    /** The condition that a row comes from this shard. Call it only if there is an origin column. */
    String rowsOf(Member shard, Router router) {
        return Sql.name(origin) + " = " + Sql.text(shard.origin(router));
    }

    /** A shard's rows under its own column names, with as many decimals as it has itself. */
    public Counterpart counterpart(Member shard, Router router) {
        List<Column> columns = new ArrayList<>();
        StringJoiner list =
                new StringJoiner(", ", "(SELECT ", " FROM " + table.name().quoted());
        for (Column own : form.table().columns()) {
            Column held = table.columns().get(columns.size());
            String name = Sql.name(held.name());
            columns.add(held.named(own.name()));
            list.add((held.scale() == own.scale()
                            ? name
                            : "CAST(" + name + " AS "
                                    + (held.family() == Family.DECIMAL
                                            ? "DECIMAL(65, "
                                            : held.type().equals("time") ? "TIME(" : "DATETIME(")
                                    + own.scale() + "))")
                    + " AS " + Sql.name(own.name()));
        }
        return new Counterpart(
                new Table(table.entry(), columns, List.of(), ""),
                list + (origin.isEmpty() ? "" : " WHERE " + rowsOf(shard, router)) + ") shard",
                origin.isEmpty());
    }
}
