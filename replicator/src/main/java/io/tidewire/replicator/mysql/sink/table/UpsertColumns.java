package io.tidewire.replicator.mysql.sink.table;

import io.tidewire.core.sql.Token;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableClauses;
import java.util.BitSet;
import java.util.List;

/**
 * What an upsert of an existing row does with the columns that do not change. The server first builds a row to insert, with defaults
 * for the columns that the statement leaves out. Building that row must not warn, fail a check or draw a generated number, and must be
 * possible to undo. The sets must not be modified.
 *
 * @param named those that it cannot leave out
 * @param blank those of them for which an empty value will do, as the row that is built is never committed
 * @param assigned those that its ON DUPLICATE KEY UPDATE has to set
 */
public record UpsertColumns(BitSet named, BitSet blank, BitSet assigned) {
    /** {@code unique} has the columns of the table's unique indexes. */
    static UpsertColumns of(Table table, BitSet unique) {
        List<Column> columns = table.columns();
        TableClauses clauses = table.clauses();
        UpsertColumns found = new UpsertColumns((BitSet) unique.clone(), new BitSet(), new BitSet());
        if (needsWholeRows(table, clauses)) {
            found.named.set(0, columns.size());
            found.assigned.set(0, columns.size());
            return found;
        }
        for (int i = 0; i < columns.size(); i++) {
            Column column = columns.get(i);
            Token value = clauses.columns().get(i).atDefault().peek();
            boolean hasConstantDefault =
                    value.type() == Token.Type.STRING || value.keyword().matches("NULL|\\d+");
            if (column.updatesItself()) {
                found.named.set(i);
                found.assigned.set(i); // This suppresses ON UPDATE CURRENT_TIMESTAMP.
            } else if (!hasConstantDefault && !unique.get(i)) {
                found.named.set(i);
                found.blank.set(
                        i, List.of(Family.TEXT, Family.BINARY, Family.JSON).contains(column.family()));
            }
        }
        return found;
    }

    private static boolean needsWholeRows(Table table, TableClauses clauses) {
        return table.entry().lacksTransactions()
                || clauses.columns().size() != table.columns().size()
                || clauses.has("PERIOD")
                || clauses.all().stream().anyMatch(clause -> clause.has("CHECK"))
                || table.columns().stream().anyMatch(Column::generated)
                || table.indexesExpressions();
    }

    /** The columns whose values an upsert has to carry, if it sets {@code set}. */
    public BitSet sentFor(BitSet set) {
        BitSet sent = (BitSet) named.clone();
        sent.andNot(blank);
        sent.or(set);
        return sent;
    }
}
