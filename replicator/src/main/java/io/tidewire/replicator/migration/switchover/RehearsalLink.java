package io.tidewire.replicator.migration.switchover;

import io.tidewire.replicator.model.task.RehearsedShape;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.RehearsalStore;
import io.tidewire.replicator.mysql.sink.state.Seal;
import io.tidewire.replicator.mysql.sink.state.TaskProgress;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Futures;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a mirroring proxy needs of its task: a place for its results, and to know when the target has caught up. */
public final class RehearsalLink implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RehearsalLink.class);
    private static final Duration STORE_EVERY = Duration.ofSeconds(1);
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final int READ_TIMEOUT_MILLIS = 10_000;

    private final ServerUrl source;
    private final ServerUrl target;
    private final String task;
    private final ExecutorService thread = Futures.threads("rehearsal");
    private final List<Session> sessions = new CopyOnWriteArrayList<>();

    public RehearsalLink(ServerUrl source, ServerUrl target, String task) {
        this.source = source;
        this.target = target;
        this.task = task;
    }

    /** Stores what {@code found} gives, every second. It is not asked while the target is down, and so loses nothing. */
    public void start(Supplier<List<RehearsedShape>> found) {
        thread.execute(() -> {
            List<RehearsedShape> unstored = List.of();
            try {
                for (; ; Clock.SYSTEM.sleep(STORE_EVERY)) {
                    try (Session to = connect("target", target)) {
                        for (; ; Clock.SYSTEM.sleep(STORE_EVERY)) {
                            unstored = unstored.isEmpty() ? found.get() : unstored;
                            if (!unstored.isEmpty()) {
                                new RehearsalStore(to, task).add(unstored);
                            }
                            unstored = List.of();
                        }
                    } catch (RetryException | StopException e) {
                        LOG.debug("The rehearsal cannot be stored", e); // The proxy's follower reports an outage.
                    }
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
    }

    private static Session connect(String role, ServerUrl url) {
        Session session = new Session(role, url);
        session.setReadTimeout(READ_TIMEOUT_MILLIS);
        return session;
    }

    /** Waits a few seconds for the target to have all that the source has now, and returns whether it has. One thread calls it. */
    public boolean catchUp() throws InterruptedException {
        try {
            if (sessions.isEmpty()) {
                sessions.add(connect("source", source));
                sessions.add(connect("target", target));
            }
            TaskProgress progress = new TaskProgress(sessions.get(1), task);
            return progress.awaitCheckpoint(new Catalog(sessions.get(0)).binlogEnd(), PATIENCE)
                    && progress.unfinishedWork().isEmpty()
                    && Seal.of(sessions.get(1), task).isEmpty();
        } catch (RetryException | StopException e) {
            LOG.debug("A difference cannot be checked again", e);
            disconnect();
            return false;
        }
    }

    private void disconnect() {
        sessions.forEach(Session::close);
        sessions.clear();
    }

    @Override
    public void close() {
        thread.shutdownNow();
        sessions.forEach(session -> session.abandon("the proxy exits"));
    }
}
