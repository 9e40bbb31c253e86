package io.tidewire.replicator.mysql.sink.rows;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.mysql.client.SortKeys;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/**
 * Finds the child rows that the source matches with a parent's text key, where the target's collation may match other rows.
 * A spelling is one of the byte strings that a collation treats as equal, such as 'abc' and 'ABC '.
 *
 * <p>Almost every child has the same bytes as its parent, and no other parent equals a unique parent, so such children
 * belong to that parent alone. This class keeps all other spellings, each with the source's sort key. One scan finds them at
 * the first cascade, and from then on each write is checked. One thread at a time may use it.
 */
final class Spellings {
    private static final int MAX_UNCHECKED = 5_000;

    private final Cascade cascade;
    private final SortKeys sortKeys;
    private final boolean storedAsUtf8;
    private final Map<List<ByteBuffer>, Set<KeyValue>> bySortKey = new HashMap<>();

    private final UncheckedValues unchecked;

    private boolean scanned;
    private long known;

    Spellings(Cascade cascade, SortKeys sortKeys, boolean storedAsUtf8) {
        this.cascade = cascade;
        this.sortKeys = sortKeys;
        this.storedAsUtf8 = storedAsUtf8;
        unchecked =
                new UncheckedValues(cascade.parts().mapToObj(cascade::column).toList());
    }

    /** Call it for each change to the parent or the child. */
    void track(RowWrite change) {
        Row before = change.before();
        Row result = change.result();
        if (change.table().equals(cascade.child()) && result != null && changes(change, cascade.columns())) {
            addUnchecked(result, cascade.columns());
        }
        // With foreign keys off, the source leaves the children of the old value behind.
        if (change.table().equals(cascade.parent())
                && before != null
                && !change.mayCascade()
                && changes(change, cascade.parentColumns())) {
            addUnchecked(before, cascade.parentColumns());
        }
    }

    private static boolean changes(RowWrite change, List<Integer> columns) {
        Row before = change.before();
        Row after = change.after();
        return before == null
                || after == null
                || columns.stream().anyMatch(column -> after.has(column) && !after.agrees(before, column));
    }

    private void addUnchecked(Row image, List<Integer> columns) {
        if (scanned && columns.stream().allMatch(image::has)) {
            KeyValue.of(image, columns).ifPresent(unchecked::add);
        } else {
            forget();
        }
    }

    /** The foreign key's columns if {@code table} is the child table, and otherwise none. */
    List<Integer> childColumnsIn(TargetTable table) {
        return table.equals(cascade.child()) ? cascade.columns() : List.of();
    }

    /** Makes the next cascade scan the child again. */
    void forget() {
        scanned = false;
        known = 0;
        bySortKey.clear();
        unchecked.drain();
    }

    /** Every spelling that a child of these values can have. Call it while the parents still have them. */
    Set<KeyValue> of(Set<KeyValue> parents, KeyQueries queries) {
        if (!scanned) {
            scan(queries);
        }
        if (!cascade.hasUniqueParent() || parents.stream().anyMatch(unchecked::maySpell)) {
            check(queries);
        }
        parents.forEach(unchecked::remove);
        Set<KeyValue> all = new LinkedHashSet<>(parents);
        if (!bySortKey.isEmpty()) {
            if (cascade.hasUnclearEquality()) {
                queries.giveUp(cascade.uncertain(
                        "no query can show which CHAR values InnoDB treats as equal under a NO PAD collation"));
            }
            sortKeys(List.copyOf(parents)).forEach(key -> all.addAll(bySortKey.getOrDefault(key, Set.of())));
        }
        return all;
    }

    private void scan(KeyQueries queries) {
        StringJoiner same = new StringJoiner(" AND ");
        cascade.parts().forEach(part -> {
            Column parent =
                    cascade.parent().columns().get(cascade.parentColumns().get(part));
            Column child = cascade.child().columns().get(cascade.columns().get(part));
            same.add("p." + Sql.name(parent.name()) + " = t." + Sql.name(child.name()));
            if (child.family() == Family.TEXT) {
                same.add(queries.bytes(parent, "p.") + " = " + queries.bytes(child, "t."));
            }
        });
        queries.flushTable(cascade.parent());
        keep(
                queries,
                queries.values(
                        cascade,
                        cascade.child(),
                        cascade.columns(),
                        cascade.hasUniqueParent()
                                ? "NOT EXISTS (SELECT 1 FROM "
                                        + cascade.parent().storage().quoted() + " p WHERE " + same + ")"
                                : "TRUE"));
        scanned = true;
    }

    void checkIfMany(KeyQueries queries) {
        if (unchecked.size() >= MAX_UNCHECKED) {
            check(queries);
        }
    }

    private void check(KeyQueries queries) {
        Set<KeyValue> values = unchecked.drain();
        if (cascade.hasUniqueParent()) {
            // The query returns the parents' own bytes, so it need not compare them.
            for (String condition : queries.conditions(cascade.parent(), cascade.parentColumns(), values, false)) {
                values.removeAll(queries.values(cascade, cascade.parent(), cascade.parentColumns(), condition));
            }
        }
        keep(queries, values);
    }

    private void keep(KeyQueries queries, Set<KeyValue> values) {
        List<KeyValue> list = queries.hasGivenUp() ? List.of() : List.copyOf(values);
        List<List<ByteBuffer>> keys = list.isEmpty() ? List.of() : sortKeys(list);
        for (int i = 0; i < list.size(); i++) {
            known += bySortKey
                            .computeIfAbsent(keys.get(i), key -> new HashSet<>())
                            .add(list.get(i))
                    ? 1
                    : 0;
        }
        queries.checkValueLimit(cascade, known);
    }

    private List<List<ByteBuffer>> sortKeys(List<KeyValue> values) {
        List<List<ByteBuffer>> keys = values.stream()
                .<List<ByteBuffer>>map(value -> new ArrayList<>(value.parts()))
                .toList();
        cascade.parts()
                .filter(part -> cascade.column(part).family() == Family.TEXT)
                .forEach(part -> {
                    String charset = storedAsUtf8
                            ? "utf8mb4"
                            : cascade.child()
                                    .columns()
                                    .get(cascade.columns().get(part))
                                    .charset();
                    List<ByteBuffer> weights = sortKeys.of(
                            cascade.column(part).collation(),
                            charset,
                            values.stream().map(value -> value.part(part)).toList());
                    for (int i = 0; i < keys.size(); i++) {
                        keys.get(i).set(part, weights.get(i));
                    }
                });
        return keys;
    }
}
