package io.tidewire.replicator.mysql.source;

import io.tidewire.replicator.model.change.JsonText;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import java.util.BitSet;
import java.util.StringJoiner;

/** The query that reads a table's exact values, and the way from its result to rows. Immutable. */
final class RowSelect {
    private final Table table;
    private final boolean jsonTypes;
    private final String filter;
    private final BitSet present = new BitSet();
    private final StringJoiner list = new StringJoiner(", ", "SELECT ", " FROM ");

    /** The cell of each column. */
    private final int[] cells;

    /** {@code filter} is the condition that the task's rows meet. */
    RowSelect(Table table, boolean jsonTypes, boolean generatedColumns, String filter) {
        this.filter = filter;
        this.table = table;
        this.jsonTypes = jsonTypes;
        cells = new int[table.columns().size()];
        for (int i = 0, cell = 0; i < cells.length; i++) {
            Column column = table.columns().get(i);
            present.set(i, generatedColumns || !column.generated());
            list.add(present.get(i) ? column.exactly() : "NULL");
            cells[i] = cell++;
            if (hasTypes(column)) {
                list.add(JsonTypes.select(table.name().quoted() + "." + Sql.name(column.name())));
                cell += JsonTypes.COLUMNS;
            }
        }
    }

    private boolean hasTypes(Column column) {
        return jsonTypes && column.family() == Family.JSON && !column.generated();
    }

    /** The query for all rows. */
    String all() {
        return from(table.name().quoted() + " WHERE TRUE");
    }

    /** The query, given its table and a WHERE clause. */
    String from(String rows) {
        return list + filtered(rows);
    }

    /** Adds the filter to a WHERE clause. */
    String filtered(String rows) {
        return rows + " AND " + filter;
    }

    Row row(ResultRow result) {
        Row row = new Row(cells.length, present);
        for (int i = present.nextSetBit(0); i >= 0; i = present.nextSetBit(i + 1)) {
            Column column = table.columns().get(i);
            Object value = result.cells()[cells[i]];
            if (value instanceof byte[] text && column.family() == Family.JSON) {
                value = hasTypes(column)
                        ? JsonTypes.apply(JsonText.parse(text), result, cells[i] + 1)
                        : JsonText.parse(text);
            }
            row.set(i, value);
        }
        return row;
    }
}
