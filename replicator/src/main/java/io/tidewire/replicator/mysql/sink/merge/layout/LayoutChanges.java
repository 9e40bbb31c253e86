package io.tidewire.replicator.mysql.sink.merge.layout;

import static java.util.stream.Collectors.toMap;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The DDL from one layout to another. Each statement has one clause, since TiDB takes only some together. */
public final class LayoutChanges {
    private final Layout from;
    private final Layout to;
    private final String alter;
    private final List<Change> changes = new ArrayList<>();
    /** The table's columns after the changes so far. */
    private final List<Layout.Slot> columns;

    private LayoutChanges(TableName table, Layout from, Layout to) {
        this.from = from;
        this.to = to;
        alter = "ALTER TABLE " + Table.encode(table.quoted()) + " ";
        columns = new ArrayList<>(from.columns());
    }

    public static List<Change> between(TableName table, Layout from, Layout to) {
        return from.columns().isEmpty() && !to.columns().isEmpty()
                ? List.of(new Change(Change.Kind.TABLE, "", to.createSql(table), false))
                : new LayoutChanges(table, from, to).find();
    }

    private List<Change> find() {
        Map<String, Layout.Key> had = from.keys().stream().collect(toMap(Layout.Key::signature, key -> key));
        from.keys().stream()
                .filter(key ->
                        to.keys().stream().noneMatch(kept -> kept.signature().equals(key.signature())))
                .forEach(key ->
                        add(Change.Kind.INDEX, key.name(), "DROP INDEX " + Layout.quoted(key.name()), key.isUnique()));
        // A generated column comes after those that it needs.
        for (int i = columns.size() - 1; i >= 0; i--) {
            Layout.Slot slot = columns.get(i);
            if (to.slot(slot.id()).isEmpty()) {
                add(Change.Kind.COLUMN, slot.name(), "DROP COLUMN " + Layout.quoted(slot.name()), needsValue(slot));
                columns.remove(i);
            }
        }
        renameColumns();
        for (int i = 0; i < to.columns().size(); i++) {
            place(i, to.columns().get(i));
        }
        for (Layout.Key key : to.keys()) {
            Layout.Key old = had.get(key.signature());
            if (old != null && !old.name().equalsIgnoreCase(key.name())) {
                add(
                        Change.Kind.INDEX,
                        old.name(),
                        "RENAME INDEX " + Layout.quoted(old.name()) + " TO " + Layout.quoted(key.name()),
                        false);
            }
        }
        to.keys().stream()
                .filter(key -> !had.containsKey(key.signature()))
                .sorted(Comparator.comparing(key -> !key.isUnique()))
                .forEach(key -> add(Change.Kind.ADD_INDEX, key.name(), "ADD " + to.clause(key), key.isUnique()));
        return changes;
    }

    /** Whether the INSERTs of a shard without the column name it all the same. */
    private static boolean needsValue(Layout.Slot slot) {
        return !slot.spec().column().nullable() && !new Tokens(slot.spec().sql(), Syntax.DEFAULT).has("DEFAULT");
    }

    private void renameColumns() {
        while (true) {
            List<Layout.Slot> due = columns.stream()
                    .filter(slot -> !wanted(slot).name().equals(slot.name()))
                    .toList();
            if (due.isEmpty()) {
                return;
            }
            Optional<Layout.Slot> free = due.stream()
                    .filter(slot -> columns.stream()
                            .noneMatch(other -> !other.id().equals(slot.id())
                                    && other.name()
                                            .equalsIgnoreCase(wanted(slot).name())))
                    .findFirst();
            // Columns that swap names need a third name in between.
            Layout.Slot slot = free.orElse(due.get(0));
            Layout.Slot renamed = free.isPresent() ? wanted(slot) : slot.named("_tidewire_renamed");
            add(
                    Change.Kind.COLUMN,
                    slot.name(),
                    "CHANGE COLUMN " + Layout.quoted(slot.name()) + " " + to.clause(renamed),
                    true);
            columns.set(columns.indexOf(slot), renamed);
        }
    }

    private Layout.Slot wanted(Layout.Slot slot) {
        return to.slot(slot.id()).orElseThrow();
    }

    private void place(int position, Layout.Slot slot) {
        String where = position == 0
                ? " FIRST"
                : " AFTER " + Layout.quoted(to.columns().get(position - 1).name());
        int at = columns.stream().map(Layout.Slot::id).toList().indexOf(slot.id());
        if (at < 0) {
            add(Change.Kind.ADD_COLUMN, slot.name(), "ADD COLUMN " + to.clause(slot) + where, needsValue(slot));
        } else {
            Layout.Slot old = columns.remove(at);
            if (at != position || !old.spec().sql().equals(slot.spec().sql())) {
                add(
                        Change.Kind.COLUMN,
                        slot.name(),
                        "MODIFY COLUMN " + to.clause(slot) + (at == position ? "" : where),
                        needsValue(old) != needsValue(slot)
                                || !old.spec()
                                        .column()
                                        .collation()
                                        .equals(slot.spec().column().collation()));
            }
        }
        columns.add(position, slot);
    }

    private void add(Change.Kind kind, String subject, String clause, boolean outdates) {
        changes.add(new Change(kind, subject, alter + clause, outdates));
    }
}
