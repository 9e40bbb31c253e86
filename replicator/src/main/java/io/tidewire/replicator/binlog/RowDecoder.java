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

/** Turns a transaction's events into row changes, by the definitions that hold at its place in the binlog. */
public final class RowDecoder {
    private final Source source;
    private final Function<TableName, TargetTable> tables;
    private final Map<TableName, Checked> checked = new HashMap<>();

    /** A table map that was found to agree with a definition. Each statement logs its maps again. */
    private record Checked(byte[] map, TargetTable table, List<LoggedType> types) {}

    public RowDecoder(Source source, Function<TableName, TargetTable> tables) {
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
            // The selection may have shrunk since an XA transaction was stored.
            if (source.selection().has(name)) {
                Checked known = check(name, map);
                RowsEvent.read(event, source.flavor(), known.types(), known.table(), out);
            }
        });
    }

    /** Forgets the checks, after a DDL. */
    public void forget() {
        checked.clear();
    }

    private Checked check(TableName name, Event event) {
        byte[] map = Arrays.copyOfRange(event.data(), Event.HEADER + 8, event.length());
        Checked known = checked.get(name);
        if (known == null || !Arrays.equals(known.map(), map)) {
            TargetTable table = tables.apply(name);
            TableMap parsed = new TableMap(event);
            parsed.check(source, table.definition());
            known = new Checked(map, table, parsed.types());
            checked.put(name, known);
        }
        return known;
    }
}
