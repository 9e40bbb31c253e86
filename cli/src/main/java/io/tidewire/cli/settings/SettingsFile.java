package io.tidewire.cli.settings;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/** A parsed settings file: its top level, the sections for proxy and deadlock, and the section of each task. */
final class SettingsFile {
    private static final String TASKS = "tasks";
    private static final Set<String> SECTIONS = Set.of("proxy", "deadlock");

    /** These apply to the whole process. */
    private static final Set<String> NOT_FOR_A_TASK = Set.of("task", "http", "log-format");

    final Layer top = new Layer();
    final Map<String, Layer> sections = new HashMap<>();
    final Map<String, Layer> tasks = new LinkedHashMap<>();

    private final Path file;
    private final List<Setting<?>> settings;
    private final List<Map.Entry<Integer, String>> mistakes = new ArrayList<>();

    SettingsFile(Path file, List<Setting<?>> settings) {
        this.file = file;
        this.settings = settings;
        Yaml.read(file).ifPresent(this::readTop);
    }

    /** Returns the messages, sorted by line number. */
    List<String> mistakes() {
        return mistakes.stream()
                .sorted(Map.Entry.comparingByKey())
                .map(mistake -> file + ", line " + mistake.getKey() + ": " + mistake.getValue() + ".")
                .toList();
    }

    void mistake(Node at, String text) {
        mistakes.add(Map.entry(at.getStartMark().orElseThrow().getLine() + 1, text));
    }

    /** A relative path in the file starts at the file's folder. */
    Path resolve(Path path) {
        return file.toAbsolutePath().resolveSibling(path);
    }

    /** Returns the keys that the file may set, of the settings that match. */
    private Set<String> keys(Predicate<Setting<?>> filter) {
        return settings.stream()
                .filter(setting -> filter.test(setting) && !setting.equals(Settings.CONFIG))
                .map(Setting::key)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private Set<String> topKeys() {
        Set<String> keys = keys(setting -> true);
        keys.addAll(SECTIONS);
        keys.add(TASKS);
        return keys;
    }

    private void readTop(Node root) {
        forEachKey(root, topKeys(), (key, value) -> {
            if (key.equals(TASKS)) {
                readTasks(value);
            } else if (SECTIONS.contains(key)) {
                sections.put(
                        key,
                        readSection(value, keys(setting -> setting.commands().contains(key))));
            } else {
                readValue(key, value, top);
            }
        });
    }

    private void readTasks(Node node) {
        Set<String> known = keys(setting ->
                setting.commands().contains("replicate") || setting.commands().contains("switch"));
        known.removeAll(NOT_FOR_A_TASK);
        if (!(node instanceof MappingNode mapping)) {
            mistake(node, "under tasks stands each task's name with a colon, and its settings below that");
            return;
        }
        for (NodeTuple task : mapping.getValue()) {
            String name = task.getKeyNode() instanceof ScalarNode scalar ? scalar.getValue() : "";
            Types.TASK_NAME.fromText(name, text -> mistake(task.getKeyNode(), text));
            if (tasks.put(name, readSection(task.getValueNode(), known)) != null) {
                mistake(task.getKeyNode(), "this task stands twice");
            }
        }
    }

    private Layer readSection(Node node, Set<String> known) {
        Layer layer = new Layer();
        forEachKey(node, known, (key, value) -> readValue(key, value, layer));
        return layer;
    }

    private void readValue(String key, Node node, Layer layer) {
        Setting<?> setting = settings.stream()
                .filter(known -> known.key().equals(key))
                .findFirst()
                .orElseThrow();
        if ((setting.required() || setting.equals(Settings.BACKEND))
                && node instanceof SequenceNode list
                && list.getValue().isEmpty()) {
            mistake(node, key + " needs a value");
            layer.put(setting, Optional.empty());
        } else {
            layer.put(setting, setting.type().fromYaml(key, node, this));
        }
    }

    private void forEachKey(Node node, Set<String> known, BiConsumer<String, Node> consumer) {
        if (!(node instanceof MappingNode mapping)) {
            if (!(node instanceof ScalarNode scalar && scalar.getValue().isEmpty())) {
                mistake(node, "settings are lines of the form key: value, with a blank after the colon");
            }
            return;
        }
        Set<String> seen = new HashSet<>();
        for (NodeTuple entry : mapping.getValue()) {
            String written = entry.getKeyNode() instanceof ScalarNode scalar ? scalar.getValue() : "";
            String key = written.strip().toLowerCase(Locale.ROOT).replace('_', '-');
            if (!known.contains(key)) {
                mistake(entry.getKeyNode(), unknown(key, known));
            } else if (seen.add(key)) {
                consumer.accept(key, entry.getValueNode());
            } else {
                mistake(entry.getKeyNode(), key + " stands twice");
            }
        }
    }

    private String unknown(String key, Set<String> known) {
        if (key.equals(Settings.DECISIONS_KEY)) {
            return "import-dm has left decisions to you under " + key + ". Make them, and then delete that key";
        }
        if (!key.matches("[\\p{L}\\d -]{1,40}")) {
            return "this is no key";
        }
        return topKeys().contains(key)
                ? key + " cannot stand in this section, only at the top"
                : "unknown key " + key + "; the nearest is "
                        + Collections.min(known, Comparator.comparingInt(other -> editDistance(key, other)));
    }

    /** The Levenshtein distance. */
    private static int editDistance(String one, String other) {
        int[] costs = IntStream.rangeClosed(0, other.length()).toArray();
        for (int at = 0; at < one.length(); at++) {
            char letter = one.charAt(at);
            int diagonal = costs[0]++;
            for (int i = 1; i < costs.length; i++) {
                int best = Math.min(
                        diagonal + (letter == other.charAt(i - 1) ? 0 : 1), 1 + Math.min(costs[i], costs[i - 1]));
                diagonal = costs[i];
                costs[i] = best;
            }
        }
        return costs[other.length()];
    }
}
