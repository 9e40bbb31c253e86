package io.tidewire.replicator.mysql.sink;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.api.Audit;
import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.Destination;
import io.tidewire.replicator.model.api.SchemaResolver;
import io.tidewire.replicator.model.api.Sink;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.Phase;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.model.task.TaskMetrics;
import io.tidewire.replicator.model.task.TaskSpec;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.sink.ddl.DdlJobs;
import io.tidewire.replicator.mysql.sink.rows.WriterPool;
import io.tidewire.replicator.mysql.sink.state.ClusterLease;
import io.tidewire.replicator.mysql.sink.state.ComparisonLog;
import io.tidewire.replicator.mysql.sink.state.NamedLock;
import io.tidewire.replicator.mysql.sink.state.SqlStateStore;
import io.tidewire.replicator.mysql.sink.state.StatusRow;
import io.tidewire.replicator.mysql.sink.state.StoredTasks;
import io.tidewire.replicator.mysql.sink.state.TaskLock;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** A MySQL, MariaDB or TiDB server that holds both a task's tables and its state. */
public final class SqlDestination implements Destination {
    private static final Logger LOG = LoggerFactory.getLogger(SqlDestination.class);

    /** A killed session usually lets go of the task sooner, which is not worth a line in the log. */
    private static final Duration QUIET_WAIT = Duration.ofSeconds(2);

    private final TaskSpec spec;
    private final Supplier<SourceServer> sourceServer;
    private final Function<ComparisonLog, Audit> audits;
    private final TaskMetrics metrics;
    private final Clock clock;
    private final Watchdog watchdog;
    private final TargetSessions sessions;

    /** Whether this replicator waits for a statement that its predecessor has left running. */
    private boolean draining;

    /**
     * Starts the watchdog, which connects when it is first needed.
     *
     * @param sourceServer supplies the current source, which the sink asks about time zones, collations and indexes
     */
    public SqlDestination(
            TaskSpec spec,
            Supplier<SourceServer> sourceServer,
            Function<ComparisonLog, Audit> audits,
            TaskMetrics metrics,
            Clock clock) {
        this.spec = spec;
        this.sourceServer = sourceServer;
        this.audits = audits;
        this.metrics = metrics;
        this.clock = clock;
        watchdog = new Watchdog(spec.target(), spec.task(), metrics, clock);
        sessions = new TargetSessions(spec.target(), watchdog);
    }

    @Override
    public Lease acquire(ChangeSource source, Consumer<StoredTask> whileDraining) throws InterruptedException {
        Session session = sessions.open();
        try {
            sessions.endOthers(session);
            Set<TaskLock.Wait> seen = new HashSet<>();
            Stopwatch waited = clock.stopwatch();
            SqlStateStore store = new SqlStateStore(session, spec.task(), lockOn(session), wait -> {
                whileWaiting(session, whileDraining);
                if (waited.hasRun(QUIET_WAIT) && seen.add(wait)) {
                    report(wait);
                }
            });
            draining = false;
            if (metrics.phase() == Phase.STANDBY) {
                metrics.enter(Phase.STARTING);
            }
            watchdog.setWritesStatus(true);
            return new SessionLease(source, session, store);
        } catch (RuntimeException | InterruptedException e) {
            session.close();
            throw e;
        }
    }

    private TaskLock lockOn(Session session) {
        return session.flavor().has(Feature.SEVERAL_NODES)
                ? new ClusterLease(
                        session,
                        spec.task(),
                        sessions::identityOf,
                        sessions::hasOpened,
                        new DdlJobs(session)::isQueued,
                        clock)
                : new NamedLock(session, spec.task());
    }

    private void report(TaskLock.Wait wait) {
        String message = "Waiting for task " + spec.task() + ": " + wait.reason();
        LOG.atLevel(wait.isRoutine() ? Level.INFO : Level.WARN).log("{}", message);
        if (!wait.isRoutine()) {
            metrics.failed(message);
        }
    }

    /** Another session has the task. If its replicator is dead, this one reads the binlog and writes the status meanwhile. */
    private void whileWaiting(Session session, Consumer<StoredTask> whileDraining) {
        boolean unattended = sessions.endOthers(session)
                || !StatusRow.read(session, spec.task()).running();
        if (unattended && !draining) {
            draining = true;
            metrics.enter(Phase.WAITING);
            StoredTasks.find(session, spec.task()).ifPresent(whileDraining);
        }
        watchdog.setWritesStatus(draining);
        if (!draining) {
            metrics.enter(Phase.STANDBY);
        }
    }

    @Override
    public void abandon(String cause) {
        sessions.abandon(cause);
    }

    @Override
    public void close() {
        watchdog.close();
    }

    private final class SessionLease implements Lease {
        private final ChangeSource source;
        private final Session session;
        private final SqlStateStore store;
        private @Nullable SqlSink sink;

        SessionLease(ChangeSource source, Session session, SqlStateStore store) {
            this.source = source;
            this.session = session;
            this.store = store;
        }

        @Override
        public StateStore store() {
            return store;
        }

        @Override
        public boolean foldsCase() {
            return session.flavor().foldsCase();
        }

        @Override
        public Sink sink(TaskTables tables) {
            sink = new SqlSink(
                    source,
                    sourceServer.get(),
                    session,
                    store,
                    tables,
                    new WriterPool(session, store, spec.writers().count(), sessions::openWriter, clock),
                    sessions::openWriter,
                    spec.target());
            return sink;
        }

        /** The target has run the DDL, so its tables show the result. */
        @Override
        public SchemaResolver resolver(TaskTables tables) {
            Sink applied = requireNonNull(sink);
            return (ddl, names) -> {
                Map<TableName, TableSchema> after = new TreeMap<>();
                names.forEach(name -> applied.describe(name).ifPresent(schema -> after.put(name, schema)));
                return after;
            };
        }

        @Override
        public Audit audit() {
            return audits.apply(new ComparisonLog(session, spec.task()));
        }

        @Override
        public void close() {
            if (sink != null) {
                sink.close();
            }
            session.close();
        }
    }
}
