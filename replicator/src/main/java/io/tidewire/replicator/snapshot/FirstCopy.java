package io.tidewire.replicator.snapshot;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.ddl.DdlRunner;
import io.tidewire.replicator.ddl.Step;
import io.tidewire.replicator.ddl.Translator;
import io.tidewire.replicator.ddl.Views;
import io.tidewire.replicator.schema.Catalog;
import io.tidewire.replicator.schema.Entry;
import io.tidewire.replicator.schema.Table;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.schema.TableStop;
import io.tidewire.replicator.server.ServerError;
import io.tidewire.replicator.server.Session;
import io.tidewire.replicator.server.Sql;
import io.tidewire.replicator.server.StopException;
import io.tidewire.replicator.source.Position;
import io.tidewire.replicator.source.Source;
import io.tidewire.replicator.source.SourceStatement;
import io.tidewire.replicator.state.Ownership;
import io.tidewire.replicator.state.TaskState;
import io.tidewire.replicator.target.Target;
import io.tidewire.replicator.target.TargetLimits;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies definitions and rows from one snapshot. Each object is recorded as the task's before it is made, and the
 * position is stored last; so after a crash the copy starts again, and drops only what it made.
 */
public final class FirstCopy {
    private static final Logger LOG = LoggerFactory.getLogger(FirstCopy.class);
    private static final String MARKER = "tidewire first copy";

    private final Source source;
    private final Target target;
    private final TaskState state;
    private final DdlRunner runner;

    public FirstCopy(Source source, Target target, TaskState state) {
        this.source = source;
        this.target = target;
        this.state = state;
        runner = new DdlRunner(source, target);
    }

    /** Gives the position from which the binlog is to be applied. */
    public Position run() {
        try (Snapshot snapshot = new Snapshot(source, state.serverId())) {
            LOG.info(
                    "First copy of {} tables and {} views at {}",
                    snapshot.tables().size(),
                    snapshot.views().size(),
                    snapshot.position());
            if (snapshot.databases().isEmpty()) {
                LOG.warn("No database of the source matches {} yet", source.selection());
            }
            for (Table table : snapshot.tables()) {
                TargetLimits.check(table, source, target.session());
            }
            clear(snapshot);
            define(snapshot);
            int done = 0;
            for (Table table : snapshot.tables()) {
                String progress = ++done + " of " + snapshot.tables().size();
                snapshot.read(table, session -> {
                    long rows = new TableCopy(
                                    session, target.session(), table, target.table(source.normal(table.name())))
                            .run();
                    LOG.info("Copied {} ({}): {} rows", table.name(), progress, rows);
                });
            }
            defineViews(snapshot.views());
            logPrograms();
            state.transact(() -> state.store(snapshot.position()));
            return snapshot.position();
        } catch (TableStop e) {
            throw new StopException(
                    "The first copy stopped at " + e.getMessage() + " To go on without this table, add "
                            + e.excludeOption() + ".",
                    e);
        }
    }

    /** Drops what stands in the way, once all of that is known to be empty or the task's own. */
    private void clear(Snapshot snapshot) {
        target.session().doing("looking at its tables");
        Ownership ownership = target.ownership();
        Set<TableName> wanted = new TreeSet<>(snapshot.views().keySet());
        snapshot.tables().forEach(table -> wanted.add(source.normal(table.name())));
        if (target.session().foldsCase()) {
            requireDistinct(snapshot.databases().stream().map(Catalog.Database::name));
            requireDistinct(wanted.stream().map(TableName::toString));
        }
        List<Entry> inTheWay = new ArrayList<>();
        ownership.all().forEach(name -> target.catalog().entry(name).ifPresent(inTheWay::add));
        for (TableName name : wanted) {
            Entry entry =
                    ownership.has(name) ? null : target.catalog().entry(name).orElse(null);
            if (entry != null) {
                ownership.otherOwner(name).ifPresent(task -> {
                    throw new TableStop(
                            name,
                            "task " + task + " writes to it on the target. Use that --task, or drop the table there.");
                });
                if (entry.kind() != Entry.Kind.VIEW && target.catalog().hasRows(entry.name())) {
                    throw new TableStop(
                            name,
                            "the target's table is not empty, and this task did not create it."
                                    + " Drop or empty it there.");
                }
                inTheWay.add(entry);
            }
        }
        state.start(source);
        inTheWay.forEach(entry -> runner.run(Step.drop(source, entry), MARKER));
        state.transact(() -> {
            ownership.all().forEach(ownership::remove);
            wanted.forEach(ownership::add);
        });
    }

    private static void requireDistinct(Stream<String> names) {
        Map<String, String> seen = new HashMap<>();
        names.forEach(name -> {
            String twin = seen.put(name.toLowerCase(Locale.ROOT), name);
            if (twin != null) {
                throw new StopException("The target cannot tell " + twin + " from " + name
                        + ", which differ only in letter case. Rename one on the source, or --exclude it.");
            }
        });
    }

    private void define(Snapshot snapshot) {
        Translator translator = new Translator(source, target);
        for (Catalog.Database database : snapshot.databases()) {
            String create = "CREATE DATABASE " + Sql.name(source.normal(database.name())) + " CHARACTER SET "
                    + database.charset() + " COLLATE " + Sql.name(database.collation());
            translator.database(SourceStatement.of(source, create)).forEach(step -> runner.run(step, MARKER));
        }
        // A column's default may name a sequence.
        snapshot.tables().stream()
                .sorted(Comparator.comparing(table -> table.entry().kind() != Entry.Kind.SEQUENCE))
                .forEach(table -> {
                    try {
                        runner.run(
                                translator.table(SourceStatement.ofBytes(
                                        source, table.name().database(), table.definition())),
                                MARKER);
                    } catch (ServerError e) {
                        throw new TableStop(table.name(), "the target refuses its definition. " + e.getMessage());
                    }
                });
    }

    /** Views can rest on one another, so those that fail are tried again for as long as others succeed. */
    private void defineViews(Map<TableName, SourceStatement> definitions) {
        Views views = new Views(source, target);
        Set<TableName> left = new TreeSet<>(definitions.keySet());
        Map<TableName, ServerError> refusals = new TreeMap<>();
        do {
            refusals.clear();
            left.forEach(view -> views.define(requireNonNull(definitions.get(view)), MARKER)
                    .ifPresent(refusal -> refusals.put(view, refusal)));
        } while (left.retainAll(refusals.keySet()));
        refusals.forEach(views::leaveOut);
        state.transact(() -> left.forEach(target.ownership()::remove));
    }

    private void logPrograms() {
        try (Session session = source.connect()) {
            session.doing("listing triggers, events and routines");
            session
                    .query(
                            "SELECT TRIGGER_SCHEMA, 'trigger', TRIGGER_NAME FROM information_schema.TRIGGERS"
                                    + " UNION ALL SELECT EVENT_SCHEMA, 'event', EVENT_NAME FROM information_schema.EVENTS"
                                    + " UNION ALL SELECT ROUTINE_SCHEMA, 'routine', ROUTINE_NAME FROM information_schema.ROUTINES")
                    .stream()
                    .filter(row -> source.selection().hasDatabase(source.normal(row.text(0))))
                    .forEach(row -> LOG.info(
                            "Left out, as triggers, events and routines are not copied: {} {}.{}",
                            row.text(1),
                            row.text(0),
                            row.text(2)));
        }
    }
}
