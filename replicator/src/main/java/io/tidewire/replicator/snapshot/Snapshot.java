package io.tidewire.replicator.snapshot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.binlog.BinlogReader;
import io.tidewire.replicator.binlog.Transaction;
import io.tidewire.replicator.schema.Catalog;
import io.tidewire.replicator.schema.Entry;
import io.tidewire.replicator.schema.Table;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.server.ResultRow;
import io.tidewire.replicator.server.RetryException;
import io.tidewire.replicator.server.ServerError;
import io.tidewire.replicator.server.Session;
import io.tidewire.replicator.source.Position;
import io.tidewire.replicator.source.Source;
import io.tidewire.replicator.source.SourceSettings;
import io.tidewire.replicator.source.SourceStatement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The source's selected databases, frozen at one binlog position while the source takes writes.
 *
 * <p>Rows come from a consistent read. That does not cover definitions, so each table is guarded by a metadata lock
 * until it is read, and the binlog is searched for any DDL that came between the position and those locks. Tables
 * without transactions are locked against writes, and read first.
 */
final class Snapshot implements AutoCloseable {
    /** Writers queue behind a lock that we wait for, so we give up soon and try again later. */
    static final String SHORT_WAIT = "SET SESSION lock_wait_timeout=3";

    private final Source source;
    private final Predicate<TableName> covered;
    private final Session reader;
    private final Position position;
    private final List<Catalog.Database> databases;
    private final List<Entry> entries;
    private final List<Table> tables = new ArrayList<>();
    private final Map<TableName, SourceStatement> views = new LinkedHashMap<>();
    private @Nullable Session locker;

    /** Covers the tables and views that pass the test, which are selected ones. */
    Snapshot(Source source, Predicate<TableName> covered) {
        this.source = source;
        this.covered = covered;
        reader = source.connect();
        try {
            Catalog catalog = new Catalog(reader);
            reader.doing("starting a snapshot");
            reader.execute(SHORT_WAIT);
            reader.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
            List<Entry> unsafe = lackingTransactions(entries(catalog, databases(catalog)));
            position = start(unsafe);
            databases = databases(catalog);
            entries = entries(catalog, databases);
            if (!unsafe.equals(lackingTransactions(entries))) {
                throw new RetryException("The source's tables changed while the snapshot started.");
            }
            define(catalog);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private List<Catalog.Database> databases(Catalog catalog) {
        return catalog.databases().stream()
                .filter(database -> source.selection().hasDatabase(source.normal(database.name())))
                .toList();
    }

    /** In the order of reading. */
    private List<Entry> entries(Catalog catalog, List<Catalog.Database> in) {
        return in.stream()
                .flatMap(database -> catalog.entries(database.name()).stream())
                .filter(entry -> covered.test(source.normal(entry.name())))
                .sorted(Comparator.comparing(entry -> !entry.lacksTransactions()))
                .toList();
    }

    private static List<Entry> lackingTransactions(List<Entry> entries) {
        return entries.stream().filter(Entry::lacksTransactions).toList();
    }

    private Position start(List<Entry> unsafe) {
        if (!unsafe.isEmpty()) {
            locker = source.connect();
            locker.doing("locking the tables that have no transactions, which takes the LOCK TABLES privilege");
            locker.execute(SHORT_WAIT);
        }
        try (Session freezer = source.needsLockForSnapshot() ? source.connect() : null) {
            if (freezer != null) {
                freezer.doing("pausing commits for the snapshot, which takes the RELOAD privilege");
                freezer.execute(SHORT_WAIT + ", wait_timeout=10"); // so the lock does not outlast a link that hangs
                freezer.execute("FLUSH TABLES WITH READ LOCK");
            }
            if (locker != null) {
                locker.execute(unsafe.stream()
                        .map(entry -> entry.name().quoted() + " READ")
                        .collect(joining(", ", "LOCK TABLES ", "")));
            }
            reader.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT");
            return source.snapshotPosition(reader);
        }
    }

    private void define(Catalog catalog) {
        try {
            // Rolling back to a savepoint frees the locks taken since, so the first to be read is locked last.
            for (int i = entries.size() - 1; i >= 0; i--) {
                if (isGuarded(entries.get(i))) {
                    reader.execute("SAVEPOINT before_" + i);
                    reader.query("SELECT * FROM " + entries.get(i).name().quoted() + " LIMIT 0");
                }
            }
            for (Entry entry : entries) {
                reader.doing("reading the definition of " + entry.name());
                if (entry.kind() == Entry.Kind.VIEW) {
                    views.put(source.normal(entry.name()), view(entry.name()));
                } else {
                    tables.add(ExactDefinition.of(source, reader, catalog.table(entry)));
                }
            }
        } catch (ServerError e) {
            requireNoDdl(); // a table may just have been dropped
            throw e;
        }
        requireNoDdl();
    }

    private static boolean isGuarded(Entry entry) {
        return entry.kind() != Entry.Kind.VIEW && !entry.lacksTransactions();
    }

    /** The text is in the character set of the client that made the view. */
    private SourceStatement view(TableName name) {
        ResultRow shown = reader.row("SHOW CREATE VIEW " + name.quoted());
        SourceSettings settings =
                SourceSettings.ofCopy(Catalog.canonical(shown.text(2)), Catalog.canonical(shown.text(3)));
        return new SourceStatement(source, name.database(), new String(shown.bytes(1), ISO_8859_1), settings);
    }

    private void requireNoDdl() {
        Position end = source.end(reader);
        try (BinlogReader binlog = new BinlogReader(source, position)) {
            for (Position at = position; !at.reaches(end); ) {
                Transaction transaction = binlog.next();
                transaction.rows().close();
                if (transaction.statements().stream()
                        .anyMatch(ddl -> ddl.changesSelection()
                                && (ddl.isOnDatabase() || ddl.tables().stream().anyMatch(covered)))) {
                    throw new RetryException("The source ran a DDL while the snapshot started.");
                }
                at = Transaction.after(at, List.of(transaction));
            }
        }
    }

    /** Lets the source end the snapshot, and so free its locks, unless it is renewed within this time. */
    void lapseAfter(Duration time) {
        Stream.of(reader, locker)
                .filter(Objects::nonNull)
                .forEach(session -> session.execute("SET SESSION wait_timeout=" + time.toSeconds()));
    }

    /** Whether it is still there. */
    boolean renew() {
        try {
            lapseAfter(Duration.ofDays(1));
            return true;
        } catch (RetryException lapsed) {
            return false;
        }
    }

    Position position() {
        return position;
    }

    List<Catalog.Database> databases() {
        return databases;
    }

    /** Tables and sequences, in the order in which they must be read. */
    List<Table> tables() {
        return tables;
    }

    Map<TableName, SourceStatement> views() {
        return views;
    }

    /** Lends the session that sees a table as it was at the position, and then lets the source change the table. */
    void read(Table table, Consumer<Session> work) {
        boolean guarded = isGuarded(table.entry());
        if (guarded && locker != null) {
            locker.close();
            locker = null;
        }
        Session session = guarded ? reader : requireNonNull(locker);
        session.doing("reading " + table.name());
        work.accept(session);
        if (guarded) {
            reader.execute("ROLLBACK TO SAVEPOINT before_" + entries.indexOf(table.entry()));
        }
    }

    @Override
    public void close() {
        if (locker != null) {
            locker.close();
        }
        reader.close();
    }
}
