package io.tidewire.replicator.model.rules;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.schema.TableName;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Which tables a task covers. System databases are never among them. Immutable. */
public final class Selection implements TableSet {
    private static final Set<String> SYSTEM =
            Set.of("information_schema", "performance_schema", "metrics_schema", "mysql", "sys", "tidewire");

    /** A pattern {@code database.table}, where * is any run of characters and ? is any one. */
    public record Glob(String database, String table) {
        /** A pattern without a dot means whole databases. */
        public static Glob parse(String text) {
            if (text.indexOf('.') != text.lastIndexOf('.')) {
                throw new IllegalArgumentException(
                        "a pattern has at most two parts, 'database.table', and cannot name a column. Write ? for a dot within a name");
            }
            return ofStored(text);
        }

        /** A stored pattern can have a dot within the table's name. */
        static Glob ofStored(String text) {
            int dot = text.indexOf('.');
            Glob glob = dot < 0 ? new Glob(text, "*") : new Glob(text.substring(0, dot), text.substring(dot + 1));
            if (glob.database.isEmpty() || glob.table.isEmpty()) {
                throw new IllegalArgumentException("a pattern is 'database' or 'database.table', with * and ?");
            }
            return glob;
        }

        public boolean matches(TableName name) {
            return Selection.matches(database, name.database()) && Selection.matches(table, name.name());
        }

        Glob inLowerCase() {
            return new Glob(database.toLowerCase(Locale.ROOT), table.toLowerCase(Locale.ROOT));
        }

        public boolean matchesDatabase(String name) {
            return Selection.matches(database, name);
        }

        /** Whether this pattern certainly matches everything that {@code other} matches. A ? does not cover a *. */
        private boolean covers(Glob other) {
            return equals(other)
                    || (matches(new TableName(other.database, other.table))
                            && !(toString().contains("?") && other.toString().contains("*")));
        }

        @Override
        public String toString() {
            return database + "." + table;
        }
    }

    private final List<Glob> includes;
    private final List<Glob> excludes;
    private final Merges merges;

    /** No include means everything. */
    public Selection(List<Glob> includes, List<Glob> excludes) {
        this(includes, excludes, Merges.NONE);
    }

    private Selection(List<Glob> includes, List<Glob> excludes, Merges merges) {
        this.merges = merges;
        this.includes = includes.isEmpty() ? List.of(new Glob("*", "*")) : List.copyOf(includes);
        this.excludes = List.copyOf(excludes);
    }

    /** Reads the stored form, which has one pattern a line. */
    public static Selection ofLines(String includes, String excludes) {
        return new Selection(
                includes.lines().map(Glob::ofStored).toList(),
                excludes.lines().map(Glob::ofStored).toList());
    }

    public String includeLines() {
        return includes.stream().map(Glob::toString).collect(joining("\n"));
    }

    public String excludeLines() {
        return excludes.stream().map(Glob::toString).collect(joining("\n"));
    }

    public List<Glob> includes() {
        return includes;
    }

    public List<Glob> excludes() {
        return excludes;
    }

    public Selection without(Collection<TableName> tables) {
        return new Selection(
                includes,
                Stream.concat(excludes.stream(), tables.stream().map(name -> new Glob(name.database(), name.name())))
                        .toList());
    }

    /** This selection without the tables that gh-ost and pt-online-schema-change make for shards. */
    Selection withoutGhostsOf(Merges shards) {
        return new Selection(includes, excludes, shards);
    }

    /** The same patterns for a source that keeps its names in lower case. */
    public Selection inLowerCase() {
        UnaryOperator<List<Glob>> lower =
                globs -> globs.stream().map(Glob::inLowerCase).toList();
        return new Selection(lower.apply(includes), lower.apply(excludes));
    }

    @Override
    public boolean has(TableName name) {
        return !isSystem(name.database())
                && anyMatches(includes, name)
                && !anyMatches(excludes, name)
                && merges.shardOfGhost(name).isEmpty();
    }

    private static boolean anyMatches(List<Glob> globs, TableName name) {
        for (Glob glob : globs) {
            if (glob.matches(name)) {
                return true;
            }
        }
        return false;
    }

    @Override
    public boolean hasDatabase(String database) {
        return !isSystem(database)
                && includes.stream().anyMatch(glob -> glob.matchesDatabase(database))
                && excludes.stream().noneMatch(glob -> glob.table.equals("*") && glob.matchesDatabase(database));
    }

    /** Whether this selection is certainly a subset of {@code other}. */
    public boolean isWithin(Selection other) {
        return covered(includes, other.includes) && covered(other.excludes, excludes);
    }

    private static boolean covered(List<Glob> narrow, List<Glob> wide) {
        return narrow.stream().allMatch(glob -> wide.stream().anyMatch(wider -> wider.covers(glob)));
    }

    public static boolean isSystem(String database) {
        // TiDB spells its schemas in capitals.
        return SYSTEM.contains(database.endsWith("_SCHEMA") ? database.toLowerCase(Locale.ROOT) : database);
    }

    /** Backtracks to the last * only, so no pattern takes more than quadratic time. */
    public static boolean matches(String pattern, String text) {
        int inPattern = 0;
        int inText = 0;
        int star = -1;
        int starText = 0;
        while (inText < text.length()) {
            boolean more = inPattern < pattern.length();
            if (more && pattern.charAt(inPattern) == '*') {
                star = inPattern++;
                starText = inText;
            } else if (more && (pattern.charAt(inPattern) == '?' || pattern.charAt(inPattern) == text.charAt(inText))) {
                inPattern++;
                inText++;
            } else if (star >= 0) {
                inPattern = star + 1;
                inText = ++starText;
            } else {
                return false;
            }
        }
        while (inPattern < pattern.length() && pattern.charAt(inPattern) == '*') {
            inPattern++;
        }
        return inPattern == pattern.length();
    }

    @Override
    public String toString() {
        return Stream.concat(
                        includes.stream().map(glob -> "--include '" + glob + "'"),
                        excludes.stream().map(glob -> "--exclude '" + glob + "'"))
                .collect(joining(" "));
    }
}
