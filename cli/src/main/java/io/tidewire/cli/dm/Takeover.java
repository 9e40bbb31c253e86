package io.tidewire.cli.dm;

import io.tidewire.replicator.model.task.StartingPoint;
import java.util.Optional;

/** Where a task goes on from DM: the values of start-at and replay-until. */
record Takeover(String startAt, String replayUntil) {
    private static final String NOW = "now";

    /** Empty if there is no position to start at. That, and a position that is not safe to use, are reported. */
    static Optional<Takeover> of(DmTask task, Instance instance, Checkpoint checkpoint, Remarks remarks) {
        String place = "Source " + instance.id();
        String copyAnew = " empty its tables on the target and import with --new-copy.";
        if (!task.followsBinlog()) {
            remarks.decide(
                    task.file().place("task-mode"),
                    "DM keeps no binlog position in this mode. Set start-at to the position of DM's dump, or"
                            + copyAnew);
            return Optional.empty();
        }
        if (checkpoint.isLoading()) {
            remarks.decide(
                    place,
                    "DM has not finished its first copy. Let it reach the Sync unit and import again, or stop it,"
                            + copyAnew);
            return Optional.empty();
        }
        Optional<DmPosition> start = checkpoint.global().or(() -> firstPosition(task, instance));
        if (start.isEmpty()) {
            remarks.decide(
                    place,
                    "The target has no checkpoint in " + task.metaSchema() + "." + task.name() + "_syncer_checkpoint."
                            + " DM has not run, or is still dumping or loading. Let it reach the Sync unit and import again, or stop it,"
                            + copyAnew);
            return Optional.empty();
        }
        String startAt = start.get().text(instance.usesGtid());
        try {
            StartingPoint.parse(startAt);
        } catch (IllegalArgumentException e) {
            remarks.decide(
                    place, "DM's position " + startAt + " is not one that start-at takes: " + e.getMessage() + ".");
            return Optional.empty();
        }
        if (task.mode().equals("incremental")) {
            remarks.note(
                    task.file().place("task-mode"),
                    "DM made no first copy. The comparison after the replay brings every row that the target lacks.");
        }
        reportUnfinished(task, checkpoint, start.get(), place, remarks);
        boolean byGtid = startAt.equals(start.get().gtids());
        if (!byGtid && start.get().relayFolder() > 1) {
            remarks.decide(
                    place,
                    "DM's relay log has changed servers. Check that " + startAt
                            + " is a position of the server below.");
        }
        return Optional.of(new Takeover(startAt, replayUntil(checkpoint, start.get(), byGtid)));
    }

    /** DM reads meta only for an incremental task that has no checkpoint. */
    private static Optional<DmPosition> firstPosition(DmTask task, Instance instance) {
        if (!task.mode().equals("incremental")) {
            return Optional.empty();
        }
        Section meta = instance.entry().section("meta");
        return Optional.of(
                        DmPosition.of(meta.text("binlog-name"), meta.number("binlog-pos", 0), meta.text("binlog-gtid")))
                .filter(position -> !position.isEmpty());
    }

    private static void reportUnfinished(
            DmTask task, Checkpoint checkpoint, DmPosition start, String place, Remarks remarks) {
        if (checkpoint.global().isEmpty()) {
            remarks.decide(
                    place,
                    "The target has no checkpoint, so start-at is the task's meta. That is right only if DM has never run this task.");
        } else if (checkpoint.exitSafe().isEmpty()) {
            remarks.decide(
                    place,
                    "DM has not recorded a stop, so the task still runs or its worker died. Run dmctl stop-task, and import again."
                            + " If the worker is gone for good, the settings below are right.");
        }
        String finish = " Let DM finish it, stop the task, and import again.";
        if (!checkpoint.shardDdls().isEmpty()) {
            remarks.decide(
                    place,
                    "Only some shards of " + String.join(", ", checkpoint.shardDdls()) + " have run a DDL." + finish);
        } else if (task.isSharded()
                && checkpoint.exitSafe().isPresent()
                && (checkpoint.mayBeCatchingUp() || hasTableAfter(checkpoint, start))) {
            // A source that waits for the shards of another source stores nothing else that would tell.
            remarks.decide(
                    place,
                    "DM has read past its checkpoint, as it does in a shard DDL that is not resolved."
                            + " Start the task, and see dmctl shard-ddl-lock. If it shows none, the settings below are right. Otherwise:"
                            + finish);
        }
        if (!checkpoint.ghostTables().isEmpty()) {
            remarks.decide(
                    place,
                    "DM holds back the online schema change of " + String.join(", ", checkpoint.ghostTables()) + "."
                            + finish);
        }
    }

    private static boolean hasTableAfter(Checkpoint checkpoint, DmPosition position) {
        return checkpoint.tables().values().stream().anyMatch(table -> table.isAfter(position));
    }

    /**
     * The exit-safe position is sound only if nothing else in the checkpoint lies beyond it. It can be within a
     * transaction, which a set of GTIDs cannot express.
     */
    private static String replayUntil(Checkpoint checkpoint, DmPosition start, boolean byGtid) {
        return checkpoint
                .exitSafe()
                .filter(exit -> exit.equals(start)
                        || (!byGtid && exit.relayFolder() == start.relayFolder() && !start.isAfter(exit)))
                .filter(exit -> !hasTableAfter(checkpoint, exit))
                .map(exit -> exit.text(byGtid))
                .orElse(NOW);
    }
}
