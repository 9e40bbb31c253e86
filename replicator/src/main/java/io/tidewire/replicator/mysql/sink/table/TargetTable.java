package io.tidewire.replicator.mysql.sink.table;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.JsonText;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.rules.Ignore;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A table on the target, with everything that writing to it needs computed once. Immutable. */
public final class TargetTable {
    /**
     * A table's role in the source's cascading foreign keys.
     *
     * @param takesPart whether the table is the parent or the child of such a key
     * @param byText whether such a key has a text column
     * @param onDelete whether deleting its rows changes another table
     * @param onUpdate the columns whose update changes another table
     */
    public record CascadeRole(boolean takesPart, boolean byText, boolean onDelete, BitSet onUpdate) {
        public static final CascadeRole NONE = new CascadeRole(false, false, false, new BitSet());
    }

    private final Table definition;
    private final List<Integer> key;

    private final boolean onlyItsKey;
    private final boolean upsertFindsItsRow;
    private final BitSet unique = new BitSet();
    private final TableName storage;
    private final Arrival arrival;
    private final Sharing sharing;
    private final byte[] otherColumns;
    private final BitSet everyColumn = new BitSet();
    private final BitSet indexed = new BitSet();
    private final BitSet doubtful = new BitSet();
    private final BitSet approximate = new BitSet();
    /** The columns that only the source generates, each with the columns that it is computed from. */
    private final Map<Integer, List<Integer>> plainColumns = new TreeMap<>();

    private final UpsertColumns upsertColumns;
    private final byte[] quotedName;
    private final List<byte[]> quotedColumns;

    private final TableMapping mapping;
    private final Table original;
    private final Map<Integer, UnaryOperator<byte[]>> conversions = new TreeMap<>();
    private final CascadeRole cascades;
    private final List<TableMapping.Difference> lackingDefaults;

    /** The UUID and INET columns that are stored as text, are NOT NULL and have no default. */
    private final List<Integer> bareAddresses;

    /**
     * Wraps a definition.
     *
     * @param storage see {@link #storage()}
     * @param conversion given a source column and its target column, returns the conversion of their values, or null
     * @param otherKind whether the source is another kind of server
     */
    public TargetTable(
            Table definition,
            TableName storage,
            TableMapping mapping,
            BiFunction<Column, Column, @Nullable UnaryOperator<byte[]>> conversion,
            CascadeRole cascades,
            boolean otherKind,
            Arrival arrival,
            Sharing sharing) {
        this.storage = storage;
        this.arrival = arrival;
        this.sharing = sharing;
        otherColumns = sharing.otherColumns().getBytes(UTF_8);
        this.mapping = mapping;
        everyColumn.set(0, definition.columns().size());
        this.cascades = cascades;

        List<Index> uniqueIndexes =
                definition.indexes().stream().filter(Index::unique).toList();
        List<Integer> uniqueColumns = uniqueIndexes.stream()
                .flatMap(index -> index.columns().stream())
                .map(definition::indexOf)
                .toList();
        uniqueColumns.stream().filter(column -> column >= 0).forEach(unique::set);
        onlyItsKey = uniqueIndexes.size() == 1;
        upsertFindsItsRow = !definition.key().isEmpty()
                && (onlyItsKey
                        || (uniqueIndexes.stream()
                                        .noneMatch(index -> index.method().equals("HASH"))
                                && uniqueColumns.stream()
                                        .allMatch(column -> column >= 0
                                                && !definition
                                                        .columns()
                                                        .get(column)
                                                        .generated())));
        original = mapping.over(definition);
        lackingDefaults = mapping.marks(TableMapping.Kind.DEFAULT_LEFT_OUT);
        bareAddresses = IntStream.range(0, definition.columns().size())
                .filter(i -> original.columns().get(i).family() == Family.OPAQUE
                        && definition.columns().get(i).family() == Family.TEXT
                        && !definition.columns().get(i).nullable()
                        && definition.clauses().columns().get(i).defaultValue().isEmpty())
                .boxed()
                .toList();
        this.definition = definition;

        key = definition.key();
        upsertColumns = upsertFindsItsRow
                ? UpsertColumns.of(definition, unique)
                : new UpsertColumns(everyColumn, new BitSet(), everyColumn);
        quotedName = storage.quoted().getBytes(UTF_8);
        quotedColumns = definition.columns().stream()
                .map(column -> Sql.name(column.name()).getBytes(UTF_8))
                .toList();
        definition.indexes().stream()
                .flatMap(index -> index.columns().stream())
                .map(definition::indexOf)
                .filter(index -> index >= 0)
                .forEach(indexed::set);
        List<Column> columns = definition.columns();
        // A generated column can refer only to earlier generated columns, and to ordinary columns.
        List<String> zoned = columns.stream()
                .filter(column -> column.type().equals("timestamp"))
                .map(column -> Sql.name(column.name()))
                .collect(toCollection(ArrayList::new));
        for (int i = 0; i < columns.size(); i++) {
            Column column = columns.get(i);
            UnaryOperator<byte[]> convert = conversion.apply(original.columns().get(i), column);
            if (convert != null) {
                conversions.put(i, convert);
            }
            boolean dependsOnZone = column.generated() && zoned.stream().anyMatch(column.expression()::contains);
            if (dependsOnZone) {
                zoned.add(Sql.name(column.name()));
            }
            doubtful.set(i, column.generated() && (dependsOnZone ? !column.virtual() : otherKind));
            approximate.set(
                    i,
                    !column.collation().equals(original.columns().get(i).collation())
                            && original.columns().get(i).family() == Family.TEXT
                            && !column.collation().endsWith("_bin"));
        }
        mapping.marks(TableMapping.Kind.PLAIN_COLUMN).stream()
                .filter(mark -> definition
                        .column(mark.name())
                        .filter(column -> !column.generated())
                        .isPresent())
                .forEach(mark -> plainColumns.put(definition.indexOf(mark.name()), inputsOf(mark.value())));
    }

    private List<Integer> inputsOf(String expression) {
        return new Tokens(expression, Syntax.DEFAULT)
                .toList().stream()
                        .filter(Token::isName)
                        .map(token -> definition.indexOf(token.value()))
                        .filter(column -> column >= 0)
                        .toList();
    }

    /** Whether the column has another collation than on the source, under which distinct values may be equal. */
    public boolean isApproximate(int column) {
        return approximate.get(column);
    }

    /** Whether a column that only the source generates is computed from one of these. */
    public boolean feedsPlainColumn(Collection<Integer> columns) {
        return plainColumns.values().stream().anyMatch(inputs -> !Collections.disjoint(inputs, columns));
    }

    /** Requests a copy if a column that only the source generates may have a new value, which a partial row image lacks. */
    public Optional<Recopy> checkPlainColumns(@Nullable Row before, Row after) {
        for (Map.Entry<Integer, List<Integer>> plain : plainColumns.entrySet()) {
            if (!after.has(plain.getKey())
                    && (before == null
                            || plain.getValue().stream()
                                    .anyMatch(input -> columns().get(input).generated()
                                            || plainColumns.containsKey(input)
                                            || (after.has(input) && !after.agrees(before, input))))) {
                return Optional.of(new Recopy(
                        name(),
                        "a partial row image lacks the generated column "
                                + columns().get(plain.getKey()).name() + ", which the target cannot compute"));
            }
        }
        return Optional.empty();
    }

    /** The table with the source's types and collations. */
    public Table original() {
        return original;
    }

    public TableMapping mapping() {
        return mapping;
    }

    /** The set that all images with every column share. It must not be modified. */
    public BitSet everyColumn() {
        return everyColumn;
    }

    /** Converts the source's values in a row to the values that the target stores for them. */
    public void convert(@Nullable Row row) {
        if (row != null && !conversions.isEmpty()) {
            conversions.forEach((column, conversion) -> {
                if (row.get(column) instanceof byte[] value) {
                    row.replace(column, conversion.apply(value));
                }
            });
        }
    }

    /** Fills an inserted row with the defaults that only the source's table has. Requests a copy if such a default is unknown. */
    public Optional<Recopy> complete(Row row) {
        for (TableMapping.Difference mark : lackingDefaults) {
            int column = definition.indexOf(mark.name());
            if (column >= 0 && !row.has(column)) {
                if (mark.value().isEmpty()) {
                    return Optional.of(new Recopy(
                            name(),
                            "a row takes the default of " + mark.name()
                                    + ", which neither the target nor the binlog has"));
                }
                byte[] value = HexFormat.of().parseHex(mark.value().substring(1));
                row.set(column, columns().get(column).family() == Family.JSON ? JsonText.parse(value) : value);
            }
        }
        for (int column : bareAddresses) {
            if (!row.has(column)) {
                // A source that is not in strict mode has stored zeros.
                row.set(column, requireNonNull(conversions.get(column)).apply(new byte[16]));
            }
        }
        return Optional.empty();
    }

    /** Whether the table is still being copied, so that any row may be missing. */
    public boolean isCopying() {
        return arrival.copying();
    }

    /** Whether the table may be ahead of the changes, so that any row may be missing, or there already. */
    public boolean isReplaying() {
        return arrival.replaying();
    }

    /** Whether a change may find no row. */
    public boolean mayLackRow() {
        return isCopying() || isReplaying() || missesRows();
    }

    /** See {@link Sharing#sharesKeys}. */
    public boolean sharesKeys() {
        return sharing.sharesKeys();
    }

    /** Whether a row that is missing could be mistaken for another shard's row with the same key. */
    public boolean findsByAllColumns() {
        return sharesKeys() && (isCopying() || missesRows());
    }

    /** See {@link Sharing#otherColumns}. */
    public byte[] otherColumns() {
        return otherColumns;
    }

    public String otherValues() {
        return sharing.otherValues();
    }

    public boolean ignores(Ignore.Event event) {
        return arrival.ignored().contains(event);
    }

    /** Whether ignore rules may have left a row missing or outdated on the target. */
    public boolean missesRows() {
        return ignores(Ignore.Event.INSERT) || ignores(Ignore.Event.UPDATE);
    }

    public Table definition() {
        return definition;
    }

    public TableName name() {
        return definition.name();
    }

    /** The name to use in SQL. It differs from {@link #name} while a copy builds the table beside an old one. */
    public TableName storage() {
        return storage;
    }

    public List<Column> columns() {
        return definition.columns();
    }

    /** See {@link Table#key}. */
    public List<Integer> key() {
        return key;
    }

    /** Whether the table has a key, and the image has all of it. */
    public boolean identifies(Row row) {
        return !key.isEmpty() && row.hasAll(key);
    }

    /** See {@link Row#isFullImage}. */
    public boolean isFullImage(Row row) {
        return row.isFullImage(definition);
    }

    public boolean isSequence() {
        return definition.entry().kind() == Entry.Kind.SEQUENCE;
    }

    public boolean lacksTransactions() {
        return definition.entry().lacksTransactions();
    }

    public CascadeRole cascadeRole() {
        return cascades;
    }

    /** Whether the table has exactly one unique index. */
    public boolean hasOnlyItsKey() {
        return onlyItsKey;
    }

    /** Whether an upsert that changes these columns meets the same row through each unique index, and no other row. */
    public boolean canUpsert(BitSet changed) {
        return upsertFindsItsRow && !changed.intersects(unique);
    }

    public UpsertColumns upsertColumns() {
        return upsertColumns;
    }

    public boolean isIndexed(int column) {
        return indexed.get(column);
    }

    /**
     * Whether the target may compute another value for a generated column than the source did: because it is another kind of
     * server, or because the value depends on the time zone of the session that wrote it.
     */
    public boolean isDoubtful(int column) {
        return doubtful.get(column);
    }

    public boolean hasDoubtfulColumns() {
        return !doubtful.isEmpty();
    }

    public byte[] quotedName() {
        return quotedName;
    }

    public byte[] quotedColumn(int column) {
        return quotedColumns.get(column);
    }
}
