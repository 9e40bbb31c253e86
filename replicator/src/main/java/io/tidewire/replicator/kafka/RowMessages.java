package io.tidewire.replicator.kafka;

import io.tidewire.replicator.kafka.canal.FlatMessage;
import io.tidewire.replicator.kafka.canal.Stamp;
import io.tidewire.replicator.model.change.Row;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gathers the rows of one statement into messages, one for each partition, and sends them. */
final class RowMessages {
    /** A message ends once its rows have this many bytes. */
    private static final long MESSAGE_BYTES = 32 << 10;

    private static final BitSet NO_COLUMNS = new BitSet();

    private static final class Open {
        final FlatMessage.Rows rows;
        long bytes;

        Open(FlatMessage.Type type, BitSet changed) {
            rows = new FlatMessage.Rows(
                    type, new ArrayList<>(), type == FlatMessage.Type.UPDATE ? new ArrayList<>() : List.of(), changed);
        }
    }

    /** What the open messages have in common. */
    private static final class Run {
        final Feed.Route route;
        final FlatMessage.Type type;
        final long statement;
        final Stamp stamp;

        Run(Feed.Route route, FlatMessage.Type type, long statement, Stamp stamp) {
            this.route = route;
            this.type = type;
            this.statement = statement;
            this.stamp = stamp;
        }
    }

    private final Feed feed;
    private final Map<Integer, Open> open = new LinkedHashMap<>();
    private @Nullable Run run;

    RowMessages(Feed feed) {
        this.feed = feed;
    }

    /** An update that moves its row to another partition becomes a delete and an insert, so that each partition has whole histories. */
    void add(Feed.Route route, @Nullable Row before, @Nullable Row after, long statement, Stamp stamp) {
        int from = before == null ? -1 : route.partitionOf(before);
        int to = after == null ? -1 : route.partitionOf(after);
        if (after != null && from == to) {
            add(continuing(route, FlatMessage.Type.UPDATE, statement, stamp), to, after, before);
            return;
        }
        if (before != null) {
            add(continuing(route, FlatMessage.Type.DELETE, statement, stamp), from, before, null);
        }
        if (after != null) {
            add(continuing(route, FlatMessage.Type.INSERT, statement, stamp), to, after, null);
        }
    }

    private Run continuing(Feed.Route route, FlatMessage.Type type, long statement, Stamp stamp) {
        Run current = run;
        if (current == null
                || current.statement != statement
                || current.type != type
                || !current.route.equals(route)
                || !current.stamp.equals(stamp)) {
            flush();
            current = new Run(route, type, statement, stamp);
            run = current;
        }
        return current;
    }

    private void add(Run current, int partition, Row row, @Nullable Row before) {
        BitSet changed = before == null ? NO_COLUMNS : current.route.format.changed(before, row);
        if (before != null && changed.isEmpty()) {
            return; // Only a dropped column has changed.
        }
        Open message = open.get(partition);
        // Flink takes a column that any row of a message has in "old" for one that every row has there.
        if (message != null && (message.bytes > MESSAGE_BYTES || !isWithin(changed, message.rows.changed()))) {
            flush();
            message = null;
        }
        if (message == null) {
            message = new Open(current.type, changed);
            open.put(partition, message);
        }
        message.rows.data().add(row);
        message.bytes += row.size();
        if (before != null) {
            message.rows.befores().add(before);
        }
    }

    private static boolean isWithin(BitSet some, BitSet all) {
        for (int i = some.nextSetBit(0); i >= 0; i = some.nextSetBit(i + 1)) {
            if (!all.get(i)) {
                return false;
            }
        }
        return true;
    }

    void flush() {
        Run current = run;
        if (current != null) {
            open.forEach((partition, message) -> feed.send(current.route, partition, current.stamp, message.rows));
            open.clear();
        }
    }
}
