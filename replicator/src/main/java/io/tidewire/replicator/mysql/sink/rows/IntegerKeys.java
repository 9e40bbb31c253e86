package io.tidewire.replicator.mysql.sink.rows;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.List;
import java.util.Optional;

/** The keys of some rows as ascending numbers. */
record IntegerKeys(long[] values) {
    /** Any number of so many digits fits a long. */
    private static final int MOST_DIGITS = 18;

    static boolean suits(TargetTable table) {
        return table.key().size() == 1
                && table.columns().get(table.key().get(0)).family() == Family.INTEGER;
    }

    /** Empty unless the key is one integer column, and the rows' keys ascend and are neither negative nor huge. */
    static Optional<IntegerKeys> of(TargetTable table, List<Row> rows) {
        if (!suits(table)) {
            return Optional.empty();
        }
        int column = table.key().get(0);
        long[] values = new long[rows.size()];
        for (int i = 0; i < values.length; i++) {
            byte[] digits = (byte[]) requireNonNull(rows.get(i).get(column));
            for (byte digit : digits) {
                values[i] = 10 * values[i] + digit - '0';
            }
            if (digits.length > MOST_DIGITS || digits[0] == '-' || (i > 0 && values[i] <= values[i - 1])) {
                return Optional.empty();
            }
        }
        return Optional.of(new IntegerKeys(values));
    }

    long first() {
        return values[0];
    }

    long last() {
        return values[values.length - 1];
    }

    /** How many numbers there are from the first key to the last. */
    long span() {
        return last() - first() + 1;
    }

    boolean hasGaps() {
        return span() > values.length;
    }
}
