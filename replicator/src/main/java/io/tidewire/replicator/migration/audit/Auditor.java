package io.tidewire.replicator.migration.audit;

import io.tidewire.replicator.migration.verify.Verifier;
import io.tidewire.replicator.model.api.Audit;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.RecopyRequest;
import io.tidewire.replicator.model.task.TaskSpec;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.ComparisonLog;
import io.tidewire.replicator.mysql.sink.state.TableRows;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.mysql.source.ReplicaState;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Futures;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds changes that the binlog lacks, on a thread of its own while the task follows the binlog. It runs the comparisons that the
 * {@link ComparisonLog} requests, and has the tables that differ copied again. It also checks whether the source has become a
 * replica that does not log what it applies.
 */
public final class Auditor implements Audit {
    private static final Logger LOG = LoggerFactory.getLogger(Auditor.class);
    private static final Duration SHORTEST_COOLDOWN = Duration.ofMinutes(1);

    /** The cooldown as a multiple of a comparison's duration, so that comparisons take at most a tenth of the time. */
    private static final int COOLDOWN_FACTOR = 9;

    private static final Duration CHECK_REPLICA_EVERY = Duration.ofSeconds(5);

    private final MysqlSource source;
    private final Clock clock;
    private final StatementInspector statements;
    private final TaskSpec spec;
    private final ComparisonLog log;
    private final ExecutorService threads = Futures.threads("auditor");
    private ReplicaState replica;
    private final Stopwatch sinceReplicaCheck;
    private CompletableFuture<?> replicaCheck = CompletableFuture.completedFuture(true);
    private CompletableFuture<?> comparison = CompletableFuture.completedFuture(true);
    private volatile @Nullable ReplicaState seen;

    /** Resolves each doubt by a comparison. */
    private record Comparisons(ComparisonLog log) implements StatementInspector.Log {
        @Override
        public boolean renewDoubt() {
            Optional<ComparisonLog.Due> due = log.due();
            due.ifPresent(found -> log.request(found.reason()));
            return due.isPresent();
        }

        @Override
        public void doubt(String reason) {
            LOG.warn(
                    "The selected tables will be compared with the source: {}. Keep binlog_format=ROW in every session",
                    reason);
            log.request(reason);
        }

        @Override
        public Optional<Position> inspectedAt() {
            return log.inspectedAt();
        }

        @Override
        public void inspectedAt(Position end) {
            log.inspectedAt(end);
        }
    }

    /** {@code log} uses the task's own session, so only the task's thread may call it. */
    public Auditor(MysqlSource source, TaskSpec spec, ComparisonLog log, ReplicaState replica, Clock clock) {
        this.clock = clock;
        sinceReplicaCheck = clock.stopwatch();
        statements = new StatementInspector(source.server(), new Comparisons(log), clock);
        this.source = source;
        this.spec = spec;
        this.log = log;
        this.replica = replica;
    }

    @Override
    public void inspect(List<Transaction> transactions) throws InterruptedException {
        statements.inspect(transactions);
    }

    @Override
    public void requestComparison(String reason) {
        log.request(reason);
    }

    @Override
    public boolean isSettled() {
        return comparison.isDone() && log.due().isEmpty();
    }

    @Override
    public void poll(boolean complete, boolean urgent) {
        if (replicaCheck.isDone()) {
            checkReplica();
        }
        if (comparison.isDone() && complete) {
            Futures.result(comparison);
            log.due().filter(due -> urgent || due.secondsToWait() == 0).ifPresent(due -> {
                log.startCooldown(SHORTEST_COOLDOWN);
                comparison = CompletableFuture.runAsync(() -> compare(due), threads);
            });
        }
    }

    private void checkReplica() {
        ReplicaState now = seen;
        if (now != null && !now.equals(replica)) {
            log.noteReplica(now.applied(), now.isLogged());
            replica = now;
        }
        Futures.result(replicaCheck);
        if (!replica.isLogged() && sinceReplicaCheck.lap(CHECK_REPLICA_EVERY)) {
            replicaCheck = CompletableFuture.runAsync(
                    () -> {
                        try (Session session = source.server().connect()) {
                            ReplicaState state = ReplicaState.of(session);
                            seen = state;
                            state.requireLogged(session);
                        } catch (RetryException e) {
                            // The binlog reader reports an outage.
                            LOG.debug("The source cannot be asked whether it is a replica", e);
                        }
                    },
                    threads);
        }
    }

    private void compare(ComparisonLog.Due due) {
        LOG.info("Comparing the selected tables with the source, as {}", due.reason());
        Stopwatch spent = clock.stopwatch();
        try {
            Set<TableName> differing =
                    Verifier.tablesWithDifferentRows(source, spec.target(), spec.task(), spec.limits());
            try (Session target = new Session("target", spec.target())) {
                TableRows tables = new TableRows(target, spec.task());
                differing.forEach(name -> tables.requestRecopy(
                        source.router().onTarget(name),
                        new RecopyRequest(
                                "a comparison could not confirm that its rows are equal, after " + due.reason())));
                ComparisonLog own = new ComparisonLog(target, spec.task());
                own.startCooldown(Collections.max(
                        List.of(SHORTEST_COOLDOWN, spent.elapsed().multipliedBy(COOLDOWN_FACTOR))));
                own.settle(due);
            }
            LOG.info("The comparison has ended, and {} tables differ", differing.size());
        } catch (RetryException e) {
            LOG.warn("{} The comparison will start again.", e.getMessage());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** A comparison that is still in a query ends by itself, and its result is still valid. */
    @Override
    public void close() {
        threads.shutdownNow();
    }
}
