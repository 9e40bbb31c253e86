package io.tidewire.replicator.mysql.sink.rows;

import io.tidewire.replicator.model.change.Row;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The values of a foreign key's columns, none of them NULL, in the form that {@link Row} describes. */
record KeyValue(List<ByteBuffer> parts) {
    /** Empty if a part is NULL, since such a value refers to no row. */
    static Optional<KeyValue> of(@Nullable Object[] parts) {
        List<ByteBuffer> wrapped = new ArrayList<>(parts.length);
        for (Object part : parts) {
            if (!(part instanceof byte[] bytes)) {
                return Optional.empty();
            }
            wrapped.add(ByteBuffer.wrap(bytes));
        }
        return Optional.of(new KeyValue(wrapped));
    }

    /** {@code row} must have all of {@code columns}. */
    static Optional<KeyValue> of(Row row, List<Integer> columns) {
        @Nullable Object[] parts = new Object[columns.size()];
        for (int i = 0; i < parts.length; i++) {
            parts[i] = row.get(columns.get(i));
        }
        return of(parts);
    }

    byte[] part(int index) {
        return parts.get(index).array();
    }
}
