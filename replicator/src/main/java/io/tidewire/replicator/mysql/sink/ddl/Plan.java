package io.tidewire.replicator.mysql.sink.ddl;

import static java.util.Objects.requireNonNullElse;

import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The steps that one source DDL becomes on the target. The plan is stored before the first step, since it cannot be computed
 * again from a table that is half changed. The names of the components are part of the stored format.
 *
 * @param notes the table mappings that apply afterwards
 * @param columns the column names that the statement's last table must have afterwards, or none if that needs no check
 * @param checks conditions on that table's first row, or on aggregates, that are true afterwards if its rows are right. They are
 *     evaluated in the time zone of the steps.
 * @param doubtfulIndexes that table's indexes which the source may have dropped implicitly. Keeping one forces a copy.
 * @param recopy the copy that follows the steps. With no steps it replaces the DDL, as no statement can do the same on the target.
 */
public record Plan(
        List<Step> steps,
        List<MappingEntry> notes,
        List<String> columns,
        List<String> checks,
        List<Index> doubtfulIndexes,
        @Nullable Recopy recopy) {
    static final Plan NOTHING = of(List.of());

    /** The mapping of a table, or under an empty name that of its database. */
    public record MappingEntry(TableName name, TableMapping notes) {}

    /** State format 5 stored neither {@code checks} nor {@code doubtfulIndexes}. */
    public Plan {
        checks = requireNonNullElse(checks, List.of());
        doubtfulIndexes = requireNonNullElse(doubtfulIndexes, List.of());
    }

    static Plan of(List<Step> steps) {
        return of(steps, List.of());
    }

    public static Plan of(List<Step> steps, List<MappingEntry> notes) {
        return new Plan(steps, notes, List.of(), List.of(), List.of(), null);
    }

    static Plan copy(List<TableName> tables, String reason) {
        return copy(new Recopy(tables, reason));
    }

    static Plan copy(Recopy recopy) {
        return new Plan(List.of(), List.of(), List.of(), List.of(), List.of(), recopy);
    }

    /** This plan with more steps before and after its own. */
    Plan between(List<Step> earlier, List<Step> later) {
        return recopy != null
                ? this
                : new Plan(
                        Stream.of(earlier, steps, later).flatMap(List::stream).toList(),
                        notes,
                        columns,
                        checks,
                        doubtfulIndexes,
                        recopy);
    }

    /** The mapping that the plan gives to its one table. */
    public TableMapping mapping() {
        return notes.isEmpty() ? TableMapping.NONE : notes.get(0).notes();
    }

    /** This plan with more steps before its own. */
    Plan after(List<Step> earlier) {
        return between(earlier, List.of());
    }

    Plan thenCopy(Recopy copy) {
        return new Plan(steps, notes, columns, checks, doubtfulIndexes, copy);
    }

    Plan doubting(List<Index> indexes) {
        return new Plan(steps, notes, columns, checks, indexes, recopy);
    }
}
