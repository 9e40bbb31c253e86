package io.tidewire.replicator.migration;

import io.tidewire.core.sql.Classified;
import io.tidewire.core.sql.Classifier;
import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.ddl.Plan;
import io.tidewire.replicator.mysql.sink.ddl.Step;
import io.tidewire.replicator.mysql.sink.state.DdlJournal;
import io.tidewire.replicator.mysql.sink.state.SqlStateStore;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Records;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The skip-ddl and replace-ddl commands, for the DDL that a task is stopped at. The task's next run acts on them. */
public record DdlOrders(Session target, String task) {

    /** Marks the DDL as done, and returns its summary and binlog position. */
    public String skip() {
        return order(
                attempt -> new DdlJournal(target, task).write(attempt.at(DdlJournal.Stage.DONE, attempt.part()), null));
    }

    /** Replaces the DDL's remaining steps with {@code statements}, and returns its summary and binlog position. */
    public String replace(List<String> statements) {
        for (String sql : statements) {
            Classified classified = Classifier.classify(sql, Syntax.DEFAULT);
            Tokens rest = classified.tokens();
            if (!classified.kind().definesData() || (rest.seek(";") && !rest.atEnd())) {
                throw new StopException(
                        StopCode.ORDER_REFUSED,
                        "Each --sql has to be one CREATE, ALTER, RENAME, TRUNCATE or DROP of a database, table, index, view or sequence, since nothing else can be proved to have run once.");
            }
        }
        return order(attempt -> {
            Plan old = new DdlJournal(target, task)
                    .plan()
                    .map(json -> Records.parse(json, Plan.class))
                    .orElse(Plan.of(List.of(), List.of()));
            List<Step> steps = new ArrayList<>(old.steps().subList(0, attempt.part()));
            statements.forEach(sql -> steps.add(Step.of(sql)));
            new DdlJournal(target, task)
                    .write(
                            attempt.at(DdlJournal.Stage.REPLACED, attempt.part()),
                            Records.print(Plan.of(steps, old.notes())));
        });
    }

    private String order(Consumer<DdlJournal.Attempt> change) {
        target.begin();
        // Fail the next commit of a replicator that has just started, so that it reads the journal again.
        SqlStateStore.fenceOff(target, task);
        DdlJournal.Attempt attempt = new DdlJournal(target, task)
                .latest()
                .filter(latest ->
                        latest.stage() == DdlJournal.Stage.STOPPED || latest.stage() == DdlJournal.Stage.REPLACED)
                .orElseThrow(
                        () -> new StopException(StopCode.ORDER_REFUSED, "Task " + task + " is not stopped at a DDL."));
        change.accept(attempt);
        target.execute("COMMIT");
        return attempt.summary() + ", at " + attempt.place();
    }
}
