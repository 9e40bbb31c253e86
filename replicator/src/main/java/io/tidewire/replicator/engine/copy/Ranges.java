package io.tidewire.replicator.engine.copy;

import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.task.TableState;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Hands out the key ranges of one table to its readers. Thread-safe. */
final class Ranges {
    private final Deque<KeyRange> free;
    private final List<KeyRange> taken = new ArrayList<>();
    private long rows;

    /** {@code rows} is the number of rows in the ranges that are already finished. */
    Ranges(List<KeyRange> ranges, long rows) {
        free = new ArrayDeque<>(ranges);
        this.rows = rows;
    }

    /** The next range to copy, which {@code cut} may split off a larger one. Empty once all ranges are taken. */
    synchronized Optional<KeyRange> take(Function<KeyRange, List<KeyRange>> cut) {
        if (free.isEmpty()) {
            return Optional.empty();
        }
        List<KeyRange> parts = cut.apply(free.getFirst());
        free.removeFirst();
        parts.stream().skip(1).forEach(free::addLast); // so that the readers work far apart
        taken.add(parts.get(0));
        return Optional.of(parts.get(0));
    }

    /** Records that the rows of a range are committed, and returns the table's state after that. */
    synchronized TableState finish(KeyRange range, long rangeRows, boolean beside) {
        taken.remove(range);
        rows += rangeRows;
        List<KeyRange> left = Stream.concat(taken.stream(), free.stream()).toList();
        return TableState.of(left.isEmpty() ? TableState.Status.COPIED : TableState.Status.COPYING, left, rows, beside);
    }
}
