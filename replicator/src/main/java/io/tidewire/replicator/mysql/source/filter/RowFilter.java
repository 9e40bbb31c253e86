package io.tidewire.replicator.mysql.source.filter;

import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.rules.Condition;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.stop.StopCode;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;

/** A --where for one definition of one table. Not thread-safe. */
public final class RowFilter {
    /** SQL's three values, in the order under which AND is the least of its parts and OR the greatest. */
    private enum Truth {
        FALSE,
        UNKNOWN,
        TRUE
    }

    private final Table table;
    private final TableName onTarget;
    private final TextTests texts;
    private final Set<Integer> used = new TreeSet<>();
    private final Function<Row, Truth> test;

    private RowFilter(Table table, TableName onTarget, Condition condition, TextTests texts) {
        this.table = table;
        this.onTarget = onTarget;
        this.texts = texts;
        test = compile(condition);
    }

    /**
     * Empty if the table has no --where.
     *
     * @throws TableStop if the condition cannot be evaluated for these columns
     */
    public static Optional<RowFilter> of(Router router, Table table, TextTests texts) {
        return router.filters()
                .conditionOf(router.normal(table.name()))
                .filter(any -> table.entry().kind() == Entry.Kind.TABLE)
                .map(condition -> new RowFilter(table, router.onTarget(table.name()), condition, texts));
    }

    /**
     * Passes on what a change does to the rows that pass. An update across the filter's edge becomes an insert or a delete.
     * Returns a request for a copy if the row images do not tell.
     */
    public Optional<Recopy> apply(RowChange change, Consumer<RowChange> out) {
        Row before = change.before();
        Row after = change.after();
        Row result = before == null || after == null ? after : after.over(before);
        if (!knowsAll(before) || !knowsAll(result)) {
            return tooSmall();
        }
        boolean was = before != null && test.apply(before) == Truth.TRUE;
        boolean is = result != null && test.apply(result) == Truth.TRUE;
        if (before == null || result == null || was == is) {
            if (was || is) {
                out.accept(change);
            }
        } else if (was || result.isFullImage(table)) {
            out.accept(new RowChange(
                    table, was ? before : null, is ? result : null, change.statement(), change.cascades()));
        } else {
            return tooSmall();
        }
        return Optional.empty();
    }

    private boolean knowsAll(@Nullable Row row) {
        return row == null || used.stream().allMatch(row::knows);
    }

    private Optional<Recopy> tooSmall() {
        return Optional.of(new Recopy(
                onTarget,
                "a row image is too small for --where; keep binlog_row_image=FULL in every session to avoid that"));
    }

    private TableStop refusal(String reason) {
        return new TableStop(StopCode.FILTER_UNUSABLE, onTarget, "its --where cannot be used, as " + reason + ".");
    }

    private Function<Row, Truth> compile(Condition condition) {
        if (condition instanceof Condition.Not not) {
            Function<Row, Truth> inner = compile(not.inner());
            return inner.andThen(truth -> truth == Truth.UNKNOWN ? truth : of(truth == Truth.FALSE));
        }
        if (!(condition instanceof Condition.Junction junction)) {
            return compileTest((Condition.Test) condition);
        }
        List<Function<Row, Truth>> parts =
                junction.parts().stream().map(this::compile).toList();
        Truth decisive = of(!junction.all());
        return row -> {
            Truth result = of(junction.all());
            for (int i = 0; i < parts.size() && result != decisive; i++) {
                Truth part = parts.get(i).apply(row);
                result = part == decisive || part == Truth.UNKNOWN ? part : result;
            }
            return result;
        };
    }

    private static Truth of(boolean value) {
        return value ? Truth.TRUE : Truth.FALSE;
    }

    private int position(Condition.Name name) {
        int position = table.indexOf(name.column());
        if (position < 0) {
            throw refusal("the table has no column " + name.column() + ", or --drop-column leaves it out");
        }
        Column column = table.columns().get(position);
        if (column.virtual()) {
            throw refusal(column.name() + " is a virtual column, which the binlog may lack");
        } else if (name.divisor() != 0 && column.family() != Family.INTEGER) {
            throw refusal("% takes an integer column, and " + column.name() + " is " + column.type());
        }
        used.add(position);
        return position;
    }

    private Function<Row, Truth> compileTest(Condition.Test test) {
        int left = position(test.left());
        Column column = table.columns().get(left);
        if (test.right().isEmpty()) {
            return row -> of(row.get(left) == null);
        }
        IntPredicate order = Comparisons.accepting(test.operator());
        if (test.right().get(0) instanceof Condition.Name name) {
            int right = position(name);
            ToIntBiFunction<byte[], byte[]> compare = Comparisons.between(
                            test.left(), column, name, table.columns().get(right))
                    .orElseThrow(() -> refusal(
                            "only two exact numbers, or two dates of one type, can be compared with each other"));
            return row -> row.get(left) instanceof byte[] one && row.get(right) instanceof byte[] other
                    ? of(order.test(compare.applyAsInt(one, other)))
                    : Truth.UNKNOWN;
        }
        Predicate<byte[]> passes = texts.of(test, column)
                .or(() -> Comparisons.withConstants(test, column))
                .orElseThrow(() ->
                        refusal("the source may convert values for " + test.sql() + ", where " + column.name() + " is "
                                + column.type()
                                + ". Compare a number with numbers, text with strings, and a date with strings such as"
                                + " '2026-01-31' or '2026-01-31 23:59:59'. Other types take only IS NULL"));
        return row -> row.get(left) instanceof byte[] value ? of(passes.test(value)) : Truth.UNKNOWN;
    }
}
