package io.tidewire.replicator.engine.table;

import io.tidewire.replicator.model.rules.Remedies;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.Optional;

/** Judges a restart with other merges or filters than a table was copied under. */
final class RuleChanges {
    private RuleChanges() {}

    /**
     * Whether a table that was copied under {@code old} has to be copied again. {@code name} is the source's.
     *
     * @throws StopException if the rules have changed in a way that a copy cannot or should not follow
     */
    static boolean needCopy(TableName name, Rules old, Rules now, String task) {
        Optional<TableName> merged = old.merges().destination(name);
        String change = "";
        if (!merged.equals(now.merges().destination(name))) {
            change = merged.map(table -> "with a --merge into " + table).orElse("with no --merge");
        } else if (merged.isPresent()
                && !old.merges().originColumn().equals(now.merges().originColumn())) {
            change = old.merges().originColumn().isEmpty()
                    ? "with no --origin-column"
                    : "with --origin-column " + old.merges().originColumn();
        } else if (!now.filters().droppedFrom(name).containsAll(old.filters().droppedFrom(name))) {
            // A forgotten option must not bring the values over.
            change = "with --drop-column for " + String.join(", ", old.filters().droppedFrom(name));
        }
        if (!change.isEmpty()) {
            throw new StopException(
                    StopCode.RULES_CHANGED,
                    "Task " + task + " has copied " + name + " " + change + ", which cannot change for it. "
                            + Remedies.startOver(task));
        }
        boolean outdated = !old.filters().treatsAlike(name, now.filters(), name);
        if (outdated && !now.ignoredFor(name).isEmpty()) {
            throw new StopException(
                    StopCode.KEPT_ROWS_AT_RISK,
                    "The filters of " + name + " have changed, so it has to be copied again."
                            + " That would lose what --ignore has kept. Save those rows, and start once without that --ignore.");
        }
        return outdated;
    }
}
