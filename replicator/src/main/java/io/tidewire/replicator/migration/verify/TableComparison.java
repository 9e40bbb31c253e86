package io.tidewire.replicator.migration.verify;

import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.task.RecopyRequest;
import io.tidewire.replicator.mysql.client.KeyOrder;
import io.tidewire.replicator.mysql.compare.Counterpart;
import io.tidewire.replicator.mysql.compare.PairedKey;
import io.tidewire.replicator.mysql.compare.RowComparison;
import io.tidewire.replicator.mysql.compare.ServerSums;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.RangeSize;
import io.tidewire.replicator.support.Stopwatch;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.LongConsumer;

/**
 * Compares the rows of two tables with the same columns, chunk by chunk, over as many turns as it takes. Rows that have changed just
 * as a turn's snapshots started are left for a later turn. Several workers may call it.
 */
final class TableComparison {
    private static final int FIRST_ROWS = 5_000;
    private static final int MOST_ROWS = 50_000;

    /** In how many turns in a row a key may change, and its row differ, before the table counts as not compared. */
    private static final int MOST_TRIES = 60;

    /** For a table whose rows are found on the target by their keys. */
    private static final int MOST_KEYS = 2_000;

    private static final int ROWS_TO_REPAIR = 1_000;

    /** A table with more ranges that differ is copied again as a whole. */
    private static final int MOST_RANGES_TO_REPAIR = 100;

    /** The rows of a range, or only those with some keys. {@code number} orders the chunks. */
    private record Chunk(int number, KeyRange range, Optional<Set<List<String>>> keys, int tries) {}

    private record Result(int number, RowComparison.Result rows, long fingerprint, List<KeyRange> toRepair) {}

    private final Table original;
    private final RowSets sets;
    private final Optional<PairedKey> keys;
    private final boolean sortsAlike;
    private final boolean hasSnapshots;
    private final boolean repairs;
    private final LongConsumer progress;
    private final boolean byKeys;
    private final RangeSize size;
    private final Deque<Chunk> due = new ArrayDeque<>();
    private final List<Chunk> later = new ArrayList<>();
    private final List<Result> results = new ArrayList<>();
    private final AtomicInteger found = new AtomicInteger();
    private final AtomicInteger rangesToRepair = new AtomicInteger();
    private Optional<KeyRange> uncut = Optional.of(KeyRange.ALL);
    private int chunks;
    private volatile boolean inOnePiece;

    /** Whether a range differs although the servers may only disagree about which rows belong to it. */
    private volatile boolean needsOnePiece;

    /** {@code progress} takes each number of rows that has been compared. */
    TableComparison(
            MysqlSource source,
            Table original,
            Flavor target,
            Counterpart counterpart,
            boolean repairs,
            LongConsumer progress) {
        Table targetTable = counterpart.table();
        byKeys = counterpart.hasOthersRows();
        size = new RangeSize(byKeys ? MOST_KEYS : FIRST_ROWS);
        this.original = original;
        this.repairs = repairs;
        this.progress = progress;
        sets = new RowSets(
                source.server().flavor(),
                original,
                original.entry().kind() == Entry.Kind.TABLE
                        ? source.router().filters().sqlOf(source.router().normal(original.name()))
                        : "TRUE",
                target,
                counterpart);
        keys = PairedKey.of(source.server(), original, target, targetTable);
        sortsAlike = byKeys || keys.map(PairedKey::sortsAlike).orElse(true);
        hasSnapshots = hasSnapshots(original) && hasSnapshots(targetTable);
        inOnePiece = keys.isEmpty();
    }

    /** False for a shard whose rows can be found on the target neither by their origin nor by their keys. */
    boolean isPossible() {
        return !byKeys || keys.isPresent();
    }

    static boolean hasSnapshots(Table table) {
        return table.entry().kind() == Entry.Kind.TABLE && !table.entry().lacksTransactions();
    }

    Table table() {
        return original;
    }

    /** Whether there are rows that no worker has been given yet, as opposed to rows that are only to be compared again. */
    synchronized boolean hasNewRows() {
        return uncut.isPresent();
    }

    /** Compares one more chunk, and returns false if there is none for this turn. */
    boolean compareNext(SessionPair pair, Set<List<String>> recent) {
        Optional<Chunk> next = take(pair);
        try {
            next.ifPresent(chunk -> compare(pair, chunk, keys.isEmpty() ? Set.of() : recent));
        } catch (RuntimeException e) {
            size.failed();
            postpone(next.orElseThrow());
            throw e;
        }
        return next.isPresent();
    }

    private synchronized Optional<Chunk> take(SessionPair pair) {
        if (needsOnePiece || !due.isEmpty() || uncut.isEmpty()) {
            return needsOnePiece ? Optional.empty() : Optional.ofNullable(due.poll());
        }
        List<KeyRange> parts = inOnePiece ? List.of(uncut.get()) : cut(pair, uncut.get(), size.rows());
        uncut = parts.stream().skip(1).findFirst();
        return Optional.of(new Chunk(chunks++, parts.get(0), Optional.empty(), 0));
    }

    private List<KeyRange> cut(SessionPair pair, KeyRange range, long rows) {
        return pair.source()
                .read(original.name(), source -> keys.orElseThrow().source().cut(source, range, rows));
    }

    private synchronized void postpone(Chunk chunk) {
        later.add(chunk);
    }

    private void compare(SessionPair pair, Chunk chunk, Set<List<String>> recent) {
        Set<List<String>> unsure = new HashSet<>(recent);
        chunk.keys().ifPresent(unsure::retainAll);
        boolean unbounded = inOnePiece && chunk.keys().isEmpty();
        Runnable eachRow = () -> progress.accept(1);
        Stopwatch spent = Clock.SYSTEM.stopwatch();

        // Most ranges have none of the recent keys, and the two snapshots often agree on those too.
        Set<List<String>> without = unbounded ? unsure : Set.of();
        RowSets.Sums sums = sets.sums(pair, where(pair, chunk, chunk.range(), without), eachRow);
        if (!unbounded && chunk.keys().isEmpty()) {
            size.took(RowSets.Sums.rows(sums.source()), spent.elapsed(), byKeys ? MOST_KEYS : MOST_ROWS);
            progress.accept(RowSets.Sums.rows(sums.source()));
        }
        if (!sums.agree() && !without.equals(unsure)) {
            without = unsure;
            sums = sets.sums(pair, where(pair, chunk, chunk.range(), without), eachRow);
        }
        Result result = judge(pair, chunk, without, sums);
        synchronized (this) {
            results.add(result);
            if (!without.isEmpty()) {
                later.add(new Chunk(chunk.number(), chunk.range(), Optional.of(without), chunk.tries() + 1));
            }
        }
    }

    private RowSets.Where where(SessionPair pair, Chunk chunk, KeyRange range, Set<List<String>> without) {
        Function<KeyOrder, String> condition = key -> key.condition(range)
                + chunk.keys().map(some -> " AND " + key.among(some)).orElse("") + " AND " + key.notAmong(without);
        RowSets.Where where = new RowSets.Where(
                keys.map(PairedKey::source).map(condition).orElse("TRUE"),
                keys.map(PairedKey::target).map(condition).orElse("TRUE"),
                inOnePiece && chunk.keys().isEmpty());
        return byKeys ? sets.byKeys(pair, where, keys.orElseThrow()) : where;
    }

    private Result judge(SessionPair pair, Chunk chunk, Set<List<String>> without, RowSets.Sums sums) {
        List<String> differences = List.of();
        boolean more = !sums.agree();
        if (more && found.get() <= RowComparison.MOST_REPORTED) {
            RowComparison.Result narrowed = sets.differences(pair, where(pair, chunk, chunk.range(), without), sums);
            differences = narrowed.differences();
            more = narrowed.more();
            found.addAndGet(differences.size() + (more ? 1 : 0));
        }
        boolean differs = more || !differences.isEmpty();
        if (differs && !sortsAlike && !inOnePiece) {
            needsOnePiece = true;
        }
        return new Result(
                chunk.number(),
                new RowComparison.Result(
                        RowSets.Sums.rows(sums.source()), RowSets.Sums.rows(sums.target()), differences, more),
                sums.source().values().stream()
                        .mapToLong(ServerSums.Sum::hashes)
                        .sum(),
                differs && repairs && sortsAlike && !inOnePiece ? narrow(pair, chunk, without) : List.of());
    }

    /** The parts of a chunk that differ. A repair empties each for a moment, so they are kept small. */
    private List<KeyRange> narrow(SessionPair pair, Chunk chunk, Set<List<String>> without) {
        List<KeyRange> differing = new ArrayList<>();
        for (List<KeyRange> rest = List.of(chunk.range());
                !rest.isEmpty() && rangesToRepair.get() <= MOST_RANGES_TO_REPAIR; ) {
            List<KeyRange> parts = cut(pair, rest.get(0), ROWS_TO_REPAIR);
            RowSets.Where where = where(pair, chunk, parts.get(0), without);
            RowSets.Sums sums = sets.sums(pair, where, () -> {});
            if (!sums.agree()
                    && !sets.differences(pair, where, sums).differences().isEmpty()) {
                differing.add(parts.get(0));
                rangesToRepair.incrementAndGet();
            }
            rest = parts.subList(1, parts.size());
        }
        return differing;
    }

    /** Call it between turns. Returns whether there is nothing left to compare. */
    synchronized boolean endTurn() {
        due.addAll(later);
        later.clear();
        if (needsOnePiece) {
            needsOnePiece = false;
            inOnePiece = true;
            uncut = Optional.of(KeyRange.ALL);
            due.clear();
            results.clear();
            found.set(0);
        }
        return (uncut.isEmpty() && due.isEmpty()) || due.stream().anyMatch(chunk -> chunk.tries() > MOST_TRIES);
    }

    /** Call it once {@link #endTurn} has returned true. The findings about rows follow {@code earlier}. */
    synchronized Verdict verdict(List<String> earlier) {
        if (!due.isEmpty()) {
            return Verdict.disturbed("some of its rows change all the time, and have differed in each of " + MOST_TRIES
                    + " comparisons");
        }
        results.sort(Comparator.comparingInt(Result::number));
        List<RowComparison.Result> all = results.stream().map(Result::rows).toList();
        List<String> differences =
                all.stream().flatMap(result -> result.differences().stream()).toList();
        long rows = all.stream().mapToLong(RowComparison.Result::sourceRows).sum();
        List<String> findings = new ArrayList<>(earlier);
        differences.stream().limit(RowComparison.MOST_REPORTED).forEach(findings::add);
        if (differences.size() > RowComparison.MOST_REPORTED || all.stream().anyMatch(RowComparison.Result::more)) {
            findings.add("more rows differ; the source has " + rows + " and the target "
                    + all.stream().mapToLong(RowComparison.Result::targetRows).sum());
        }
        boolean agree = findings.size() == earlier.size();
        return new Verdict(
                findings,
                rows,
                hasSnapshots
                        ? 0
                        : results.stream().mapToLong(Result::fingerprint).sum(),
                false,
                agree,
                agree ? Optional.empty() : Optional.of(repair()));
    }

    private RecopyRequest repair() {
        List<KeyRange> ranges = results.stream()
                .flatMap(result -> result.toRepair().stream())
                .distinct()
                .toList();
        boolean inRanges = rangesToRepair.get() <= MOST_RANGES_TO_REPAIR
                && !ranges.contains(KeyRange.ALL)
                && KeyOrder.of(original).isPresent();
        return new RecopyRequest(Verdict.REPAIR_REASON, RecopyRequest.keyOf(original), inRanges ? ranges : List.of());
    }
}
