package io.tidewire.replicator.model.task;

import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import java.util.List;

/**
 * A stored request to copy a table again, or some of it. The names of the components are part of the stored format.
 *
 * @param key the columns that {@code ranges} refer to, as {@link #keyOf} gives them
 * @param ranges empty for the whole table
 */
public record RecopyRequest(String reason, List<String> key, List<KeyRange> ranges) {
    /** The name by which an operator asks a task to forget its checkpoint, and to copy all tables again. */
    public static final TableName EVERYTHING = new TableName("*", "*");

    public RecopyRequest(String reason) {
        this(reason, List.of(), List.of());
    }

    public static List<String> keyOf(Table table) {
        return table.key().stream()
                .map(table.columns()::get)
                .map(column -> column.name() + " " + column.family() + " " + column.charset())
                .toList();
    }
}
