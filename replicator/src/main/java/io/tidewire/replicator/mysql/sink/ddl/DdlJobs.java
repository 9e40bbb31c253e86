package io.tidewire.replicator.mysql.sink.ddl;

import static java.util.Objects.requireNonNullElse;

import io.tidewire.core.sql.Classifier;
import io.tidewire.core.sql.Syntax;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.RunningDdl;
import io.tidewire.replicator.mysql.client.Blockers;
import io.tidewire.replicator.mysql.client.Grants;
import io.tidewire.replicator.mysql.client.Processes;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.state.DdlJournal;
import io.tidewire.replicator.mysql.sink.state.IndexJournal;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The work that a DDL has started on the target, found by its marker comment. On TiDB it is a job that outlives its session. */
public record DdlJobs(Session target) {
    private static final int FIRST_LOOK_JOBS = 32;
    private static final Set<String> FAILED = Set.of("rollback done", "cancelled");

    /** One job of TiDB. */
    record Job(long id, String state, String schemaState, long rows, String type, TableName table, boolean isMarked) {
        /** Whether it could be the work of a DDL on these tables. Only an index build runs beside a task's other DDL. */
        boolean mayBeOn(Collection<TableName> names) {
            return names.stream()
                    .anyMatch(name -> (name.database().isEmpty()
                                    || name.database().equalsIgnoreCase(table.database()))
                            && (!type.startsWith("add index") || name.name().equalsIgnoreCase(table.name())));
        }

        boolean succeeded() {
            return state.equals("synced");
        }

        boolean failed() {
            return FAILED.contains(state);
        }
    }

    /** Whether a job's row has that job's statement: see {@link Quirk#HIDDEN_JOBS_SHIFT_QUERIES}. True where there are no jobs. */
    boolean showsQueries() {
        return !target.flavor().has(Quirk.HIDDEN_JOBS_SHIFT_QUERIES) || new Grants(target).hasGlobally("SELECT");
    }

    /** The jobs whose marker starts with {@code marker}. None unless {@link #showsQueries}. */
    List<Job> of(String marker) {
        return showsQueries()
                ? read(
                        marker,
                        " WHERE QUERY LIKE " + Sql.text("%/* " + marker + "%") + " AND JOB_TYPE NOT LIKE '%subjob%'")
                : List.of();
    }

    /** Whether TiDB has queued a job for a DDL. Its statement proves that, on whichever row it is shown. */
    public boolean isQueued(String marker) {
        return target.query("SELECT QUERY FROM information_schema.DDL_JOBS LIMIT 1024").stream()
                .anyMatch(row -> isMarked(row.text(0), marker));
    }

    boolean isUnfinished(String marker, Collection<TableName> names) {
        return !unfinished(marker, names).isEmpty();
    }

    /** TiDB lists unfinished jobs first. Before 8.4 it reads its whole history for any query without a LIMIT. */
    private List<Job> unfinished(String marker, Collection<TableName> names) {
        for (int limit = FIRST_LOOK_JOBS; ; limit *= 8) {
            List<Job> newest = read(marker, " LIMIT " + limit);
            if (newest.size() < limit || newest.get(limit - 1).succeeded()) {
                List<Job> open = newest.stream()
                        .filter(job ->
                                !job.succeeded() && !job.failed() && !job.type().contains("subjob"))
                        .toList();
                return open.stream()
                        .filter(open.isEmpty() || showsQueries() ? Job::isMarked : job -> job.mayBeOn(names))
                        .toList();
            }
        }
    }

    /** Where the QUERY column is shifted, an SQL expression over it can fail. */
    private static boolean isMarked(String query, String marker) {
        return query.contains("/* " + marker);
    }

    private List<Job> read(String marker, String filter) {
        if (!target.flavor().has(Feature.DDL_JOBS)) {
            return List.of();
        }
        return target
                .query(
                        "SELECT JOB_ID, STATE, SCHEMA_STATE, ROW_COUNT, JOB_TYPE, DB_NAME, TABLE_NAME, QUERY FROM information_schema.DDL_JOBS"
                                + filter)
                .stream()
                .map(row -> new Job(
                        row.number(0),
                        row.text(1),
                        row.text(2),
                        row.number(3),
                        row.text(4),
                        new TableName(row.text(5), row.text(6)),
                        isMarked(row.text(7), marker)))
                .toList();
    }

    /** Waits until no session or job runs the DDL. Sessions are checked first, as a session may not have queued its job yet. */
    public void await(String marker, Collection<TableName> names) {
        while (new Processes(target).stateOf(marker).isPresent() || isUnfinished(marker, names)) {
            target.row("SELECT SLEEP(0.5)");
        }
    }

    /**
     * The DDL that a task has sent, and whose result it has not yet seen. Of several, it is the one that holds up the rows.
     *
     * @param hasIndexJournal false for a target in the state format of an earlier release
     */
    public Optional<RunningDdl> running(String task, boolean hasIndexJournal) {
        DdlJournal journal = new DdlJournal(target, task);
        return journal.latest()
                .filter(attempt -> attempt.stage() == DdlJournal.Stage.SENT)
                .map(attempt -> describe(attempt.summary(), attempt.sending().marker(), journal.elapsedSeconds()))
                .or(() -> hasIndexJournal
                        ? new IndexJournal(target, task)
                                .all().entrySet().stream()
                                        .findFirst()
                                        .map(build -> describe(
                                                build.getKey().summary(),
                                                build.getKey().sending().marker(),
                                                build.getValue()))
                        : Optional.empty());
    }

    private RunningDdl describe(String summary, String marker, long seconds) {
        List<TableName> names = Classifier.classify(summary, Syntax.DEFAULT).names().stream()
                .map(name -> new TableName(requireNonNullElse(name.database(), ""), name.name()))
                .toList();
        String progress = progress(marker, names).orElse("the target shows no session or job for it");
        boolean mayWait = seconds > 0 && (progress.startsWith("job ") || progress.matches("Waiting for .* lock.*"));
        List<String> blockers = !mayWait
                ? List.of()
                : names.stream()
                        .flatMap(table -> new Blockers(target).of(table, seconds).stream())
                        .distinct()
                        .toList();
        return new RunningDdl(
                summary,
                seconds,
                progress + (blockers.isEmpty() ? "" : "; it waits for " + String.join(", and ", blockers)));
    }

    /** The DDL's progress, in words. Empty if the server is not working on it. */
    private Optional<String> progress(String marker, Collection<TableName> names) {
        return unfinished(marker, names).stream()
                .map(job -> "job " + job.id() + " is " + job.state() + " (" + job.schemaState() + "), " + job.rows()
                        + " rows done"
                        + (job.state().equals("paused") ? "; it goes on after ADMIN RESUME DDL JOBS " + job.id() : ""))
                .findFirst()
                .or(() -> new Processes(target).stateOf(marker));
    }
}
