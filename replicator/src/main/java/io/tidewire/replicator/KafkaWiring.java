package io.tidewire.replicator;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.kafka.KafkaDestination;
import io.tidewire.replicator.kafka.LiveSchemas;
import io.tidewire.replicator.kafka.client.Brokers;
import io.tidewire.replicator.kafka.target.KafkaTarget;
import io.tidewire.replicator.migration.audit.KafkaAudit;
import io.tidewire.replicator.migration.check.CheckReport;
import io.tidewire.replicator.migration.check.KafkaCheck;
import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.Destination;
import io.tidewire.replicator.model.api.SchemaResolver;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.model.task.TaskMetrics;
import io.tidewire.replicator.model.task.TaskSpec;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.sink.mapping.TargetLimits;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.mysql.source.ReplicaState;
import io.tidewire.replicator.mysql.source.ScratchSchemas;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts the engine, a source and the Kafka sink together for one run. Only a task into Kafka loads this class, and with it Kafka's. */
final class KafkaWiring {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaWiring.class);

    private final TaskSpec settings;
    private final KafkaTarget target;
    private final TaskMetrics metrics;
    private final Clock clock;
    private final Brokers brokers;
    private KafkaDestination.@Nullable Source source;

    KafkaWiring(TaskSpec settings, KafkaTarget target, TaskMetrics metrics, Clock clock) {
        this.settings = settings;
        this.target = target;
        this.metrics = metrics;
        this.clock = clock;
        try {
            brokers = new Brokers(target.cluster());
        } catch (RetryException e) {
            throw new StopException(StopCode.SERVER_UNREACHABLE, String.valueOf(e.getMessage()), e);
        }
    }

    Destination destination() {
        return new KafkaDestination(target, brokers, settings.task(), () -> requireNonNull(source), metrics, clock);
    }

    ChangeSource checkedSource() {
        try (Session from = SourceServer.connect(settings.source())) {
            MysqlSource checked =
                    new MysqlSource(settings.source(), from, settings.selection(), settings.rules(), clock);
            CheckReport findings =
                    new KafkaCheck(checked, from, target, brokers, settings.task(), settings.limits()).run(false);
            findings.requireNoProblem();
            findings.warnings().forEach(warning -> LOG.warn("{}", warning));
            metrics.found(findings.all().stream().filter(Finding::blocks).toList());
            metrics.findings().stream()
                    .findFirst()
                    .ifPresent(first -> LOG.warn(
                            "Consumers get no messages for the rows that {} cascading foreign keys change. tidewire status lists them",
                            metrics.findings().size()));
            LOG.info(
                    "Task {}: {} {} at {} into {}",
                    settings.task(),
                    from.flavor(),
                    from.variable("version"),
                    from.address(),
                    target.cluster());
            ReplicaState replica = ReplicaState.of(from);
            source = new KafkaDestination.Source(
                    checked,
                    checked,
                    settings.limits(),
                    table -> TargetLimits.checkSource(checked.parser().routed(table)),
                    (tables, task) -> resolver(checked, tables, task),
                    store -> new KafkaAudit(checked.server(), store, replica, clock));
            return checked;
        } catch (RetryException e) {
            throw new StopException(StopCode.SERVER_UNREACHABLE, String.valueOf(e.getMessage()), e);
        }
    }

    private SchemaResolver resolver(MysqlSource checked, TaskTables tables, StoredTask task) {
        return target.schemaServer()
                .<SchemaResolver>map(url -> {
                    try (Session session = SourceServer.connect(url)) {
                        return new ScratchSchemas(
                                new SourceServer(url, session), ScratchSchemas.PREFIX + task.number() + "_", tables);
                    }
                })
                .orElseGet(() -> new LiveSchemas(checked, tables, settings.limits()));
    }
}
