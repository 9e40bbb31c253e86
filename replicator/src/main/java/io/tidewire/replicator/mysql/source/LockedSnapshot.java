package io.tidewire.replicator.mysql.source;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.api.Snapshot;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.mysql.client.Estimates;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.io.Reader;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Non-transactional tables, such as MyISAM's, which no snapshot can hold still. They are locked against writes, and read into
 * buffers as fast as the source sends them, so that the lock never waits for the target.
 */
public final class LockedSnapshot implements Snapshot {
    /** The longest that the tables' writers wait, unless the operator has allowed more. */
    static final Duration LONGEST_LOCK = Duration.ofMillis(1500);

    /** A larger table is not likely to be read within {@link #LONGEST_LOCK}. */
    private static final Estimates.Size LARGEST = new Estimates.Size(500_000, 64L << 20);

    private final Map<TableName, RowBuffer> buffers = new HashMap<>();
    private final Function<Table, RowSelect> selects;
    private final Position position;
    private long largestRow = 1;

    /** {@code locked} runs once the source has granted the locks. */
    LockedSnapshot(
            List<Table> tables,
            Function<Table, RowSelect> selects,
            TableLocks locks,
            Duration limit,
            BinlogWindow window,
            Runnable locked)
            throws InterruptedException {
        this.selects = selects;
        try {
            position = window.read(locks.during(tables.stream().map(Table::name).toList(), "READ", limit, locker -> {
                        BinlogWindow.Bounds bounds = window.open();
                        locked.run();
                        largestRow = locker.maxPacket();
                        for (Table table : tables) {
                            locker.doing("reading " + table.name());
                            RowBuffer.inBlocks(
                                    locker,
                                    selects.apply(table).all(),
                                    buffers.computeIfAbsent(table.name(), name -> new RowBuffer())::add);
                        }
                        return bounds;
                    }))
                    .end();
        } catch (RuntimeException | InterruptedException e) {
            close();
            throw e;
        }
    }

    /** Stops the task at a table that could not be read without holding up its writers for too long. */
    public static void requireBriefOrAllowed(Entry table, Estimates estimates, SourceLimits limits) {
        if (table.lacksTransactions() && !limits.mayLock(table.name())) {
            Estimates.Size size = estimates.size(table.name());
            if (size.rows() > LARGEST.rows() || size.bytes() > LARGEST.bytes()) {
                throw needsLongLock(
                        table,
                        "with " + size.rows() + " rows in " + (size.bytes() >> 20) + " MB that is likely to take");
            }
        }
    }

    static StopException needsLongLock(Entry table, String evidence) {
        return new StopException(
                StopCode.TABLE_LOCK_NEEDED,
                table.name() + " has no transactions, so its writers have to wait while a copy reads it, and "
                        + evidence + " more than " + LONGEST_LOCK.toMillis()
                        + " ms. Convert it to InnoDB, or accept that wait with --allow-table-lock "
                        + TableStop.pattern(table.name()) + ".");
    }

    @Override
    public Position position() {
        return position;
    }

    @Override
    public boolean shows(Table table) {
        return buffers.containsKey(table.name());
    }

    @Override
    public List<RowChange> arrivals(Table table) {
        return List.of();
    }

    @Override
    public long largestRow() {
        return largestRow;
    }

    @Override
    public List<Reader> readers() {
        return List.of(table -> new Buffered(requireNonNull(buffers.get(table.name())), selects.apply(table)));
    }

    private record Buffered(RowBuffer rows, RowSelect select) implements TableReader {
        @Override
        public List<KeyRange> cut(KeyRange range, long most) {
            return List.of(range);
        }

        @Override
        public void read(KeyRange range, Consumer<Row> stable, Consumer<Row> others) {
            rows.forEach(result -> others.accept(select.row(result)));
        }

        /** The lock is gone, so no row is stable. */
        @Override
        public void select(KeyRange range, List<String> expressions, Consumer<byte[][]> out) {}
    }

    /** The source holds nothing for this snapshot, so it never expires. */
    @Override
    public boolean expireAfter(Duration time) {
        return true;
    }

    @Override
    public void abandon() {}

    @Override
    public void close() {
        buffers.values().forEach(RowBuffer::close);
    }
}
