package io.tidewire.replicator.mysql.sink.rows;

import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/** A batch of decoded transactions, grouped so that conflicting transactions go to the same writer, in order. */
public final class ConflictGroups {
    /** One writer's transactions and their changes, in the source's order. */
    public record Partition(List<Transaction> transactions, List<RowWrite> changes) {}

    /** The transactions that touch one table. */
    private static final class TableUsers {
        final BitSet transactions = new BitSet();
        boolean hasUnknownKeys;
        /** Inserts alone never conflict, since the source has taken them all. */
        boolean orderMatters;

        void conflictAll() {
            hasUnknownKeys = true;
            orderMatters = true;
        }
    }

    private final Function<TargetTable, Conflicts> conflicts;
    private final List<Transaction> transactions = new ArrayList<>();
    private final List<List<RowWrite>> changes = new ArrayList<>();
    private KeyHolders holders = new KeyHolders();
    private final Map<TargetTable, TableUsers> tables = new HashMap<>();
    private final Function<TargetTable, Set<TargetTable>> reach;
    /** The users of all tables that cascade by text. One writer at a time may use their {@link Spellings}. */
    private final TableUsers cascadingByText = new TableUsers();
    /** A union-find forest over the transactions. The root of each group is its first transaction. */
    private int[] groups = new int[1024];

    private long rows;

    /** {@code reach} gives the tables that a change to a table can cascade to. */
    public ConflictGroups(Function<TargetTable, Conflicts> conflicts, Function<TargetTable, Set<TargetTable>> reach) {
        this.conflicts = conflicts;
        this.reach = reach;
        cascadingByText.conflictAll();
    }

    public void add(Transaction transaction, List<RowWrite> decoded) {
        int index = transactions.size();
        transactions.add(transaction);
        changes.add(decoded);
        rows += decoded.size();

        groups = index < groups.length ? groups : Arrays.copyOf(groups, 2 * index);
        groups[index] = index;
        LongConsumer hold = key -> join(holders.first(key, index), index);
        for (RowWrite change : decoded) {
            TargetTable table = change.table();
            Conflicts keys = conflicts.apply(table);
            TableUsers users = use(table, index);
            users.orderMatters |= change.before() != null || keys.insertsMayDeadlock();
            users.hasUnknownKeys = users.hasUnknownKeys || !keys.keys(change, hold);
            if (change.cascades()) {
                // The binlog lacks the rows that a cascade has changed.
                reach.apply(table).forEach(child -> use(child, index).conflictAll());
            }
        }
    }

    private TableUsers use(TargetTable table, int transaction) {
        TableUsers users =
                table.cascadeRole().byText() ? cascadingByText : tables.computeIfAbsent(table, key -> new TableUsers());
        users.transactions.set(transaction);
        return users;
    }

    private int groupOf(int transaction) {
        int at = transaction;
        while (groups[at] != at) {
            groups[at] = groups[groups[at]];
            at = groups[at];
        }
        return at;
    }

    private void join(int one, int other) {
        int first = groupOf(one);
        int second = groupOf(other);
        groups[Math.max(first, second)] = Math.min(first, second);
    }

    /** At most one partition for each writer, and none empty. They are filled in turn, so that ascending keys stay together. */
    public List<Partition> partitions(int writers) {
        holders = new KeyHolders();
        Stream.concat(tables.values().stream(), Stream.of(cascadingByText))
                .filter(users -> users.hasUnknownKeys && users.orderMatters)
                .forEach(users -> {
                    int first = users.transactions.nextSetBit(0);
                    users.transactions.stream().forEach(other -> join(first, other));
                });
        long[] weights = new long[transactions.size()];
        for (int i = 0; i < weights.length; i++) {
            weights[groupOf(i)] += changes.get(i).size();
        }
        List<Partition> partitions = new ArrayList<>();
        int[] partitionOf = new int[weights.length];
        long left = rows;
        long room = 0;
        for (int i = 0; i < weights.length; i++) {
            if (changes.get(i).isEmpty()) {
                continue;
            }
            if (groupOf(i) == i) {
                if (room <= 0) {
                    room = Math.max(1, (left + writers - partitions.size() - 1) / (writers - partitions.size()));
                    partitions.add(new Partition(new ArrayList<>(), new ArrayList<>()));
                }
                partitionOf[i] = partitions.size() - 1;
                room -= weights[i];
                left -= weights[i];
            }
            Partition partition = partitions.get(partitionOf[groupOf(i)]);
            partition.transactions().add(transactions.get(i));
            partition.changes().addAll(changes.get(i));
        }
        return partitions;
    }
}
