package io.tidewire.replicator.model.schema;

import java.util.Locale;

/** The full name of a table, view or sequence. */
public record TableName(String database, String name) implements Comparable<TableName> {
    /** The name under which a database's own properties, such as its collation, are stored. */
    public static TableName ofDatabase(String database) {
        return new TableName(database, "");
    }

    public String quoted() {
        return Sql.name(database) + "." + Sql.name(name);
    }

    public TableName inLowerCase() {
        return new TableName(database.toLowerCase(Locale.ROOT), name.toLowerCase(Locale.ROOT));
    }

    // A record's own equals and hashCode are slow until the JVM has optimized them, and each transaction needs these.
    @Override
    public boolean equals(Object other) {
        return other instanceof TableName table && name.equals(table.name) && database.equals(table.database);
    }

    @Override
    public int hashCode() {
        return 31 * database.hashCode() + name.hashCode();
    }

    @Override
    public int compareTo(TableName other) {
        int byDatabase = database.compareTo(other.database);
        return byDatabase != 0 ? byDatabase : name.compareTo(other.name);
    }

    @Override
    public String toString() {
        return database + "." + name;
    }
}
