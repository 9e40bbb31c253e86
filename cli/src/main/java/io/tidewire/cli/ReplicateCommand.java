package io.tidewire.cli;

import io.tidewire.cli.settings.Bindings;
import io.tidewire.cli.settings.KafkaBindings;
import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.Values;
import io.tidewire.replicator.Replicator;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;

@Command(
        name = "replicate",
        description = "Copy the source into the target, then follow its binlog.",
        sortOptions = false)
final class ReplicateCommand implements Subcommand {
    @Override
    public int run(Values values) throws InterruptedException, IOException {
        return runAll(List.of(values));
    }

    /** Runs the tasks side by side, not in turn. */
    @Override
    public int runAll(List<Values> tasks) throws InterruptedException, IOException {
        List<Replicator> replicators = new ArrayList<>();
        for (Values values : tasks) {
            replicators.add(new Replicator(Bindings.task(values), KafkaBindings.target(values)));
        }
        return new TaskThreads(replicators).run(tasks.get(0).find(Settings.HTTP).orElse(null));
    }
}
