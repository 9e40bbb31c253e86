package io.tidewire.replicator.model.rules;

import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.Optional;

/** A stop because one table cannot be replicated faithfully. {@link Remedies#stopAt} adds the position and the remedy. */
public final class TableStop extends StopException {
    private final transient TableName table;
    private final String problem;

    private final transient Optional<Misfit> misfit;

    public TableStop(StopCode code, TableName table, String problem) {
        this(code, table, problem, Optional.empty());
    }

    public TableStop(StopCode code, TableName table, String problem, Optional<Misfit> misfit) {
        super(code, "table " + table + ": " + problem);
        this.table = table;
        this.problem = problem;
        this.misfit = misfit;
    }

    /** Present if another definition of the table might avoid the stop. */
    public Optional<Misfit> misfit() {
        return misfit;
    }

    public TableStop and(String more) {
        return new TableStop(stopCode(), table, problem + " " + more);
    }

    /** The same stop for another table. */
    public TableStop at(TableName other) {
        return new TableStop(stopCode(), other, problem);
    }

    /** The same stop with the source's name for the table, which is the name that options take. */
    public TableStop bySourceName(Routes routes) {
        return new TableStop(stopCode(), routes.toSource(table).orElse(table), problem);
    }

    public TableName table() {
        return table;
    }

    public String withRemedy() {
        return getMessage() + " To go on without this table, add " + excludeOption() + ".";
    }

    /** The option that leaves the table out of the task. */
    public String excludeOption() {
        return "--exclude " + pattern(table);
    }

    /** A pattern that matches a table, quoted for a shell. */
    public static String pattern(TableName table) {
        return Remedies.quoted(
                table.database().replace('.', '?') + "." + table.name().replace('.', '?'));
    }
}
