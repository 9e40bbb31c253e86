package io.tidewire.replicator.mysql.sink.ddl;

import static java.util.Objects.requireNonNullElse;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.DdlJournal;
import io.tidewire.replicator.mysql.sink.state.DdlJournal.Attempt;
import io.tidewire.replicator.mysql.sink.state.DdlJournal.Sending;
import io.tidewire.replicator.mysql.sink.state.DdlJournal.Stage;
import io.tidewire.replicator.mysql.sink.state.IndexJournal;
import io.tidewire.replicator.mysql.sink.state.SqlStateStore;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Records;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies each DDL exactly once. It journals the plan, each step before the step is sent, and the completion. */
public record DdlApplier(
        Session target,
        SqlStateStore store,
        TaskTables tables,
        TargetDialect dialect,
        Planner planner,
        DdlRunner runner,
        Views views,
        IndexBuilds indexes) {
    private static final Logger LOG = LoggerFactory.getLogger(DdlApplier.class);
    private static final int UNKNOWN_DATABASE = 1049;
    private static final Set<Integer> UNKNOWN_CONSTRAINT = Set.of(1091, 3821, 3940);

    /** See {@link Sink#apply}. */
    public void apply(Ddl ddl, Consumer<Recopy> requestCopy) {
        target.doing("preparing " + ddl.statement());
        DdlJournal journal = new DdlJournal(target, store.task());
        Attempt found = journal.latest()
                .filter(attempt ->
                        Transaction.samePlace(attempt.place(), ddl.id().place()))
                .orElse(null);
        if (found == null || found.step() < ddl.id().step()) {
            indexes.awaitBefore(ddl.statement());
            String summary = ddl.statement().toString();
            Attempt first = new Attempt(ddl.id().place(), ddl.id().step(), Stage.STOPPED, 0, summary, Sending.NONE);
            new Run(ddl, requestCopy, first, null).finish();
        } else if (found.step() == ddl.id().step()) {
            Optional<Plan> stored = journal.plan().map(json -> Records.parse(json, Plan.class));
            new Run(ddl, requestCopy, found, stored.orElse(null)).finish();
        }
    }

    /**
     * Whether the task's rules may be the cause. Under a --rename, constraints are named after another table, and a database may
     * not exist yet. A --drop-column takes indexes, constraints and partitions with it.
     */
    private static boolean mayBeCausedByRules(ServerError error, SourceStatement statement) {
        Router router = statement.router();
        if (error.refusesSql()
                && statement.tables().stream()
                        .anyMatch(name -> !router.filters()
                                .droppedFrom(router.onSource(name))
                                .isEmpty())) {
            return true;
        }
        Tokens body = statement.classified().body();
        return !statement.router().routes().isEmpty()
                && (error.code() == UNKNOWN_DATABASE
                        || (UNKNOWN_CONSTRAINT.contains(error.code())
                                && Stream.of("FOREIGN", "CONSTRAINT", "CHECK")
                                        .anyMatch(word -> body.has("DROP", word))));
    }

    /** Runs one DDL from its journaled stage to the end. A method that returns a {@link Recopy} has given up on the DDL. */
    private final class Run {
        private final Catalog catalog = new Catalog(target);
        private final DdlJournal journal = new DdlJournal(target, store.task());
        private final DdlRecovery recovery = new DdlRecovery(target, store.task());
        private final Ddl ddl;
        private final Consumer<Recopy> requestCopy;

        /** The DDL in the character set in which the target gets it. */
        private final SourceStatement statement;

        private Attempt attempt;
        private Plan plan;
        private boolean planStored;
        private IndexJournal.@Nullable Build inBackground;

        Run(Ddl ddl, Consumer<Recopy> requestCopy, Attempt attempt, @Nullable Plan stored) {
            this.ddl = ddl;
            this.requestCopy = requestCopy;
            this.attempt = attempt;
            statement = dialect.translates() ? ddl.statement().inUtf8() : ddl.statement();
            plan = requireNonNullElse(stored, Plan.NOTHING);
            planStored = stored != null;
        }

        void finish() {
            Optional<Recopy> recopy = attempt.stage() == Stage.SENT ? recover() : Optional.empty();
            if (recopy.isEmpty() && attempt.stage() != Stage.DONE) {
                recopy = runOrStop();
            }
            if (recopy.isPresent()) {
                LOG.info("In place of the DDL at {}, its tables are copied: {}", attempt.place(), statement);
                requestCopy.accept(recopy.get());
                copyDrifted(); // The steps that did run may have dropped keys of other tables.
                replan(Plan.NOTHING);
            }
            attempt = attempt.at(Stage.DONE, attempt.part());
            store.transact(() -> {
                record();
                Optional.ofNullable(inBackground).ifPresent(indexes::keep);
                plan.notes().forEach(entry -> store.mappings().put(entry.name(), entry.notes()));
            });
        }

        private Optional<Recopy> recover() {
            target.doing("finding out what became of " + statement);
            if (attempt.part() >= plan.steps().size()) {
                return Optional.of(
                        new Recopy(statement.tables(), "the target has kept only a part of the record of a DDL"));
            }
            SourceStatement sent = plan.steps().get(attempt.part()).in(statement);
            if (IndexBuilds.suits(plan, statement)) {
                indexes.reserve(statement.tables().get(0)).close();
            }
            DdlRecovery.Verdict verdict = recovery.judge(sent, attempt.sending());
            if (verdict == DdlRecovery.Verdict.UNKNOWN) {
                return Optional.of(new Recopy(
                        statement.tables(),
                        "the answer to a DDL was lost, and the target cannot prove what became of it"));
            }
            verdict.log(sent);
            attempt = attempt.at(Stage.SENT, attempt.part() + (verdict == DdlRecovery.Verdict.TOOK_EFFECT ? 1 : 0));
            return Optional.empty();
        }

        private Optional<Recopy> runOrStop() {
            try {
                boolean isNew = attempt.stage() == Stage.STOPPED && attempt.part() == 0;
                if (isNew) {
                    planAfresh();
                }
                Optional<Recopy> recopy = isNew ? Optional.empty() : planner.dependsOnPending(statement);
                while (recopy.isEmpty() && attempt.part() < plan.steps().size()) {
                    recopy = sendNext();
                }
                return recopy.or(() -> Optional.ofNullable(plan.recopy()))
                        .or(() -> wrongResult().map(reason -> new Recopy(statement.changedTables(), reason)));
            } catch (StopException e) {
                attempt = attempt.at(Stage.STOPPED, attempt.part());
                store.transact(this::record);
                String remedy = (e instanceof ServerError && plan.steps().size() < 2
                                ? ""
                                : "The statement is: " + statement + ". ")
                        + (attempt.part() > 0
                                ? "Of its " + plan.steps().size() + " parts, " + attempt.part() + " are done. "
                                : "")
                        + "If you make its change on the target by hand, or none is needed, run tidewire skip-ddl. To run other statements in its place, use tidewire replace-ddl.";
                throw e instanceof TableStop table
                        ? table.and(remedy)
                        : new StopException(
                                e.stopCode() == StopCode.SERVER_ERROR ? StopCode.DDL_FAILED : e.stopCode(),
                                e.getMessage() + " " + remedy,
                                e);
            }
        }

        private void planAfresh() {
            replan(Plan.NOTHING);
            copyDrifted();
            replan(planner.plan(ddl, statement));
            if (plan.recopy() == null || !plan.steps().isEmpty()) {
                LOG.info("Applying at {}: {}", attempt.place(), statement);
            }
        }

        /**
         * Requests a copy of each table whose foreign keys someone has changed on the target. The keys are read back after the
         * DDL, so such a change would otherwise enter the schema history.
         */
        private void copyDrifted() {
            requestCopy.accept(new Recopy(
                    tables.keysAffectedBy(statement).stream()
                            .filter(name -> tables.owns(name) && tables.follows(name))
                            .filter(name -> !ForeignKey.areAlike(
                                    catalog.foreignKeys(name),
                                    tables.foreignKeys().of(name)))
                            .toList(),
                    "its foreign keys on the target are no longer those of the source"));
        }

        private void replan(Plan other) {
            plan = other;
            planStored = false;
        }

        private void record() {
            journal.write(attempt, planStored ? null : Records.print(plan));
            planStored = true;
        }

        private Optional<Recopy> sendNext() {
            Step step = plan.steps().get(attempt.part());
            SourceStatement part = step.in(statement);
            Session ownSession = IndexBuilds.suits(plan, statement)
                    ? indexes.reserve(statement.tables().get(0))
                    : null;
            Sending sending = recovery.before(part);
            attempt = new Attempt(
                    attempt.place(), attempt.step(), Stage.SENT, attempt.part(), attempt.summary(), sending);
            store.transact(this::record);
            if (plan.steps().size() > 1) {
                LOG.info("Part {} of {}: {}", attempt.part() + 1, plan.steps().size(), part);
            }
            try {
                if (ownSession != null) {
                    IndexJournal.Build build = new IndexJournal.Build(
                            statement.tables().get(0),
                            part.database(),
                            part.text(),
                            part.settings(),
                            attempt.summary(),
                            sending);
                    inBackground = indexes.send(build, ownSession) ? null : build;
                } else if (step.borrowed() && part.kind() == StatementKind.DEFINE_VIEW) {
                    views.define(part, sending.marker())
                            .ifPresent(refusal -> views.leaveOut(part.tables().get(0), refusal));
                } else {
                    runner.run(recovery.witnessed(step, part, sending), statement, sending.marker());
                }
            } catch (ServerError e) {
                if (recovery.mayTakeEffect(part, sending)) {
                    throw new RetryException(e.getMessage() + " Its DDL job may still take effect.", e);
                }
                boolean fromSource = step.borrowed() || part.kind() == StatementKind.RENAME_TABLE;
                if (fromSource
                        && !statement.isOnDatabase()
                        && (((dialect.translates() || !tables.isComplete()) && e.refusesSql())
                                || mayBeCausedByRules(e, statement))) {
                    return Optional.of(
                            new Recopy(statement.changedTables(), "the target refuses its DDL with " + e.answer()));
                }
                throw e;
            }
            attempt = attempt.at(Stage.SENT, attempt.part() + 1);
            return Optional.empty();
        }

        /** How the table differs from what the plan expects. Empty if it does not. */
        private Optional<String> wrongResult() {
            if (plan.columns().isEmpty()
                    && plan.doubtfulIndexes().isEmpty()
                    && plan.checks().isEmpty()) {
                return Optional.empty();
            }
            TableName table =
                    statement.changedTables().get(statement.changedTables().size() - 1);
            // Most table map events have no column names, so nothing would notice later that two columns have swapped
            // places.
            if (!plan.columns().isEmpty()
                    && !catalog.columns(table).stream()
                            .map(Column::name)
                            .toList()
                            .equals(plan.columns())) {
                return Optional.of("the DDL has left other columns on the target than on the source");
            }
            // MySQL and MariaDB drop an implicit index exactly when the source does, so an index that is gone here is
            // gone there too.
            for (Index index : plan.doubtfulIndexes()) {
                if (catalog.indexes(table).stream()
                        .anyMatch(kept -> kept.name().equalsIgnoreCase(index.name())
                                && !kept.unique()
                                && kept.columns().size() == index.columns().size())) {
                    return Optional.of("the source may have replaced its index " + index.name()
                            + ", and later DDL hides whether it did");
                }
            }
            return plan.checks().stream()
                    .flatMap(check -> DdlRunner.first(
                            target, check, table, plan.steps().get(0).zone())
                            .stream())
                    .filter(row -> row.number(0) != 1)
                    .findFirst()
                    .map(row -> "the DDL has left other values in its rows on the target than on the source");
        }
    }
}
