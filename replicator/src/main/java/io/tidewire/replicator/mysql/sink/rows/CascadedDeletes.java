package io.tidewire.replicator.mysql.sink.rows;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;

/** The foreign key values whose rows have been deleted from one table by cascades, each with the time of its last cascade. */
final class CascadedDeletes {
    private static final Set<Family> TRACKED = EnumSet.of(Family.INTEGER, Family.BINARY, Family.TEXT);

    private final Map<List<Integer>, Map<KeyValue, Long>> byColumns = new HashMap<>();

    /** Whether the images and the target have the same bytes for a value of these columns. */
    static boolean canTrack(TargetTable table, List<Integer> columns) {
        for (int position : columns) {
            Column column = table.columns().get(position);
            if (column.generated() || !TRACKED.contains(column.family())) {
                return false;
            }
        }
        return true;
    }

    void add(List<Integer> columns, Set<KeyValue> values, long time) {
        Map<KeyValue, Long> times = byColumns.computeIfAbsent(columns, key -> new LinkedHashMap<>());
        values.forEach(value -> times.put(value, time));
    }

    /** Whether a cascade after {@code time} has reached a row with these values. An image that lacks a key's columns is not reached. */
    boolean reachedAfter(Row row, long time) {
        for (Map.Entry<List<Integer>, Map<KeyValue, Long>> key : byColumns.entrySet()) {
            Long reached = row.hasAll(key.getKey())
                    ? key.getValue().get(KeyValue.of(row, key.getKey()).orElse(null))
                    : null;
            if (reached != null && reached > time) {
                return true;
            }
        }
        return false;
    }

    /** Whether a stored row with this image is certain to outlast the deletes. */
    boolean spare(Row row) {
        for (List<Integer> columns : byColumns.keySet()) {
            if (!row.hasAll(columns)) {
                return false;
            }
        }
        return !reachedAfter(row, 0);
    }

    void forEach(BiConsumer<List<Integer>, List<KeyValue>> delete) {
        byColumns.forEach((columns, times) -> delete.accept(columns, List.copyOf(times.keySet())));
    }
}
