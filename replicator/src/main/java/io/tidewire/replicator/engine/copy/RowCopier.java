package io.tidewire.replicator.engine.copy;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.engine.table.TableStates;
import io.tidewire.replicator.model.api.Loader;
import io.tidewire.replicator.model.api.Sink;
import io.tidewire.replicator.model.api.Snapshot;
import io.tidewire.replicator.model.api.SourceReader;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.CopyProgress;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.SourceReadException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies the rows of the tables that lack them, in turns of a few seconds. Each turn takes a snapshot, lets the task catch up to
 * exactly its position, and then reads key ranges from it. So the copied rows and the checkpoint always agree.
 */
final class RowCopier implements SourceReader.Schemas, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RowCopier.class);
    private static final Duration REPORT_EVERY = Duration.ofSeconds(10);

    /** How long the last ranges of a turn may take. It doubles while no range is finished, as one row may take longer. */
    private static final Duration OVERTIME = Duration.ofSeconds(3);

    private static final Duration NO_LIMIT = Duration.ofDays(365);

    /** A snapshot that the task is catching up with. It is of use only if no table has changed its state or schema by then. */
    private record Awaited(
            Snapshot snapshot,
            List<TurnPlanner.Group> groups,
            Map<TableName, List<KeyRange>> firstRanges,
            long generation,
            Stopwatch since,
            Duration patience,
            boolean slow) {}

    private final Copier.Parts parts;
    private final TableStates tables;
    private final SourceReader source;
    private final CopySchedule schedule;
    private final TableCopy.Tools tools;
    private final TurnPlanner planner;
    private final Map<TableName, TableHistory> histories = new HashMap<>();
    private final Stopwatch sinceReport;
    private Duration overtime = OVERTIME;
    private @Nullable Awaited awaited;
    private @Nullable Turn turn;
    private boolean announced;
    private int finished;

    /** The state of a table whose turn has paused, which is stored once the table has caught up with the checkpoint. */
    private volatile @Nullable TableState afterReplay;

    RowCopier(Copier.Parts parts, SourceReader source, CopySchedule schedule) {
        this.parts = parts;
        this.source = source;
        this.schedule = schedule;
        tables = parts.tables();
        Loader loader = parts.sink().loader();
        Throttle throttle = new Throttle(parts.limits().bytesASecond(), parts.clock());
        tools = new TableCopy.Tools(
                loader,
                throttle,
                throttle.share(
                        parts.limits().pace().rangeBytes(), loader.readOptions().readers()),
                parts.metrics().copy(),
                parts.clock(),
                this::record);
        planner = new TurnPlanner(
                tables, source, this::history, loader.readOptions().readers());
        sinceReport = parts.clock().stopwatch();
        announced = tables.incomplete(state -> state.status() == TableState.Status.COPYING)
                .isEmpty();
    }

    private Table tableOf(TableName name) {
        return tables.schema(name).orElseThrow().table();
    }

    private TableHistory history(TableName name) {
        return histories.computeIfAbsent(name, key -> new TableHistory(tools.rangeBytes()));
    }

    @Override
    public Optional<Table> table(TableName name) {
        return tables.schema(parts.source().router().onTarget(name))
                .filter(TableSchema::hasRows)
                .map(TableSchema::table);
    }

    @Override
    public List<ForeignKey> foreignKeys(TableName child) {
        Router router = parts.source().router();
        return tables.foreignKeys().of(router.onTarget(child)).stream()
                .map(key -> key.withParent(router.onSource(key.parent())))
                .toList();
    }

    /** The position that the task has to stop at, for a snapshot. */
    Optional<Position> awaitedPosition() {
        return Optional.ofNullable(awaited).map(waiting -> waiting.snapshot().position());
    }

    /** Whether a turn has paused for the binlog, and waits to go on. */
    boolean isPaused() {
        return turn != null;
    }

    /** Takes the snapshot for the next turn. Returns false if no table is ready for one, or if the source has failed. */
    boolean takeSnapshot() throws InterruptedException {
        List<TurnPlanner.Group> groups = List.of();
        try {
            groups = planner.next();
            if (groups.isEmpty()) {
                return false;
            }
            showProgress();
            Map<TableName, List<KeyRange>> firstRanges = firstRanges(groups);
            Optional<String> overload = source.overload();
            overload.ifPresent(cause -> parts.metrics().waitsFor("The copy reads slowly, as " + cause + "."));
            Snapshot snapshot = source.snapshot(
                    groups.stream().map(TurnPlanner.Group::tables).toList(),
                    this,
                    overload.isPresent() ? 1 : planner.readers());
            Duration patience = schedule.snapshotTaken();
            snapshot.expireAfter(patience);
            awaited = new Awaited(
                    snapshot,
                    groups,
                    firstRanges,
                    tables.generation(),
                    parts.clock().stopwatch(),
                    patience,
                    overload.isPresent());
            return true;
        } catch (RetryException e) {
            groups.stream().findFirst().ifPresent(group -> failed(group.names().get(0), e));
            parts.report(String.valueOf(e.getMessage()), schedule.failed());
            return false;
        }
    }

    /** For the tables whose copy has yet to start. This takes time, so it comes before the snapshot. */
    private Map<TableName, List<KeyRange>> firstRanges(List<TurnPlanner.Group> groups) {
        Map<TableName, List<KeyRange>> all = new HashMap<>();
        for (TableName name :
                groups.stream().flatMap(group -> group.names().stream()).toList()) {
            if (tables.status(name) == TableState.Status.EMPTY) {
                List<KeyRange> ranges = source.firstRanges(tableOf(name));
                tools.loader().expect(tableOf(name), ranges);
                all.put(name, ranges);
            }
        }
        return all;
    }

    private void showProgress() {
        Map<TableName, CopyProgress.Count> counts = new HashMap<>();
        for (TableName name : tables.incomplete(TableState::lacksRows)) {
            long rows = tables.state(name).remaining().rows();
            counts.put(name, new CopyProgress.Count(rows, Math.max(rows, source.estimatedRows(tableOf(name))), false));
        }
        tools.progress().start(counts);
    }

    /** Runs the turn once the checkpoint has reached its snapshot. Returns whether it has. */
    boolean runAt(Position checkpoint) throws InterruptedException {
        Awaited waiting = requireNonNull(awaited);
        Snapshot snapshot = waiting.snapshot();
        if (!checkpoint.reaches(snapshot.position()) && !waiting.since().hasRun(waiting.patience())) {
            return false;
        }
        List<TurnPlanner.Group> shown = waiting.groups().stream()
                .filter(group -> group.tables().stream().allMatch(snapshot::shows))
                .toList();
        // A task that is slow to catch up gets a longer turn, or it would spend nearly all its time on that.
        Duration length = waiting.slow()
                ? SourceLimits.SLOW_TURN
                : Collections.max(List.of(turnLength(), waiting.since().elapsed()));
        if (!checkpoint.reaches(snapshot.position())
                || !snapshot.position().reaches(checkpoint)
                || waiting.generation() != tables.generation()
                || !snapshot.expireAfter(
                        shown.stream().anyMatch(TurnPlanner.Group::inOnePiece) ? NO_LIMIT : length.plus(overtime))) {
            dropSnapshot();
            return true;
        }
        if (!announced) {
            LOG.info(
                    "Going on with the copy of {} tables at {}",
                    tables.incomplete(TableState::lacksRows).size(),
                    checkpoint);
            announced = true;
        }

        turn = begin(snapshot, shown, waiting.firstRanges());
        awaited = null;
        run(checkpoint, length, waiting.slow());
        if (waiting.slow()) {
            schedule.rest(SourceLimits.REST);
        }
        return true;
    }

    /** After the first copy turns are shorter, since all other tables lag by that much. */
    private Duration turnLength() {
        return parts.limits().pace().turn().dividedBy(tables.isInFirstCopy() ? 1 : 3);
    }

    void dropSnapshot() {
        if (awaited != null) {
            awaited.snapshot().close();
            awaited = null;
        }
    }

    /** From here on the binlog's changes are applied to the tables, so each has to get the rows that arrived just before. */
    private Turn begin(Snapshot snapshot, List<TurnPlanner.Group> groups, Map<TableName, List<KeyRange>> firstRanges) {
        Map<TableName, Table> starting = new LinkedHashMap<>();
        groups.stream()
                .flatMap(group -> group.names().stream())
                .filter(name -> tables.status(name) == TableState.Status.EMPTY)
                .forEach(name -> starting.put(name, tableOf(name)));
        if (!starting.isEmpty()) {
            parts.store()
                    .transact(() -> starting.forEach((name, table) -> {
                        history(name).started(table);
                        tables.put(
                                name,
                                TableState.of(
                                        TableState.Status.COPYING,
                                        requireNonNull(firstRanges.get(name)),
                                        0,
                                        tables.isBeside(name)));
                    }));
        }
        List<RowChange> arrivals = starting.values().stream()
                .flatMap(table -> snapshot.arrivals(table).stream())
                .toList();
        boolean written = arrivals.isEmpty()
                || parts.store()
                        .attempt(() -> {
                            Sink.ChangeWriter writer = parts.sink().writer(true);
                            arrivals.forEach(writer::write);
                            return writer.finish();
                        })
                        .isEmpty();
        List<TableCopy> copies = new ArrayList<>();
        // If those rows could not be written from the binlog's images, the next snapshot has them.
        for (TurnPlanner.Group group : written ? groups : List.<TurnPlanner.Group>of()) {
            group.names()
                    .forEach(name -> copies.add(new TableCopy(
                            name, tableOf(name), tables.state(name), group.inOnePiece(), history(name), tools)));
        }
        return new Turn(snapshot, copies, copies.size() == 1 && mayPause(copies.get(0).name), tools, this::report);
    }

    /** Whether the binlog can go on while a table is read, and its changes to that table can be applied afterwards. */
    private boolean mayPause(TableName name) {
        return !tables.isInFirstCopy()
                && !tables.state(name).takesRows()
                && !history(name).keepsRestarting(tables.state(name))
                && tables.foreignKeys().of(name).stream().noneMatch(ForeignKey::cascades)
                && parts.sink().canRollBack(name);
    }

    /** Goes on with the turn that has paused, unless the binlog has made its table pending since. */
    void resume(Position checkpoint) throws InterruptedException {
        if (requireNonNull(turn).copies().stream()
                .allMatch(copy -> tables.state(copy.name).lacksRows())) {
            run(checkpoint, turnLength(), false);
        } else {
            close();
        }
    }

    private void run(Position checkpoint, Duration length, boolean slow) throws InterruptedException {
        Turn running = requireNonNull(turn);
        Stopwatch spent = parts.clock().stopwatch();
        parts.store().allowLongIdle(true);
        try {
            if (running.run(length)) {
                close();
                end(running, checkpoint);
                reviewFailures(running, slow);
            }
        } catch (TableStop e) {
            close();
            throw restartAfter(e, running.position());
        }
        report();
        schedule.spent(spent.elapsed());
        parts.store().allowLongIdle(false);
    }

    /**
     * Has the table's copy start again at the next run, since the operator's fix may not appear in the binlog. That run follows at
     * once if a DDL that came after the snapshot explains the stop.
     */
    private RuntimeException restartAfter(TableStop stop, Position snapshot) {
        Router router = parts.source().router();
        TableName name = router.normal(stop.table());
        if (tables.state(name).lacksRows()) {
            parts.store()
                    .transact(() -> tables.put(
                            name, TableState.of(TableState.Status.COPYING, List.of(), 0, tables.isBeside(name))));
        }
        Predicate<SourceStatement> redefines = statement ->
                statement.kind().definesData() && statement.tables().contains(router.onSource(name));
        return parts.source()
                        .firstBetween(
                                snapshot,
                                source.end(),
                                transaction -> transaction.statements().stream().anyMatch(redefines))
                        .isPresent()
                ? new RetryException(
                        "The source has run a DDL on " + router.onSource(name) + " while it was being read.", stop)
                : stop;
    }

    private void end(Turn ended, Position checkpoint) {
        TableState state = afterReplay;
        afterReplay = null;
        if (state != null) {
            TableCopy copy = ended.copies().get(0);
            new Replay(parts.source(), parts.sink(), parts.store(), copy.table, ended.position())
                    .upTo(checkpoint)
                    .ifPresentOrElse(
                            reason -> parts.requests().add(new Recopy(copy.name, reason)),
                            () -> record(copy.name, state));
        }
        ended.copies().forEach(copy -> tables.invalidate(copy.name));
        parts.requests().restartInterrupted();
    }

    private void reviewFailures(Turn ended, boolean slow) {
        ended.copies().stream()
                .filter(TableCopy::hasProgressed)
                .forEach(copy -> history(copy.name).succeeded());
        if (ended.copies().stream().anyMatch(TableCopy::hasProgressed)) {
            overtime = OVERTIME;
            schedule.progressed();
        } else {
            overtime = Collections.min(List.of(overtime.multipliedBy(2), NO_LIMIT));
        }
        ended.copies().forEach(copy -> copy.failure().ifPresent(failure -> failed(copy.name, failure)));
        Optional<TableCopy> first = ended.copies().stream()
                .filter(copy -> copy.failure().isPresent())
                .findFirst();
        if (first.isPresent()) {
            SourceReadException failure = first.get().failure().orElseThrow();
            parts.report(
                    failure.getMessage() + (failure.isLockConflict() ? " " + source.blockersOf(first.get().table) : ""),
                    schedule.failed());
        } else if (!slow) {
            parts.metrics().waitsFor("");
        }
    }

    /**
     * The source refuses a read after a DDL that the task has yet to reach. If it still does so once the task has caught up, the
     * table's definition is read again, and if that does not help either, the task stops.
     */
    private void failed(TableName name, RetryException failure) {
        history(name).failed();
        if (failure instanceof SourceReadException read && read.refusal().isPresent() && tables.hasSchema(name)) {
            StopException refusal = read.refusal().get();
            int times = history(name).refused(tables.schema(name).orElseThrow());
            if (times > 2 || refusal.stopCode() == StopCode.ACCESS_DENIED) {
                throw refusal;
            }
            if (times == 2) {
                parts.requests().add(new Recopy(name, "the source no longer has it as it was"));
            }
        }
    }

    private synchronized void record(TableName name, TableState state) {
        Turn running = turn;
        if (running != null && running.hasPaused()) {
            afterReplay = state;
            return;
        }
        parts.store().transact(() -> tables.put(name, state));
        if (!state.lacksRows()) {
            tools.progress().finish(name, state.remaining().rows());
            finished++;
            LOG.info(
                    "Copied {} ({} of {}): {} rows",
                    name,
                    finished,
                    finished + tools.progress().tablesLeft(),
                    state.remaining().rows());
        }
    }

    private void report() {
        if (sinceReport.lap(REPORT_EVERY)) {
            tools.progress().sum().ifPresent(sum -> LOG.info("Copying: {}", sum));
        }
    }

    /** Releases the snapshot, if there is one. */
    @Override
    public void close() {
        dropSnapshot();
        if (turn != null) {
            turn.close();
            turn = null;
        }
    }
}
