package io.tidewire.replicator.engine.copy;

import static java.util.Objects.requireNonNullElse;

import io.tidewire.replicator.model.api.Loader;
import io.tidewire.replicator.model.api.Snapshot;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.RowChunks;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.CopyProgress;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.stop.SourceReadException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One table's share of a {@link Turn}. Several readers may work on it in parallel. */
final class TableCopy {

    private static final int ROWS_PER_CHUNK = 5_000;

    /** What a row that is left out counts for. It keeps a range from growing too large for rows that all meet a --where. */
    private static final int BYTES_OF_SKIPPED_ROW = 200;

    /** What the readers of a turn share. */
    record Tools(
            Loader loader,
            Throttle throttle,
            long rangeBytes,
            CopyProgress progress,
            Clock clock,
            BiConsumer<TableName, TableState> record) {}

    final TableName name;
    final Table table;
    final boolean inOnePiece;

    private final boolean beside;
    private final Ranges ranges;
    private final TableHistory history;
    private final Tools tools;
    private final Loader.TableWriter writer;
    private volatile boolean progressed;
    private volatile @Nullable SourceReadException failure;

    TableCopy(TableName name, Table table, TableState state, boolean inOnePiece, TableHistory history, Tools tools) {
        this.name = name;
        this.table = table;
        this.inOnePiece = inOnePiece;
        this.history = history;
        this.tools = tools;

        beside = state.remaining().beside();
        ranges = new Ranges(
                state.takesRows() ? state.remaining().ranges() : List.of(KeyRange.ALL),
                state.remaining().rows());
        writer = tools.loader().open(table);
    }

    /** Whether a row can be a sizeable part of the heap. */
    boolean mayHaveHugeRows() {
        return table.columns().stream()
                .anyMatch(column -> column.family() == Family.JSON
                        || column.family() == Family.OPAQUE
                        || column.octets() > 1 << 20);
    }

    /**
     * Copies one more range, and returns false if there is none.
     *
     * @param time how long it should take at most, so that the readers of a turn finish together
     * @param beforeChunk gets the range's writer before each chunk is written
     */
    boolean copyRange(Snapshot.TableReader reader, Duration time, Consumer<Loader.RangeWriter> beforeChunk) {
        Loader.RangeWriter out = writer.startRange();
        try {
            AtomicLong covered = new AtomicLong();
            Optional<KeyRange> range = failure != null
                    ? Optional.empty()
                    : ranges.take(free -> {
                        long wanted = history.rangeSize.rowsWithin(time);
                        List<KeyRange> parts = reader.cut(free, wanted);
                        covered.set(parts.size() > 1 ? wanted : 0);
                        return parts;
                    });
            range.ifPresent(taken -> copy(reader, taken, covered.get(), out, beforeChunk));
            return range.isPresent();
        } catch (SourceReadException e) {
            failure = requireNonNullElse(failure, e);
            out.flush(); // These rows are right only at the snapshot's position, so they must arrive before any
            // later change.
            throw e;
        }
    }

    /** {@code covered} is how many of the source's rows the range has before a --where, or 0 if that is not known. */
    private void copy(
            Snapshot.TableReader reader,
            KeyRange range,
            long covered,
            Loader.RangeWriter out,
            Consumer<Loader.RangeWriter> beforeChunk) {
        Stopwatch spent = tools.clock().stopwatch();
        AtomicLong rows = new AtomicLong();
        AtomicLong bytes = new AtomicLong();
        Function<Consumer<List<Row>>, RowChunks> chunks = write -> new RowChunks(
                ROWS_PER_CHUNK, tools.throttle().step(tools.loader().chunkBytes()), chunk -> {
                    long size = chunk.stream().mapToLong(Row::size).sum();
                    tools.throttle().acquire(size);
                    beforeChunk.accept(out);
                    write.accept(chunk);
                    rows.addAndGet(chunk.size());
                    bytes.addAndGet(size);
                    tools.progress().add(name, chunk.size());
                });
        RowChunks stable = chunks.apply(out::write);
        RowChunks others = chunks.apply(out::writeAndCheck);
        reader.read(range, stable::add, others::add);
        stable.flush();
        others.flush();
        out.flush();
        out.check(reader, range);
        long read = Math.max(covered, rows.get());
        long weight = bytes.get() + (read - rows.get()) * BYTES_OF_SKIPPED_ROW;
        history.rangeSize.took(read, spent.elapsed(), 1 + tools.rangeBytes() * read / Math.max(1, weight));
        progressed = true;
        synchronized (this) {
            tools.record().accept(name, ranges.finish(range, rows.get(), beside));
        }
    }

    boolean hasProgressed() {
        return progressed;
    }

    Optional<SourceReadException> failure() {
        return Optional.ofNullable(failure);
    }
}
