package io.tidewire.replicator.mysql.sink.ddl;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.SqlEditor;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.mapping.TargetLimits;
import io.tidewire.replicator.mysql.sink.mapping.TypeMapper;
import io.tidewire.replicator.mysql.sink.table.TargetTables;
import io.tidewire.replicator.mysql.sink.translate.AlterTranslation;
import io.tidewire.replicator.mysql.sink.translate.CreateTranslation;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import io.tidewire.replicator.mysql.sink.translate.Translation;
import io.tidewire.replicator.stop.StopCode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns a definition of the source into steps that mean the same on the target, or refuses it. */
public record Translator(Session session, TargetDialect dialect, Zones zones, TargetTables targets, TaskTables tables) {
    private static final Logger LOG = LoggerFactory.getLogger(Translator.class);

    /** Plans a CREATE or ALTER DATABASE. {@code exists} says whether the target will have the database when the steps run. */
    public Plan database(SourceStatement statement, boolean exists) {
        Tokens head = statement.classified().tokens();
        boolean creates = head.next().is("CREATE");
        if (creates && exists && head.has("IF", "NOT", "EXISTS")) {
            return Plan.NOTHING;
        }
        // The target may already have the database, for tables of its own. New tables must still inherit the source's
        // defaults.
        String verb = creates && !exists ? "CREATE DATABASE IF NOT EXISTS" : "ALTER DATABASE";
        if (dialect.translates()) {
            return Ddl.databaseCollation(statement)
                    .map(collation -> database(verb, statement.namedDatabase(), collation))
                    .orElse(Plan.NOTHING);
        }
        SqlEditor editor = new SqlEditor(statement);
        CollationEdits collations = new CollationEdits(dialect.collations(), statement, editor);
        collations.renameAll();
        collations.complete(List.of(statement.classified().body()));
        if (creates) {
            collations.completeNewDatabase();
            editor.replace(head.peek(-1), verb);
            editor.removeLast(head, head.accept("OR", "REPLACE") ? 2 : 0);
            editor.replace(head.next(), "");
            editor.removeLast(head, head.acceptCondition() ? 3 : 0);
        }
        return Plan.of(List.of(Step.borrowing(editor.render())));
    }

    private Plan database(String verb, String name, String collation) {
        TypeMapper typeMapper = dialect.typeMapper();
        String mapped = typeMapper.collation(collation);
        if (!mapped.equals(collation)) {
            LOG.info("Translated the database {}: its default {} is held as {}", name, collation, mapped);
        }
        return Plan.of(
                List.of(Step.of(verb + " " + Sql.name(name) + " " + typeMapper.clauses(mapped))),
                List.of(new Plan.MappingEntry(
                        TableName.ofDatabase(name),
                        new TableMapping(mapped.equals(collation) ? "" : collation, Map.of(), List.of()))));
    }

    /** Plans a table or sequence from the source's SHOW CREATE. On another kind of server, the definition is tried out first. */
    public Plan definition(SourceStatement statement, boolean withPartitions, List<TableMapping.Difference> learned) {
        Plan plan = dialect.translates() && statement.kind() == StatementKind.CREATE_TABLE
                ? plan(statement, CreateTranslation.ofPrinted(dialect, statement, withPartitions, learned), Step.UTC)
                : table(statement, List.of());
        if (plan.recopy() != null) {
            throw new TableStop(
                    StopCode.TABLE_UNSUPPORTED,
                    statement.tables().get(0),
                    plan.recopy().reason() + ".");
        }
        return plan;
    }

    /**
     * A statement that defines or changes a table, an index or a sequence.
     *
     * @param implicit the indexes that an ALTER TABLE dropped on the source without naming them
     */
    Plan table(SourceStatement statement, List<Index> implicit) {
        if (dialect.translates() && statement.kind() == StatementKind.CHANGE_INDEX) {
            return table(AlterTranslation.asAlter(statement), implicit);
        }
        if (!dialect.translates()
                && statement.kind() != StatementKind.CREATE_TABLE
                && !targets.mapping(statement.tables().get(0))
                        .without(mark -> mark.kind() == TableMapping.Kind.OWN_DESIGN)
                        .equals(TableMapping.NONE)) {
            return Plan.copy(
                    statement.changedTables(),
                    "only a copy can merge its DDL with the design that it has on the target");
        }
        SqlEditor editor = new SqlEditor(statement);
        Zones.Zone zone = zones.of(statement.settings());
        if (statement.kind() == StatementKind.DEFINE_SEQUENCE) {
            TargetLimits.checkSequence(statement.tables().get(0), dialect.target());
            Tokens head = statement.classified().tokens();
            editor.removeLast(head, dialect.translates() && head.seek("OR", "REPLACE") ? 2 : 0);
            return Plan.of(List.of(Step.borrowing(editor.render())));
        }
        if (statement.kind() == StatementKind.CHANGE_INDEX) {
            dropLimits(statement.classified().body(), editor);
            return Plan.of(List.of(Step.borrowing(editor.render())));
        }
        TableClauses clauses = TableClauses.of(statement.classified());
        Optional<String> otherKeys = mayMakeOtherKeys(statement, clauses);
        if (otherKeys.isPresent()) {
            return Plan.copy(statement.changedTables(), otherKeys.get());
        }
        if (!zone.exact()) {
            new TimestampLiterals(targets, zones, statement, zone).shift(clauses, editor);
        }
        if (dialect.translates()) {
            return intoOtherKind(statement, clauses, zone, editor, implicit);
        }
        if (!implicit.isEmpty()) {
            String drops = implicit.stream()
                    .map(index -> ", DROP INDEX " + Sql.name(index.name()))
                    .collect(joining());
            if (!US_ASCII.newEncoder().canEncode(drops) || clauses.has("PARTITION")) {
                return Plan.copy(
                        statement.tables(), "its DDL has replaced an index that the source made for a foreign key");
            }
            editor.appendAtEnd(drops);
        }
        return intoSameKind(statement, clauses, zone, editor);
    }

    /** A server can accept a foreign key and ignore it. That matters because cascading keys are read back from the target. */
    private Optional<String> mayMakeOtherKeys(SourceStatement statement, TableClauses clauses) {
        if (statement.kind() == StatementKind.CREATE_TABLE
                && !dialect.source().variable("default_storage_engine").equalsIgnoreCase("InnoDB")
                && !clauses.has("ENGINE")
                && clauses.all().stream().anyMatch(clause -> clause.has("REFERENCES"))) {
            return Optional.of("the source's default engine may ignore its foreign keys");
        }
        boolean differ = !dialect.translates()
                && dialect.source().has(Feature.COLUMN_REFERENCES)
                        != dialect.target().has(Feature.COLUMN_REFERENCES)
                && clauses.columns().stream()
                        .anyMatch(column -> column.definition().has("REFERENCES"));
        return differ
                ? Optional.of("only MySQL 9 honours a REFERENCES clause in a column definition")
                : Optional.empty();
    }

    private Plan intoSameKind(SourceStatement statement, TableClauses clauses, Zones.Zone zone, SqlEditor editor) {
        CollationEdits collations = new CollationEdits(dialect.collations(), statement, editor);
        collations.renameAll();
        collations.complete(clauses.others());
        clauses.columns().forEach(column -> collations.complete(List.of(column.definition())));
        if (statement.kind() == StatementKind.ALTER_TABLE) {
            Optional<Plan> copy = rowEffects(statement, clauses, zone, List.of());
            if (copy.isPresent()) {
                return copy.get();
            }
            dropLimits(statement.classified().body(), editor);
        } else {
            Tokens options = statement.classified().body();
            editor.removeLast(options, options.seek("START", "TRANSACTION") ? 2 : 0);
        }
        // The target lacks a parent that is not selected, and cannot use one that is still to be copied.
        boolean checks = statement.settings().foreignKeyChecks()
                && clauses.all().stream()
                        .flatMap(clause ->
                                ForeignKey.parse(
                                        clause, statement.tables().get(0).database(), statement::decode)
                                        .stream())
                        .allMatch(key ->
                                tables.status(statement.router().normal(key.parent())) == TableState.Status.STREAMING);
        return Plan.of(List.of(new Step(editor.render(), true, zone.name(), checks)), inheritedMapping(statement));
    }

    /** A table that is renamed, or created LIKE another, has the design of the first. */
    private List<Plan.MappingEntry> inheritedMapping(SourceStatement statement) {
        List<TableName> names = statement.tables();
        if (names.size() < 2 || statement.classified().body().has("EXCHANGE", "PARTITION")) {
            return List.of();
        }
        int from = statement.kind() == StatementKind.CREATE_TABLE ? 1 : 0;
        return List.of(new Plan.MappingEntry(names.get(1 - from), targets.mapping(names.get(from))));
    }

    /** A plan that copies the table instead, if the ALTER TABLE could leave different rows on the target. */
    private Optional<Plan> rowEffects(
            SourceStatement statement, TableClauses clauses, Zones.Zone zone, List<Translation.Doubt> doubts) {
        return new RowEffects(session, dialect.translates(), statement, clauses, zone)
                .find(targets.get(statement.tables().get(0)).original(), doubts)
                .map(reason -> Plan.copy(statement.tables(), reason));
    }

    private Plan intoOtherKind(
            SourceStatement statement, TableClauses clauses, Zones.Zone zone, SqlEditor editor, List<Index> implicit) {
        List<TableName> names = statement.tables();
        TableName table = names.get(0);
        if (statement.kind() == StatementKind.ALTER_TABLE) {
            Translation translation = new AlterTranslation(
                            dialect,
                            statement,
                            editor,
                            targets.get(table).definition(),
                            targets.mapping(table),
                            implicit)
                    .translate();
            return rowEffects(statement, clauses, zone, translation.doubts())
                    .orElseGet(() -> plan(statement, translation, zone.name()));
        }
        if (names.size() > 1) {
            String like =
                    "CREATE TABLE " + table.quoted() + " LIKE " + names.get(1).quoted();
            return Plan.of(
                    List.of(Step.borrowing(Table.encode(like))),
                    List.of(new Plan.MappingEntry(table, targets.mapping(names.get(1)))));
        }
        String sourceCollation =
                targets.mapping(TableName.ofDatabase(table.database())).collation();
        String inherited = !sourceCollation.isEmpty()
                ? sourceCollation
                : new Catalog(session)
                        .database(table.database())
                        .orElseThrow(
                                () -> new TableStop(StopCode.TABLE_MISSING, table, "the target lacks its database."))
                        .collation();
        return plan(statement, CreateTranslation.of(dialect, statement, editor, inherited), zone.name());
    }

    private Plan plan(SourceStatement statement, Translation translation, String zone) {
        if (translation.recopy().isPresent()) {
            return Plan.copy(statement.changedTables(), translation.recopy().get());
        }
        List<TableName> names = statement.tables();
        boolean exchanges = statement.classified().body().has("EXCHANGE", "PARTITION");
        TableName table = names.get(exchanges ? 0 : names.size() - 1);
        translation.remarks().forEach(remark -> LOG.info("Translated {}: {}", table, remark));
        return new Plan(
                translation.statements().stream()
                        .map(sql -> new Step(sql, true, zone, false))
                        .toList(),
                List.of(new Plan.MappingEntry(table, translation.mapping())),
                exchanges ? List.of() : translation.columns(),
                Stream.concat(
                                translation.fills().stream(),
                                translation.checksums().stream().map(sum -> unchanged(names.get(0), sum, zone)))
                        .toList(),
                List.of(),
                null);
    }

    private String unchanged(TableName table, Translation.Checksum checksum, String zone) {
        return checksum.after() + " = "
                + Sql.text(DdlRunner.first(session, checksum.before(), table, zone)
                        .orElseThrow()
                        .text(0));
    }

    /** Removes WAIT and NOWAIT, and relaxes ALGORITHM and LOCK. They can make the DDL fail, but do not affect its result. */
    private static void dropLimits(Tokens body, SqlEditor editor) {
        if (body.sees("(")) {
            body.skip();
        }
        if (body.accept("WAIT")) {
            body.next();
            editor.removeLast(body, 2);
        } else if (body.accept("NOWAIT")) {
            editor.removeLast(body, 1);
        }
        while (!body.atEnd()) {
            if (body.accept("ALGORITHM") || body.accept("LOCK")) {
                body.accept("=");
                if (body.peek().is("INSTANT", "INPLACE", "NOCOPY", "NONE", "SHARED")) {
                    editor.replace(body.peek(), "DEFAULT");
                }
            } else {
                body.skip();
            }
        }
    }
}
