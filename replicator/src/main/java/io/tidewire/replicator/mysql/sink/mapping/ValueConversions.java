package io.tidewire.replicator.mysql.sink.mapping;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.tidewire.replicator.model.change.SourceDialect;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Addresses;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.stop.StopCode;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Converts the source's values to the mapped types in which the target stores them. */
public final class ValueConversions {
    private ValueConversions() {}

    /** The conversion for a column, or null if its values need none. */
    public static @Nullable UnaryOperator<byte[]> conversion(
            SourceDialect source, Flavor target, TableName table, Column original, Column mapped) {
        if (target.has(Quirk.SCALED_FLOAT_STORED_AS_SHOWN) && mapped.isScaled()) {
            return value -> mapped.isNegativeZero(value) ? value : mapped.asShown(value);
        }
        if (mapped.family() != Family.TEXT) {
            return null;
        }
        if (TypeMapper.isAddress(original.type())) {
            return value -> Addresses.print(original.type(), value).getBytes(US_ASCII);
        }

        if (original.charset().startsWith("utf8")
                || (original.charset().equals(mapped.charset()) && !target.has(Quirk.TEXT_STORED_AS_UTF8))) {
            return null;
        }
        Function<byte[], Optional<byte[]>> toUtf8 = source.toUtf8(original.charset());
        return value -> toUtf8.apply(value)
                .orElseThrow(
                        () -> new TableStop(
                                StopCode.VALUE_UNSUPPORTED,
                                table,
                                "column " + original.name() + " holds bytes that are no character of "
                                        + original.charset()
                                        + " with a place in Unicode, so the target cannot hold them. Correct them on the source."));
    }
}
