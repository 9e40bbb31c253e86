package io.tidewire.replicator.migration.audit;

import io.tidewire.replicator.kafka.state.KafkaStore;
import io.tidewire.replicator.model.api.Audit;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.rules.Remedies;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.source.ReplicaState;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A topic cannot be compared with the source, so the task stops where the binlog may lack changes. */
public final class KafkaAudit implements Audit, StatementInspector.Log {
    private static final Duration CHECK_REPLICA_EVERY = Duration.ofSeconds(5);

    private final SourceServer source;
    private final KafkaStore store;
    private final StatementInspector statements;
    private final boolean logsAsReplica;
    private final Stopwatch sinceReplicaCheck;

    public KafkaAudit(SourceServer source, KafkaStore store, ReplicaState replica, Clock clock) {
        this.source = source;
        this.store = store;
        logsAsReplica = replica.isLogged();
        sinceReplicaCheck = clock.stopwatch();
        statements = new StatementInspector(source, this, clock);
    }

    @Override
    public void inspect(List<Transaction> transactions) throws InterruptedException {
        statements.inspect(transactions);
    }

    @Override
    public void requestComparison(String reason) {
        doubt(reason);
    }

    @Override
    public boolean renewDoubt() {
        return false;
    }

    @Override
    public void doubt(String reason) {
        throw new StopException(
                StopCode.UNKNOWN_STATEMENT,
                "The topic may come to lack changes: " + reason + ". Keep binlog_format=ROW in every session. "
                        + Remedies.startOver(store.task()));
    }

    @Override
    public Optional<Position> inspectedAt() {
        return store.inspectedAt();
    }

    @Override
    public void inspectedAt(Position end) {
        store.transact(() -> store.putInspectedAt(end));
    }

    @Override
    public void poll(boolean complete, boolean urgent) {
        if (!logsAsReplica && sinceReplicaCheck.lap(CHECK_REPLICA_EVERY)) {
            try (Session session = source.connect()) {
                ReplicaState.of(session).requireLogged(session);
            }
        }
    }

    @Override
    public boolean isSettled() {
        return true;
    }

    @Override
    public void close() {}
}
