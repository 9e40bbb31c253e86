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

    /** The fields, whose names are encoded once. */
    private enum Field {
        DATA("data"),
        DATABASE("database"),
        EVENT_TIME("es"),
        GTID("gtid"),
        ID("id"),
        IS_DDL("isDdl"),
        MYSQL_TYPES("mysqlType"),
        OLD("old"),
        KEY_NAMES("pkNames"),
        SQL("sql"),
        SQL_TYPES("sqlType"),
        TABLE("table"),
        SEND_TIME("ts"),
        TYPE("type");

        @SuppressWarnings("ImmutableEnumChecker") // it only caches its own bytes
        private final SerializedString name;

        Field(String name) {
            this.name = new SerializedString(name);
        }

        JsonGenerator in(JsonGenerator out) throws IOException {
            out.writeFieldName(name);
            return out;
        }
    }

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
            writeRows(Field.DATA.in(out), format, rows.data(), null);
            writeHead(out, id, stamp, format.name, false);
            Field.MYSQL_TYPES.in(out).writeRawValue(format.mysqlTypes);
            Field.OLD.in(out);
            if (rows.befores().isEmpty()) {
                out.writeNull();
            } else {
                writeRows(out, format, rows.befores(), rows.changed());
            }
            Field.KEY_NAMES.in(out).writeRawValue(format.keyNames);
            Field.SQL.in(out).writeString("");
            Field.SQL_TYPES
                    .in(out)
                    .writeRawValue(format.sqlTypes(rows.data().get(rows.data().size() - 1)));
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
            Field.DATA.in(out).writeNull();
            writeHead(out, id, stamp, ddl.table(), true);
            Field.MYSQL_TYPES.in(out).writeNull();
            Field.OLD.in(out).writeNull();
            Field.KEY_NAMES.in(out).writeNull();
            Field.SQL.in(out).writeString(ddl.sql());
            Field.SQL_TYPES.in(out).writeNull();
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

    private static void writeHead(JsonGenerator out, long id, Stamp stamp, TableName table, boolean isDdl)
            throws IOException {
        Field.DATABASE.in(out).writeString(table.database());
        Field.EVENT_TIME.in(out).writeNumber(stamp.epochMillis());
        Field.GTID.in(out).writeString(stamp.gtids());
        Field.ID.in(out).writeNumber(id);
        Field.IS_DDL.in(out).writeBoolean(isDdl);
    }

    private void writeTail(JsonGenerator out, TableName table, String type) throws IOException {
        Field.TABLE.in(out).writeString(table.name());
        Field.SEND_TIME.in(out).writeNumber(clock.now().toEpochMilli());
        Field.TYPE.in(out).writeString(type);
        out.writeEndObject();
    }
}
