package io.tidewire.replicator.model.rules;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.schema.TableName;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The names that a source's databases and tables get on the target. No two tables get the same name. Immutable. */
public final class Routes {
    public static final Routes NONE = new Routes(List.of());

    /** One rule. A rule for a database has empty table names. */
    public record Rename(TableName from, TableName to) {
        /** Reads database=database or database.table=database.table. */
        public static Rename parse(String text) {
            String[] sides = text.split("=", -1);
            if (text.contains("*") || text.contains("?")) {
                throw new IllegalArgumentException("a rename takes no pattern. To merge tables, use --merge");
            }
            List<String[]> names =
                    Stream.of(sides).map(side -> side.strip().split("\\.", 2)).toList();
            if (sides.length != 2
                    || names.get(0).length != names.get(1).length
                    || names.stream().flatMap(Stream::of).anyMatch(name -> name.isEmpty() || name.contains("\n"))) {
                throw new IllegalArgumentException("a rename is database=database or database.table=database.table");
            }
            if (Selection.isSystem(names.get(1)[0].toLowerCase(Locale.ROOT))) {
                throw new IllegalArgumentException("nothing can be renamed into a system database");
            }
            return new Rename(name(names.get(0)), name(names.get(1)));
        }

        private static TableName name(String[] parts) {
            return new TableName(parts[0], parts.length == 1 ? "" : parts[1]);
        }

        @Override
        public String toString() {
            return from.name().isEmpty() ? from.database() + "=" + to.database() : from + "=" + to;
        }
    }

    private final Map<TableName, TableName> forth = new TreeMap<>();
    private final Map<TableName, TableName> back = new TreeMap<>();

    /**
     * Takes the rules in any order. A table's rule wins over the rule for its database.
     *
     * @throws IllegalArgumentException if two rules have the same source or the same destination
     */
    public Routes(Collection<Rename> renames) {
        Map<TableName, Rename> byDestination = new HashMap<>();
        for (Rename rename : new LinkedHashSet<>(renames)) {
            Rename other = byDestination.put(rename.to().inLowerCase(), rename);
            if (other != null) {
                throw new IllegalArgumentException(
                        "the renames " + other + " and " + rename + " would merge tables, which takes --merge");
            }
            if (forth.put(rename.from(), rename.to()) != null) {
                throw new IllegalArgumentException("the source of " + rename + " is renamed twice");
            }
            back.put(rename.to(), rename.from());
        }
    }

    /** Reads the stored form. */
    public static Routes ofLines(String lines) {
        return new Routes(lines.lines().map(Rename::parse).toList());
    }

    public String lines() {
        return forth.entrySet().stream()
                .map(rule -> new Rename(rule.getKey(), rule.getValue()).toString())
                .collect(joining("\n"));
    }

    public Routes inLowerCase() {
        return ofLines(lines().toLowerCase(Locale.ROOT));
    }

    public boolean isEmpty() {
        return forth.isEmpty();
    }

    private static String database(Map<TableName, TableName> rules, String database) {
        TableName key = new TableName(database, "");
        return rules.getOrDefault(key, key).database();
    }

    private static TableName table(Map<TableName, TableName> rules, TableName name) {
        return rules.getOrDefault(name, new TableName(database(rules, name.database()), name.name()));
    }

    /** Empty if a rule has given that name to another table. */
    public Optional<TableName> toTarget(TableName name) {
        return Optional.of(table(forth, name))
                .filter(onTarget -> table(back, onTarget).equals(name));
    }

    /** Empty if no table of the source would get that name. */
    public Optional<TableName> toSource(TableName name) {
        return Optional.of(table(back, name))
                .filter(onSource -> table(forth, onSource).equals(name));
    }

    public Optional<String> toTarget(String database) {
        return Optional.of(database(forth, database))
                .filter(onTarget -> database(back, onTarget).equals(database));
    }

    public Optional<String> toSource(String database) {
        return Optional.of(database(back, database))
                .filter(onSource -> database(forth, onSource).equals(database));
    }

    /** The target databases that the rules for single tables point to. */
    public Set<String> destinations() {
        return back.keySet().stream()
                .filter(name -> !name.name().isEmpty())
                .map(TableName::database)
                .collect(Collectors.toSet());
    }

    /** Takes a target table, finds its database on the source, and returns the target's name for that database. */
    public String homeOf(TableName name) {
        return database(forth, table(back, name).database());
    }
}
