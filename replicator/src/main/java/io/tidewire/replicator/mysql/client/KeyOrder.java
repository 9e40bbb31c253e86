package io.tidewire.replicator.mysql.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Splits a table into ranges of its key, and writes conditions on that key. Only the server compares keys, so any collation works.
 * A key is given in the form of a {@link KeyRange}'s bound. Immutable.
 */
public final class KeyOrder {
    private static final Set<Family> ORDERED =
            EnumSet.of(Family.INTEGER, Family.DECIMAL, Family.TEMPORAL, Family.TEXT, Family.BINARY);

    /** Longer conditions make optimizers give up on the index. */
    private static final int KEYS_A_CONDITION = 500;

    /** How many rows on each side of a bound in a text key are checked. */
    private static final int NEIGHBOURS = 50;

    private final List<Column> key;
    private final BiFunction<Column, byte[], String> literals;
    private final String from;

    private KeyOrder(List<Column> key, String from, BiFunction<Column, byte[], String> literals) {
        this.key = key;
        this.from = from;
        this.literals = literals;
    }

    /** Empty unless the table is InnoDB, and has a key that the server can read in order and compare with a literal. */
    public static Optional<KeyOrder> of(Table table) {
        return ofAnyEngine(table).filter(order -> table.entry().engine().equals("innodb"));
    }

    /** Like {@link #of}, for a job that does not need the ranges to be read in snapshots. */
    public static Optional<KeyOrder> ofAnyEngine(Table table) {
        List<Column> key = table.key().stream().map(table.columns()::get).toList();
        boolean ordered = table.entry().kind() == Entry.Kind.TABLE
                && key.stream()
                        .allMatch(column -> !column.generated()
                                && (ORDERED.contains(column.family())
                                        || column.type().equals("uuid"))
                                // MariaDB's index orders such a CHAR with its padding, and its conditions compare it
                                // without.
                                && !(column.type().equals("char")
                                        && column.collation().contains("_nopad_"))
                                && (key.size() == 1 || !isDescending(table, column)));
        return table.indexes().stream()
                .filter(index -> ordered
                        && index.unique()
                        && index.columns().equals(key.stream().map(Column::name).toList())
                        && index.method().equals("BTREE")
                        && index.prefixes().stream().allMatch(prefix -> prefix == 0))
                .min(Comparator.comparing(index -> !index.name().equals("PRIMARY")))
                .map(index -> new KeyOrder(
                        key,
                        table.name().quoted() + (index.name().equals("PRIMARY") ? " FORCE INDEX (PRIMARY)" : ""),
                        Column::literal));
    }

    /**
     * The same key in the target's table. Its conditions take the source's values. A range there may hold other rows than on the
     * source, unless the columns sort alike, but consecutive ranges still cover every row.
     */
    public KeyOrder onTarget(Table target, SourceServer source, Flavor flavor) {
        return new KeyOrder(key, target.name().quoted(), (column, value) -> {
            Column counterpart = target.column(column.name()).orElseThrow();
            if (column.isAddress() && !counterpart.isAddress()) {
                ByteBuffer uuid = ByteBuffer.wrap(value);
                return Sql.text(new UUID(uuid.getLong(), uuid.getLong()).toString());
            }
            boolean sameBytes =
                    column.charset().equals(counterpart.charset()) && !flavor.has(Quirk.TEXT_STORED_AS_UTF8);
            return column.family() != Family.TEXT || sameBytes
                    ? column.literal(value)
                    : Sql.text(new String(
                            source.dialect()
                                    .toUtf8(column.charset())
                                    .apply(value)
                                    .orElse(value),
                            UTF_8));
        });
    }

    /** The key in a row's first cells. */
    public List<String> keyOf(byte[][] cells) {
        return Stream.of(cells).limit(key.size()).map(HexFormat.of()::formatHex).toList();
    }

    /** The expressions that select a key. */
    public List<String> expressions() {
        return key.stream().map(Column::exactly).toList();
    }

    /** Reading a key of mixed directions in order would sort the table for each range. */
    private static boolean isDescending(Table table, Column column) {
        return table.definition().contains(Table.encode(Sql.name(column.name())) + " DESC");
    }

    public List<Column> columns() {
        return key;
    }

    /** The table's name for a FROM clause that has a {@link #condition}. */
    public String from() {
        return from;
    }

    /** Splits all keys into ranges of equal width. Gives one range unless the key is a single integer column. */
    public List<KeyRange> spread(Session session, int parts) {
        if (key.size() > 1 || key.get(0).family() != Family.INTEGER) {
            return List.of(KeyRange.ALL);
        }
        String column = Sql.name(key.get(0).name());
        ResultRow ends = session.row("SELECT MIN(" + column + "), MAX(" + column + ") FROM " + from);
        if (!(ends.text(0) + " " + ends.text(1)).matches("-?\\d+ -?\\d+")) {
            return List.of(KeyRange.ALL); // It is empty, or a later DDL has changed the key.
        }
        BigInteger least = new BigInteger(ends.text(0));
        BigInteger width = new BigInteger(ends.text(1)).subtract(least).divide(BigInteger.valueOf(parts));
        List<KeyRange> ranges = new ArrayList<>();
        List<String> after = List.of();
        for (int part = 1; part < parts && width.signum() > 0; part++) {
            BigInteger bound = least.add(width.multiply(BigInteger.valueOf(part)));
            List<String> upTo = keyOf(new byte[][] {bound.toString().getBytes(UTF_8)});
            ranges.add(new KeyRange(after, upTo));
            after = upTo;
        }
        ranges.add(new KeyRange(after, List.of()));
        return ranges;
    }

    /** Splits a range in two after {@code rows} rows. Returns the range itself if it has no more rows, or no sound bound there. */
    public List<KeyRange> cut(Session session, KeyRange range, long rows) {
        boolean hasText = key.stream().anyMatch(column -> column.family() == Family.TEXT);
        int before = hasText ? (int) Math.min(NEIGHBOURS, rows - 1) : 0;
        List<List<String>> found = session
                .query("SELECT " + String.join(", ", expressions())
                        + " FROM " + from + " WHERE " + condition(range) + " ORDER BY "
                        + key.stream().map(column -> Sql.name(column.name())).collect(joining(", "))
                        + " LIMIT " + (rows - 1 - before) + ", " + (before + 1 + (hasText ? NEIGHBOURS : 1)))
                .stream()
                .map(row -> keyOf(row.cells()))
                .toList();
        if (found.size() < before + 2 || (hasText && !separates(session, found, before))) {
            return List.of(range);
        }
        return List.of(new KeyRange(range.after(), found.get(before)), new KeyRange(found.get(before), range.upTo()));
    }

    /**
     * Whether conditions on one of some consecutive keys find the rows on each side of it. They would lose rows where the index and
     * a comparison disagree about a collation. And a column can hold bytes that are invalid in its character set, but no literal can.
     */
    private boolean separates(Session session, List<List<String>> keys, int bound) {
        try {
            return count(session, keys.get(0), keys.get(bound)) == bound
                    && count(session, keys.get(bound), keys.get(keys.size() - 1)) == keys.size() - 1 - bound;
        } catch (ServerError invalid) {
            return false;
        }
    }

    private long count(Session session, List<String> after, List<String> upTo) {
        return session.row("SELECT COUNT(*) FROM " + from + " WHERE " + condition(new KeyRange(after, upTo)))
                .number(0);
    }

    public String condition(KeyRange range) {
        return beyond(range.after(), 0, ">", ">") + " AND " + beyond(range.upTo(), 0, "<", "<=");
    }

    /** The indexes of those keys that lie in any of some ranges. Unless the key is one integer, {@code server} has to compare them. */
    public BitSet within(List<KeyRange> ranges, List<List<String>> keys, Function<String, List<ResultRow>> server) {
        BitSet inside = new BitSet();
        if (key.size() == 1 && key.get(0).family() == Family.INTEGER) {
            List<BigInteger> values =
                    keys.stream().map(one -> integer(one).orElseThrow()).toList();
            for (KeyRange range : ranges) {
                Optional<BigInteger> after = integer(range.after());
                Optional<BigInteger> upTo = integer(range.upTo());
                IntStream.range(0, values.size())
                        .filter(i -> after.map(values.get(i)::compareTo).orElse(1) > 0
                                && upTo.map(values.get(i)::compareTo).orElse(0) <= 0)
                        .forEach(inside::set);
            }
            return inside;
        }
        String condition = ranges.stream().map(this::condition).collect(joining(" OR "));
        for (int start = 0; start < keys.size(); start += KEYS_A_CONDITION) {
            String rows = IntStream.range(start, Math.min(keys.size(), start + KEYS_A_CONDITION))
                    .mapToObj(number -> IntStream.range(0, key.size())
                            .mapToObj(i -> typed(i, keys.get(number)))
                            .collect(joining(", ", "SELECT " + number + " AS tidewire_number, ", "")))
                    .collect(joining(" UNION ALL "));
            server.apply("SELECT tidewire_number FROM (" + rows + ") candidates WHERE " + condition)
                    .forEach(row -> inside.set((int) row.number(0)));
        }
        return inside;
    }

    /** A key's value as an expression that compares as its column does, under the column's name. */
    private String typed(int position, List<String> values) {
        Column column = key.get(position);
        String literal = literal(position, values);
        String expression = switch (column.type()) {
            case "time" -> "CAST(" + literal + " AS TIME(6))";
            case "uuid" -> "CAST(" + literal + " AS UUID)";
            default -> column.family() == Family.TEXT ? literal + " COLLATE " + Sql.name(column.collation()) : literal;
        };
        return expression + " AS " + Sql.name(column.name());
    }

    /** How many rows a range can have at most, if its key is one integer and both its bounds are set. */
    public Optional<BigInteger> capacity(KeyRange range) {
        return integer(range.after()).flatMap(after -> integer(range.upTo()).map(upTo -> upTo.subtract(after)));
    }

    /** Splits a range after at most {@code rows} rows without reading them. Empty unless its key is one integer. */
    public Optional<List<KeyRange>> cutByArithmetic(KeyRange range, long rows) {
        return integer(range.after())
                .map(after -> after.add(BigInteger.valueOf(rows)))
                .filter(bound -> integer(range.upTo())
                        .map(upTo -> bound.compareTo(upTo) < 0)
                        .orElse(bound.bitLength() < Long.SIZE))
                .map(bound -> List.of(HexFormat.of().formatHex(bound.toString().getBytes(UTF_8))))
                .map(bound -> List.of(new KeyRange(range.after(), bound), new KeyRange(bound, range.upTo())));
    }

    private Optional<BigInteger> integer(List<String> bound) {
        return bound.size() == 1 && key.get(0).family() == Family.INTEGER
                ? Optional.of(new BigInteger(new String(HexFormat.of().parseHex(bound.get(0)), UTF_8)))
                : Optional.empty();
    }

    /** The condition that a row has one of these keys. */
    public String among(Collection<List<String>> keys) {
        if (keys.isEmpty()) {
            return "FALSE";
        }
        return key.size() == 1
                ? keys.stream()
                        .map(one -> literal(0, one))
                        .collect(joining(",", Sql.name(key.get(0).name()) + " IN (", ")"))
                : keys.stream()
                        .map(one -> IntStream.range(0, key.size())
                                .mapToObj(i -> Sql.name(key.get(i).name()) + "=" + literal(i, one))
                                .collect(joining(" AND ")))
                        .collect(joining(" OR ", "(", ")"));
    }

    /** The condition that a row has none of these keys. */
    public String notAmong(Collection<List<String>> keys) {
        return keys.isEmpty() ? "TRUE" : "(" + among(keys) + ") IS NOT TRUE";
    }

    /** Splits keys into lists that are short enough to be looked up through the index. */
    public static List<List<List<String>>> inBatches(List<List<String>> keys) {
        return IntStream.iterate(0, start -> start < keys.size(), start -> start + KEYS_A_CONDITION)
                .mapToObj(start -> keys.subList(start, Math.min(keys.size(), start + KEYS_A_CONDITION)))
                .toList();
    }

    /** Expands the comparison column by column, because optimizers do not use a range scan for a row constructor. */
    private String beyond(List<String> bound, int column, String strictly, String atLast) {
        if (bound.isEmpty()) {
            return "TRUE";
        }
        String name = Sql.name(key.get(column).name());
        String value = literal(column, bound);
        return column == key.size() - 1
                ? name + atLast + value
                : "(" + name + strictly + value + " OR " + name + "=" + value + " AND "
                        + beyond(bound, column + 1, strictly, atLast) + ")";
    }

    private String literal(int column, List<String> bound) {
        return literals.apply(key.get(column), HexFormat.of().parseHex(bound.get(column)));
    }
}
