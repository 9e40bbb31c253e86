package io.tidewire.replicator.mysql.sink.translate;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.ColumnType;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one ALTER does to the columns of a table. */
final class ColumnChanges {
    /** The old names of the dropped columns, in lower case. */
    final Set<String> dropped = new HashSet<>();

    private final Draft draft;
    private final AlterClauses parts;
    private final Table before;
    /** New names, by the old ones in lower case. */
    private final Map<String, String> renamed = new LinkedHashMap<>();

    private final List<Change> changes = new ArrayList<>();
    private final List<String> order = new ArrayList<>();

    /** A column that is added or redefined. {@code old} is null for an added column. */
    private record Change(@Nullable Column old, ColumnDefinition now) {}

    /** {@code before} is the target table with the source's types. */
    ColumnChanges(Draft draft, AlterClauses parts, Table before) {
        this.draft = draft;
        this.parts = parts;
        this.before = before;
    }

    void drop(String name, boolean conditional) {
        if ((!conditional || before.column(name).isPresent()) && dropped.add(Draft.key(name))) {
            parts.add(AlterClauses.Phase.DROP_COLUMN, "DROP COLUMN " + Draft.quote(name));
        }
    }

    void rename(String old, String name, boolean conditional) {
        if (!conditional || before.column(old).isPresent()) {
            existing(old).ifPresent(column -> renamed.put(Draft.key(column.name()), name));
        }
    }

    private Optional<Column> existing(String name) {
        if (before.column(name).isEmpty()) {
            draft.requireCopy("the target has no column " + name + " to change");
        }
        return before.column(name);
    }

    void define(TableClauses.ColumnClause clause, String tableCollation) {
        Token replaces = clause.replaces();
        String name = draft.name(replaces == null ? clause.name() : replaces);
        boolean there = before.column(name).isPresent()
                || changes.stream().anyMatch(change -> change.now().name.equalsIgnoreCase(name));
        if (clause.conditional() && there == (replaces == null)) {
            return;
        }
        Column old = replaces == null ? null : existing(name).orElse(null);
        ColumnDefinition now = new ColumnDefinition(draft, clause, tableCollation);
        changes.add(new Change(old, now));
        if (old != null && !old.name().equals(now.name)) {
            renamed.put(Draft.key(name), now.name);
        }
    }

    /** What an old column is called afterwards. */
    String newName(String old) {
        return renamed.getOrDefault(Draft.key(old), old);
    }

    /** The names of all columns afterwards. */
    List<String> order() {
        return order;
    }

    List<ColumnDefinition> definitions() {
        return changes.stream().map(Change::now).toList();
    }

    /** Writes the clauses, once all of the statement is read. */
    void write() {
        requireCopyForSpecialColumns();
        updateMapping();
        Set<String> timestamps = arrange();
        String firstTimestamp = order.stream()
                .filter(name -> timestamps.contains(Draft.key(name)))
                .findFirst()
                .orElse("");
        int temporaryNames = 0;
        for (Map.Entry<String, String> rename : renamed.entrySet()) {
            String from = before.column(rename.getKey()).orElseThrow().name();
            if (renamed.values().stream().anyMatch(name -> name.equalsIgnoreCase(rename.getKey()))
                    && !rename.getValue().equalsIgnoreCase(from)) {
                parts.add(
                        AlterClauses.Phase.TEMPORARY_RENAME,
                        "RENAME COLUMN " + Draft.quote(from) + " TO tidewire_" + ++temporaryNames);
                from = "tidewire_" + temporaryNames;
            }
            parts.add(
                    AlterClauses.Phase.RENAME,
                    "RENAME COLUMN " + Draft.quote(from) + " TO " + Draft.quote(rename.getValue()));
        }
        for (Change change : changes) {
            ColumnDefinition now = change.now();
            ColumnDefinition.Written written = now.write(now.name.equalsIgnoreCase(firstTimestamp));
            String position = now.first ? " FIRST" : now.after == null ? "" : " AFTER " + Draft.quote(now.after);
            Column old = change.old();
            parts.add(
                    AlterClauses.Phase.COLUMN,
                    (old == null ? "ADD COLUMN " : "MODIFY COLUMN ") + written.sql() + position,
                    old == null && position.isEmpty() && !now.generated);
            if (old != null) {
                if (draft.target.has(Quirk.MODIFY_CHANGES_ABSENT_VALUES)) {
                    Conversions.checksum(old, now).ifPresent(draft::expect);
                }
                (isZerofill(old) && now.type().family() == Family.TEXT
                                ? Optional.of(Sql.name(old.name()) + " IS NOT NULL")
                                : Conversions.doubtful(old, now, draft::name))
                        .ifPresent(condition -> draft.doubt(
                                condition,
                                "column " + old.name()
                                        + " changes its type, and kinds of server convert values differently"));
            } else if (written.fill().fillsLikeSource()) {
                if (draft.target.has(Quirk.DEFAULT_KEPT_AS_TEXT)
                        && !written.fill().test().isEmpty()) {
                    draft.expectFill(written.fill().test());
                }
            } else {
                draft.doubt(
                        "TRUE",
                        "the new column " + now.name
                                + " is filled from a default that the target lacks or may compute differently");
            }
        }
    }

    /** A copy works out anew how the target holds the columns that it does not define as the source does. */
    private void requireCopyForSpecialColumns() {
        Set<String> touched = new HashSet<>(dropped);
        touched.addAll(renamed.keySet());
        changes.stream().map(Change::old).filter(Objects::nonNull).forEach(old -> touched.add(Draft.key(old.name())));
        for (TableMapping.Difference mark : draft.marks) {
            List<String> involved = switch (mark.kind()) {
                case PLAIN_COLUMN ->
                    Stream.concat(
                                    mark.columns().stream(),
                                    new Tokens(mark.value(), Syntax.DEFAULT)
                                            .toList().stream().map(Token::value))
                            .toList();
                case NOT_UNIQUE, WIDENED_KEY -> mark.columns();
                case OWN_COLUMN ->
                    changes.stream().anyMatch(change -> change.old() != null) ? mark.columns() : List.of();
                default -> List.of();
            };
            involved.stream()
                    .filter(name -> touched.contains(Draft.key(name)))
                    .findFirst()
                    .ifPresent(name -> draft.requireCopy(
                            "the target defines column " + name + ", or what uses it, in another way"));
        }
    }

    /** The source pads a ZEROFILL number when converting it to text. TiDB shows the attribute only in SHOW CREATE TABLE. */
    private boolean isZerofill(Column column) {
        return before.clauses()
                .columns()
                .get(before.indexOf(column.name()))
                .definition()
                .has("ZEROFILL");
    }

    /** Works out the order of columns as the source does, and gives the names of the TIMESTAMP columns. */
    private Set<String> arrange() {
        Set<String> timestamps = new HashSet<>();
        for (Column column : before.columns()) {
            if (!dropped.contains(Draft.key(column.name()))) {
                order.add(newName(column.name()));
                if (column.type().equals("timestamp")) {
                    timestamps.add(Draft.key(newName(column.name())));
                }
            }
        }
        for (Change change : changes) {
            ColumnDefinition now = change.now();
            String after = now.after;
            if (change.old() == null || now.first || after != null) {
                order.removeIf(now.name::equalsIgnoreCase);
                int place = after == null
                        ? order.size()
                        : order.stream().map(Draft::key).toList().indexOf(Draft.key(after)) + 1;
                order.add(now.first ? 0 : place, now.name);
            }
            timestamps.remove(Draft.key(now.name));
            if (now.type().type().equals("timestamp")) {
                timestamps.add(Draft.key(now.name));
            }
        }
        return timestamps;
    }

    /** Updates the table's mapping for the renamed and dropped columns. */
    private void updateMapping() {
        Map<String, TableMapping.Original> old = Map.copyOf(draft.originals);
        draft.originals.clear();
        old.forEach((name, original) -> {
            if (!dropped.contains(name)) {
                draft.originals.put(Draft.key(newName(name)), original);
            }
        });
        draft.marks.removeIf(
                mark -> !mark.columns().isEmpty() && remaining(mark.columns()).isEmpty());
        draft.marks.replaceAll(mark -> new TableMapping.Difference(
                mark.kind(),
                mark.kind().namesColumn() ? newName(mark.name()) : mark.name(),
                remaining(mark.columns()),
                mark.value()));
    }

    /** The new names of {@code columns}, without the columns that are dropped. */
    List<String> remaining(List<String> columns) {
        return columns.stream()
                .filter(name -> !dropped.contains(Draft.key(name)))
                .map(this::newName)
                .toList();
    }

    /** ALTER COLUMN, with the cursor after the column's name. Call it after {@link #write}. */
    void alter(String name, Tokens in, Table targetTable) {
        if (renamed.containsKey(Draft.key(name))
                || changes.stream().anyMatch(change -> change.now().name.equalsIgnoreCase(name))) {
            draft.unsupported("an ALTER that names column " + name + " twice");
        }
        Column column = existing(name).orElse(null);
        if (column == null || draft.needsCopy()) {
            return;
        }
        String head = "ALTER COLUMN " + Draft.quote(name);
        boolean sets = in.accept("SET", "DEFAULT");
        if (sets || in.sees("DROP", "DEFAULT")) {
            String targetType =
                    Table.encode(targetTable.column(name).orElseThrow().declared());
            String clause = new Defaults(
                            draft,
                            name,
                            ColumnType.parse(new Tokens(Table.encode(column.declared()), Syntax.DEFAULT)),
                            column.collation(),
                            targetType)
                    .of(sets ? in : null)
                    .clause();
            if (draft.target.has(Quirk.KEEPS_DROPPED_BIT_DEFAULT)
                    && column.family() == Family.BIT
                    && (clause.isEmpty() || clause.endsWith("NULL"))) {

                draft.unsupported("an ALTER that drops the default of the BIT column " + name);
            }
            parts.add(AlterClauses.Phase.DEFAULT, head + (clause.isEmpty() ? " DROP DEFAULT" : " SET " + clause));
        } else if (draft.target.has(Feature.INVISIBLE_COLUMNS)) {
            parts.add(AlterClauses.Phase.DEFAULT, head + " " + draft.text(in));
        }
    }
}
