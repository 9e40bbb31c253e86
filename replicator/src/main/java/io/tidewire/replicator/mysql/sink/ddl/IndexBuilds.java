package io.tidewire.replicator.mysql.sink.ddl;

import io.tidewire.core.sql.Classified;
import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.RecopyRequest;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.IndexJournal;
import io.tidewire.replicator.mysql.sink.state.SqlStateStore;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Futures;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Builds non-unique indexes on sessions of their own, so that rows go on arriving meanwhile. Such an index changes no row and
 * refuses none. A build starts like any DDL, and moves from the DDL journal to the {@link IndexJournal} only if it is slow. Its
 * session is {@linkplain TaskLock#reserveIndexBuild reserved} before the build is journaled. Only the task's thread may call it.
 */
public final class IndexBuilds implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(IndexBuilds.class);
    private static final Duration FOREGROUND = Duration.ofSeconds(1);

    /** A build's session, and the work on it: sending the statement, or finding out what became of it. */
    private record Running(IndexJournal.Build build, Session session, CompletableFuture<DdlRecovery.Verdict> outcome) {}

    private final Session target;
    private final SqlStateStore store;
    private final TaskTables tables;
    private final DdlRunner runner;
    private final Supplier<Session> sessions;
    private final IndexJournal journal;
    private final ExecutorService threads = Futures.threads("index-builder");
    private final Map<TableName, Running> running = new HashMap<>();

    /** The tables whose cached definitions may lack an index. */
    private final Set<TableName> built = new HashSet<>();

    private boolean recovered;
    private @Nullable Session reserved;

    public IndexBuilds(
            Session target, SqlStateStore store, TaskTables tables, DdlRunner runner, Supplier<Session> sessions) {
        this.target = target;
        this.store = store;
        this.tables = tables;
        this.runner = runner;
        this.sessions = sessions;
        journal = new IndexJournal(target, store.task());
    }

    /** Whether a plan does nothing but add non-unique indexes on plain columns. */
    static boolean suits(Plan plan, SourceStatement origin) {
        if (plan.steps().size() != 1
                || plan.recopy() != null
                || !plan.checks().isEmpty()
                || !plan.doubtfulIndexes().isEmpty()
                || !plan.steps().get(0).borrowed()) {
            return false;
        }
        Classified step = plan.steps().get(0).in(origin).classified();
        List<Tokens> clauses = step.body().items();
        boolean adds = step.kind() == StatementKind.CHANGE_INDEX
                ? step.tokens().sees("CREATE", "INDEX")
                : step.kind() == StatementKind.ALTER_TABLE
                        && clauses.stream()
                                .allMatch(clause -> clause.sees("ADD", "INDEX")
                                        || clause.sees("ADD", "KEY")
                                        || clause.peek().is("ALGORITHM", "LOCK"));
        return adds
                && !step.body().has("PARTITION")
                && !step.body().has("COPY")
                && clauses.stream().noneMatch(IndexBuilds::hasExpression);
    }

    private static boolean hasExpression(Tokens clause) {
        Tokens in = clause.copy();
        while (!in.atEnd() && !in.sees("(")) {
            in.next();
        }
        return in.sees("(") && in.group().items().stream().anyMatch(part -> part.sees("("));
    }

    /** A session for a table's build, once no earlier session can send one. */
    Session reserve(TableName table) {
        Session session = sessions.get();
        reserved = session;
        lock(session, table);
        return session;
    }

    private void lock(Session session, TableName table) {
        session.doing("waiting for an earlier build of an index on " + table);
        store.lock().reserveIndexBuild(session, table);
    }

    /**
     * Sends a statement that the DDL journal has, on a session from {@link #reserve}. Throws its failure if that comes at once.
     *
     * @return false if it is still running. Then {@link #keep} has to be called, in the transaction that ends its DDL.
     */
    boolean send(IndexJournal.Build build, Session session) {
        Running started = start(build, session);
        if (!await(started)) {
            LOG.info("Rows go on arriving while the target builds the index: {}", build.summary());
            return false;
        }
        running.remove(build.table());
        session.close();
        Futures.result(started.outcome());
        return true;
    }

    void keep(IndexJournal.Build build) {
        journal.put(build, FOREGROUND.toSeconds());
    }

    private Running start(IndexJournal.Build build, Session session) {
        return track(build, session, () -> {
            runner.on(session)
                    .run(
                            Step.borrowing(build.text()),
                            statementOf(build),
                            build.sending().marker());
            return DdlRecovery.Verdict.TOOK_EFFECT;
        });
    }

    private Running track(IndexJournal.Build build, Session session, Supplier<DdlRecovery.Verdict> work) {
        Running started = new Running(build, session, CompletableFuture.supplyAsync(work, threads));
        running.put(build.table(), started);
        return started;
    }

    private SourceStatement statementOf(IndexJournal.Build build) {
        return runner.parser().parse(build.database(), build.text(), build.settings());
    }

    private static boolean await(Running build) {
        try {
            return Futures.await(build.outcome(), FOREGROUND);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RetryException("The wait for an index was interrupted.", e);
        }
    }

    /** Takes up the builds of earlier runs, and deals with those that have ended. Returns whether any is left. */
    public boolean poll() {
        if (!recovered) {
            recovered = true;
            for (IndexJournal.Build build : journal.all().keySet()) {
                Session session = sessions.get();
                track(build, session, () -> {
                    lock(session, build.table());
                    session.doing("finding out what became of " + build.summary());
                    DdlRecovery.Verdict verdict =
                            new DdlRecovery(session, store.task()).judge(statementOf(build), build.sending());
                    verdict.log(build.summary());
                    return verdict;
                });
            }
        }
        List.copyOf(running.values()).stream()
                .filter(build -> build.outcome().isDone())
                .forEach(this::finish);
        return !running.isEmpty();
    }

    private void finish(Running ended) {
        IndexJournal.Build build = ended.build();
        TableName table = build.table();
        boolean matters = tables.follows(table) && tables.owns(table);
        DdlRecovery recovery = new DdlRecovery(target, store.task());
        DdlRecovery.Verdict verdict = verdictOf(ended, recovery, matters);
        if (verdict == DdlRecovery.Verdict.SEND_AGAIN && matters) {
            IndexJournal.Build again = build.sentAs(recovery.before(statementOf(build)));
            store.transact(() -> journal.put(again, 0));
            start(again, ended.session());
            return;
        }
        store.transact(() -> {
            journal.remove(table);
            if (verdict == DdlRecovery.Verdict.UNKNOWN && matters) {
                store.tables()
                        .requestRecopy(
                                table,
                                new RecopyRequest(
                                        "the target has refused an index, or cannot prove that it has built it"));
            }
        });
        running.remove(table);
        ended.session().close();
        built.add(table);
        if (verdict == DdlRecovery.Verdict.TOOK_EFFECT) {
            LOG.info("The target has built the index: {}", build.summary());
        }
    }

    private DdlRecovery.Verdict verdictOf(Running ended, DdlRecovery recovery, boolean matters) {
        IndexJournal.Build build = ended.build();
        try {
            return Futures.result(ended.outcome());
        } catch (ServerError e) {
            if (recovery.mayTakeEffect(statementOf(build), build.sending())) {
                throw new RetryException(e.getMessage() + " Its DDL job may still take effect.", e);
            }
            if (matters && !e.refusesSql()) {
                throw new StopException(
                        StopCode.DDL_FAILED,
                        e.getMessage()
                                + " Once the cause is mended, a restart builds the index again. Or run tidewire recopy for "
                                + build.table() + ".",
                        e);
            }
            return DdlRecovery.Verdict.UNKNOWN;
        }
    }

    /** Waits for the builds that a DDL of the source may depend on, or whose table's definition it may change. */
    void awaitBefore(SourceStatement statement) {
        poll();
        boolean any = statement.isOnDatabase()
                || (!running.isEmpty() && statement.words().contains("references"));
        await(
                any
                        ? Set.copyOf(running.keySet())
                        : Stream.concat(statement.tables().stream(), tables.keysAffectedBy(statement).stream())
                                .toList());
        built.forEach(tables::invalidate);
        built.clear();
    }

    /** Waits until no index is being built on these tables. */
    public void await(Collection<TableName> names) {
        poll();
        for (TableName name : names) {
            if (running.containsKey(name)) {
                LOG.info("Waiting for the index that the target is building on {}", name);
            }
            for (Running build = running.get(name); build != null; build = running.get(name)) {
                await(build);
                target.execute("DO 0"); // The task's session would time out.
                poll();
            }
        }
    }

    /** A statement that is still running is left to the server, as in a crash. */
    @Override
    public void close() {
        running.values().forEach(build -> build.session().abandon("the task starts again from stored progress"));
        Optional.ofNullable(reserved).filter(session -> !session.isClosed()).ifPresent(Session::close);
        threads.shutdown();
    }
}
