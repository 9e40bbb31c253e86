package io.tidewire.replicator.model.schema;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.core.sql.Classifier;
import io.tidewire.core.sql.Syntax;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The definition of a table or sequence on one server.
 *
 * @param definition what SHOW CREATE prints, one char for each byte, since binary defaults are not UTF-8
 */
public record Table(Entry entry, List<Column> columns, List<Index> indexes, String definition) {
    /** The engine of a table whose definition is a guess. Its changes are decoded by the binlog's own description of the columns. */
    private static final String GUESSED = "guessed";

    public Table asGuess() {
        return new Table(new Entry(name(), entry.kind(), GUESSED, entry.collation()), columns, indexes, "");
    }

    public boolean isGuess() {
        return entry.engine().equals(GUESSED);
    }

    public TableName name() {
        return entry.name();
    }

    public List<String> columnNames() {
        return columns.stream().map(Column::name).toList();
    }

    /** The position of a column, or -1. Column names ignore letter case. */
    public int indexOf(String column) {
        for (int i = 0; i < columns.size(); i++) {
            if (columns.get(i).name().equalsIgnoreCase(column)) {
                return i;
            }
        }
        return -1;
    }

    public Optional<Column> column(String name) {
        int index = indexOf(name);
        return index < 0 ? Optional.empty() : Optional.of(columns.get(index));
    }

    /** The positions of the columns that identify a row: the primary key, else a unique key without NULLs, else none. */
    public List<Integer> key() {
        return indexes.stream()
                .filter(index -> index.unique() && index.columns().stream().allMatch(this::canIdentify))
                .min(Comparator.comparing(index -> !index.name().equals("PRIMARY")))
                .map(index -> index.columns().stream().map(this::indexOf).toList())
                .orElse(List.of());
    }

    private boolean canIdentify(String name) {
        return column(name)
                .filter(column -> !column.nullable() && !column.virtual())
                .isPresent();
    }

    public TableClauses clauses() {
        return TableClauses.of(Classifier.classify(definition, Syntax.DEFAULT));
    }

    /** Whether its {@link #key} is the primary key. */
    public boolean keyIsPrimary() {
        return indexes.stream()
                .anyMatch(index -> index.name().equals("PRIMARY")
                        && index.columns().stream().allMatch(this::canIdentify));
    }

    /** Whether it has a functional or multi-valued index. */
    public boolean indexesExpressions() {
        return indexes.stream().anyMatch(index -> index.columns().contains(""));
    }

    public List<ForeignKey> foreignKeys() {
        return clauses().others().stream()
                .flatMap(clause -> ForeignKey.parse(clause, name().database(), Table::decode).stream())
                .toList();
    }

    /** Turns a piece of {@link #definition} into text. */
    public static String decode(String bytes) {
        return new String(bytes.getBytes(ISO_8859_1), UTF_8);
    }

    /** The reverse of {@link #decode}. */
    public static String encode(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }
}
