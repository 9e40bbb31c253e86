package io.tidewire.cli.dm;

import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.rules.Selection.Glob;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Set operations on patterns with * and ?. */
final class Globs {
    static final Glob ALL = new Glob("*", "*");

    private Globs() {}

    static boolean isLiteral(String glob) {
        return !glob.contains("*") && !glob.contains("?");
    }

    /** Whether {@code wide} certainly matches every name that {@code narrow} matches. */
    static boolean covers(String wide, String narrow) {
        // Each wildcard of the narrow pattern is read as a character, but a ? cannot stand for a *.
        return wide.equals(narrow)
                || (Selection.matches(wide, narrow) && !(wide.contains("?") && narrow.contains("*")));
    }

    static boolean covers(Glob wide, Glob narrow) {
        return covers(wide.database(), narrow.database()) && covers(wide.table(), narrow.table());
    }

    static boolean overlap(Glob one, Glob other) {
        return !intersection(one, other).isEmpty();
    }

    /** Patterns that together match exactly the tables that both patterns match. */
    static List<Glob> intersection(Glob one, Glob other) {
        return product(intersection(one.database(), other.database()), intersection(one.table(), other.table()));
    }

    static List<Glob> product(Collection<String> databases, Collection<String> tables) {
        return databases.stream()
                .flatMap(database -> tables.stream().map(table -> new Glob(database, table)))
                .toList();
    }

    static Set<String> intersection(String one, String other) {
        if (covers(one, other) || covers(other, one)) {
            return Set.of(covers(one, other) ? other : one);
        }
        return isLiteral(one) || isLiteral(other) ? Set.of() : intersection(one, other, new HashMap<>());
    }

    private static Set<String> intersection(String one, String other, Map<List<String>, Set<String>> known) {
        if (one.isEmpty() || other.isEmpty()) {
            return (one + other).matches("\\**") ? Set.of("") : Set.of();
        }
        Set<String> earlier = known.get(List.of(one, other));
        if (earlier != null) {
            return earlier;
        }
        char first = one.charAt(0);
        char second = other.charAt(0);
        Set<String> found = new TreeSet<>();
        if (first == '*' || second == '*') {
            // Either a star ends here, or it takes in what the other pattern starts with.
            String afterFirst = second == '*' ? String.valueOf(first) : "";
            String afterSecond = first == '*' ? String.valueOf(second) : "";
            intersection(one.substring(1), other, known).forEach(rest -> found.add(join(afterFirst, rest)));
            intersection(one, other.substring(1), known).forEach(rest -> found.add(join(afterSecond, rest)));
        } else if (first == second || first == '?' || second == '?') {
            intersection(one.substring(1), other.substring(1), known)
                    .forEach(rest -> found.add((first == '?' ? second : first) + rest));
        }
        known.put(List.of(one, other), found);
        return found;
    }

    private static String join(String start, String rest) {
        return start.equals("*") && rest.startsWith("*") ? rest : start + rest;
    }
}
