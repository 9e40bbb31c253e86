package io.tidewire.replicator.mysql.sink.rows;

import static java.nio.charset.StandardCharsets.US_ASCII;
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
import java.util.stream.IntStream;

/** Writes the SQL statements that change rows into a {@link StatementBatch}. */
final class RowStatements implements RowOperations {
    /** The server tries each row's condition on each row that it finds. */
    static final int ROWS_PER_CHECK = 50;

    private static final byte[] INVALID_ENUM = {'0'};
    private static final byte[] EMPTY_STRING = "''".getBytes(US_ASCII);
    private static final byte[] EMPTY_JSON = "'{}'".getBytes(US_ASCII);

    /** The most room that is made for a statement beforehand, which spares the buffer from growing step by step. */
    private static final long LIKELY_SIZE_LIMIT = 1 << 20;

    private final StatementBatch batch;
    private final Literals literals;
    private final Session session;
    private final Flavor target;
    private final boolean hasRowAlias;
    private final RowConditions conditions;

    /** {@code alone} says that no other connection of the task writes meanwhile. */
    RowStatements(StatementBatch batch, Literals literals, Session session, boolean alone) {
        this.batch = batch;
        this.literals = literals;
        this.session = session;
        target = session.flavor();
        hasRowAlias = target.has(Feature.ROW_ALIAS);
        conditions = new RowConditions(target, literals, alone);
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
        BitSet sent = table.upsertColumns().sentFor(columns);
        int[] written = IntStream.of(written(table, rows.get(0)))
                .filter(column ->
                        sent.get(column) || table.upsertColumns().blank().get(column))
                .toArray();
        SqlBuffer sql = batch.statement(2L * rows.size());
        if (columns.intersects(Overwrites.garbledBy(target, table))) {
            insert(sql.add("REPLACE"), table, rows, written);
            return;
        }
        insert(sql.add("INSERT"), table, rows, written, sent);
        String separator = (hasRowAlias ? " AS tidewire_new" : "") + " ON DUPLICATE KEY UPDATE ";
        for (int column : written) {
            if (columns.get(column)
                    && (!table.key().contains(column)
                            || table.columns().get(column).updatesItself())) {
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
        insert(sql, table, rows, written, table.everyColumn());
    }

    /** Those of {@code written} that are not in {@code sent} get an empty value. */
    private void insert(SqlBuffer sql, TargetTable table, List<Row> rows, int[] written, BitSet sent) {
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
                if (i > 0) {
                    sql.add(',');
                }
                if (sent.get(written[i])) {
                    store(sql, table, written[i], row);
                } else {
                    sql.add(table.columns().get(written[i]).family() == Family.JSON ? EMPTY_JSON : EMPTY_STRING);
                }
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
        SqlBuffer sql = batch.deletion(expected(table, expected));
        boolean composite = table.key().size() > 1 && rows.size() > 1;
        if (composite
                && target.has(Quirk.TRIES_EVERY_INDEX_ON_KEY_LISTS)
                && table.definition().keyIsPrimary()) {
            // Only a DELETE in the form for several tables takes an index hint.
            sql.add("DELETE ").add(table.quotedName()).add(" FROM ").add(table.quotedName());
            conditions.matchKeys(sql.add(" FORCE INDEX (PRIMARY) WHERE "), table, rows);
        } else if (composite && target.has(Feature.BATCH_POINT_GET) && RowConditions.canListKeys(table)) {
            conditions.listKeys(
                    sql.add("DELETE FROM ").add(table.quotedName()).add(conditions.where(table)), table, rows);
        } else {
            conditions.matchKeys(sql.add("DELETE FROM ").add(table.quotedName()).add(" WHERE "), table, rows);
        }
    }

    @Override
    public void update(BulkUpdate update) {
        TargetTable table = update.table();
        SqlBuffer sql = batch.statement(update.rows().size()).add("UPDATE ").add(table.quotedName());
        update.assign(sql, literals);
        conditions.matchKeys(sql.add(conditions.where(table)), table, update.rows());
    }

    @Override
    public void deleteWhere(TargetTable table, List<Integer> columns, List<KeyValue> values) {
        for (String condition : new KeyQueries(session, batch, none -> {}).conditions(table, columns, values, true)) {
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
        conditions.matchAny(sql.add(" WHERE "), table, rows);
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
            conditions.find(
                    batch.statement(StatementBatch.ANY_ROWS).add("DELETE FROM ").add(table.quotedName()),
                    table,
                    before);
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
                literals.value(
                        conditions.matchAll(sql.add(" WHERE "), table, before).add(" AND " + name + "="),
                        table,
                        i,
                        value);
                literals.exactMatch(sql.add(" AND NOT "), table, i, value);
                sql.add(" LIMIT 1");
            }
        }
    }

    private void delete(TargetTable table, Row before) {
        conditions.find(batch.deletion(expected(table, 1)).add("DELETE FROM ").add(table.quotedName()), table, before);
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
        conditions.find(sql, table, before);
    }
}
