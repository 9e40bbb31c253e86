package io.tidewire.replicator.mysql.source;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.api.Snapshot;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.client.KeyOrder;
import io.tidewire.replicator.mysql.client.ReadSession;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.SourceReadException;
import java.math.BigInteger;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads one table's rows in one session's snapshot, and patches them. */
final class SourceRows implements Snapshot.TableReader {
    private final ReadSession session;
    private final Table table;
    private final RowPatch patch;
    private final RowSelect select;
    private final Optional<KeyOrder> order;
    private final boolean readsArrivals;

    /** The patch's edits of the rows that the snapshot has, by their keys as a query spells them. */
    private @Nullable Map<List<String>, RowPatch.Edit> edits;

    /** Whether the last range had a row for most of its integers. The next can then be cut without reading it twice. */
    private boolean dense;

    SourceRows(ReadSession session, Table table, RowPatch patch, RowSelect select, boolean readsArrivals) {
        this.readsArrivals = readsArrivals;
        this.session = session;
        this.table = table;
        this.patch = patch;
        this.select = select;
        order = KeyOrder.of(table);
    }

    @Override
    public List<KeyRange> cut(KeyRange range, long rows) {
        return order.map(key -> key.cutByArithmetic(range, rows)
                        .filter(parts -> dense)
                        .orElseGet(() ->
                                onSource(() -> session.read(table.name(), source -> key.cut(source, range, rows)))))
                .orElse(List.of(range));
    }

    @Override
    public void read(KeyRange range, Consumer<Row> stable, Consumer<Row> others) {
        if (order.isEmpty()) {
            onSource(() -> {
                ReadAhead.read(session, table.name(), select.all(), result -> stable.accept(select.row(result)));
                return true;
            });
            return;
        }
        Map<List<String>, RowPatch.Edit> found = edits();
        long[] count = {0};
        stream(select.from(rows(range)), result -> {
            count[0]++;
            Row row = select.row(result);
            RowPatch.Edit edit = found.isEmpty() ? null : found.get(patch.keyOf(row));
            if (edit == null) {
                stable.accept(row);
            } else if (!edit.replaces()) {
                others.accept(patch.overlay(requireNonNull(edit.image()), row));
            }
        });
        if (readsArrivals) {
            List<Row> arrivals = patch.arrivals().stream()
                    .map(change -> requireNonNull(change.after()))
                    .toList();
            onSource(() -> session.read(
                            table.name(),
                            source -> order.get()
                                    .within(
                                            List.of(range),
                                            arrivals.stream().map(patch::keyOf).toList(),
                                            source::query)))
                    .stream()
                    .mapToObj(arrivals::get)
                    .forEach(others);
        }
        dense = order.get()
                .capacity(range)
                .filter(most -> most.compareTo(BigInteger.valueOf(count[0] + count[0] / 2)) <= 0)
                .isPresent();
    }

    /** A query and the binlog can spell a key differently, so the server says which row each of the patch's keys finds. */
    private Map<List<String>, RowPatch.Edit> edits() {
        if (edits == null) {
            KeyOrder key = order.orElseThrow();
            Map<List<String>, RowPatch.Edit> found = new HashMap<>();
            // Keys such as 'a' and 'A' can find one row. That row has then lost its key, so such edits have to match
            // first.
            List<List<String>> keys = patch.keys().stream()
                    .sorted(Comparator.comparing(one -> !patch.editOf(one).replaces()))
                    .toList();
            for (List<List<String>> some : KeyOrder.inBatches(keys)) {
                String number = IntStream.range(0, some.size())
                        .mapToObj(i -> " WHEN " + key.among(List.of(some.get(i))) + " THEN " + i)
                        .collect(joining("", "CASE", " END"));
                stream(
                        "SELECT " + String.join(", ", key.expressions()) + ", " + number + " FROM " + key.from()
                                + " WHERE " + key.among(some),
                        row -> found.putIfAbsent(key.keyOf(row.cells()), patch.editOf(some.get((int)
                                row.number(key.columns().size())))));
            }
            edits = found;
        }
        return edits;
    }

    @Override
    public void select(KeyRange range, List<String> expressions, Consumer<byte[][]> out) {
        stream(
                "SELECT " + String.join(", ", expressions) + " FROM "
                        + select.filtered(order.map(key -> rows(range) + " AND " + key.notAmong(patch.keys()))
                                .orElse(table.name().quoted() + " WHERE TRUE")),
                row -> out.accept(row.cells()));
    }

    private String rows(KeyRange range) {
        return order.orElseThrow().from() + " WHERE " + order.orElseThrow().condition(range);
    }

    private void stream(String query, Consumer<ResultRow> out) {
        onSource(() -> session.read(table.name(), source -> {
            source.stream(query, out);
            return true;
        }));
    }

    private <T> T onSource(Supplier<T> work) {
        try {
            return work.get();
        } catch (RetryException | ServerError e) {
            throw session.threw(e) ? new SourceReadException(e, session.isLockConflict(e)) : e;
        }
    }
}
