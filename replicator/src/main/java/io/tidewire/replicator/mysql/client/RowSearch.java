package io.tidewire.replicator.mysql.client;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.RangeSize;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Searches a table of the source for rows that meet a condition, without holding the table for long. */
public record RowSearch(ReadSession source, Consumer<Table> cutShort) {
    /** The source cannot tell during a query that its client has frozen, so none may run for longer. */
    public static final Duration LONGEST_QUERY = Duration.ofSeconds(10);

    private static final long FIRST_ROWS = 1_000;
    private static final long MOST_ROWS = 1_000_000;

    /** Searches range by range until {@code isOver}, and describes the first row that it finds. */
    public Optional<String> find(Table table, String condition, BooleanSupplier isOver) {
        Optional<KeyOrder> order = KeyOrder.ofAnyEngine(table);
        RangeSize size = new RangeSize(FIRST_ROWS);
        Optional<String> found = Optional.empty();
        for (List<KeyRange> rest = List.of(KeyRange.ALL);
                !rest.isEmpty() && found.isEmpty() && !isOver.getAsBoolean(); ) {
            KeyRange free = rest.get(0);
            Stopwatch took = Clock.SYSTEM.stopwatch();
            List<KeyRange> parts = order.map(
                            key -> source.read(table.name(), session -> key.cut(session, free, size.rows())))
                    .orElse(rest);
            found = describeFirst(
                    table,
                    order.map(key -> key.condition(parts.get(0)) + " AND ").orElse("") + "(" + condition + ")");
            size.took(size.rows(), took.elapsed(), MOST_ROWS);
            rest = parts.subList(1, parts.size());
        }
        return found;
    }

    /** Whether one query of the whole table has a result. {@code rest} is all that follows its WHERE. */
    public boolean findsAny(Table table, String rest) {
        return first(table, "1", rest).isPresent();
    }

    private Optional<String> describeFirst(Table table, String condition) {
        List<Column> key = table.key().stream().map(table.columns()::get).toList();
        return first(table, key.stream().map(column -> column.exactly() + ", ").collect(joining()) + "1", condition)
                .map(row -> key.isEmpty()
                        ? "a row without a key"
                        : IntStream.range(0, key.size())
                                .mapToObj(i -> key.get(i).show(row.bytes(i)))
                                .collect(joining(", ", "the row (", ")")));
    }

    private Optional<ResultRow> first(Table table, String list, String rest) {
        String query = "SELECT " + list + " FROM " + table.name().quoted() + " WHERE " + rest + " LIMIT 1";
        try {
            return source.read(
                    table.name(), session -> session.first(session.flavor().withTimeLimit(query, LONGEST_QUERY)));
        } catch (ServerError e) {
            if (!e.ranOutOfTime()) {
                throw e;
            }
            cutShort.accept(table);
            return Optional.empty();
        }
    }
}
