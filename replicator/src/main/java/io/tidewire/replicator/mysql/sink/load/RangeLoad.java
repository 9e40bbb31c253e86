package io.tidewire.replicator.mysql.sink.load;

import io.tidewire.replicator.model.api.Loader;
import io.tidewire.replicator.model.api.Snapshot;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.rules.Misfit;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.client.KeyOrder;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.compare.Counterpart;
import io.tidewire.replicator.mysql.compare.RowComparison;
import io.tidewire.replicator.mysql.compare.RowDigests;
import io.tidewire.replicator.mysql.sink.rows.RowWriter;
import io.tidewire.replicator.mysql.sink.rows.WriterPool;
import io.tidewire.replicator.mysql.sink.table.Shard;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.support.Futures;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Writes the rows of one key range: on the parallel writers, or on the task's own session, which the readers use in turn. */
final class RangeLoad implements Loader.RangeWriter {
    /** A range whose first chunk has at most this many rows is not worth opening more connections. */
    private static final int FEW_ROWS = 1_000;

    private final SourceServer source;
    private final Session session;
    private final StateStore store;
    private final WriterPool writers;
    private final Table original;
    private final TargetTable table;
    private final AtomicBoolean meetsRows;
    private final Optional<Shard> shard;
    private final Counterpart counterpart;
    private final Deque<CompletableFuture<Boolean>> inFlight = new ArrayDeque<>();
    private boolean first = true;
    private boolean doubts;

    /** {@code meetsRows} is shared by the table's ranges, and says whether one has found rows that were there already. */
    RangeLoad(
            SourceServer source,
            Session session,
            StateStore store,
            WriterPool writers,
            Table original,
            TargetTable table,
            Optional<Shard> shard,
            AtomicBoolean meetsRows) {
        this.shard = shard;
        counterpart =
                shard.map(Shard::counterpart).orElseGet(() -> new Counterpart(table.definition(), table.storage()));
        this.source = source;
        this.session = session;
        this.store = store;
        this.writers = writers;
        this.original = original;
        this.table = table;
        this.meetsRows = meetsRows;
    }

    @Override
    public void write(List<Row> chunk) {
        send(chunk, writer -> insert(writer, chunk) || table.hasDoubtfulColumns());
    }

    @Override
    public void writeAndCheck(List<Row> chunk) {
        send(chunk, writer -> {
            if (insert(writer, chunk) || table.hasDoubtfulColumns()) {
                chunk.forEach(row -> new RowWriter(writer).confirm(table, row));
            }
            return false;
        });
    }

    /** Returns whether the target may have changed a value. A plain INSERT is fastest, and most ranges are still empty. */
    private boolean insert(Session writer, List<Row> chunk) {
        writer.doing("copying " + table.name());
        if (!meetsRows.get()) {
            try {
                return new RowWriter(writer).insert(table, chunk);
            } catch (TableStop e) {
                if (e.stopCode() != StopCode.DUPLICATE_KEY || !table.isCopying()) {
                    throw e;
                }
                meetsRows.set(true);
            }
        }
        return new RowWriter(writer)
                .insertMissing(table, chunk, rows -> shard.orElseThrow().requireOwn(rows));
    }

    private void send(List<Row> chunk, Predicate<Session> insertion) {
        shard.ifPresent(into -> chunk.replaceAll(into::extend));
        Predicate<Session> work = writer -> {
            try {
                return insertion.test(writer);
            } catch (TableStop stop) {
                throw shard.map(into -> into.explain(stop, chunk)).orElse(stop);
            }
        };
        chunk.forEach(table::convert);
        boolean few = first && chunk.size() <= FEW_ROWS && !writers.isOpen();
        first = false;
        // A chunk of one row may be very large, and several such chunks at once may not fit the heap.
        if (table.lacksTransactions()) {
            // Only a single server has such tables, and there the session cannot outlive its lock.
            synchronized (session) {
                doubts |= work.test(session);
            }
        } else if (few || chunk.size() == 1 || writers.count() == 1) {
            store.transact(() -> doubts |= work.test(session));
        } else {
            inFlight.add(writers.copy(work));
        }
        while (!inFlight.isEmpty() && inFlight.getFirst().isDone()) {
            doubts |= Futures.result(inFlight.removeFirst());
        }
    }

    @Override
    public void flush() {
        while (!inFlight.isEmpty()) {
            doubts |= Futures.result(inFlight.removeFirst());
        }
    }

    @Override
    public void check(Snapshot.TableReader reader, KeyRange range) {
        if (!doubts || table.isSequence()) {
            return;
        }
        RowComparison.Selector onSource = (expressions, out) -> reader.select(range, expressions, out);
        List<String> conditions = table.isCopying() ? conditions(onSource) : List.of("TRUE");
        RowComparison.Selector onTarget = (expressions, out) -> {
            synchronized (session) {
                conditions.forEach(condition -> RowComparison.Selector.of(session, counterpart, condition)
                        .select(expressions, out));
            }
        };
        difference(column -> true, onSource, onTarget).ifPresent(difference -> {
            TableStop stop = new TableStop(
                    StopCode.VALUE_CHANGED,
                    table.name(),
                    "the target stores or computes other values than the source: " + difference + ".",
                    misfit(onSource, onTarget));
            throw shard.map(into -> into.explain(stop, List.of())).orElse(stop);
        });
    }

    /** The generated columns that differ, if no other column does. */
    private Optional<Misfit> misfit(RowComparison.Selector onSource, RowComparison.Selector onTarget) {
        IntPredicate stored = column -> !table.columns().get(column).generated();
        if (!table.hasDoubtfulColumns()
                || difference(stored, onSource, onTarget).isPresent()) {
            return Optional.empty();
        }
        return Optional.of(new Misfit(
                Misfit.Kind.COMPUTED,
                IntStream.range(0, table.columns().size())
                        .filter(i -> !stored.test(i)
                                && difference(stored.or(column -> column == i), onSource, onTarget)
                                        .isPresent())
                        .mapToObj(i -> table.columns().get(i).name())
                        .toList()));
    }

    private Optional<String> difference(
            IntPredicate columns, RowComparison.Selector onSource, RowComparison.Selector onTarget) {
        return new RowComparison(
                        RowDigests.of(
                                source.flavor(),
                                only(columns, original),
                                session.flavor(),
                                only(columns, counterpart.table())),
                        onSource,
                        onTarget)
                .run().differences().stream().findFirst();
    }

    private static Table only(IntPredicate columns, Table table) {
        return new Table(
                table.entry(),
                IntStream.range(0, table.columns().size())
                        .filter(columns)
                        .mapToObj(table.columns()::get)
                        .toList(),
                table.indexes(),
                table.definition());
    }

    /** The target may sort keys in another order, so its rows of a range are found by their keys. */
    private List<String> conditions(RowComparison.Selector onSource) {
        KeyOrder key = KeyOrder.of(original).orElseThrow();
        List<List<String>> keys = new ArrayList<>();
        onSource.select(key.expressions(), cells -> keys.add(key.keyOf(cells)));
        return KeyOrder.inBatches(keys).stream()
                .map(key.onTarget(counterpart.table(), source, session.flavor())::among)
                .toList();
    }
}
