package io.tidewire.replicator.migration.wayback;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.compare.RowComparison;
import io.tidewire.replicator.mysql.compare.RowDigests;
import io.tidewire.replicator.stop.DeadlockException;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes one set of the source's rows equal to the target's, in one transaction. It keeps digests and not rows, so rows of any
 * size fit. What it has written is read back, since a server converts or cuts a value that it cannot hold.
 */
final class RowBatch {
    private static final int PACKET_BYTES = 512 << 10;
    private static final int DUPLICATE_KEY = 1062;

    /**
     * The rows with one key: one row, or in a table without a key all that are equal. The source finds them by their
     * {@code conditions}, which without a key are their hashes.
     */
    private static final class Rows {
        final long digest;
        final int[] columns;
        final String name;
        final Set<String> conditions = new LinkedHashSet<>(2);
        int count;

        Rows(RowDigests.Digested row, int width) {
            digest = row.digest();
            columns = IntStream.range(0, width)
                    .map(i -> Arrays.hashCode(row.canonical()[i]))
                    .toArray();
            name = row.key().get();
        }

        boolean isLike(@Nullable Rows other) {
            return other != null && digest == other.digest && count == other.count;
        }
    }

    private interface Writer {
        /** {@code insert} says that the SQL is the values of one new row, and not a whole statement. */
        void write(String sql, boolean insert, String row);
    }

    private final CatchUp.Link link;
    private final Session from;
    private final Table table;
    private final List<Integer> key;
    private final RowDigests.Sides digests;
    private final String hash;
    private final String condition;
    private final RowComparison.Selector targetRows;
    private final Map<Long, Rows> wanted = new HashMap<>();
    private final StringBuilder packet = new StringBuilder();
    private boolean packetEndsInInsert;
    private boolean failed;
    private TableCatchUp.@Nullable Refusal refusal;
    private long changes;

    RowBatch(
            CatchUp.Link link,
            Table table,
            RowDigests.Sides digests,
            String hash,
            String condition,
            RowComparison.Selector targetRows) {
        this.link = link;
        this.table = table;
        this.digests = digests;
        this.hash = hash;
        this.condition = condition;
        this.targetRows = targetRows;
        from = link.from();
        key = table.key();
    }

    /** Returns false if some rows were not taken. Those are deleted, so that their old values are in nobody's way. */
    boolean writeInBulk(LongAdder written) {
        from.begin();
        write("IGNORE ", this::append);
        flush();
        Map<Long, Rows> has = changes == 0 || failed ? wanted : readSource();
        List<Rows> wrong = has.entrySet().stream()
                .filter(rows -> !rows.getValue().isLike(wanted.get(rows.getKey())))
                .map(Map.Entry::getValue)
                .toList();
        delete(wrong, this::append);
        flush();
        if (failed) {
            from.rollback();
            return false;
        }
        commit(written);
        return wrong.isEmpty() && has.size() == wanted.size();
    }

    /** Commits nothing if the source refuses or changes a row. */
    Optional<TableCatchUp.Refusal> writeOneByOne(LongAdder written) {
        from.begin();
        write("", (sql, insert, row) -> {
            try {
                if (refusal == null) {
                    send(insert ? insertInto("") + sql : sql);
                }
            } catch (ServerError e) {
                refusal = refuse(row, "it answers with " + e.answer(), e.code() == DUPLICATE_KEY);
            }
        });
        Map<Long, Rows> has = refusal == null && changes > 0 ? readSource() : wanted;
        wanted.forEach((id, rows) -> {
            Rows stored = has.get(id);
            if (refusal == null && !rows.isLike(stored)) {
                refusal = refuse(
                        rows.name,
                        stored == null
                                ? "it would store other values"
                                : "it would store another value in "
                                        + IntStream.range(0, rows.columns.length)
                                                .filter(i -> rows.columns[i] != stored.columns[i])
                                                .mapToObj(i ->
                                                        table.columns().get(i).name())
                                                .collect(joining(", ")),
                        false);
            }
        });
        if (refusal == null) {
            commit(written);
        } else {
            from.rollback();
        }
        return Optional.ofNullable(refusal);
    }

    private TableCatchUp.Refusal refuse(String row, String reason, boolean isDuplicate) {
        return new TableCatchUp.Refusal(
                "the source cannot take the row (" + row + ") of " + table.name() + ": " + reason
                        + ". Change that row on the target.",
                isDuplicate);
    }

    private void commit(LongAdder written) {
        if (changes > 0 && !link.mayWrite().test(from)) {
            throw new RetryException("The source has ended the session of this command.");
        }
        from.execute("COMMIT");
        written.add(changes);
    }

    private Map<Long, Rows> readSource() {
        Map<Long, Rows> found = new HashMap<>();
        RowComparison.Selector rows = RowComparison.Selector.of(from, table.name(), condition);
        int width = table.columns().size();
        digests.source()
                .read(
                        key.isEmpty()
                                ? (expressions, out) -> rows.select(
                                        Stream.concat(expressions.stream(), Stream.of(hash))
                                                .toList(),
                                        out)
                                : rows,
                        row -> count(found, row)
                                .conditions
                                .add(
                                        key.isEmpty()
                                                ? new String(row.cells()[width], US_ASCII)
                                                : key.stream()
                                                        .map(i -> name(i) + " = "
                                                                + digests.source()
                                                                        .literal(i, row.cells()[i]))
                                                        .collect(joining(" AND "))));
        return found;
    }

    private Rows count(Map<Long, Rows> all, RowDigests.Digested row) {
        Rows rows = all.computeIfAbsent(
                row.keyDigest(), any -> new Rows(row, table.columns().size()));
        rows.count++;
        return rows;
    }

    private void write(String ignore, Writer out) {
        Map<Long, Rows> has = readSource();
        Map<Long, String> fewer = new HashMap<>();
        from.doing("writing to " + table.name());
        digests.target().read(targetRows, row -> {
            Rows now = count(wanted, row);
            Rows old = has.get(row.keyDigest());
            if (now.count > (old == null ? 0 : old.count)) {
                changes++;
                out.write(values(row), true, now.name);
            } else if (old != null && old.digest != row.digest()) {
                changes++;
                out.write(
                        IntStream.range(0, now.columns.length)
                                .filter(i -> now.columns[i] != old.columns[i]
                                        || table.columns().get(i).updatesItself()
                                        || Arrays.equals(now.columns, old.columns))
                                .mapToObj(
                                        i -> name(i) + " = " + digests.target().literal(i, row.cells()[i]))
                                .collect(joining(
                                        ", ",
                                        "UPDATE " + ignore + table.name().quoted() + " SET ",
                                        " WHERE " + old.conditions.iterator().next())),
                        false,
                        now.name);
            } else if (old != null && old.count > 1) {
                fewer.computeIfAbsent(row.keyDigest(), any -> values(row));
            }
        });
        // Equal rows cannot be told apart, so where there are too many, all go and the right number comes back.
        fewer.keySet().removeIf(id -> requireNonNull(wanted.get(id)).count >= requireNonNull(has.get(id)).count);
        List<Rows> gone = has.entrySet().stream()
                .filter(rows -> !wanted.containsKey(rows.getKey()) || fewer.containsKey(rows.getKey()))
                .map(Map.Entry::getValue)
                .toList();
        changes += gone.size();
        delete(gone, out);
        fewer.forEach((id, values) -> Collections.nCopies(requireNonNull(wanted.get(id)).count, values)
                .forEach(copy -> out.write(copy, true, requireNonNull(wanted.get(id)).name)));
    }

    private void delete(List<Rows> gone, Writer out) {
        String delete = "DELETE FROM " + table.name().quoted() + " WHERE ";
        if (!key.isEmpty()) {
            gone.forEach(rows -> out.write(delete + rows.conditions.iterator().next(), false, rows.name));
        } else if (!gone.isEmpty()) {
            out.write(
                    gone.stream()
                            .flatMap(rows -> rows.conditions.stream())
                            .collect(joining(",", delete + condition + " AND " + hash + " IN (", ")")),
                    false,
                    gone.get(0).name);
        }
    }

    private String name(int column) {
        return Sql.name(table.columns().get(column).name());
    }

    private String values(RowDigests.Digested row) {
        return IntStream.range(0, table.columns().size())
                .mapToObj(i -> digests.target().literal(i, row.cells()[i]))
                .collect(joining(",", "(", ")"));
    }

    private String insertInto(String ignore) {
        return IntStream.range(0, table.columns().size())
                .mapToObj(this::name)
                .collect(
                        joining(",", "INSERT " + ignore + "INTO " + table.name().quoted() + " (", ") VALUES "));
    }

    private void append(String sql, boolean insert, String row) {
        if (packet.length() + sql.length() > PACKET_BYTES) {
            flush();
        }
        packet.append(
                        insert && packetEndsInInsert
                                ? ","
                                : (packet.isEmpty() ? "" : ";") + (insert ? insertInto("IGNORE ") : ""))
                .append(sql);
        packetEndsInInsert = insert;
    }

    /** A failure must not end the stream of the target's rows, and the rows are then written one by one to find its cause. */
    private void flush() {
        try {
            if (!packet.isEmpty() && !failed) {
                send(packet.toString());
            }
        } catch (ServerError | DeadlockException e) {
            failed = true;
        }
        packet.setLength(0);
        packetEndsInInsert = false;
    }

    private void send(String sql) {
        byte[] bytes = sql.getBytes(UTF_8);
        if (bytes.length >= from.maxPacket()) {
            throw new StopException(
                    StopCode.ROW_REFUSED,
                    "A row of " + table.name() + " takes " + bytes.length
                            + " bytes as SQL. Raise the source's max_allowed_packet.");
        }
        from.send(bytes, bytes.length);
    }
}
