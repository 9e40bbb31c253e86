package io.tidewire.replicator.mysql.sink.merge.layout;

import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** Says whether a shard's rows in the merged table are still right after its definition has changed. */
public final class ShardValues {
    private ShardValues() {}

    /**
     * Why they may not be, as a clause. Empty if they are.
     *
     * @param carried the new form with the ids that its columns had before
     * @param joined the same with the ids that they have now
     * @param layout the merged table's, before the change
     * @param retired the ids of the columns that the shard has dropped earlier
     * @param strict whether the source would have refused the change where a value did not fit
     */
    public static Optional<String> doubt(
            Form before, Form carried, Form joined, Layout layout, Collection<String> retired, boolean strict) {
        List<ColumnSpec> old = before.specs();
        List<ColumnSpec> specs = joined.specs();
        for (int i = 0; i < specs.size(); i++) {
            String name = joined.table().columnNames().get(i);
            String id = joined.ids().get(i);
            ColumnSpec spec = specs.get(i);
            int was = before.ids().indexOf(carried.ids().get(i));
            if (was >= 0 && !id.equals(carried.ids().get(i))) {
                return Optional.of(
                        "it has renamed a column to " + name + ", which other shards have as another column");
            } else if (was >= 0 && !keepsValues(old.get(was), spec, strict)) {
                return Optional.of("its DDL may have changed the values of " + name);
            } else if (was < 0 && (retired.contains(id) || before.ids().contains(id))) {
                return Optional.of("it has dropped " + name + " and added it again, while other shards have kept it");
            } else if (was < 0
                    && (spec.filling().isEmpty()
                            || joined.mapping().has(TableMapping.Kind.DEFAULT_LEFT_OUT, name)
                            || joined.mapping().has(TableMapping.Kind.PLAIN_COLUMN, name))) {
                return Optional.of(
                        "the binlog does not show the values that its rows have got for the new column " + name);
            } else if (was < 0
                    && layout.slot(id)
                            .filter(slot -> !slot.filling().equals(spec.filling()))
                            .isPresent()) {
                return Optional.of("it has added " + name + " with another default than an earlier shard");
            }
        }
        return Optional.empty();
    }

    private static boolean keepsValues(ColumnSpec old, ColumnSpec spec, boolean strict) {
        Column was = old.column();
        Column column = spec.column();
        boolean numbersRows =
                column.extra().contains("auto_increment") && !was.extra().contains("auto_increment");
        // Even in strict mode, a TIMESTAMP that becomes NOT NULL gets the time for its NULLs.
        boolean keepsNulls = column.nullable()
                || !was.nullable()
                || (strict && !column.type().equals("timestamp"));
        boolean integers = was.family() == Family.INTEGER
                && column.family() == Family.INTEGER
                && !was.generated()
                && !column.generated();
        return !numbersRows && keepsNulls && (spec.holdsValuesOf(old) || (strict && integers));
    }
}
