package io.tidewire.replicator.migration.verify;

import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.compare.Counterpart;
import io.tidewire.replicator.mysql.compare.PairedKey;
import io.tidewire.replicator.mysql.compare.RowComparison;
import io.tidewire.replicator.mysql.compare.RowDigests;
import io.tidewire.replicator.mysql.compare.ServerSums;
import io.tidewire.replicator.mysql.flavor.Flavor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;

/** Compares sets of rows of two tables with the same columns. Only a set whose checksums differ is fetched. Immutable. */
final class RowSets {
    /** Both servers' checksums of one set of rows, by bucket. */
    record Sums(Map<Long, ServerSums.Sum> source, Map<Long, ServerSums.Sum> target) {
        boolean agree() {
            return source.equals(target);
        }

        static long rows(Map<Long, ServerSums.Sum> sums) {
            return sums.values().stream().mapToLong(ServerSums.Sum::rows).sum();
        }
    }

    /** One set of rows, as a condition for each server. {@code unbounded} says that it may be a whole large table. */
    record Where(String source, String target, boolean unbounded) {}

    private final Table original;
    private final Counterpart counterpart;
    private final String filter;
    private final RowDigests.Sides sides;
    private final ServerSums sourceSums;
    private final ServerSums targetSums;

    /** {@code filter} is the condition that the source's rows have to meet. */
    RowSets(Flavor source, Table original, String filter, Flavor target, Counterpart counterpart) {
        this.original = original;
        this.filter = filter;
        this.counterpart = counterpart;
        sides = RowDigests.of(source, original, target, counterpart.table());
        sourceSums = sides.source().onServer(0);
        targetSums = sides.target().onServer(counterpart.from(), 1);
    }

    /** The same rows of the source, and on the target only those with their keys. */
    Where byKeys(SessionPair pair, Where where, PairedKey key) {
        List<List<String>> keys = new ArrayList<>();
        pair.source().read(original.name(), source -> {
            RowComparison.Selector.of(source, original.name(), onSource(pair, where))
                    .select(
                            key.source().expressions(),
                            cells -> keys.add(key.source().keyOf(cells)));
            return true;
        });
        return new Where(where.source(), key.target().among(keys), false);
    }

    private String onSource(SessionPair pair, Where where) {
        return pair.whileAlive(where.source()) + " AND " + filter;
    }

    /** {@code eachRow} runs for each row of the source, if the set is unbounded. */
    Sums sums(SessionPair pair, Where where, Runnable eachRow) {
        Session target = pair.target();
        target.doing("reading " + counterpart.table().name());
        String onSource = onSource(pair, where);
        return new Sums(
                pair.source()
                        .read(
                                original.name(),
                                source -> where.unbounded()
                                        ? sourceSums.readInBuckets(source, onSource, eachRow)
                                        : sourceSums.read(source, onSource)),
                where.unbounded()
                        ? targetSums.readInBuckets(target, where.target(), () -> {})
                        : targetSums.read(target, where.target()));
    }

    /** Finds the rows that make the checksums differ. There may be none, as servers print some equal values differently. */
    RowComparison.Result differences(SessionPair pair, Where where, Sums sums) {
        Set<Long> buckets = new TreeSet<>(sums.source().keySet());
        buckets.addAll(sums.target().keySet());
        buckets.removeIf(bucket ->
                Objects.equals(sums.source().get(bucket), sums.target().get(bucket)));
        String onSource = onSource(pair, where) + (where.unbounded() ? " AND " + sourceSums.among(buckets) : "");
        String onTarget = where.target() + (where.unbounded() ? " AND " + targetSums.among(buckets) : "");
        return new RowComparison(
                        sides,
                        (expressions, out) -> pair.source().read(original.name(), source -> {
                            RowComparison.Selector.of(source, original.name(), onSource)
                                    .select(expressions, out);
                            return true;
                        }),
                        RowComparison.Selector.of(pair.target(), counterpart, onTarget))
                .run();
    }
}
