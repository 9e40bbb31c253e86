package io.tidewire.replicator.engine;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.TableName;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Lets the transactions of a batch pass a DDL on other tables. The DDL waits until the parallel writers have committed the batch. So does
 * each later transaction that shares a table with it, or with another transaction that waits.
 */
final class HeldTables {
    /** The kinds that act only on the tables that they name. */
    private static final Set<StatementKind> LOCAL = EnumSet.of(
            StatementKind.CREATE_TABLE,
            StatementKind.ALTER_TABLE,
            StatementKind.CHANGE_INDEX,
            StatementKind.TRUNCATE_TABLE,
            StatementKind.DROP_TABLE);

    private final TaskTables tables;
    private final Router router;
    /** The source's names in lower case, since the target may ignore their case. */
    private final Set<TableName> held = new HashSet<>();
    /** Whether a waiting transaction has a table with cascading foreign keys. All such tables then wait. */
    private boolean holdsCascades;

    HeldTables(TaskTables tables, Router router) {
        this.tables = tables;
        this.router = router;
    }

    /** Makes a transaction wait if it is a DDL that others can pass, or has rows that have to wait for one. Returns whether it waits. */
    boolean hold(Transaction transaction) {
        if (transaction.ending() != Transaction.Ending.COMMIT) {
            return false;
        }
        return transaction.hasStatementsToApply(router.selection()) ? holdDdl(transaction) : holdRows(transaction);
    }

    private boolean holdDdl(Transaction ddl) {
        if (!tables.isComplete()
                || !ddl.tables().isEmpty()
                || !ddl.statements().stream().allMatch(this::canBePassed)) {
            return false;
        }
        ddl.statements().forEach(statement -> statement.tables().forEach(name -> held.add(name.inLowerCase())));
        return true;
    }

    private boolean canBePassed(SourceStatement statement) {
        return LOCAL.contains(statement.kind())
                && !statement.isStatementFormatWrite()
                && Stream.of("references", "rename", "exchange").noneMatch(statement.words()::contains)
                && statement.tables().stream().noneMatch(this::cascades);
    }

    private boolean holdRows(Transaction transaction) {
        if (held.isEmpty()
                || transaction.tables().stream()
                        .noneMatch(name -> held.contains(name.inLowerCase()) || (holdsCascades && cascades(name)))) {
            return false;
        }
        for (TableName name : transaction.tables()) {
            held.add(name.inLowerCase());
            holdsCascades |= cascades(name);
        }
        return true;
    }

    private boolean cascades(TableName name) {
        if (!router.selection().has(name)) {
            return false;
        }
        TableName onTarget = router.onTarget(name);
        return tables.foreignKeys().of(onTarget).stream().anyMatch(ForeignKey::cascades)
                || tables.foreignKeys().referringTo(onTarget).stream()
                        .anyMatch(link -> link.key().cascades());
    }
}
