package io.tidewire.replicator.kafka.state;

import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.support.Records;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.SortedMap;

/** Reads the keys and values of a task's state. docs/state.md lists them. */
public record StoredState(String task, NavigableMap<String, String> values) {
    static final String FORMAT = "format";
    static final String CURRENT_FORMAT = "6";
    static final String NUMBER = "number";
    static final String RULES = "rules";
    static final String CHECKPOINT = "checkpoint";
    static final String TABLE = "table/";
    static final String SCHEMA = "schema/";

    /** The names of the components of these records are part of the stored format. */
    record Checkpoint(Position position, boolean inFirstCopy) {}

    record StoredRules(String includes, String excludes, String renames, String ignores, Rules.Shaping shaping) {}

    public <T extends Record> Optional<T> get(String key, Class<T> type) {
        return Optional.ofNullable(values.get(key)).map(json -> Records.parse(json, type));
    }

    public static String keyOf(String prefix, TableName name) {
        return prefix + Records.print(name);
    }

    static TableName nameIn(String key) {
        return Records.parse(key.substring(key.indexOf('/') + 1), TableName.class);
    }

    SortedMap<String, String> under(String prefix) {
        return values.subMap(prefix, prefix + Character.MAX_VALUE);
    }

    public StoredTask read() {
        Optional<StoredRules> rules = get(RULES, StoredRules.class);
        Optional<Checkpoint> checkpoint = get(CHECKPOINT, Checkpoint.class);
        return new StoredTask(
                task,
                Long.parseLong(values.getOrDefault(NUMBER, "0")),
                Selection.ofLines(
                        rules.map(StoredRules::includes).orElse(""),
                        rules.map(StoredRules::excludes).orElse("")),
                rules.map(stored -> Rules.ofLines(stored.renames(), stored.ignores(), "")
                                .with(stored.shaping()))
                        .orElse(Rules.NONE),
                checkpoint.filter(at -> !at.inFirstCopy()).map(Checkpoint::position),
                checkpoint.filter(Checkpoint::inFirstCopy).map(Checkpoint::position));
    }

    public Map<TableName, TableState> states() {
        return under(TABLE).entrySet().stream()
                .collect(toMap(
                        entry -> nameIn(entry.getKey()), entry -> Records.parse(entry.getValue(), TableState.class)));
    }
}
