package io.tidewire.replicator.mysql.compare;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import java.math.BigInteger;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Has one server checksum its rows. Equal checksums prove that the rows are equal. Different checksums prove nothing yet, as
 * servers print some equal values differently. Immutable.
 */
public final class ServerSums {
    private static final int BUCKETS = 4096;

    /**
     * A row count, and the low 64 bits of the sum of the rows' hashes. A hash has 32 bits that come from the row's SHA-256, and 31 of its CRC32.
     * Taking them all from SHA-256 would need CONV, which costs TiDB more than both.
     */
    public record Sum(long rows, long hashes) {}

    private final String from;
    private final String hash;
    private final String bucket;

    /** A row that the server fails to hash counts as {@code unhashed}, which has to differ between the two sides. */
    ServerSums(Table table, String from, List<String> expressions, List<Integer> key, int unhashed) {
        this.from = from;
        Function<Integer, String> strong = i -> part(table.columns().get(i), expressions.get(i), "SHA2(%s,256)");
        Function<Integer, String> quick = i -> part(table.columns().get(i), expressions.get(i), "CRC32(%s)");
        List<Integer> all = IntStream.range(0, expressions.size()).boxed().toList();
        hash = "IFNULL(CRC32(SHA2(" + joined(all, strong) + ",256))<<31|CRC32(" + joined(all, quick) + ")>>1,"
                + unhashed + ")";
        bucket = key.isEmpty() ? "0" : "IFNULL(CRC32(" + joined(key, quick) + "),0)%" + BUCKETS;
    }

    private static String joined(List<Integer> columns, Function<Integer, String> part) {
        return columns.stream().map(part).collect(joining(",',',", "CONCAT(", ")"));
    }

    /** Arguments of CONCAT that encode a value unambiguously. A value of any length is replaced by its {@code digest}. */
    private static String part(Column column, String expression, String digest) {
        String bytes = "CONVERT(" + expression + " USING binary)";
        String text = switch (column.family()) {
            case INTEGER, DECIMAL, FLOATING, BIT, YEAR, TEMPORAL -> expression;
            default ->
                column.type().matches("(var)?(char|binary)|enum|set")
                        ? "LENGTH(" + expression + "),':'," + bytes
                        : digest.formatted(bytes);
        };
        return column.nullable() ? "IF(" + Sql.name(column.name()) + " IS NULL,'N',CONCAT(" + text + "))" : text;
    }

    /** The checksum of the rows that meet a condition, as bucket 0. */
    public Map<Long, Sum> read(Session session, String condition) {
        ResultRow row =
                session.row("SELECT COUNT(*), IFNULL(SUM(" + hash + "), 0) FROM " + from + " WHERE " + condition);
        return Map.of(0L, new Sum(row.number(0), new BigInteger(row.text(1)).longValue()));
    }

    /**
     * The checksums of any number of rows, by a hash of their keys. The server sends each row's hash, so that progress shows.
     */
    public Map<Long, Sum> readInBuckets(Session session, String condition, Runnable eachRow) {
        long[] rows = new long[BUCKETS];
        long[] hashes = new long[BUCKETS];
        session.stream("SELECT " + bucket + ", " + hash + " FROM " + from + " WHERE " + condition, row -> {
            int number = (int) row.number(0);
            rows[number]++;
            hashes[number] += row.number(1);
            eachRow.run();
        });
        return IntStream.range(0, BUCKETS)
                .filter(number -> rows[number] > 0)
                .boxed()
                .collect(Collectors.toMap(Integer::longValue, number -> new Sum(rows[number], hashes[number])));
    }

    /** Like {@link #readInBuckets}, summed up by the server. */
    public Map<Long, Sum> readByBucket(Session session, String condition) {
        return session
                .query("SELECT " + bucket + ", COUNT(*), SUM(" + hash + ") FROM " + from + " WHERE " + condition
                        + " GROUP BY 1")
                .stream()
                .collect(Collectors.toMap(
                        row -> row.number(0), row -> new Sum(row.number(1), new BigInteger(row.text(2)).longValue())));
    }

    /** The expression for one row's hash. */
    public String hash() {
        return hash;
    }

    /** The condition that a row is in one of these buckets. */
    public String among(Collection<Long> buckets) {
        return buckets.stream().map(String::valueOf).collect(joining(",", bucket + " IN (", ")"));
    }
}
