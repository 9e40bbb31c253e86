package io.tidewire.proxy.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.tidewire.core.deadlock.History;
import io.tidewire.core.sql.Lexer;
import io.tidewire.core.sql.Syntax;
import io.tidewire.proxy.client.Account;
import io.tidewire.proxy.client.BackendClient;
import io.tidewire.proxy.client.RefusedException;
import io.tidewire.proxy.client.SqlShape;
import io.tidewire.proxy.ddl.DdlRequest;
import io.tidewire.proxy.routing.Migration;
import io.tidewire.proxy.routing.Side;
import io.tidewire.proxy.state.CarriedState;
import io.tidewire.proxy.wire.ErrPacket;
import io.tidewire.proxy.wire.ResultCapture;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tries the statements that the source has answered on the target too, on threads and connections of its own. A client's
 * session only adds to a bounded queue. What does not fit is left out, the most frequent shapes first. Thread-safe.
 */
public final class Mirror implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Mirror.class);
    private static final int RUNNERS = 2;
    private static final int QUEUE_LENGTH = 4_096;

    /** A shape that has been tried in the last second is tried again only while the queue is shorter than this. */
    private static final int SHORT_QUEUE = 16;

    private static final long MOST_BYTES = 32 << 20;
    private static final int MOST_SHAPES = 10_000;
    private static final String OTHER_SHAPES = "(further shapes)";

    /** A statement that cannot be prepared, a time limit, a lock conflict, or a cluster that is busy or changing. */
    static final Set<Integer> NO_VERDICT = Set.of(
            1040, 1053, 1205, 1213, 1295, 1317, 1836, 1290, 1969, 3024, 8027, 8028, 8112, 9001, 9002, 9003, 9004, 9005,
            9006, 9007, 9010, 9011);

    /** Logs in to one side as a client. */
    public interface Dialer {
        CompletableFuture<BackendClient> logIn(Side side, Account account, EventLoop loop);
    }

    /**
     * A client's statement, and the session that it ran in.
     *
     * @param execute the COM_STMT_EXECUTE of a prepared statement, with its types. Null if the proxy lacks some of its values.
     */
    public record Statement(
            Account account,
            String database,
            CarriedState.Settings settings,
            Syntax syntax,
            String sql,
            boolean prepared,
            byte @Nullable [] execute) {
        Statement withSql(String other) {
            return new Statement(account, database, settings, syntax, other, prepared, execute);
        }

        Statement followedBy(String query) {
            return new Statement(account, database, settings, syntax, query, false, null);
        }
    }

    private record Answered(Statement statement, @Nullable ResultCapture result, long nanos) {
        long bytes() {
            return statement.sql().length()
                    + (statement.execute() == null ? 0L : statement.execute().length)
                    + (result == null ? 0 : result.bytes());
        }
    }

    private record Job(Answered answered, Trial trial, Tally tally) {}

    private record Suspicion(Statement statement, Trial trial, Tally tally, boolean failed) {}

    private interface Step {
        void run() throws InterruptedException, ExecutionException;
    }

    private final BlockingQueue<Answered> intake = new ArrayBlockingQueue<>(QUEUE_LENGTH);
    private final BlockingQueue<Job> jobs = new ArrayBlockingQueue<>(QUEUE_LENGTH);
    private final BlockingQueue<Suspicion> suspicions = new ArrayBlockingQueue<>(64);
    private final AtomicLong queuedBytes = new AtomicLong();
    private final Map<String, Tally> tallies = new ConcurrentHashMap<>();
    private final ExecutorService threads = Executors.newCachedThreadPool(new DefaultThreadFactory("mirror", true));
    private final EventLoopGroup loops;
    private final Counter shed;
    private volatile boolean full;

    public Mirror(
            Dialer dialer, Migration.Replication replication, IoHandlerFactory transport, MeterRegistry registry) {
        loops = new MultiThreadIoEventLoopGroup(1, transport);
        shed = Counter.builder("tidewire.proxy.mirror.shed")
                .description("Statements that the mirror has left out under load")
                .register(registry);
        Function<Side, MirrorSessions> sessions = side -> new MirrorSessions(side, dialer, loops.next());
        repeat(this::sortSome);
        for (int i = 0; i < RUNNERS; i++) {
            MirrorSessions target = sessions.apply(Side.TARGET);
            repeat(() -> run(jobs.take(), target));
        }
        Rechecker rechecker = new Rechecker(sessions.apply(Side.SOURCE), sessions.apply(Side.TARGET), replication);
        repeat(() -> recheck(suspicions.take(), rechecker));
    }

    private void repeat(Step step) {
        threads.execute(() -> {
            try {
                while (true) {
                    try {
                        step.run();
                    } catch (ExecutionException e) {
                        LOG.debug("A connection of the mirror has failed", e);
                        TimeUnit.SECONDS.sleep(1);
                    } catch (RuntimeException e) {
                        // The message of a parse error could have a value.
                        LOG.error(
                                "The mirror has left out a statement after a fault in Tidewire. Please report it: {} at {}",
                                e.getClass().getName(),
                                List.of(e.getStackTrace()));
                    }
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
    }

    /** Whether a statement is worth copying for {@link #offer}. If not, it counts as left out. */
    public boolean hasRoom() {
        if (full) {
            shed.increment();
        }
        return !full;
    }

    /** Never waits. {@code result} is null if the client has not got the rows in the response itself. */
    public void offer(Statement statement, @Nullable ResultCapture result, long nanos) {
        if (!enqueue(intake, new Answered(statement, result, nanos), Function.identity())) {
            full = true;
        }
    }

    private <T> boolean enqueue(BlockingQueue<T> queue, T item, Function<T, Answered> content) {
        long bytes = content.apply(item).bytes();
        boolean taken = queuedBytes.addAndGet(bytes) <= MOST_BYTES && queue.offer(item);
        if (!taken) {
            queuedBytes.addAndGet(-bytes);
            shed.increment();
        }
        return taken;
    }

    /** It works in batches, so that no client's thread has to wake it. */
    private void sortSome() throws InterruptedException {
        List<Answered> batch = new ArrayList<>();
        intake.drainTo(batch);
        queuedBytes.addAndGet(-batch.stream().mapToLong(Answered::bytes).sum());
        full = false;
        batch.forEach(this::sort);
        TimeUnit.MILLISECONDS.sleep(10);
    }

    /** A multi-statement is only prepared, one statement at a time. */
    private void sort(Answered answered) {
        Statement whole = answered.statement();
        List<String> statements = whole.sql().indexOf(';') < 0
                ? List.of(whole.sql())
                : Lexer.statements(whole.sql(), whole.syntax()).stream()
                        .filter(sql -> !sql.isBlank())
                        .toList();
        for (String sql : statements) {
            Trial trial = Trial.of(sql, whole.syntax());
            if (trial.method() == Trial.Method.SKIP
                    || !whole.account().credential().isKnown()) {
                continue;
            } else if (statements.size() > 1 || (whole.prepared() && whole.execute() == null)) {
                trial = Trial.only(Trial.Method.PREPARE);
            }
            Tally tally = tallyOf(SqlShape.of(sql, whole.syntax()));
            boolean runs = trial.method() == Trial.Method.RUN || trial.method() == Trial.Method.COMPARE;
            if (tally.see() || (runs && jobs.size() < SHORT_QUEUE)) {
                enqueue(
                        jobs,
                        new Job(new Answered(whole.withSql(sql), answered.result(), answered.nanos()), trial, tally),
                        Job::answered);
            } else if (runs) {
                shed.increment();
            }
        }
    }

    private Tally tallyOf(String shape) {
        String id = UUID.nameUUIDFromBytes(shape.toLowerCase(Locale.ROOT).getBytes(UTF_8))
                .toString()
                .replace("-", "")
                .substring(0, 12);
        return tallies.size() >= MOST_SHAPES && !tallies.containsKey(id)
                ? tallies.computeIfAbsent("further", key -> new Tally(key, OTHER_SHAPES))
                : tallies.computeIfAbsent(
                        id, key -> new Tally(key, History.shorten(shape).replace("\uFFFF", " ... ")));
    }

    /** Tries a statement, and returns the error if it is a verdict on the statement or the account. */
    static Optional<String> attempt(
            MirrorSessions target, Statement statement, Trial trial, Consumer<BackendClient.Answer> onSuccess)
            throws InterruptedException, ExecutionException {
        try {
            BackendClient.Answer answer = target.attempt(statement, trial.method());
            byte[] error = answer.response().error();
            if (error == null) {
                onSuccess.accept(answer);
            }
            return error == null || NO_VERDICT.contains(ErrPacket.codeOf(error))
                    ? Optional.empty()
                    : Optional.of(SqlShape.error(error, statement.sql()));
        } catch (ExecutionException e) {
            RefusedException refusal = RefusedException.in(e)
                    .filter(found -> !NO_VERDICT.contains(found.code()))
                    .orElseThrow(() -> e);
            return Optional.of(String.valueOf(refusal.getMessage()));
        }
    }

    private void run(Job job, MirrorSessions target) throws InterruptedException, ExecutionException {
        Answered original = job.answered();
        queuedBytes.addAndGet(-original.bytes());
        Trial.Method method = job.trial().method();
        if (!target.admits(original.statement())) {
            // One finding says that, and not one for each shape.
            Tally account = tallyOf("(any statement of user "
                    + DdlRequest.printable(
                            original.statement().account().login().identity().user())
                    + ", whose account tidewire accounts can make)");
            account.see();
            suspect(new Job(original, Trial.only(Trial.Method.PREPARE), account), true);
            return;
        }
        Optional<String> error = attempt(target, original.statement(), job.trial(), answer -> {
            if (method == Trial.Method.RUN || method == Trial.Method.COMPARE) {
                job.tally().timed(original.nanos(), answer.nanos());
            }
            if (method == Trial.Method.COMPARE
                    && original.statement().settings().complete()
                    && mayDiffer(original.result(), answer.result(), job.trial())) {
                suspect(job, false);
            }
        });
        job.tally().tried();
        if (error.isPresent()) {
            suspect(job, true);
        }
    }

    private static boolean mayDiffer(@Nullable ResultCapture original, ResultCapture mirrored, Trial trial) {
        return trial.countsRows()
                || (original != null
                        && original.isWhole()
                        && (!mirrored.isWhole()
                                || Rows.of(original)
                                        .difference(Rows.of(mirrored), trial.ordered())
                                        .isPresent()));
    }

    private void suspect(Job job, boolean failed) {
        if (job.tally().startRecheck()
                && !suspicions.offer(new Suspicion(job.answered().statement(), job.trial(), job.tally(), failed))) {
            job.tally().endRecheck();
        }
    }

    private static void recheck(Suspicion suspicion, Rechecker rechecker)
            throws InterruptedException, ExecutionException {
        try {
            if (suspicion.failed()) {
                rechecker.error(suspicion.statement(), suspicion.trial()).ifPresent(suspicion.tally()::failed);
            } else {
                rechecker.difference(suspicion.statement(), suspicion.trial()).ifPresent(suspicion.tally()::differed);
            }
        } finally {
            rechecker.end();
            suspicion.tally().endRecheck();
        }
    }

    /** Returns what has been found since the last call. */
    public List<ShapeTotals> drain() {
        return tallies.values().stream()
                .flatMap(tally -> tally.drain().stream())
                .toList();
    }

    @Override
    public void close() {
        threads.shutdownNow();
        loops.shutdownGracefully(0, 0, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}
