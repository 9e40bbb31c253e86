package io.tidewire.replicator.mysql.sink.rows;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.mapping.Sequences;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.math.BigInteger;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Writes the SQL statements that change rows into a {@link StatementBatch}. */
final class RowStatements implements RowOperations {
    /** The server tries each row's condition on each row that it finds. */
    static final int ROWS_PER_CHECK = 50;

    private static final byte[] INVALID_ENUM = {'0'};

    /** The most room that is made for a statement beforehand, which spares the buffer from growing step by step. */
    private static final long LIKELY_SIZE_LIMIT = 1 << 20;

    private final StatementBatch batch;
    private final Literals literals;
    private final Session session;
    private final Flavor target;
    private final boolean hasRowAlias;
    private final boolean usesRanges;

    /** {@code alone} says that no other connection of the task writes meanwhile. */
    RowStatements(StatementBatch batch, Literals literals, Session session, boolean alone) {
        this.batch = batch;
        this.literals = literals;
        this.session = session;
        target = session.flavor();
        hasRowAlias = target.has(Feature.ROW_ALIAS);
        // InnoDB reads a range faster than a list of keys, but also locks the row after it.
        usesRanges = alone && target.has(Quirk.GAP_LOCKS);
    }

    @Override
    public void insert(TargetTable table, List<Row> rows) {
        Row first = rows.get(0);
        if (table.isSequence() && !target.has(Feature.SEQUENCE_TABLES)) {
            BigInteger last =
                    Sequences.number(first, Sequences.NEXT).subtract(Sequences.number(first, Sequences.INCREMENT));
            batch.statement(0).add("DO SETVAL(").add(table.quotedName()).add("," + last + ")");
            return;
        }
        SqlBuffer sql = batch.statement(table.isReplaying() ? StatementBatch.ANY_ROWS : rows.size());
        sql.reserve((int) Math.min(LIKELY_SIZE_LIMIT, first.size() * rows.size()));
        insert(sql.add(table.isReplaying() ? "REPLACE" : "INSERT"), table, rows, written(table, first));
    }

    /** Inserts those rows that conflict with none in the table. Each of the others gives a warning. */
    void insertMissing(TargetTable table, List<Row> rows) {
        insert(batch.statement(StatementBatch.ANY_ROWS).add("INSERT IGNORE"), table, rows, written(table, rows.get(0)));
    }

    @Override
    public Flavor target() {
        return target;
    }

    /** The server counts 2 affected rows for each upserted row, but only if the row existed and was different. */
    @Override
    public void overwrite(TargetTable table, BitSet columns, List<Row> rows) {
        int[] written =
                IntStream.of(written(table, rows.get(0))).filter(columns::get).toArray();
        SqlBuffer sql = batch.statement(2L * rows.size());
        if (columns.intersects(Overwrites.garbledBy(target, table))) {
            insert(sql.add("REPLACE"), table, rows, written);
            return;
        }
        insert(sql.add("INSERT"), table, rows, written);
        String separator = (hasRowAlias ? " AS tidewire_new" : "") + " ON DUPLICATE KEY UPDATE ";
        for (int column : written) {
            if (!table.key().contains(column) || table.columns().get(column).updatesItself()) {
                byte[] name = table.quotedColumn(column);
                sql.add(separator)
                        .add(name)
                        .add(hasRowAlias ? "=tidewire_new." : "=VALUES(")
                        .add(name)
                        .add(hasRowAlias ? "" : ")");
                separator = ",";
            }
        }
    }

    private static int[] written(TargetTable table, Row row) {
        return IntStream.range(0, table.columns().size())
                .filter(i -> row.has(i) && !table.columns().get(i).generated())
                .toArray();
    }

    private void insert(SqlBuffer sql, TargetTable table, List<Row> rows, int[] written) {
        sql.add(" INTO ").add(table.quotedName()).add('(');
        for (int i = 0; i < written.length; i++) {
            sql.add(i == 0 ? "" : ",").add(table.quotedColumn(written[i]));
        }
        sql.add(table.otherColumns());
        String separator = ")VALUES(";
        String between = table.otherValues() + "),(";
        for (Row row : rows) {
            sql.add(separator);
            separator = between;
            for (int i = 0; i < written.length; i++) {
                store(i == 0 ? sql : sql.add(','), table, written[i], row);
            }
        }
        sql.add(table.otherValues()).add(')');
    }

    private void store(SqlBuffer sql, TargetTable table, int column, Row row) {
        Object value = row.get(column);
        literals.stored(sql, table, column, value);
        if (table.columns().get(column).family() == Family.ENUM && Objects.deepEquals(value, INVALID_ENUM)) {
            batch.expectWarning();
        }
    }

    /** How many rows a statement has to affect: {@code rows}, unless the table may lack them. */
    private static long expected(TargetTable table, int rows) {
        return table.mayLackRow() ? StatementBatch.ANY_ROWS : rows;
    }

    @Override
    public void deleteByKey(TargetTable table, List<Row> rows, int expected) {
        matchKeys(
                batch.deletion(expected(table, expected))
                        .add("DELETE FROM ")
                        .add(table.quotedName())
                        .add(" WHERE "),
                table,
                rows);
    }

    @Override
    public void update(BulkUpdate update) {
        TargetTable table = update.table();
        SqlBuffer sql = batch.statement(update.rows().size()).add("UPDATE ").add(table.quotedName());
        update.assign(sql, literals);
        matchKeys(sql.add(where(table)), table, update.rows());
    }

    private void matchKeys(SqlBuffer sql, TargetTable table, List<Row> rows) {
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
        }
        String separator = "(";
        for (Row row : rows) {
            sql.add(separator);
            if (single) {
                literals.value(sql, table, first, row.get(first));
            } else {
                matchKey(sql, table, row);
            }
            separator = single ? "," : ")OR(";
        }
        sql.add(')');
    }

    @Override
    public void deleteWhere(TargetTable table, List<Integer> columns, List<KeyValue> values) {
        for (String condition : new KeyQueries(session, batch, none -> {}).conditions(table, columns, values, false)) {
            batch.deletion(StatementBatch.ANY_ROWS)
                    .add("DELETE FROM ")
                    .add(table.quotedName())
                    .add(" WHERE " + condition);
        }
    }

    @Override
    public void deleteEqual(TargetTable table, List<Row> rows) {
        new EqualRows(session, batch, table).delete(rows).forEach(row -> delete(table, row));
    }

    @Override
    public void confirmComputed(TargetTable table, List<Row> rows) {
        List<Row> computed = rows.stream()
                .map(row -> row.only(IntStream.range(0, table.columns().size())
                        .filter(i -> table.key().contains(i) || (table.isDoubtful(i) && row.knows(i)))
                        .boxed()
                        .toList()))
                .toList();
        batch.flush();
        if (batch.obstacle().isEmpty() && !hasAll(table, computed)) {
            batch.giveUp(new Obstacle.Mismatch());
        }
    }

    /** Whether the table has each of some rows, which have different keys, with exactly the values that their images know. */
    boolean hasAll(TargetTable table, List<Row> rows) {
        SqlBuffer sql = new SqlBuffer().add("SELECT COUNT(*) FROM ").add(table.quotedName());
        String separator = " WHERE (";
        for (Row row : rows) {
            matchAll(sql.add(separator), table, row);
            separator = ")OR(";
        }
        sql.add(')');
        return session.count(sql.bytes(), sql.length()) == rows.size();
    }

    @Override
    public void change(RowWrite change) {
        TargetTable table = change.table();
        Row before = change.before();
        Row after = change.after();
        if (before == null) {
            if (table.isSequence()
                    && !target.has(Feature.SEQUENCE_TABLES)
                    && Sequences.number(requireNonNull(after), Sequences.CYCLES).signum() > 0) {
                batch.giveUp(new Recopy(table.name(), "the sequence has cycled, and SETVAL only moves one forward"));
            }
            insert(table, List.of(requireNonNull(after)));
            return;
        }

        if (after != null && (table.isReplaying() || (table.isCopying() && !hasSameKey(table, before, after)))) {
            // The row may move from a key range that is not copied yet into a range that is already copied.
            if (!table.isFullImage(after.over(before))) {
                batch.giveUp(
                        new Recopy(table.name(), "a key has changed in a partial row image while it was being copied"));
                return;
            }
            delete(table, before);
            insert(table, List.of(after.over(before)));
            return;
        }

        if (change.mayBeGone()) {
            find(batch.statement(StatementBatch.ANY_ROWS).add("DELETE FROM ").add(table.quotedName()), table, before);
        } else if (after == null) {
            delete(table, before);
        } else if (!target.has(Quirk.SKIPS_NEARLY_EQUAL_UPDATE) || !mayLookUnchanged(table, before, after)) {
            update(table, before, after);
        } else if (!table.missesRows() && table.isFullImage(after.over(before))) {
            delete(table, before);
            insert(table, List.of(after.over(before)));
        } else {
            forceUpdate(table, before, after);
            update(table, before, after);
        }
    }

    static boolean hasSameKey(TargetTable table, Row before, Row after) {
        for (int column : table.key()) {
            if (after.has(column) && !after.agrees(before, column)) {
                return false;
            }
        }
        return true;
    }

    /** Whether the target could skip this update: see {@link Quirk#SKIPS_NEARLY_EQUAL_UPDATE}. */
    private static boolean mayLookUnchanged(TargetTable table, Row before, Row after) {
        boolean looselyCompared = false;
        for (int i = 0; i < table.columns().size(); i++) {
            Column column = table.columns().get(i);
            if (!after.has(i) || after.agrees(before, i) || column.generated()) {
                continue;
            }
            if (column.family() == Family.JSON || (column.family() == Family.ENUM && column.mayHaveEmptyLabel())) {
                looselyCompared = true;
            } else if (before.has(i)) {
                return false;
            }
        }
        return looselyCompared;
    }

    /** Forces an update that TiDB would skip, by first wrapping the old JSON. For rows that cannot be deleted and inserted. */
    private void forceUpdate(TargetTable table, Row before, Row after) {
        for (int i = 0; i < table.columns().size(); i++) {
            Column column = table.columns().get(i);
            Object value = after.get(i);
            if (value == null || after.agrees(before, i) || column.generated()) {
                continue;
            }
            if (column.family() == Family.ENUM && column.hasEmptyLabel((byte[]) value)) {
                batch.giveUp(new Recopy(
                        table.name(),
                        target + " takes this update of the ENUM column " + column.name() + " for no change"));
            }
            if (column.family() == Family.JSON) {
                String name = Sql.name(column.name());
                SqlBuffer sql = batch.statement(StatementBatch.ANY_ROWS)
                        .add("UPDATE ")
                        .add(table.quotedName())
                        .add(" SET " + name + "=JSON_OBJECT('" + Literals.WRAPPER + "'," + name + ")");
                table.columns().stream()
                        .filter(Column::updatesItself)
                        .map(timestamp -> Sql.name(timestamp.name()))
                        .forEach(timestamp -> sql.add("," + timestamp + "=" + timestamp));
                literals.value(matchAll(sql.add(" WHERE "), table, before).add(" AND " + name + "="), table, i, value);
                literals.exactMatch(sql.add(" AND NOT "), table, i, value);
                sql.add(" LIMIT 1");
            }
        }
    }

    private void delete(TargetTable table, Row before) {
        find(batch.deletion(expected(table, 1)).add("DELETE FROM ").add(table.quotedName()), table, before);
    }

    @Override
    public void update(TargetTable table, Row before, Row after) {
        SqlBuffer sql = batch.statement(expected(table, 1)).add("UPDATE ").add(table.quotedName());
        boolean first = true;
        for (int i = 0; i < table.columns().size(); i++) {
            Column column = table.columns().get(i);
            // Assigning a column suppresses its ON UPDATE CURRENT_TIMESTAMP. And an UPDATE needs at least one column.
            boolean named = column.updatesItself() || first;
            if (!column.generated() && (after.has(i) || named)) {
                sql.add(first ? " SET " : ",").add(table.quotedColumn(i)).add('=');
                first = false;
                if (after.has(i)) {
                    store(sql, table, i, after);
                } else {
                    sql.add(table.quotedColumn(i));
                }
            }
        }
        find(sql, table, before);
    }

    /** Without a key, any one of the equal rows will do. */
    private void find(SqlBuffer sql, TargetTable table, Row before) {
        if (table.identifies(before) && !table.findsByAllColumns()) {
            matchKey(sql.add(where(table)), table, before);
        } else {
            matchAll(sql.add(" WHERE "), table, before).add(" LIMIT 1");
        }
    }

    /** The TRUE keeps the server from planning a point write. */
    private String where(TargetTable table) {
        return target.has(Quirk.POINT_WRITE_MISREADS_SET)
                        && table.columns().stream().anyMatch(column -> column.family() == Family.SET)
                ? " WHERE TRUE AND "
                : " WHERE ";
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
            if (row.knows(i) && (!table.columns().get(i).generated() || table.isDoubtful(i))) {
                literals.exactMatch(sql.add(" AND "), table, i, row.get(i));
            }
        }
        return sql;
    }
}
