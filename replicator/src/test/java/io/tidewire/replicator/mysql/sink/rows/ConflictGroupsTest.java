package io.tidewire.replicator.mysql.sink.rows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.tidewire.replicator.model.change.Json;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.TestFlavors;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import io.tidewire.replicator.support.EventBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** However the writers' partitions interleave, the target has to end with the source's rows. */
class ConflictGroupsTest {
    private static final int SEEDS = 12;
    private static final int BATCHES = 15;
    private static final Flavor TARGET = TestFlavors.named("tidb");

    @ParameterizedTest
    @MethodSource("io.tidewire.replicator.mysql.sink.rows.Workload#shapesAndImages")
    void anyInterleavingGivesTheSourcesRows(Workload.Shape shape, Workload.Images images) {
        boolean serial = Set.of(
                        Workload.Shape.KEYLESS, Workload.Shape.KEYLESS_WITH_UNIQUE, Workload.Shape.UNKNOWN_COLLATION)
                .contains(shape);
        assertThat(mostPartitions(shape, images, false) == 1)
                .as("stays on one writer, unless a batch only inserts")
                .isEqualTo(serial);
    }

    @Test
    void gapLocksKeepATableWithASecondUniqueKeyOnOneWriter() {
        assertThat(mostPartitions(Workload.Shape.UNIQUE_KEY, Workload.Images.FULL, true))
                .isOne();
        assertThat(mostPartitions(Workload.Shape.PRIMARY_KEY, Workload.Images.FULL, true))
                .isGreaterThan(1);
    }

    private static RowWrite change(TargetTable table, int id, boolean deletes) {
        Row row = Workload.image(Collections.nCopies(table.columns().size(), String.valueOf(id)), column -> true);
        return deletes ? new RowWrite(table, row, null, true) : new RowWrite(table, null, row, true);
    }

    private static List<Integer> partitionSizes(List<RowWrite> changes, Map<TargetTable, Set<TargetTable>> reach) {
        ConflictGroups groups = new ConflictGroups(table -> new Conflicts(table, true), reach::get);
        IntStream.range(0, changes.size()).forEach(i -> groups.add(transaction(i), List.of(changes.get(i))));
        return groups.partitions(4).stream()
                .map(partition -> partition.changes().size())
                .toList();
    }

    @Test
    void insertsIntoATableWithoutAKeyConflictOnlyBesideOtherChanges() {
        TargetTable log = Workload.Shape.KEYLESS.table();
        assertThat(partitionSizes(List.of(change(log, 1, false), change(log, 1, false)), Map.of()))
                .containsExactly(1, 1);
        assertThat(partitionSizes(List.of(change(log, 1, false), change(log, 2, true)), Map.of()))
                .containsExactly(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCascadeConflictsWithTheTablesThatItReaches(boolean byText) {
        TargetTable parent =
                Workload.Shape.PRIMARY_KEY.table(new TargetTable.CascadeRole(true, byText, true, new BitSet()));
        TargetTable child =
                Workload.Shape.PRIMARY_KEY.table(new TargetTable.CascadeRole(true, byText, false, new BitSet()));
        List<RowWrite> changes = List.of(
                change(child, 1, false), change(child, 2, false), change(parent, 3, true), change(parent, 4, false));
        Map<TargetTable, Set<TargetTable>> reach = Map.of(parent, Set.of(child));
        assertThat(partitionSizes(changes, reach)).isEqualTo(byText ? List.of(4) : List.of(3, 1));
        assertThat(partitionSizes(changes.subList(0, 2), reach)).isEqualTo(byText ? List.of(2) : List.of(1, 1));
    }

    /** Enough transactions and keys to make the arrays grow. */
    @Test
    void spreadsALargeBatchEvenly() {
        TargetTable table = Workload.Shape.PRIMARY_KEY.table();
        Conflicts conflicts = new Conflicts(table, false);
        ConflictGroups groups = new ConflictGroups(any -> conflicts, any -> Set.of());
        for (int i = 0; i < 4_000; i++) {
            Row row = new Row(table.columns().size(), new BitSet());
            row.set(0, String.valueOf(i % 2_000).getBytes(UTF_8));
            groups.add(
                    transaction(i),
                    List.of(i < 2_000 ? new RowWrite(table, null, row, false) : new RowWrite(table, row, null, false)));
        }
        assertThat(groups.partitions(4)).hasSize(4).allSatisfy(partition -> {
            assertThat(partition.transactions()).hasSize(1_000);
            assertThat(partition.transactions().stream()
                            .map(each -> each.endOffset() % 2_000)
                            .distinct())
                    .hasSize(500);
        });
    }

    private static int mostPartitions(Workload.Shape shape, Workload.Images images, boolean locksGaps) {
        TargetTable table = shape.table();
        AtomicInteger most = new AtomicInteger();
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            Workload source = new Workload(table, images, random, 12);
            assertThatCode(() -> {
                        for (int batch = 0; batch < BATCHES; batch++) {
                            most.accumulateAndGet(applyBatch(table, source, locksGaps, random), Math::max);
                        }
                    })
                    .as("seed %d", seed)
                    .doesNotThrowAnyException();
        }
        return most.get();
    }

    private static int applyBatch(TargetTable table, Workload source, boolean locksGaps, Random random) {
        List<List<String>> start = source.rows();
        Conflicts conflicts = new Conflicts(table, locksGaps);
        ConflictGroups groups = new ConflictGroups(any -> conflicts, any -> Set.of());
        List<List<RowWrite>> transactions = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            transactions.add(source.next(random.nextInt(3)));
            groups.add(transaction(i), transactions.get(i));
        }
        int writers = 2 + random.nextInt(5);
        List<ConflictGroups.Partition> partitions = groups.partitions(writers);
        assertThat(partitions).hasSizeLessThanOrEqualTo(writers);
        for (ConflictGroups.Partition partition : partitions) {
            List<Integer> numbers = partition.transactions().stream()
                    .map(each -> (int) each.endOffset())
                    .toList();
            assertThat(numbers).isNotEmpty().isSorted();
            assertThat(partition.changes())
                    .as("whole transactions")
                    .isEqualTo(numbers.stream()
                            .flatMap(i -> transactions.get(i).stream())
                            .toList());
        }
        for (boolean lastWriterFirst : List.of(true, false)) {
            ModelTable target = new ModelTable(table, TARGET, start);
            List<Deque<RowWrite>> queues = new ArrayList<>();
            partitions.forEach(partition -> queues.add(new ArrayDeque<>(partition.changes())));
            while (!queues.isEmpty()) {
                target.change(queues.get(lastWriterFirst ? queues.size() - 1 : random.nextInt(queues.size()))
                        .remove());
                queues.removeIf(Deque::isEmpty);
            }
            assertThat(target.rows()).isEqualTo(source.rows());
        }
        return transactions.stream().flatMap(List::stream).allMatch(change -> change.before() == null)
                ? 0
                : partitions.size();
    }

    private static Transaction transaction(int number) {
        return new Transaction(
                "",
                "",
                "",
                "binlog.000001",
                number,
                0,
                List.of(),
                new EventBuffer(),
                Set.of(),
                Transaction.Ending.COMMIT,
                "");
    }

    @Test
    void aRowWithoutAKeyMayHoldJsonInAColumnOfAnotherType() {
        TargetTable table = Workload.Shape.KEYLESS_WITH_INDEX.table();
        Row row = Workload.image(List.of("1", "1"), column -> true);
        row.replace(1, new Json.Scalar(Json.Type.INTEGER, "1"));
        List<Long> hashes = new ArrayList<>();
        assertThat(new Conflicts(table, false).keys(new RowWrite(table, row, row, false), hashes::add))
                .isTrue();
        assertThat(hashes).hasSize(2).containsOnly(hashes.get(0));
    }
}
