package io.tidewire.replicator.engine.table;

import io.tidewire.replicator.model.api.Sink;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.Ignore;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.ChildKey;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.RecopyRequest;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes tables pending, and isolates them from the other tables until they are copied. Call it outside a transaction. */
public record CopyRequests(StateStore store, TableStates tables, Sink sink) {
    private static final Logger LOG = LoggerFactory.getLogger(CopyRequests.class);

    /** A table without key ranges can be read in one snapshot only, so if that read has ended early, its copy starts again. */
    public void restartInterrupted() {
        add(new Recopy(
                List.copyOf(
                        tables.incomplete(state -> state.status() == TableState.Status.COPYING && !state.takesRows())),
                "its copy was interrupted, and cannot be resumed"));
    }

    /** Whether an operator or a comparison has stored a request to copy a table again. */
    public boolean hasStored() {
        return !store.tables().recopyRequests().isEmpty();
    }

    public void takeStored() {
        store.tables().recopyRequests().forEach((name, request) -> {
            if (!takeRanges(name, request)) {
                store.transact(() -> {
                    store.tables().removeRecopyRequest(name, request);
                    if (tables.follows(name)) {
                        markPending(name, request.reason());
                    }
                    sink.loader().forgetFallbacks(name);
                });
            }
        });
        isolate();
    }

    /** Empties the request's ranges, and leaves them to the copier. Returns false if the whole table has to be copied instead. */
    private boolean takeRanges(TableName name, RecopyRequest request) {
        Optional<Table> table = tables.schema(name)
                .filter(schema -> !request.ranges().isEmpty() && tables.status(name) == TableState.Status.STREAMING)
                .map(TableSchema::table)
                .filter(found -> RecopyRequest.keyOf(found).equals(request.key()));
        if (table.isEmpty()) {
            return false;
        }
        try {
            store.transact(() -> {
                request.ranges().forEach(range -> sink.loader().clear(table.get(), range));
                store.tables().removeRecopyRequest(name, request);
                tables.put(name, TableState.of(TableState.Status.COPYING, request.ranges(), 0, false));
            });
        } catch (StopException e) {
            LOG.warn("Some key ranges of {} cannot be emptied. {}", name, e.getMessage());
            return false;
        }
        LOG.info(
                "{} will be copied again in {} of its key ranges: {}",
                name,
                request.ranges().size(),
                request.reason());
        return true;
    }

    /** Has a table copied into a weaker definition, if that may avoid a stop. Returns the reason for that copy. */
    public Optional<String> weaken(TableName name, TableStop stop) {
        Optional<Recopy> copy = stop.misfit()
                .filter(any -> tables.follows(name))
                .flatMap(misfit -> sink.loader().weaken(name, misfit));
        copy.ifPresent(this::add);
        return copy.map(Recopy::reason);
    }

    public void add(Recopy request) {
        markPending(request);
        isolate();
    }

    private void markPending(Recopy request) {
        List<TableName> added =
                request.tables().stream().filter(tables::follows).distinct().toList();
        for (TableName name : added) {
            Set<Ignore.Event> ignored = tables.coverage().ignoredFor(name);
            if (!ignored.isEmpty() && tables.owns(name) && !tables.state(name).isInCopy() && !tables.isInFirstCopy()) {
                throw new TableStop(
                        StopCode.KEPT_ROWS_AT_RISK,
                        name,
                        "it has to be copied again, as " + request.reason() + ". That would lose what ignoring "
                                + ignored + " has kept, so save those rows first.");
            }
        }
        if (!added.isEmpty()) {
            store.transact(() -> added.forEach(name -> markPending(name, request.reason())));
        }
    }

    private void markPending(TableName name, String reason) {
        LOG.info("{} will be copied again: {}", name, reason);
        tables.put(name, TableState.pending(tables.owns(name), reason));
    }

    /**
     * Where a table's changes are skipped, so are their cascades, so each child that has rows becomes pending too. A pending
     * table's own foreign keys are dropped, since they could block a DDL on their parent.
     */
    public void isolate() {
        for (int known = -1; known < tables.pending().size(); ) {
            known = tables.pending().size();
            markPending(new Recopy(
                    tables.incomplete(state -> !state.takesRows()).stream()
                            .flatMap(parent -> tables.foreignKeys().referringTo(parent).stream()
                                    .filter(reference -> reference.key().cascades()
                                            && !reference.child().equals(parent))
                                    .map(ChildKey::child)
                                    .filter(child -> tables.isPending(parent)
                                            || tables.status(child) != TableState.Status.EMPTY))
                            .toList(),
                    "changes cascade to it from a table that is copied again"));
        }
        Set<TableName> pending = tables.pending();
        for (TableName child : pending) {
            if (!tables.foreignKeys().of(child).isEmpty()) {
                sink.dropForeignKeys(
                        child,
                        key -> pending.stream()
                                .noneMatch(parent -> tables.foreignKeys().refersTo(key, parent)));
                store.transact(() -> tables.putSchema(
                        child,
                        new TableSchema(tables.schema(child).orElseThrow().table(), List.of())));
            }
        }
    }

    /** The foreign keys by which the task's other tables refer to pending ones. */
    public List<ChildKey> keysIntoPending() {
        return tables.pending().stream()
                .flatMap(name -> tables.foreignKeys().referringTo(name).stream())
                .filter(reference -> !tables.isPending(reference.child()))
                .toList();
    }
}
