package io.tidewire.e2e.support;

import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.RecopyRequest;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.support.EventBuffer;
import io.tidewire.replicator.support.Records;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;

/** A state store in memory. It keeps schemas as JSON, as a durable one has to, and cannot roll back. */
final class MemoryStore implements StateStore, StateStore.Tables, StateStore.PreparedXa {
    private final String task;
    private final long number = ThreadLocalRandom.current().nextLong(1L << 30, 1L << 31);
    private final Map<TableName, TableState> states = new HashMap<>();
    private final Map<TableName, String> schemas = new HashMap<>();
    private final Map<String, byte[]> prepared = new HashMap<>();
    private Selection selection = Selection.ofLines("", "");
    private Rules rules = Rules.NONE;
    private Optional<Position> checkpoint = Optional.empty();
    private boolean inFirstCopy = true;

    MemoryStore(String task) {
        this.task = task;
    }

    @Override
    public String task() {
        return task;
    }

    @Override
    public StoredTask read() {
        return new StoredTask(
                task,
                number,
                selection,
                rules,
                checkpoint.filter(at -> !inFirstCopy),
                checkpoint.filter(at -> inFirstCopy));
    }

    @Override
    public synchronized Optional<Obstacle> attempt(Supplier<Optional<Obstacle>> work) {
        return work.get();
    }

    @Override
    public void putCheckpoint(Position position, boolean first) {
        checkpoint = Optional.of(position);
        inFirstCopy = first;
    }

    @Override
    public void endFirstCopy() {
        inFirstCopy = false;
    }

    @Override
    public void putRules(Selection newSelection, Rules newRules) {
        selection = newSelection;
        rules = newRules;
    }

    @Override
    public void startAfresh() {
        checkpoint = Optional.empty();
    }

    @Override
    public Tables tables() {
        return this;
    }

    @Override
    public PreparedXa preparedXa() {
        return this;
    }

    @Override
    public Map<TableName, TableState> states() {
        return Map.copyOf(states);
    }

    @Override
    public void putState(TableName name, TableState state, boolean isShard) {
        states.put(name, state);
    }

    @Override
    public Map<TableName, List<ForeignKey>> foreignKeys() {
        return schemas.keySet().stream()
                .collect(toMap(name -> name, name -> schema(name).orElseThrow().foreignKeys()));
    }

    @Override
    public Optional<TableSchema> schema(TableName name) {
        return Optional.ofNullable(schemas.get(name)).map(json -> Records.parse(json, TableSchema.class));
    }

    @Override
    public void putSchema(TableName name, TableSchema schema) {
        schemas.put(name, Records.print(schema));
    }

    @Override
    public void remove(TableName name) {
        states.remove(name);
        schemas.remove(name);
    }

    @Override
    public Map<TableName, RecopyRequest> recopyRequests() {
        return Map.of();
    }

    @Override
    public void removeRecopyRequest(TableName name, RecopyRequest request) {}

    @Override
    public void put(String xid, EventBuffer rows, boolean hasStatements) {
        prepared.put(xid, rows.read(0, (int) rows.size()));
    }

    @Override
    public Optional<Boolean> read(String xid, EventBuffer into) {
        return Optional.ofNullable(prepared.get(xid)).map(rows -> {
            into.append(rows, rows.length);
            return false;
        });
    }

    @Override
    public void remove(String xid) {
        prepared.remove(xid);
    }

    @Override
    public void clear() {
        prepared.clear();
    }
}
