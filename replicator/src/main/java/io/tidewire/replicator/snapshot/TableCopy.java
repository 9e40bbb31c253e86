package io.tidewire.replicator.snapshot;

import io.tidewire.replicator.apply.Lanes;
import io.tidewire.replicator.apply.RowChunks;
import io.tidewire.replicator.apply.RowWriter;
import io.tidewire.replicator.json.JsonText;
import io.tidewire.replicator.schema.Column;
import io.tidewire.replicator.schema.Family;
import io.tidewire.replicator.schema.ForeignKey;
import io.tidewire.replicator.schema.Row;
import io.tidewire.replicator.schema.Table;
import io.tidewire.replicator.schema.TableStop;
import io.tidewire.replicator.schema.TargetTable;
import io.tidewire.replicator.server.Flavor;
import io.tidewire.replicator.server.ResultRow;
import io.tidewire.replicator.server.Session;
import io.tidewire.replicator.server.Sql;
import io.tidewire.replicator.verify.RowComparison;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.StringJoiner;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Streams the rows of one table from a snapshot into its empty twin on the target. */
final class TableCopy {
    private static final Logger LOG = LoggerFactory.getLogger(TableCopy.class);
    private static final int ROWS_PER_INSERT = 5_000;
    private static final Duration REPORT_EVERY = Duration.ofSeconds(5);

    private final Session from;
    private final Session to;
    private final Lanes lanes;
    private final Table original;
    private final TargetTable twin;
    private final boolean jsonTypes;
    private final BitSet everyColumn = new BitSet();
    private final long started = System.nanoTime();
    private long reported = started;
    private long rows;
    private boolean doubts;

    TableCopy(Session from, Session to, Lanes lanes, Table original, TargetTable twin) {
        this.from = from;
        this.to = to;
        this.lanes = lanes;
        this.original = original;
        this.twin = twin;
        everyColumn.set(0, original.columns().size());
        jsonTypes = from.flavor() == Flavor.MYSQL && to.flavor() == Flavor.MYSQL && from.version() >= 80004;
    }

    /** Gives the number of rows. */
    long run() {
        List<Column> columns = original.columns();
        if (!original.columnNames().equals(twin.definition().columnNames())) {
            throw new TableStop(original.name(), "the target has made it with other columns.");
        }
        StringJoiner select =
                new StringJoiner(", ", "SELECT ", " FROM " + original.name().quoted());
        for (Column column : columns) {
            select.add(column.generated() ? "NULL" : column.exactly());
            if (hasTypes(column)) {
                select.add(JsonTypes.select(original.name().quoted() + "." + Sql.name(column.name())));
            }
        }
        to.doing("copying " + original.name());
        RowWriter writer = new RowWriter(to);
        RowChunks chunks = new RowChunks(ROWS_PER_INSERT, writer.statementBytes(), chunk -> {
            // A small table is not worth more connections, and several large rows at once may not fit the heap.
            if (rows == 0 || chunk.size() == 1 || lanes.count() == 1 || twin.lacksTransactions()) {
                doubts |= writer.insert(twin, chunk);
            } else {
                lanes.insert(twin, chunk);
            }
            count(chunk.size());
        });
        from.stream(select.toString(), result -> chunks.add(row(result)));
        chunks.flush();
        doubts |= !lanes.finish();
        twin.looseKeys().forEach(this::requireExactParents);
        if (!twin.isSequence() && (doubts || twin.hasDoubtfulColumns())) {
            List<String> differences = new RowComparison(from, original, to, twin.definition())
                    .run()
                    .differences();
            if (!differences.isEmpty()) {
                throw new TableStop(
                        original.name(),
                        "the target stores or computes other values than the source: " + differences.get(0) + ".");
            }
        }
        return rows;
    }

    private void requireExactParents(ForeignKey key) {
        StringJoiner equal = new StringJoiner(" AND ");
        StringJoiner same = new StringJoiner(" AND ");
        for (int i = 0; i < key.columns().size(); i++) {
            String child = "c." + Sql.name(key.columns().get(i));
            String parent = "p." + Sql.name(key.parentColumns().get(i));
            equal.add(child + " = " + parent);
            same.add("CAST(" + child + " AS BINARY) = CAST(" + parent + " AS BINARY)");
        }
        from.limitSilence(0);
        if (!from.query("SELECT 1 FROM " + original.name().quoted() + " c JOIN "
                        + key.parent().quoted() + " p ON " + equal + " WHERE NOT (" + same + ") LIMIT 1")
                .isEmpty()) {
            throw RowWriter.inexactParent(original.name(), key);
        }
    }

    private boolean hasTypes(Column column) {
        return jsonTypes && column.family() == Family.JSON && !column.generated();
    }

    private Row row(ResultRow result) {
        List<Column> columns = original.columns();
        Row row = new Row(columns.size(), everyColumn);
        int cell = 0;
        for (int i = 0; i < columns.size(); i++) {
            Column column = columns.get(i);
            Object value = result.cells()[cell++];
            if (value instanceof byte[] text && column.family() == Family.JSON) {
                value = hasTypes(column) ? JsonTypes.apply(JsonText.parse(text), result, cell) : JsonText.parse(text);
            }
            cell += hasTypes(column) ? JsonTypes.COLUMNS : 0;
            row.set(i, twin.held(i, value));
        }
        return row;
    }

    private void count(int more) {
        rows += more;
        long now = System.nanoTime();
        if (now - reported > REPORT_EVERY.toNanos()) {
            reported = now;
            LOG.info("Copying {}: {} rows so far, {} a second", original.name(), rows, (long)
                    (rows * 1e9 / (now - started)));
        }
    }
}
