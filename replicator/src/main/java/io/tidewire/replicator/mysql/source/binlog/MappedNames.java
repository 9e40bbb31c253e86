package io.tidewire.replicator.mysql.source.binlog;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.rules.Filters;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.TableName;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Knows the table that a table map event names, if it is selected, and the layout of its rows. Each statement logs its maps again, so they are cached. */
final class MappedNames {
    private static final int MOST = 20_000;

    private static final class Known {
        final Event map;
        final Optional<TableName> selected;
        final @Nullable ColumnRemoval removal;
        int @Nullable [] extents;

        Known(Event map, Optional<TableName> selected, Filters filters) {
            this.map = map;
            this.selected = selected;
            removal = selected.map(filters::droppedFrom)
                    .filter(dropped -> !dropped.isEmpty())
                    .map(dropped -> new ColumnRemoval(map, dropped))
                    .orElse(null);
        }

        Event keptMap() {
            return removal == null ? map : removal.map();
        }
    }

    private final UnchangedValues unchanged = new UnchangedValues();

    private final Router router;
    private final Map<Long, Known> byId = new HashMap<>();

    MappedNames(Router router) {
        this.router = router;
    }

    Optional<TableName> selected(Event map) {
        Known known = byId.get(TableMap.tableId(map));
        if (known == null || !known.map.hasBodyOf(map)) {

            known = new Known(
                    map.copy(),
                    Optional.of(router.normal(TableMap.name(map))).filter(router.selection()::has),
                    router.filters());
            byId.put(TableMap.tableId(map), known);
        }
        return known.selected;
    }

    /** A table map that {@link #selected} has just seen, without the dropped columns. */
    Event keptMap(Event map) {
        return requireNonNull(byId.get(TableMap.tableId(map))).keptMap();
    }

    /**
     * A row event without the dropped columns, and without its {@link UnchangedValues} where that is worth it. It is valid until
     * the next call.
     */
    Event keptRows(Event event) {
        Known known = requireNonNull(byId.get(TableMap.tableId(event)));
        Event rows = known.removal == null ? event : known.removal.rows(event);
        if (!UnchangedValues.mayShorten(rows)) {
            return rows;
        } else if (known.extents == null) {
            known.extents = UnchangedValues.extents(known.keptMap());
        }
        return unchanged.shorten(rows, known.extents);
    }

    /** Call it between transactions, when no row event can still need its table map. */
    void trim() {
        if (byId.size() > MOST) {
            byId.clear();
        }
    }
}
