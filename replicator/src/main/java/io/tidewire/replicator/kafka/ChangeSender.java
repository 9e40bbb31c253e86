package io.tidewire.replicator.kafka;

import static java.util.stream.Collectors.groupingBy;

import io.tidewire.replicator.kafka.canal.Stamp;
import io.tidewire.replicator.model.api.RangeJudge;
import io.tidewire.replicator.model.api.Sink;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.ExecutedGtids;
import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.schema.KeyRange;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sends the row changes of one commit. A change to a key range that a copy has yet to send is left out, since the copy will have its
 * result. So a consumer gets each row once, and no change to a row that it has not got.
 */
final class ChangeSender implements Sink.ChangeWriter {
    /** Changes wait up to these limits, so that the source can be asked about many keys at once. */
    private static final int MOST_WAITING = 2_000;

    private static final long MOST_WAITING_BYTES = 4 << 20;

    private record Waiting(Feed.Route route, RowChange change, Stamp stamp) {}

    private final Feed feed;
    private final TaskTables tables;
    private final RangeJudge judge;
    private final RowMessages messages;
    private final Map<Feed.Route, List<KeyRange>> uncopied = new HashMap<>();
    private final List<Waiting> waiting = new ArrayList<>();
    private long waitingBytes;
    /** Empty for a source without GTIDs. */
    private final Optional<ExecutedGtids> executed;

    private Stamp stamp;
    private Optional<Obstacle> obstacle = Optional.empty();

    ChangeSender(Feed feed, TaskTables tables, RangeJudge judge, Optional<Position> checkpoint) {
        this.feed = feed;
        this.tables = tables;
        this.judge = judge;
        messages = new RowMessages(feed);
        executed = checkpoint.map(Position::gtids).map(ExecutedGtids::new);
        stamp = feed.now();
    }

    @Override
    public void begin(Transaction transaction) {
        if (executed.isPresent() && !transaction.gtid().isEmpty()) {
            executed.get().add(transaction.gtid());
        }
        stamp = new Stamp(
                1000 * transaction.epochSeconds(),
                executed.map(Object::toString).orElse(""));
    }

    @Override
    public void write(RowChange change) {
        Feed.Route route = feed.routeOf(change.table());
        if (obstacle.isEmpty() && !(isWhole(change.before(), change) && isWhole(change.after(), change))) {
            obstacle = Optional.of(
                    new Recopy(
                            route.name,
                            "a row image lacks columns; keep binlog_row_image=FULL and binlog_row_value_options='' in every session to avoid that"));
        }
        if (obstacle.isPresent()) {
            return;
        }
        if (waiting.isEmpty() && uncopiedOf(route).isEmpty()) {
            messages.add(route, change.before(), change.after(), change.statement(), stamp);
            return;
        }
        waiting.add(new Waiting(route, change, stamp));
        waitingBytes += change.footprint();
        if (waiting.size() >= MOST_WAITING || waitingBytes >= MOST_WAITING_BYTES) {
            release();
        }
    }

    private static boolean isWhole(@Nullable Row row, RowChange change) {
        return row == null || row.isFullImage(change.table());
    }

    private List<KeyRange> uncopiedOf(Feed.Route route) {
        return uncopied.computeIfAbsent(
                route, any -> tables.state(route.name).remaining().ranges());
    }

    private void release() {
        Set<Row> leftOut = Collections.newSetFromMap(new IdentityHashMap<>());
        waiting.stream()
                .filter(one -> !uncopiedOf(one.route()).isEmpty())
                .collect(groupingBy(Waiting::route))
                .forEach((route, changes) -> {
                    List<Row> rows = changes.stream()
                            .flatMap(one -> Stream.of(
                                    one.change().before(), one.change().after()))
                            .filter(Objects::nonNull)
                            .toList();
                    judge.within(route.table, uncopiedOf(route), rows).stream()
                            .mapToObj(rows::get)
                            .forEach(leftOut::add);
                });
        for (Waiting one : waiting) {
            RowChange change = one.change();
            messages.add(
                    one.route(),
                    leftOut.contains(change.before()) ? null : change.before(),
                    leftOut.contains(change.after()) ? null : change.after(),
                    change.statement(),
                    one.stamp());
        }
        waiting.clear();
        waitingBytes = 0;
    }

    @Override
    public Optional<Obstacle> finish() {
        if (obstacle.isEmpty()) {
            release();
            messages.flush();
            feed.record();
        }
        return obstacle;
    }
}
