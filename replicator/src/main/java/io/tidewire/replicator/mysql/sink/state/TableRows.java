package io.tidewire.replicator.mysql.sink.state;

import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.RecopyRequest;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.support.Records;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The tables table_state, source_schema and recopy_request. */
public final class TableRows implements StateStore.Tables {
    private static final int OWNED_AS_SHARD = 2;
    private static final String OF_NAME = " WHERE task = ? AND db = ? AND name = ?";

    /** The stored form of a table's foreign keys, which are read apart from the rest of its schema. */
    record Declared(List<ForeignKey> keys) {}

    private final Session target;
    private final String task;
    private final Consumer<TableName> removed;

    /** For a session without the task's lease, which may only read, and request copies. */
    public TableRows(Session target, String task) {
        this(target, task, name -> {});
    }

    TableRows(Session target, String task, Consumer<TableName> removed) {
        this.target = target;
        this.task = task;
        this.removed = removed;
    }

    private static TableName name(ResultRow row) {
        return new TableName(row.text(0), row.text(1));
    }

    /** The task that created each object on the target. */
    public static Map<TableName, String> owners(Session target) {
        long format = StateFormat.of(target);
        return format == 0
                ? Map.of()
                : target
                        .query(
                                format == Format5.VERSION
                                        ? Format5.OWNERS
                                        : "SELECT db, name, task FROM tidewire.table_state WHERE owned = 1")
                        .stream()
                        .collect(toMap(TableRows::name, row -> row.text(2), (one, other) -> one));
    }

    /** The other task that created an object, if any. */
    public Optional<String> otherOwner(TableName name) {
        return target.first(
                        "SELECT task FROM tidewire.table_state WHERE task <> ? AND db = ? AND name = ? AND owned = 1",
                        task,
                        name.database(),
                        name.name())
                .map(row -> row.text(0));
    }

    @Override
    public Map<TableName, TableState> states() {
        if (StateFormat.of(target) == Format5.VERSION) {
            return Format5.states(target, task);
        }
        Map<TableName, TableState> states = new TreeMap<>();
        target.query("SELECT db, name, status, owned, reason, remaining FROM tidewire.table_state WHERE task = ?", task)
                .forEach(row -> states.put(
                        name(row),
                        new TableState(
                                TableState.Status.valueOf(row.text(2).toUpperCase(Locale.ROOT)),
                                row.number(3) != 0,
                                row.text(4),
                                Records.parse(row.text(5), TableState.Remaining.class))));
        return states;
    }

    /** A name has one owner. A task takes a name only if the target has no such table, so any other owner has lost its table. */
    @Override
    public void putState(TableName name, TableState state, boolean isShard) {
        if (state.owned() && !isShard && !state.isInCopy()) {
            otherOwner(name).ifPresent(other -> new TableRows(target, other).remove(name));
        }
        target.execute(
                "REPLACE INTO tidewire.table_state VALUES (?, ?, ?, ?, ?, ?, ?)",
                task,
                name.database(),
                name.name(),
                state.status().name().toLowerCase(Locale.ROOT),
                !state.owned() ? 0 : isShard ? OWNED_AS_SHARD : 1,
                state.reason(),
                Records.print(state.remaining()));
    }

    @Override
    public Map<TableName, List<ForeignKey>> foreignKeys() {
        return target.query("SELECT db, name, foreign_keys FROM tidewire.source_schema WHERE task = ?", task).stream()
                .collect(toMap(
                        TableRows::name,
                        row -> Records.parse(row.text(2), Declared.class).keys()));
    }

    @Override
    public Optional<TableSchema> schema(TableName name) {
        return target.first(
                        "SELECT definition FROM tidewire.source_schema" + OF_NAME, task, name.database(), name.name())
                .map(row -> Records.parse(row.text(0), TableSchema.class));
    }

    @Override
    public void putSchema(TableName name, TableSchema schema) {
        target.execute(
                "REPLACE INTO tidewire.source_schema VALUES (?, ?, ?, ?, ?)",
                task,
                name.database(),
                name.name(),
                Records.print(new Declared(schema.foreignKeys())),
                Records.print(schema));
    }

    @Override
    public void remove(TableName name) {
        delete("table_state", name);
        delete("source_schema", name);
        removed.accept(name);
    }

    private void delete(String table, TableName name) {
        target.execute("DELETE FROM tidewire." + table + OF_NAME, task, name.database(), name.name());
    }

    @Override
    public Map<TableName, RecopyRequest> recopyRequests() {
        Map<TableName, RecopyRequest> requests = new TreeMap<>();
        target.query("SELECT db, name, request FROM tidewire.recopy_request WHERE task = ?", task)
                .forEach(row -> requests.put(name(row), Records.parse(row.text(2), RecopyRequest.class)));
        return requests;
    }

    /** A request for the whole table replaces an earlier request. One for some ranges does not. */
    public void requestRecopy(TableName name, RecopyRequest request) {
        target.execute(
                (request.ranges().isEmpty() ? "REPLACE" : "INSERT IGNORE")
                        + " INTO tidewire.recopy_request VALUES (?, ?, ?, ?)",
                task,
                name.database(),
                name.name(),
                Records.print(request));
    }

    @Override
    public void removeRecopyRequest(TableName name, RecopyRequest request) {
        target.execute(
                "DELETE FROM tidewire.recopy_request" + OF_NAME + " AND request = ?",
                task,
                name.database(),
                name.name(),
                Records.print(request));
    }
}
