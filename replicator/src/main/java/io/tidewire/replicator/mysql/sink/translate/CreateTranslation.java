package io.tidewire.replicator.mysql.sink.translate;

import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.SqlEditor;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.mapping.TypeMapper;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Translates a CREATE TABLE that lists its columns, for a target of another kind. */
public final class CreateTranslation {
    private final Draft draft;
    private final TableClauses clauses;
    private final TableOptions options;
    private final Keys keys;
    private final String collation;
    private final List<Fitting.WrittenColumn> columns = new ArrayList<>();
    private final List<Fitting.WrittenIndex> indexes = new ArrayList<>();
    private final List<String> constraints = new ArrayList<>();

    private CreateTranslation(Draft draft, String databaseCollation) {
        this.draft = draft;
        clauses = TableClauses.of(draft.statement.classified());
        options = new TableOptions(draft);
        keys = new Keys(draft, List.of());
        List<Tokens> others = clauses.others();
        options.read(others.get(others.size() - 1));
        collation = options.collation(databaseCollation);
        List<KeyDefinition> declared = writeColumns();
        for (Tokens clause : others.subList(0, others.size() - 1)) {
            if (KeyDefinition.startsAt(clause)) {
                declared.add(KeyDefinition.parse(draft, clause));
            } else {
                draft.remark("its PERIOD is left out");
            }
        }
        for (KeyDefinition key : declared) {
            if (key.isIndex()) {
                String name = keys.nameOf(key);
                keys.index(key).ifPresent(sql -> indexes.add(new Fitting.WrittenIndex(name, key, sql)));
            }
        }
        for (int i = 0; i < declared.size(); i++) {
            KeyDefinition key = declared.get(i);
            if (key.kind() == KeyDefinition.Kind.FOREIGN && !sharesIndex(declared, i)) {
                keys.indexFor(key).ifPresent(constraints::add);
            }
            if (!key.isIndex()) {
                keys.constraint(key).ifPresent(constraints::add);
            }
        }
    }

    /** Foreign keys with the same leading columns share one index: that of the longest key, or of the last among equal keys. */
    private static boolean sharesIndex(List<KeyDefinition> declared, int place) {
        List<String> columns = declared.get(place).columns();
        return IntStream.range(0, declared.size()).anyMatch(i -> {
            KeyDefinition other = declared.get(i);
            return other.kind() == KeyDefinition.Kind.FOREIGN
                    && Index.covers(other.columns(), columns)
                    && (i > place || other.columns().size() > columns.size());
        });
    }

    private List<KeyDefinition> writeColumns() {
        List<KeyDefinition> declared = new ArrayList<>();
        boolean timestampSeen = false;
        for (TableClauses.ColumnClause clause : clauses.columns()) {
            ColumnDefinition column = new ColumnDefinition(draft, clause, collation);
            columns.add(new Fitting.WrittenColumn(
                    column, column.write(!timestampSeen).sql()));
            timestampSeen |= column.type().type().equals("timestamp");
            declared.addAll(KeyDefinition.of(column, draft.source));
            constraints.addAll(column.checks());
        }
        return declared;
    }

    /**
     * Translates the output of the source's SHOW CREATE TABLE. The result is tried on the target, and weakened until it is taken.
     *
     * @param learned the differences that earlier copies have shown the need for
     * @throws TableStop if the target refuses a column that is not generated
     */
    public static Translation ofPrinted(
            TargetDialect dialect,
            SourceStatement statement,
            boolean withPartitions,
            List<TableMapping.Difference> learned) {
        for (TableMapping given = TableMapping.NONE.with(learned); ; ) {
            CreateTranslation translation =
                    new CreateTranslation(new Draft(dialect, statement, new SqlEditor(statement), given, true), "");
            Fitting fitting = new Fitting(translation.draft, translation.keys, translation.columns);
            Optional<TableMapping.Difference> needed = fitting.fit(translation.indexes, translation.constraints);
            if (needed.isEmpty()) {
                return translation.finish(withPartitions);
            }
            given = given.with(List.of(needed.get()));
        }
    }

    /** Translates a statement of the binlog. {@code databaseCollation} is the source's default for the table's database. */
    public static Translation of(
            TargetDialect dialect, SourceStatement statement, SqlEditor edits, String databaseCollation) {
        return new CreateTranslation(new Draft(dialect, statement, edits, TableMapping.NONE, false), databaseCollation)
                .finish(true);
    }

    /** Row ids would use up a counter of this size: see {@link Quirk#IDS_CACHED_BY_NODE}. */
    private boolean needsOwnCounter() {
        return draft.target.has(Quirk.IDS_CACHED_BY_NODE)
                && indexes.stream().noneMatch(index -> index.key().kind() == KeyDefinition.Kind.PRIMARY)
                && columns.stream()
                        .map(Fitting.WrittenColumn::definition)
                        .anyMatch(column ->
                                column.numbersRows() && column.type().type().matches("(tiny|small|medium)int"));
    }

    private Translation finish(boolean withPartitions) {
        List<String> names =
                columns.stream().map(column -> column.definition().name).toList();
        draft.marks.removeIf(mark -> mark.kind().namesColumn() && !Draft.has(names, mark.name()));
        if (needsOwnCounter()) {
            options.kept.add("AUTO_ID_CACHE=1");
        }
        List<String> elements = new ArrayList<>();
        columns.forEach(column -> elements.add(column.sql()));
        indexes.forEach(index -> elements.add(index.sql()));
        elements.addAll(constraints);
        TypeMapper types = draft.dialect.typeMapper();
        String targetCollation = types.collation(collation);
        String sql = "CREATE TABLE " + Table.encode(draft.table.quoted()) + " (" + String.join(", ", elements) + ") "
                + types.clauses(targetCollation) + " " + String.join(" ", options.kept) + " "
                + options.partitioning(withPartitions);
        return draft.finish(List.of(sql.strip()), targetCollation.equals(collation) ? "" : collation, names);
    }
}
