package io.tidewire.replicator.migration.check;

import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.rules.Remedies;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.source.FailoverCheck;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.mysql.source.ReplicaState;
import io.tidewire.replicator.mysql.source.SelectionReport;
import io.tidewire.replicator.mysql.source.SourceChecks;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The checks of the source that do not depend on the kind of target. */
record BinlogChecks(MysqlSource source, Session from, String task, boolean thorough, CheckReport findings) {
    /** A task may start before its databases exist, so at start-up an include that matches nothing is only a warning. */
    void checkPatterns() {
        SelectionReport report = new SelectionReport(source.router(), from);
        Stream.concat(
                        report.unmatchedIncludes().stream().map(sentence -> sentence + " Check its spelling."),
                        report.columnRenames().stream())
                .forEach(sentence -> {
                    if (thorough) {
                        findings.addProblem(StopCode.NOTHING_SELECTED, sentence);
                    } else {
                        findings.warn(sentence);
                    }
                });
        if (thorough) {
            report.unmatchedExcludes().forEach(sentence -> findings.warn(sentence));
        }
    }

    /** {@code position} is the checkpoint, if the task has one. */
    void checkBinlog(Optional<Position> position) {
        from.doing("reading the binlog position, which takes the REPLICATION CLIENT privilege");
        boolean seesPosition = findings.passes(() -> new Catalog(from).binlogEnd());
        if (seesPosition) {
            findings.passes(() -> SourceChecks.requireNoFilter(from));
            findings.passes(this::checkReplica);
        }
        boolean reads = findings.passes(
                () -> source.read(new Position("", "", 4, null), () -> {}).close());
        if (position.isPresent() && seesPosition && reads) {
            findings.passes(() -> checkPosition(position.get()));
        }
        new Retention(from).problem().ifPresent(sentence -> findings.warn(sentence));
    }

    private void checkReplica() {
        ReplicaState replica = ReplicaState.of(from);
        replica.requireLogged(from);
        if (!replica.isLogged() && replica.role() == ReplicaState.Role.UNKNOWN) {
            findings.warn(
                    "The source may be a stopped replica, and has log_slave_updates=OFF. If it applies anything, the task"
                            + " stops or compares its tables. Grant the account SLAVE MONITOR to settle this beforehand.");
        }
    }

    private void checkPosition(Position position) {
        try {
            FailoverCheck.problem(from, position).ifPresent(problem -> {
                throw new StopException(StopCode.SOURCE_DIVERGED, problem);
            });
            if (thorough) {
                try (ChangeSource.Stream binlog = source.read(position, () -> {})) {
                    binlog.awaitStart();
                } catch (StopException e) {
                    throw e.reworded(e.getMessage() + " Only a replicator whose spool reaches past the gap can go on.");
                }
            }
        } catch (StopException e) {
            throw Remedies.stopAt(task, position.toString(), e);
        }
    }

    /** Probes a privilege. The statement names a table that does not exist, so it has no effect. */
    private void mayRun(String sql, String privilege, String purpose) {
        try {
            from.execute(sql);
        } catch (ServerError e) {
            if (e.denied()) {
                findings.addProblem(
                        StopCode.ACCESS_DENIED,
                        "The account on " + from.peer() + " cannot " + purpose + ". Grant it the " + privilege
                                + " privilege.");
            }
        }
    }

    void checkLocks(List<Entry> entries) {
        entries.stream()
                .filter(Entry::lacksTransactions)
                .map(Entry::name)
                .collect(Collectors.toMap(TableName::database, name -> name, (first, other) -> first, TreeMap::new))
                .forEach((database, example) -> mayRun(
                        "LOCK TABLES " + Sql.name(database) + ".tidewire_probe READ",
                        "LOCK TABLES",
                        "copy tables that have no transactions, such as " + example));
    }
}
