package io.tidewire.replicator.mysql.source;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.api.SourceDefinitions;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Blockers;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ReadSession;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.support.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/**
 * Reads definitions as they are at one binlog position, one table at a time. Afterwards it searches the binlog for DDL that came
 * meanwhile, and reads again whatever that DDL may have changed, until nothing has.
 */
final class DefinitionReader {
    private static final int MOST_PASSES = 20;

    private final MysqlSource source;
    private final Router router;
    private final ReadSession session;
    private final Predicate<TableName> wanted;
    private final Map<Entry, Table> tables = new HashMap<>();
    private final Map<Entry, SourceStatement> views = new HashMap<>();
    private final Map<Entry, ServerError> errors = new LinkedHashMap<>();

    /** {@code wanted} takes the target's names. */
    DefinitionReader(MysqlSource source, ReadSession session, Predicate<TableName> wanted) {
        this.source = source;
        this.session = session;
        this.wanted = wanted;
        router = source.router();
    }

    SourceDefinitions read(Clock clock) throws InterruptedException {
        Position from = settledEnd(clock);
        for (int pass = 0; pass < MOST_PASSES; pass++) {
            List<Database> databases = databases();
            List<Entry> entries = entries();
            entries.forEach(this::define);
            // MariaDB lists a table under a temporary name for a moment while an ALTER replaces it.
            boolean unchanged = entries.equals(entries()) && databases.equals(databases());
            Position to = settledEnd(clock);
            List<SourceStatement> ddl = new ArrayList<>();
            source.firstBetween(from.withoutGtids(), to, transaction -> {
                transaction.statements().stream().filter(this::matters).forEach(ddl::add);
                return false;
            });
            if (ddl.isEmpty() && unchanged) {
                entries.stream()
                        .map(errors::get)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .ifPresent(error -> {
                            throw error;
                        });
                return collect(to, databases, entries);
            }
            ddl.forEach(this::forget);
            errors.clear();
            from = to;
        }
        throw new RetryException("The source keeps running DDL on the tables whose definitions Tidewire is reading.");
    }

    /** The end of the binlog, once the catalog shows every DDL before it. */
    private Position settledEnd(Clock clock) throws InterruptedException {
        try (BinlogWindow window = new BinlogWindow(source, session, clock)) {
            Position end = window.read(window.open()).end();
            window.awaitCommits();
            return end;
        }
    }

    private List<Database> databases() {
        return session.use(open -> new Catalog(open).selectedDatabases(router));
    }

    private List<Entry> entries() {
        return session.use(open -> {
            open.doing("listing tables");
            return new Catalog(open)
                    .selectedEntries(router).stream()
                            .filter(entry -> wanted.test(router.onTarget(entry.name())))
                            .toList();
        });
    }

    private void define(Entry entry) {
        if (tables.containsKey(entry) || views.containsKey(entry)) {
            return;
        }
        try {
            session.use(open -> {
                open.doing("reading the definition of " + entry.name());
                return entry.kind() == Entry.Kind.VIEW
                        ? views.put(
                                        entry,
                                        new Catalog(open)
                                                .view(entry.name(), source.parser())
                                                .routed(router.selection()))
                                != null
                        : tables.put(
                                        entry,
                                        new Catalog(open)
                                                .whileUnchanged(
                                                        entry,
                                                        table -> ExactDefinition.of(source.server(), open, table)))
                                != null;
            });
        } catch (ServerError e) {
            errors.put(entry, e); // It counts only if no DDL explains it.
        } catch (RetryException e) {
            throw ServerError.isLockWait(e)
                    ? new RetryException(
                            e.getMessage() + " " + session.use(open -> new Blockers(open).describe(entry.name())), e)
                    : e;
        }
    }

    /** A foreign key follows the renames of its parent, so a DDL on the parent can change the child's definition too. */
    private boolean matters(SourceStatement statement) {
        if (statement.isOnDatabase()) {
            return statement.changesSelection();
        }
        return statement.kind().definesData()
                && (statement.tables().stream()
                                .anyMatch(name -> router.selection().has(name) && wanted.test(router.onTarget(name)))
                        || tables.values().stream().anyMatch(table -> refersTo(table, statement)));
    }

    private boolean refersTo(Table table, SourceStatement statement) {
        return table.definition().contains(" REFERENCES ")
                && table.foreignKeys().stream()
                        .anyMatch(key -> statement.tables().contains(router.normal(key.parent())));
    }

    private void forget(SourceStatement ddl) {
        Predicate<Entry> named = entry -> ddl.isOnDatabase()
                ? router.normal(entry.name().database()).equals(ddl.namedDatabase())
                : ddl.tables().contains(router.normal(entry.name()));
        tables.entrySet().removeIf(known -> named.test(known.getKey()) || refersTo(known.getValue(), ddl));
        views.keySet().removeIf(named);
    }

    private SourceDefinitions collect(Position position, List<Database> databases, List<Entry> entries) {
        Map<TableName, SourceStatement> onTarget = new LinkedHashMap<>();
        entries.stream()
                .filter(views::containsKey)
                .forEach(entry -> onTarget.put(router.onTarget(entry.name()), requireNonNull(views.get(entry))));
        return new SourceDefinitions(
                position,
                databases,
                entries.stream()
                        .map(tables::get)
                        .filter(Objects::nonNull)
                        .map(source::filtered)
                        .toList(),
                onTarget);
    }
}
