package io.tidewire.cli;

import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.Values;
import io.tidewire.replicator.migration.cutover.CutOver;
import picocli.CommandLine.Command;

@Command(
        name = "cutover",
        description =
                "Say whether applications would behave on the target as they do now. If so, raise its id counters and seal the task.",
        sortOptions = false)
final class CutoverCommand implements Subcommand {
    @Override
    public boolean printsTaskName(Values values) {
        return values.get(Settings.JSON);
    }

    @Override
    public int run(Values values) throws InterruptedException {
        CutOver.Job job = new CutOver.Job(
                Settings.SOURCE.bind(values),
                Settings.TARGET.bind(values),
                values.get(Settings.TASK),
                values.get(Settings.TIMEOUT),
                values.get(Settings.ACCEPT));
        return CutOver.run(job, Subcommand.report(values)) ? Main.DONE : Main.FINDING;
    }
}
