package io.tidewire.proxy.mirror;

import io.tidewire.proxy.client.BackendClient;
import io.tidewire.proxy.routing.Migration;
import io.tidewire.proxy.wire.ErrPacket;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;

/**
 * Confirms what looks like an error or a difference, so that lag, a changing row or an open row order is never blamed on the
 * target. One thread uses it.
 *
 * <p>It reads from the source, waits until the target has all that the source had then, reads from the target, and reads
 * from the source again. A difference counts only if each side gives one and the same result in all of several such rounds.
 */
final class Rechecker {
    /** A row that flips between two values at random passes so many rounds less than once in ten million rechecks. */
    private static final int ROUNDS = 10;

    /** After a query on the source it rests this many times as long, so it takes a tenth of one connection at most. */
    private static final int REST_FACTOR = 9;

    /** The database, table or column has been dropped since the statement ran. */
    private static final Set<Integer> GONE = Set.of(1049, 1054, 1146);

    private final MirrorSessions source;
    private final MirrorSessions target;
    private final Migration.Replication replication;

    /** A result, and what FOUND_ROWS() gives after it if the statement has SQL_CALC_FOUND_ROWS. */
    private record Reading(Rows rows, String foundRows) {
        Optional<String> difference(Reading onTarget, boolean ordered) {
            return rows.difference(onTarget.rows, ordered)
                    .or(() -> Optional.of("FOUND_ROWS() gives another count after it")
                            .filter(any -> !foundRows.equals(onTarget.foundRows)));
        }
    }

    private record Difference(String text, int columns) {}

    Rechecker(MirrorSessions source, MirrorSessions target, Migration.Replication replication) {
        this.source = source;
        this.target = target;
        this.replication = replication;
    }

    /** The error that the target still gives once it has caught up, for a statement that the source still takes. */
    Optional<String> error(Mirror.Statement statement, Trial trial) throws InterruptedException, ExecutionException {
        Optional<String> error =
                replication.catchUp() ? Mirror.attempt(target, statement, trial, answer -> {}) : Optional.empty();
        byte[] onSource = error.isEmpty()
                ? null
                : source.attempt(statement, Trial.Method.PREPARE).response().error();
        return onSource != null && GONE.contains(ErrPacket.codeOf(onSource)) ? Optional.empty() : error;
    }

    Optional<String> difference(Mirror.Statement statement, Trial trial)
            throws InterruptedException, ExecutionException {
        Optional<Difference> found = steadyDifference(statement, trial);
        if (found.isPresent() && trial.mayHaveTies()) {
            found = steadyDifference(
                    statement.withSql(
                            trial.withoutTies(statement.sql(), found.get().columns())),
                    trial);
        }
        return found.map(Difference::text);
    }

    /** Each recheck has new sessions, which have the servers' present settings. */
    void end() {
        source.closeAll();
        target.closeAll();
    }

    private Optional<Difference> steadyDifference(Mirror.Statement statement, Trial trial)
            throws InterruptedException, ExecutionException {
        Optional<Reading> expected = read(source, statement, trial);
        Optional<Reading> got = Optional.empty();
        for (int round = 0; round < ROUNDS; round++) {
            if (expected.isEmpty() || !replication.catchUp() || differs(expected, read(source, statement, trial))) {
                return Optional.empty();
            }
            Optional<Reading> now = read(target, statement, trial);
            got = round == 0 ? now : got;
            if (now.isEmpty()
                    || expected.get().difference(now.get(), trial.ordered()).isEmpty()
                    || differs(got, now)
                    || differs(expected, read(source, statement, trial))) {
                return Optional.empty();
            }
        }
        Reading onSource = expected.orElseThrow();
        return onSource.difference(got.orElseThrow(), trial.ordered())
                .map(text -> new Difference(text, onSource.rows().columns()));
    }

    private static boolean differs(Optional<Reading> one, Optional<Reading> other) {
        return one.isEmpty()
                || other.isEmpty()
                || one.get().difference(other.get(), false).isPresent();
    }

    /** Empty if the query fails, or its result is too large. */
    private Optional<Reading> read(MirrorSessions side, Mirror.Statement statement, Trial trial)
            throws InterruptedException, ExecutionException {
        BackendClient.Answer answer = side.attempt(statement, Trial.Method.RUN);
        String foundRows = trial.countsRows()
                ? side.attempt(statement.followedBy("SELECT FOUND_ROWS()"), Trial.Method.RUN)
                        .result()
                        .rows()
                        .toString()
                : "";
        TimeUnit.NANOSECONDS.sleep(side.equals(source) ? answer.nanos() * REST_FACTOR : 0);
        return answer.response().error() == null && answer.result().isWhole()
                ? Optional.of(new Reading(Rows.of(answer.result()), foundRows))
                : Optional.empty();
    }
}
