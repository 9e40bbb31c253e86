package io.tidewire.replicator.mysql.sink.ddl;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.table.TargetTables;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Plans table renames, with extra steps that keep the target from corrupting foreign keys and row ids. */
public record RenamePlanner(TargetTables targets, TaskTables tables, Catalog catalog, Flavor target) {

    /** A selected name that the task does not own is a view that was left out, or a missing table under IF EXISTS. */
    Plan renameTable(SourceStatement statement) {
        List<TableName> names = statement.tables();
        Set<TableName> present = new HashSet<>(tables.owned());
        Map<TableName, TableName> origins = new HashMap<>();
        List<String> pairs = new ArrayList<>();
        List<TableName> sent = target.has(Quirk.RENAME_RESETS_ROW_IDS) ? movingAtOnce(names) : names;
        for (int i = 0; i < names.size(); i += 2) {
            TableName from = names.get(i);
            TableName to = names.get(i + 1);
            origins.put(to, requireNonNullElse(origins.remove(from), from));
            if (present.remove(from)) {
                present.add(to);
                pairs.add(sent.get(i).quoted() + " TO " + sent.get(i + 1).quoted());
            }
        }
        // Only each table's first and last name matter: a swap may use a temporary name that is not selected.
        List<Plan.MappingEntry> mappings = new ArrayList<>();
        for (TableName to : origins.keySet()) {
            TableName from = requireNonNull(origins.get(to));
            if (tables.coverage().has(from) != tables.coverage().has(to)) {
                return Plan.copy(names, from + " is renamed to " + to + ", and only one of those names is selected");
            }
            if (present.contains(to) && tables.coverage().has(to)) {
                mappings.add(new Plan.MappingEntry(to, targets.mapping(from)));
            }
        }
        boolean oneByOne = target.has(Quirk.RENAME_OF_SEVERAL_LEAVES_OLD_NAMES)
                && names.stream().map(TableName::database).distinct().count() > 1;
        List<Step> steps = (oneByOne ? pairs : List.of(String.join(", ", pairs)))
                .stream()
                        .map(some -> new Step(
                                Table.encode("RENAME TABLE " + some),
                                false,
                                Step.UTC,
                                statement.settings().foreignKeyChecks()))
                        .toList();
        return pairs.isEmpty() ? Plan.NOTHING : withoutKeys(Plan.of(steps, mappings), names);
    }

    /** Completes the plan of an ALTER TABLE that may have a RENAME TO. */
    Plan alterTable(SourceStatement alter, Plan plan) {
        List<TableName> names = alter.tables();
        Tokens body = alter.classified().body();
        List<TableName> children = List.copyOf(tables.foreignKeys().childrenOf(names));
        if (!target.has(Feature.FOREIGN_KEYS) && !children.isEmpty() && (body.has("RENAME") || body.has("CHANGE"))) {
            return Plan.copy(
                    Stream.concat(names.stream(), children.stream()).distinct().toList(),
                    "foreign keys that the target does not enforce do not follow a new name");
        }
        if (names.size() < 2 || !body.has("RENAME") || plan.recopy() != null) {
            return plan;
        }
        TableName last = names.get(names.size() - 1);
        // The foreign keys are added again as they were before the statement, so the statement must not change them.
        if (target.has(Quirk.RENAME_BREAKS_FOREIGN_KEYS)
                && !names.get(0).database().equals(last.database())
                && body.items().size() > 1
                && (!tables.foreignKeys().referringTo(names.get(0)).isEmpty() || body.has("REFERENCES"))) {
            return Plan.copy(
                    names,
                    "one ALTER changes it and moves it to another database, where " + target
                            + "'s foreign keys do not follow");
        }
        return withoutKeys(plan, List.of(names.get(0), last));
    }

    /** The same renames, with each temporary name moved to the database where its table ends up. */
    private static List<TableName> movingAtOnce(List<TableName> names) {
        List<TableName> sent = new ArrayList<>(names);
        for (int to = names.size() - 3; to > 0; to -= 2) {
            int later = names.subList(to + 1, names.size()).indexOf(names.get(to));
            int from = to + 1 + later;
            if (later >= 0
                    && later % 2 == 0
                    && !sent.get(from + 1).database().equals(names.get(to).database())) {
                TableName spare = new TableName(sent.get(from + 1).database(), "tidewire_spare_" + to);
                sent.set(to, spare);
                sent.set(from, spare);
            }
        }
        return sent;
    }

    /**
     * Drops the foreign keys that refer to the renamed tables, and adds them after the rename, if the target would break them.
     *
     * @param names old and new names, alternating
     */
    private Plan withoutKeys(Plan rename, List<TableName> names) {
        if (!target.has(Quirk.RENAME_BREAKS_FOREIGN_KEYS)
                || (names.size() == 2
                        && target.has(Feature.FOREIGN_KEYS)
                        && names.get(0).database().equals(names.get(1).database()))) {
            return rename;
        }
        List<Step> drops = new ArrayList<>();
        List<Step> adds = new ArrayList<>();
        for (TableName child : tables.foreignKeys().childrenOf(names)) {
            String alter = "ALTER TABLE " + renamed(child, names).quoted();
            for (ForeignKey key : catalog.foreignKeys(child)) {
                if (names.stream().anyMatch(name -> tables.foreignKeys().refersTo(key, name))) {
                    drops.add(Step.of("ALTER TABLE " + child.quoted() + " DROP FOREIGN KEY " + Sql.name(key.name())));
                    adds.add(Step.of(alter + " ADD "
                            + key.withParent(renamed(key.parent(), names)).clause()));
                    if (target.has(Quirk.INDEXES_FOREIGN_KEY_AGAIN)
                            && TargetDialect.indexesKeyAgain(
                                    targets.get(child).definition(), key.name(), key.columns())) {
                        adds.add(Step.of(alter + " DROP INDEX IF EXISTS " + Sql.name(key.name())));
                    }
                }
            }
        }
        return rename.between(drops, adds);
    }

    private static TableName renamed(TableName table, List<TableName> names) {
        TableName now = table;
        for (int i = 0; i < names.size(); i += 2) {
            now = now.inLowerCase().equals(names.get(i).inLowerCase()) ? names.get(i + 1) : now;
        }
        return now;
    }
}
