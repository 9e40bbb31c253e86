package io.tidewire.replicator.mysql.sink.ddl;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.rules.Routes;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.table.SideTables;
import io.tidewire.replicator.mysql.sink.table.TargetTables;
import io.tidewire.replicator.mysql.sink.translate.AlterTranslation;
import io.tidewire.replicator.mysql.sink.translate.Expressions;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Works out what a DDL means for the target's tables that the task owns. It writes nothing. */
public record Planner(
        TargetDialect dialect,
        Catalog catalog,
        Translator translator,
        ImplicitIndexes implicitIndexes,
        RenamePlanner renames,
        TargetTables targets,
        TaskTables tables) {
    /** The statements whose result rests on a table that the target already has. For CREATE TABLE, that is the template of a LIKE. */
    private static final Set<StatementKind> READS_BACK = EnumSet.of(
            StatementKind.ALTER_TABLE,
            StatementKind.CHANGE_INDEX,
            StatementKind.RENAME_TABLE,
            StatementKind.CREATE_TABLE);

    /** {@code statement} is the statement of {@code ddl}, in the character set in which the target gets it. */
    Plan plan(Ddl ddl, SourceStatement statement) {
        Plan plan = steps(ddl, statement);
        // The result is read back into the schema history, so a change by hand must not pass for the source's.
        // The steps still run first: if that change was this very DDL, they fail, and the operator can skip it.
        boolean drifted = plan.recopy() == null
                && READS_BACK.contains(statement.kind())
                && statement.tables().stream()
                        .skip(statement.kind() == StatementKind.CREATE_TABLE ? 1 : 0)
                        .anyMatch(targets::hasDrifted);
        return drifted
                ? plan.thenCopy(new Recopy(
                        statement.changedTables(), "its columns on the target were no longer those of the source"))
                : plan;
    }

    private Plan steps(Ddl ddl, SourceStatement statement) {
        return switch (statement.kind()) {
            case CREATE_DATABASE, ALTER_DATABASE, DROP_DATABASE -> database(statement);
            case DROP_TABLE, DROP_VIEW, DROP_SEQUENCE -> Plan.of(drop(statement));
            case RENAME_TABLE ->
                nameClash(statement)
                        .or(() -> dependsOnPending(statement))
                        .map(Plan::copy)
                        .orElseGet(() -> renames.renameTable(statement));
            case TRUNCATE_TABLE, DEFINE_VIEW, CREATE_TABLE, ALTER_TABLE, CHANGE_INDEX, DEFINE_SEQUENCE ->
                nameClash(statement)
                        .or(() -> dependsOnPending(statement))
                        .or(() -> unusableNames(statement).map(reason -> new Recopy(statement.changedTables(), reason)))
                        .or(() -> unusableText(ddl.statement(), statement))
                        .map(Plan::copy)
                        .orElseGet(() -> define(statement, ddl.end()));
            case CREATE_TEMPORARY ->
                throw new StopException(
                        StopCode.UNKNOWN_STATEMENT,
                        "a session that logs statements hides this table with a temporary one, so its next statements could mean either. Keep binlog_format=ROW in every session.");
            default ->
                throw new StopException(
                        StopCode.UNKNOWN_STATEMENT,
                        "Tidewire does not know what this statement changes. If it writes rows, keep binlog_format=ROW in every session.");
        };
    }

    /** A statement that uses a pending table makes all the tables that it changes pending. A view may read any table. */
    Optional<Recopy> dependsOnPending(SourceStatement statement) {
        boolean depends = (statement.kind() == StatementKind.DEFINE_VIEW && tables.hasOutdatedTables())
                || (!statement.classified().tokens().sees("DROP", "TABLE")
                        && statement.tables().stream().anyMatch(tables::isPending));
        return depends
                ? Optional.of(new Recopy(statement.changedTables(), "its DDL depends on a table that is copied again"))
                : Optional.empty();
    }

    /** Why the statement's names do not mean the same on the target as on the source. Empty if they do. */
    private Optional<String> unusableNames(SourceStatement statement) {
        List<TableName> names = statement.tables();
        Optional<TableName> unselected =
                names.stream().filter(name -> !tables.coverage().has(name)).findFirst();
        if (unselected.isPresent()) {
            return Optional.of("its DDL also involves " + unselected.get() + ", which is not selected");
        }
        if (!names.equals(statement.tablesAsWritten()) && !dialect.target().foldsCase() && !dialect.translates()) {
            return Optional.of("the source ignores the letter case of its name, and the target does not");
        }
        // The binlog's text of a view does not show which words are tables, and a new table inherits from its database.
        Routes routes = statement.router().routes();
        boolean unroutable = statement.isLossy()
                || (statement.kind() == StatementKind.DEFINE_VIEW && !routes.isEmpty())
                || (statement.kind() == StatementKind.CREATE_TABLE
                        && !routes.homeOf(names.get(0)).equals(names.get(0).database()));
        return unroutable ? Optional.of("its DDL may mean something else under the target's names") : Optional.empty();
    }

    private Optional<Recopy> unusableText(SourceStatement logged, SourceStatement statement) {
        boolean untranslatable = dialect.translates()
                && ((statement.settings().sqlMode() & dialect.source().untranslatableSqlModes()) != 0
                        || !logged.survivesUtf8());
        return logged.asServersText()
                .map(other -> new Recopy(
                        List.of(statement.tables().get(0), other.tables().get(0)),
                        "the binlog does not show the character set of its DDL"))
                .or(() -> untranslatable
                        ? Optional.of(new Recopy(
                                statement.changedTables(), "the target lacks the sql_mode or character set of its DDL"))
                        : Optional.empty());
    }

    /** Finds a name that the target resolves to another table of the task. Stops if it resolves to a table of someone else. */
    private Optional<Recopy> nameClash(SourceStatement statement) {
        for (TableName name : statement.tables()) {
            Entry entry = tables.owns(name) || !tables.coverage().has(name)
                    ? null
                    : catalog.entry(name).orElse(null);
            if (entry != null) {
                TableName resolved = statement.router().normal(entry.name());
                if (tables.owns(resolved)
                        && (tables.isPending(resolved)
                                || statement.changedTables().contains(resolved))) {
                    return Optional.of(
                            new Recopy(statement.changedTables(), "the target takes " + name + " for " + resolved));
                }
                throw new TableStop(
                        StopCode.NAME_CONFLICT,
                        name,
                        "the target already has " + entry.name()
                                + ", which this task did not create under that name. Drop or rename it there.");
            }
        }
        return Optional.empty();
    }

    private boolean outlives(SourceStatement statement, TableName table) {
        return Ddl.keepsDropped(statement, table, tables.coverage());
    }

    /** A table that has the name of a shard is not that shard. */
    private boolean isDropped(SourceStatement statement, TableName table) {
        return !outlives(statement, table) && !statement.router().isShard(table);
    }

    private Plan define(SourceStatement statement, Position end) {
        TableName name = statement.tables().get(0);
        Tokens head = statement.classified().tokens();
        Optional<Entry> existing = catalog.entry(name);
        head.skipAny("ALTER", "ONLINE", "IGNORE", "CREATE");
        boolean replaces = head.accept("OR", "REPLACE");
        if (statement.kind() == StatementKind.DEFINE_VIEW) {
            // A result without an alias is named after its text. The source's own print of the view has an alias for
            // each.
            if (dialect.translates() && Expressions.changesView(dialect, statement)) {
                return Plan.copy(List.of(name), "its query has to be rewritten for the target");
            }
            return head.has("VIEW", "IF", "NOT", "EXISTS") && existing.isPresent()
                    ? Plan.NOTHING
                    : Plan.of(List.of(Step.borrowing(statement.text())));
        }
        if (statement.kind() == StatementKind.TRUNCATE_TABLE) {
            return Plan.of(List.of(Step.of("TRUNCATE TABLE " + name.quoted())));
        }
        if (statement.kind() == StatementKind.CHANGE_INDEX) {
            return alter(statement, end);
        }
        if (replaces && existing.isPresent() && outlives(statement, name)) {
            throw new TableStop(
                    StopCode.KEPT_ROWS_AT_RISK,
                    name,
                    "the source has replaced it, and drop is ignored for it. Rename it on the target.");
        }
        head.next();
        boolean mayBeAbsent = head.sees("IF", "EXISTS")
                || (statement.kind() == StatementKind.ALTER_TABLE
                        && "1".equals(statement.settings().others().get("sql_if_exists")));
        if (existing.isPresent() ? head.sees("IF", "NOT", "EXISTS") : mayBeAbsent) {
            return Plan.NOTHING;
        }
        if (statement.kind() == StatementKind.ALTER_TABLE) {
            return renames.alterTable(statement, alter(statement, end));
        }
        Plan plan = translator.table(statement, List.of());
        return replaces && dialect.translates()
                ? plan.after(existing.map(Step::drop).stream().toList())
                : plan;
    }

    /** Plans an ALTER TABLE, CREATE INDEX or DROP INDEX, and drops by name the indexes that the source dropped implicitly. */
    private Plan alter(SourceStatement statement, Position end) {
        SourceStatement alter =
                statement.kind() == StatementKind.CHANGE_INDEX ? AlterTranslation.asAlter(statement) : statement;
        ImplicitIndexes.Outcome outcome = implicitIndexes.outcomeOf(alter, end);
        List<Index> dropped = new ArrayList<>(outcome.dropped());
        List<Step> renames = new ArrayList<>();
        // Dropping an index and adding its twin in one ALTER changes nothing, whereas the source lists the new index
        // last.
        for (Index twin : dialect.translates() ? List.<Index>of() : outcome.twins()) {
            Index aside =
                    new Index("tidewire_" + renames.size(), false, twin.columns(), twin.prefixes(), twin.method());
            renames.add(Step.of("ALTER TABLE " + alter.tables().get(0).quoted() + " DROP INDEX " + Sql.name(twin.name())
                    + ", ADD INDEX " + aside.name()
                    + twin.columns().stream().map(Sql::name).collect(Collectors.joining(", ", " (", ")"))));
            dropped.set(dropped.indexOf(twin), aside);
        }
        return translator
                .table(dropped.isEmpty() ? statement : alter, dropped)
                .after(renames)
                .doubting(outcome.doubtful());
    }

    private Plan database(SourceStatement statement) {
        String name = statement.namedDatabase();
        Optional<String> found = catalog.database(name).map(Database::name);
        // With lower_case_table_names=1 the target cannot keep the letter case at all.
        boolean keepsCase = !dialect.target().variable("lower_case_table_names").equals("1");
        if (found.isPresent()
                && keepsCase
                && !statement.router().normal(found.get()).equals(name)) {
            if (statement.kind() == StatementKind.DROP_DATABASE) {
                return Plan.NOTHING;
            }
            throw new StopException(
                    StopCode.NAME_CONFLICT, "the target takes the database " + name + " for " + found.get() + ".");
        }
        List<Step> drops = new ArrayList<>();
        boolean exists = found.isPresent();
        if (statement.kind() == StatementKind.DROP_DATABASE
                || statement.classified().tokens().sees("CREATE", "OR")) {
            List<Entry> ours = tables.ownedIn(name).stream()
                    .filter(table -> isDropped(statement, table))
                    .flatMap(table -> catalog.entry(table).stream())
                    .toList();
            if (Set.copyOf(ours)
                    .equals(catalog.entries(name).stream()
                            .filter(entry -> !SideTables.includes(entry.name()))
                            .collect(Collectors.toSet()))) {
                drops.add(Step.of("DROP DATABASE IF EXISTS " + Sql.name(name)));
                exists = false;
            } else {
                ours.forEach(entry -> drops.add(Step.drop(entry)));
            }
        }
        return statement.kind() == StatementKind.DROP_DATABASE
                ? Plan.of(drops, List.of(new Plan.MappingEntry(TableName.ofDatabase(name), TableMapping.NONE)))
                : translator.database(statement, exists).after(drops);
    }

    /**
     * One step for each table, as TiDB's DROP of several tables is not atomic. DROP TABLE IF EXISTS is also logged when the name
     * belongs to a view, and then drops nothing. The same goes for DROP VIEW IF EXISTS and a table.
     */
    private List<Step> drop(SourceStatement statement) {
        return statement.tables().stream()
                .filter(name -> tables.owns(name) && isDropped(statement, name))
                .flatMap(name -> catalog.entry(name).stream())
                .filter(entry -> switch (statement.kind()) {
                    case DROP_VIEW -> entry.kind() == Entry.Kind.VIEW;
                    case DROP_SEQUENCE -> entry.kind() == Entry.Kind.SEQUENCE;
                    default -> entry.kind() != Entry.Kind.VIEW;
                })
                .map(Step::drop)
                .toList();
    }
}
