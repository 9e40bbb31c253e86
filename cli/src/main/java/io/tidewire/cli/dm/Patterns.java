package io.tidewire.cli.dm;

import io.tidewire.replicator.model.rules.Selection.Glob;
import io.tidewire.replicator.model.schema.TableName;
import java.util.Collection;
import java.util.List;
import java.util.Locale;

/** Reads the patterns of one source's rules, and reports those that Tidewire would match differently from DM. */
final class Patterns {
    private final Remarks remarks;
    private final Collection<TableName> tablesIgnoringCase;

    /** Takes the tables that DM is known to replicate if DM ignores letter case, and otherwise none. */
    Patterns(Remarks remarks, Collection<TableName> tablesIgnoringCase) {
        this.remarks = remarks;
        this.tablesIgnoringCase = tablesIgnoringCase;
    }

    /** Empty, and reported, if the patterns cannot be carried over. */
    List<Glob> toGlobs(String place, String database, String table) {
        List<Glob> globs = Globs.product(names(place, database), names(place, table));
        List<Glob> inLowerCase = globs.stream()
                .map(glob -> new Glob(
                        glob.database().toLowerCase(Locale.ROOT), glob.table().toLowerCase(Locale.ROOT)))
                .toList();
        tablesIgnoringCase.stream()
                .filter(name -> !anyMatches(globs, name) && anyMatches(inLowerCase, name.inLowerCase()))
                .findFirst()
                .ifPresent(
                        name -> remarks.decide(
                                place,
                                "DM ignores letter case, so this rule matches " + name
                                        + ". Unless the source has lower_case_table_names, write the name below as the source spells it."));
        return globs;
    }

    private static boolean anyMatches(List<Glob> globs, TableName name) {
        return globs.stream().anyMatch(glob -> glob.matches(name));
    }

    private List<String> names(String place, String pattern) {
        return NamePattern.toGlobs(pattern).orElseGet(() -> {
            remarks.decide(
                    place,
                    "The pattern '" + pattern + "' has no equal with * and ?, so its rule is left out."
                            + " Add the rule below, with the names that it should match.");
            return List.of();
        });
    }
}
