package io.tidewire.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.cli.settings.Bindings;
import io.tidewire.cli.settings.LogFormat;
import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.UsageException;
import io.tidewire.cli.settings.Values;
import io.tidewire.proxy.settings.Limits;
import io.tidewire.proxy.settings.ProxySettings;
import io.tidewire.replicator.model.task.SpoolSettings;
import io.tidewire.replicator.model.task.TaskSpec;
import io.tidewire.replicator.model.task.Tls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Flags, variables and the file reach the fields of a task and of a proxy. Nothing here connects to a server. */
class BindingTest {
    private static final String REPLICATE = "replicate --source mysql://u@s --target mysql://u@t";

    @TempDir
    Path folder;

    private static Values values(String line, Map<String, String> environment) {
        List<Values> tasks =
                Invocation.parse(line.split(" +"), environment).orElseThrow().tasks();
        assertThat(tasks).hasSize(1);
        return tasks.get(0);
    }

    private String config(String text) throws IOException {
        return Files.writeString(folder.resolve("t.yaml"), text).toString();
    }

    @Test
    void theDefaultsOfATask() throws IOException {
        Values values = values(REPLICATE, Map.of("XDG_CACHE_HOME", folder.toString()));
        TaskSpec task = Bindings.task(values);
        assertThat(task.task()).isEqualTo("default");
        assertThat(List.of(task.source(), task.target())).allSatisfy(server -> {
            assertThat(server.address().port()).isEqualTo(3306);
            assertThat(server.password()).isEmpty();
            assertThat(server.tls()).isEqualTo(new Tls(Tls.Mode.PREFERRED, null));
        });
        assertThat(task.selection()).hasToString("--include '*.*'");
        assertThat(task.rules().routes().lines()).isEmpty();
        assertThat(task.rules().ignores()).isEmpty();
        assertThat(task.start()).isEmpty();
        assertThat(task.untilCaughtUp()).isFalse();
        assertThat(task.spool()).isEqualTo(new SpoolSettings(folder.resolve("tidewire/spool"), 10L << 30));
        assertThat(task.writers().count()).isEqualTo(4);
        assertThat(task.limits().bytesASecond()).isZero();
        assertThat(values.find(Settings.HTTP)).isEmpty();
        assertThat(values.get(Settings.LOG_FORMAT)).isEqualTo(LogFormat.TEXT);
        assertThat(values(REPLICATE.replace("replicate", "cutover"), Map.of()).get(Settings.TIMEOUT))
                .hasMinutes(10);
        assertThat(values("status --target mysql://u@t", Map.of()).find(Settings.STATUS_TASK))
                .isEmpty();
    }

    @Test
    void theDefaultsOfAProxy() throws IOException {
        assertThat(Bindings.proxy(values("proxy", Map.of("TIDEWIRE_BACKEND", "a; b;")))
                        .backends())
                .hasToString("[a:3306, b:3306]");
        ProxySettings proxy = Bindings.proxy(values("proxy --backend db", Map.of()));
        assertThat(proxy.listen()).hasToString("127.0.0.1:6000");
        assertThat(proxy.backends()).hasToString("[db:3306]");
        assertThat(proxy.limits())
                .isEqualTo(new Limits(10_000, Duration.ofSeconds(8), Duration.ZERO, Duration.ofSeconds(15)));
        assertThat(proxy)
                .isEqualTo(new ProxySettings(proxy.listen(), proxy.backends().get(0)));
    }

    @Test
    void eachLayerSetsEveryFieldOfATask() throws IOException {
        Path spool = folder.resolve("spool");
        Values flags = values(
                "replicate --source mysql://a:1@s:1 --target mysql://b:2@t:2 --source-tls required --target-tls disabled"
                        + " --task n --include x --include y --exclude x.e --rename x=z --ignore y.l:delete --start-at b.000001:4"
                        + " --until-caught-up --writers 7 --copy-rate 1KB --spool-limit 2MB --http 9 --spool-dir "
                        + spool,
                Map.of());
        Values variables = values(
                "replicate",
                Map.ofEntries(
                        Map.entry("TIDEWIRE_SOURCE", "mysql://a:1@s:1"),
                        Map.entry("TIDEWIRE_TARGET", "mysql://b@t:2"),
                        Map.entry("TIDEWIRE_TARGET_PASSWORD", "2"),
                        Map.entry("TIDEWIRE_SOURCE_TLS", "required"),
                        Map.entry("TIDEWIRE_TARGET_TLS", "disabled"),
                        Map.entry("TIDEWIRE_TASK", "n"),
                        Map.entry("TIDEWIRE_INCLUDE", "x; y"),
                        Map.entry("TIDEWIRE_EXCLUDE", "x.e"),
                        Map.entry("TIDEWIRE_RENAME", "x=z"),
                        Map.entry("TIDEWIRE_IGNORE", "y.l:delete"),
                        Map.entry("TIDEWIRE_START_AT", "b.000001:4"),
                        Map.entry("TIDEWIRE_UNTIL_CAUGHT_UP", "true"),
                        Map.entry("TIDEWIRE_WRITERS", "7"),
                        Map.entry("TIDEWIRE_COPY_RATE", "1KB"),
                        Map.entry("TIDEWIRE_SPOOL_LIMIT", "2MB"),
                        Map.entry("TIDEWIRE_HTTP", "9"),
                        Map.entry("TIDEWIRE_SPOOL_DIR", spool.toString())));
        Values file = values("replicate", Map.of("TIDEWIRE_CONFIG", config("""
                {source: "mysql://a:1@s:1", target: "mysql://b:2@t:2", source-tls: required, target-tls: disabled,
                 task: n, include: [x, y], exclude: x.e, rename: x=z, ignore: "y.l:delete", start-at: "b.000001:4",
                 until-caught-up: on, writers: 7, copy-rate: 1KB, spool-limit: 2MB, http: 9, spool-dir: spool}
                """)));
        for (Values values : List.of(flags, variables, file)) {
            TaskSpec task = Bindings.task(values);
            assertThat(task.source()).hasToString("mysql://a@s:1");
            assertThat(task.target()).hasToString("mysql://b@t:2");
            assertThat(task.source().password() + task.target().password()).isEqualTo("12");
            assertThat(task.source().tls().mode()).isEqualTo(Tls.Mode.REQUIRED);
            assertThat(task.target().tls().mode()).isEqualTo(Tls.Mode.DISABLED);
            assertThat(task.task()).isEqualTo("n");
            assertThat(task.selection()).hasToString("--include 'x.*' --include 'y.*' --exclude 'x.e'");
            assertThat(task.rules().routes().lines()).isEqualTo("x=z");
            assertThat(task.rules().ignoreLines()).isEqualTo("y.l:delete");
            assertThat(task.start()).isPresent();
            assertThat(task.untilCaughtUp()).isTrue();
            assertThat(task.writers().count()).isEqualTo(7);
            assertThat(task.limits().bytesASecond()).isEqualTo(1024);
            assertThat(task.spool()).isEqualTo(new SpoolSettings(spool, 2 << 20));
            assertThat(values.get(Settings.HTTP)).hasToString("127.0.0.1:9");
        }
    }

    @Test
    void theProxysSectionWinsOverTheTopAndLosesToVariablesAndFlags() throws IOException {
        String file = config("""
                http: 1
                listen: top:1
                proxy:
                  http: 2
                  backend: db:4000
                  keep-alive-user: [a, b]
                  max-connections: 5
                  login-timeout: 1s
                  statement-timeout: 2m
                  drain-timeout: 3h
                  proxy-protocol: true
                  expose-loopback-backend: true
                  allow-plaintext: true
                """);
        Values values = values(
                "proxy --keep-alive-user c --proxy-protocol=false --config " + file,
                Map.of(
                        "TIDEWIRE_MAX_CONNECTIONS",
                        "6",
                        "TIDEWIRE_LISTEN",
                        " ",
                        "TIDEWIRE_PROXY_PROTOCOL",
                        "overridden",
                        "TIDEWIRE_WRITERS",
                        "not for the proxy"));
        ProxySettings proxy = Bindings.proxy(values);
        assertThat(values.get(Settings.HTTP).port()).isEqualTo(2);
        assertThat(proxy.listen()).hasToString("top:1");
        assertThat(proxy.keepAliveUsers()).containsExactly("c");
        assertThat(proxy.limits())
                .isEqualTo(new Limits(6, Duration.ofSeconds(1), Duration.ofMinutes(2), Duration.ofHours(3)));
        assertThat(proxy.proxyProtocol()).isFalse();
        assertThat(proxy.exposeLoopbackBackend()).isTrue();
        assertThat(proxy.deadlockValues()).isFalse();
        assertThat(proxy.tls().allowPlaintext()).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            target: mysql://u:url@t                            |                              |     | url
            target: mysql://u:url@t, target-password-file: pw  |                              |     | filed
            target: mysql://u:url@t, target-password-file: pw  |                              | var | var
            target-password-file: pw                           | --target mysql://u:flag@t    | var | flag
            target-password-file: pw                           | --target mysql://u:flag@t    |     | flag
            target-password-file: pw                           | --target mysql://u:@t        |     | ''
            target-password-file: pw                           | --target mysql://u@t:4000    |     | filed
            target: mysql://u:url@t                            | --target-password-file PW    | var | filed
            target-password-file: pw, tasks: {a: {target: mysql://u:own@t}}                 | | | own
            tasks: {a: {target: mysql://u:own@t, target-password-file: pw}}                 | | | filed
            """)
    void whichPasswordWins(String file, String flags, String variable, String expected) throws IOException {
        Path passwordFile = Files.writeString(folder.resolve("pw"), "filed\n");
        String line = "status --config " + config("{" + file + "}") + " "
                + (flags == null ? "" : flags.replace("PW", passwordFile.toString()));
        Values values = values(line, variable == null ? Map.of() : Map.of("TIDEWIRE_TARGET_PASSWORD", variable));
        assertThat(Settings.TARGET.bind(values).password()).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            replicate                         | ""                        | Missing required options: '--source=URL', '--target=URL'.
            recopy --target mysql://u@t       | table: []                 | line 1: table needs a value.
            recopy --target mysql://u@t       | table: t                  | line 1: table: it takes database.table.
            status                            | json: true                | The settings lack target.
            status --target http://u:s3cret@t | json: true                | Invalid value for option '--target': it does not start
            status --target mysql://u@t       | json: maybe               | line 1: json: it is true or false.
            status --target mysql://u@t       | config: other.yaml        | line 1: unknown key config
            status --task b                   | tasks: {a: {writers: 1}}  | The settings file has no task b. It has a.
            """)
    void aMistakeIsAUsageException(String line, String file, String message) {
        assertThatThrownBy(() -> values(line + " --config " + config(file), Map.of()))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("s3cret");
    }
}
