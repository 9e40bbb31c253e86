package io.tidewire.cli;

import io.tidewire.cli.settings.Bindings;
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
        return CutOver.run(Bindings.cutOver(values), Subcommand.report(values)) ? Main.DONE : Main.FINDING;
    }
}
