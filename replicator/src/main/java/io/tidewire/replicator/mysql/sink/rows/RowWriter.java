package io.tidewire.replicator.mysql.sink.rows;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.mapping.TargetLimits;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import io.tidewire.replicator.stop.StopCode;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The careful way to write: one statement at a time, so that a failure names its row, with a read-back where the target
 * may have changed a value. It takes rows of any size that the target can hold.
 */
public final class RowWriter {

    static final int DUPLICATE_KEY = 1062;
    static final int ENTRY_TOO_LARGE = 8025;

    private final Session session;
    private int variables;

    public RowWriter(Session session) {
        this.session = session;
    }

    /** How many bytes of rows {@link #insert} takes at once, unless it is one row. */
    public int statementBytes() {
        return StatementBatch.statementBytes(session);
    }

    /** Inserts rows that have the same columns, and says whether the target may have changed any value. */
    public boolean insert(TargetTable table, List<Row> rows) {
        Row first = rows.get(0);
        return run(
                new StatementBatch(session),
                table,
                first,
                rows.size() == 1 ? first : null,
                first.size(),
                statements -> statements.insert(table, rows));
    }

    /**
     * Like {@link #insert}, for a table that is being copied in key ranges. It may have some of the rows already, from the binlog or
     * from an earlier try. Those are up to date unless someone else has written them, so they are checked. A row that conflicts with any other row stops the task.
     *
     * @param requireOwn stops if some rows that a merged table already has may be another shard's
     */
    public boolean insertMissing(TargetTable table, List<Row> rows, Consumer<List<Row>> requireOwn) {
        List<Row> present = present(table, rows);
        if (table.sharesKeys() && !present.isEmpty()) {
            requireOwn.accept(present);
            if (!hasAll(table, present)) {
                throw new TableStop(
                        StopCode.DUPLICATE_KEY,
                        table.name(),
                        "the target already has other values for "
                                + describe(
                                        table,
                                        present.stream()
                                                .filter(row -> !hasAll(table, List.of(row)))
                                                .findFirst()
                                                .orElseThrow())
                                + ".");
            }
        }
        StatementBatch batch = new StatementBatch(session);
        boolean mayDiffer = run(batch, table, rows.get(0), null, rows.get(0).size(), statements -> {
            statements.insertMissing(table, rows);
            batch.flush();
            for (long skipped = batch.affectedRows(); skipped < rows.size(); skipped++) {
                batch.expectWarning();
            }
        });
        if (batch.affectedRows() + present.size() == rows.size()) {
            return mayDiffer || !hasAll(table, present);
        }
        if (countKeys(table, rows) < rows.size()) {
            // Without IGNORE, the server says what is wrong with the row.
            rows.stream()
                    .filter(row -> countKeys(table, List.of(row)) == 0)
                    .forEach(row -> insert(table, List.of(row)));
        }
        return true;
    }

    /** The rows whose keys the table has already. */
    private List<Row> present(TargetTable table, List<Row> rows) {
        KeyQueries queries = new KeyQueries(session, new StatementBatch(session), none -> {});
        Map<KeyValue, Row> byKey = new LinkedHashMap<>();
        rows.forEach(row -> KeyValue.of(row, table.key()).ifPresent(key -> byKey.put(key, row)));
        return queries.conditions(table, table.key(), byKey.keySet(), false).stream()
                .flatMap(condition -> queries.select(table, table.key(), condition).stream())
                .flatMap(found -> KeyValue.of(found.cells()).stream())
                .distinct()
                .map(byKey::get)
                .filter(Objects::nonNull)
                .toList();
    }

    private boolean hasAll(TargetTable table, List<Row> rows) {
        for (int start = 0; start < rows.size(); start += RowStatements.ROWS_PER_CHECK) {
            List<Row> some = rows.subList(start, Math.min(rows.size(), start + RowStatements.ROWS_PER_CHECK));
            boolean equal = statements(
                            new StatementBatch(session), table, some.get(0).size())
                    .hasAll(table, some);
            dropVariables();
            if (!equal) {
                return false;
            }
        }
        return true;
    }

    /** How many of the rows' keys the table has with exactly the same bytes. */
    private long countKeys(TargetTable table, List<Row> rows) {
        List<KeyValue> keys = rows.stream()
                .flatMap(row -> KeyValue.of(row, table.key()).stream())
                .toList();
        boolean hasText = table.key().stream()
                .anyMatch(column -> table.columns().get(column).family() == Family.TEXT);
        return new KeyQueries(session, new StatementBatch(session), none -> {})
                .conditions(table, table.key(), keys, hasText).stream()
                        .mapToLong(condition -> session.row("SELECT COUNT(*) FROM "
                                        + table.storage().quoted() + " WHERE " + condition)
                                .number(0))
                        .sum();
    }

    /** Writes one change. The only obstacle that it returns is a {@link Recopy}. */
    Optional<Obstacle> write(RowWrite change) {
        TargetTable table = change.table();
        Row before = change.before();
        Row result = change.result();
        StatementBatch batch = new StatementBatch(session);
        boolean mayDiffer = run(
                batch,
                table,
                requireNonNull(before == null ? result : before),
                result,
                change.size(),
                statements -> statements.change(change));
        if (batch.obstacle().isEmpty()
                && result != null
                && !table.isSequence()
                && (mayDiffer || table.hasDoubtfulColumns())) {
            confirm(table, result);
        }
        return batch.obstacle();
    }

    /** {@code row} is the row to name in a stop, and {@code result} the one row that the work stores, if there is one. */
    private boolean run(
            StatementBatch batch,
            TargetTable table,
            Row row,
            @Nullable Row result,
            long size,
            Consumer<RowStatements> work) {
        try {
            work.accept(statements(batch, table, size));
            // Where a variable holds no valid text, TiDB converts it to NULL without a warning.
            boolean mayDiffer = batch.finishAndCheckWarnings()
                    || (variables > 0 && session.flavor().has(Quirk.TEXT_STORED_AS_UTF8));
            dropVariables();
            if (batch.obstacle().filter(Obstacle.Mismatch.class::isInstance).isPresent()) {
                throw new TableStop(
                        StopCode.ROW_MISSING,
                        table.name(),
                        "the source changed or deleted " + describe(table, row) + ", which the target does not have.");
            }
            return mayDiffer;
        } catch (ServerError e) {
            if (e.exceedsTransactionLimit()) {
                throw e;
            }
            throw new TableStop(
                    e.code() == DUPLICATE_KEY ? StopCode.DUPLICATE_KEY : StopCode.ROW_REFUSED,
                    table.name(),
                    (e.code() == DUPLICATE_KEY
                                    ? "the target already has a row with the same key. "
                                    : "the target refuses a row. ")
                            + e.getMessage()
                            + (e.code() == ENTRY_TOO_LARGE ? " " + TargetLimits.RAISE_ENTRY_LIMIT : ""),
                    new Misfits(table, this).ofRefusal(e, Optional.ofNullable(result)));
        }
    }

    /** Stops unless the target has a row with exactly these values. */
    public void confirm(TargetTable table, Row row) {
        if (countEqual(table, row, " LIMIT 1") == 0) {
            throw new TableStop(
                    StopCode.VALUE_CHANGED,
                    table.name(),
                    "the target stores or computes other values than the source for " + describe(table, row) + ".",
                    new Misfits(table, this).ofDifference(row));
        }
    }

    /** How many rows have exactly these values. {@code limit} is a LIMIT clause, or empty. */
    long countEqual(TargetTable table, Row row, String limit) {
        SqlBuffer sql = new SqlBuffer()
                .add("SELECT COUNT(*) FROM (SELECT 1 FROM ")
                .add(table.quotedName())
                .add(" WHERE ");
        new RowConditions(session.flavor(), literals(table, row.size()), false)
                .matchAll(sql, table, row)
                .add(limit)
                .add(") equal");
        long count = session.count(sql.bytes(), sql.length());
        dropVariables();
        return count;
    }

    private RowStatements statements(StatementBatch batch, TargetTable table, long size) {
        return new RowStatements(batch, literals(table, size), session, false);
    }

    private Literals literals(TargetTable table, long size) {
        Function<byte[], String> stash = size > session.maxPacket() / 8 ? value -> stash(table, value) : null;
        return new Literals(session.flavor(), stash);
    }

    /**
     * Escaping can double a value's size, so a value that fills most of a packet is sent ahead in pieces, as user variables.
     */
    private String stash(TargetTable table, byte[] value) {
        if (value.length > session.maxPacket()) {
            throw new TableStop(
                    StopCode.ROW_REFUSED,
                    table.name(),
                    "a value of " + value.length + " bytes is above the target's" + " max_allowed_packet of "
                            + session.maxPacket() + ". Raise that setting.");
        }
        StringJoiner pieces = new StringJoiner(",", "CONCAT(", ")");
        int step = session.maxPacket() / 4;
        for (int at = 0; at < value.length; at += step) {
            String variable = "@tidewire_" + variables++;
            SqlBuffer sql = new SqlBuffer().add("SET " + variable + "=_binary");
            sql.quote(Arrays.copyOfRange(value, at, Math.min(value.length, at + step)));
            session.send(sql.bytes(), sql.length());
            pieces.add(variable);
        }
        return pieces.toString();
    }

    private void dropVariables() {
        while (variables > 0) {
            session.execute("SET @tidewire_" + --variables + "=NULL");
        }
    }

    /** Names a row by its key alone, because its other values may be confidential and must stay out of logs. */
    private static String describe(TargetTable table, Row row) {
        if (!table.identifies(row)) {
            return "a row without a key";
        }
        return table.key().stream()
                .map(i -> table.columns().get(i).show(row.get(i) instanceof byte[] bytes ? bytes : null))
                .collect(joining(", ", "the row (", ")"));
    }
}
