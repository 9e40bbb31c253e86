package io.tidewire.cli.dm;

import io.tidewire.cli.settings.UsageException;
import io.tidewire.replicator.model.rules.Ignore;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A DM task as a settings file.
 *
 * @param decisions what the user has to decide before the settings load
 */
public record DmImport(String settings, List<String> decisions) {
    private static final int MAX_TASK_NAME = 64;

    /** Settings that copy the tables again. This connects to no server. */
    public static DmImport forNewCopy(Path taskFile, List<Path> sourceFiles) {
        Remarks remarks = new Remarks();
        DmTask task = DmTask.read(taskFile, sourceFiles, remarks);
        remarks.note(
                task.file().place("task-mode"), "These settings copy all selected tables, and then follow the binlog.");
        return of(task, Map.of(), remarks);
    }

    /** Settings that go on from DM's checkpoint. {@code targetPassword} wins over the one in the task's file. */
    public static DmImport fromCheckpoint(Path taskFile, List<Path> sourceFiles, Optional<String> targetPassword)
            throws InterruptedException {
        Remarks remarks = new Remarks();
        DmTask task = DmTask.read(taskFile, sourceFiles, remarks);
        if (targetPassword.isEmpty() && task.target().isPasswordHidden()) {
            throw new UsageException(
                    "The target's password in " + taskFile + " is encrypted or masked. To read DM's checkpoint,"
                            + " give the plain one with --target-password-file or TIDEWIRE_TARGET_PASSWORD.");
        }
        ServerUrl url = targetPassword
                .map(task.target().url()::withPassword)
                .orElse(task.target().url());
        Map<String, Checkpoint> checkpoints;
        try {
            checkpoints = CheckpointReader.read(task, url);
        } catch (RetryException | StopException e) {
            throw new UsageException(
                    "Cannot read DM's checkpoint, so nothing is printed. --new-copy needs no checkpoint. "
                            + e.getMessage(),
                    e);
        }
        return of(task, checkpoints, remarks);
    }

    /** A source that is not in {@code checkpoints} is copied anew. */
    static DmImport of(DmTask task, Map<String, Checkpoint> checkpoints, Remarks remarks) {
        record Source(Instance instance, TableLists lists, Routing routing, List<Ignore> ignores) {}
        List<Source> sources = new ArrayList<>();
        for (Instance instance : task.instances()) {
            Set<TableName> known = checkpoints
                    .getOrDefault(instance.id(), Checkpoint.NONE)
                    .tables()
                    .keySet();
            if (!instance.isCaseSensitive()) {
                remarks.note(
                        task.file().place("case-sensitive"),
                        "DM ignores letter case in patterns. Tidewire does so only if the source does.");
            }
            Patterns patterns = new Patterns(remarks, instance.isCaseSensitive() ? Set.of() : known);
            TableLists lists = TableLists.of(instance.blockAllowList(), patterns, remarks);
            sources.add(new Source(
                    instance,
                    lists,
                    new Routing(instance, lists, known, patterns, remarks),
                    EventFilters.of(instance.eventFilters(), lists, patterns, remarks)));
            RowRules.report(instance, remarks);
            // Only a takeover needs these two, but a mistake in them is reported either way.
            instance.usesGtid();
            instance.flushInterval();
        }
        List<Routing> all = sources.stream().map(Source::routing).toList();
        List<TaskSettings> tasks = new ArrayList<>();
        for (Source source : sources) {
            Instance instance = source.instance();
            tasks.add(new TaskSettings(
                    taskName(task, instance),
                    instance.id(),
                    Login.of(instance.source().section("from"), remarks),
                    source.lists(),
                    source.routing().toRules(all, remarks),
                    source.ignores(),
                    Optional.ofNullable(checkpoints.get(instance.id()))
                            .flatMap(checkpoint -> Takeover.of(task, instance, checkpoint, remarks))));
        }
        LeftoverKeys.report(task.file(), remarks);
        task.instances().forEach(instance -> LeftoverKeys.report(instance.source(), remarks));
        return new DmImport(
                SettingsText.of(task, tasks, remarks),
                remarks.decisions().stream().map(SettingsText::oneLine).toList());
    }

    private static String taskName(DmTask task, Instance instance) {
        String name = task.instances().size() == 1 ? task.name() : task.name() + "-" + instance.id();
        return name.length() <= MAX_TASK_NAME ? name : instance.id();
    }
}
