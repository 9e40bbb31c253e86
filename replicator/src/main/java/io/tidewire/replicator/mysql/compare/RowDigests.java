package io.tidewire.replicator.mysql.compare;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.change.JsonText;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads one side of a comparison, and digests each row in a form that is the same on every kind of server. */
public final class RowDigests {
    private static final int COLUMNS_SHOWN = 12;

    /**
     * The digests of one row. In a table without a key, all columns form the key.
     *
     * @param cells as the server sent them
     * @param canonical the same values in the form that the digests are of
     */
    public record Digested(long keyDigest, long digest, Supplier<String> key, byte[][] cells, byte[][] canonical) {}

    /** Both sides of one comparison. */
    public record Sides(RowDigests source, RowDigests target) {}

    private final Table table;
    private final List<Integer> key;
    private final List<Integer> all;
    private final List<String> expressions = new ArrayList<>();
    private final boolean floatsAsShown;
    private final BitSet jsonByValue = new BitSet();
    private final BitSet asUtf8 = new BitSet();

    /** Both sides use the source's key, so that they agree on it. */
    public static Sides of(Flavor source, Table original, Flavor target, Table counterpart) {
        return new Sides(
                new RowDigests(source, original, target, counterpart, original.key()),
                new RowDigests(target, counterpart, source, original, original.key()));
    }

    private RowDigests(Flavor flavor, Table table, Flavor otherFlavor, Table other, List<Integer> key) {
        this.table = table;
        List<Column> columns = table.columns();
        all = IntStream.range(0, columns.size()).boxed().toList();
        this.key = key.isEmpty() ? all : key;
        boolean otherKind = !flavor.isSameKind(otherFlavor);
        floatsAsShown =
                flavor.has(Quirk.SCALED_FLOAT_STORED_AS_SHOWN) || otherFlavor.has(Quirk.SCALED_FLOAT_STORED_AS_SHOWN);
        boolean allAsUtf8 = flavor.has(Quirk.TEXT_STORED_AS_UTF8) || otherFlavor.has(Quirk.TEXT_STORED_AS_UTF8);

        for (int i : all) {
            Column column = columns.get(i);
            Column counterpart = other.columns().get(i);
            boolean asText = column.isAddress() && counterpart.family() == Family.TEXT;
            asUtf8.set(i, asText || allAsUtf8 || (otherKind && !column.charset().equals(counterpart.charset())));
            expressions.add(asText ? "CONCAT(" + Sql.name(column.name()) + ")" : expression(column, asUtf8.get(i)));
            jsonByValue.set(i, otherKind && (column.family() == Family.JSON || counterpart.family() == Family.JSON));
        }
    }

    public ServerSums onServer(int unhashed) {
        return onServer(table.name().quoted(), unhashed);
    }

    /** {@code from} is what a FROM clause has for the rows. */
    public ServerSums onServer(String from, int unhashed) {
        // A row has to be in the same bucket on both sides, and servers print these types in different ways.
        return new ServerSums(
                table,
                from,
                expressions,
                key.stream()
                        .filter(i ->
                                !jsonByValue.get(i) && table.columns().get(i).family() != Family.FLOATING)
                        .toList(),
                unhashed);
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JVM has it", e);
        }
    }

    /** Text is compared as stored, unless its character set is mapped or one side is TiDB. Then it is compared as utf8mb4. */
    private static String expression(Column column, boolean asUnicode) {
        String quoted = Sql.name(column.name());
        String text =
                asUnicode && !column.charset().startsWith("utf8") ? "CONVERT(" + quoted + " USING utf8mb4)" : quoted;
        return switch (column.family()) {
            case TEXT, SET -> text;
            case ENUM -> "CONCAT(" + column.exactly() + ", ':', " + text + ")"; // index 0 reads like a label ''
            default -> column.exactly();
        };
    }

    public void read(RowComparison.Selector rows, Consumer<Digested> consumer) {
        MessageDigest hash = sha256();
        rows.select(expressions, cells -> {
            byte[][] canonical = cells.clone();
            for (int i : all) {
                if (cells[i] != null) {
                    canonical[i] = canonical(i, cells[i]);
                }
            }
            consumer.accept(new Digested(
                    digest(hash, canonical, key),
                    digest(hash, canonical, all),
                    () -> show(canonical),
                    cells,
                    canonical));
        });
    }

    /** A cell that {@link #read} has given, as a literal of MySQL or MariaDB in ASCII. */
    public String literal(int column, byte @Nullable [] cell) {
        Column definition = table.columns().get(column);
        if (cell == null) {
            return "NULL";
        }
        String charset = asUtf8.get(column)
                        || definition.charset().isEmpty()
                        || definition.charset().startsWith("utf8")
                ? "utf8mb4"
                : definition.charset();
        return switch (definition.family()) {
            case FLOATING ->
                Double.valueOf(new String(cell, US_ASCII)).toString().replaceFirst("^[^E]*$", "$0E0");
            case ENUM ->
                Long.valueOf(new String(cell, US_ASCII).split(":", 2)[0]).toString();
            case TEXT, SET, JSON -> "_" + charset + " " + Sql.hex(cell);
            default ->
                definition.isAddress() && expressions.get(column).startsWith("CONCAT")
                        ? "_ascii " + Sql.hex(cell)
                        : definition.literal(cell);
        };
    }

    private byte[] canonical(int column, byte[] cell) {
        Column definition = table.columns().get(column);
        if (definition.family() == Family.FLOATING) {
            return Double.valueOf(new String(
                            floatsAsShown && definition.isScaled() ? definition.asShown(cell) : cell, US_ASCII))
                    .toString()
                    .getBytes(US_ASCII);
        }
        if (!jsonByValue.get(column)) {
            return cell;
        }
        try {
            return JsonText.print(JsonText.canonical(JsonText.parse(cell))).getBytes(UTF_8);
        } catch (IllegalArgumentException notJson) {
            return cell; // text that is no JSON differs from any that is
        }
    }

    private static long digest(MessageDigest hash, byte[][] cells, List<Integer> columns) {
        for (int i : columns) {
            hash.update(ByteBuffer.allocate(4)
                    .putInt(cells[i] == null ? -1 : cells[i].length)
                    .array());
            if (cells[i] != null) {
                hash.update(cells[i]);
            }
        }
        return ByteBuffer.wrap(hash.digest()).getLong();
    }

    private String show(byte[][] cells) {
        return key.stream()
                        .limit(COLUMNS_SHOWN)
                        .map(i -> table.columns().get(i).show(cells[i]))
                        .collect(joining(", "))
                + (key.size() > COLUMNS_SHOWN ? ", ..." : "");
    }
}
