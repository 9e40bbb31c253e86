package io.tidewire.replicator.mysql.sink.state;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.task.RehearsedShape;
import io.tidewire.replicator.mysql.client.Session;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The table tidewire.rehearsal, to which each mirroring proxy adds what it has found. */
public record RehearsalStore(Session target, String task) {
    private static final int ROWS_A_STATEMENT = 100;

    /** The worst come first. */
    public List<RehearsedShape> read() {
        return !StateFormat.isCurrent(target)
                ? List.of()
                : target
                        .query(
                                "SELECT id, shape, seen, tried, timed, source_micros, target_micros, errors, error, differences, difference FROM tidewire.rehearsal WHERE task = ?",
                                task)
                        .stream()
                        .map(row -> new RehearsedShape(
                                row.text(0),
                                row.text(1),
                                row.number(2),
                                row.number(3),
                                row.number(4),
                                row.number(5),
                                row.number(6),
                                row.number(7),
                                row.text(8),
                                row.number(9),
                                row.text(10)))
                        .sorted(RehearsedShape.WORST_FIRST)
                        .toList();
    }

    /** Adds all or nothing. The rows are written in one order, so that proxies cannot deadlock. */
    public void add(List<RehearsedShape> shapes) {
        List<RehearsedShape> sorted =
                shapes.stream().sorted(Comparator.comparing(RehearsedShape::id)).toList();
        String updates = Stream.concat(
                        Stream.of("seen", "tried", "timed", "source_micros", "target_micros", "errors", "differences")
                                .map("%1$s = %1$s + VALUES(%1$s)"::formatted),
                        Stream.of("error", "difference")
                                .map("%1$s = IF(VALUES(%1$s) = '', %1$s, VALUES(%1$s))"::formatted))
                .collect(joining(", "));
        target.begin();
        for (int start = 0; start < sorted.size(); start += ROWS_A_STATEMENT) {
            List<RehearsedShape> some = sorted.subList(start, Math.min(sorted.size(), start + ROWS_A_STATEMENT));
            target.execute(
                    "INSERT INTO tidewire.rehearsal VALUES "
                            + String.join(
                                    ", ", Collections.nCopies(some.size(), "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"))
                            + " ON DUPLICATE KEY UPDATE " + updates,
                    some.stream()
                            .flatMap(one -> Stream.<Object>of(
                                    task,
                                    one.id(),
                                    one.shape(),
                                    one.seen(),
                                    one.tried(),
                                    one.timed(),
                                    one.sourceMicros(),
                                    one.targetMicros(),
                                    one.errors(),
                                    one.error(),
                                    one.differences(),
                                    one.difference()))
                            .toArray());
        }
        target.execute("COMMIT");
    }

    public void clear() {
        target.execute("DELETE FROM tidewire.rehearsal WHERE task = ?", task);
    }
}
