package io.tidewire.replicator.model.api;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.Coverage;
import io.tidewire.replicator.model.schema.ForeignKeys;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.TableState;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** The engine's view of a task's tables, for a sink to read. Names are the target's. Only the task's thread may call it. */
public interface TaskTables {
    /** A covered name for which the task has no table counts as streaming, since a CREATE TABLE may bring that table. */
    TableState state(TableName name);

    default TableState.Status status(TableName name) {
        return state(name).status();
    }

    default boolean isPending(TableName name) {
        return status(name) == TableState.Status.PENDING;
    }

    /** Whether the table's rows are in a table of another name, which its copy has yet to swap in. */
    default boolean isBeside(TableName name) {
        return state(name).remaining().beside();
    }

    /** Whether the sink's table of this name has the source's definition, so that DDL applies to it. */
    default boolean follows(TableName name) {
        return !isPending(name) && status(name) != TableState.Status.EXCLUDED;
    }

    /** Whether any table is pending, or built beside an old one. A view may read such a table, and find other columns in it. */
    boolean hasOutdatedTables();

    boolean owns(TableName name);

    Set<TableName> owned();

    /** The task's tables that come from one source database. {@code database} is the target's name for that database. */
    default List<TableName> ownedIn(String database) {
        return owned().stream()
                .filter(name -> coverage().rules().routes().homeOf(name).equals(database))
                .toList();
    }

    Set<TableName> pending();

    /** Whether every table is streaming, and a wider selection has no tables left to add. */
    boolean isComplete();

    /** Whether the first copy is still incomplete, so that the sink has never had all tables at once. */
    boolean isInFirstCopy();

    Coverage coverage();

    /** Whether the target may already have the changes that are being applied, from the tool that wrote to it before. */
    boolean isReplaying();

    Optional<TableSchema> schema(TableName name);

    ForeignKeys foreignKeys();

    /** The tables whose foreign keys a statement can change: the tables that it names, and after a rename their children. */
    default Set<TableName> keysAffectedBy(SourceStatement statement) {
        StatementKind kind = statement.kind();
        if (kind != StatementKind.ALTER_TABLE && kind != StatementKind.RENAME_TABLE) {
            return Set.of();
        }
        Set<TableName> tables = new TreeSet<>(statement.tables());
        Tokens body = statement.classified().body();
        if (kind == StatementKind.RENAME_TABLE || body.has("RENAME") || body.has("CHANGE")) {
            tables.addAll(foreignKeys().childrenOf(statement.tables()));
        }
        return tables;
    }

    /** Grows when the table's state or schema changes, or any foreign key does. A sink can use it to invalidate its caches. */
    long version(TableName name);

    /** Raises a table's {@link #version}, as it has got rows or an index in another way. No writer may be at work. */
    void invalidate(TableName name);

    /** The highest {@link #version} of any table. */
    long generation();
}
