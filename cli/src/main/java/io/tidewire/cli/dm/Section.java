package io.tidewire.cli.dm;

import io.tidewire.cli.settings.UsageException;
import io.tidewire.cli.settings.Yaml;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/**
 * A mapping in one of DM's files. It remembers which keys were read, so that all others can be reported. No message
 * quotes a value, as it may be a password.
 */
final class Section {
    private final Path file;
    private final String path;
    private final String kind;
    private final int line;
    private final Map<String, NodeTuple> entries = new LinkedHashMap<>();
    private final Set<String> read = new HashSet<>();
    private final Map<String, List<Section>> children = new HashMap<>();

    private Section(Path file, String path, String kind, int line, @Nullable Node node) {
        this.file = file;
        this.path = path;
        this.kind = kind;
        this.line = line;
        if (node != null && !isNull(node)) {
            addEntries(node, Collections.newSetFromMap(new IdentityHashMap<>()));
        }
    }

    /** {@code kind} is "task" or "source". */
    static Section ofFile(Path file, String kind) {
        return new Section(file, "", kind, 1, Yaml.read(file).orElse(null));
    }

    /** A mapping's own keys win over those that {@code <<} merges in, and an earlier merge over a later one. */
    private void addEntries(Node node, Set<Node> visited) {
        if (!(node instanceof MappingNode mapping)) {
            throw mistake(node, "lines of the form key: value belong here");
        }
        if (!visited.add(node)) {
            return;
        }
        Set<String> own = new HashSet<>();
        List<Node> merged = new ArrayList<>();
        for (NodeTuple entry : mapping.getValue()) {
            String key = text(entry.getKeyNode());
            if (key.equals("<<")) {
                merged.addAll(items(entry.getValueNode()));
            } else if (own.add(key)) {
                entries.putIfAbsent(key, entry);
            } else {
                throw mistake(entry.getKeyNode(), "this key stands twice");
            }
        }
        merged.forEach(other -> addEntries(other, visited));
    }

    private static boolean isNull(Node node) {
        return node instanceof ScalarNode scalar
                && scalar.isPlain()
                && scalar.getValue().matches("|~|null|Null|NULL");
    }

    private static List<Node> items(Node node) {
        return node instanceof SequenceNode list ? list.getValue() : isNull(node) ? List.of() : List.of(node);
    }

    private static int lineOf(Node node) {
        return node.getStartMark().orElseThrow().getLine() + 1;
    }

    private UsageException mistake(Node at, String text) {
        return new UsageException(file + ", line " + lineOf(at) + ": " + text + ".");
    }

    UsageException mistake(String key, String text) {
        return new UsageException(file + ", line " + line(key) + ": " + pathOf(key) + " " + text + ".");
    }

    private String text(Node node) {
        if (!(node instanceof ScalarNode scalar)) {
            throw mistake(node, "a single value belongs here. Put quotes around one that starts with [ or {");
        }
        return isNull(node) ? "" : scalar.getValue();
    }

    private Optional<Node> take(String key) {
        read.add(key);
        return Optional.ofNullable(entries.get(key)).map(NodeTuple::getValueNode);
    }

    /** The value as it was written, and "" if there is none. */
    String text(String key) {
        return take(key).map(this::text).orElse("");
    }

    String required(String key) {
        String text = text(key);
        if (text.isBlank()) {
            throw mistake(key, "is missing");
        }
        return text;
    }

    /** DM reads YAML 1.1, which has more words for true and false than YAML 1.2. */
    boolean flag(String key) {
        String text = text(key).toLowerCase(Locale.ROOT);
        if (!text.matches("|true|yes|y|on|false|no|n|off")) {
            throw mistake(key, "is true or false");
        }
        return text.matches("true|yes|y|on");
    }

    long number(String key, long fallback) {
        String text = text(key).replace("_", "");
        if (!text.matches("\\d{0,12}")) {
            throw mistake(key, "is a whole number");
        }
        return text.isEmpty() ? fallback : Long.parseLong(text);
    }

    List<String> texts(String key) {
        return take(key).stream()
                .flatMap(node -> items(node).stream())
                .map(this::text)
                .toList();
    }

    /** An empty section if there is none. */
    Section section(String key) {
        return child(key, key);
    }

    /** The rule of this name, in a section such as routes. {@code user} refers to it in the key {@code reference}. */
    Section rule(String name, Section user, String reference) {
        if (!entries.containsKey(name)) {
            throw user.mistake(reference, "names a rule that is not under " + path);
        }
        return child(name, kind + "[]");
    }

    private Section child(String key, String childKind) {
        return children.computeIfAbsent(
                        key,
                        absent -> List.of(new Section(
                                file,
                                pathOf(key),
                                childKind,
                                line(key),
                                take(key).orElse(null))))
                .get(0);
    }

    List<Section> sections(String key) {
        return children.computeIfAbsent(
                key,
                absent -> take(key).stream()
                        .flatMap(node -> items(node).stream())
                        .map(item -> new Section(file, pathOf(key), key + "[]", lineOf(item), item))
                        .toList());
    }

    /** Whether the key has a value other than null, "", [] or {}. This does not count as reading the key. */
    boolean has(String key) {
        NodeTuple entry = entries.get(key);
        Node node = entry == null ? null : entry.getValueNode();
        return (node instanceof ScalarNode scalar
                        && !isNull(scalar)
                        && !scalar.getValue().isEmpty())
                || (node instanceof SequenceNode list && !list.getValue().isEmpty())
                || (node instanceof MappingNode mapping && !mapping.getValue().isEmpty());
    }

    /** Counts a key as read, for a caller that reports it, and returns its place. */
    String claim(String key) {
        read.add(key);
        return place(key);
    }

    /** Counts all keys as read, for a caller that reports the whole section, and returns its place. */
    String claimAll() {
        read.addAll(entries.keySet());
        return place();
    }

    /** The key that holds this section, with [] after it if this is one of several: "from", "routes[]". */
    String kind() {
        return kind;
    }

    String place() {
        return path + " (" + file.getFileName() + ":" + line + ")";
    }

    String place(String key) {
        return pathOf(key) + " (" + file.getFileName() + ":" + line(key) + ")";
    }

    /** For a key whose name may be part of a mistyped password. */
    String placeWithoutName(String key) {
        return "A key" + (path.isEmpty() ? "" : " of " + path) + " (" + file.getFileName() + ":" + line(key) + ")";
    }

    private String pathOf(String key) {
        return path.isEmpty() ? key : path + "." + key;
    }

    private int line(String key) {
        NodeTuple entry = entries.get(key);
        return entry == null ? line : lineOf(entry.getKeyNode());
    }

    /** Visits the keys that nothing has read, here and in the sections below, in the order of the file. */
    void forEachUnread(BiConsumer<Section, String> visitor) {
        for (String key : entries.keySet()) {
            if (read.contains(key)) {
                children.getOrDefault(key, List.of()).forEach(child -> child.forEachUnread(visitor));
            } else {
                visitor.accept(this, key);
            }
        }
    }
}
