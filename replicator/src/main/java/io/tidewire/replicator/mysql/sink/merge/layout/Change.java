package io.tidewire.replicator.mysql.sink.merge.layout;

import io.tidewire.replicator.model.schema.Table;

/**
 * One DDL that a merged table is due. The names of the components are part of the stored format.
 *
 * @param subject the column or index that it adds, or else the one that it needs. Empty for the whole table.
 * @param sql one char for each byte
 * @param outdates whether another task that does not know of it could write wrong rows, or fail
 */
public record Change(Kind kind, String subject, String sql, boolean outdates) {
    /** What it does. */
    public enum Kind {
        TABLE,
        ADD_COLUMN,
        COLUMN,
        ADD_INDEX,
        INDEX
    }

    /** Whether rows have to wait for it. They need not wait for a plain index. */
    public boolean holdsRows() {
        return outdates || (kind != Kind.ADD_INDEX && kind != Kind.INDEX);
    }

    /** False where a table that a DBA has made already has what the change adds, or lacks what it changes. */
    public boolean appliesTo(Table table) {
        boolean has = (kind == Kind.ADD_COLUMN || kind == Kind.COLUMN)
                ? table.indexOf(subject) >= 0
                : table.indexes().stream().anyMatch(index -> index.name().equalsIgnoreCase(subject));
        boolean adds = kind == Kind.ADD_COLUMN || kind == Kind.ADD_INDEX;
        return kind == Kind.TABLE || has != adds;
    }
}
