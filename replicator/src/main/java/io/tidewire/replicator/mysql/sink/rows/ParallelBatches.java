package io.tidewire.replicator.mysql.sink.rows;

import io.tidewire.replicator.model.api.ParallelWriter;
import io.tidewire.replicator.model.change.AppliedAhead;
import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import io.tidewire.replicator.mysql.sink.table.TargetTables;
import io.tidewire.replicator.support.Futures;
import io.tidewire.replicator.support.RangeSize;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;

/** Spreads the transactions of a batch over the writers. Conflicting transactions stay on one writer, in order. */
public final class ParallelBatches implements ParallelWriter {
    /** Larger batches fold more changes. But a transaction should end well within the 20 s for which TiDB's locks last without renewal. */
    private static final Duration TIME_PER_BATCH = Duration.ofSeconds(4);

    private static final long FIRST_BATCH = 30_000;

    /** Below this, a batch's time is mostly a lock wait or the network. */
    private static final long SMALLEST_BATCH = 5_000;

    private final RangeSize size = new RangeSize(FIRST_BATCH, TIME_PER_BATCH);
    private final WriterPool writers;
    private final TargetTables targets;
    private final CascadeGraph cascades;
    private final boolean locksGaps;
    private final Map<TargetTable, Conflicts> conflicts = new WeakHashMap<>();

    public ParallelBatches(WriterPool writers, TargetTables targets, CascadeGraph cascades, Flavor target) {
        this.writers = writers;
        this.targets = targets;
        this.cascades = cascades;
        locksGaps = target.has(Quirk.GAP_LOCKS);
    }

    @Override
    public int connections() {
        return writers.count();
    }

    @Override
    public Batch newBatch() {
        return new GroupedBatch();
    }

    @Override
    public Optional<AppliedAhead> fence(Position checkpoint) {
        cascades.forgetSpellings();
        return writers.fence(checkpoint);
    }

    private final class GroupedBatch implements Batch, RowWrite.Writer {
        private final ConflictGroups groups = new ConflictGroups(
                table -> conflicts.computeIfAbsent(table, key -> new Conflicts(key, locksGaps)), cascades::reach);
        private final ChangeMapper mapper = new ChangeMapper(targets, this, table -> true);
        private List<RowWrite> writes = List.of();
        private List<ConflictGroups.Partition> partitions = List.of();
        private List<CompletableFuture<Boolean>> started = List.of();
        private CompletableFuture<Duration> time = new CompletableFuture<>();
        private long rows;

        @Override
        public boolean add(Transaction transaction, List<RowChange> changes) {
            writes = new ArrayList<>(changes.size());
            changes.forEach(mapper::write);
            if (mapper.finish().isPresent()) {
                return false;
            }
            for (RowWrite write : writes) {
                if (write.table().lacksTransactions() || write.table().isSequence()) {
                    return false;
                }
                if (write.cascades()) {
                    cascades.reach(write.table());
                } // A writer's thread cannot load a definition.
            }
            groups.add(transaction, writes);
            rows += writes.size();
            return true;
        }

        @Override
        public boolean isFull() {
            return rows >= SMALLEST_BATCH && rows >= size.rows();
        }

        @Override
        public void write(RowWrite write) {
            writes.add(write);
        }

        @Override
        public Optional<Obstacle> finish() {
            return Optional.empty();
        }

        @Override
        public void partition() {
            partitions = groups.partitions(writers.count());
        }

        @Override
        public void start(Position end) {
            Stopwatch sinceStart = writers.stopwatch();
            started = writers.apply(partitions, end, cascades);
            time = CompletableFuture.allOf(started.toArray(CompletableFuture[]::new))
                    .thenApply(done -> sinceStart.elapsed());
        }

        @Override
        public boolean await() {
            boolean committed = !started.stream().map(Futures::result).toList().contains(false);
            size.took(rows, time.join(), Integer.MAX_VALUE);
            return committed;
        }
    }
}
