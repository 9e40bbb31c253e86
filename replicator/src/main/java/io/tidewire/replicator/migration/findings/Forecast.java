package io.tidewire.replicator.migration.findings;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.rules.CollationRule;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.ChildKey;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.PrintedTable;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Estimates;
import io.tidewire.replicator.mysql.client.RowSearch;
import io.tidewire.replicator.mysql.sink.load.LinkedColumns;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.translate.CreateTranslation;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Adds to a survey the tables and views that have yet to be copied, as a first copy would create them. */
public record Forecast(
        Survey survey, StatementParser parser, TargetDialect dialect, RowSearch search, Estimates estimates) {
    /** Colliding keys can only be found by sorting them all, which a larger table's source is spared. The copy finds them. */
    private static final long MOST_ROWS_SORTED = 1_000_000;

    /**
     * Adds everything at once, since a collision in one table changes the tables that its foreign keys join.
     *
     * @param designs the definitions of the tables that a DBA has made on the target, by the source's names
     */
    public void add(List<Table> tables, Map<TableName, String> designs, List<TableName> views) {
        Map<TableName, List<TableMapping.Difference>> binary = dialect.translates() ? collisions(tables) : Map.of();
        for (Table table : tables) {
            String sql = designs.containsKey(table.name()) || !dialect.translates()
                    ? designs.getOrDefault(table.name(), table.definition())
                    : CreateTranslation.ofPrinted(
                                    dialect,
                                    parser.definition(parser.routed(table)),
                                    true,
                                    binary.getOrDefault(parser.router().normal(table.name()), List.of()))
                            .statements()
                            .get(0);
            survey.addTable(table, sql);
            for (ForeignKey key : table.foreignKeys()) {
                if (hasOrphans(table, key, PrintedTable.parse(sql, dialect.collations()))) {
                    survey.add(Orphans.finding(table.name(), key));
                }
            }
        }
        views.forEach(survey::addUncopiedView);
    }

    private Map<TableName, List<TableMapping.Difference>> collisions(List<Table> tables) {
        Router router = parser.router();
        LinkedColumns linked = new LinkedColumns(
                router,
                tables.stream()
                        .flatMap(table ->
                                table.foreignKeys().stream().map(key -> new ChildKey(router.normal(table.name()), key)))
                        .toList());
        Map<TableName, List<TableMapping.Difference>> binary = new HashMap<>();
        for (Table table : tables) {
            for (Column column : collidingColumns(table)) {
                CollationRule rule = new CollationRule(
                        column.collation(), dialect.typeMapper().binary(column.collation()));
                linked.with(new LinkedColumns.Ref(router.normal(table.name()), column.name()))
                        .forEach(ref -> binary.computeIfAbsent(ref.table(), name -> new ArrayList<>())
                                .add(TableMapping.Difference.ofColumn(
                                        TableMapping.Kind.COLLATION, ref.column(), rule.toString())));
            }
        }
        return binary;
    }

    private List<Column> collidingColumns(Table table) {
        List<Column> colliding = new ArrayList<>();
        for (Index index : table.indexes()) {
            List<Column> columns = index.columns().stream()
                    .flatMap(name -> table.column(name).stream())
                    .toList();
            Function<Column, Optional<String>> converted = column -> column.family() != Family.TEXT
                    ? Optional.empty()
                    : under(dialect.typeMapper().collation(column.collation()), column, Sql.name(column.name()));
            List<Column> changed = columns.stream()
                    .filter(column -> converted.apply(column).isPresent())
                    .toList();
            if (index.unique()
                    && !changed.isEmpty()
                    && columns.size() == index.columns().size()
                    && estimates.rows(table.name()) <= MOST_ROWS_SORTED
                    && search.findsAny(
                            table,
                            columns.stream()
                                            .map(column -> Sql.name(column.name()) + " IS NOT NULL")
                                            .collect(joining(" AND "))
                                    + " GROUP BY "
                                    + columns.stream()
                                            .map(column ->
                                                    converted.apply(column).orElse(Sql.name(column.name())))
                                            .collect(joining(", "))
                                    + " HAVING COUNT(*) > 1")) {
                colliding.addAll(changed);
            }
        }
        return colliding;
    }

    /** The source's expression for a column under a collation of the target. Empty if that is its own, or unknown to the source. */
    private Optional<String> under(String held, Column column, String sql) {
        Collations known = parser.dialect().collations();
        return Optional.of(known.equivalent(held))
                .filter(name -> known.has(name) && !name.equals(column.collation()))
                .map(dialect.source()::collationName)
                .map(name -> "CONVERT(" + sql + " USING " + Collations.charsetOf(name) + ") COLLATE " + name);
    }

    private boolean hasOrphans(Table table, ForeignKey key, PrintedTable target) {
        String child = table.name().quoted() + ".";
        List<String> apart = new ArrayList<>();
        for (int i = 0; i < key.columns().size(); i++) {
            Column column = table.column(key.columns().get(i)).orElseThrow();
            String held = target.column(column.name())
                    .map(PrintedTable.Field::collation)
                    .orElse("");
            String parent = "tidewire_parent." + Sql.name(key.parentColumns().get(i));
            under(held, column, child + Sql.name(column.name()))
                    .filter(any -> column.family() == Family.TEXT)
                    .ifPresent(mine -> apart.add(
                            mine + " <> " + under(held, column, parent).orElseThrow()));
        }
        return !apart.isEmpty()
                && parser.router().selection().has(parser.router().normal(key.parent()))
                && search.find(
                                table,
                                "EXISTS (SELECT 1 FROM " + key.parent().quoted() + " tidewire_parent WHERE "
                                        + Orphans.each(
                                                key,
                                                " AND ",
                                                (mine, theirs) -> "tidewire_parent." + theirs + " = " + child + mine)
                                        + " AND (" + String.join(" OR ", apart) + "))",
                                () -> false)
                        .isPresent();
    }
}
