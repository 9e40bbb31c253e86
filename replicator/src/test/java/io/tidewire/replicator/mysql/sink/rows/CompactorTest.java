package io.tidewire.replicator.mysql.sink.rows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.mysql.flavor.TestFlavors;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Compacted operations have to leave the same rows as the source's changes did. */
class CompactorTest {
    private static final int SEEDS = 40;

    @ParameterizedTest
    @MethodSource("io.tidewire.replicator.mysql.sink.rows.Workload#shapesAndImages")
    void givesTheSourcesRows(Workload.Shape shape, Workload.Images images) {
        run(shape, images);
    }

    @Test
    void usesEveryKindOfOperation() {
        assertThat(run(Workload.Shape.PRIMARY_KEY, Workload.Images.FULL))
                .containsExactlyInAnyOrder("insert", "delete", "delete nothing", "upsert", "narrow upsert");
        // A CHECK needs whole rows in an upsert, so a long row gets an UPDATE.
        assertThat(run(Workload.Shape.CHECKED, Workload.Images.FULL))
                .containsExactlyInAnyOrder("insert", "delete", "delete nothing", "update", "upsert");
    }

    @Test
    void compactsUpdatesWithPartialImages() {
        assertThat(run(Workload.Shape.PRIMARY_KEY, Workload.Images.MINIMAL)).contains("bulk update");
    }

    /** Rows differ in which columns change, and the further apart their keys are, the fewer share an UPDATE. */
    @Test
    void updatesManyRowsAtOnce() {
        TargetTable table = Workload.Shape.PRIMARY_KEY.table();
        Set<String> operations = new HashSet<>();
        for (int seed = 0; seed < 12; seed++) {
            Random random = new Random(seed);
            List<List<String>> before = new ArrayList<>();
            List<List<String>> after = new ArrayList<>();
            for (int id = -3; before.size() < 700; id += 1 + random.nextInt(1 + seed)) {
                before.add(List.of(String.valueOf(id), "0", "b", "c"));
                after.add(List.of(
                        String.valueOf(id),
                        String.valueOf(1 + random.nextInt(1 + seed % 3)),
                        random.nextInt(9) == 0 ? ModelTable.NULL : "b",
                        "c"));
            }
            ModelTable target = new ModelTable(table, TestFlavors.named("tidb"), before);
            Compactor compactor = new NetChanges(table, target, 2_000 << seed % 4, () -> 3);
            for (int i = 0; i < before.size(); i++) {
                compactor.add(new RowWrite(
                        table,
                        Workload.image(before.get(i), any -> true),
                        Workload.image(after.get(i), any -> true),
                        false));
            }
            compactor.release();
            assertThat(Set.copyOf(target.rows())).as("seed %d", seed).isEqualTo(Set.copyOf(after));
            operations.addAll(target.operations());
        }
        assertThat(operations).contains("bulk update", "narrow upsert");
    }

    @Test
    void deletesManyRowsWithoutAKeyAtOnce() {
        assertThat(run(Workload.Shape.KEYLESS, Workload.Images.FULL)).contains("delete equal");
        assertThat(run(Workload.Shape.KEYLESS_WITH_UNIQUE, Workload.Images.FULL))
                .doesNotContain("delete equal");
    }

    @ParameterizedTest
    @CsvSource({
        "PRIMARY_KEY, FULL",
        "PRIMARY_KEY, MIXED",
        "UNIQUE_KEY, FULL",
        "UNIQUE_KEY, MINIMAL",
        "COMPOSITE_KEYS, FULL",
        "COMPOSITE_KEYS, MIXED"
    })
    void cascadesDeleteTheRowsOfTheirMoment(Workload.Shape shape, Workload.Images images) {
        TargetTable table = shape.table(new TargetTable.CascadeRole(true, false, false, new BitSet()));
        int buffered = 0;
        for (int seed = 0; seed < 50 * SEEDS; seed++) {
            Random random = new Random(seed);
            Workload source = new Workload(table, images, random, 5);
            ModelTable target = new ModelTable(table, TestFlavors.named("mysql"), source.rows());
            Compactor compactor = new NetChanges(table, target, 1_000, () -> 3);
            for (int cascades = random.nextInt(6); cascades >= 0; cascades--) {
                source.next(random.nextInt(8)).forEach(compactor::add);
                List<Integer> column = List.of(random.nextInt(2));
                KeyValue value = source.cascade(column.get(0));
                if (compactor.deleteWhere(column, Set.of(value))) {
                    buffered++;
                } else {
                    compactor.release();
                    target.deleteWhere(table, column, List.of(value));
                }
            }
            source.next(random.nextInt(8)).forEach(compactor::add);
            compactor.release();
            assertThat(target.rows()).as("seed %d", seed).isEqualTo(source.rows());
        }
        assertThat(buffered).isGreaterThan(SEEDS);
    }

    /** The row is long enough to get an UPDATE of its own. */
    @Test
    void aRowThatMovesToARecreatedParentOutlastsItsCascade() {
        TargetTable table = Workload.Shape.CHECKED.table();
        String text = "x".repeat(2_000);
        ModelTable target = new ModelTable(table, TestFlavors.named("mysql"), List.of(List.of("1", "1", "b", text)));
        Compactor compactor = new NetChanges(table, target, 10_000, () -> 1);
        assertThat(compactor.deleteWhere(
                        List.of(1), Set.of(KeyValue.of(row("2"), List.of(0)).orElseThrow())))
                .isTrue();
        compactor.add(new RowWrite(table, row("1", "1", "b", text), row("1", "2", "b", text), false));
        compactor.release();
        assertThat(target.operations()).contains("update");
        assertThat(target.rows()).containsExactly(List.of("1", "2", "b", text));
    }

    @Test
    void changesRowsInPlaceBesideASecondUniqueKeyThatStays() {
        assertThat(run(Workload.Shape.UNIQUE_KEY, Workload.Images.FULL)).contains("upsert");
    }

    /**
     * Row 'a' is to be updated in place, and the delete that checks that 'A' is absent finds it. The wrong count rolls the
     * batch back, and its changes are then written row by row. That costs time, but no data.
     */
    @Test
    void aKeyThatChangesCaseAndBackFailsItsBatch() {
        TargetTable table = Workload.Shape.CASE_INSENSITIVE_KEY.table();
        ModelTable target = new ModelTable(table, TestFlavors.named("tidb"), List.of(List.of("a", "1")));
        Compactor compactor = new NetChanges(table, target, 1_000, () -> 1);
        compactor.add(new RowWrite(table, row("a", "1"), row("A", "1"), false));
        compactor.add(new RowWrite(table, row("A", "1"), row("a", "2"), false));
        assertThatThrownBy(compactor::release).isInstanceOf(ModelTable.EqualKeyDeleted.class);
    }

    private static Row row(String... values) {
        return Workload.image(List.of(values), column -> true);
    }

    private static Set<String> run(Workload.Shape shape, Workload.Images images) {
        TargetTable table = shape.table();
        Set<String> operations = new HashSet<>();
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            Workload source = new Workload(table, images, random, 8);
            ModelTable target =
                    new ModelTable(table, TestFlavors.named(seed % 2 == 0 ? "mysql" : "tidb"), source.rows());
            int statementBytes = 50 << random.nextInt(10);
            Compactor compactor = table.key().isEmpty()
                    ? new KeylessChanges(table, target, statementBytes)
                    : new NetChanges(table, target, statementBytes, () -> 1 + random.nextInt(4));
            assertThatCode(() -> {
                        for (int batch = 0; batch < 4; batch++) {
                            try {
                                source.next(1 + random.nextInt(20)).forEach(compactor::add);
                                compactor.release();
                            } catch (ModelTable.EqualKeyDeleted e) {
                                return; // See aKeyThatChangesCaseAndBackFailsItsBatch.
                            }
                            assertThat(target.rows()).isEqualTo(source.rows());
                        }
                    })
                    .as("seed %d", seed)
                    .doesNotThrowAnyException();
            operations.addAll(target.operations());
        }
        return operations;
    }
}
