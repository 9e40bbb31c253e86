package io.tidewire.replicator.model.rules;

import static java.util.stream.Collectors.toCollection;

import io.tidewire.replicator.model.schema.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * The rows and columns that a task leaves out. A rule also covers the working copies that gh-ost and pt-online-schema-change
 * make of its tables. All names are the source's.
 */
public record Filters(List<Where> wheres, List<DroppedColumn> dropped) {
    public static final Filters NONE = new Filters(List.of(), List.of());

    /** One --where rule. */
    public record Where(Selection.Glob tables, Condition condition) {
        public static Where parse(String text) {
            int colon = text.indexOf(':');
            if (colon <= 0) {
                throw new IllegalArgumentException(
                        "it is a pattern, a colon and a condition, such as shop.orders:total >= 50");
            }
            return new Where(
                    Selection.Glob.parse(text.substring(0, colon).strip()),
                    ConditionParser.parse(text.substring(colon + 1).strip()));
        }

        @Override
        public String toString() {
            return tables + ":" + condition.sql();
        }
    }

    /** One --drop-column rule. The column's name is in lower case. */
    public record DroppedColumn(Selection.Glob tables, String column) {
        public static DroppedColumn parse(String text) {
            String[] parts = text.strip().split("\\.", 3);
            if (parts.length < 3 || parts[2].isEmpty() || parts[2].matches(".*[*?`].*")) {
                throw new IllegalArgumentException(
                        "it is database.table.column without quotes. Only the first two may have * and ?");
            }
            return new DroppedColumn(
                    Selection.Glob.parse(parts[0] + "." + parts[1]), parts[2].toLowerCase(Locale.ROOT));
        }

        @Override
        public String toString() {
            return tables + "." + column;
        }
    }

    public boolean isEmpty() {
        return wheres.isEmpty() && dropped.isEmpty();
    }

    private static boolean covers(Selection.Glob tables, TableName name) {
        return tables.matches(name) || GhostTables.originalsOf(name).stream().anyMatch(tables::matches);
    }

    /** What a table's rows have to meet: the conditions of all its rules. */
    public Optional<Condition> conditionOf(TableName name) {
        return Optional.of(wheres.stream()
                        .filter(rule -> covers(rule.tables(), name))
                        .map(Where::condition)
                        .toList())
                .filter(all -> !all.isEmpty())
                .map(all -> Condition.Junction.of(true, all));
    }

    /**
     * The SQL by which the source tells the rows that pass. The IF keeps its optimizer from putting an index search or a
     * rewrite in the place of the comparisons, since those can treat an odd value in another way.
     */
    public String sqlOf(TableName name) {
        return conditionOf(name)
                .map(condition -> "IF(" + condition.sql() + ", 1, 0)")
                .orElse("TRUE");
    }

    /** In lower case. */
    public Set<String> droppedFrom(TableName name) {
        return dropped.stream()
                .filter(rule -> covers(rule.tables(), name))
                .map(DroppedColumn::column)
                .collect(toCollection(TreeSet::new));
    }

    /** Whether one table under these filters, and another under {@code others}, lose the same rows and columns. */
    public boolean treatsAlike(TableName name, Filters others, TableName other) {
        return sqlOf(name).equals(others.sqlOf(other)) && droppedFrom(name).equals(others.droppedFrom(other));
    }

    Filters inLowerCase() {
        return new Filters(
                wheres.stream()
                        .map(rule -> new Where(rule.tables().inLowerCase(), rule.condition()))
                        .toList(),
                dropped.stream()
                        .map(rule -> new DroppedColumn(rule.tables().inLowerCase(), rule.column()))
                        .toList());
    }
}
