package io.tidewire.cli.settings;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Merges the layers. From the strongest: flags, variables, a task's or command's section of the file, the file's top. */
public final class Resolver {
    /** These change a task's state, so they never run for all tasks of a file at once. */
    private static final Set<String> ONE_TASK_COMMANDS = Set.of("recopy", "skip-ddl", "replace-ddl", "switch", "proxy");

    private final String command;
    private final Map<String, String> environment;
    private final Set<String> mistakes = new LinkedHashSet<>();

    private Resolver(String command, Map<String, String> environment) {
        this.command = command;
        this.environment = environment;
    }

    /**
     * Returns the values for each task that the command runs for, or a single element if the file has no tasks.
     *
     * @throws UsageException with all mistakes of the file and the variables
     */
    public static List<Values> resolve(Flags flags, Map<String, String> environment) {
        return new Resolver(flags.command(), environment).resolve(flags.layer);
    }

    private List<Values> resolve(Layer flags) {
        Layer overrides = flags.over(variables(flags));
        List<Values> tasks = overrides
                .find(Settings.CONFIG)
                .map(path -> fileLayers(new SettingsFile(path, Settings.all()), overrides))
                .orElse(List.of(new Layer()))
                .stream()
                .map(file -> merge(overrides, file))
                .toList();
        if (!mistakes.isEmpty()) {
            throw new UsageException(
                    mistakes.size() == 1
                            ? mistakes.iterator().next()
                            : "The settings have " + mistakes.size() + " mistakes.\n- "
                                    + String.join("\n- ", mistakes));
        }
        return tasks;
    }

    private Optional<String> variable(String name) {
        return Optional.ofNullable(environment.get(name)).filter(value -> !value.isBlank());
    }

    /** A variable that a flag overrides is not parsed, so a mistake in it does no harm. */
    private Layer variables(Layer flags) {
        Layer layer = new Layer();
        for (Setting<?> setting : Settings.of(command)) {
            if (!flags.has(setting) && setting.type() instanceof ValueType.Flat<?> type) {
                String name = setting.variable();
                variable(name)
                        .ifPresent(text -> layer.put(
                                setting, type.fromText(text, mistake -> mistakes.add(name + ": " + mistake + "."))));
            }
        }
        return layer;
    }

    /** Returns what the file sets for each selected task. */
    private List<Layer> fileLayers(SettingsFile file, Layer overrides) {
        mistakes.addAll(file.mistakes());
        Layer shared = file.sections.getOrDefault(command, new Layer()).over(file.top);
        if (file.tasks.isEmpty()
                || (command.equals("proxy") && overrides.over(shared).has(Settings.BACKEND))
                || Settings.of(command).stream()
                        .noneMatch(setting -> setting.key().equals(Settings.TASK.key()))) {
            checkRequired("The settings lack ", overrides, shared);
            return List.of(shared);
        }
        Optional<String> selected = overrides.over(shared).find(Settings.TASK);
        String names = String.join(", ", file.tasks.keySet());
        if (selected.isPresent() && !file.tasks.containsKey(selected.get())) {
            mistakes.add("The settings file has no task " + selected.get() + ". It has " + names + ".");
        } else if (selected.isEmpty() && file.tasks.size() > 1 && ONE_TASK_COMMANDS.contains(command)) {
            mistakes.add("Name one task with --task: " + names + ".");
        }
        List<Layer> layers = new ArrayList<>();
        file.tasks.forEach((name, own) -> {
            if (selected.orElse(name).equals(name)) {
                Layer task = own.over(shared);
                task.put(Settings.TASK, Optional.of(name));
                // A password in the task's own URL wins over a password file that all tasks share.
                for (ServerSettings server : List.of(Settings.SOURCE, Settings.TARGET, Settings.SCHEMA_SERVER)) {
                    if (server.hasPasswordInUrl(own) && !own.has(server.passwordFile())) {
                        task.remove(server.passwordFile());
                    }
                }
                checkRequired("Task " + name + " lacks ", overrides, task);
                layers.add(task);
            }
        });
        return layers;
    }

    /** If the file sets nothing, a missing setting is reported later, as a missing flag. */
    private void checkRequired(String prefix, Layer overrides, Layer file) {
        for (Setting<?> setting : Settings.of(command)) {
            if (setting.required() && !file.isEmpty() && !file.has(setting) && !overrides.has(setting)) {
                mistakes.add(prefix + setting.key() + ".");
            }
        }
    }

    /** A password from a flag or a variable wins over the file's, whether that is in a URL or in a password file. */
    private Values merge(Layer overrides, Layer file) {
        for (ServerSettings server :
                List.of(Settings.SOURCE, Settings.TARGET, Settings.SCHEMA_SERVER, Settings.SERVER)) {
            boolean inVariable = variable(server.passwordVariable()).isPresent();
            if (inVariable || server.hasPasswordInUrl(overrides)) {
                file.remove(server.passwordFile());
            }
            if (inVariable) {
                file.put(server.url(), file.find(server.url()).map(ServerSettings.Url::withoutPassword));
            }
        }
        return new Values(overrides.over(file), environment);
    }
}
