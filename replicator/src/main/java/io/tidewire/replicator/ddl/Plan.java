package io.tidewire.replicator.ddl;

import io.tidewire.replicator.schema.Notes;
import io.tidewire.replicator.schema.TableName;
import java.util.List;
import java.util.stream.Stream;

/**
 * All that one DDL of the source comes to on the target. It is stored before the first step, since it cannot be worked
 * out again from a table that is half changed.
 *
 * @param notes what holds afterwards
 * @param columns the names that the statement's last table must have afterwards, or none if that needs no check
 */
public record Plan(List<Step> steps, List<Noted> notes, List<String> columns) {
    static final Plan NOTHING = of(List.of());

    /** The notes of a table, or under an empty name those of its database. */
    public record Noted(TableName name, Notes notes) {}

    static Plan of(List<Step> steps) {
        return new Plan(steps, List.of(), List.of());
    }

    /** The same after other steps. */
    Plan after(List<Step> earlier) {
        return new Plan(Stream.concat(earlier.stream(), steps.stream()).toList(), notes, columns);
    }
}
