package io.tidewire.replicator.apply;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.schema.CopyAgain;
import io.tidewire.replicator.schema.ForeignKey;
import io.tidewire.replicator.schema.Row;
import io.tidewire.replicator.schema.StampedCascade;
import io.tidewire.replicator.schema.Table;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.schema.TargetTable;
import io.tidewire.replicator.server.Sql;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Does the part of a cascade that TiDB would do otherwise than InnoDB, so that TiDB finds nothing left of it. */
final class CascadeStatements {
    private final Pipeline pipeline;
    private final Literals literals;
    private final RowStatements rows;

    CascadeStatements(Pipeline pipeline, Literals literals, RowStatements rows) {
        this.pipeline = pipeline;
        this.literals = literals;
        this.rows = rows;
    }

    /** Call it before the parent's update or delete, with foreign keys off. */
    void forestall(TargetTable table, Row before, @Nullable Row after) {
        for (StampedCascade cascade : table.stampedCascades()) {
            List<Integer> referenced = cascade.hops().get(0).key().parentColumns().stream()
                    .map(table.definition()::indexOf)
                    .toList();
            List<Integer> changed = referenced.stream()
                    .filter(i -> after != null && after.has(i) && !after.agrees(before, i))
                    .toList();
            if (cascade.onDelete() ? after != null : changed.isEmpty()) {
                continue;
            }
            Table child = cascade.last().child();
            if (!cascade.simple()) {
                throw new CopyAgain(
                        child.name(),
                        "a cascade from " + table.name()
                                + " would move its ON UPDATE CURRENT_TIMESTAMP column on TiDB");
            }
            SqlBuffer sql = pipeline.statement(Pipeline.ANY_ROWS)
                    .add("UPDATE " + child.name().quoted() + " SET ");
            ForeignKey key = cascade.last().key();
            for (int i = 0; i < key.columns().size(); i++) {
                String column = Sql.name(key.columns().get(i));
                if (after == null || key.onUpdate().equals("SET NULL")) {
                    sql.add(column + "=NULL,");
                } else if (changed.contains(referenced.get(i))) {
                    literals.value(sql.add(column + "="), table, referenced.get(i), after.get(referenced.get(i)));
                    sql.add(',');
                }
            }
            sql.add(child.columns().stream()
                    .filter(column -> column.updatesItself() && !key.columns().contains(column.name()))
                    .map(column -> Sql.name(column.name()) + "=" + Sql.name(column.name()))
                    .collect(joining(",")));
            descend(sql, table, cascade.hops());
            rows.matchAll(sql, table, before);
            if (after != null) { // an image can have a column that keeps its value
                sql.add(" AND (TRUE");
                changed.forEach(i -> literals.exactMatch(sql.add(" AND "), table, i, after.get(i)));
                sql.add(") IS NOT TRUE");
            }
            sql.add(")".repeat(cascade.hops().size()));
        }
    }

    /** Opens one subquery for each hop, down to the condition on the parent. */
    private static void descend(SqlBuffer sql, TargetTable table, List<StampedCascade.Hop> hops) {
        for (int i = hops.size() - 1; i >= 0; i--) {
            ForeignKey key = hops.get(i).key();
            TableName parent = i == 0 ? table.name() : hops.get(i - 1).child().name();
            sql.add(" WHERE (" + names(key.columns()) + ") IN (SELECT " + names(key.parentColumns()) + " FROM "
                    + parent.quoted());
        }
        sql.add(" WHERE ");
    }

    private static String names(List<String> columns) {
        return columns.stream().map(Sql::name).collect(joining(","));
    }
}
