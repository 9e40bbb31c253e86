package io.tidewire.replicator.mysql.sink.rows;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Deletes many rows from a table without a key in two scans, where each row by itself could take one. The first scan counts the rows
 * that have each row's digest. Where as many have to go as there are, the second deletes them by that digest. So a digest does not
 * have to tell all rows apart, and leaves out the types that servers print in their own ways.
 */
final class EqualRows {
    private static final Set<Family> NOT_IN_DIGEST =
            EnumSet.of(Family.FLOATING, Family.JSON, Family.OPAQUE, Family.UNKNOWN);
    private static final Set<Family> CHEAP_TO_COMPARE = EnumSet.of(Family.INTEGER, Family.DECIMAL, Family.TEMPORAL);

    private final Session session;
    private final StatementBatch batch;
    private final KeyQueries queries;
    private final TargetTable table;
    private final List<Integer> digested;

    EqualRows(Session session, StatementBatch batch, TargetTable table) {
        this.session = session;
        this.batch = batch;
        this.table = table;
        queries = new KeyQueries(session, batch, none -> {});
        digested = digested(table);
    }

    static List<Integer> digested(TargetTable table) {
        return IntStream.range(0, table.columns().size())
                .filter(i -> !table.columns().get(i).generated()
                        && !NOT_IN_DIGEST.contains(table.columns().get(i).family()))
                .boxed()
                .toList();
    }

    /** False if an index that would find a single row could not be used. */
    static boolean suits(TargetTable table) {
        List<Integer> digested = digested(table);
        return !digested.isEmpty()
                && IntStream.range(0, table.columns().size())
                        .filter(table::isIndexed)
                        .allMatch(digested::contains);
    }

    /** Returns the rows that the caller has to delete one by one, because the table has more rows with their digest, or fewer. */
    List<Row> delete(List<Row> rows) {
        batch.flush();
        if (queries.hasGivenUp()) {
            return List.of();
        }
        Map<String, List<Row>> left = rows.stream().collect(groupingBy(this::digestOf, LinkedHashMap::new, toList()));
        String digest = digested.stream()
                .map(table.columns()::get)
                .map(column -> column.family() == Family.TEXT ? queries.bytes(column, "") : column.exactly())
                .collect(joining(", ", "SHA2(CONCAT_WS(x'00', x'', ", "), 224)"));
        String from = " FROM " + table.storage().quoted() + " WHERE " + narrowing(rows) + digest + " IN ";
        List<String> all = new ArrayList<>();
        int count = 0;
        for (ResultRow found :
                session.query("SELECT " + digest + ", COUNT(*)" + from + list(left.keySet()) + " GROUP BY 1")) {
            if (left.getOrDefault(found.text(0), List.of()).size() == found.number(1)) {
                all.add(found.text(0));
                count += (int) found.number(1);
                left.remove(found.text(0));
            }
        }
        if (!all.isEmpty()) {
            batch.deletion(count).add("DELETE" + from + list(all));
        }
        return left.values().stream().flatMap(List::stream).toList();
    }

    private static String list(Collection<String> digests) {
        return digests.stream().collect(joining("','", "('", "')"));
    }

    private String digestOf(Row row) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-224");
            for (int column : digested) {
                if (row.get(column) instanceof byte[] value) {
                    digest.update((byte) 0);
                    digest.update(value);
                }
            }
            return HexFormat.of().formatHex(digest.digest());
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JVM has it", e);
        }
    }

    /** Conditions that let the server use any index, or else spare it most digests. Each ends in AND. */
    private String narrowing(List<Row> rows) {
        List<Integer> columns = digested.stream()
                .filter(column -> table.isIndexed(column) && KeyQueries.canFind(table, List.of(column)))
                .toList();
        if (columns.isEmpty()) {
            columns = digested.stream()
                    .filter(column -> CHEAP_TO_COMPARE.contains(
                            table.columns().get(column).family()))
                    .max(Comparator.comparingInt(
                            column -> distinct(rows, column).size()))
                    .stream()
                    .toList();
        }
        return columns.stream().map(column -> hasAnyOf(rows, column) + " AND ").collect(joining());
    }

    private String hasAnyOf(List<Row> rows, int position) {
        Column column = table.columns().get(position);
        List<KeyValue> values = distinct(rows, position);
        List<String> choices = new ArrayList<>();
        if (!values.isEmpty()) {
            choices.add(values.stream()
                    .map(value -> queries.literal(column, value.part(0)))
                    .collect(joining(",", Sql.name(column.name()) + " IN (", ")")));
        }
        if (rows.stream().anyMatch(row -> row.get(position) == null)) {
            choices.add(Sql.name(column.name()) + " IS NULL");
        }
        return "(" + String.join(" OR ", choices) + ")";
    }

    private static List<KeyValue> distinct(List<Row> rows, int column) {
        return rows.stream()
                .flatMap(row -> KeyValue.of(row, List.of(column)).stream())
                .distinct()
                .toList();
    }
}
