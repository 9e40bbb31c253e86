package io.tidewire.replicator.state;

import io.tidewire.replicator.server.Sql;
import io.tidewire.replicator.server.StopException;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** The record of the task's latest DDL. A DDL commits alone, so progress cannot tell whether it has run. */
public final class DdlJournal {
    /** How far a DDL has come. */
    public enum Stage {
        /** It may have reached the server. */
        SENT,
        /** It was refused, by us or by the server, and did not take effect. */
        STOPPED,
        /** It took effect, or an operator has made its change by hand. */
        DONE
    }

    /**
     * One DDL.
     *
     * @param place its transaction's place in the binlog
     * @param step its number within that transaction
     * @param marker the comment that it was sent with
     * @param fingerprint a digest of its tables' definitions before it was sent
     */
    public record Attempt(String place, int step, Stage stage, String marker, String fingerprint, String summary) {
        public Attempt at(Stage next) {
            return new Attempt(place, step, next, marker, fingerprint, summary);
        }
    }

    private final TaskState state;

    public DdlJournal(TaskState state) {
        this.state = state;
    }

    /** The latest attempt, if it belongs to the transaction at this place. */
    public Optional<Attempt> read(String place) {
        return state
                .session()
                .query(
                        "SELECT place, step, state, marker, fingerprint, summary FROM tidewire.ddl WHERE task = ?",
                        state.task())
                .stream()
                .filter(row -> row.text(0).equals(place))
                .findFirst()
                .map(row -> new Attempt(
                        place, (int) row.number(1), stage(row.text(2)), row.text(3), row.text(4), row.text(5)));
    }

    private static Stage stage(String text) {
        return Arrays.stream(Stage.values())
                .filter(stage -> stage.name().equalsIgnoreCase(text))
                .findFirst()
                .orElseThrow(() -> new StopException("the state in tidewire.ddl must be sent, stopped or done."));
    }

    /** Call it in a transaction of the task. */
    public void write(Attempt attempt) {
        state.session()
                .execute(
                        "REPLACE INTO tidewire.ddl VALUES (?, ?, ?, ?, ?, ?, ?)",
                        state.task(),
                        attempt.place(),
                        attempt.step(),
                        attempt.stage().name().toLowerCase(Locale.ROOT),
                        attempt.marker(),
                        attempt.fingerprint(),
                        attempt.summary());
    }

    /** The statement by which an operator says how far the DDL has come. */
    public String sqlToMark(Stage stage) {
        return "UPDATE tidewire.ddl SET state = '" + stage.name().toLowerCase(Locale.ROOT) + "' WHERE task = "
                + Sql.text(state.task());
    }
}
