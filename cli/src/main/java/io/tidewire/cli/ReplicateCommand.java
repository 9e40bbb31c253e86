package io.tidewire.cli;

import io.tidewire.replicator.Replicator;
import io.tidewire.replicator.server.StopException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "replicate",
        description = "Copy the source into the target, then follow its binlog.",
        sortOptions = false)
final class ReplicateCommand implements Callable<Integer> {
    private static final int LONGEST_TASK_NAME = 64;

    @Mixin
    private ServerOptions servers = new ServerOptions();

    @Option(
            names = "--task",
            paramLabel = "NAME",
            description = "The name under which the target keeps the progress. Default: ${DEFAULT-VALUE}.")
    private String task = "default";

    @Option(names = "--until-caught-up", description = "Exit once all that the source held at the start is applied.")
    private boolean untilCaughtUp;

    @Override
    public Integer call() throws InterruptedException {
        if (task.isBlank() || task.length() > LONGEST_TASK_NAME) {
            throw new StopException("A task's name has 1 to " + LONGEST_TASK_NAME + " characters.");
        }
        Replicator.Settings settings =
                new Replicator.Settings(servers.source(), servers.target(), task, servers.selection(), untilCaughtUp);
        System.out.println("Caught up at " + new Replicator(settings).run() + ".");
        return Main.DONE;
    }
}
