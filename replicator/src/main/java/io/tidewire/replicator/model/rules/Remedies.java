package io.tidewire.replicator.model.rules;

import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;

/** The sentences that tell an operator what to do about a stop. */
public final class Remedies {
    private Remedies() {}

    public static String startOver(String task) {
        return "To copy everything again, run tidewire recopy --task " + quoted(task) + " --table '*.*', and restart.";
    }

    /** One argument of a command, quoted for a shell. */
    public static String quoted(Object argument) {
        return "'" + argument.toString().replace("'", "'\\''") + "'";
    }

    /** Adds the binlog position and the remedies to a stop's message. */
    public static StopException stopAt(String task, String place, StopException cause) {
        if (cause.stopCode() == StopCode.TASK_SEALED) {
            return cause;
        }
        String table = cause instanceof TableStop stop
                ? "To copy this table again, run tidewire recopy. To go on without it, add " + stop.excludeOption()
                        + ". "
                : "";
        return cause.reworded("Stopped at " + place + ": " + cause.getMessage()
                + " Once the cause is mended, a restart goes on from here. " + table + startOver(task));
    }
}
