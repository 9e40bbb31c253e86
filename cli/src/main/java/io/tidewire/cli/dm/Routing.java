package io.tidewire.cli.dm;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.tidewire.replicator.model.rules.Selection.Glob;
import io.tidewire.replicator.model.schema.TableName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** DM's routes for one source, and the tables that DM is known to replicate from it. */
final class Routing {
    /** The values of the settings rename and merge. */
    record Rules(List<String> renames, List<String> merges) {}

    private final TableLists lists;
    private final List<TableName> knownTables;
    private final List<DmRoute> routes = new ArrayList<>();

    Routing(
            Instance instance,
            TableLists lists,
            Collection<TableName> knownTables,
            Patterns patterns,
            Remarks remarks) {
        this.lists = lists;
        this.knownTables = knownTables.stream().filter(lists::has).toList();
        List<DmRoute> written = instance.rules("route-rules", "routes").stream()
                .flatMap(rule -> DmRoute.of(rule, patterns, remarks).stream())
                .sorted(Comparator.comparing(DmRoute::level))
                .toList();
        written.forEach(this::addIfUsed);
        for (DmRoute route : written) {
            if (routes.stream().noneMatch(used -> used.place().equals(route.place()))) {
                remarks.note(route.place(), "No selected table of source " + instance.id() + " follows this rule.");
            }
        }
        // DM needs no rule to merge the tables that have the same name in several sources.
        for (Glob include : lists.includes()) {
            if (Globs.isLiteral(include.database())) {
                addIfUsed(unrouted(include));
            }
        }
    }

    private static DmRoute unrouted(Glob tables) {
        return new DmRoute(
                "Tables " + tables,
                DmRoute.Level.UNROUTED,
                tables,
                tables.database(),
                Globs.isLiteral(tables.table()) ? tables.table() : "*");
    }

    private void addIfUsed(DmRoute route) {
        if (!lists.isCovered(route.from(), stronger(route).map(DmRoute::from).toList())) {
            routes.add(route);
        }
    }

    private Stream<DmRoute> stronger(DmRoute route) {
        return routes.stream().filter(other -> other.level().compareTo(route.level()) < 0);
    }

    private static Optional<TableName> follow(List<DmRoute> routes, TableName name) {
        return routes.stream()
                .filter(route -> route.from().matches(name))
                .findFirst()
                .map(route -> route.apply(name));
    }

    private TableName destination(TableName name) {
        return follow(routes, name).orElse(name);
    }

    /** Chooses between rename and merge, which depends on what {@code all} sources of the task send to a table. */
    Rules toRules(List<Routing> all, Remarks remarks) {
        List<DmRoute> renames = new ArrayList<>();
        List<DmRoute> merges = new ArrayList<>();
        for (DmRoute route : routes) {
            boolean isUnrouted = route.level() == DmRoute.Level.UNROUTED;
            if (!sharesDestination(route, all) && (isUnrouted || route.isOneToOne())) {
                if (!isUnrouted) {
                    renames.add(route);
                }
            } else if (stronger(route)
                    .filter(other -> !route.keepsNames() || other.keepsNames() || !merges.contains(other))
                    .noneMatch(other -> contradicts(other, route))) {
                merges.add(route);
            } else if (!isUnrouted) {
                remarks.decide(
                        route.place(),
                        "In DM another rule wins over this one for some tables, which Tidewire's merge rules cannot express. This rule is left out, except for"
                                + " the tables that DM's checkpoint lists, if that was read. Add a rule for each other table of "
                                + route.from() + " that belongs in " + route.database() + ".");
            }
        }
        addKnownTables(all, renames, merges, remarks);
        renames.removeIf(rename -> merges.stream().anyMatch(merge -> Globs.covers(merge.from(), rename.from())));
        return new Rules(
                renames.stream().map(DmRoute::asRename).distinct().toList(),
                merges.stream().map(DmRoute::asMerge).distinct().toList());
    }

    /** Whether a table of the other route goes where it would not go by {@code route}. */
    private static boolean contradicts(DmRoute other, DmRoute route) {
        boolean agrees = other.database().equals(route.database())
                && (other.table().equals(route.table())
                        || (route.keepsNames()
                                && other.table().equals(other.from().table())));
        return !agrees && Globs.overlap(other.from(), route.from());
    }

    /** A single table that goes into a whole database meets another table only if that exists, which patterns do not tell. */
    private boolean sharesDestination(DmRoute route, List<Routing> all) {
        return all.stream()
                .anyMatch(source -> source.routes.stream()
                        .anyMatch(other -> other.keepsNames() == route.keepsNames()
                                && !(source.equals(this)
                                        && (other.equals(route)
                                                || (other.level() == DmRoute.Level.UNROUTED
                                                        && route.level() == DmRoute.Level.UNROUTED)))
                                && Globs.overlap(other.destinations(), route.destinations())));
    }

    /** Gives a rule of its own to each known table that the patterns would leave unmerged, or send elsewhere than DM. */
    private void addKnownTables(List<Routing> all, List<DmRoute> renames, List<DmRoute> merges, Remarks remarks) {
        Map<TableName, Long> writers = all.stream()
                .flatMap(source -> source.knownTables.stream()
                        .map(name -> source.destination(name).inLowerCase()))
                .collect(groupingBy(name -> name, counting()));
        for (TableName name : knownTables) {
            TableName destination = destination(name);
            boolean isShared = writers.getOrDefault(destination.inLowerCase(), 0L) > 1;
            if (follow(merges, name).isPresent()
                    || (!isShared && follow(renames, name).orElse(name).equals(destination))) {
                continue;
            }
            if (NamePattern.isPlainName(name.database()) && NamePattern.isPlainName(name.name())) {
                (isShared ? merges : renames)
                        .add(new DmRoute(
                                "",
                                DmRoute.Level.TABLE,
                                new Glob(name.database(), name.name()),
                                destination.database(),
                                destination.name()));
            } else {
                remarks.decide(
                        "Table " + name,
                        "DM sends it to " + destination
                                + ", but a rule cannot hold its name. Add one with ? for the sign.");
            }
        }
    }
}
