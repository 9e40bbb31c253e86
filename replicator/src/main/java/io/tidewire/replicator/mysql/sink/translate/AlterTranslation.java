package io.tidewire.replicator.mysql.sink.translate;

import io.tidewire.core.sql.ObjectName;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.SqlEditor;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import java.util.ArrayList;
import java.util.List;

/** Translates an ALTER TABLE into statements that a target of another kind accepts, and that mean the same. */
public final class AlterTranslation {
    private final Draft draft;
    private final Table targetTable;
    private final TableMapping mapping;
    private final AlterClauses parts = new AlterClauses();
    private final TableOptions options;
    private final ColumnChanges columns;
    private final KeyChanges keys;
    private final List<Runnable> afterColumns = new ArrayList<>();

    /** {@code implicit} lists indexes that the source made for foreign keys, in addition to those in {@code mapping}. */
    public AlterTranslation(
            TargetDialect dialect,
            SourceStatement statement,
            SqlEditor edits,
            Table targetTable,
            TableMapping mapping,
            List<Index> implicit) {
        this.targetTable = targetTable;
        this.mapping = mapping;
        draft = new Draft(dialect, statement, edits, mapping, false);
        implicit.forEach(index -> draft.marks.add(
                TableMapping.Difference.of(TableMapping.Kind.IMPLICIT_INDEX, index.name(), index.columns())));
        options = new TableOptions(draft);
        columns = new ColumnChanges(draft, parts, mapping.over(targetTable));
        keys = new KeyChanges(draft, parts, targetTable);
    }

    /** CREATE INDEX or DROP INDEX, as the ALTER TABLE that does the same. */
    public static SourceStatement asAlter(SourceStatement statement) {
        SqlEditor edits = new SqlEditor(statement);
        Tokens in = statement.classified().tokens();
        boolean drop = in.next().is("DROP");
        boolean replaces = in.accept("OR", "REPLACE");
        in.skipAny("ONLINE", "OFFLINE");
        String kind = in.sees("INDEX") ? "" : in.next().keyword() + " ";
        in.next();
        String name = "INDEX "
                + edits.text(TableClauses.passed(in, cursor -> {
                    cursor.acceptCondition();
                    cursor.next();
                }));
        String method = in.accept("USING") ? " USING " + in.peek().keyword() + " " : " ";
        // In an ALTER, these would be clauses of their own.
        List<Token> definition = TableClauses.passed(statement.classified().body(), rest -> {
            while (!rest.atEnd() && !rest.peek().is("ALGORITHM", "LOCK", "WAIT", "NOWAIT")) {
                rest.skip();
            }
        });
        String add = "ADD " + kind + name + method + edits.text(definition);
        ObjectName table = statement.classified().names().get(0);
        return statement.withText("ALTER TABLE " + statement.text().substring(table.start(), table.end()) + " "
                + (drop
                        ? "DROP " + name
                        : replaces ? "DROP " + name.replaceFirst("INDEX", "INDEX IF EXISTS") + ", " + add : add));
    }

    /** Call it once. */
    public Translation translate() {
        Tokens body = draft.statement.classified().body();
        if (body.has("PARTITION") || body.has("REMOVE", "PARTITIONING")) {
            return partitions(body);
        }
        TableClauses clauses = TableClauses.of(draft.statement.classified());
        clauses.others().stream().filter(clause -> !clause.atEnd()).forEach(this::read);
        if (draft.needsCopy()) {
            return draft.finish(List.of(), "", List.of());
        }
        String collation = options.collation(mapping.over(targetTable).entry().collation());
        clauses.columns().forEach(clause -> columns.define(clause, collation));
        columns.write();
        afterColumns.forEach(Runnable::run);
        keys.write(columns);
        options.kept.forEach(option -> parts.add(AlterClauses.Phase.OPTION, option));

        // Each column states its own collation, so the table's matters only to those who alter it later by hand.
        String targetCollation = targetTable.entry().collation();
        String wanted = draft.dialect.typeMapper().collation(collation);
        if (options.namesCollation()
                && !wanted.equals(targetCollation)
                && (!draft.target.has(Quirk.TABLE_CHARSET_FIXED)
                        || (wanted.startsWith("utf8mb4") && targetCollation.startsWith("utf8")))) {
            parts.add(
                    AlterClauses.Phase.OPTION,
                    "DEFAULT " + draft.dialect.typeMapper().clauses(wanted));
            targetCollation = wanted;
        }
        return draft.finish(
                parts.statements(draft.table), targetCollation.equals(collation) ? "" : collation, columns.order());
    }

    private void read(Tokens in) {
        if (KeyDefinition.startsAt(in)) {
            keys.add(KeyDefinition.parse(draft, in));
        } else if (in.accept("DROP")) {
            drop(in);
        } else if (in.accept("RENAME")) {
            rename(in);
        } else if (in.accept("ALTER")) {
            alter(in);
        } else if (in.peek().is("CONVERT", "ORDER", "PERIOD")) {
            draft.unsupported(
                    "the clause " + in.peek().keyword() + " " + in.peek(1).keyword());
        } else {
            options.read(in); // which drops FORCE, ALGORITHM, LOCK and the like
        }
    }

    private void drop(Tokens in) {
        if (in.accept("PRIMARY", "KEY")) {
            keys.dropIndex("PRIMARY", false);
        } else if (!in.sees("PERIOD", "FOR")) {
            String what = in.peek().is("INDEX", "KEY", "FOREIGN", "CHECK", "CONSTRAINT", "COLUMN")
                    ? in.next().keyword()
                    : "COLUMN";
            in.accept("KEY");
            boolean conditional = in.acceptCondition();
            String name = draft.name(in.next());
            switch (what) {
                case "INDEX", "KEY" -> keys.dropIndex(name, conditional);
                case "FOREIGN" -> keys.dropForeignKey(name, conditional);
                case "CHECK", "CONSTRAINT" -> keys.dropConstraint(name, what.equals("CHECK"), conditional);
                default -> columns.drop(name, conditional);
            }
        }
    }

    private void rename(Tokens in) {
        if (!in.peek().is("COLUMN", "INDEX", "KEY")) {
            List<TableName> names = draft.statement.tables();
            parts.add(
                    AlterClauses.Phase.RENAME_TABLE,
                    "RENAME TO " + Table.encode(names.get(names.size() - 1).quoted()));
            return;
        }
        boolean column = in.next().is("COLUMN");
        boolean conditional = in.acceptCondition();
        String old = draft.name(in.next());
        in.accept("TO");
        if (column) {
            columns.rename(old, draft.name(in.next()), conditional);
        } else {
            keys.rename(old, draft.name(in.next()), conditional);
        }
    }

    private void alter(Tokens in) {
        String what = in.peek().is("INDEX", "KEY", "CHECK", "CONSTRAINT", "COLUMN")
                ? in.next().keyword()
                : "COLUMN";
        boolean conditional = in.acceptCondition();
        String name = draft.name(in.next());
        switch (what) {
            case "INDEX", "KEY" -> keys.setVisible(name, in.peek().is("VISIBLE", "NOT"));
            case "CHECK", "CONSTRAINT" -> keys.enforce(name, draft.text(in));
            default -> {
                if (!conditional || targetTable.column(name).isPresent()) {
                    afterColumns.add(() -> columns.alter(name, in, targetTable));
                }
            }
        }
    }

    /** A partition clause has commas of its own, so it is translated whole and not split into clauses. */
    private Translation partitions(Tokens in) {
        while (in.peek().is("ALGORITHM", "LOCK")) {
            in.seek(",");
        }
        boolean removesRows = in.peek().is("DROP", "TRUNCATE", "EXCHANGE");
        boolean partitionedDifferently = draft.has(TableMapping.Kind.OTHER_PARTITIONS);
        String clause = "";
        boolean ownPartitions = partitionedDifferently && draft.has(TableMapping.Kind.OWN_DESIGN);
        if (ownPartitions && (in.sees("PARTITION", "BY") || in.sees("REMOVE"))) {
            draft.remark("it keeps the partitioning that it has on the target");
        } else if (in.sees("PARTITION", "BY")) {
            options.read(in);
            clause = options.partitioning(true);
            if (clause.isEmpty()) {
                draft.unsupported("its new partitioning");
            }
        } else if (!in.peek(1).is("PARTITION", "PARTITIONING") || in.sees("CONVERT")) {
            draft.unsupported("a change to partitions beside other changes");
        } else if (removesRows
                && (partitionedDifferently
                        || targetTable.clauses().has("BY", "KEY")
                        || targetTable.clauses().has("LINEAR", "KEY")
                        || isPartitionedByText())) {
            draft.requireCopy("the target spreads rows over these partitions otherwise than the source");
        } else if (partitionedDifferently) {
            draft.setFlag(TableMapping.Kind.OTHER_PARTITIONS, !in.sees("REMOVE"));
        } else if (!in.peek().is("ANALYZE", "CHECK", "OPTIMIZE", "REBUILD", "REPAIR")) {
            clause = TableOptions.withoutEngines(draft, in);
        }
        if (!clause.isEmpty()) {
            parts.add(AlterClauses.Phase.OPTION, clause);
        }
        return draft.finish(parts.statements(draft.table), mapping.collation(), targetTable.columnNames());
    }

    /** A collation of the same name sorts some characters differently on MySQL, MariaDB and TiDB. */
    private boolean isPartitionedByText() {

        return targetTable.clauses().others().stream()
                .filter(clause -> clause.seek("COLUMNS") && clause.sees("("))
                .flatMap(clause -> clause.group().toList().stream())
                .flatMap(name -> targetTable.column(Table.decode(name.value())).stream())
                .anyMatch(column ->
                        column.family() == Family.TEXT && !column.collation().endsWith("_bin"));
    }
}
