package io.tidewire.cli;

import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.Values;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.Seal;
import io.tidewire.replicator.mysql.sink.state.StoredTasks;
import io.tidewire.replicator.mysql.sink.state.SwitchStore;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import picocli.CommandLine.Command;

@Command(name = "reopen", description = "Let a task that was cut over follow its source again.", sortOptions = false)
final class ReopenCommand implements Subcommand {
    @Override
    public int run(Values values) {
        try (Session session = new Session("target", Settings.TARGET.bind(values))) {
            String task =
                    StoredTasks.require(session, values.get(Settings.TASK)).name();
            if (Seal.of(session, task).isEmpty()) {
                System.out.println("Task " + task + " is not sealed.");
            } else if (new SwitchStore(session, task).read().state().sourceFence() != null
                    || new SwitchStore(session, task).proxies().stream().anyMatch(SwitchStore.Proxy::alive)) {
                throw new StopException(
                        StopCode.ORDER_REFUSED,
                        "A switch has fenced the source of task " + task
                                + ", or proxies serve it from the target. Run tidewire switch --back, which also brings back the rows.");
            } else {
                Seal.remove(session, task);
                System.out.println("Task " + task
                        + " is open. Its next run applies all that the source has logged since the cut-over,"
                        + " a DROP too. If applications have written to the target meanwhile, save those rows first.");
            }
        }
        return Main.DONE;
    }
}
