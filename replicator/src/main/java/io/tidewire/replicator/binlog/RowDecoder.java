package io.tidewire.replicator.binlog;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.schema.RowChange;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.schema.TargetTable;
import io.tidewire.replicator.source.Source;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** Turns a transaction's events into row changes, by the definitions that hold at its place in the binlog. */
public final class RowDecoder {
    private final Source source;
    private final Predicate<TableName> followed;
    private final Function<TableName, TargetTable> tables;
    private final Map<TableName, Checked> checked = new HashMap<>();

    /** A table map that was found to agree with a definition. Each statement logs its maps again. */
    private record Checked(byte[] map, TargetTable table, List<LoggedType> types) {}

    /** The rows of tables that are not followed are passed over. */
    public RowDecoder(Source source, Predicate<TableName> followed, Function<TableName, TargetTable> tables) {
        this.followed = followed;
        this.source = source;
        this.tables = tables;
    }

    public void decode(EventBuffer events, Consumer<RowChange> out) {
        Map<Long, Event> maps = new HashMap<>();
        events.forEach(event -> {
            if (event.type() == Event.TABLE_MAP) {
                maps.put(TableMap.tableId(event), event);
                return;
            }
            Event map = requireNonNull(maps.get(TableMap.tableId(event)));
            TableName name = source.normal(TableMap.name(map));
            if (followed.test(name)) {
                Checked known = check(name, map);
                RowsEvent.read(event, source.flavor(), known.types(), known.table(), out);
            }
        });
    }

    private Checked check(TableName name, Event event) {
        byte[] map = Arrays.copyOfRange(event.data(), Event.HEADER + 8, event.length());
        Checked known = checked.get(name);
        TargetTable table = tables.apply(name);
        if (known == null || !known.table().equals(table) || !Arrays.equals(known.map(), map)) {
            TableMap parsed = new TableMap(event);
            parsed.check(source, table.original(), table.notes());
            known = new Checked(map, table, parsed.types());
            checked.put(name, known);
        }
        return known;
    }
}
