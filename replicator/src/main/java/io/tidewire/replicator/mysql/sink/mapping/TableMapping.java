package io.tidewire.replicator.mysql.sink.mapping;

import static java.util.Objects.requireNonNullElse;

import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.Table;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records where the target's definition of a table or database is a translation, and what the source has instead.
 *
 * @param collation the source's default collation, or empty if the target has the same
 * @param columns the columns that the target stores in another type or collation, by their names in lower case
 */
public record TableMapping(String collation, Map<String, Original> columns, List<Difference> marks) {
    public static final TableMapping NONE = new TableMapping("", Map.of(), List.of());

    /** The name of the plain index that stands in for a primary key that the target refuses. */
    public static final String FORMER_PRIMARY = "former_primary_key";

    /**
     * A column as the source has it. The first components are those of {@link Column}.
     *
     * @param heldAs the target's collation. State format 5 did not store it, and had a binary one.
     * @param whole the source's column, where more than its type and collation may differ
     */
    public record Original(
            String type,
            long octets,
            String collation,
            String heldAs,
            @Nullable Column whole) {
        public Original {
            heldAs = requireNonNullElse(heldAs, "");
        }

        Column restore(Column held) {
            return whole != null ? whole.named(held.name()) : held.as(type, type, octets, collation);
        }
    }

    /** The ways in which a table can differ from the source, apart from its column types. */
    public enum Kind {
        INDEX_LEFT_OUT,
        /** The index has a shorter prefix of its column. */
        SHORTER_INDEX,
        CHECK_LEFT_OUT,
        /** The name is the column's. If the default is a string, the value has it as x and hexadecimal digits. */
        DEFAULT_LEFT_OUT,
        /** Rows lie in other partitions than on the source. */
        OTHER_PARTITIONS,
        /** The source created this index for a foreign key, and drops it when another index can serve. */
        IMPLICIT_INDEX,
        /** MariaDB logs a hidden column for this key. */
        HASH_KEY,
        /** The source's engine ignores foreign keys. */
        NO_FOREIGN_KEYS,
        /** The column has a collation of its own, given as a {@link CollationRule}: its keys collide, or a foreign key needs it. */
        COLLATION,
        /** The source generates the column from the expression in the value, and the target stores the source's values. */
        PLAIN_COLUMN,
        /** The target refuses this unique key, and has a plain index on its columns or none. */
        NOT_UNIQUE,
        /** The target has failed to put one of the source's rows into this functional index. */
        UNUSABLE_INDEX,
        /** The target's CHECK constraints have refused one of the source's rows. */
        UNUSABLE_CHECKS,
        /**
         * The name is the {@link Expression#fingerprint} of a query, an expression or a partitioning as both servers printed it right
         * after a copy. While both still do, neither has changed, however unlike the two texts are.
         */
        AS_COPIED,
        /** A DBA has made the table. While a copy replaces it, the value has its definition, or says that the target has refused it. */
        OWN_DESIGN,
        /** The DBA has defined this column in another way. */
        OWN_COLUMN,
        /** The DBA has added this index. */
        OWN_INDEX,
        /** The source's key, which the DBA's table has only as a part of its own key. */
        WIDENED_KEY,
        /** The target refuses this foreign key, or the DBA's table lacks it. It does not cascade. */
        FOREIGN_KEY_LEFT_OUT;

        /** Whether the source's rows have shown the need for it, so that the next copy has to know. */
        public boolean isLearned() {
            return this == COLLATION || this == PLAIN_COLUMN || this == UNUSABLE_INDEX || this == UNUSABLE_CHECKS;
        }

        public boolean namesColumn() {
            return this == DEFAULT_LEFT_OUT || this == COLLATION || this == PLAIN_COLUMN || this == OWN_COLUMN;
        }

        public boolean namesIndex() {
            return EnumSet.of(
                            INDEX_LEFT_OUT,
                            SHORTER_INDEX,
                            IMPLICIT_INDEX,
                            HASH_KEY,
                            NOT_UNIQUE,
                            UNUSABLE_INDEX,
                            WIDENED_KEY)
                    .contains(this);
        }
    }

    /** One difference from the source. A component that does not apply is empty. */
    public record Difference(Kind kind, String name, List<String> columns, String value) {
        public static Difference of(Kind kind, String name, List<String> columns) {
            return new Difference(kind, name, columns, "");
        }

        public static Difference ofColumn(Kind kind, String column, String value) {
            return new Difference(kind, column, List.of(column), value);
        }
    }

    public List<Difference> marks(Kind kind) {
        return marks.stream().filter(mark -> mark.kind() == kind).toList();
    }

    public boolean has(Kind kind) {
        return !marks(kind).isEmpty();
    }

    public boolean has(Kind kind, String name) {
        return marks(kind).stream().anyMatch(mark -> mark.name().equalsIgnoreCase(name));
    }

    /** This mapping with more differences, which replace those of the same kind and name. */
    public TableMapping with(List<Difference> more) {
        TableMapping added = new TableMapping("", Map.of(), more);
        return new TableMapping(
                collation,
                columns,
                Stream.concat(without(mark -> added.has(mark.kind(), mark.name())).marks.stream(), more.stream())
                        .toList());
    }

    public TableMapping without(Predicate<Difference> test) {
        return new TableMapping(
                collation, columns, marks.stream().filter(test.negate()).toList());
    }

    /** What the target lacks, in words. */
    public List<String> leftOut() {
        return marks.stream()
                .flatMap(mark -> switch (mark.kind()) {
                    case INDEX_LEFT_OUT -> Stream.of("the index " + mark.name());
                    case CHECK_LEFT_OUT -> Stream.of(("the check " + mark.name()).strip());
                    case DEFAULT_LEFT_OUT -> Stream.of("the default of " + mark.name());
                    case OTHER_PARTITIONS -> Stream.of("the source's partitioning");
                    case PLAIN_COLUMN -> Stream.of("the expression of " + mark.name());
                    case NOT_UNIQUE -> Stream.of("the uniqueness of " + mark.name());
                    case FOREIGN_KEY_LEFT_OUT -> Stream.of("the foreign key " + mark.name());
                    default -> Stream.empty();
                })
                .toList();
    }

    /** Applies this mapping in reverse: returns the target's table with the source's types, collations and hash keys. */
    public Table over(Table targetTable) {
        Entry entry = targetTable.entry();
        List<Index> indexes = new ArrayList<>(targetTable.indexes());
        indexes.removeIf(index -> has(Kind.OWN_INDEX, index.name()));
        marks(Kind.WIDENED_KEY).forEach(mark -> indexes.add(indexOf(mark, true)));
        for (Difference hashed : marks(Kind.HASH_KEY)) {
            if (indexes.stream().noneMatch(index -> index.name().equalsIgnoreCase(hashed.name()))) {
                indexes.add(indexOf(hashed, false));
            }
        }
        indexes.replaceAll(index -> has(Kind.HASH_KEY, index.name())
                ? new Index(index.name(), index.unique(), index.columns(), index.prefixes(), "HASH")
                : index);
        return new Table(
                collation.isEmpty() ? entry : new Entry(entry.name(), entry.kind(), entry.engine(), collation),
                targetTable.columns().stream()
                        .map(column -> original(column.name())
                                .map(original -> original.restore(column))
                                .orElse(column))
                        .toList(),
                indexes,
                targetTable.definition());
    }

    public Optional<Original> original(String column) {
        return Optional.ofNullable(columns.get(column.toLowerCase(Locale.ROOT)));
    }

    private static Index indexOf(Difference mark, boolean unique) {
        return new Index(
                mark.name(),
                unique,
                mark.columns(),
                Collections.nCopies(mark.columns().size(), 0L),
                "BTREE");
    }

    /**
     * The source's table as a copy has to read it. A column that the target does not generate is read like any other. And a key
     * that the target does not enforce is no key, since key ranges rely on the target to refuse a row that it has.
     */
    public Table asHeld(Table source) {
        return new Table(
                source.entry(),
                source.columns().stream()
                        .map(column -> has(Kind.PLAIN_COLUMN, column.name()) ? column.plain() : column)
                        .toList(),
                source.indexes().stream()
                        .map(index -> losesUniqueness(index.name())
                                ? new Index(index.name(), false, index.columns(), index.prefixes(), index.method())
                                : index)
                        .toList(),
                source.definition());
    }

    private boolean losesUniqueness(String index) {
        return (has(Kind.NOT_UNIQUE, index) || has(Kind.INDEX_LEFT_OUT, index)) && !has(Kind.WIDENED_KEY, index);
    }
}
