package io.tidewire.replicator.mysql.sink.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.schema.TestTables;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.table.Arrival;
import io.tidewire.replicator.mysql.sink.table.Sharing;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.provider.Arguments;

/** Random changes that a source could have made to one table. Values come from a small set, so that keys are often reused. */
final class Workload {
    /** The tables to test. */
    enum Shape {
        PRIMARY_KEY("id INT NOT NULL, a INT DEFAULT NULL, b TEXT DEFAULT NULL, c TEXT, PRIMARY KEY (id)"),
        CHECKED("id INT NOT NULL, a INT, b TEXT, c TEXT, PRIMARY KEY (id), CONSTRAINT k CHECK (a >= 0)"),
        UNIQUE_KEY("id INT NOT NULL, a INT, b TEXT, PRIMARY KEY (id), UNIQUE INDEX u (a)"),
        COMPOSITE_KEYS(
                "id INT NOT NULL, a TINYINT NOT NULL, b INT, c TINYINT, PRIMARY KEY (id, a), UNIQUE INDEX u (b, c)"),
        CASE_INSENSITIVE_KEY("id VARCHAR(9) COLLATE utf8mb4_general_ci NOT NULL, a INT, PRIMARY KEY (id)"),
        PADDED_KEY("id VARCHAR(9) NOT NULL, a INT, PRIMARY KEY (id)"),
        PREFIX_KEY("id INT NOT NULL, a VARCHAR(9) COLLATE utf8mb4_general_ci, PRIMARY KEY (id), UNIQUE INDEX u (a(1))"),
        UNKNOWN_COLLATION("id VARCHAR(9) COLLATE utf8mb4_czech_ci NOT NULL, a INT, PRIMARY KEY (id)"),
        KEYLESS("a TINYINT, b TINYINT"),
        KEYLESS_WITH_INDEX("a INT, b TINYINT, INDEX i (a)"),
        KEYLESS_WITH_UNIQUE("a INT, b TINYINT, UNIQUE INDEX u (a)");

        private final String elements;

        Shape(String elements) {
            this.elements = elements;
        }

        TargetTable table() {
            return table(TargetTable.CascadeRole.NONE);
        }

        TargetTable table(TargetTable.CascadeRole role) {
            return new TargetTable(
                    TestTables.parse("CREATE TABLE t (" + elements + ")"),
                    new TableName("d", "t"),
                    TableMapping.NONE,
                    (source, target) -> null,
                    role,
                    false,
                    Arrival.PLAIN,
                    Sharing.NONE);
        }
    }

    /** The source's binlog_row_image. MIXED chooses anew for each change, as sessions with different settings do. */
    enum Images {
        FULL,
        MINIMAL,
        MIXED
    }

    private final TargetTable table;
    private final Images images;
    private final Random random;
    private final int distinctValues;
    private final List<List<String>> rows = new ArrayList<>();

    /** {@code distinctValues} is at most 26. */
    Workload(TargetTable table, Images images, Random random, int distinctValues) {
        this.table = table;
        this.images = images;
        this.random = random;
        this.distinctValues = distinctValues;
        next(distinctValues);
    }

    static Stream<Arguments> shapesAndImages() {
        return Stream.of(Shape.values())
                .flatMap(shape -> Stream.of(Images.values()).map(images -> Arguments.of(shape, images)));
    }

    /** The source's rows after the changes so far. */
    List<List<String>> rows() {
        return rows.stream().sorted(Comparator.comparing(Object::toString)).toList();
    }

    List<RowWrite> next(int count) {
        List<RowWrite> changes = new ArrayList<>();
        while (changes.size() < count) {
            int dice = rows.isEmpty() ? 0 : random.nextInt(10);
            List<String> before = dice < 3 ? null : rows.remove(random.nextInt(rows.size()));
            List<String> after = dice >= 8 ? null : randomRow(before);
            boolean refused = after != null
                    && (after.equals(before) || rows.stream().anyMatch(row -> ModelTable.collide(table, after, row)));
            Optional.ofNullable(refused ? before : after).ifPresent(rows::add);
            if (!refused) {
                changes.add(logged(before, after));
            }
        }
        return changes;
    }

    /** Deletes the rows that have some value in a column, with no change in the binlog, and returns that value. */
    KeyValue cascade(int column) {
        KeyValue value = KeyValue.of(new Object[] {
                    String.valueOf(random.nextInt(distinctValues)).getBytes(UTF_8)
                })
                .orElseThrow();
        rows.removeIf(row -> refersTo(row, List.of(column), value));
        return value;
    }

    static boolean refersTo(List<String> row, List<Integer> columns, KeyValue value) {
        return IntStream.range(0, columns.size())
                .allMatch(part -> row.get(columns.get(part)).equals(new String(value.part(part), UTF_8)));
    }

    private List<String> randomRow(@Nullable List<String> before) {
        return IntStream.range(0, table.columns().size())
                .mapToObj(i -> before != null && random.nextInt(3) > 0
                        ? before.get(i)
                        : randomValue(table.columns().get(i)))
                .toList();
    }

    private String randomValue(Column column) {
        if (column.nullable() && random.nextInt(6) == 0) {
            return ModelTable.NULL;
        }
        int number = random.nextInt(distinctValues);
        String letter = random.nextInt(40) == 0 ? "é" : Character.toString((random.nextBoolean() ? 'a' : 'A') + number);
        return switch (column.type()) {
            case "tinyint" -> String.valueOf(number % 2);
            case "int" -> String.valueOf(number);
            // The size of the unchanged values decides between an UPDATE and an upsert.
            case "text" -> letter.repeat(List.of(1, 700, 1_100).get(random.nextInt(3)));
            default -> letter + List.of("", " ", "x").get(random.nextInt(3));
        };
    }

    private RowWrite logged(@Nullable List<String> before, @Nullable List<String> after) {
        boolean full = images == Images.FULL || (images == Images.MIXED && random.nextBoolean());
        return new RowWrite(
                table,
                before == null
                        ? null
                        : image(
                                before,
                                i -> full
                                        || table.key().isEmpty()
                                        || table.key().contains(i)),
                after == null
                        ? null
                        : image(
                                after,
                                i -> full || !after.get(i).equals(before == null ? ModelTable.NULL : before.get(i))),
                false);
    }

    static Row image(List<String> values, IntPredicate logged) {
        Row row = new Row(values.size(), new BitSet());
        IntStream.range(0, values.size())
                .filter(logged)
                .forEach(i -> row.set(
                        i,
                        values.get(i).equals(ModelTable.NULL)
                                ? null
                                : values.get(i).getBytes(UTF_8)));
        return row;
    }
}
