package io.tidewire.replicator.ddl;

import static java.util.Objects.requireNonNullElse;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.replicator.schema.Catalog;
import io.tidewire.replicator.schema.Entry;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.schema.TableStop;
import io.tidewire.replicator.server.Sql;
import io.tidewire.replicator.server.StopException;
import io.tidewire.replicator.source.Source;
import io.tidewire.replicator.source.SourceStatement;
import io.tidewire.replicator.target.Target;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;

/** Works out what a DDL means for the task's own part of the target, or refuses it. It writes nothing. */
final class Planner {
    private final Source source;
    private final Target target;
    private final Translator translator;

    Planner(Source source, Target target) {
        this.source = source;
        this.target = target;
        translator = new Translator(source, target);
    }

    /** The steps for a statement. There are none for a view's definition, which {@link Views} makes. */
    List<Step> plan(SourceStatement statement) {
        return switch (statement.kind()) {
            case CREATE_DATABASE, ALTER_DATABASE, DROP_DATABASE -> database(statement);
            case DROP_TABLE, DROP_VIEW, DROP_SEQUENCE -> drop(statement);
            case RENAME_TABLE -> rename(statement);
            case TRUNCATE_TABLE -> {
                checkNames(statement);
                yield List.of(Step.of(
                        source, "TRUNCATE TABLE " + statement.tables().get(0).quoted()));
            }
            case DEFINE_VIEW -> {
                checkNames(statement);
                yield List.of();
            }
            case CREATE_TABLE, ALTER_TABLE, CHANGE_INDEX, DEFINE_SEQUENCE -> {
                checkNames(statement);
                yield List.of(translator.table(statement));
            }
            case CREATE_TEMPORARY ->
                throw new StopException("a session that logs statements hides this table with a temporary one, so its"
                        + " next statements could mean either. Keep binlog_format=ROW in every session.");
            default ->
                throw new StopException("Tidewire does not know what this statement changes. If it writes rows, keep"
                        + " binlog_format=ROW in every session.");
        };
    }

    private List<Step> database(SourceStatement statement) {
        String name = statement.namedDatabase();
        Optional<String> found = target.catalog().database(name).map(Catalog.Database::name);
        // With lower_case_table_names=1 the target cannot keep the letter case at all.
        boolean keepsCase = !target.session().variable("lower_case_table_names").equals("1");
        if (found.isPresent() && keepsCase && !source.normal(found.get()).equals(name)) {
            if (statement.kind() == StatementKind.DROP_DATABASE) {
                return List.of();
            }
            throw new StopException("the target takes the database " + name + " for " + found.get() + ".");
        }
        List<Step> steps = new ArrayList<>();
        if (statement.kind() == StatementKind.DROP_DATABASE
                || statement.classified().tokens().sees("CREATE", "OR")) {
            List<Entry> entries = target.catalog().entries(name);
            List<Entry> ours = target.ownership().in(name).stream()
                    .flatMap(table -> target.catalog().entry(table).stream())
                    .toList();
            if (ours.size() == entries.size()) {
                steps.add(Step.of(source, "DROP DATABASE IF EXISTS " + Sql.name(name)));
            } else {
                ours.forEach(entry -> steps.add(Step.drop(source, entry)));
            }
        }
        if (statement.kind() != StatementKind.DROP_DATABASE) {
            steps.addAll(translator.database(statement));
        }
        return steps;
    }

    /** DROP TABLE IF EXISTS is logged also when the name is a view's, and then drops nothing; and the reverse. */
    private List<Step> drop(SourceStatement statement) {
        return statement.tables().stream()
                .filter(target.ownership()::has)
                .flatMap(name -> target.catalog().entry(name).stream())
                .filter(entry -> switch (statement.kind()) {
                    case DROP_VIEW -> entry.kind() == Entry.Kind.VIEW;
                    case DROP_SEQUENCE -> entry.kind() == Entry.Kind.SEQUENCE;
                    default -> entry.kind() != Entry.Kind.VIEW;
                })
                .map(entry -> Step.drop(source, entry))
                .toList();
    }

    /** A selected name that the task does not own is a view that was left out, or nothing at all under IF EXISTS. */
    private List<Step> rename(SourceStatement statement) {
        List<TableName> names = statement.tables();
        Set<TableName> present = new HashSet<>(target.ownership().all());
        Map<TableName, TableName> origins = new HashMap<>();
        StringJoiner pairs = new StringJoiner(", ", "RENAME TABLE ", "").setEmptyValue("");
        for (int i = 0; i < names.size(); i += 2) {
            TableName from = names.get(i);
            TableName to = names.get(i + 1);
            TableName origin = requireNonNullElse(origins.remove(from), from);
            origins.put(to, origin);
            if (present.remove(from)) {
                present.add(to);
                pairs.add(from.quoted() + " TO " + to.quoted());
            }
        }
        // Only where each table starts and ends matters: a swap may go by way of a name that is not selected.
        origins.forEach((to, from) -> {
            if (source.selection().has(from) != source.selection().has(to)) {
                throw crossing(
                        source.selection().has(to) ? to : from,
                        source.selection().has(to) ? from : to);
            }
        });
        names.stream().filter(source.selection()::has).forEach(this::checkOurs);
        if (pairs.length() == 0) {
            return List.of();
        }
        Step step = Step.of(source, pairs.toString());
        return List.of(new Step(
                step.text(), step.origin(), step.zone(), statement.settings().foreignKeyChecks()));
    }

    private void checkNames(SourceStatement statement) {
        List<TableName> names = statement.tables();
        for (TableName name : names) {
            if (!source.selection().has(name)) {
                throw crossing(
                        names.stream()
                                .filter(source.selection()::has)
                                .findFirst()
                                .orElseThrow(),
                        name);
            }
            checkOurs(name);
        }
        if (!names.equals(statement.tablesAsWritten()) && !target.session().foldsCase()) {
            throw new TableStop(
                    names.get(0), "the source ignores the letter case of its name, and the target does not.");
        }
    }

    private static TableStop crossing(TableName selected, TableName other) {
        return new TableStop(
                selected,
                "it takes from or gives to " + other + ", which is not selected, so the target"
                        + " cannot do the same. Select both.");
    }

    private void checkOurs(TableName name) {
        if (!target.ownership().has(name)) {
            target.catalog().entry(name).ifPresent(entry -> {
                throw new TableStop(
                        name,
                        "the target already has " + entry.name() + ", which this task did not create"
                                + " under that name. Drop or rename it there.");
            });
        }
    }
}
