package io.tidewire.replicator.verify;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.dialect.StandIns;
import io.tidewire.replicator.json.JsonText;
import io.tidewire.replicator.schema.Column;
import io.tidewire.replicator.schema.Family;
import io.tidewire.replicator.schema.Table;
import io.tidewire.replicator.server.Flavor;
import io.tidewire.replicator.server.Session;
import io.tidewire.replicator.server.Sql;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.BitSet;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Reads one side of a comparison, and digests each row in a form that is the same on every kind of server. */
final class RowDigests {
    private static final int COLUMNS_SHOWN = 12;

    /** A row. Without a key, all its columns are the key. */
    record Digested(long keyDigest, long digest, Supplier<String> key) {}

    private final Session session;
    private final Table table;
    private final List<Integer> key;
    private final List<Integer> all;
    private final String query;
    private final boolean withTidb;
    private final BitSet jsonByValue = new BitSet();
    private final MessageDigest hash;

    /** The key is the source's, so that both sides agree on it. */
    RowDigests(Session session, Table table, Flavor otherFlavor, Table other, List<Integer> key) {
        this.session = session;
        this.table = table;
        List<Column> columns = table.columns();
        all = IntStream.range(0, columns.size()).boxed().toList();
        this.key = key.isEmpty() ? all : key;
        boolean otherKind = session.flavor() != otherFlavor;
        withTidb = session.flavor() == Flavor.TIDB || otherFlavor == Flavor.TIDB;
        StringJoiner select =
                new StringJoiner(", ", "SELECT ", " FROM " + table.name().quoted());
        for (int i : all) {
            Column column = columns.get(i);
            Column twin = other.columns().get(i);
            select.add(
                    StandIns.isAddress(column.type()) && twin.family() == Family.TEXT
                            ? "CONCAT(" + Sql.name(column.name()) + ")"
                            : expression(
                                    column,
                                    withTidb || (otherKind && !column.charset().equals(twin.charset()))));
            jsonByValue.set(i, otherKind && (column.family() == Family.JSON || twin.family() == Family.JSON));
        }
        query = select.toString();
        try {
            hash = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JVM has it", e);
        }
    }

    /** Text is compared as stored; in a stand-in, or with TiDB on one side, as a utf8mb4 client reads it. */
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

    void read(Consumer<Digested> consumer) {
        session.doing("reading " + table.name());
        session.stream(query, row -> {
            byte[][] cells = row.cells();
            for (int i : all) {
                if (cells[i] != null) {
                    cells[i] = canonical(i, cells[i]);
                }
            }
            consumer.accept(new Digested(digest(cells, key), digest(cells, all), () -> show(cells)));
        });
    }

    private byte[] canonical(int column, byte[] cell) {
        Column definition = table.columns().get(column);
        if (definition.family() == Family.FLOATING) {
            return Double.valueOf(
                            new String(withTidb && definition.isScaled() ? definition.asShown(cell) : cell, US_ASCII))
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

    private long digest(byte[][] cells, List<Integer> columns) {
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
