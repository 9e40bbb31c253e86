package io.tidewire.replicator.kafka.canal;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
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

    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
            .build();

    private final ByteArrayBuilder buffer = new ByteArrayBuilder(1 << 16);
    private final Clock clock;

    public FlatMessage(Clock clock) {
        this.clock = clock;
    }

    public byte[] of(long id, Stamp stamp, TableFormat format, Rows rows) {
        buffer.reset();
        try (JsonGenerator out = JSON.createGenerator(buffer)) {
            out.writeStartObject();
            out.writeFieldName("data");
            writeRows(out, format, rows.data(), null);
            writeHead(out, id, stamp, format.name, false);
            writeRaw(out, "mysqlType", format.mysqlTypes);
            out.writeFieldName("old");
            if (rows.befores().isEmpty()) {
                out.writeNull();
            } else {
                writeRows(out, format, rows.befores(), rows.changed());
            }
            writeRaw(out, "pkNames", format.keyNames);
            out.writeStringField("sql", "");
            writeRaw(out, "sqlType", format.sqlTypes(rows.data().get(rows.data().size() - 1)));
            writeTail(out, format.name, rows.type().name());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return buffer.toByteArray();
    }

    public byte[] of(long id, Stamp stamp, Statement ddl) {
        buffer.reset();
        try (JsonGenerator out = JSON.createGenerator(buffer)) {
            out.writeStartObject();
            out.writeNullField("data");
            writeHead(out, id, stamp, ddl.table(), true);
            out.writeNullField("mysqlType");
            out.writeNullField("old");
            out.writeNullField("pkNames");
            out.writeStringField("sql", ddl.sql());
            out.writeNullField("sqlType");
            writeTail(out, ddl.table(), ddl.type());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return buffer.toByteArray();
    }

    private static void writeRows(JsonGenerator out, TableFormat format, List<Row> rows, @Nullable BitSet shown)
            throws IOException {
        out.writeStartArray();
        for (Row row : rows) {
            out.writeStartObject();
            for (int i = 0; i < format.columnNames.length; i++) {
                if (row.has(i) && (shown == null || shown.get(i))) {
                    out.writeFieldName(format.columnNames[i]);
                    byte[] text = format.text(row, i);
                    if (text == null) {
                        out.writeNull();
                    } else {
                        out.writeUTF8String(text, 0, text.length);
                    }
                }
            }
            out.writeEndObject();
        }
        out.writeEndArray();
    }

    private static void writeRaw(JsonGenerator out, String field, SerializedString json) throws IOException {
        out.writeFieldName(field);
        out.writeRawValue(json);
    }

    private static void writeHead(JsonGenerator out, long id, Stamp stamp, TableName table, boolean isDdl)
            throws IOException {
        out.writeStringField("database", table.database());
        out.writeNumberField("es", stamp.epochMillis());
        out.writeStringField("gtid", stamp.gtids());
        out.writeNumberField("id", id);
        out.writeBooleanField("isDdl", isDdl);
    }

    private void writeTail(JsonGenerator out, TableName table, String type) throws IOException {
        out.writeStringField("table", table.name());
        out.writeNumberField("ts", clock.now().toEpochMilli());
        out.writeStringField("type", type);
        out.writeEndObject();
    }
}
