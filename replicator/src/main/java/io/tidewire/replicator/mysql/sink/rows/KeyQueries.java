package io.tidewire.replicator.mysql.sink.rows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;

import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Finds the target's rows by the values of a foreign key, inside the transaction that a {@link BatchWriter} has open.
 * {@code flushTable} sends all changes that the writer has buffered for a table, so that queries see them.
 */
record KeyQueries(Session session, StatementBatch batch, Consumer<TargetTable> flushTable) {
    /** The most values that one change's cascade holds in memory. */
    static final int MAX_VALUES = (int) Math.min(2_000_000, Runtime.getRuntime().maxMemory() / 2048);

    /** Whether {@link #conditions} can be written for these columns. Servers print and compare floats and SETs differently. */
    static boolean canFind(TargetTable table, List<Integer> columns) {
        return columns.stream()
                .map(column -> table.columns().get(column).family())
                .noneMatch(family -> family == Family.FLOATING || family == Family.SET);
    }

    /**
     * Conditions that together find the rows with any of these values.
     *
     * @param exact whether text has to have the same bytes, or else to be equal by the target's collation
     */
    List<String> conditions(TargetTable table, List<Integer> columns, Collection<KeyValue> values, boolean exact) {
        List<Column> key = columns.stream().map(table.columns()::get).toList();
        List<KeyValue> all = List.copyOf(values);
        List<String> conditions = new ArrayList<>();
        for (int start = 0; start < all.size(); start += NetChanges.KEYS_PER_DELETE) {
            List<KeyValue> some = all.subList(start, Math.min(all.size(), start + NetChanges.KEYS_PER_DELETE));
            conditions.add(
                    exact && key.stream().anyMatch(column -> column.family() == Family.TEXT)
                            ? sameBytes(key, some)
                            : equal(key, some));
        }
        return conditions;
    }

    private String equal(List<Column> key, List<KeyValue> values) {
        return key.size() == 1
                ? values.stream()
                        .map(value -> literal(key.get(0), value.part(0)))
                        .collect(joining(",", Sql.name(key.get(0).name()) + " IN (", ")"))
                : anyOf(key, values, (column, part) -> Sql.name(column.name()) + "=" + literal(column, part));
    }

    /** The ranges stand apart from the comparison of bytes: see {@link Quirk#SCANS_FOR_OR_WITH_FUNCTIONS}. */
    private String sameBytes(List<Column> key, List<KeyValue> values) {
        // With =, TiDB would substitute the constant for the column in the comparison of bytes too.
        String ranges = anyOf(key, values, (column, part) -> {
            String name = Sql.name(column.name());
            String literal = literal(column, part);
            return column.family() == Family.TEXT
                    ? name + ">=" + literal + " AND " + name + "<=" + literal
                    : name + "=" + literal;
        });
        String bytes = key.size() == 1
                ? values.stream()
                        .map(value -> Sql.hex(value.part(0)))
                        .collect(joining(",", bytes(key.get(0), "") + " IN (", ")"))
                : anyOf(
                        key,
                        values,
                        (column, part) -> column.family() == Family.TEXT
                                ? bytes(column, "") + "=" + Sql.hex(part)
                                : Sql.name(column.name()) + "=" + literal(column, part));
        return "(" + ranges + ") AND (" + bytes + ")";
    }

    private static String anyOf(List<Column> key, List<KeyValue> values, BiFunction<Column, byte[], String> match) {
        return values.stream()
                .map(value -> IntStream.range(0, key.size())
                        .mapToObj(i -> match.apply(key.get(i), value.part(i)))
                        .collect(joining(" AND ")))
                .collect(joining(" OR "));
    }

    String literal(Column column, byte[] value) {
        return column.family() == Family.TEXT && session.flavor().has(Quirk.TEXT_STORED_AS_UTF8)
                ? Sql.text(new String(value, UTF_8))
                : column.literal(value);
    }

    /** An expression for the bytes of a text column. The qualifier is a table's alias with its dot, or empty. */
    String bytes(Column column, String qualifier) {
        return Literals.bytesOf(session.flavor(), column, qualifier + Sql.name(column.name()));
    }

    /**
     * The distinct values of some columns in the rows that meet a condition, in which the table is called t.
     * It gives up on the cascade if there are more than {@link #MAX_VALUES}.
     */
    Set<KeyValue> values(Cascade cascade, TargetTable table, List<Integer> columns, String condition) {
        flushTable(table);
        if (hasGivenUp()) {
            return Set.of();
        }
        List<ResultRow> rows = select(table, columns, condition);
        checkValueLimit(cascade, rows.size());
        return rows.stream()
                .flatMap(row -> KeyValue.of(row.cells()).stream())
                .collect(toCollection(LinkedHashSet::new));
    }

    /** The distinct values of some columns in the rows that meet a condition, up to one more than {@link #MAX_VALUES}. */
    List<ResultRow> select(TargetTable table, List<Integer> columns, String condition) {
        String list = columns.stream()
                .map(table.columns()::get)
                .map(column -> column.family() == Family.TEXT ? bytes(column, "") : column.exactly())
                .collect(joining(", "));
        return session.query("SELECT DISTINCT " + list + " FROM "
                + table.storage().quoted() + " t WHERE " + condition + " LIMIT " + (MAX_VALUES + 1));
    }

    /** Gives up on a cascade that holds too many values. */
    void checkValueLimit(Cascade cascade, long values) {
        if (values > MAX_VALUES) {
            giveUp(new Recopy(
                    cascade.child().name(),
                    "a cascade from " + cascade.parent().name() + " involves more than " + MAX_VALUES + " key values"));
        }
    }

    /** Ends the target's transaction with an obstacle. From then on no query finds anything. */
    void giveUp(Recopy cause) {
        batch.giveUp(cause);
    }

    boolean hasGivenUp() {
        return batch.obstacle().isPresent();
    }

    boolean hasRows(TargetTable table, String condition) {
        flushTable(table);
        return !hasGivenUp()
                && !session.query("SELECT 1 FROM " + table.storage().quoted() + " WHERE " + condition + " LIMIT 1")
                        .isEmpty();
    }

    void flushTable(TargetTable table) {
        flushTable.accept(table);
    }
}
