package io.tidewire.replicator.model.api;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Reads the source's tables for a copy, on connections that stay open until it is closed. Between calls, only an open
 * {@link Snapshot} holds anything on the source. One thread uses it.
 */
public interface SourceReader extends AutoCloseable {
    /**
     * What a sink needs of a copy.
     *
     * @param readers the most connections that read side by side
     * @param jsonTypes whether the types inside JSON values are worth the time that it takes to read them
     * @param generatedColumns whether the values of generated columns are always read
     * @param arrivals whether a range comes with its {@link Snapshot#arrivals}, for a sink that takes no change to a range before its copy
     */
    record Options(int readers, boolean jsonTypes, boolean generatedColumns, boolean arrivals) {}

    /** The definitions that are in force now, by the source's names. A snapshot needs them to decode the latest changes. */
    interface Schemas {
        Optional<Table> table(TableName name);

        List<ForeignKey> foreignKeys(TableName child);
    }

    /** Where the source's log ends now. */
    Position end();

    /** The selected tables and views whose names on the target pass {@code wanted}, and all selected databases. */
    SourceDefinitions definitions(Predicate<TableName> wanted) throws InterruptedException;

    /** Whether a table can be split into key ranges, each of which may be read in another snapshot. */
    boolean hasRanges(Table table);

    /**
     * The ranges that a table's copy starts with, or none if it has no ranges. A large table gets several, so that its readers and
     * writers work far apart.
     */
    List<KeyRange> firstRanges(Table table);

    long estimatedRows(Table table);

    /** Why reading should slow down now, as a clause. Empty unless the source is busy. */
    Optional<String> overload();

    /** A sentence that says who has a table in use, as far as the account can see. */
    String blockersOf(Table table);

    /**
     * Takes a snapshot that shows all tables of at least one group. Either every table is transactional, or none is.
     *
     * @throws RetryException that says what was in the way
     */
    Snapshot snapshot(List<List<Table>> groups, Schemas schemas, int readers) throws InterruptedException;

    @Override
    void close();
}
