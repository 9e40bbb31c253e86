package io.tidewire.replicator.migration.findings;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.PrintedTable;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.mysql.client.Session;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/** Finds the child rows on the target that have a parent only under the source's collation. */
record Orphans(Router router, Session from, Session to) {
    /** Children that have no parent on the source either are looked at first, so more than a few are read. */
    private static final int MOST_VALUES = 1_000;

    /** {@code key} has the source's names, and {@code child} is the source's table. */
    Optional<Finding> of(TableName name, PrintedTable child, ForeignKey key) {
        List<PrintedTable.Field> columns = key.columns().stream()
                .flatMap(column -> child.column(column).stream())
                .toList();
        if (columns.stream().allMatch(column -> column.collation().isEmpty())
                || !router.selection().has(router.normal(key.parent()))) {
            return Optional.empty();
        }
        to.doing("looking for orphans in " + name);
        String query = "SELECT DISTINCT " + each(key, ", ", (mine, theirs) -> "c." + mine) + " FROM "
                + router.onTarget(name).quoted()
                + " c WHERE " + each(key, " AND ", (mine, theirs) -> "c." + mine + " IS NOT NULL")
                + " AND NOT EXISTS (SELECT 1 FROM "
                + router.onTarget(key.parent()).quoted() + " p WHERE "
                + each(key, " AND ", (mine, theirs) -> "p." + theirs + " = c." + mine)
                + ") LIMIT " + MOST_VALUES;
        String lookup = "SELECT 1 FROM " + key.parent().quoted() + " WHERE "
                + each(key, " AND ", (mine, theirs) -> theirs + " = ?") + " LIMIT 1";
        return to.query(query).stream()
                .map(row -> IntStream.range(0, columns.size())
                        .mapToObj(i ->
                                columns.get(i).type().family() == Family.BINARY ? (Object) row.bytes(i) : row.text(i))
                        .toArray())
                .filter(values -> from.first(lookup, values).isPresent())
                .findFirst()
                .map(values -> finding(name, key));
    }

    static Finding finding(TableName name, ForeignKey key) {
        return Consequence.ORPHANS.of(
                name + "." + key.name(),
                "some values of " + String.join(", ", key.columns()) + " are spelled differently in " + key.parent(),
                "On the source: UPDATE " + name.quoted() + " c JOIN "
                        + key.parent().quoted() + " p ON "
                        + each(key, " AND ", (mine, theirs) -> "p." + theirs + " = c." + mine) + " SET "
                        + each(key, ", ", (mine, theirs) -> "c." + mine + " = p." + theirs) + ";");
    }

    /** Joins a piece of SQL for each pair of a child's and a parent's column, which it is given quoted. */
    static String each(ForeignKey key, String separator, BinaryOperator<String> piece) {
        return IntStream.range(0, key.columns().size())
                .mapToObj(i -> piece.apply(
                        Sql.name(key.columns().get(i)),
                        Sql.name(key.parentColumns().get(i))))
                .collect(joining(separator));
    }
}
