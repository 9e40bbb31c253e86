package io.tidewire.replicator.mysql.sink.load;

import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.ChildKey;
import io.tidewire.replicator.model.schema.TableName;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** The columns that foreign keys join, directly or through others. The target needs one collation for all of them. */
public final class LinkedColumns {
    /** A column, by its name in lower case. */
    public record Ref(TableName table, String column) {
        public Ref {
            column = column.toLowerCase(Locale.ROOT);
        }
    }

    private final Map<Ref, Set<Ref>> links = new HashMap<>();

    public LinkedColumns(Router router, List<ChildKey> keys) {
        for (ChildKey link : keys) {
            for (int i = 0; i < link.key().columns().size(); i++) {
                Ref child = new Ref(link.child(), link.key().columns().get(i));
                Ref parent = new Ref(
                        router.normal(link.key().parent()),
                        link.key().parentColumns().get(i));
                links.computeIfAbsent(child, key -> new HashSet<>()).add(parent);
                links.computeIfAbsent(parent, key -> new HashSet<>()).add(child);
            }
        }
    }

    /** The column itself first, and then all that are joined to it. */
    public Set<Ref> with(Ref column) {
        Set<Ref> found = new LinkedHashSet<>(List.of(column));
        for (Deque<Ref> next = new ArrayDeque<>(found); !next.isEmpty(); ) {
            links.getOrDefault(next.remove(), Set.of()).stream()
                    .filter(found::add)
                    .forEach(next::add);
        }
        return found;
    }
}
