package io.tidewire.cli;

import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.Values;
import io.tidewire.replicator.migration.Report;
import io.tidewire.replicator.support.Records;
import java.io.IOException;
import java.util.List;

/** A command that takes settings. Its methods return the exit code. */
interface Subcommand {
    int run(Values values) throws IOException, InterruptedException;

    /** Runs for each task in turn, also after one has failed, and returns the highest exit code. */
    default int runAll(List<Values> tasks) throws IOException, InterruptedException {
        if (tasks.size() == 1) {
            return run(tasks.get(0));
        }
        int worst = Main.DONE;
        for (Values values : tasks) {
            String task = values.get(Settings.TASK);
            Logs.setTask(task, true);
            if (!printsTaskName(values)) {
                System.out.println("Task " + task);
            }
            try {
                worst = Math.max(worst, run(values));
            } catch (IOException | RuntimeException e) {
                worst = Main.report(e);
            }
        }
        return worst;
    }

    /** Prints to standard output, as text or as one JSON object a line. */
    static Report report(Values values) {
        return (items, lines) -> (values.get(Settings.JSON)
                        ? items.stream().map(Records::print).toList()
                        : lines)
                .forEach(System.out::println);
    }

    /** Whether the output of several tasks needs no heading for each. */
    default boolean printsTaskName(Values values) {
        return false;
    }
}
