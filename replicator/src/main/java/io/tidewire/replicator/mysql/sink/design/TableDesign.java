package io.tidewire.replicator.mysql.sink.design;

import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.ColumnType;
import io.tidewire.replicator.model.schema.Expression;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.PrintedTable;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import io.tidewire.replicator.stop.StopCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A table that a DBA has made on the target, with its own choice of types, keys, sharding and partitions. What it has apart from
 * Tidewire's own definition is recorded in its mapping, so that a second copy can carry those parts over.
 */
public final class TableDesign {
    private final TargetDialect dialect;
    private final Table source;
    private final PrintedTable standard;
    private final TableMapping standardMapping;

    /**
     * Sets what a design is compared with.
     *
     * @param source the source's table, under the target's names
     * @param standardSql the CREATE TABLE that Tidewire would use, with its mapping
     */
    public TableDesign(TargetDialect dialect, Table source, String standardSql, TableMapping standardMapping) {
        this.dialect = dialect;
        this.source = source;
        this.standardMapping = standardMapping;
        standard = PrintedTable.parse(standardSql, dialect.collations());
    }

    /**
     * The mapping of a table that the target has.
     *
     * @throws TableStop with every reason why that table cannot hold the source's rows
     */
    public TableMapping mappingOf(Table target) {
        PrintedTable own = PrintedTable.parse(target.definition(), dialect.collations());
        List<String> problems = problems(target, own);
        if (!problems.isEmpty()) {
            throw new TableStop(
                    StopCode.TABLE_DIFFERS,
                    source.name(),
                    "the table that was made for it on the target cannot take its rows: " + String.join("; ", problems)
                            + ". Change that table, or drop it and let Tidewire create one.");
        }
        List<TableMapping.Difference> marks = new ArrayList<>(standardMapping.marks());
        marks.removeIf(mark -> mark.kind() == TableMapping.Kind.IMPLICIT_INDEX);
        Map<String, TableMapping.Original> originals = new TreeMap<>(standardMapping.columns());
        for (int i = 0; i < source.columns().size(); i++) {
            Column column = source.columns().get(i);
            PrintedTable.Field field = own.columns().get(i);
            if (!isAlike(
                    standard.columns().get(i), field, target.columns().get(i).nullable() == column.nullable())) {
                originals.put(
                        column.name().toLowerCase(Locale.ROOT),
                        new TableMapping.Original(
                                column.type(),
                                column.octets(),
                                column.collation(),
                                field.collation(),
                                field.expression().isEmpty() && column.generated() ? column.plain() : column));
                markColumn(standard.columns().get(i), field, marks);
            }
        }
        markKeys(target, own, marks);
        if (!standard.partitions().equals(own.partitions())) {
            marks.add(TableMapping.Difference.of(TableMapping.Kind.OTHER_PARTITIONS, "", List.of()));
        }
        marks.add(TableMapping.Difference.of(TableMapping.Kind.OWN_DESIGN, "", List.of()));
        String collation = source.entry().collation();
        return new TableMapping(
                collation.equals(target.entry().collation()) ? "" : collation,
                originals,
                marks.stream().distinct().toList());
    }

    private List<String> problems(Table target, PrintedTable own) {
        if (!source.columnNames().equals(target.columnNames())) {
            return List.of(
                    "it has the columns " + target.columnNames() + ", and the source has " + source.columnNames());
        }
        List<String> problems = new ArrayList<>();
        for (int i = 0; i < source.columns().size(); i++) {
            new ColumnFit(dialect)
                    .problem(source.columns().get(i), target.columns().get(i))
                    .ifPresent(problems::add);
        }
        for (Index index : target.indexes()) {
            if (index.unique() && source.indexes().stream().noneMatch(theirs -> implies(theirs, index))) {
                problems.add("its unique key " + index.name() + " on " + index.columns()
                        + " could refuse rows that the source has");
            }
        }
        if (!target.key().isEmpty() && !target.key().containsAll(source.key())) {
            problems.add("its key lacks a column of the source's key");
        }
        if (own.checks().size()
                > PrintedTable.parse(source.definition(), dialect.collations())
                        .checks()
                        .size()) {
            problems.add("it has a CHECK constraint that the source lacks");
        }
        target.foreignKeys().stream()
                .filter(key -> source.foreignKeys().stream().noneMatch(theirs -> isAlike(theirs, key)))
                .forEach(key -> problems.add("the source has no foreign key like its " + key.name()));
        if (own.options().contains("/*T![ttl]")) {
            problems.add("its TTL would delete rows that the source still has (add it after the cut-over)");
        }
        if (target.entry().lacksTransactions() && !source.entry().lacksTransactions()) {
            problems.add("its engine " + target.entry().engine() + " has no transactions");
        }
        return problems;
    }

    /** Whether rows that are unique in one index are unique in another, which then has at least as much of each column. */
    private static boolean implies(Index one, Index other) {
        return one.unique()
                && IntStream.range(0, one.columns().size()).allMatch(i -> {
                    int place = other.columns().indexOf(one.columns().get(i));
                    long prefix = one.prefixes().get(i);
                    return place >= 0
                            && (other.prefixes().get(place) == 0
                                    || (prefix > 0 && other.prefixes().get(place) >= prefix));
                });
    }

    private static boolean isAlike(ForeignKey one, ForeignKey other) {
        return ForeignKey.areAlike(List.of(one), List.of(other));
    }

    private static boolean isAlike(PrintedTable.Field standard, PrintedTable.Field own, boolean sameNulls) {
        ColumnType type = standard.type();
        return sameNulls
                && type.is(own.type().type())
                && (type.family() == Family.INTEGER
                        || type.number(0) == own.type().number(0))
                && standard.collation().equals(own.collation())
                && standard.defaultValue().equals(own.defaultValue())
                && standard.expression().isEmpty() == own.expression().isEmpty()
                && !own.isAutoRandom()
                && Stream.of("UNSIGNED", "AUTO_INCREMENT", "UPDATE", "STORED")
                        .allMatch(word -> standard.has(word) == own.has(word));
    }

    private static void markColumn(
            PrintedTable.Field standard, PrintedTable.Field own, List<TableMapping.Difference> marks) {
        marks.add(TableMapping.Difference.ofColumn(TableMapping.Kind.OWN_COLUMN, own.name(), ""));
        if (!standard.expression().isEmpty() && own.expression().isEmpty()) {
            marks.add(TableMapping.Difference.ofColumn(
                    TableMapping.Kind.PLAIN_COLUMN, own.name(), Table.decode(standard.expression())));
        }
        // A partial row image leaves a column to its default, which has to be the source's.
        if (!standard.defaultValue().equals(own.defaultValue())) {
            marks.add(TableMapping.Difference.ofColumn(TableMapping.Kind.DEFAULT_LEFT_OUT, own.name(), ""));
        }
    }

    private void markKeys(Table target, PrintedTable own, List<TableMapping.Difference> marks) {
        List<String> key = source.key().stream().map(source.columnNames()::get).toList();
        for (PrintedTable.Key index : standard.indexes()) {
            if (own.indexes().stream().noneMatch(other -> isTwin(index, other))) {
                marks.add(TableMapping.Difference.of(TableMapping.Kind.INDEX_LEFT_OUT, index.name(), index.columns()));
            }
        }
        source.indexes().stream()
                .filter(index -> index.unique()
                        && index.columns().equals(key)
                        && !target.key().isEmpty())
                .filter(index -> target.indexes().stream()
                        .noneMatch(other -> other.name().equalsIgnoreCase(index.name()) && implies(other, index)))
                .forEach(index ->
                        marks.add(TableMapping.Difference.of(TableMapping.Kind.WIDENED_KEY, index.name(), key)));
        own.indexes().stream()
                .filter(index -> standard.indexes().stream().noneMatch(other -> isTwin(index, other)))
                .forEach(index ->
                        marks.add(TableMapping.Difference.of(TableMapping.Kind.OWN_INDEX, index.name(), List.of())));
        missingKeys(target).stream()
                .filter(foreign -> !foreign.cascades())
                .forEach(foreign -> marks.add(TableMapping.Difference.of(
                        TableMapping.Kind.FOREIGN_KEY_LEFT_OUT, foreign.name(), foreign.columns())));
    }

    private static boolean isTwin(PrintedTable.Key one, PrintedTable.Key other) {
        return one.kind().equals(other.kind())
                && one.name().equalsIgnoreCase(other.name())
                && (one.columns().contains("")
                        ? one.columns().equals(other.columns())
                        : Expression.alike(one.parts(), other.parts()))
                && one.isVisible() == other.isVisible();
    }

    /** The source's foreign keys that a table lacks. Those that cascade have to be added, as the task reads its cascades from them. */
    public List<ForeignKey> missingKeys(Table target) {
        return source.foreignKeys().stream()
                .filter(key -> target.foreignKeys().stream().noneMatch(present -> isAlike(key, present)))
                .toList();
    }

    /**
     * The CREATE TABLE for a second copy: the source's definition of today, with the DBA's parts of the old table.
     *
     * @param globalKeys whether the source's new unique keys are GLOBAL, as TiDB needs them where they lack the partitioning columns
     */
    public String mergedWith(Table oldTable, TableMapping old, boolean globalKeys) {
        PrintedTable own = PrintedTable.parse(oldTable.definition(), dialect.collations());
        List<PrintedTable.Field> columns = new ArrayList<>();
        for (int i = 0; i < source.columns().size(); i++) {
            Column column = source.columns().get(i);
            boolean kept = old.has(TableMapping.Kind.OWN_COLUMN, column.name())
                    && oldTable.column(column.name())
                            .filter(held ->
                                    new ColumnFit(dialect).problem(column, held).isEmpty())
                            .isPresent();
            columns.add(
                    kept
                            ? own.column(column.name()).orElseThrow()
                            : standard.columns().get(i).statingCollation());
        }
        List<PrintedTable.Key> added = own.indexes().stream()
                .filter(index -> old.has(TableMapping.Kind.OWN_INDEX, index.name()))
                .toList();
        List<PrintedTable.Key> fitting = added.stream()
                .filter(index -> index.columns().stream()
                        .allMatch(name -> name.isEmpty() || source.column(name).isPresent()))
                .toList();
        // A unique key that has lost a column may have stood in for one of the source's.
        boolean lostUniqueKey = added.stream().anyMatch(index -> index.isUnique() && !fitting.contains(index));
        List<PrintedTable.Key> keys = new ArrayList<>();
        for (PrintedTable.Key key : standard.keys()) {
            if (!key.isIndex()
                    || !old.has(TableMapping.Kind.INDEX_LEFT_OUT, key.name())
                    || (key.isUnique() && lostUniqueKey)) {
                // The old clause of a unique key says whether it is clustered or global.
                keys.add(own.keys().stream()
                        .filter(twin -> twin.isUnique() && !twin.columns().contains("") && isTwin(twin, key))
                        .findFirst()
                        .orElse(
                                globalKeys && key.kind().equals("UNIQUE")
                                        ? new PrintedTable.Key(
                                                key.kind(),
                                                key.name(),
                                                key.columns(),
                                                key.parts(),
                                                key.sql() + " GLOBAL")
                                        : key));
            }
        }
        fitting.stream()
                .filter(index -> keys.stream()
                        .noneMatch(key -> key.isIndex() && key.name().equalsIgnoreCase(index.name())))
                .forEach(keys::add);
        return new PrintedTable(
                        standard.head(),
                        columns,
                        keys,
                        own.options(),
                        old.has(TableMapping.Kind.OTHER_PARTITIONS) ? own.partitioning() : standard.partitioning())
                .sql();
    }
}
