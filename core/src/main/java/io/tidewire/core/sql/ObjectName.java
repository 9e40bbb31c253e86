package io.tidewire.core.sql;

import org.jspecify.annotations.Nullable;

/** A name as a statement spells it. Immutable. */
public final class ObjectName {
    private final @Nullable String database;
    private final String name;

    ObjectName(@Nullable String database, String name) {
        this.database = database;
        this.name = name;
    }

    /** Null where the statement leaves it to the session's database. */
    public @Nullable String database() {
        return database;
    }

    public String name() {
        return name;
    }

    @Override
    public String toString() {
        return database == null ? name : database + "." + name;
    }
}
