package io.tidewire.replicator.ddl;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.replicator.schema.Entry;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.schema.TableStop;
import io.tidewire.replicator.server.ServerError;
import io.tidewire.replicator.server.StopException;
import io.tidewire.replicator.source.Source;
import io.tidewire.replicator.source.SourceStatement;
import io.tidewire.replicator.state.DdlJournal;
import io.tidewire.replicator.state.Ownership;
import io.tidewire.replicator.state.TaskState;
import io.tidewire.replicator.target.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies the statements of the binlog, each once: it records the intent, runs the DDL, and records the end. */
public final class DdlApplier {
    private static final Logger LOG = LoggerFactory.getLogger(DdlApplier.class);

    private final Source source;
    private final Target target;
    private final TaskState state;
    private final DdlJournal journal;
    private final Planner planner;
    private final DdlRunner runner;
    private final Views views;
    private final Recovery recovery;

    public DdlApplier(Source source, Target target, TaskState state) {
        this.source = source;
        this.target = target;
        this.state = state;
        journal = new DdlJournal(state);
        planner = new Planner(source, target);
        runner = new DdlRunner(source, target);
        views = new Views(source, target);
        recovery = new Recovery(target);
    }

    /** Applies those statements of the transaction at a place that an earlier run has not. */
    public void apply(String place, List<SourceStatement> statements) {
        for (int step = 0; step < statements.size(); step++) {
            SourceStatement statement = statements.get(step);
            if (!concernsTask(statement)) {
                LOG.info("Left out at {}, as {}: {}", place, whyLeftOut(statement), statement);
                continue;
            }
            target.session().doing("preparing " + statement);
            DdlJournal.Attempt attempt = journal.read(place).orElse(null);
            if (attempt != null && attempt.step() > step) {
                continue;
            }
            if (attempt == null || attempt.step() < step || !tookEffect(statement, attempt)) {
                attempt = new DdlJournal.Attempt(
                        place,
                        step,
                        DdlJournal.Stage.SENT,
                        "tidewire " + UUID.randomUUID(),
                        recovery.fingerprint(statement),
                        statement.toString());
                run(statement, attempt);
            }
            settle(statement, attempt);
        }
    }

    private boolean concernsTask(SourceStatement statement) {
        return statement.changesSelection()
                || statement.kind() == StatementKind.OTHER
                || (statement.kind() == StatementKind.CREATE_TEMPORARY
                        && target.ownership().has(statement.tables().get(0)));
    }

    private static String whyLeftOut(SourceStatement statement) {
        return switch (statement.kind()) {
            case PROGRAM -> "triggers, events and routines are not copied";
            case ACCOUNT -> "accounts and grants are not copied";
            case MAINTENANCE, SERVER_OBJECT, CREATE_TEMPORARY, DROP_TEMPORARY -> "it changes no table";
            default -> "it is outside the selection";
        };
    }

    private boolean tookEffect(SourceStatement statement, DdlJournal.Attempt attempt) {
        if (attempt.stage() != DdlJournal.Stage.SENT) {
            return attempt.stage() == DdlJournal.Stage.DONE;
        }
        Recovery.Verdict verdict = recovery.judge(statement, attempt);
        if (verdict == Recovery.Verdict.UNKNOWN) {
            throw new StopException("the answer to " + statement + " was lost, and the target's definitions cannot show"
                    + " whether it took effect. Look at the rows. If it did, run ["
                    + journal.sqlToMark(DdlJournal.Stage.DONE)
                    + "] on the target, and if not, [" + journal.sqlToMark(DdlJournal.Stage.STOPPED) + "].");
        }
        LOG.info(
                "The answer to this DDL was lost, and it {}: {}",
                verdict == Recovery.Verdict.TOOK_EFFECT ? "had taken effect" : "is safe to send again",
                statement);
        return verdict == Recovery.Verdict.TOOK_EFFECT;
    }

    private void run(SourceStatement statement, DdlJournal.Attempt attempt) {
        try {
            List<Step> steps = planner.plan(statement);
            state.transact(() -> journal.write(attempt));
            LOG.info("Applying at {}: {}", attempt.place(), statement);
            steps.forEach(step -> runner.run(step, attempt.marker()));
            if (statement.kind() == StatementKind.DEFINE_VIEW) {
                defineView(statement, attempt.marker());
            }
        } catch (StopException e) {
            state.transact(() -> journal.write(attempt.at(DdlJournal.Stage.STOPPED)));
            String problem = (e instanceof ServerError ? "" : "The statement is: " + statement + ". ")
                    + "If you make its change on the target by hand, or none is needed, say so there with ["
                    + journal.sqlToMark(DdlJournal.Stage.DONE) + "].";
            throw e instanceof TableStop table
                    ? table.and(problem)
                    : new StopException(e.getMessage() + " " + problem, e);
        }
    }

    private void defineView(SourceStatement statement, String marker) {
        TableName view = statement.tables().get(0);
        if (!statement.classified().tokens().has("VIEW", "IF", "NOT", "EXISTS")
                || !target.ownership().has(view)) {
            views.define(statement, marker).ifPresent(refusal -> views.leaveOut(view, refusal));
        }
    }

    /** Records the end, and reads back what the statement has left. */
    private void settle(SourceStatement statement, DdlJournal.Attempt attempt) {
        Ownership ownership = target.ownership();
        List<TableName> touched = statement.isOnDatabase()
                ? ownership.in(statement.namedDatabase())
                : statement.tables().stream()
                        .filter(source.selection()::has)
                        .distinct()
                        .toList();
        boolean onlyDrops =
                statement.isOnDatabase() || statement.classified().tokens().sees("DROP");
        Map<TableName, Entry> present = new HashMap<>();
        touched.stream()
                .filter(name -> !onlyDrops || ownership.has(name))
                .forEach(name -> target.catalog().entry(name).ifPresent(entry -> present.put(name, entry)));
        state.transact(() -> {
            journal.write(attempt.at(DdlJournal.Stage.DONE));
            for (TableName name : touched) {
                if (!present.containsKey(name)) {
                    ownership.remove(name);
                } else if (!ownership.has(name)) {
                    ownership.add(name);
                }
            }
        });
        target.forget(touched, statement.text().toUpperCase(Locale.ROOT).contains("REFERENCES"));
        // Loading a table checks it. A cascade can reach one that no row event names.
        present.forEach((name, entry) -> {
            if (entry.kind() != Entry.Kind.VIEW && !onlyDrops) {
                target.table(name);
            }
        });
    }
}
