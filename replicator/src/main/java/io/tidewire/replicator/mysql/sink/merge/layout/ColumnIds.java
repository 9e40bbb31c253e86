package io.tidewire.replicator.mysql.sink.merge.layout;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Decides which column of the merged table holds each column of a shard whose definition is new. */
public final class ColumnIds {
    private ColumnIds() {}

    /**
     * Gives each column an id. Shards that run the same statements get the same ids, in whatever order they take turns.
     *
     * @param form has the ids that its columns had before a DDL, and empty ones for new columns
     * @param others the forms that the merged table's shards have now
     * @param retired the ids of the columns that this shard has dropped
     */
    public static Form assign(Form form, Collection<Form> others, Layout layout, Collection<String> retired) {
        List<String> names = lowerNames(form);
        if (form.ids().stream().allMatch(String::isEmpty)) {
            Optional<Form> twin = others.stream()
                    .filter(other -> lowerNames(other).equals(names))
                    .findFirst();
            if (twin.isPresent()) {
                return form.withIds(twin.get().ids());
            }
        }
        List<String> ids = new ArrayList<>(form.ids());
        for (int i = 0; i < ids.size(); i++) {
            String name = names.get(i);
            List<String> elsewhere =
                    others.stream().flatMap(other -> other.idOf(name).stream()).toList();
            if (!elsewhere.contains(ids.get(i))) {
                // Whatever this shard has done, a name that it shares with another shard stands for one column.
                ids.set(
                        i,
                        elsewhere.stream()
                                .filter(id -> !ids.contains(id))
                                .findFirst()
                                .orElse(ids.get(i)));
            }
        }
        for (int i = 0; i < ids.size(); i++) {
            for (int number = 1; ids.get(i).isEmpty(); number++) {
                String id = names.get(i) + (number == 1 ? "" : "#" + number);
                if (!ids.contains(id)
                        && !form.ids().contains(id)
                        && !retired.contains(id)
                        && !layout.droppedIds().contains(id)) {
                    ids.set(i, id);
                }
            }
        }
        return form.withIds(ids);
    }

    private static List<String> lowerNames(Form form) {
        return form.table().columnNames().stream()
                .map(name -> name.toLowerCase(Locale.ROOT))
                .toList();
    }

    /** Gives the columns of {@code after} the ids that they had in {@code before}. See {@link ColumnRenames} for {@code renames}. */
    public static Form carry(Form before, Form after, Map<String, String> renames, Set<String> added) {
        return after.withIds(lowerNames(after).stream()
                .map(name -> added.contains(name)
                        ? ""
                        : before.idOf(renames.getOrDefault(name, name)).orElse(""))
                .toList());
    }
}
