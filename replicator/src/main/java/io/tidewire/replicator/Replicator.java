package io.tidewire.replicator;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.engine.TaskRunner;
import io.tidewire.replicator.kafka.target.KafkaTarget;
import io.tidewire.replicator.migration.audit.Auditor;
import io.tidewire.replicator.migration.check.Check;
import io.tidewire.replicator.migration.check.CheckReport;
import io.tidewire.replicator.migration.findings.FindingsWatch;
import io.tidewire.replicator.model.api.Audit;
import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.task.TaskMetrics;
import io.tidewire.replicator.model.task.TaskSpec;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.sink.SqlDestination;
import io.tidewire.replicator.mysql.sink.state.ComparisonLog;
import io.tidewire.replicator.mysql.sink.state.Seal;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.mysql.source.ReplicaState;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one task from MySQL or MariaDB into a SQL server or Kafka. It puts the engine, the source and the sink together. */
public final class Replicator {
    private static final Logger LOG = LoggerFactory.getLogger(Replicator.class);

    private final TaskSpec settings;
    private final Optional<KafkaTarget> kafka;
    private final Clock clock = Clock.SYSTEM;
    private final TaskMetrics metrics = new TaskMetrics(clock);
    private volatile @Nullable TaskRunner runner;
    private volatile @Nullable MysqlSource source;
    private boolean answered;

    /** The source's replication state at start-up, before any snapshot of this run. */
    private @Nullable ReplicaState replica;

    private boolean replicaRecorded;

    public Replicator(TaskSpec settings) {
        this(settings, Optional.empty());
    }

    /** With {@code kafka}, the settings' target only names the brokers. */
    public Replicator(TaskSpec settings, Optional<KafkaTarget> kafka) {
        this.settings = settings;
        this.kafka = kafka;
    }

    public boolean writesToKafka() {
        return kafka.isPresent();
    }

    public TaskSpec settings() {
        return settings;
    }

    public TaskMetrics metrics() {
        return metrics;
    }

    /**
     * Runs until the task has caught up, if {@link TaskSpec#untilCaughtUp} is set, or else until the thread is interrupted.
     *
     * @throws StopException if a person has to act, or if a server does not answer at the start
     */
    public Position run() throws InterruptedException {
        return kafka.isPresent() ? runIntoKafka(kafka.get()) : runIntoDatabase();
    }

    private Position runIntoKafka(KafkaTarget target) throws InterruptedException {
        KafkaWiring wiring = new KafkaWiring(settings, target, metrics, clock);
        TaskRunner started = new TaskRunner(settings, wiring::checkedSource, wiring.destination(), metrics, clock);
        runner = started;
        return started.run();
    }

    private Position runIntoDatabase() throws InterruptedException {
        TaskRunner started = new TaskRunner(
                settings,
                this::checkedSource,
                new SqlDestination(settings, () -> requireNonNull(source).server(), this::audit, metrics, clock),
                metrics,
                clock);
        runner = started;
        try (FindingsWatch findings = new FindingsWatch(
                settings, metrics, () -> requireNonNull(source).parser(), clock)) {
            Position reached = started.run();
            findings.finish();
            return reached;
        }
    }

    /** See {@link TaskRunner#stop}. */
    public void stop(Thread running) throws InterruptedException {
        TaskRunner started = runner;
        if (started == null) {
            running.interrupt();
        } else {
            started.stop(running);
        }
    }

    private ChangeSource checkedSource() {
        try (Session from = SourceServer.connect(settings.source());
                Session to = new Session("target", settings.target())) {
            answered = true;
            Seal.requireNone(to, settings.task());
            to.prepareForWriting();
            MysqlSource checked =
                    new MysqlSource(settings.source(), from, settings.selection(), settings.rules(), clock);
            CheckReport findings = Check.beforeRun(
                    checked, from, to, settings.task(), settings.start().isEmpty(), settings.limits());
            findings.requireNoProblem();
            findings.warnings().forEach(warning -> LOG.warn("{}", warning));
            LOG.info(
                    "Task {}: {} {} at {} into {} {} at {}",
                    settings.task(),
                    from.flavor(),
                    from.variable("version"),
                    from.address(),
                    to.flavor(),
                    to.variable("version"),
                    to.address());
            replica = ReplicaState.of(from);
            source = checked;
            return checked;
        } catch (RetryException e) {
            throw answered ? e : new StopException(StopCode.SERVER_UNREACHABLE, String.valueOf(e.getMessage()), e);
        }
    }

    private Audit audit(ComparisonLog log) {
        ReplicaState atStart = requireNonNull(replica);
        log.open();
        if (!replicaRecorded) {
            log.noteReplica(atStart.applied(), atStart.isLogged());
            replicaRecorded = true;
        }
        return new Auditor(requireNonNull(source), settings, log, atStart, clock);
    }
}
