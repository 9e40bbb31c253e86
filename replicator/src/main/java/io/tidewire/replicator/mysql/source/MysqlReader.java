package io.tidewire.replicator.mysql.source;

import io.tidewire.replicator.model.api.Snapshot;
import io.tidewire.replicator.model.api.SourceDefinitions;
import io.tidewire.replicator.model.api.SourceReader;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.mysql.client.Blockers;
import io.tidewire.replicator.mysql.client.Estimates;
import io.tidewire.replicator.mysql.client.KeyOrder;
import io.tidewire.replicator.mysql.client.ReadSession;
import io.tidewire.replicator.mysql.client.ReadSessions;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceLoad;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.SourceReadException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Reads the definitions and rows of a MySQL or MariaDB source for a copy. */
final class MysqlReader implements SourceReader {
    private static final Duration NO_LIMIT = Duration.ofDays(365);

    /** A table whose lock has run out this often while its rows were being read needs the operator's consent. */
    private static final int MOST_SLOW_READS = 3;

    private static final long ROWS_PER_FIRST_RANGE = 100_000;
    private static final int MOST_FIRST_RANGES = 16;

    private final MysqlSource source;
    private final Options options;
    private final SourceLimits limits;
    private final Clock clock;
    private final ReadSessions sessions;
    private final ReadSession control;
    private final List<ReadSession> readers;
    private final Snapshots snapshots;
    private final TableLocks locks;
    private final SourceLoad load;
    private final Map<TableName, Integer> slowReads = new HashMap<>();

    /** The non-transactional tables that are locked one at a time, since locking them together has failed. */
    private final Set<TableName> lockedAlone = new HashSet<>();

    private Estimates estimates;

    MysqlReader(MysqlSource source, Options options, SourceLimits limits, Clock clock) {
        this.source = source;
        this.options = options;
        this.limits = limits;
        this.clock = clock;
        sessions = new ReadSessions(source.server().url(), clock);
        control = sessions.add();
        readers = Stream.generate(sessions::add).limit(options.readers()).toList();
        snapshots = new Snapshots(source, sessions, control, clock);
        locks = new TableLocks(sessions.add(), control);
        load = new SourceLoad(control, limits);
        estimates = new Estimates(control);
    }

    @Override
    public Position end() {
        return BinlogWindow.binlogEnd(control);
    }

    @Override
    public SourceDefinitions definitions(Predicate<TableName> wanted) throws InterruptedException {
        estimates = new Estimates(control);
        SourceDefinitions found = new DefinitionReader(source, control, wanted).read(clock);
        found.tables().forEach(table -> LockedSnapshot.requireBriefOrAllowed(table.entry(), estimates, limits));
        return found;
    }

    @Override
    public boolean hasRanges(Table table) {
        return KeyOrder.of(table).isPresent();
    }

    @Override
    public List<KeyRange> firstRanges(Table table) {
        Optional<KeyOrder> key = KeyOrder.of(table);
        int parts = (int) Math.min(MOST_FIRST_RANGES, estimatedRows(table) / ROWS_PER_FIRST_RANGE);
        if (key.isEmpty() || parts < 2) {
            return key.isEmpty() ? List.of() : List.of(KeyRange.ALL);
        }
        try {
            return control.read(table.name(), session -> key.get().spread(session, parts));
        } catch (ServerError | RetryException e) {
            return List.of(KeyRange.ALL); // The copy's own read reports what is wrong with the table.
        }
    }

    @Override
    public long estimatedRows(Table table) {
        return estimates.rows(table.name());
    }

    @Override
    public Optional<String> overload() {
        return load.excess();
    }

    @Override
    public String blockersOf(Table table) {
        return control.use(session -> new Blockers(session).describe(table.name()));
    }

    @Override
    public Snapshot snapshot(List<List<Table>> groups, Schemas schemas, int most) throws InterruptedException {
        List<Table> tables = groups.stream().flatMap(List::stream).toList();
        if (tables.get(0).entry().lacksTransactions()) {
            return locked(tables);
        }
        boolean many =
                Estimates.areMany(tables.stream().mapToLong(this::estimatedRows).sum());
        List<ReadSession> some = readers.subList(0, many ? Math.min(most, readers.size()) : 1);
        long largestRow = control.use(Session::maxPacket);
        return new InnodbSnapshot(
                snapshots.start(some, groups, schemas),
                table -> select(table, options.generatedColumns()),
                largestRow,
                options.arrivals());
    }

    private RowSelect select(Table table, boolean generatedColumns) {
        return new RowSelect(
                table,
                options.jsonTypes() && source.server().flavor().has(Feature.JSON_TABLE),
                generatedColumns,
                table.entry().kind() == Entry.Kind.TABLE
                        ? source.router().filters().sqlOf(source.router().normal(table.name()))
                        : "TRUE");
    }

    private Snapshot locked(List<Table> candidates) throws InterruptedException {
        Table first = candidates.get(0);
        boolean allowed = limits.mayLock(first.name());
        List<Table> tables = allowed || lockedAlone.contains(first.name())
                ? List.of(first)
                : candidates.stream()
                        .filter(table -> !limits.mayLock(table.name()) && !lockedAlone.contains(table.name()))
                        .toList();
        Duration limit = allowed ? NO_LIMIT : LockedSnapshot.LONGEST_LOCK;
        Stopwatch sinceLocked = clock.stopwatch();
        AtomicBoolean granted = new AtomicBoolean();
        try (BinlogWindow window = new BinlogWindow(source, control, clock)) {
            return new LockedSnapshot(tables, table -> select(table, true), locks, limit, window, () -> {
                granted.set(true);
                sinceLocked.restart();
            });
        } catch (ServerError e) {
            tables.forEach(table -> lockedAlone.add(table.name()));
            throw new SourceReadException(e, false);
        } catch (RetryException e) {
            tables.forEach(table -> lockedAlone.add(table.name()));
            boolean slow = tables.size() == 1
                    && granted.get()
                    && sinceLocked.hasRun(limit.multipliedBy(3).dividedBy(4));
            if (slow && slowReads.merge(first.name(), 1, Integer::sum) >= MOST_SLOW_READS) {
                throw LockedSnapshot.needsLongLock(first.entry(), "each of " + MOST_SLOW_READS + " tries has taken");
            }
            throw e;
        }
    }

    @Override
    public void close() {
        sessions.close();
    }
}
