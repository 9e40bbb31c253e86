package io.tidewire.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.cli.UsageTest.Result;
import io.tidewire.cli.settings.Bindings;
import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.Values;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImportDmCommandTest {
    private static final String TASK = """
            name: t
            task-mode: all
            target-database: {host: 127.0.0.1, port: %d, user: root, password: "%s"}
            mysql-instances: [{source-id: a, block-allow-list: l, route-rules: [r]}]
            block-allow-list: {l: {do-dbs: [商店, "%s"]}}
            routes: {r: {schema-pattern: 商店, target-schema: shop}}
            """;

    @TempDir
    Path folder;

    private Result run(String password, String database, String... options) throws Exception {
        Path task =
                Files.writeString(folder.resolve("task.yaml"), TASK.formatted(Servers.freePort(), password, database));
        Path source = Files.writeString(folder.resolve("a.yaml"), "source-id: a\nfrom: {host: 127.0.0.1, user: dm}");
        Result result = UsageTest.run(
                Stream.concat(Stream.of("import-dm", task.toString(), source.toString()), Stream.of(options))
                        .toList());
        assertThat(result.out() + result.err()).doesNotContain(password);
        return result;
    }

    private List<Values> load(String settings) throws IOException {
        Path file = Files.writeString(folder.resolve("tidewire.yaml"), settings);
        return Invocation.parse(new String[] {"replicate", "--config", file.toString()}, Map.of())
                .orElseThrow()
                .tasks();
    }

    @Test
    void thePrintedFileLoads() throws Exception {
        Result result = run("s3cret", "crm", "--new-copy");
        assertThat(result.exitCode()).as(result.err()).isZero();
        Values task = load(result.out()).get(0);
        assertThat(Bindings.selection(task).includeLines()).isEqualTo("商店.*\ncrm.*");
        assertThat(Bindings.rules(task).routes().lines()).isEqualTo("商店=shop");
        assertThat(task.find(Settings.START_AT)).isEmpty();
    }

    @Test
    void aFileWithAnOpenDecisionDoesNotLoad() throws Exception {
        Result result = run("s3cret", "~^(a|b)$", "--new-copy");
        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.err()).contains("NOT READY", "~^(a|b)$");
        assertThatThrownBy(() -> load(result.out()))
                .hasMessageContaining("left decisions to you under decide-these-then-delete-this-key");
    }

    @Test
    void nothingIsPrintedIfTheTargetCannotBeReached() throws Exception {
        Result result = run("s3cret", "crm");
        assertThat(result.exitCode()).isEqualTo(2);
        assertThat(result.out()).isEmpty();
        assertThat(result.err()).contains("Cannot read DM's checkpoint", "127.0.0.1");
    }

    @Test
    void anEncryptedPasswordHasToBeGivenInPlain() throws Exception {
        Result result = run(Base64.getEncoder().encodeToString("0123456789abcdef@cipher".getBytes(UTF_8)), "crm");
        assertThat(result.exitCode()).isEqualTo(2);
        assertThat(result.err()).contains("encrypted", "--target-password-file");
    }
}
