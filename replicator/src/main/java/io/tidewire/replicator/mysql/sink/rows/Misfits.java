package io.tidewire.replicator.mysql.sink.rows;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.rules.Misfit;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Works out whether it is the translated definition of a table that keeps a row out of it. */
record Misfits(TargetTable table, RowWriter rows) {
    private static final Set<Integer> CHECK_VIOLATED = Set.of(3819, 4025);
    private static final int NO_PARTITION = 1526;
    private static final Pattern KEY_NAME = Pattern.compile("for key '(.*)'$");

    /** {@code row} is the row that the target has refused, if the statement had just one. */
    Optional<Misfit> ofRefusal(ServerError error, Optional<Row> row) {
        if (error.code() == RowWriter.DUPLICATE_KEY) {
            return indexOf(error)
                    .filter(index ->
                            row.filter(one -> hasExactDuplicate(index, one)).isEmpty())
                    .flatMap(this::ofDuplicate);
        }
        if (CHECK_VIOLATED.contains(error.code())) {
            return Optional.of(new Misfit(Misfit.Kind.CHECK, List.of()));
        }
        if (!error.refusesSql() || error.code() == RowWriter.ENTRY_TOO_LARGE || error.code() == NO_PARTITION) {
            return Optional.empty();
        }
        // An expression has failed on the row. The error may name it, and otherwise those of indexes are the least
        // loss.
        List<String> functional = table.definition().indexes().stream()
                .filter(Misfits::isFunctional)
                .map(Index::name)
                .toList();
        List<String> generated =
                names(IntStream.range(0, table.columns().size()).filter(this::isGenerated));
        Predicate<String> named = name -> error.answer().contains("'" + name + "'");
        return misfit(Misfit.Kind.INDEX, functional.stream().filter(named).toList())
                .or(() -> misfit(
                        Misfit.Kind.COMPUTED, generated.stream().filter(named).toList()))
                .or(() -> misfit(Misfit.Kind.INDEX, functional))
                .or(() -> misfit(Misfit.Kind.COMPUTED, generated));
    }

    /** The generated columns that differ in a row whose other columns are right. */
    Optional<Misfit> ofDifference(Row row) {
        List<Integer> plain = IntStream.range(0, table.columns().size())
                .filter(i -> row.has(i) && !isGenerated(i))
                .boxed()
                .toList();
        if (!table.hasDoubtfulColumns() || !exists(row.only(plain))) {
            return Optional.empty();
        }
        return misfit(
                Misfit.Kind.COMPUTED,
                names(IntStream.range(0, table.columns().size())
                        .filter(i -> row.has(i) && table.isDoubtful(i))
                        .filter(i -> !exists(row.only(
                                Stream.concat(plain.stream(), Stream.of(i)).toList())))));
    }

    /** Newer servers put the table's name before the key's. */
    private Optional<Index> indexOf(ServerError duplicate) {
        Matcher key = KEY_NAME.matcher(duplicate.answer());
        String name = key.find() ? key.group(1) : "";
        return table.definition().indexes().stream()
                .filter(index -> name.equalsIgnoreCase(index.name())
                        || name.equalsIgnoreCase(table.storage().name() + "." + index.name()))
                .findFirst();
    }

    /** A key with the very same bytes is no collision: the tables differ. */
    private boolean hasExactDuplicate(Index index, Row row) {
        List<Integer> columns = columnsOf(index).boxed().toList();
        return !isFunctional(index)
                && columns.stream().allMatch(i -> row.knows(i) && !isGenerated(i))
                && exists(row.only(columns));
    }

    private Optional<Misfit> ofDuplicate(Index index) {
        return misfit(Misfit.Kind.COLLISION, names(columnsOf(index).filter(table::isApproximate)))
                .or(() -> misfit(Misfit.Kind.COMPUTED, names(columnsOf(index).filter(this::isGenerated))))
                .or(() -> misfit(Misfit.Kind.INDEX, isFunctional(index) ? List.of(index.name()) : List.of()));
    }

    private IntStream columnsOf(Index index) {
        return index.columns().stream().mapToInt(table.definition()::indexOf).filter(column -> column >= 0);
    }

    private static boolean isFunctional(Index index) {
        return index.columns().contains("");
    }

    private boolean isGenerated(int column) {
        return table.columns().get(column).generated();
    }

    private boolean exists(Row row) {
        return rows.countEqual(table, row, " LIMIT 1") > 0;
    }

    private List<String> names(IntStream columns) {
        return columns.mapToObj(column -> table.columns().get(column).name()).toList();
    }

    private static Optional<Misfit> misfit(Misfit.Kind kind, List<String> names) {
        return names.isEmpty() ? Optional.empty() : Optional.of(new Misfit(kind, names));
    }
}
