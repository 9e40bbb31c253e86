package io.tidewire.replicator.migration.findings;

import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.model.task.Phase;
import io.tidewire.replicator.model.task.TaskMetrics;
import io.tidewire.replicator.model.task.TaskSpec;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.sink.state.FindingStore;
import io.tidewire.replicator.mysql.sink.state.Seal;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a running task's findings up to date, for status and the status page. It has its own thread and connections. */
public final class FindingsWatch implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(FindingsWatch.class);
    private static final Duration POLL_EVERY = Duration.ofSeconds(1);
    /** Settings and stored programs can change while no table does. */
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);
    /** Under frequent DDL, a survey is followed by a pause this many times as long. */
    private static final int REST_FACTOR = 50;

    private final TaskSpec spec;
    private final TaskMetrics metrics;
    private final Supplier<StatementParser> parser;
    private final Clock clock;
    private final Thread thread = new Thread(this::run, "findings");
    private long surveyedChanges;

    public FindingsWatch(TaskSpec spec, TaskMetrics metrics, Supplier<StatementParser> parser, Clock clock) {
        this.spec = spec;
        this.metrics = metrics;
        this.parser = parser;
        this.clock = clock;
        thread.setDaemon(true);
        thread.start();
    }

    private void run() {
        try {
            for (Stopwatch since = null; ; clock.sleep(POLL_EVERY)) {
                boolean due = since == null ? !spec.untilCaughtUp() : since.hasRun(LONGEST_PAUSE);
                if (metrics.phase() == Phase.FOLLOWING && (due || (isOutdated() && !spec.untilCaughtUp()))) {
                    since = clock.stopwatch();
                    survey();
                    clock.sleep(since.elapsed().multipliedBy(REST_FACTOR));
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized boolean isOutdated() {
        return metrics.tableChanges.sum() != surveyedChanges;
    }

    /** Call it when a run has caught up, and is about to exit. */
    public void finish() {
        if (isOutdated()) {
            survey();
        }
    }

    private synchronized void survey() {
        long changes = metrics.tableChanges.sum();
        try (Session from = SourceServer.connect(spec.source());
                Session to = new Session("target", spec.target())) {
            List<Finding> findings = new Survey(parser.get(), from, to)
                    .ofCopied(spec.task(), false)
                    .findings();
            // Only a cut-over knows what the operator has accepted.
            if (Seal.of(to, spec.task()).isEmpty()) {
                new FindingStore(to, spec.task()).write(findings);
            }
            if (!findings.equals(metrics.findings())) {
                FindingText.blocking(findings)
                        .ifPresent(sentence ->
                                LOG.info("tidewire status lists what the cut-over will ask about: {}", sentence));
            }
            metrics.found(findings);
            surveyedChanges = changes;
        } catch (RetryException | StopException e) {
            LOG.debug("The findings cannot be brought up to date", e); // The task reports what is wrong with a server.
            surveyedChanges = -1;
        }
    }

    @Override
    public void close() {
        thread.interrupt();
    }
}
