package io.tidewire.replicator.mysql.sink.mapping;

import io.tidewire.replicator.model.rules.CollationRule;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Maps the source's types and collations to those in which another kind of server stores the values. Immutable. */
public record TypeMapper(Flavor target, Collations collations, List<CollationRule> rules) {
    private static final int LONGEST_UTF8_VARCHAR = 16383;
    private static final Map<String, String> WIDER =
            Map.of("tinytext", "text", "text", "mediumtext", "mediumtext", "longtext");
    private static final Map<String, MappedType> ADDRESSES = Map.of(
            "uuid", new MappedType("char", 36, "utf8mb4_general_ci"),
            "inet4", new MappedType("varchar", 15, "utf8mb4_general_ci"),
            "inet6", new MappedType("varchar", 39, "utf8mb4_general_ci"));

    /** A type, with its length in characters if it is a CHAR or VARCHAR. */
    public record MappedType(String type, long length, String collation) {}

    public static boolean isAddress(String type) {
        return ADDRESSES.containsKey(type);
    }

    /**
     * The operator's choice, the same collation, its equivalent, or else the nearest one that keeps the rules for letter case and
     * for trailing spaces. That may treat two distinct keys as equal: see {@link Misfit.Kind#COLLISION}.
     */
    public String collation(String original) {
        Optional<CollationRule> rule =
                rules.stream().filter(one -> one.from().equals(original)).findFirst();
        if (rule.isPresent()) {
            return rule.get().to();
        }
        if (keeps(Collations.charsetOf(original)) && collations.has(collations.equivalent(original))) {
            return collations.equivalent(original);
        }
        if (!Collations.ignoresCase(original)) {
            return first(original, original.endsWith("_cs") ? List.of("0900_as_cs", "uca1400_as_cs") : List.of());
        }
        List<String> nearest =
                new ArrayList<>(original.endsWith("_as_ci") ? List.of("0900_as_ci", "uca1400_as_ci") : List.of());
        nearest.addAll(
                Collations.isUca(original)
                        ? List.of("unicode_520_ci", "unicode_ci")
                        : List.of("general_ci", "chinese_ci"));
        nearest.addAll(List.of("0900_ai_ci", "uca1400_nopad_ai_ci", "unicode_nopad_ci"));
        return first(original, nearest);
    }

    /** The collation that keeps all keys apart that {@code original} does. */
    public String binary(String original) {
        return first(original, List.of());
    }

    /** The first of some collations, and then of the binary ones, that the target has. Those that pad as the original does come first. */
    private String first(String original, List<String> suffixes) {
        String charset = keeps(Collations.charsetOf(original)) ? Collations.charsetOf(original) : "utf8mb4";
        return Stream.of(suffixes, List.of("nopad_bin", "0900_bin", "bin"))
                .flatMap(some -> Stream.of(charset, "utf8mb4")
                        .flatMap(set -> some.stream().map(suffix -> set + "_" + suffix)))
                .filter(collations::has)
                .sorted(Comparator.comparing(name -> Collations.pads(name) != Collations.pads(original)))
                .findFirst()
                .orElse(charset + "_bin");
    }

    private boolean keeps(String charset) {
        return collations.defaultOf(charset).isPresent()
                && !(target.has(Quirk.LATIN1_NOT_CONVERTED) && charset.equals("latin1"));
    }

    /** Whether a column of the target can take the text of a column of the source. Text is converted only to utf8mb4. */
    public boolean canHold(String original, String held) {
        String charset = Collations.charsetOf(held);
        return charset.equals("utf8mb4") || (charset.equals(Collations.charsetOf(original)) && keeps(charset));
    }

    public MappedType of(MappedType original) {
        return of(original, original.collation().isEmpty() ? "" : collation(original.collation()));
    }

    /** The type for a column whose collation on the target is given. */
    public MappedType of(MappedType original, String collation) {
        if (isStoredAsBlob(original.type())) {
            return new MappedType("longblob", 0, "");
        }
        MappedType address = ADDRESSES.get(original.type());
        if (address != null && !target.has(Feature.ADDRESS_TYPES)) {
            return address;
        }
        if (original.collation().isEmpty()) {
            return original;
        }
        String charset = Collations.charsetOf(original.collation());
        boolean moved = !charset.equals(Collations.charsetOf(collation));
        if (moved && original.type().equals("varchar") && original.length() > LONGEST_UTF8_VARCHAR) {
            return new MappedType("mediumtext", 0, collation);
        }

        boolean grows = (moved && !charset.matches("ascii|utf8mb3"))
                || (target.has(Quirk.TEXT_STORED_AS_UTF8) && charset.startsWith("gb"));
        return new MappedType(
                grows ? WIDER.getOrDefault(original.type(), original.type()) : original.type(),
                original.length(),
                collation);
    }

    /** Whether it is a spatial or vector type that the target lacks. A blob holds the bytes that the source's clients read. */
    public boolean isStoredAsBlob(String type) {
        return Family.of(type) == Family.OPAQUE && !isAddress(type) && !target.has(Feature.SPATIAL_AND_FULLTEXT);
    }

    /** The CHARACTER SET and COLLATE clauses, in the spelling that every release of the target knows. */
    public String clauses(String mappedCollation) {
        String name = target.collationName(mappedCollation);
        return "CHARACTER SET " + Collations.charsetOf(name) + " COLLATE " + name;
    }
}
