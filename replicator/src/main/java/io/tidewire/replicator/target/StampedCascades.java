package io.tidewire.replicator.target;

import io.tidewire.replicator.schema.Column;
import io.tidewire.replicator.schema.ForeignKey;
import io.tidewire.replicator.schema.StampedCascade;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.schema.TableStop;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Finds each {@link StampedCascade} that starts at one table. */
final class StampedCascades {
    private static final int MOST_PATHS = 100_000;

    private final TableName parent;
    private final Function<TableName, List<StampedCascade.Hop>> children;
    private final List<StampedCascade> found = new ArrayList<>();
    private boolean cyclic;
    private int paths;

    private StampedCascades(TableName parent, Function<TableName, List<StampedCascade.Hop>> children) {
        this.parent = parent;
        this.children = children;
    }

    static List<StampedCascade> of(TableName parent, Function<TableName, List<StampedCascade.Hop>> children) {
        StampedCascades search = new StampedCascades(parent, children);
        if (!search.reachesStamp(parent, new HashSet<>())) {
            return List.of();
        }
        search.walk(parent, true, true, List.of());
        // A cycle of deletes reaches rows at any depth, which no one statement finds.
        search.found.replaceAll(path -> new StampedCascade(true, path.hops(), path.simple() && !search.cyclic));
        search.walk(parent, false, false, List.of());
        return search.found;
    }

    private static boolean isStamped(StampedCascade.Hop hop) {
        return hop.key().updatesChildRows() && hop.child().columns().stream().anyMatch(Column::updatesItself);
    }

    private boolean reachesStamp(TableName table, Set<TableName> seen) {
        return seen.add(table)
                && children.apply(table).stream()
                        .anyMatch(hop ->
                                isStamped(hop) || reachesStamp(hop.child().name(), seen));
    }

    /** Rows of the table are deleted, or else updated: in any column if it is the parent, or in those of the last hop. */
    private void walk(TableName table, boolean startsWithDelete, boolean deleted, List<StampedCascade.Hop> path) {
        for (StampedCascade.Hop hop : children.apply(table)) {
            boolean reached = deleted || path.isEmpty() || follows(path.get(path.size() - 1), hop);
            String action = deleted ? hop.key().onDelete() : hop.key().onUpdate();
            if (!reached || action.equals(ForeignKey.RESTRICT)) {
                continue;
            }
            if (++paths > MOST_PATHS) {
                throw new TableStop(parent, "its changes cascade along more than " + MOST_PATHS + " paths.");
            }
            if (path.contains(hop)) {
                cyclic = true;
                continue;
            }
            List<StampedCascade.Hop> longer =
                    Stream.concat(path.stream(), Stream.of(hop)).toList();
            boolean deletes = deleted && action.equals("CASCADE");
            if (!deletes && isStamped(hop)) {
                boolean last = children.apply(hop.child().name()).stream().noneMatch(next -> follows(hop, next));
                found.add(new StampedCascade(startsWithDelete, longer, last && (deleted || path.isEmpty())));
            }
            walk(hop.child().name(), startsWithDelete, deletes, longer);
        }
    }

    private static boolean follows(StampedCascade.Hop hop, StampedCascade.Hop next) {
        return next.key().parentColumns().stream()
                .anyMatch(column -> hop.key().columns().stream().anyMatch(column::equalsIgnoreCase));
    }
}
