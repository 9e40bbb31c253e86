package io.tidewire.replicator.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.replicator.server.Sql;
import java.util.BitSet;
import java.util.List;

/** A table of the target, with what writing to it needs worked out once. Immutable. */
public final class TargetTable {
    private final Table definition;
    private final List<Integer> key;
    private final boolean cascadingParent;
    private final BitSet indexed = new BitSet();
    private final BitSet doubtful = new BitSet();
    private final byte[] quotedName;
    private final List<byte[]> quotedColumns;

    /**
     * Wraps a definition.
     *
     * @param otherKind whether the source is another kind of server
     */
    public TargetTable(Table definition, boolean cascadingParent, boolean otherKind) {
        this.definition = definition;
        this.cascadingParent = cascadingParent;
        key = definition.key();
        quotedName = definition.name().quoted().getBytes(UTF_8);
        quotedColumns = definition.columns().stream()
                .map(column -> Sql.name(column.name()).getBytes(UTF_8))
                .toList();
        definition.indexes().stream()
                .flatMap(index -> index.columns().stream())
                .map(definition::indexOf)
                .filter(index -> index >= 0)
                .forEach(indexed::set);
        List<Column> columns = definition.columns();
        boolean dependsOnZone = columns.stream()
                .filter(column -> column.type().equals("timestamp"))
                .anyMatch(timestamp ->
                        columns.stream().anyMatch(column -> column.expression().contains(Sql.name(timestamp.name()))));
        for (int i = 0; i < columns.size(); i++) {
            Column column = columns.get(i);
            doubtful.set(i, column.generated() && (dependsOnZone ? !column.virtual() : otherKind));
        }
    }

    public Table definition() {
        return definition;
    }

    public TableName name() {
        return definition.name();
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
        for (int column : key) {
            if (!row.has(column)) {
                return false;
            }
        }
        return !key.isEmpty();
    }

    /** Whether the image has every value that an INSERT would need to make the same row. */
    public boolean isWhole(Row row) {
        for (int i = 0; i < quotedColumns.size(); i++) {
            if (!row.knows(i) && !columns().get(i).generated()) {
                return false;
            }
        }
        return true;
    }

    public boolean isSequence() {
        return definition.entry().kind() == Entry.Kind.SEQUENCE;
    }

    public boolean lacksTransactions() {
        return definition.entry().lacksTransactions();
    }

    boolean isCascadingParent() {
        return cascadingParent;
    }

    public boolean isIndexed(int column) {
        return indexed.get(column);
    }

    /**
     * Whether the target may compute another value for a generated column than the source did: because it is another
     * kind of server, or because the value depends on the zone of the session that wrote it.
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
