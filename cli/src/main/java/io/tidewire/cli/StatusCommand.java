package io.tidewire.cli;

import io.tidewire.cli.settings.KafkaBindings;
import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.Values;
import io.tidewire.replicator.migration.KafkaTasks;
import io.tidewire.replicator.migration.TaskStatus;
import io.tidewire.replicator.migration.findings.FindingText;
import io.tidewire.replicator.model.task.Phase;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.merge.MergeStore;
import io.tidewire.replicator.support.Records;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;

@Command(
        name = "status",
        description = "Show the phase, position, lag, running DDL, last error and findings of each task.",
        sortOptions = false)
final class StatusCommand implements Subcommand {
    private static final int MOST_SHARDS_NAMED = 20;

    @Override
    public boolean printsTaskName(Values values) {
        return true;
    }

    @Override
    public int run(Values values) {
        String task = values.find(Settings.STATUS_TASK).orElse(null);
        boolean json = values.get(Settings.JSON);
        for (TaskStatus status : read(values, task)) {
            (json ? List.of(Records.print(status)) : lines(status)).forEach(System.out::println);
        }
        return Main.DONE;
    }

    private static List<TaskStatus> read(Values values, @Nullable String task) {
        return KafkaBindings.cluster(values)
                .map(cluster -> KafkaTasks.status(cluster, task))
                .orElseGet(() -> {
                    try (Session session = new Session("target", Settings.TARGET.bind(values))) {
                        return TaskStatus.read(session, task);
                    }
                });
    }

    /** The status as text for people. */
    private static List<String> lines(TaskStatus status) {
        boolean vanished = !status.running()
                && !Phase.valueOf(status.phase().toUpperCase(Locale.ROOT)).hasExited();
        List<String> lines = new ArrayList<>(List.of("Task " + status.task()));
        BiConsumer<String, Object> line =
                (label, value) -> lines.add(String.format(Locale.ROOT, "  %-11s %s", label, value));
        line.accept("Phase", vanished ? "no replicator runs; the last one was " + status.phase() : status.phase());
        line.accept("Position", status.position() == null ? "none, until the first copy is whole" : status.position());
        line.accept(
                "Lag",
                status.lagSeconds() == null
                        ? "unknown"
                        : (status.running() ? "" : "up to ") + status.lagSeconds() + " s");
        line.accept("Spool", status.spoolBytes() + " bytes");
        line.accept("DDL", status.ddl() == null ? "none" : "running " + status.ddl());
        if (status.firstCopy() != null) {
            TaskStatus.FirstCopy copy = status.firstCopy();
            line.accept(
                    "First copy",
                    copy.tablesCopied() + " of " + copy.tables() + " tables, and " + copy.rows()
                            + " rows of the others");
        }
        status.recopying().forEach((table, reason) -> line.accept("Copy again", table + ": " + reason));
        if (status.copyWaitsFor() != null) {
            line.accept("Copy waits", status.copyWaitsFor());
        }
        if (status.comparison() != null) {
            line.accept(
                    "Comparison",
                    (status.comparison().dueInSeconds() == 0
                                    ? "due now"
                                    : "due in " + status.comparison().dueInSeconds() + " s")
                            + ", as " + status.comparison().reason());
        }
        for (MergeStore.Progress merged : status.merged()) {
            List<String> behind = merged.behind();
            line.accept(
                    "Merged",
                    merged.table() + ": " + merged.shards() + " shards"
                            + (merged.changesDue() == 0 ? "" : ", " + merged.changesDue() + " DDL due")
                            + (behind.isEmpty()
                                    ? ""
                                    : ", of which " + behind.size() + (behind.size() == 1 ? " is" : " are")
                                            + " behind: "
                                            + String.join(
                                                    ", ", behind.subList(0, Math.min(MOST_SHARDS_NAMED, behind.size())))
                                            + (behind.size() > MOST_SHARDS_NAMED
                                                    ? " and others, which --json lists"
                                                    : "")));
        }
        status.leftOut().forEach((table, things) -> line.accept("Left out", table + ": " + String.join(", ", things)));
        if (status.sealedAt() != null) {
            line.accept(
                    "Sealed",
                    "cut over at " + status.sealedAt()
                            + ", so it applies nothing until tidewire switch --back or reopen");
        }
        if (!status.proxies().isEmpty()) {
            line.accept(
                    "Proxies",
                    String.join(", ", status.proxies()) + ", serving from the "
                            + (status.sealedAt() == null ? "source" : "target"));
        }
        line.accept(
                "Last error",
                status.lastError() == null
                        ? "none"
                        : status.lastError().at() + " " + status.lastError().message());
        FindingText.lines(status.findings()).forEach(text -> lines.add("  " + text));
        return lines;
    }
}
