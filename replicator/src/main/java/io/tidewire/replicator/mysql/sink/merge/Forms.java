package io.tidewire.replicator.mysql.sink.merge;

import static java.util.stream.Collectors.toSet;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.ColumnRenames;
import io.tidewire.replicator.model.change.SourceSettings;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.SqlEditor;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.mysql.sink.ddl.ScratchTable;
import io.tidewire.replicator.mysql.sink.merge.layout.ColumnIds;
import io.tidewire.replicator.mysql.sink.merge.layout.Form;
import io.tidewire.replicator.mysql.sink.translate.AlterTranslation;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Has the target work out the forms of shards. A definition or a DDL that many shards share is tried only once in a run. */
public final class Forms {
    private static final int MOST_REMEMBERED = 200;

    private final ScratchTable scratch;
    private final Collations collations;
    private final Map<String, Form> created = new HashMap<>();
    private final Map<List<Object>, Optional<Form>> altered = new HashMap<>();

    public Forms(ScratchTable scratch) {
        this.scratch = scratch;
        collations = scratch.translator().dialect().collations();
    }

    /** The form of a table that the source has printed. Its ids are empty. */
    Form of(String definition) {
        trim(created);
        return created.computeIfAbsent(
                Form.bare(definition, scratch.name()), printed -> formOf(scratch.create(printed)));
    }

    private Form formOf(ScratchTable.Result result) {
        return Form.of(result.table(), result.mapping(), collations);
    }

    private static void trim(Map<?, ?> cache) {
        if (cache.size() > MOST_REMEMBERED) {
            cache.clear();
        }
    }

    /**
     * The form after an ALTER TABLE, CREATE INDEX or DROP INDEX, with the ids that its columns had before. Empty if the statement
     * moves rows, or if the target cannot do the same.
     */
    Optional<Form> after(Form before, SourceStatement logged) {
        SourceStatement alter =
                (logged.kind() == StatementKind.CHANGE_INDEX ? AlterTranslation.asAlter(logged) : logged).inUtf8();
        Tokens body = alter.classified().body();
        if (!logged.survivesUtf8()
                || alter.tables().size() > 1
                || alter.words().contains("ignore")
                || body.has("TABLESPACE")
                || Stream.of("DROP", "TRUNCATE").anyMatch(verb -> body.has(verb, "PARTITION"))) {
            return Optional.empty();
        }
        List<String> clauses = clauses(alter, before);
        if (clauses.isEmpty()) {
            return Optional.of(before);
        }
        SourceStatement onScratch =
                alter.withText("ALTER TABLE " + scratch.name().quoted() + " " + String.join(", ", clauses));
        SourceSettings settings = alter.settings();
        Table table = before.table();
        Set<String> added = TableClauses.of(alter.classified()).columns().stream()
                .filter(column -> column.replaces() == null && !column.conditional())
                .map(column -> alter.decode(column.name().value()).toLowerCase(Locale.ROOT))
                .collect(toSet());
        trim(altered);
        return altered.computeIfAbsent(
                        List.of(
                                table,
                                before.mapping(),
                                onScratch.text(),
                                settings.sqlMode(),
                                settings.zone(),
                                settings.utf8mb4Collation(),
                                settings.explicitTimestampDefaults()),
                        any -> scratch.alter(
                                        new ScratchTable.Result(
                                                new Table(
                                                        table.entry(),
                                                        table.columns(),
                                                        table.indexes(),
                                                        Form.bare(table.definition(), scratch.name())),
                                                before.mapping()),
                                        onScratch)
                                .map(this::formOf))
                .map(after -> ColumnIds.carry(before, after, ColumnRenames.of(alter), added));
    }

    /** The clauses that bear on a form. */
    private static List<String> clauses(SourceStatement alter, Form form) {
        Tokens body = alter.classified().body();
        if (body.has("PARTITION") && !body.has("PARTITION", "BY")) {
            return List.of();
        }
        SqlEditor editor = new SqlEditor(alter);
        return body.until("PARTITION").until("REMOVE").until("ORDER").items().stream()
                .filter(clause -> !isLeftOut(clause, alter, form))
                .map(clause -> editor.text(clause.toList()))
                .toList();
    }

    private static boolean isLeftOut(Tokens clause, SourceStatement alter, Form form) {
        if (clause.sees("DROP", "CONSTRAINT")) {
            String name = alter.decode(clause.peek(clause.has("EXISTS") ? 4 : 2).value());
            return form.table().indexes().stream()
                    .noneMatch(index -> index.name().equalsIgnoreCase(name));
        }
        return clause.has("FOREIGN", "KEY")
                || clause.sees("ALTER", "CONSTRAINT")
                || clause.peek().is("ALGORITHM", "LOCK", "FORCE")
                || (clause.peek().is("AUTO_INCREMENT") && clause.toList().size() <= 3)
                || (clause.peek(1).is("CHECK", "CONSTRAINT") && clause.has("CHECK"));
    }
}
