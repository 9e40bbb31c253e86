package io.tidewire.replicator.mysql.source.binlog;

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
        int @Nullable [] extents;

        Known(Event map, Optional<TableName> selected) {
            this.map = map;
            this.selected = selected;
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
            if (byId.size() == MOST) {
                byId.clear();
            }
            known = new Known(
                    map.copy(), Optional.of(router.normal(TableMap.name(map))).filter(router.selection()::has));
            byId.put(TableMap.tableId(map), known);
        }
        return known.selected;
    }

    /** A row event without its {@link UnchangedValues}, where that is worth it. It is valid until the next call. */
    Event shorten(Event rows) {
        Known known = UnchangedValues.mayShorten(rows) ? byId.get(TableMap.tableId(rows)) : null;
        if (known == null) {
            return rows;
        } else if (known.extents == null) {
            known.extents = UnchangedValues.extents(known.map);
        }
        return unchanged.shorten(rows, known.extents);
    }
}
