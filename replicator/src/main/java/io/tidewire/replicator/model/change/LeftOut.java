package io.tidewire.replicator.model.change;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.rules.Filters;
import io.tidewire.replicator.model.rules.Remedies;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.PrintedTable;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Makes a source table look as if it had never had the columns of --drop-column, or a foreign key to a shard. Nothing after the
 * source's reader sees them.
 */
public final class LeftOut {
    private LeftOut() {}

    /**
     * A table as the source prints it, without its dropped columns, and without the indexes, constraints and partitioning that
     * need them.
     *
     * @throws TableStop where the table cannot do without a dropped column
     */
    public static Table strip(StatementParser parser, Table table) {
        Router router = parser.router();
        if ((router.filters().dropped().isEmpty() && router.rules().merges().isEmpty())
                || table.entry().kind() != Entry.Kind.TABLE) {
            return table;
        }
        Set<String> dropped = router.filters().droppedFrom(router.normal(table.name()));
        PrintedTable printed =
                PrintedTable.parse(table.definition(), parser.dialect().collations());
        List<PrintedTable.Key> lost = printed.keys().stream()
                .filter(key -> names(key.parts(), dropped)
                        || parse(table, key)
                                .filter(found -> foreignKey(router, table.name(), found))
                                .isPresent())
                .toList();
        List<PrintedTable.Field> kept = printed.columns().stream()
                .filter(column -> !isIn(dropped, column.name()))
                .toList();
        if (lost.isEmpty() && kept.size() == printed.columns().size()) {
            return table;
        }
        requireDispensable(router, table, kept, lost, dropped);
        return new Table(
                table.entry(),
                table.columns().stream()
                        .filter(column -> !isIn(dropped, column.name()))
                        .toList(),
                table.indexes().stream()
                        .filter(index -> lost.stream()
                                .noneMatch(key -> key.isIndex() && key.name().equals(index.name())))
                        .toList(),
                new PrintedTable(
                                printed.head(),
                                kept,
                                printed.keys().stream()
                                        .filter(key -> !lost.contains(key))
                                        .toList(),
                                printed.options(),
                                names(printed.partitioning(), dropped) ? "" : printed.partitioning())
                        .sql());
    }

    private static boolean isIn(Set<String> dropped, String column) {
        return dropped.contains(column.toLowerCase(Locale.ROOT));
    }

    private static boolean names(String sql, Set<String> dropped) {
        return new Tokens(sql, Syntax.DEFAULT)
                .toList().stream().anyMatch(token -> token.isName() && isIn(dropped, Table.decode(token.value())));
    }

    private static Optional<ForeignKey> parse(Table table, PrintedTable.Key key) {
        return ForeignKey.parse(
                new Tokens(key.sql(), Syntax.DEFAULT), table.name().database(), Table::decode);
    }

    /** Whether a foreign key needs a dropped column, or leads from another table to a shard. All names are the source's. */
    public static boolean foreignKey(Router router, TableName child, ForeignKey key) {
        boolean isMerged =
                router.mergedTableOf(router.shardOfGhost(child).orElse(child)).isPresent();
        return key.columns().stream()
                        .anyMatch(column -> isIn(router.filters().droppedFrom(router.normal(child)), column))
                || key.parentColumns().stream()
                        .anyMatch(column -> isIn(router.filters().droppedFrom(router.normal(key.parent())), column))
                || (!isMerged
                        && !key.cascades()
                        && router.mergedTableOf(key.parent()).isPresent());
    }

    private static void requireDispensable(
            Router router,
            Table table,
            List<PrintedTable.Field> kept,
            List<PrintedTable.Key> lost,
            Set<String> dropped) {
        Function<String, TableStop> stop = reason -> new TableStop(
                StopCode.FILTER_UNUSABLE,
                router.onTarget(table.name()),
                "--drop-column cannot be used, as " + reason + ".");
        if (kept.isEmpty()) {
            throw stop.apply("it would leave no column");
        }
        for (PrintedTable.Field column : kept) {
            if (names(column.expression() + " " + column.check() + " " + column.defaultSql(), dropped)) {
                throw stop.apply("the definition of " + column.name() + " uses a dropped column. Drop " + column.name()
                        + " too");
            }
        }
        for (PrintedTable.Key key : lost) {
            if (key.kind().equals("PRIMARY")) {
                throw stop.apply("the primary key needs a dropped column");
            } else if (parse(table, key).filter(ForeignKey::cascades).isPresent()) {
                throw stop.apply("the cascading foreign key " + key.name() + " needs a dropped column");
            } else if (key.isUnique() && key.has("USING", "HASH")) {
                throw stop.apply("the binlog has a hash of a dropped column, for the long unique key " + key.name());
            }
        }
    }

    /** Stops at a statement that moves the values of a dropped column to a name that no rule covers. */
    public static void requireStillDropped(SourceStatement statement) {
        Router router = statement.router();
        Filters filters = router.filters();
        if (filters.dropped().isEmpty()
                || (statement.kind() != StatementKind.ALTER_TABLE && statement.kind() != StatementKind.RENAME_TABLE)) {
            return;
        }
        List<TableName> names = statement.tables();
        Map<String, String> renames = ColumnRenames.of(statement);
        for (int i = 0; i < names.size(); i += 2) {
            TableName from = names.get(i);
            TableName to = names.get(Math.min(i + 1, names.size() - 1));
            for (String column : filters.droppedFrom(from)) {
                String renamed = renames.keySet().stream()
                        .filter(name -> column.equals(renames.get(name)))
                        .findFirst()
                        .orElse(column);
                if ((router.selection().has(to) || router.shardOfGhost(to).isPresent())
                        && !filters.droppedFrom(to).contains(renamed)) {
                    throw new StopException(
                            StopCode.FILTER_UNUSABLE,
                            "the source has moved the values of the dropped column "
                                    + from + "." + column + " to " + to + "." + renamed + ". Add --drop-column "
                                    + Remedies.quoted(router.shardOfGhost(to).orElse(to) + "." + renamed)
                                    + ", or exclude that table.");
                }
            }
        }
    }
}
