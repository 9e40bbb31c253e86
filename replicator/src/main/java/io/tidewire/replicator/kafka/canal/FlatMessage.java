package io.tidewire.replicator.kafka.canal;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import com.fasterxml.jackson.databind.node.TextNode;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.support.Clock;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes Canal's flat messages, with their fields in Canal's order. One thread at a time uses it. */
public final class FlatMessage {
    /** The kinds of row message. */
    public enum Type {
        INSERT,
        UPDATE,
        DELETE
    }

    /** The rows of one message. {@code befores} has an image for each row of an UPDATE, of which the {@code changed} columns are shown. */
    public record Rows(Type type, List<Row> data, List<Row> befores, BitSet changed) {
        public Rows part(int from, int to) {
            return new Rows(
                    type, data.subList(from, to), befores.isEmpty() ? befores : befores.subList(from, to), changed);
        }
    }

    /** A DDL. {@code table} has an empty name if the statement is about a database. */
    public record Statement(String type, TableName table, String sql) {}

    /** The text around the values that vary, encoded once. Each part is named after the value that follows it. */
    static final class Template {
        private final SerializedString eventTime;
        private final SerializedString old;
        private final SerializedString sqlTypes;
        private final SerializedString sendTime;

        /** {@code mysqlTypes} and {@code keyNames} are JSON. */
        Template(TableName table, boolean isDdl, String mysqlTypes, String keyNames, String sql) {
            eventTime = new SerializedString(",\"database\":" + quoted(table.database()) + ",\"es\":");
            old = new SerializedString(",\"isDdl\":" + isDdl + ",\"mysqlType\":" + mysqlTypes + ",\"old\":");
            sqlTypes = new SerializedString(",\"pkNames\":" + keyNames + ",\"sql\":" + quoted(sql) + ",\"sqlType\":");
            sendTime = new SerializedString(",\"table\":" + quoted(table.name()) + ",\"ts\":");
        }
    }

    private static final SerializedString DATA = new SerializedString("{\"data\":");
    private static final SerializedString GTID = new SerializedString(",\"gtid\":");
    private static final SerializedString ID = new SerializedString(",\"id\":");
    private static final SerializedString TYPE = new SerializedString(",\"type\":");
    private static final SerializedString NULL = new SerializedString("null");
    private static final Rows NO_ROWS = new Rows(Type.INSERT, List.of(), List.of(), new BitSet());

    private static final JsonFactory JSON = new JsonFactoryBuilder()
            .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
            .rootValueSeparator((String) null)
            .build();

    private final ByteArrayBuilder buffer = new ByteArrayBuilder(1 << 16);

    /** It escapes the values. The punctuation is written raw, from text that is encoded once. */
    private final JsonGenerator out;

    private final Clock clock;

    public FlatMessage(Clock clock) {
        this.clock = clock;
        try {
            out = JSON.createGenerator(buffer);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static String quoted(String text) {
        return TextNode.valueOf(text).toString();
    }

    public byte[] of(long id, Stamp stamp, TableFormat format, Rows rows) {
        return write(id, stamp, format.template, format, rows, rows.type().name());
    }

    public byte[] of(long id, Stamp stamp, Statement ddl) {
        return write(id, stamp, new Template(ddl.table(), true, "null", "null", ddl.sql()), null, NO_ROWS, ddl.type());
    }

    private byte[] write(
            long id, Stamp stamp, Template template, @Nullable TableFormat format, Rows rows, String type) {
        try {
            out.flush(); // A value that has stopped the task leaves half a message.
            buffer.reset();
            out.writeRaw(DATA);
            writeRows(format, rows.data(), null);
            out.writeRaw(template.eventTime);
            out.writeNumber(stamp.epochMillis());
            out.writeRaw(GTID);
            out.writeString(stamp.gtids());
            out.writeRaw(ID);
            out.writeNumber(id);
            out.writeRaw(template.old);
            writeRows(format, rows.befores(), rows.changed());
            out.writeRaw(template.sqlTypes);
            out.writeRaw(
                    format == null
                            ? NULL
                            : format.sqlTypes(rows.data().get(rows.data().size() - 1)));
            out.writeRaw(template.sendTime);
            out.writeNumber(clock.epochMillis());
            out.writeRaw(TYPE);
            out.writeString(type);
            out.writeRaw('}');
            out.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return buffer.toByteArray();
    }

    private void writeRows(@Nullable TableFormat format, List<Row> rows, @Nullable BitSet shown) throws IOException {
        if (format == null || rows.isEmpty()) {
            out.writeRaw(NULL);
            return;
        }
        for (int i = 0; i < rows.size(); i++) {
            out.writeRaw(i == 0 ? '[' : ',');
            writeRow(format, rows.get(i), shown);
        }
        out.writeRaw(']');
    }

    private void writeRow(TableFormat format, Row row, @Nullable BitSet shown) throws IOException {
        out.writeRaw('{');
        boolean first = true;
        for (int i = 0; i < format.columnNames.length; i++) {
            if (row.has(i) && (shown == null || shown.get(i))) {
                if (!first) {
                    out.writeRaw(',');
                }
                first = false;
                out.writeRaw(format.columnNames[i]);
                byte[] text = format.text(row, i);
                if (text == null) {
                    out.writeRaw(NULL);
                } else {
                    out.writeUTF8String(text, 0, text.length);
                }
            }
        }
        out.writeRaw('}');
    }
}
