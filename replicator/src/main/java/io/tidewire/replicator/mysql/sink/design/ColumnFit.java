package io.tidewire.replicator.mysql.sink.design;

import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.sink.mapping.TypeMapper;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import java.util.Map;
import java.util.Optional;

/** Says whether a column that a DBA has defined on the target can hold every value of the source's column, unchanged. */
record ColumnFit(TargetDialect dialect) {
    private static final Map<String, Long> CAPACITY =
            Map.of("tiny", 255L, "", 65_535L, "medium", (1L << 24) - 1, "long", (1L << 32) - 1);

    /** The reason why it cannot, as a clause. */
    Optional<String> problem(Column source, Column target) {
        String name = "column " + source.name();
        if (target.generated() && !source.generated()) {
            return Optional.of(name + " is generated there, and not on the source");
        }
        if (source.generated() && !target.generated() && !dialect.translates()) {
            return Optional.of(name + " is generated on the source, and not there");
        }
        if (source.nullable() && !target.nullable()) {
            return Optional.of(name + " is NOT NULL there, and takes NULL on the source");
        }
        boolean text = !source.collation().isEmpty() && !target.collation().isEmpty();
        if (text && !dialect.typeMapper().canHold(source.collation(), target.collation())) {
            return Optional.of(name + " is " + target.charset() + " there, which cannot hold the source's "
                    + source.charset() + " text as clients read it (utf8mb4 can)");
        }
        return holds(source, target)
                ? Optional.empty()
                : Optional.of(
                        name + " is " + target.declared() + " there, which cannot hold every value of the source's "
                                + (source.declared() + " " + source.charset()).strip() + " unchanged");
    }

    private boolean holds(Column source, Column target) {
        boolean sameType = source.type().equals(target.type());
        boolean sameFamily = source.family() == target.family();
        TypeMapper.MappedType least = dialect.typeMapper()
                .of(new TypeMapper.MappedType(source.type(), source.length(), source.collation()), target.collation());
        return switch (source.family()) {
            case INTEGER ->
                sameFamily
                        && (source.unsigned() || !target.unsigned())
                        && target.largestInteger().compareTo(source.largestInteger()) >= 0;
            case DECIMAL ->
                sameType
                        && target.scale() == source.scale()
                        && target.precision() >= source.precision()
                        && (source.unsigned() || !target.unsigned());
            case FLOATING -> source.declared().equals(target.declared());
            case TEMPORAL -> sameType && source.scale() == target.scale();
            case BIT -> sameType && source.precision() == target.precision();
            case ENUM, SET -> sameType && source.labels().equals(target.labels());
            case TEXT -> sameFamily && holdsText(least, target);
            // BINARY pads its values.
            case BINARY ->
                sameFamily
                        && (target.type().equals("binary")
                                ? sameType && source.octets() == target.octets()
                                : target.octets() >= source.octets());
            case OPAQUE ->
                (source.isAddress() && !sameType)
                        ? target.family() == Family.TEXT && holdsText(least, target)
                        : target.type().equals(least.type());
            case JSON ->
                sameType
                        || (!dialect.target().has(Feature.NATIVE_JSON)
                                && target.type().equals("longtext"));
            default -> sameType;
        };
    }

    private static boolean holdsText(TypeMapper.MappedType least, Column target) {
        boolean counted = least.type().endsWith("char");
        if (target.type().endsWith("char")) {
            // CHAR strips trailing spaces.
            return counted
                    && target.length() >= least.length()
                    && (least.type().equals("char") || target.type().equals("varchar"));
        }
        return bytes(target.type()) >= (counted ? 4 * least.length() : bytes(least.type()));
    }

    private static long bytes(String textType) {
        return CAPACITY.getOrDefault(textType.replace("text", ""), Long.MAX_VALUE);
    }
}
