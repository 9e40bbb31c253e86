package io.tidewire.replicator.kafka.canal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.replicator.model.change.Json;
import io.tidewire.replicator.model.change.JsonText;
import io.tidewire.replicator.model.change.SourceDialect;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Addresses;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.stop.StopCode;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Gives a column's values the text that Canal gives them, in UTF-8. docs/kafka.md lists where it differs. */
final class ValueText {
    private static final DateTimeFormatter SECONDS = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT);
    private static final int SECONDS_LENGTH = 19;

    private ValueText() {}

    /** The function takes a value in the form of {@link Row}, and stops the task at bytes that are no text. */
    static Function<Object, byte[]> of(TableName table, Column column, SourceDialect dialect, ZoneId zone) {
        return switch (column.family()) {
            case TEXT -> text(table, column, dialect);
            case JSON -> value -> JsonText.print((Json) value).getBytes(UTF_8);
            case BINARY, OPAQUE ->
                column.isAddress()
                        ? value ->
                                Addresses.print(column.type(), (byte[]) value).getBytes(US_ASCII)
                        : value -> new String((byte[]) value, ISO_8859_1).getBytes(UTF_8);
            case FLOATING ->
                ascii(
                        column.type().equals("float")
                                ? text -> Float.toString((float) Double.parseDouble(text))
                                : text -> Double.toString(Double.parseDouble(text)));
            case YEAR -> ascii(text -> text.equals("0") ? "0000" : text);
            default ->
                column.type().equals("timestamp") && !zone.normalized().equals(ZoneOffset.UTC)
                        ? ascii(text -> inZone(text, zone))
                        : byte[].class::cast;
        };
    }

    private static Function<Object, byte[]> ascii(UnaryOperator<String> change) {
        return value -> change.apply(new String((byte[]) value, US_ASCII)).getBytes(US_ASCII);
    }

    private static String inZone(String utc, ZoneId zone) {
        return utc.startsWith("0000")
                ? utc
                : SECONDS.format(LocalDateTime.parse(utc.substring(0, SECONDS_LENGTH), SECONDS)
                                .toInstant(ZoneOffset.UTC)
                                .atZone(zone))
                        + utc.substring(SECONDS_LENGTH);
    }

    private static Function<Object, byte[]> text(TableName table, Column column, SourceDialect dialect) {
        Function<byte[], Optional<byte[]>> toUtf8 = dialect.toUtf8(column.charset());
        return value -> toUtf8.apply((byte[]) value)
                .filter(text -> !hasSurrogate(text))
                .orElseThrow(() -> new TableStop(
                        StopCode.VALUE_UNSUPPORTED,
                        table,
                        column.show((byte[]) value) + " is not text in " + column.charset()
                                + ", so JSON cannot carry it."));
    }

    /** A server stores half of a UTF-16 pair as three bytes, which are not UTF-8. */
    private static boolean hasSurrogate(byte[] text) {
        for (int i = 0; i < text.length - 1; i++) {
            if (text[i] == (byte) 0xED && text[i + 1] >= (byte) 0xA0) {
                return true;
            }
        }
        return false;
    }
}
