package io.tidewire.replicator.mysql.sink.rows;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.api.Sink;
import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.mysql.sink.table.Shard;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import io.tidewire.replicator.mysql.sink.table.TargetTables;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Turns the source's changes into writes for the target's tables. */
public final class ChangeMapper implements Sink.ChangeWriter {
    private final TargetTables targets;
    private final RowWrite.Writer out;
    private final Predicate<TargetTable> wanted;

    /** The tables from which the current statement has cascaded. */
    private final Set<TargetTable> parents = new HashSet<>();

    private long statement;
    private Optional<Recopy> obstacle = Optional.empty();

    /** Changes to tables that {@code wanted} rejects are skipped. */
    public ChangeMapper(TargetTables targets, RowWrite.Writer out, Predicate<TargetTable> wanted) {
        this.targets = targets;
        this.out = out;
        this.wanted = wanted;
    }

    @Override
    public void write(RowChange change) {
        TargetTable table = targets.forRowsOf(change.table());
        if (obstacle.isPresent() || !wanted.test(table)) {
            return;
        }
        Shard shard = targets.shardOf(change.table()).orElse(null);
        if ((shard != null || table.isReplaying()) && !canWrite(table, change)) {
            return;
        }
        if (shard == null) {
            write(table, change, change.before(), change.after());
            return;
        }
        Row after = change.after() == null ? null : shard.extend(change.after());
        try {
            write(table, change, change.before() == null ? null : shard.extend(change.before()), after);
        } catch (TableStop stop) {
            throw shard.explain(stop, after == null ? List.of() : List.of(after));
        }
    }

    /** A merged table may have other defaults than a shard. And a change can be replayed only by its key and its whole row. */
    private boolean canWrite(TargetTable table, RowChange change) {
        Row before = change.before();
        Row after = change.after();
        String problem = "";
        if (table.isReplaying() && table.key().isEmpty()) {
            problem = "it has no key, so a change that the target may already have cannot be replayed";
        } else if ((before == null || table.isReplaying() || table.findsByAllColumns())
                && !((before == null || before.isFullImage(change.table()))
                        && (after == null || after.isFullImage(change.table())))) {
            problem = "a row image lacks columns; keep binlog_row_image=FULL in every session to avoid that";
        }
        if (!problem.isEmpty()) {
            obstacle = Optional.of(new Recopy(targets.nameOf(change.table()), problem));
        }
        return problem.isEmpty();
    }

    private void write(TargetTable table, RowChange change, @Nullable Row before, @Nullable Row after) {
        table.convert(before);
        table.convert(after);
        RowWrite write = new RowWrite(table, before, after, change.cascades() == RowChange.Cascades.UNLOGGED);
        if (before == null) {
            obstacle = table.complete(requireNonNull(after));
        } else if (table.cascadeRole().takesPart() && change.cascades() != RowChange.Cascades.CHILD_ROW) {
            write = afterCascades(write, before, change);
        }
        if (obstacle.isEmpty() && after != null) {
            obstacle = table.checkPlainColumns(before, after);
        }
        if (obstacle.isEmpty()) {
            out.write(write);
        }
    }

    @Override
    public void pass(RowChange change) {
        TargetTable table = targets.forRowsOf(change.table());
        Row before = change.before();
        if (before != null && table.cascadeRole().takesPart() && change.cascades() != RowChange.Cascades.CHILD_ROW) {
            afterCascades(new RowWrite(table, before, change.after(), false), before, change);
        }
    }

    /**
     * A statement can log a change to a child after its own cascade may have reached that row: in a multi-table DELETE, and where
     * a trigger changes a parent. The source read the row before the cascade, so its images are out of date.
     */
    private RowWrite afterCascades(RowWrite write, Row before, RowChange change) {
        if (change.statement() != statement) {
            statement = change.statement();
            parents.clear();
        }
        TargetTable table = write.table();
        boolean afterOtherTable = parents.size() > (parents.contains(table) ? 1 : 0);
        if (change.cascades() != RowChange.Cascades.NONE && write.firesForeignKeys()) {
            parents.add(table);
        }
        if (!afterOtherTable) {
            return write;
        }
        if (!table.identifies(before)) {
            obstacle = Optional.of(
                    new Recopy(
                            table.name(),
                            "it has no key, and one statement has changed its rows after a cascade that may have changed them too"));
            return write;
        }
        // InnoDB writes only the columns that an update changes, and so keeps what the cascade wrote to the others.
        Row after = write.after();
        return new RowWrite(
                table,
                before.only(table.key()),
                after == null ? null : after.changesFrom(before),
                write.mayCascade(),
                after == null);
    }

    @Override
    public Optional<Obstacle> finish() {
        return obstacle.map(Obstacle.class::cast).or(out::finish);
    }
}
