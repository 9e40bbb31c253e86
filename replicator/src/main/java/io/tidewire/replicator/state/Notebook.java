package io.tidewire.replicator.state;

import io.tidewire.replicator.json.Records;
import io.tidewire.replicator.schema.Notes;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.server.Session;
import java.util.Map;
import java.util.TreeMap;

/** The {@link Notes} of a task's tables and databases. */
public final class Notebook {
    private final TaskState state;
    private final Map<TableName, Notes> notes;

    public Notebook(TaskState state) {
        this.state = state;
        notes = read(state.session(), state.task());
    }

    /** What any session can read. */
    public static Map<TableName, Notes> read(Session target, String task) {
        Map<TableName, Notes> notes = new TreeMap<>();
        target.query("SELECT db, name, notes FROM tidewire.note WHERE task = ?", task)
                .forEach(row ->
                        notes.put(new TableName(row.text(0), row.text(1)), Records.parse(row.text(2), Notes.class)));
        return notes;
    }

    /** The name under which a database's own notes stand. */
    public static TableName ofDatabase(String database) {
        return new TableName(database, "");
    }

    public Notes get(TableName name) {
        return notes.getOrDefault(name, Notes.NONE);
    }

    /** Call it in a transaction of the task. */
    public void put(TableName name, Notes value) {
        if (!value.equals(Notes.NONE)) {
            state.session()
                    .execute(
                            "REPLACE INTO tidewire.note VALUES (?, ?, ?, ?)",
                            state.task(),
                            name.database(),
                            name.name(),
                            Records.print(value));
            notes.put(name, value);
        } else if (notes.remove(name) != null) {
            state.session()
                    .execute(
                            "DELETE FROM tidewire.note WHERE task = ? AND db = ? AND name = ?",
                            state.task(),
                            name.database(),
                            name.name());
        }
    }
}
