package io.tidewire.proxy.ddl;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import java.math.BigInteger;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads what a server is running now: its sessions, and on TiDB its DDL jobs, which outlive their sessions. */
final class RunningStatements {
    private static final int FIRST_LOOK_JOBS = 32;

    /** Without a limit, the list of a cluster's sessions takes 41 s while a node is dead. */
    private static final String CLUSTER_SESSIONS =
            "/*+ MAX_EXECUTION_TIME(200) */ ID, USER, DB, TIME, INFO FROM information_schema.CLUSTER_PROCESSLIST";

    private static final String LOCAL_SESSIONS = "ID, USER, DB, TIME, INFO FROM information_schema.PROCESSLIST";
    /** The PROCESSLIST table of MySQL and MariaDB cuts a statement at 64 KB, and converts or replaces what is not ASCII. */
    private static final Pattern MAY_BE_ALTERED = Pattern.compile("[?\\P{ASCII}]|^.{65535}", Pattern.DOTALL);

    private static final Set<String> FINISHED = Set.of("synced", "cancelled", "rollback done");

    enum JobState {
        RUNNING,
        SUCCEEDED,
        FAILED,
        UNLISTED
    }

    /** What one look has shown about a request. */
    static final class Sighting {
        /** Whether the same statement is running. */
        boolean running;

        /** Its job on TiDB, or 0. */
        long job;

        /** Whether another DDL on the same tables is running, and whether that one was sent later. */
        boolean other;

        boolean superseded;

        /** Whether a list could not be read. */
        boolean incomplete;
    }

    private final ServerQueries server;
    private final DdlRequest ddl;
    private final boolean tidb;

    RunningStatements(ServerQueries server, DdlRequest ddl, boolean tidb) {
        this.server = server;
        this.ddl = ddl;
        this.tidb = tidb;
    }

    /** Sessions come first, as a session may not have queued its job yet. */
    void look(Consumer<Sighting> then) {
        Sighting sighting = new Sighting();
        String verbs = Stream.concat(ddl.verbs(), Stream.of("ALTER", "DROP", "RENAME", "CREATE%INDEX"))
                .distinct()
                .map(verb -> "UPPER(INFO) LIKE '%" + verb + "%'")
                .collect(joining(" OR "));
        server.query(
                "SELECT " + (tidb && !server.isNodeDown() ? CLUSTER_SESSIONS : LOCAL_SESSIONS)
                        + " WHERE ID <> CONNECTION_ID() AND (" + verbs + ") LIMIT 1000",
                answer -> {
                    sighting.incomplete = answer.errorCode() != 0;
                    if (tidb) {
                        readSessions(answer.rows(), sighting);
                        lookAtJobs(FIRST_LOOK_JOBS, sighting, then);
                    } else if (answer.rows().stream()
                            .anyMatch(row -> MAY_BE_ALTERED.matcher(row.get(4)).find())) {
                        lookAtFullText(answer.rows(), sighting, then);
                    } else {
                        readSessions(answer.rows(), sighting);
                        then.accept(sighting);
                    }
                });
    }

    /** SHOW gives each statement whole and in the client's character set, but for all sessions, so it is not the first choice. */
    private void lookAtFullText(List<List<String>> sessions, Sighting sighting, Consumer<Sighting> then) {
        Set<String> ids = sessions.stream().map(row -> row.get(0)).collect(toSet());
        server.query("SHOW FULL PROCESSLIST", row -> ids.contains(row.get(0)), answer -> {
            sighting.incomplete = answer.errorCode() != 0;
            readSessions(
                    answer.rows().stream()
                            .map(row -> List.of(row.get(0), row.get(1), row.get(3), row.get(5), row.get(7)))
                            .toList(),
                    sighting);
            then.accept(sighting);
        });
    }

    private void readSessions(List<List<String>> rows, Sighting sighting) {
        long sameAge = Long.MAX_VALUE;
        long otherAge = Long.MAX_VALUE;
        for (List<String> row : rows) {
            DdlRequest running = server.parse(row.get(4), row.get(2));
            if (running != null && running.overlaps(ddl) && !server.isRelayed(number(row.get(0)))) {
                if (row.get(1).equals(ddl.user()) && ddl.hasStatementOf(running) && ddl.hasObjectsOf(running)) {
                    sighting.running = true;
                    sameAge = Math.min(sameAge, number(row.get(3)));
                } else {
                    sighting.other = true;
                    otherAge = Math.min(otherAge, number(row.get(3)));
                }
            }
        }
        sighting.superseded = sighting.running && otherAge < sameAge;
    }

    /** TiDB lists unfinished jobs first. Before 8.4 it reads its whole history for any query without a LIMIT. */
    private void lookAtJobs(int limit, Sighting sighting, Consumer<Sighting> then) {
        server.query(
                "SELECT JOB_ID, STATE, DB_NAME, TABLE_NAME, QUERY FROM information_schema.DDL_JOBS LIMIT " + limit,
                answer -> {
                    List<List<String>> rows = answer.rows();
                    sighting.incomplete |= answer.errorCode() != 0;
                    if (rows.size() == limit && !rows.get(limit - 1).get(1).equals("synced")) {
                        lookAtJobs(8 * limit, sighting, then);
                    } else {
                        readJobs(rows, sighting);
                        then.accept(sighting);
                    }
                });
    }

    private void readJobs(List<List<String>> rows, Sighting sighting) {
        Map<Long, List<String>> open = new TreeMap<>();
        rows.stream()
                .filter(row -> ddl.overlaps(objectOf(row)))
                .forEach(row -> open.putIfAbsent(number(row.get(0)), row)); // Subjobs repeat their job's id.
        open.values().removeIf(row -> FINISHED.contains(row.get(1)));
        open.forEach((id, row) -> {
            if (isJobOfRequest(row, rows)) {
                sighting.running = true;
                sighting.job = id;
                sighting.superseded = false;
            } else {
                sighting.other = true;
                sighting.superseded |= sighting.job != 0;
            }
        });
    }

    /** Up to 8.5, each job that the account may not see shifts the QUERY column by a row, which then has a statement on another table. */
    private boolean isJobOfRequest(List<String> job, List<List<String>> all) {
        DdlRequest shown = server.parse(job.get(4), job.get(2));
        if (shown != null && shown.overlaps(objectOf(job))) {
            return ddl.hasStatementOf(shown);
        }
        return all.stream()
                .map(row -> server.parse(row.get(4), job.get(2)))
                .anyMatch(any -> any != null && ddl.hasStatementOf(any));
    }

    /** A job on a database, or on several tables, names no single table. */
    private static SchemaObject objectOf(List<String> job) {
        String table = job.get(3).toLowerCase(Locale.ROOT);
        return new SchemaObject(
                job.get(2).toLowerCase(Locale.ROOT), table.isEmpty() || table.contains(",") ? null : table);
    }

    void stateOf(long job, Consumer<JobState> then) {
        server.query("SELECT STATE FROM information_schema.DDL_JOBS WHERE JOB_ID = " + job + " LIMIT 1", answer -> {
            if (answer.rows().isEmpty()) {
                then.accept(JobState.UNLISTED);
            } else {
                String state = answer.rows().get(0).get(0);
                then.accept(
                        state.equals("synced")
                                ? JobState.SUCCEEDED
                                : FINISHED.contains(state) ? JobState.FAILED : JobState.RUNNING);
            }
        });
    }

    private static long number(String text) {
        return text.matches("\\d+") ? new BigInteger(text).longValue() : 0;
    }
}
