package io.tidewire.replicator.model.rules;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.schema.TableName;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;

/** How the target is to differ from the selected part of the source. */
public record Rules(
        Routes routes, List<Ignore> ignores, List<CollationRule> collations, Merges merges, Filters filters) {
    /** The stored form of the merges and filters, each rule as its option takes it. */
    public record Shaping(List<String> merges, String originColumn, List<String> wheres, List<String> droppedColumns) {}

    public static final Rules NONE = new Rules(Routes.NONE, List.of(), List.of(), Merges.NONE, Filters.NONE);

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
                collations.lines().map(CollationRule::parse).toList(),
                Merges.NONE,
                Filters.NONE);
    }

    public Rules with(Shaping stored) {
        return new Rules(
                routes,
                ignores,
                collations,
                new Merges(stored.merges().stream().map(Merge::parse).toList(), stored.originColumn()),
                new Filters(
                        stored.wheres().stream().map(Filters.Where::parse).toList(),
                        stored.droppedColumns().stream()
                                .map(Filters.DroppedColumn::parse)
                                .toList()));
    }

    public Shaping shaping() {
        Function<List<?>, List<String>> texts =
                list -> list.stream().map(Object::toString).toList();
        return new Shaping(
                texts.apply(merges.rules()),
                merges.originColumn(),
                texts.apply(filters.wheres()),
                texts.apply(filters.dropped()));
    }

    public String collationLines() {
        return collations.stream().map(CollationRule::toString).collect(joining("\n"));
    }

    public String ignoreLines() {
        return ignores.stream().map(Ignore::toString).collect(joining("\n"));
    }

    public Rules inLowerCase() {
        return new Rules(
                routes.inLowerCase(),
                ignoreLines()
                        .toLowerCase(Locale.ROOT)
                        .lines()
                        .map(Ignore::ofStored)
                        .toList(),
                collations,
                merges.inLowerCase(),
                filters.inLowerCase());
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
