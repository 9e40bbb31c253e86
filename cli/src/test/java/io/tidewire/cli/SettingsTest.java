package io.tidewire.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.tidewire.cli.settings.Bindings;
import io.tidewire.cli.settings.Reference;
import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.Values;
import io.tidewire.replicator.model.task.TaskSpec;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SettingsTest {
    @TempDir
    Path folder;

    private List<Values> resolve(String text, Map<String, String> environment, String line) throws IOException {
        Path file = Files.writeString(folder.resolve("t.yaml"), text);
        return Invocation.parse((line + " --config " + file).split(" "), environment)
                .orElseThrow()
                .tasks();
    }

    @Test
    void aFlagWinsOverAVariableWhichWinsOverATaskWhichWinsOverTheTop() throws IOException {
        String text = """
                target: mysql://u@t
                source: mysql://u:old@top
                writers: 2
                copy-rate: 1MB
                tasks:
                  a:
                    include: [x, "y.*"]
                    writers: 3
                    source-password-file: pw
                  b:
                    until-caught-up: yes
                proxy:
                  backend: t:4000
                """;
        Files.writeString(folder.resolve("pw"), "filed");
        List<Values> tasks = resolve(
                text,
                Map.of("TIDEWIRE_COPY_RATE", "2MB", "TIDEWIRE_SPOOL_LIMIT", "3MB"),
                "replicate --spool-limit=4MB");
        assertThat(tasks).hasSize(2);
        TaskSpec a = Bindings.task(tasks.get(0));
        TaskSpec b = Bindings.task(tasks.get(1));
        assertThat(List.of(a, b)).allSatisfy(task -> {
            assertThat(task.limits().bytesASecond()).isEqualTo(2 << 20);
            assertThat(task.spool().limit()).isEqualTo(4 << 20);
            assertThat(task.source()).hasToString("mysql://u@top:3306");
            assertThat(task.target()).hasToString("mysql://u@t:3306");
            assertThat(task.target().password()).isEmpty();
        });
        assertThat(List.of(a, b))
                .extracting(
                        TaskSpec::task,
                        task -> task.source().password(),
                        task -> task.selection().includeLines(),
                        task -> task.writers().count(),
                        TaskSpec::untilCaughtUp)
                .containsExactly(tuple("a", "filed", "x.*\ny.*", 3, false), tuple("b", "old", "*.*", 2, true));
        assertThat(resolve(text, Map.of("TIDEWIRE_SOURCE_PASSWORD", "new"), "cutover --task=a"))
                .singleElement()
                .satisfies(values -> {
                    assertThat(values.get(Settings.TASK)).isEqualTo("a");
                    assertThat(Settings.SOURCE.bind(values)).hasToString("mysql://u@top:3306");
                    assertThat(Settings.SOURCE.bind(values).password()).isEqualTo("new");
                    assertThat(Settings.TARGET.bind(values)).hasToString("mysql://u@t:3306");
                });
        assertThat(resolve(text, Map.of(), "proxy"))
                .singleElement()
                .satisfies(
                        values -> assertThat(Bindings.proxy(values).backends()).hasToString("[t:4000]"));
        assertThatThrownBy(() -> resolve(text, Map.of(), "skip-ddl")).hasMessageContaining("Name one task");
    }

    @Test
    void anEmptyListOfBackendsIsNamedByItsLine() {
        assertThatThrownBy(() -> resolve("proxy:\n  backend: []\n", Map.of(), "proxy"))
                .hasMessageEndingWith("line 2: backend needs a value.");
    }

    @Test
    void allMistakesComeTogetherWithTheirLinesAndNoPassword() {
        assertThatThrownBy(() -> resolve("""
                        source: postgres://u:s3cret@h
                        traget: mysql://u:s3cret@h
                        spool-limit: 10
                        tasks:
                          a:
                            writers: 99
                            writers: 1
                            http: 80
                        proxy:
                          drain-timeout: 30
                          max-connections: many
                        mysql://u:s3cret@h: 1
                        """, Map.of("TIDEWIRE_RENAME", "a"), "replicate"))
                .hasMessageContainingAll(
                        "line 1: source: it does not start with mysql://",
                        "line 2: unknown key traget; the nearest is target",
                        "line 3: spool-limit: a size is",
                        "line 6: writers: it is 1 to 64",
                        "line 7: writers stands twice",
                        "line 8: http cannot stand in this section",
                        "line 10: drain-timeout: a time is",
                        "line 11: max-connections: it is a whole number",
                        "line 12: this is no key",
                        "TIDEWIRE_RENAME: a rename is",
                        "Task a lacks target")
                .hasMessageNotContaining("s3cret");
    }

    @Test
    void aFileAsPeopleSaveItWorksOrIsRefusedWithTheCause() throws IOException {
        assertThat(resolve(
                        "\uFEFF# größe\r\n\r\nSource: mysql://u@s \r\nTARGET: 'mysql://u@t'\r\nSpool_Limit: 2 GiB\r\ninclude:\r\n  - 商店\r\n",
                        Map.of(),
                        "replicate"))
                .singleElement()
                .satisfies(values -> {
                    TaskSpec task = Bindings.task(values);
                    assertThat(task.selection().includeLines()).isEqualTo("商店.*");
                    assertThat(task.source()).hasToString("mysql://u@s:3306");
                    assertThat(task.target()).hasToString("mysql://u@t:3306");
                    assertThat(task.spool().limit()).isEqualTo(2L << 30);
                });
        Map.of(
                        "include: *.orders\n",
                        "line 1: this is not YAML. Put quotes",
                        "tasks:\n\ta:\n",
                        "not tabs",
                        "My settings\nsource: mysql://u:s3cret@h\n",
                        "starts with #",
                        "source:mysql://u:s3cret@h\n",
                        "a blank after the colon",
                        "a: " + "[".repeat(100_000),
                        "nested more than",
                        "#".repeat(2 << 20),
                        "larger than 1 MB")
                .forEach((text, cause) -> assertThatThrownBy(() -> resolve(text, Map.of(), "replicate"))
                        .hasMessageContaining(cause)
                        .hasMessageNotContaining("s3cret"));
        Path wide = Files.writeString(folder.resolve("wide.yaml"), "task: a\n", StandardCharsets.UTF_16);
        assertThatThrownBy(() -> Invocation.parse(new String[] {"status", "--config=" + wide}, Map.of()))
                .hasMessageContaining("not in UTF-8");
    }

    @Test
    void theSampleIsValid() throws IOException {
        assertThat(resolve(Files.readString(Path.of("../examples/deploy/tidewire.yaml")), Map.of(), "replicate"))
                .hasSize(2);
    }

    @Test
    void theReferenceAndTheCompletionComeFromTheDeclarations() throws Exception {
        Path page = Path.of("../docs/settings.md");
        String text = Files.readString(page);
        String expected = text.substring(0, text.indexOf("### ")) + Reference.of(Main.commandLine());
        if (Boolean.getBoolean("reference")) {
            Files.writeString(page, expected);
        }
        assertThat(Files.readString(page))
                .as("run this test with -Dreference to bring it up to date")
                .isEqualTo(expected);
        assertThat(UsageTest.run(List.of("completion")).out()).contains("--copy-rate", "cutover");
    }
}
