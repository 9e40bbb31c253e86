package io.tidewire.cli.dm;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/** The import of a task named t, whose sources are named a, b and so on. */
record Imported(DmImport result) {
    static final String HEAD = """
            name: t
            task-mode: all
            target-database: {host: tidb, port: 4000, user: root, password: s3cret}
            """;

    static String source(String id) {
        return "source-id: " + id + "\nfrom: {host: db-" + id + ", user: dm, password: s3cret}\n";
    }

    static Imported of(Path folder, Map<String, Checkpoint> checkpoints, String task, String... sources)
            throws IOException {
        List<Path> files = new ArrayList<>();
        for (String source : sources) {
            files.add(Files.writeString(folder.resolve("source" + files.size() + ".yaml"), source));
        }
        Remarks remarks = new Remarks();
        DmImport result = DmImport.of(
                DmTask.read(Files.writeString(folder.resolve("task.yaml"), task), files, remarks),
                checkpoints,
                remarks);
        assertThat(result.toString()).doesNotContain("s3cret");
        return new Imported(result);
    }

    Map<?, ?> top() {
        return (Map<?, ?>) new Load(LoadSettings.builder().build()).loadFromString(result.settings());
    }

    /** The values of a task's key, joined by blanks. */
    String get(String task, String key) {
        Object value =
                ((Map<?, ?>) requireNonNull(((Map<?, ?>) requireNonNull(top().get("tasks"))).get(task))).get(key);
        return value instanceof List<?> list
                ? list.stream().map(String.class::cast).collect(joining(" "))
                : value == null ? "" : (String) value;
    }

    /** With "", that there is nothing to decide. */
    void assertDecision(String words) {
        assertThat(top().containsKey(SettingsText.DECISIONS_KEY))
                .as(result.settings())
                .isEqualTo(!words.isEmpty());
        assertThat(String.join("\n", result.decisions())).contains(words);
    }
}
