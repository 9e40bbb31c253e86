package io.tidewire.replicator.mysql.sink.rows;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;

/** Writes the conditions by which a statement finds rows, each in the form that the target plans best. */
final class RowConditions {
    private final Flavor target;
    private final Literals literals;
    private final boolean usesRanges;

    /** {@code alone} says that no other connection of the task writes meanwhile. */
    RowConditions(Flavor target, Literals literals, boolean alone) {
        this.target = target;
        this.literals = literals;
        // InnoDB reads a range faster than a list of keys, but also locks the row after it.
        usesRanges = alone && target.has(Quirk.GAP_LOCKS);
    }

    /** Without a key, any one of the equal rows will do. */
    void find(SqlBuffer sql, TargetTable table, Row before) {
        if (table.identifies(before) && !table.findsByAllColumns()) {
            matchKey(sql.add(where(table)), table, before);
        } else {
            matchAll(sql.add(" WHERE "), table, before).add(" LIMIT 1");
        }
    }

    /** The TRUE keeps the server from planning a point write. */
    String where(TargetTable table) {
        return target.has(Quirk.POINT_WRITE_MISREADS_SET)
                        && table.columns().stream().anyMatch(column -> column.family() == Family.SET)
                ? " WHERE TRUE AND "
                : " WHERE ";
    }

    void matchKeys(SqlBuffer sql, TargetTable table, List<Row> rows) {
        int first = table.key().get(0);
        Optional<IntegerKeys> range = usesRanges && rows.size() >= BulkUpdate.FEWEST_ROWS
                ? IntegerKeys.of(table, rows).filter(keys -> !keys.hasGaps())
                : Optional.empty();
        if (range.isPresent()) {
            sql.add(table.quotedColumn(first))
                    .add(" BETWEEN " + range.get().first() + " AND "
                            + range.get().last());
            return;
        }
        boolean single = table.key().size() == 1 && !needsExactMatch(table, first);
        if (single) {
            sql.add(table.quotedColumn(first)).add(" IN");
        } else if (table.key().stream().anyMatch(column -> needsExactMatch(table, column))
                && needsNarrowing(table, rows)) {
            narrowByKeys(sql, table, rows);
        }
        String separator = single ? "(" : "((";
        for (Row row : rows) {
            sql.add(separator);
            if (single) {
                literals.value(sql, table, first, row.get(first));
            } else {
                matchKey(sql, table, row);
            }
            separator = single ? "," : ")OR(";
        }
        sql.add(single ? ")" : "))");
    }

    static boolean canListKeys(TargetTable table) {
        return table.key().stream()
                .allMatch(column ->
                        Overwrites.passesAsString(table.columns().get(column)) && !needsExactMatch(table, column));
    }

    /** Adds the condition (a,b) IN ((1,2),(3,4)). */
    void listKeys(SqlBuffer sql, TargetTable table, List<Row> rows) {
        String separator = "(";
        for (int column : table.key()) {
            sql.add(separator).add(table.quotedColumn(column));
            separator = ",";
        }
        separator = ") IN ((";
        for (Row row : rows) {
            for (int column : table.key()) {
                literals.value(sql.add(separator), table, column, row.get(column));
                separator = ",";
            }
            separator = "),(";
        }
        sql.add("))");
    }

    private boolean needsNarrowing(TargetTable table, List<Row> rows) {
        return target.has(Quirk.SCANS_FOR_OR_WITH_FUNCTIONS)
                && rows.size() > 1
                && rows.stream().allMatch(table::identifies);
    }

    /** Adds a condition, ending in AND, that lets the server use the key where the exact conditions that follow would not. */
    private void narrowByKeys(SqlBuffer sql, TargetTable table, List<Row> rows) {
        String separator = "(";
        for (Row row : rows) {
            sql.add(separator).add("TRUE");
            separator = " OR ";
            for (int column : table.key()) {
                Family family = table.columns().get(column).family();
                if (family == Family.TEXT) {
                    literals.range(sql.add(" AND "), table, column, row.get(column));
                } else if (family != Family.SET) {
                    literals.value(
                            sql.add(" AND ").add(table.quotedColumn(column)).add('='), table, column, row.get(column));
                }
            }
        }
        sql.add(") AND ");
    }

    /** Where the row may be missing, an approximate collation could find another row in its place. */
    private static boolean needsExactMatch(TargetTable table, int keyColumn) {
        return table.columns().get(keyColumn).family() == Family.SET
                || (table.isApproximate(keyColumn) && table.mayLackRow());
    }

    private void matchKey(SqlBuffer sql, TargetTable table, Row row) {
        matchKey(sql, table, row, column -> needsExactMatch(table, column));
    }

    private void matchKey(SqlBuffer sql, TargetTable table, Row row, IntPredicate exact) {
        String separator = "";
        for (int column : table.key()) {
            sql.add(separator);
            separator = " AND ";
            if (exact.test(column)) {
                literals.exactMatch(sql, table, column, row.get(column));
            } else {
                literals.value(sql.add(table.quotedColumn(column)).add('='), table, column, row.get(column));
            }
        }
    }

    /** Adds the condition that a row has exactly the values that the image knows. */
    SqlBuffer matchAll(SqlBuffer sql, TargetTable table, Row row) {
        if (table.identifies(row)) {
            // After a plain =, TiDB would compare the bytes of the constant and not those of the column.
            matchKey(
                    sql,
                    table,
                    row,
                    column -> needsExactMatch(table, column)
                            || table.columns().get(column).family() == Family.TEXT);
        } else {
            sql.add("TRUE");
        }
        for (int i = 0; i < table.columns().size(); i++) {
            if (isCompared(table, row, i)) {
                literals.exactMatch(sql.add(" AND "), table, i, row.get(i));
            }
        }
        return sql;
    }

    /** Like {@link #matchAll}, for a statement that finds its rows in another way. It takes half the time to plan. */
    private void compareAll(SqlBuffer sql, TargetTable table, Row row) {
        sql.add("TRUE");
        for (int i = 0; i < table.columns().size(); i++) {
            if (isCompared(table, row, i) || table.key().contains(i)) {
                literals.sameValue(sql.add(" AND "), table, i, row.get(i));
            }
        }
    }

    private static boolean isCompared(TargetTable table, Row row, int column) {
        return row.knows(column) && (!table.columns().get(column).generated() || table.isDoubtful(column));
    }

    /** Adds the condition that a row is exactly one of these. */
    void matchAny(SqlBuffer sql, TargetTable table, List<Row> rows) {
        boolean narrowed = needsNarrowing(table, rows);
        if (narrowed) {
            narrowByKeys(sql, table, rows);
        }
        String separator = "((";
        for (Row row : rows) {
            if (narrowed) {
                compareAll(sql.add(separator), table, row);
            } else {
                matchAll(sql.add(separator), table, row);
            }
            separator = ")OR(";
        }
        sql.add("))");
    }
}
