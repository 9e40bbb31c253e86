package io.tidewire.replicator.apply;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.schema.Row;
import io.tidewire.replicator.schema.RowChange;
import io.tidewire.replicator.schema.TargetTable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The net effect of a run of changes to one table: the rows that go, and the rows that come. An update is both,
 * unless it can be made in place. All deletes run before any insert, so unique values can change hands in any order.
 *
 * <p>Rows are told apart by the bytes of their keys. That is right under any collation, because an image has a key as it
 * is stored: a row that goes from 'a' to 'A' is one that goes and one that comes.
 */
final class NetChanges {
    /** Longer conditions make optimizers give up on the index. */
    static final int KEYS_PER_DELETE = 500;

    private static final int ROWS_PER_INSERT = 2_000;

    private final TargetTable table;
    private final RowStatements statements;
    private final int statementBytes;
    private final IntSupplier keysPerDelete;
    private final Map<Object, Row> going = new LinkedHashMap<>();
    private final Map<Object, Row> coming = new LinkedHashMap<>();

    /** Rows that came and went. The source had no row with such a key, so the target must have none. */
    private final Map<Object, Row> passing = new LinkedHashMap<>();

    NetChanges(TargetTable table, RowStatements statements, int statementBytes, IntSupplier keysPerDelete) {
        this.keysPerDelete = keysPerDelete;
        this.table = table;
        this.statements = statements;
        this.statementBytes = statementBytes;
    }

    void add(RowChange change) {
        Row before = change.before();
        Row result = change.result();
        if (!canHold(before, result)) {
            release();
            statements.change(change);
            return;
        }
        if (before != null) {
            Object key = key(before);
            (coming.remove(key) == null ? going : passing).put(key, before);
        }
        if (result != null) {
            coming.put(table.key().isEmpty() ? new Object() : key(result), result);
        }
    }

    private boolean canHold(@Nullable Row before, @Nullable Row result) {
        if (before == null) {
            return table.key().isEmpty() || table.identifies(requireNonNull(result));
        }
        // After a partial image, a generated key column could be stale.
        return table.identifies(before)
                && (result == null
                        || (table.isWhole(result)
                                && table.key().stream()
                                        .noneMatch(i -> table.columns().get(i).generated())));
    }

    private Object key(Row row) {
        if (table.key().size() == 1) {
            return ByteBuffer.wrap((byte[]) requireNonNull(row.get(table.key().get(0))));
        }
        List<ByteBuffer> parts = new ArrayList<>(table.key().size());
        for (int column : table.key()) {
            parts.add(ByteBuffer.wrap((byte[]) requireNonNull(row.get(column))));
        }
        return parts;
    }

    /** Writes the statements for all that it holds. */
    void release() {
        passing.keySet().removeIf(key -> going.containsKey(key) || coming.containsKey(key));
        Map<Object, Row> staying = new LinkedHashMap<>();
        going.entrySet().removeIf(old -> {
            Row now = coming.get(old.getKey());
            boolean stays = now != null && statements.canOverwrite(table, old.getValue(), now);
            if (stays) {
                staying.put(old.getKey(), coming.remove(old.getKey()));
            }
            return stays;
        });
        int keys = going.size() > 1 || passing.size() > 1 ? keysPerDelete.getAsInt() : 1;
        inChunks(going, keys, rows -> statements.deleteByKey(table, rows, rows.size()));
        inChunks(passing, keys, rows -> statements.deleteByKey(table, rows, 0));
        inChunks(staying, ROWS_PER_INSERT, rows -> statements.overwrite(table, rows));
        inChunks(coming, ROWS_PER_INSERT, rows -> statements.insert(table, rows));
    }

    private void inChunks(Map<Object, Row> rows, int most, Consumer<List<Row>> statement) {
        RowChunks chunks = new RowChunks(most, statementBytes, statement);
        List<Row> sorted = new ArrayList<>(rows.values());
        // Rows in the order of their key cost the target less.
        if (!table.key().isEmpty()) {
            int first = table.key().get(0);
            sorted.sort((one, other) ->
                    compare((byte[]) requireNonNull(one.get(first)), (byte[]) requireNonNull(other.get(first))));
        }
        sorted.forEach(chunks::add);
        chunks.flush();
        rows.clear();
    }

    /** The order of numbers that are not negative, which is the one that matters most. Any order is correct. */
    private static int compare(byte[] one, byte[] other) {
        return one.length != other.length ? one.length - other.length : Arrays.compareUnsigned(one, other);
    }
}
