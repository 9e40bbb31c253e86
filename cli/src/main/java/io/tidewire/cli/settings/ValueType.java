package io.tidewire.cli.settings;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/** How a setting's value is parsed. Mistakes are reported and not thrown, so that the user sees all of them at once. */
interface ValueType<T> {
    /** What the reference shows in place of the value, such as FILE. */
    String label();

    /** Parses the node under a key of the settings file, and reports its mistakes to that file. */
    Optional<T> fromYaml(String key, Node node, SettingsFile file);

    /** A type that can also be written as a flag or a variable. Any other type can only be set in the file. */
    interface Flat<T> extends ValueType<T> {
        /** The type of the text after one flag. */
        Scalar<?> item();

        Optional<T> fromText(String text, Consumer<String> mistakes);
    }

    /**
     * A single value.
     *
     * @param parser throws IllegalArgumentException, whose message must not repeat the text: it may be a password
     */
    record Scalar<T>(String label, Class<T> javaType, Function<String, T> parser) implements Flat<T> {
        @Override
        public Scalar<T> item() {
            return this;
        }

        @Override
        public Optional<T> fromText(String text, Consumer<String> mistakes) {
            try {
                return Optional.of(parser.apply(text));
            } catch (IllegalArgumentException e) {
                mistakes.accept(String.valueOf(e.getMessage()));
                return Optional.empty();
            }
        }

        @Override
        public Optional<T> fromYaml(String key, Node node, SettingsFile file) {
            return fromYaml(key, node, file, "one value");
        }

        private Optional<T> fromYaml(String key, Node node, SettingsFile file, String expected) {
            if (!(node instanceof ScalarNode scalar) || scalar.getValue().isBlank()) {
                file.mistake(node, key + " takes " + expected);
                return Optional.empty();
            }
            return fromText(scalar.getValue().strip(), mistake -> file.mistake(node, key + ": " + mistake))
                    .map(value -> value instanceof Path path ? javaType.cast(file.resolve(path)) : value);
        }
    }

    /** Several values: a repeated flag, a variable with semicolons, or a list in the file. */
    record ListOf<T>(Scalar<T> item) implements Flat<List<T>> {
        @Override
        public String label() {
            return item.label() + ", several";
        }

        @Override
        public Optional<List<T>> fromText(String text, Consumer<String> mistakes) {
            return Optional.of(Stream.of(text.replaceFirst(";\\s*$", "").split(";", -1))
                    .flatMap(part -> item.fromText(part.strip(), mistakes).stream())
                    .toList());
        }

        @Override
        public Optional<List<T>> fromYaml(String key, Node node, SettingsFile file) {
            List<Node> nodes = node instanceof SequenceNode list ? list.getValue() : List.of(node);
            return Optional.of(nodes.stream()
                    .flatMap(one -> item.fromYaml(key, one, file, "a value or a list of values").stream())
                    .toList());
        }
    }

    /** A mapping in the file, such as one from tables to their rules. Its values may be lists or further mappings. */
    record MapOf<K, V>(Scalar<K> keys, ValueType<V> values) implements ValueType<Map<K, V>> {
        @Override
        public String label() {
            return keys.label() + ": " + values.label();
        }

        @Override
        public Optional<Map<K, V>> fromYaml(String key, Node node, SettingsFile file) {
            if (!(node instanceof MappingNode mapping)) {
                file.mistake(node, key + " takes lines of the form " + label());
                return Optional.empty();
            }
            Map<K, V> entries = new LinkedHashMap<>();
            for (NodeTuple entry : mapping.getValue()) {
                Optional<K> name = keys.fromYaml(key, entry.getKeyNode(), file);
                Optional<V> value = values.fromYaml(key, entry.getValueNode(), file);
                if (name.isPresent() && value.isPresent() && entries.put(name.get(), value.get()) != null) {
                    file.mistake(entry.getKeyNode(), key + ": this entry stands twice");
                }
            }
            return Optional.of(entries);
        }
    }
}
