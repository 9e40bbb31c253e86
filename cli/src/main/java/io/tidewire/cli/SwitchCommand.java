package io.tidewire.cli;

import io.tidewire.cli.settings.Bindings;
import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.UsageException;
import io.tidewire.cli.settings.Values;
import io.tidewire.replicator.migration.switchover.Switch;
import picocli.CommandLine.Command;

@Command(
        name = "switch",
        description = "Move live applications to the target in a short pause, or with --back to the source again.",
        sortOptions = false)
final class SwitchCommand implements Subcommand {
    @Override
    public int run(Values values) throws InterruptedException {
        Switch.Options options = new Switch.Options(
                values.get(Settings.BACK),
                values.get(Settings.MAX_PAUSE),
                values.get(Settings.FENCE_ALL),
                values.get(Settings.ONLY_PROXIES_WRITE));
        if (options.maxPause().isZero()) {
            throw new UsageException("--max-pause must be above 0.");
        }
        return Switch.run(Bindings.cutOver(values), options, Subcommand.report(values)) ? Main.DONE : Main.FINDING;
    }
}
