package io.tidewire.replicator.model.api;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** Some tables of the source as they were at one position, while the source takes writes. It is meant to last a few seconds. */
public interface Snapshot extends AutoCloseable {
    /** One connection. One thread uses it. */
    interface Reader {
        TableReader open(Table table);
    }

    /** One table as one connection sees it. A failure of the source is a {@link SourceReadException}. */
    interface TableReader {
        /** Splits a range in two after {@code rows} rows. Returns the range itself if it has no more rows, or cannot be split. */
        List<KeyRange> cut(KeyRange range, long rows);

        /**
         * Reads the rows of a range. {@link #arrivals} are among them only if the reader's options say so.
         * @param stable takes the rows that {@link #select} can read again
         * @param others takes the rest. Those have the values of their generated columns, where the source has told them.
         */
        void read(KeyRange range, Consumer<Row> stable, Consumer<Row> others);

        /** The values of SQL expressions for the stable rows of a range, for a sink that compares its copy. */
        void select(KeyRange range, List<String> expressions, Consumer<byte[][]> out);
    }

    Position position();

    /** False for a table with changes so close to the position that its rows there cannot be worked out. */
    boolean shows(Table table);

    /**
     * Inserts of the rows that got their keys so close to the position that reads leave them out. A table that was taking the
     * binlog's changes by then already has those rows.
     */
    List<RowChange> arrivals(Table table);

    /** The most bytes that a row can have. */
    long largestRow();

    List<Reader> readers();

    /** Ends the snapshot after this time from now, unless there is a later call. Returns false if it has already ended. */
    boolean expireAfter(Duration time);

    /** Fails the snapshot's readers. Any thread may call it. */
    void abandon();

    @Override
    void close();
}
