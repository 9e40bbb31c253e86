package io.tidewire.replicator.mysql.sink.table;

import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.rules.Ignore;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.TableState;
import java.util.Set;

/**
 * How a table's rows arrive at present.
 *
 * @param copying see {@link TargetTable#isCopying}
 * @param replaying see {@link TaskTables#isReplaying}
 */
public record Arrival(boolean copying, boolean replaying, Set<Ignore.Event> ignored) {
    public static final Arrival PLAIN = new Arrival(false, false, Set.of());

    public static Arrival of(TableName name, TaskTables tables) {
        TableState state = tables.state(name);
        return new Arrival(
                state.lacksRows() && state.takesRows(),
                tables.isReplaying() && state.status() == TableState.Status.STREAMING,
                tables.coverage().ignoredFor(name));
    }
}
