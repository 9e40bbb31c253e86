package io.tidewire.replicator.mysql.sink.load;

import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/** Checks that the names which a copy is about to create are free on the target. */
public record NameConflicts(
        Session target, Predicate<TableName> ours, Function<TableName, Optional<String>> otherOwner) {

    /** Stops if two database names, or two table names, differ only in letter case and the target ignores case. */
    public void requireDistinct(List<?> names) {
        if (!target.flavor().foldsCase()) {
            return;
        }
        Map<String, String> seen = new HashMap<>();
        List<String> clashes = new ArrayList<>();
        for (Object name : names) {
            String earlier = seen.put(name.toString().toLowerCase(Locale.ROOT), name.toString());
            if (earlier != null) {
                clashes.add(earlier + " from " + name);
            }
        }
        if (!clashes.isEmpty()) {
            throw new StopException(
                    StopCode.NAME_CONFLICT,
                    "The target cannot tell " + String.join(", or ", clashes)
                            + ", which differ only in letter case. Rename one on the source, or --exclude it.");
        }
    }

    /**
     * The target's table or view of this name that the task did not create, unless it is among {@code toDrop} already.
     *
     * @throws TableStop unless it is a view, which may be replaced, or an empty table
     */
    public Optional<Entry> foreignEntry(TableName name, Set<Entry> toDrop) {
        Optional<Entry> found = ours.test(name)
                ? Optional.empty()
                : new Catalog(target).entry(name).filter(entry -> !toDrop.contains(entry));
        found.ifPresent(entry -> {
            otherOwner.apply(name).ifPresent(task -> {
                throw new TableStop(
                        StopCode.NAME_CONFLICT,
                        name,
                        "task " + task + " writes to it on the target. Use that --task, or drop the table there.");
            });
            if (entry.kind() == Entry.Kind.SEQUENCE
                    || (entry.kind() != Entry.Kind.VIEW && new Catalog(target).hasRows(entry.name()))) {
                throw new TableStop(
                        StopCode.NAME_CONFLICT,
                        name,
                        "the target's table is not empty, and this task did not create it. Drop or empty it there.");
            }
        });
        return found;
    }
}
