package io.tidewire.replicator.mysql.sink.rows;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * One UPDATE for many rows, as a job over a whole table leaves them. It costs the target a third to two thirds of an upsert. A column
 * either gets the same value in all rows, or takes its value from a list by the row's key: {@code SET c = ELT(id - 99, 'a', NULL, 'b')}.
 * Keys that are far apart are listed too: {@code ELT(FIELD(id, 100, 900), 'a', 'b')}.
 *
 * @param varying those of {@code columns} that differ among the rows
 */
record BulkUpdate(TargetTable table, BitSet columns, BitSet varying, List<Row> rows, IntegerKeys keys) {
    /** Fewer rows do not repay a statement of their own. */
    static final int FEWEST_ROWS = 64;
    /** A list has an entry for each number between the keys too. */
    private static final int MOST_ENTRIES_A_ROW = 4;

    /** The columns whose change rules it out. */
    static BitSet unsuitedColumns(TargetTable table) {
        BitSet unsuited = new BitSet();
        for (int i = 0; i < table.columns().size(); i++) {
            Column column = table.columns().get(i);
            unsuited.set(i, !IntegerKeys.suits(table) || !(column.generated() || Overwrites.passesAsString(column)));
        }
        return unsuited;
    }

    /** {@code rows} are the after images, in the order of their keys. Empty if an upsert is better. */
    static Optional<BulkUpdate> of(TargetTable table, BitSet columns, List<Row> rows) {
        if (rows.size() < FEWEST_ROWS) {
            return Optional.empty();
        }
        BitSet varying = varying(columns, rows);
        return IntegerKeys.of(table, List.of(rows.get(0), rows.get(rows.size() - 1)))
                .filter(ends -> varying.isEmpty() || areClose(ends, rows))
                .flatMap(ends -> IntegerKeys.of(table, rows))
                .map(keys -> new BulkUpdate(table, columns, varying, rows, keys));
    }

    /** Like {@link #of}, for rows that no upsert can write. Empty if each needs an UPDATE of its own. */
    static Optional<BulkUpdate> withAnyGaps(TargetTable table, BitSet columns, List<Row> rows) {
        boolean setsAny =
                columns.stream().anyMatch(column -> !table.columns().get(column).generated());
        return rows.size() < 2 || !setsAny || columns.intersects(unsuitedColumns(table))
                ? Optional.empty()
                : IntegerKeys.of(table, rows)
                        .map(keys -> new BulkUpdate(table, columns, varying(columns, rows), rows, keys));
    }

    private static BitSet varying(BitSet columns, List<Row> rows) {
        BitSet varying = new BitSet();
        columns.stream()
                .filter(column -> !rows.stream().allMatch(row -> row.agrees(rows.get(0), column)))
                .forEach(varying::set);
        return varying;
    }

    private static boolean areClose(IntegerKeys keys, List<Row> rows) {
        return keys.span() <= (long) MOST_ENTRIES_A_ROW * rows.size();
    }

    /** Writes the SET clause. */
    void assign(SqlBuffer sql, Literals literals) {
        String separator = " SET ";
        for (int i = 0; i < table.columns().size(); i++) {
            Column column = table.columns().get(i);
            if (!column.generated() && (columns.get(i) || column.updatesItself())) {
                sql.add(separator).add(table.quotedColumn(i)).add('=');
                separator = ",";
                if (varying.get(i)) {
                    list(sql, literals, i);
                } else if (columns.get(i)) {
                    literals.value(sql, table, i, rows.get(0).get(i));
                } else {
                    sql.add(table.quotedColumn(i)); // This suppresses ON UPDATE CURRENT_TIMESTAMP.
                }
            }
        }
    }

    private void list(SqlBuffer sql, Literals literals, int column) {
        Family family = table.columns().get(column).family();
        byte[] name = table.quotedColumn(table.key().get(0));
        boolean close = areClose(keys, rows);
        if (close) {
            sql.add("ELT(").add(name).add("-" + keys.first() + "+1");
        } else {
            sql.add("ELT(FIELD(").add(name);
            LongStream.of(keys.values()).forEach(key -> sql.add("," + key));
            sql.add(')');
        }
        long key = keys.first();
        for (int i = 0; i < rows.size(); i++, key++) {
            for (; close && key < keys.values()[i]; key++) {
                sql.add(",NULL");
            }
            Object value = rows.get(i).get(column);
            if (value instanceof byte[] number && (family == Family.INTEGER || family == Family.DECIMAL)) {
                sql.add(',').quote(number);
            } else {
                literals.value(sql.add(','), table, column, value);
            }
        }
        sql.add(')');
    }
}
