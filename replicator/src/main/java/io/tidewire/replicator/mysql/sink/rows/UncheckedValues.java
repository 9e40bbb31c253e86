package io.tidewire.replicator.mysql.sink.rows;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Values of a text foreign key that a child may have, and that have not been looked up yet to see whether a parent has the same bytes.
 * For ASCII text under the usual collations, it can tell without a server that none of them is another spelling of some value.
 */
final class UncheckedValues {
    private final List<Column> columns;
    private final Set<KeyValue> values = new HashSet<>();
    private final Map<KeyValue, KeyValue> byFolded = new HashMap<>();

    /** Whether {@link #byFolded} lacks some value. */
    private boolean incomplete;

    /** {@code columns} have the source's collations. */
    UncheckedValues(List<Column> columns) {
        this.columns = columns;
    }

    void add(KeyValue value) {
        if (values.add(value)) {
            Optional<KeyValue> folded = fold(value);
            incomplete |= folded.isEmpty() || byFolded.putIfAbsent(folded.get(), value) != null;
        }
    }

    void remove(KeyValue value) {
        if (values.remove(value)) {
            fold(value).ifPresent(folded -> byFolded.remove(folded, value));
        }
    }

    /** Whether one of them may be equal to {@code value} on the source, and yet have other bytes. */
    boolean maySpell(KeyValue value) {
        return !values.isEmpty()
                && (incomplete
                        || fold(value)
                                .map(folded ->
                                        !byFolded.getOrDefault(folded, value).equals(value))
                                .orElse(true));
    }

    int size() {
        return values.size();
    }

    /** Returns all values, and keeps none. */
    Set<KeyValue> drain() {
        Set<KeyValue> all = new HashSet<>(values);
        values.clear();
        byFolded.clear();
        incomplete = false;
        return all;
    }

    /** A form that all equal values share. Empty if only the source can tell what equals this value. */
    private Optional<KeyValue> fold(KeyValue value) {
        List<ByteBuffer> parts = new ArrayList<>(value.parts());
        for (int i = 0; i < parts.size(); i++) {
            Column column = columns.get(i);
            if (column.family() == Family.TEXT) {
                if (!Collations.isPlain(column.collation()) || !Collations.isPrintableAscii(value.part(i))) {
                    return Optional.empty();
                }
                String text = new String(value.part(i), US_ASCII);
                parts.set(
                        i,
                        ByteBuffer.wrap(
                                text.stripTrailing().toLowerCase(Locale.ROOT).getBytes(US_ASCII)));
            }
        }
        return Optional.of(new KeyValue(parts));
    }
}
