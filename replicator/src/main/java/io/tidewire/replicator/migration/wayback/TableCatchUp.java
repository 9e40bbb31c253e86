package io.tidewire.replicator.migration.wayback;

import static java.util.stream.Collectors.toCollection;

import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.compare.PairedKey;
import io.tidewire.replicator.mysql.compare.RowComparison;
import io.tidewire.replicator.mysql.compare.RowDigests;
import io.tidewire.replicator.mysql.compare.ServerSums;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.support.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds the rows in which a range of one table differs. Both servers checksum the range in buckets, by a hash of the key, and
 * only the buckets that differ are fetched. Several workers may call it, for different ranges.
 */
final class TableCatchUp {
    private static final int ROWS_A_RANGE = 50_000;

    /** The most rows whose digests are in memory, and that one transaction writes. */
    private static final int ROWS_A_BATCH = 50_000;

    /** A row that the source does not take as the target has it. */
    record Refusal(String text, boolean isDuplicate) {}

    final CatchUp.TablePair pair;

    /** Whether the last round has left rows unwritten. */
    boolean isUnfinished;

    private final Table source;
    private final Table target;
    private final RowDigests.Sides digests;
    private final ServerSums sourceSums;
    private final ServerSums targetSums;
    private Optional<PairedKey> key;
    private List<KeyRange> ranges = List.of(KeyRange.ALL);

    TableCatchUp(SourceServer server, CatchUp.TablePair pair, Flavor targetFlavor) {
        this.pair = pair;
        // The source computes its generated columns itself, and may get other values than the target.
        List<Integer> kept = IntStream.range(0, pair.source().columns().size())
                .filter(i -> !pair.source().columns().get(i).generated())
                .boxed()
                .toList();
        source = withColumns(pair.source(), kept);
        target = withColumns(pair.onTarget(), kept);
        digests = RowDigests.of(server.flavor(), source, targetFlavor, target);
        sourceSums = digests.source().onServer(0);
        targetSums = digests.target().onServer(1);
        key = PairedKey.of(server, source, targetFlavor, target);
    }

    private static Table withColumns(Table table, List<Integer> columns) {
        return new Table(
                table.entry(),
                columns.stream().map(table.columns()::get).toList(),
                table.indexes(),
                table.definition());
    }

    List<KeyRange> ranges() {
        return ranges;
    }

    /** The target has the rows that the source is about to get, so it makes the better bounds. */
    void cut(CatchUp.Link link) {
        List<KeyRange> found = new ArrayList<>(List.of(KeyRange.ALL));
        for (int known = 0; key.isPresent() && known < found.size(); known++) {
            KeyRange rest = found.remove(known);
            found.addAll(
                    key.get().sortsAlike()
                            ? key.get().target().cut(link.to(), rest, ROWS_A_RANGE)
                            : key.get().source().cut(link.from(), rest, ROWS_A_RANGE));
        }
        ranges = found;
    }

    /** Returns false if some rows are left for {@link #writeOneByOne}. */
    boolean writeInBulk(CatchUp.Link link, KeyRange range, LongAdder written) {
        boolean complete = true;
        for (RowBatch batch : differing(link, range)) {
            complete &= batch.writeInBulk(written);
        }
        return complete;
    }

    /** Call it on one thread. */
    Optional<Refusal> writeOneByOne(CatchUp.Link link, KeyRange range, LongAdder written) {
        Optional<Refusal> refusal = differing(link, range).stream()
                .flatMap(batch -> batch.writeOneByOne(written).stream())
                .findFirst();
        if (refusal.isPresent() && key.isPresent() && !key.get().sortsAlike() && ranges.size() > 1) {
            // The servers may only disagree about which range the row belongs to.
            key = Optional.empty();
            ranges = List.of(KeyRange.ALL);
            writeInBulk(link, KeyRange.ALL, written);
            return writeOneByOne(link, KeyRange.ALL, written);
        }
        return refusal;
    }

    private List<RowBatch> differing(CatchUp.Link link, KeyRange range) {
        String onSource = key.map(paired -> paired.source().condition(range)).orElse("TRUE");
        String onTarget = key.map(paired -> paired.target().condition(range)).orElse("TRUE");
        link.from().doing("reading " + source.name());
        link.to().doing("reading " + target.name());
        CompletableFuture<Map<Long, ServerSums.Sum>> reading =
                CompletableFuture.supplyAsync(() -> targetSums.readByBucket(link.to(), onTarget), link.threads());
        Map<Long, ServerSums.Sum> has = sourceSums.readByBucket(link.from(), onSource);
        Map<Long, ServerSums.Sum> wanted = Futures.result(reading);

        List<List<Long>> batches = new ArrayList<>();
        long rows = ROWS_A_BATCH;
        ServerSums.Sum none = new ServerSums.Sum(0, 0);
        for (long bucket :
                Stream.concat(has.keySet().stream(), wanted.keySet().stream()).collect(toCollection(TreeSet::new))) {
            if (!Objects.equals(has.get(bucket), wanted.get(bucket))) {
                if (rows >= ROWS_A_BATCH) {
                    batches.add(new ArrayList<>());
                    rows = 0;
                }
                batches.get(batches.size() - 1).add(bucket);
                rows += Math.max(
                        has.getOrDefault(bucket, none).rows(),
                        wanted.getOrDefault(bucket, none).rows());
            }
        }
        return batches.stream()
                .map(buckets -> new RowBatch(
                        link,
                        source,
                        digests,
                        sourceSums.hash(),
                        onSource + " AND " + sourceSums.among(buckets),
                        RowComparison.Selector.of(
                                link.to(), target.name(), onTarget + " AND " + targetSums.among(buckets))))
                .toList();
    }
}
