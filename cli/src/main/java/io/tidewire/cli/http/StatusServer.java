package io.tidewire.cli.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.tidewire.core.io.HostPort;
import io.tidewire.replicator.Replicator;
import io.tidewire.replicator.model.task.CopyProgress;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.model.task.Phase;
import io.tidewire.replicator.model.task.RehearsedShape;
import io.tidewire.replicator.model.task.RunningDdl;
import io.tidewire.replicator.model.task.TaskMetrics;
import io.tidewire.replicator.model.task.TaskSpec;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.RehearsalStore;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Records;
import io.tidewire.replicator.support.Stopwatch;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TimerTask;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Serves the replicators' metrics, their status as JSON, and the page that shows it. */
public final class StatusServer implements AutoCloseable {
    private static final int MAX_SAMPLES = 600;
    private static final int MAX_TABLES = 200;
    private static final int MAX_SHAPES = 50;
    private static final Duration REHEARSAL_EVERY = Duration.ofSeconds(3);
    private static final int MAX_FINDINGS_A_KIND = 5;

    /** A task's lag, and the rows that it copied or applied in one second. */
    record Sample(long epochSeconds, @Nullable Long lagSeconds, long rows) {}

    /** The progress of one table's copy. The total is an estimate until the copy is complete ({@code whole}). */
    record TableCopy(String table, long copied, long total, boolean whole) {}

    /** One task in /status. The component names are the JSON keys that page.js reads. */
    record Task(
            String task,
            String source,
            String target,
            String phase,
            boolean ready,
            String position,
            @Nullable Long lagSeconds,
            long rowsApplied,
            long spoolBytes,
            @Nullable RunningDdl ddl,
            @Nullable String copying,
            String copyWaitsFor,
            List<TableCopy> tables,
            List<Finding.Group> findings,
            List<RehearsedShape> rehearsal,
            List<TaskMetrics.Incident> errors,
            List<TaskMetrics.Incident> deadlocks,
            List<Sample> samples) {}

    record Status(List<Task> tasks) {}

    private final Map<Replicator, History> histories = new LinkedHashMap<>();
    private final java.util.Timer timer = new java.util.Timer("samples", true);
    private final HttpEndpoint endpoint;

    private static final class History {
        final Stopwatch sinceRehearsal = Clock.SYSTEM.stopwatch();
        CompletableFuture<?> reading = CompletableFuture.completedFuture(true);
        volatile List<RehearsedShape> rehearsal = List.of();
        final Deque<Sample> samples = new ArrayDeque<>();
        long rows;
    }

    public StatusServer(HostPort address, List<Replicator> replicators) throws IOException {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        for (Replicator replicator : replicators) {
            TaskMeters.register(registry, replicator.settings().task(), replicator.metrics());
            histories.put(replicator, new History());
        }
        List<TaskMetrics> all = replicators.stream().map(Replicator::metrics).toList();
        endpoint = new HttpEndpoint(
                address,
                registry,
                () -> all.stream().anyMatch(metrics -> metrics.phase() != Phase.STOPPED),
                () -> all.stream().allMatch(TaskMetrics::isReady),
                Map.of(
                        "/", file("index.html", "text/html"),
                        "/page.js", file("page.js", "text/javascript"),
                        "/page.css", file("page.css", "text/css"),
                        "/status", new HttpEndpoint.Page("application/json", () -> Records.print(status()))));
        timer.scheduleAtFixedRate(
                new TimerTask() {
                    @Override
                    public void run() {
                        sample();
                    }
                },
                0,
                1_000);
    }

    private static HttpEndpoint.Page file(String name, String type) throws IOException {
        try (InputStream in = requireNonNull(StatusServer.class.getResourceAsStream("/page/" + name))) {
            String text = new String(in.readAllBytes(), UTF_8);
            return new HttpEndpoint.Page(type, () -> text);
        }
    }

    private static @Nullable Long lag(TaskMetrics metrics) {
        return metrics.lagSeconds().stream().boxed().findAny().orElse(null);
    }

    private synchronized void sample() {
        histories.forEach((replicator, history) -> {
            TaskMetrics metrics = replicator.metrics();
            long rows = metrics.rowsApplied() + metrics.copy().rowsCopied();
            history.samples.add(new Sample(Instant.now().getEpochSecond(), lag(metrics), rows - history.rows));
            history.rows = rows;
            if (history.samples.size() > MAX_SAMPLES) {
                history.samples.removeFirst();
            }
        });
    }

    private synchronized Status status() {
        return new Status(histories.entrySet().stream()
                .map(entry -> task(entry.getKey(), entry.getValue()))
                .toList());
    }

    /** The proxies store the rehearsal on the target. It is read only while someone looks, and a target that is down delays the page only a little. */
    private static void refreshRehearsal(TaskSpec spec, History history) {
        if (history.reading.isDone() && history.sinceRehearsal.lap(REHEARSAL_EVERY)) {
            history.reading = CompletableFuture.runAsync(() -> {
                try (Session target = new Session("target", spec.target())) {
                    target.setReadTimeout(Session.LOGIN_TIMEOUT_MILLIS);
                    history.rehearsal = new RehearsalStore(target, spec.task())
                            .read().stream().limit(MAX_SHAPES).toList();
                }
            });
            history.reading
                    .handle((done, failure) -> true)
                    .completeOnTimeout(false, 500, TimeUnit.MILLISECONDS)
                    .join();
        }
    }

    private static Task task(Replicator replicator, History history) {
        if (!replicator.writesToKafka()) {
            refreshRehearsal(replicator.settings(), history);
        }
        TaskMetrics metrics = replicator.metrics();
        List<TableCopy> tables = metrics.copy().tables().entrySet().stream()
                .map(table -> new TableCopy(
                        table.getKey().toString(),
                        table.getValue().copied(),
                        table.getValue().total(),
                        table.getValue().whole()))
                .sorted(Comparator.comparing(TableCopy::whole).thenComparing(copy -> copy.copied() == 0))
                .limit(MAX_TABLES)
                .toList();
        return new Task(
                replicator.settings().task(),
                replicator.settings().source().address().toString(),
                replicator.settings().target().hosts(),
                metrics.phase().toString(),
                metrics.isReady(),
                metrics.position(),
                lag(metrics),
                metrics.rowsApplied(),
                metrics.spoolBytes(),
                metrics.ddl().orElse(null),
                metrics.copy().sum().map(CopyProgress.Sum::toString).orElse(null),
                metrics.waitsFor(),
                tables,
                Finding.groups(metrics.findings(), MAX_FINDINGS_A_KIND),
                history.rehearsal,
                metrics.errors(),
                metrics.deadlocks(),
                List.copyOf(history.samples));
    }

    @Override
    public void close() {
        timer.cancel();
        endpoint.close();
    }
}
