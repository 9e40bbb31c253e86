package io.tidewire.replicator.mysql.sink.rows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;

/** A table in memory. It enforces unique keys, and fails an operation that finds other rows than it has to. */
final class ModelTable implements RowOperations {
    /** How a row of the model spells NULL. */
    static final String NULL = "NULL";

    /** A delete that had to find no row found a row whose key is equal only by its collation. */
    static final class EqualKeyDeleted extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final TargetTable table;
    private final Flavor flavor;
    private final List<List<String>> rows;
    private final Set<String> operations = new HashSet<>();

    ModelTable(TargetTable table, Flavor flavor, List<List<String>> rows) {
        this.table = table;
        this.flavor = flavor;
        this.rows = new ArrayList<>(rows);
    }

    List<List<String>> rows() {
        return rows.stream().sorted(Comparator.comparing(Object::toString)).toList();
    }

    /** The kinds of operation that it has had. */
    Set<String> operations() {
        return operations;
    }

    @Override
    public Flavor target() {
        return flavor;
    }

    @Override
    public void insert(TargetTable into, List<Row> images) {
        operations.add("insert");
        images.forEach(
                image -> add(merge(Collections.nCopies(table.columns().size(), NULL), image, table.everyColumn())));
    }

    @Override
    public void deleteByKey(TargetTable from, List<Row> images, int expected) {
        operations.add(expected == 0 ? "delete nothing" : "delete");
        if (expected == 0
                && rows.stream().anyMatch(row -> images.stream().anyMatch(image -> hasKeyInOtherBytes(row, image)))) {
            throw new EqualKeyDeleted();
        }
        int size = rows.size();
        rows.removeIf(row -> images.stream().anyMatch(image -> hasKey(row, image)));
        assertThat(size - rows.size()).as("deleted rows").isEqualTo(expected);
    }

    @Override
    public void deleteWhere(TargetTable from, List<Integer> columns, List<KeyValue> values) {
        operations.add("cascade");
        rows.removeIf(row -> values.stream().anyMatch(value -> Workload.refersTo(row, columns, value)));
    }

    @Override
    public void deleteEqual(TargetTable from, List<Row> images) {
        operations.add("delete equal");
        images.forEach(this::remove);
    }

    @Override
    public void overwrite(TargetTable in, BitSet columns, List<Row> images) {
        operations.add(columns.equals(table.everyColumn()) ? "upsert" : "narrow upsert");
        for (Row image : images) {
            List<String> old = remove(image);
            // Such a target gets a REPLACE, which resets the columns that it does not name.
            boolean replaces = columns.intersects(Overwrites.garbledBy(flavor, table));
            List<String> offered = merge(
                    Collections.nCopies(old.size(), "0"),
                    image,
                    table.upsertColumns().sentFor(columns));
            assertThat(rows).as("an upsert must meet no other row").noneMatch(other -> collide(table, offered, other));
            List<String> row = merge(replaces ? Collections.nCopies(old.size(), NULL) : old, image, columns);
            assertThat(row).as("an upsert has to change its row").isNotEqualTo(old);
            add(row);
        }
    }

    @Override
    public void update(TargetTable in, Row before, Row after) {
        operations.add("update");
        add(merge(remove(before), after, table.everyColumn()));
    }

    @Override
    public void update(BulkUpdate update) {
        operations.add("bulk update");
        update.rows().forEach(image -> add(merge(remove(image), image, update.columns())));
    }

    @Override
    public void confirmComputed(TargetTable in, List<Row> images) {
        images.forEach(image -> assertThat(rows).anyMatch(row -> hasKey(row, image)));
    }

    @Override
    public void change(RowWrite change) {
        Row before = change.before();
        Row after = change.after();
        if (before == null) {
            insert(table, List.of(requireNonNull(after)));
        } else if (after == null) {
            remove(before);
        } else {
            add(merge(remove(before), after, table.everyColumn()));
        }
    }

    private void add(List<String> row) {
        if (rows.stream().anyMatch(other -> collide(table, row, other))) {
            throw new AssertionError("duplicate key: " + row);
        }
        rows.add(row);
    }

    private List<String> remove(Row image) {
        for (int i = 0; i < rows.size(); i++) {
            List<String> row = rows.get(i);
            if (table.identifies(image)
                    ? hasKey(row, image)
                    : merge(row, image, table.everyColumn()).equals(row)) {
                return rows.remove(i);
            }
        }
        throw new AssertionError("no row matches "
                + merge(Collections.nCopies(table.columns().size(), "?"), image, table.everyColumn()));
    }

    private boolean hasKey(List<String> row, Row image) {
        return table.key().stream().allMatch(i -> areEqual(table.columns().get(i), 0, row.get(i), value(image, i)));
    }

    private boolean hasKeyInOtherBytes(List<String> row, Row image) {
        return hasKey(row, image)
                && table.key().stream().anyMatch(i -> !row.get(i).equals(value(image, i)));
    }

    private static List<String> merge(List<String> row, Row image, BitSet columns) {
        return IntStream.range(0, row.size())
                .mapToObj(i -> columns.get(i) && image.has(i) ? value(image, i) : row.get(i))
                .toList();
    }

    private static String value(Row image, int column) {
        return image.get(column) instanceof byte[] bytes ? new String(bytes, UTF_8) : NULL;
    }

    /** Whether a unique key forbids the two rows together. */
    static boolean collide(TargetTable table, List<String> one, List<String> other) {
        for (Index index : table.definition().indexes()) {
            boolean equal = index.unique();
            for (int part = 0; equal && part < index.columns().size(); part++) {
                int i = table.definition().indexOf(index.columns().get(part));
                equal = areEqual(table.columns().get(i), index.prefixes().get(part), one.get(i), other.get(i));
            }
            if (equal) {
                return true;
            }
        }
        return false;
    }

    private static boolean areEqual(Column column, long prefix, String one, String other) {
        return !one.equals(NULL)
                && !other.equals(NULL)
                && sortKey(column, prefix, one).equals(sortKey(column, prefix, other));
    }

    /** All collations of the model ignore trailing spaces, and the _ci collations also letter case and accents. */
    private static String sortKey(Column column, long prefix, String value) {
        String key = (prefix > 0 && value.length() > prefix ? value.substring(0, (int) prefix) : value).stripTrailing();
        return column.collation().endsWith("_ci") ? key.toLowerCase(Locale.ROOT).replace('é', 'e') : key;
    }
}
