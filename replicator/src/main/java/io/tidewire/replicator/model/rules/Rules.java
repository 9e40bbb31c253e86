package io.tidewire.replicator.model.rules;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.schema.TableName;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** How the target is to differ from the selected part of the source. */
public record Rules(Routes routes, List<Ignore> ignores, List<CollationRule> collations) {
    public static final Rules NONE = new Rules(Routes.NONE, List.of(), List.of());

    public Rules {
        for (CollationRule rule : collations) {
            if (collations.stream().anyMatch(other -> other.from().equals(rule.from()) && !other.equals(rule))) {
                throw new IllegalArgumentException("--collation gives " + rule.from() + " two collations");
            }
        }
    }

    /** Reads the stored form, which has one rule a line. */
    public static Rules ofLines(String renames, String ignores, String collations) {
        return new Rules(
                Routes.ofLines(renames),
                ignores.lines().map(Ignore::ofStored).toList(),
                collations.lines().map(CollationRule::parse).toList());
    }

    public String collationLines() {
        return collations.stream().map(CollationRule::toString).collect(joining("\n"));
    }

    public String ignoreLines() {
        return ignores.stream().map(Ignore::toString).collect(joining("\n"));
    }

    public Rules inLowerCase() {
        return ofLines(routes.inLowerCase().lines(), ignoreLines().toLowerCase(Locale.ROOT), collationLines());
    }

    /** {@code name} is the source's name for the table. */
    public Set<Ignore.Event> ignoredFor(TableName name) {
        Set<Ignore.Event> events = EnumSet.noneOf(Ignore.Event.class);
        ignores.stream()
                .filter(ignore -> ignore.tables().matches(name))
                .forEach(ignore -> events.addAll(ignore.events()));
        return events;
    }
}
