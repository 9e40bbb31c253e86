package io.tidewire.replicator.mysql.sink.translate;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** What one ALTER does to the indexes and constraints of a table. */
final class KeyChanges {
    private final Draft draft;
    private final AlterClauses parts;
    private final Table before;
    private final Keys keys;
    /** The names of the target's foreign keys and checks, each with whether it is a foreign key. */
    private final Map<String, Boolean> constraints = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    private final Map<String, String> renamed = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final List<KeyDefinition> added = new ArrayList<>();
    private int temporaryNames;

    KeyChanges(Draft draft, AlterClauses parts, Table before) {
        this.draft = draft;
        this.parts = parts;
        this.before = before;
        for (Tokens clause : before.clauses().others()) {
            if (clause.accept("CONSTRAINT")) {
                constraints.put(Table.decode(clause.next().value()), clause.sees("FOREIGN"));
            }
        }
        keys = new Keys(
                draft, constraints.keySet().stream().filter(this::isForeignKey).toList());
        before.indexes().stream()
                .filter(index -> !isOwn(index.name()))
                .forEach(index -> keys.indexes.put(index.name(), index.columns()));
        leftOut().forEach(mark -> keys.indexes.put(mark.name(), mark.columns()));
    }

    private boolean isOwn(String index) {
        return draft.mark(TableMapping.Kind.OWN_INDEX, index).isPresent();
    }

    /** Only a copy can merge a change to a key with a DBA's own keys. */
    private void requireNotOwn(String index) {
        if (isOwn(index) || draft.mark(TableMapping.Kind.WIDENED_KEY, index).isPresent()) {
            draft.requireCopy("its DDL changes the index " + index + ", which the target defines in another way");
        }
    }

    private boolean isForeignKey(String name) {
        return constraints.getOrDefault(name, false);
    }

    private List<TableMapping.Difference> leftOut() {
        return draft.marks.stream()
                .filter(mark -> mark.kind() == TableMapping.Kind.INDEX_LEFT_OUT)
                .toList();
    }

    private boolean isLeftOut(String name) {
        return leftOut().stream().anyMatch(mark -> mark.name().equalsIgnoreCase(name));
    }

    void add(KeyDefinition key) {
        added.add(key);
    }

    void dropIndex(String name, boolean conditional) {
        requireNotOwn(name);
        boolean known = keys.indexes.remove(name) != null;
        if (!isLeftOut(name) && (known || !conditional)) {
            parts.add(
                    AlterClauses.Phase.DROP_INDEX,
                    name.equalsIgnoreCase("PRIMARY") ? "DROP PRIMARY KEY" : "DROP INDEX " + Draft.quote(name));
        }
        draft.marks.removeIf(mark -> mark.kind().namesIndex() && mark.name().equalsIgnoreCase(name));
    }

    /** The target's name for a foreign key. Renaming a table renames its generated key names in InnoDB, but not in TiDB. */
    private Optional<String> foreignKey(String name) {
        int number =
                Draft.key(name).startsWith(Draft.key(draft.table.name()) + "_ibfk_") ? Keys.generatedNumber(name) : 0;
        List<String> alike = constraints.keySet().stream()
                .filter(other -> isForeignKey(other) && number > 0 && Keys.generatedNumber(other) == number)
                .toList();
        return isForeignKey(name)
                ? Optional.of(name)
                : alike.size() == 1 ? Optional.of(alike.get(0)) : Optional.empty();
    }

    void dropForeignKey(String name, boolean conditional) {
        Optional<String> found = foreignKey(name);
        if (draft.removeMark(TableMapping.Kind.FOREIGN_KEY_LEFT_OUT, name)) {
            return;
        }
        if (found.isPresent() || (!conditional && !draft.has(TableMapping.Kind.NO_FOREIGN_KEYS))) {
            parts.add(AlterClauses.Phase.DROP_CONSTRAINT, "DROP FOREIGN KEY " + Draft.quote(found.orElse(name)));
        }
    }

    /** The name may be that of a check, a foreign key or a unique key. */
    void dropConstraint(String name, boolean onlyChecks, boolean conditional) {
        // An operator may have added a check that was left out.
        if (draft.removeMark(TableMapping.Kind.CHECK_LEFT_OUT, name) && !constraints.containsKey(name)) {
            return;
        }
        if (!onlyChecks && foreignKey(name).isPresent()) {
            dropForeignKey(name, conditional);
        } else if (!onlyChecks
                && before.indexes().stream()
                        .anyMatch(index -> index.unique() && index.name().equalsIgnoreCase(name))) {
            dropIndex(name, conditional);
        } else if (constraints.containsKey(name) || (!conditional && draft.target.has(Feature.CHECK_CONSTRAINTS))) {
            parts.add(AlterClauses.Phase.DROP_CONSTRAINT, "DROP CONSTRAINT " + Draft.quote(name));
        } else {
            draft.marks.stream()
                    .filter(mark -> !conditional
                            && mark.kind() == TableMapping.Kind.CHECK_LEFT_OUT
                            && mark.name().isEmpty())
                    .findFirst()
                    .ifPresent(draft.marks::remove);
        }
    }

    void enforce(String name, String how) {
        if (constraints.containsKey(name)) {
            parts.add(AlterClauses.Phase.AFTER_INDEX, "ALTER CHECK " + Draft.quote(name) + " " + how);
        }
    }

    void setVisible(String name, boolean visible) {
        if (!isLeftOut(name)) {
            parts.add(
                    AlterClauses.Phase.AFTER_INDEX,
                    "ALTER INDEX " + Draft.quote(name) + " " + draft.target.indexVisibility(visible));
        }
    }

    void rename(String old, String name, boolean conditional) {
        if (!conditional || keys.indexes.containsKey(old)) {
            requireNotOwn(name);
            renamed.put(old, name);
        }
    }

    /** Writes the clauses, once the columns are written. */
    void write(ColumnChanges columns) {
        before.indexes().stream()
                .filter(index -> keys.indexes.containsKey(index.name()))
                .forEach(index -> shrink(index, columns));
        keys.indexes.replaceAll((name, old) -> columns.remaining(old));
        keys.indexes.values().removeIf(List::isEmpty);
        writeRenames();
        columns.definitions().forEach(column -> added.addAll(0, KeyDefinition.of(column, draft.source)));
        for (KeyDefinition key : added) {
            if (key.isIndex()) {
                requireNotOwn(keys.nameOf(key));
                replaceImplicit(key);
                keys.index(key).ifPresent(sql -> parts.add(AlterClauses.Phase.ADD_INDEX, "ADD " + sql));
            }
        }
        for (KeyDefinition key : added) {
            if (key.kind() == KeyDefinition.Kind.FOREIGN) {
                replaceImplicitByKey(key);
                keys.indexFor(key).ifPresent(sql -> parts.add(AlterClauses.Phase.ADD_INDEX, "ADD " + sql));
            }
            if (!key.isIndex()) {
                keys.constraint(key).ifPresent(sql -> addConstraint(key, sql));
            }
        }
        columns.definitions()
                .forEach(column ->
                        column.checks().forEach(sql -> parts.add(AlterClauses.Phase.AFTER_INDEX, "ADD " + sql)));
    }

    private void addConstraint(KeyDefinition key, String sql) {
        parts.add(AlterClauses.Phase.AFTER_INDEX, "ADD " + sql);
        if (key.kind() == KeyDefinition.Kind.FOREIGN && draft.target.has(Quirk.INDEXES_FOREIGN_KEY_AGAIN)) {
            String name = Table.decode(new Tokens(sql, Syntax.DEFAULT).peek(1).value());
            if (TargetDialect.indexesKeyAgain(before, name, key.columns()) && !keys.indexes.containsKey(name)) {
                parts.add(AlterClauses.Phase.AFTER_INDEX, "DROP INDEX IF EXISTS " + Draft.quote(name));
            }
        }
    }

    /** The source takes a dropped column out of an index of several, which TiDB refuses to do. */
    private void shrink(Index index, ColumnChanges columns) {
        List<String> remaining = columns.remaining(index.columns());
        if (remaining.size() == index.columns().size()) {
            return;
        }
        if (index.columns().stream()
                .anyMatch(name -> columns.dropped.contains(Draft.key(name)) && Draft.has(columns.order(), name))) {
            draft.unsupported("an index on a column that is dropped and added again");
        }
        if (!draft.target.has(Quirk.REFUSES_DROP_OF_INDEXED_COLUMN)
                || index.columns().size() == 1
                || index.name().equals("PRIMARY")
                || remaining.contains("")) {
            return;
        }
        dropIndex(index.name(), false);
        if (!remaining.isEmpty()) {
            String list = IntStream.range(0, index.columns().size())
                    .filter(i ->
                            !columns.dropped.contains(Draft.key(index.columns().get(i))))
                    .mapToObj(i -> Draft.quote(columns.newName(index.columns().get(i)))
                            + (index.prefixes().get(i) > 0
                                    ? "(" + index.prefixes().get(i) + ")"
                                    : ""))
                    .collect(joining(",", "(", ")"));
            added.add(
                    0,
                    KeyDefinition.of(
                            index.unique() ? KeyDefinition.Kind.UNIQUE : KeyDefinition.Kind.KEY,
                            index.name(),
                            remaining,
                            list));
        }
    }

    private void writeRenames() {
        Map<String, List<String>> moved = new HashMap<>();
        renamed.forEach((old, name) -> {
            moved.put(name, requireNonNullElse(keys.indexes.remove(old), List.of("")));
            if (!isLeftOut(old)) {
                String from = Draft.has(renamed.values(), old) ? renameTemporarily(old) : Draft.quote(old);
                parts.add(AlterClauses.Phase.RENAME, "RENAME INDEX " + from + " TO " + Draft.quote(name));
            }
        });
        keys.indexes.putAll(moved);
        draft.marks.replaceAll(mark -> mark.kind().namesIndex()
                ? TableMapping.Difference.of(
                        mark.kind(), renamed.getOrDefault(mark.name(), mark.name()), mark.columns())
                : mark);
    }

    private String renameTemporarily(String index) {
        String temporary = "tidewire_" + ++temporaryNames;
        parts.add(AlterClauses.Phase.TEMPORARY_RENAME, "RENAME INDEX " + Draft.quote(index) + " TO " + temporary);
        return temporary;
    }

    /** The source drops a foreign key's implicit index when a new index can serve the key. The new index may take its name. */
    private void replaceImplicit(KeyDefinition key) {
        if (key.kind() == KeyDefinition.Kind.FULLTEXT
                || (key.conditional() && keys.indexes.containsKey(keys.nameOf(key)))) {
            return;
        }
        for (Map.Entry<String, List<String>> index : Map.copyOf(keys.indexes).entrySet()) {
            String name = index.getKey();
            if (Index.covers(key.columns(), index.getValue())
                    && (draft.removeMark(TableMapping.Kind.IMPLICIT_INDEX, name)
                            || (name.equalsIgnoreCase(key.name()) && servesForeignKey(index.getValue())))) {
                keys.indexes.remove(name);
                parts.add(
                        AlterClauses.Phase.AFTER_INDEX,
                        "DROP INDEX "
                                + (keys.nameOf(key).equalsIgnoreCase(name)
                                        ? renameTemporarily(name)
                                        : Draft.quote(name)));
            }
        }
    }

    /** A new foreign key brings its own implicit index, which replaces the implicit index of an earlier foreign key. */
    private void replaceImplicitByKey(KeyDefinition foreign) {
        for (TableMapping.Difference mark : List.copyOf(draft.marks)) {
            if (mark.kind() != TableMapping.Kind.IMPLICIT_INDEX
                    || !Index.covers(foreign.columns(), mark.columns())
                    || keys.alreadyExists(foreign)) {
                continue;
            }
            draft.marks.remove(mark);
            keys.indexes.remove(mark.name());
            String name = keys.nameOf(Keys.indexOf(foreign));
            if (mark.columns().size() < foreign.columns().size() || keys.serves(foreign)) {
                parts.add(
                        AlterClauses.Phase.AFTER_INDEX,
                        "DROP INDEX "
                                + (name.equalsIgnoreCase(mark.name())
                                        ? renameTemporarily(name)
                                        : Draft.quote(mark.name())));
            } else {
                if (!name.equalsIgnoreCase(mark.name())) {
                    parts.add(
                            AlterClauses.Phase.AFTER_INDEX,
                            "RENAME INDEX " + Draft.quote(mark.name()) + " TO " + Draft.quote(name));
                }
                keys.indexes.put(name, mark.columns());
                draft.marks.add(TableMapping.Difference.of(mark.kind(), name, mark.columns()));
            }
        }
    }

    private boolean servesForeignKey(List<String> columns) {
        return before.foreignKeys().stream().anyMatch(key -> key.columns().equals(columns));
    }
}
