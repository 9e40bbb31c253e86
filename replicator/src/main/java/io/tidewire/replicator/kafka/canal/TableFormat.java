package io.tidewire.replicator.kafka.canal;

import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.SourceDialect;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import java.time.ZoneId;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the messages of one definition of a table share. Immutable. */
public final class TableFormat {
    /** Each column's name in quotes, and a colon. */
    final SerializedString[] columnNames;

    final FlatMessage.Template template;
    private final Table table;
    private final List<Function<Object, byte[]>> texts;
    private final SerializedString usualCodes;
    private final int[] varying;

    /** {@code name} is the one that the messages have. */
    public TableFormat(TableName name, Table table, SourceDialect dialect, ZoneId zone) {

        this.table = table;
        List<Column> columns = table.columns();
        columnNames = columns.stream()
                .map(column -> new SerializedString(FlatMessage.quoted(column.name()) + ":"))
                .toArray(SerializedString[]::new);
        texts = columns.stream()
                .map(column -> ValueText.of(name, column, dialect, zone))
                .toList();
        ObjectNode types = JsonNodeFactory.instance.objectNode();
        columns.forEach(column -> types.put(column.name(), column.declared()));

        ArrayNode key = JsonNodeFactory.instance.arrayNode();
        table.key().stream().sorted().forEach(i -> key.add(columns.get(i).name()));
        template = new FlatMessage.Template(name, false, types.toString(), key.isEmpty() ? "null" : key.toString(), "");
        usualCodes = codes(i -> JdbcCodes.of(columns.get(i)));
        varying = IntStream.range(0, columns.size())
                .filter(i -> JdbcCodes.varies(columns.get(i)))
                .toArray();
    }

    private SerializedString codes(IntUnaryOperator codeOf) {
        ObjectNode codes = JsonNodeFactory.instance.objectNode();
        IntStream.range(0, columnNames.length)
                .forEach(i -> codes.put(table.columns().get(i).name(), codeOf.applyAsInt(i)));
        return new SerializedString(codes.toString());
    }

    /** A message's last row decides. */
    SerializedString sqlTypes(Row last) {
        for (int i : varying) {
            if (codeOf(last, i) != JdbcCodes.of(table.columns().get(i))) {
                return codes(column -> codeOf(last, column));
            }
        }
        return usualCodes;
    }

    private int codeOf(Row row, int position) {
        Column column = table.columns().get(position);
        return JdbcCodes.varies(column) ? JdbcCodes.of(column, row.get(position)) : JdbcCodes.of(column);
    }

    /** A value as UTF-8, or null for NULL. */
    public byte @Nullable [] text(Row row, int column) {
        Object value = row.get(column);
        return value == null ? null : texts.get(column).apply(value);
    }

    /** The columns that an update gives another value. */
    public BitSet changed(Row before, Row after) {
        BitSet changed = after.differences(before);
        for (int i = changed.nextSetBit(0); i >= 0; i = changed.nextSetBit(i + 1)) {
            if (table.columns().get(i).family() == Family.JSON && Objects.deepEquals(before.get(i), after.get(i))) {
                changed.clear(i);
            }
        }
        return changed;
    }
}
