package io.tidewire.replicator.migration.wayback;

import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Futures;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;

/**
 * Makes the source's tables equal to the target's, in rounds. A round compares checksums range by range, and writes only the
 * rows that differ. It needs no log of changes, so it also sees deletes, cascades and writers that bypass the proxies.
 */
public final class CatchUp implements AutoCloseable {
    private static final int WORKERS = 4;

    /** One table on both sides, with the same columns. */
    public record TablePair(Table source, Table onTarget) {}

    /** {@code refusal} names a row that the source cannot take. */
    public record Round(long rows, Duration time, Optional<String> refusal) {}

    /** One worker's sessions. {@code mayWrite} is asked before each commit. */
    record Link(Session from, Session to, Predicate<Session> mayWrite, ExecutorService threads) {}

    private record Part(TableCatchUp table, KeyRange range) {}

    private final List<Link> links = new CopyOnWriteArrayList<>();
    private final List<TableCatchUp> tables;
    private final ExecutorService threads = Futures.threads("way-back");
    private Set<String> earlierDuplicates = Set.of();

    /** {@code mayWrite} tells on a session of the source whether this process still has the right to write there. */
    public CatchUp(MysqlSource source, List<TablePair> pairs, ServerUrl target, Predicate<Session> mayWrite) {
        try {
            while (links.size() < WORKERS) {
                Session from = new Session("source", source.server().url());
                links.add(new Link(from, new Session("target", target), mayWrite, threads));
                from.keep(Map.of("foreign_key_checks", "0", "unique_checks", "1"));
                from.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
            }
        } catch (RuntimeException e) {
            close();
            throw e;
        }
        tables = pairs.stream()
                .map(pair -> new TableCatchUp(
                        source.server(), pair, links.get(0).to().flavor()))
                .toList();
    }

    /** A round while the target takes writes. Ranges are read at different times, so a duplicate key counts only if it stays. */
    public Round whileLive(Predicate<TablePair> wanted) {
        tables.stream().filter(table -> wanted.test(table.pair)).forEach(table -> table.cut(links.get(0)));
        return round(wanted, false);
    }

    /** A round while the target takes no writes. Without a refusal, the tables are equal afterwards. */
    public Round whileQuiet(Predicate<TablePair> wanted) {
        // A table with a duplicate key in the last round has rows left to write, whether or not it has changed since.
        return round(
                pair -> wanted.test(pair)
                        || tables.stream().anyMatch(table -> table.pair.equals(pair) && table.isUnfinished),
                true);
    }

    private Round round(Predicate<TablePair> wanted, boolean quiet) {
        Stopwatch spent = Clock.SYSTEM.stopwatch();
        List<TableCatchUp> some =
                tables.stream().filter(table -> wanted.test(table.pair)).toList();
        Queue<Part> parts = new ConcurrentLinkedQueue<>(some.stream()
                .flatMap(table -> table.ranges().stream().map(range -> new Part(table, range)))
                .toList());
        Queue<Part> again = new ConcurrentLinkedQueue<>();
        LongAdder rows = new LongAdder();
        Futures.result(Futures.allOrFirstFailure(links.stream()
                .map(link -> CompletableFuture.runAsync(
                        () -> {
                            for (Part part = parts.poll(); part != null; part = parts.poll()) {
                                if (!part.table().writeInBulk(link, part.range(), rows)) {
                                    again.add(part);
                                }
                            }
                        },
                        threads))
                .toList()));

        // A batch that a deadlock has rolled back gets a second try, with no other worker in its way.
        again.removeIf(part -> part.table().writeInBulk(links.get(0), part.range(), rows));

        // All rows that the target no longer has are gone by now, so they cannot be what a unique key collides with.
        Set<String> duplicates = new HashSet<>();
        some.forEach(table -> table.isUnfinished = false);
        for (Part part : again) {
            Optional<TableCatchUp.Refusal> refusal = part.table().writeOneByOne(links.get(0), part.range(), rows);
            if (refusal.isPresent()
                    && (quiet
                            || !refusal.get().isDuplicate()
                            || earlierDuplicates.contains(refusal.get().text()))) {
                return new Round(
                        rows.sum(), spent.elapsed(), Optional.of(refusal.get().text()));
            }
            part.table().isUnfinished |= refusal.isPresent();
            refusal.ifPresent(duplicate -> duplicates.add(duplicate.text()));
        }
        earlierDuplicates = duplicates;
        return new Round(rows.sum(), spent.elapsed(), Optional.empty());
    }

    /** Fails the round that is running. Any thread may call it. */
    public void abandon() {
        links.forEach(link ->
                List.of(link.from(), link.to()).forEach(session -> session.abandon("the --max-pause was over")));
    }

    @Override
    public void close() {
        links.forEach(
                link -> List.of(link.from(), link.to()).forEach(session -> session.abandon("the way back has ended")));
        threads.shutdownNow();
    }
}
