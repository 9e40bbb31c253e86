package io.tidewire.replicator.migration.audit;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.source.StatementReach;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Notices when the source has logged a write as a statement that may have changed selected tables. */
public final class StatementInspector {
    /** What a task has stored about such writes. */
    public interface Log {
        /** Returns true if a doubt is on record already, and makes that cover the latest writes too. */
        boolean renewDoubt();

        /** The reason is a clause without a full stop. */
        void doubt(String reason);

        /** The end of the binlog when the source last showed that earlier writes could reach no other table. */
        Optional<Position> inspectedAt();

        void inspectedAt(Position end);
    }

    /** The statements that can remove a trigger, a view or a function, or give a table's name to another table. */
    private static final Set<StatementKind> HIDING = EnumSet.of(
            StatementKind.PROGRAM,
            StatementKind.DEFINE_VIEW,
            StatementKind.DROP_VIEW,
            StatementKind.DROP_TABLE,
            StatementKind.RENAME_TABLE,
            StatementKind.DROP_DATABASE);

    private static final Duration CHECK_EVERY = Duration.ofSeconds(1);

    private final SourceServer source;
    private final Log log;
    private Optional<Position> inspectedAt;
    private final Clock clock;
    private @Nullable Stopwatch sinceCheck;

    public StatementInspector(SourceServer source, Log log, Clock clock) {
        this.clock = clock;
        this.source = source;
        this.log = log;
        inspectedAt = log.inspectedAt();
    }

    /** Call it before the transactions are applied, so that a crash loses no request. */
    public void inspect(List<Transaction> transactions) throws InterruptedException {
        List<SourceStatement> writes = new ArrayList<>();
        for (Transaction transaction : transactions) {
            for (SourceStatement statement : transaction.statements()) {
                if (statement.isStatementFormatWrite()
                        && transaction.ending() == Transaction.Ending.COMMIT
                        && !StatementReach.isHousekeeping(statement)) {
                    writes.add(statement);
                }
            }
        }
        if (!writes.isEmpty()) {
            checkReach(writes);
        }
        // The source shows only its current triggers, and a trigger that fired may have been dropped since the write.
        inspectedAt.ifPresent(end -> transactions.stream()
                .filter(transaction -> !transaction.statements().isEmpty() && transaction.liesBefore(end))
                .flatMap(transaction -> transaction.statements().stream())
                .filter(StatementInspector::mayHide)
                .findFirst()
                .ifPresent(ddl -> log.doubt(
                        "the source logged writes as statements, and a trigger, view or function that they used may have been removed by "
                                + ddl)));
    }

    private static boolean mayHide(SourceStatement statement) {
        return HIDING.contains(statement.kind())
                || statement.classified().tokens().sees("CREATE", "OR")
                || (statement.kind() == StatementKind.ALTER_TABLE
                        && statement.tables().size() > 1);
    }

    private void checkReach(List<SourceStatement> writes) throws InterruptedException {
        if (log.renewDoubt()) {
            return;
        }
        // Under a steady flow of such statements, this delay makes the batches larger and the queries on the source
        // fewer.
        clock.sleep(sinceCheck == null ? Duration.ZERO : CHECK_EVERY.minus(sinceCheck.elapsed()));
        try (Session session = source.connect()) {
            StatementReach reach = new StatementReach(session);
            Optional<String> reason = writes.stream()
                    .flatMap(
                            write -> reach
                                    .doubt(write)
                                    .map(doubt -> "the source logged " + write + " as a statement, and " + doubt)
                                    .stream())
                    .findFirst();
            reason.ifPresent(log::doubt);
            if (reason.isEmpty()) {
                Position end = new Catalog(session).binlogEnd();
                log.inspectedAt(end);
                inspectedAt = Optional.of(end);
            }
        } finally {
            sinceCheck = clock.stopwatch();
        }
    }
}
