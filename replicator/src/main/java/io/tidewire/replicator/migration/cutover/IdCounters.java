package io.tidewire.replicator.migration.cutover;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.PrintedTable;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.support.Futures;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.stream.Stream;

/**
 * Raises each AUTO_INCREMENT counter and sequence on the target to the source's. Rows alone do not do that: the ids of deleted rows
 * and of rollbacks never arrive, and see {@link Quirk#IDS_CACHED_BY_NODE}.
 */
public record IdCounters(StatementParser parser, Session from, Session to, IdHeadroom headroom) {
    /** The applications are down meanwhile, and a DDL spends most of its time waiting for the cluster. */
    private static final int CONNECTIONS = 8;
    /** Each node's block of ids is at most this part of what is left, as TiDB's own blocks grow to millions. */
    private static final BigInteger BLOCKS = BigInteger.valueOf(1_000);

    private static final BigInteger DEFAULT_BLOCK = BigInteger.valueOf(30_000);

    /** Returns the reason why a counter cannot be made right, if there is one. */
    public static Optional<String> raiseAll(
            MysqlSource source, List<Entry> entries, ServerUrl target, IdHeadroom headroom) {
        Queue<List<Entry>> rest = new ConcurrentLinkedQueue<>(entries.stream()
                .collect(groupingBy(entry -> storageOf(entry, source.router()), LinkedHashMap::new, toList()))
                .values());
        ExecutorService threads = Futures.threads("counters");
        try {
            List<CompletableFuture<Optional<String>>> workers = Stream.generate(() -> CompletableFuture.supplyAsync(
                            () -> {
                                try (Session from = source.server().connect();
                                        Session to = new Session("target", target)) {
                                    IdCounters counters = new IdCounters(source.parser(), from, to, headroom);
                                    return Stream.generate(rest::poll)
                                            .takeWhile(Objects::nonNull)
                                            .flatMap(alike -> counters.raise(alike).stream())
                                            .findFirst();
                                }
                            },
                            threads))
                    .limit(Math.min(CONNECTIONS, entries.size()))
                    .toList();
            return workers.stream().map(Futures::result).toList().stream()
                    .flatMap(Optional::stream)
                    .findFirst();
        } finally {
            Futures.end(threads);
        }
    }

    private static TableName storageOf(Entry entry, Router router) {
        return router.mergedTableOf(entry.name()).orElseGet(() -> router.onTarget(entry.name()));
    }

    /** Raises one table's counter or one sequence, and returns the reason if that cannot be done. Several entries are shards. */
    public Optional<String> raise(List<Entry> entries) {
        Entry entry = entries.get(0);
        Optional<Entry> held =
                new Catalog(to).entry(storageOf(entry, parser.router())).filter(found -> found.kind() == entry.kind());
        if (held.isPresent() && entry.kind() == Entry.Kind.SEQUENCE) {
            raiseSequence(entry.name(), held.get().name());
        } else if (held.isPresent() && entry.kind() == Entry.Kind.TABLE && !raiseTable(entries, held.get())) {
            return Optional.of("the id counter of " + entry.name()
                    + " is past the end of its column's type on the target, where hidden row"
                    + " ids have used it up. Run tidewire recopy for it, or give its table AUTO_ID_CACHE=1.");
        }
        return Optional.empty();
    }

    /** SETVAL never moves a sequence back. One that has cycled needs nothing, as each of its changes has created it anew. */
    private void raiseSequence(TableName name, TableName held) {
        from.doing("reading the sequence " + name);
        ResultRow state = from.row("SELECT next_not_cached_value, increment, cycle_count FROM " + name.quoted());
        to.doing("raising the sequence " + held);
        if (!to.flavor().has(Feature.SEQUENCE_TABLES) && state.number(2) == 0) {
            to.query("SELECT SETVAL(" + held.quoted() + ", "
                    + new BigInteger(state.text(0)).subtract(new BigInteger(state.text(1))) + ")");
        }
    }

    private boolean raiseTable(List<Entry> entries, Entry held) {
        Map<TableName, BigInteger> next = new HashMap<>();
        for (Entry entry : entries) {
            // information_schema can be a day behind on MySQL 8.
            from.doing("reading the id counter of " + entry.name());
            PrintedTable.parse(
                            new Catalog(from).definition(entry),
                            parser.dialect().collations())
                    .option("AUTO_INCREMENT")
                    .ifPresent(counter -> next.put(entry.name(), counter));
        }
        if (next.isEmpty() && headroom.isNone()) {
            return true;
        }
        to.doing("raising the id counter of " + held.name());
        PrintedTable target = PrintedTable.parse(
                new Catalog(to).definition(held), parser.dialect().collations());
        Optional<PrintedTable.Field> id = target.columns().stream()
                .filter(column -> column.has("AUTO_INCREMENT") || column.isAutoRandom())
                .findFirst();
        if (id.isEmpty()) {
            return true;
        }
        // An UPDATE can leave an id above the source's counter.
        BigInteger used = new BigDecimal(
                        to.row("SELECT IFNULL(MAX(" + Sql.name(id.get().name()) + "), 0) FROM "
                                        + held.name().quoted())
                                .text(0))
                .toBigInteger();
        Column column = new Catalog(to)
                .columns(held.name()).stream()
                        .filter(one -> one.name().equals(id.get().name()))
                        .findFirst()
                        .orElseThrow();
        BigInteger last =
                column.family() == Family.INTEGER ? column.largestInteger() : BigInteger.valueOf(Long.MAX_VALUE);
        // Another task may have raised a merged table's counter for its own shards.
        BigInteger least = target.option("AUTO_INCREMENT")
                .filter(any ->
                        parser.router().mergedTableOf(entries.get(0).name()).isPresent())
                .orElse(BigInteger.ONE)
                .min(last)
                .max(used.add(BigInteger.ONE));
        BigInteger wanted = entries.stream()
                .map(entry -> headroom.above(
                        entry.name(), next.getOrDefault(entry.name(), least).max(least), last))
                .reduce(least, BigInteger::max);
        if (id.get().isAutoRandom()) {
            alter(held, "AUTO_RANDOM_BASE = " + wanted);
        } else if (to.flavor().has(Quirk.IDS_CACHED_BY_NODE)) {
            return raiseOnAllNodes(held, target, last, wanted);
        } else if (target.option("AUTO_INCREMENT").orElse(BigInteger.ONE).compareTo(wanted) < 0) {
            alter(held, "AUTO_INCREMENT = " + wanted);
        }
        return true;
    }

    /** Either ALTER makes every node drop its block. */
    private boolean raiseOnAllNodes(Entry table, PrintedTable printed, BigInteger last, BigInteger wanted) {
        BigInteger block = last.subtract(wanted).divide(BLOCKS).max(BigInteger.TWO);
        Optional<BigInteger> ownBlock = printed.option("AUTO_ID_CACHE");
        if (block.compareTo(DEFAULT_BLOCK) < 0
                && ownBlock.filter(own -> own.compareTo(block) <= 0).isEmpty()) {
            alter(table, "AUTO_ID_CACHE = " + block);
        }
        // FORCE also takes back the blocks that the copy has reserved. Where hidden row ids share the counter, new rows
        // would then
        // overwrite old ones.
        boolean clustered =
                printed.keys("PRIMARY").stream().anyMatch(key -> key.sql().endsWith(" CLUSTERED */"));
        boolean ownCounter = ownBlock.equals(Optional.of(BigInteger.ONE));
        alter(table, (clustered && !ownCounter ? "FORCE " : "") + "AUTO_INCREMENT = " + wanted);
        return clustered
                || ownCounter
                || to.query("SHOW TABLE " + table.name().quoted() + " NEXT_ROW_ID").stream()
                        .allMatch(row -> new BigInteger(row.text(3)).compareTo(last.max(wanted)) <= 0);
    }

    private void alter(Entry table, String option) {
        to.executeAfresh("ALTER TABLE " + table.name().quoted() + " " + option);
    }
}
