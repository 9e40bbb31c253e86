package io.tidewire.replicator.migration.cutover;

import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.math.BigInteger;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * How far above the source's id counters the target's are set while the source still takes writes. Raising one takes TiDB
 * half a second, which no pause has room for, so the pause only checks that the source has not overtaken it. Thread-safe.
 */
public final class IdHeadroom {
    /** For a source that is quiet. */
    static final IdHeadroom NONE = new IdHeadroom(null);

    private static final BigInteger AT_LEAST = BigInteger.valueOf(10_000);

    /** The headroom lasts this long at the rate seen so far, and a second more for each table. */
    private static final long SECONDS = 300;

    /** It takes at most this part of the ids that are left. */
    private static final BigInteger SHARE = BigInteger.valueOf(100);

    private final @Nullable Map<TableName, BigInteger> before;
    private final Stopwatch since = Clock.SYSTEM.stopwatch();
    private final Map<TableName, BigInteger> raised = new ConcurrentHashMap<>();

    private IdHeadroom(@Nullable Map<TableName, BigInteger> before) {
        this.before = before;
    }

    /** Starts to measure how fast the source uses ids. */
    public static IdHeadroom measure(Session from, Router router) {
        from.set(Map.of("information_schema_stats_expiry", "0"));
        return new IdHeadroom(counters(from, router));
    }

    private static Map<TableName, BigInteger> counters(Session from, Router router) {
        from.doing("reading its id counters");
        Map<TableName, BigInteger> counters = new TreeMap<>();
        for (Database database : new Catalog(from).selectedDatabases(router)) {
            from.query(
                            "SELECT TABLE_NAME, AUTO_INCREMENT FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND AUTO_INCREMENT IS NOT NULL",
                            database.name())
                    .forEach(row ->
                            counters.put(new TableName(database.name(), row.text(0)), new BigInteger(row.text(1))));
        }
        return counters;
    }

    boolean isNone() {
        return before == null;
    }

    /** The value for a table's counter on the target. {@code last} is the largest id that its column holds. */
    BigInteger above(TableName table, BigInteger next, BigInteger last) {
        if (before == null) {
            return next;
        }
        BigInteger expected = next.subtract(before.getOrDefault(table, next))
                .multiply(BigInteger.valueOf(1_000 * (SECONDS + before.size())))
                .divide(BigInteger.valueOf(1 + since.elapsed().toMillis()));
        BigInteger wanted = next.add(
                expected.max(AT_LEAST).min(last.subtract(next).divide(SHARE).max(BigInteger.ZERO)));
        raised.put(table, wanted);
        return wanted;
    }

    /** A table whose counter on the source has passed the one that the target was given. */
    public Optional<TableName> overtaken(Session from, Router router) {
        return counters(from, router).entrySet().stream()
                .filter(counter ->
                        counter.getValue().compareTo(raised.getOrDefault(counter.getKey(), counter.getValue())) > 0)
                .map(Map.Entry::getKey)
                .findFirst();
    }
}
