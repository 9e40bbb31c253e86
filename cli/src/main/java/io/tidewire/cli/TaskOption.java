package io.tidewire.cli;

import io.tidewire.replicator.server.StopException;
import picocli.CommandLine.Option;

/** The option that names a task. */
final class TaskOption {
    private static final int LONGEST = 64;

    @Option(
            names = "--task",
            paramLabel = "NAME",
            description = "The name under which the target keeps the progress. Default: ${DEFAULT-VALUE}.")
    private String name = "default";

    String name() {
        if (name.isBlank() || name.length() > LONGEST) {
            throw new StopException("A task's name has 1 to " + LONGEST + " characters.");
        }
        return name;
    }
}
