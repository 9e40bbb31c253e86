package io.tidewire.replicator.mysql.sink.rows;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.replicator.model.change.Json;
import io.tidewire.replicator.model.change.JsonEdits;
import io.tidewire.replicator.model.change.JsonText;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import io.tidewire.replicator.stop.StopCode;
import java.math.BigDecimal;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Writes values as SQL that makes the target store, or find, exactly those values. */
final class Literals {
    /** The object key under which a JSON value is wrapped for a moment, so that TiDB does not skip the next update. */
    static final String WRAPPER = "tidewire" + UUID.randomUUID().toString().replace("-", "");

    private static final int STASH_FROM_BYTES = 1024;

    private final Flavor target;
    private final boolean storedAsUtf8;
    private final @Nullable Function<byte[], String> stash;

    /** {@code stash} sends a long value to the server ahead of its statement, and returns the SQL that refers to the value. */
    Literals(Flavor target, @Nullable Function<byte[], String> stash) {
        this.target = target;
        storedAsUtf8 = target.has(Quirk.TEXT_STORED_AS_UTF8);
        this.stash = stash;
    }

    /** Like {@link #value}, for a value that is to be stored rather than found. */
    void stored(SqlBuffer sql, TargetTable table, int index, @Nullable Object value) {
        Column column = table.columns().get(index);
        if (column.family() == Family.FLOATING
                && !target.has(Quirk.SCALED_FLOAT_STORED_AS_SHOWN)
                && value instanceof byte[] bytes
                && column.isScaled()
                && column.wouldRound(bytes)) {
            throw new TableStop(
                    StopCode.VALUE_UNSUPPORTED,
                    table.name(),
                    "column " + column.name() + " holds more digits than its type " + column.declared()
                            + " takes, so the target would round them. Round them on the source.");
        }
        if (column.isNegativeZero(value)) {
            sql.add(target.negativeZero(column)
                    .orElseThrow(() -> new TableStop(
                            StopCode.VALUE_UNSUPPORTED,
                            table.name(),
                            "column " + column.name() + " holds -0, which " + target + " stores as 0.")));
        } else {
            value(sql, table, index, value);
        }
    }

    void value(SqlBuffer sql, TargetTable table, int index, @Nullable Object value) {
        Column column = table.columns().get(index);
        if (value instanceof byte[] bytes) {
            scalar(sql, column, bytes);
        } else if (value instanceof Json json) {
            if (column.family() == Family.JSON) {
                json(sql, table, json);
            } else {
                text(sql, JsonText.print(json));
            }
        } else if (value instanceof JsonEdits edits) {
            edits(sql, table, index, edits.edits());
        } else {
            sql.add("NULL");
        }
    }

    private void scalar(SqlBuffer sql, Column column, byte[] value) {
        switch (column.family()) {
            case TEXT -> text(sql, column, value);
            case TEMPORAL -> sql.quote(value);
            case FLOATING -> sql.add(asDouble(new String(value, US_ASCII)));
            case INTEGER, DECIMAL, BIT, YEAR, ENUM, SET -> sql.add(value);
            default -> binary(sql, value);
        }
    }

    /** Without an exponent, the server would read a DECIMAL. */
    static String asDouble(String number) {
        return number.contains("e") || number.contains("E") ? number : number + "e0";
    }

    private void binary(SqlBuffer sql, byte[] value) {
        if (stash != null && isStashed(value)) {
            sql.add(stash.apply(value));
        } else {
            sql.add("_binary").quote(value);
        }
    }

    private boolean isStashed(byte[] value) {
        return stash != null && value.length >= STASH_FROM_BYTES;
    }

    private void text(SqlBuffer sql, Column column, byte[] value) {
        String charset = column.charset();
        if ((charset.startsWith("utf8") || storedAsUtf8) && !isStashed(value)) {
            sql.quote(value);
        } else if (storedAsUtf8 && !charset.startsWith("utf8")) {
            binary(sql.add("CONVERT("), value);
            sql.add(" USING utf8mb4)");
        } else if (!isStashed(value)) {
            sql.add('_').add(charset).quote(value);
        } else {
            binary(sql.add("CONVERT("), value);
            sql.add(" USING ").add(charset).add(") COLLATE ").add(column.collation());
        }
    }

    private void text(SqlBuffer sql, String text) {
        byte[] value = text.getBytes(UTF_8);
        if (isStashed(value)) {
            binary(sql.add("CONVERT("), value);
            sql.add(" USING utf8mb4)");
        } else {
            sql.quote(value);
        }
    }

    private void json(SqlBuffer sql, TargetTable table, Json json) {
        if (target.has(Feature.TYPED_JSON)) {
            JsonExpressions.write(sql, json, text -> text(sql, text));
            return;
        }
        if (target.has(Quirk.JSON_DECIMAL_ROUNDED) && json.anyScalar(Literals::isBeyondDouble)) {
            throw new TableStop(
                    StopCode.VALUE_UNSUPPORTED,
                    table.name(),
                    "a JSON value holds a DECIMAL that " + target + " would round to a double.");
        }
        text(sql.add(target.has(Feature.NATIVE_JSON) ? "CAST(" : "JSON_EXTRACT("), JsonText.print(json));
        sql.add(target.has(Feature.NATIVE_JSON) ? " AS JSON)" : ",'$')");
    }

    private static boolean isBeyondDouble(Json.Scalar scalar) {
        return scalar.type() == Json.Type.DECIMAL
                && new BigDecimal(scalar.text())
                                .compareTo(new BigDecimal(JsonText.print(Double.parseDouble(scalar.text()))))
                        != 0;
    }

    /** Writes JSON edits as nested function calls. Consecutive edits by the same function are one call, to limit nesting. */
    private void edits(SqlBuffer sql, TargetTable table, int index, List<JsonEdits.Edit> edits) {
        Predicate<Integer> endsRun = i -> i == edits.size() - 1
                || !edits.get(i).function().equals(edits.get(i + 1).function());
        for (int i = edits.size() - 1; i >= 0; i--) {
            sql.add(endsRun.test(i) ? edits.get(i).function() + "(" : "");
        }
        byte[] name = table.quotedColumn(index);
        if (target.has(Quirk.SKIPS_NEARLY_EQUAL_UPDATE)) {
            sql.add("IFNULL(JSON_EXTRACT(")
                    .add(name)
                    .add(",'$." + WRAPPER + "'),")
                    .add(name)
                    .add(')');
        } else {
            sql.add(name);
        }
        for (int i = 0; i < edits.size(); i++) {
            text(sql.add(','), edits.get(i).path());
            Json value = edits.get(i).value();
            if (value != null) {
                json(sql.add(','), table, value);
            }
            sql.add(endsRun.test(i) ? ")" : "");
        }
    }

    /** Like {@link #sameValue}, in a form that can use an index on the column. */
    void exactMatch(SqlBuffer sql, TargetTable table, int index, @Nullable Object value) {
        if (value instanceof byte[] bytes
                && table.isIndexed(index)
                && needsRange(table.columns().get(index), bytes)) {
            range(sql, table, index, value);
            sql.add(" AND ");
        }
        sameValue(sql, table, index, value);
    }

    /** An index may keep -0 apart from 0. And a FLOAT(M,D) can hold more than its type says, which the optimizer does not expect. */
    private static boolean needsRange(Column column, byte[] value) {
        return column.family() == Family.TEXT
                || (column.family() == Family.FLOATING
                        && !column.isScaled()
                        && Double.parseDouble(new String(value, US_ASCII)) != 0);
    }

    /** A condition that holds for this very value only, where = would ignore case, padding or the type of a number. */
    void sameValue(SqlBuffer sql, TargetTable table, int index, @Nullable Object value) {
        byte[] name = table.quotedColumn(index);
        Family family = table.columns().get(index).family();
        if (value == null) {
            sql.add(name).add(" IS NULL");
        } else if (!(value instanceof byte[] bytes)) {
            value(sql.add("CONVERT(CONCAT(").add(name).add(") USING binary)=CONVERT(CONCAT("), table, index, value);
            sql.add(") USING binary)");
        } else if (family == Family.OPAQUE) {
            binary(sql.add("CAST(").add(name).add(" AS BINARY)="), bytes);
        } else if (family == Family.TEXT) {
            Column column = table.columns().get(index);
            binary(sql.add(bytesOf(target, column, Sql.name(column.name()))).add('='), bytes);
        } else if (family == Family.SET) {
            sql.add("CAST(").add(name).add(" AS UNSIGNED)=").add(bytes);
        } else if (family == Family.FLOATING) {
            // With a bare column, the optimizer reasons from the declared range, and substitutes the constant.
            value(sql.add(name).add("*1e0="), table, index, value);
            if (Double.parseDouble(new String(bytes, US_ASCII)) == 0) {
                sql.add(" AND ATAN2(").add(name).add(bytes[0] == '-' ? ",-1)<0" : ",-1)>0"); // tells -0 from 0
            }
        } else {
            value(sql.add(name).add('='), table, index, value);
        }
    }

    /** A condition that an index can serve. With =, TiDB would substitute the constant for the column in a comparison of bytes too. */
    void range(SqlBuffer sql, TargetTable table, int index, @Nullable Object value) {
        byte[] name = table.quotedColumn(index);
        value(sql.add(name).add(">="), table, index, value);
        value(sql.add(" AND ").add(name).add("<="), table, index, value);
    }

    /** An expression for the bytes of a text column, as a row holds them for this target: on TiDB always in UTF-8. */
    static String bytesOf(Flavor target, Column column, String name) {
        // TiDB's CAST cuts text to as many bytes as the column has characters, and so does MariaDB's CONVERT in a
        // temporary table.
        if (!target.has(Quirk.TEXT_STORED_AS_UTF8)) {
            return "CAST(" + name + " AS BINARY)";
        }
        return "CONVERT(" + (column.charset().startsWith("utf8") ? name : "CONVERT(" + name + " USING utf8mb4)")
                + " USING binary)";
    }
}
