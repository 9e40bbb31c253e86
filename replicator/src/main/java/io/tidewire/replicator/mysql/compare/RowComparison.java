package io.tidewire.replicator.mysql.compare;

import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Session;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Compares the rows of two tables that have the same columns, in bounded memory.
 *
 * <p>It fetches the rows themselves. A chunk here is the set of rows whose keys hash to one bucket. A first pass sums the row
 * digests of each chunk. Only if sums differ, a second pass keeps the keys of some of those chunks.
 */
public final class RowComparison {
    private static final int CHUNKS = 1 << 16;
    private static final int ROWS_KEPT = 20_000;
    public static final int MOST_REPORTED = 100;

    /**
     * What was found.
     *
     * @param more whether other rows differ too
     */
    public record Result(long sourceRows, long targetRows, List<String> differences, boolean more) {}

    /** The rows with one key on either side. */
    private static final class Tally {
        final String key;
        final long[] rows = new long[2];
        long sum;

        Tally(String key) {
            this.key = key;
        }
    }

    private final List<Consumer<Consumer<RowDigests.Digested>>> sides;

    /** Streams the values of SQL expressions for the rows of one side. It must see the same rows each time. */
    public interface Selector {
        void select(List<String> expressions, Consumer<byte[][]> out);

        /** For the rows of a table that meet a condition. */
        static Selector of(Session session, TableName table, String condition) {
            return of(session, table, table.quoted(), condition);
        }

        static Selector of(Session session, Counterpart target, String condition) {
            return of(session, target.table().name(), target.from(), condition);
        }

        private static Selector of(Session session, TableName table, String from, String condition) {
            return (expressions, out) -> {
                session.doing("reading " + table);
                session.stream(
                        "SELECT " + String.join(", ", expressions) + " FROM " + from + " WHERE " + condition,
                        row -> out.accept(row.cells()));
            };
        }
    }

    public RowComparison(RowDigests.Sides digests, Selector source, Selector target) {
        sides = List.of(
                out -> digests.source().read(source, out),
                out -> digests.target().read(target, out));
    }

    public Result run() {
        long[] sums = new long[CHUNKS];
        long[] sizes = new long[CHUNKS];
        long[] rows = new long[2];
        for (int side : List.of(0, 1)) {
            sides.get(side).accept(row -> {
                sums[chunk(row)] += side == 0 ? row.digest() : -row.digest();
                sizes[chunk(row)]++;
                rows[side]++;
            });
        }
        BitSet opened = new BitSet();
        boolean more = false;
        long kept = 0;
        for (int chunk = 0; chunk < CHUNKS; chunk++) {
            if (sums[chunk] != 0) {
                boolean fits = kept == 0 || kept + sizes[chunk] <= ROWS_KEPT;
                opened.set(chunk, fits);
                kept += fits ? sizes[chunk] : 0;
                more |= !fits;
            }
        }
        List<String> differences = opened.isEmpty() ? List.of() : differences(opened);
        return new Result(
                rows[0],
                rows[1],
                differences.stream().limit(MOST_REPORTED).toList(),
                more || differences.size() > MOST_REPORTED);
    }

    private List<String> differences(BitSet opened) {
        Map<Long, Tally> tallies = new LinkedHashMap<>();
        for (int side : List.of(0, 1)) {
            sides.get(side).accept(row -> {
                if (opened.get(chunk(row))) {
                    Tally tally = tallies.computeIfAbsent(
                            row.keyDigest(), digest -> new Tally(row.key().get()));
                    tally.rows[side]++;
                    tally.sum += side == 0 ? row.digest() : -row.digest();
                }
            });
        }
        List<String> found = tallies.values().stream()
                .filter(tally -> tally.sum != 0)
                .map(RowComparison::describe)
                .toList();
        return found.isEmpty() ? List.of("rows changed while they were compared") : found;
    }

    private static int chunk(RowDigests.Digested row) {
        return (int) (row.keyDigest() & (CHUNKS - 1));
    }

    private static String describe(Tally tally) {
        String row = "row (" + tally.key + ")";
        if (tally.rows[0] == tally.rows[1]) {
            return row + " differs";
        }
        if (tally.rows[0] + tally.rows[1] == 1) {
            return row + (tally.rows[0] == 1 ? " is missing on the target" : " is only on the target");
        }
        return row + " has " + tally.rows[0] + " copies on the source and " + tally.rows[1] + " on the target";
    }
}
