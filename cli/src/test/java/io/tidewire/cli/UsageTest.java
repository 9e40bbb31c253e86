package io.tidewire.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.testkit.JavaProcess;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A mistake on the command line gives one clear line and exit code 2, with no stack trace and no password. */
class UsageTest {
    record Result(int exitCode, String out, String err) {}

    /** Runs the command as a process, with a locale and a charset that show any reliance on defaults. */
    static Result run(List<String> arguments) throws InterruptedException {
        List<String> jvm = new ArrayList<>(JavaProcess.QUICK_START);
        jvm.addAll(List.of("-Duser.language=tr", "-Dfile.encoding=US-ASCII"));
        try (JavaProcess process = new JavaProcess(jvm, Map.of(), Main.class, arguments)) {
            return new Result(process.waitFor(), process.out(), process.err());
        }
    }

    private static void assertRefused(List<String> arguments, String... words) throws InterruptedException {
        Result result = run(arguments);
        assertThat(result.err().lines().filter(line -> !line.contains(" INFO ")))
                .singleElement()
                .asString()
                .startsWith("tidewire: ")
                .contains(words);
        assertThat(result.err()).doesNotContain("s3cr", "Exception");
        assertThat(result.out()).isEmpty();
        assertThat(result.exitCode()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            replicate --source postgres://u:s3cret@h --target mysql://u@h | does not start with mysql://
            replicate --source mysql://u:s3cret --target mysql://u@h      | names no user
            replicate --source mysql://u:s3cret%@h --target mysql://u@h   | %25
            verify --source mysql://u@h --target mysql://u:s3cret@h:port  | host:port
            replicate --source --target=mysql://u:s3cret@h                | --source
            replicate --source mysql://u:s3cret@h                         | --target
            replicate --source mysql://u@h --target mysql://u@h -ps3cret  | Unknown option -p
            replicate --source mysql://u@h --target mysql://u@h s3cret    | where an option should
            replicat --source mysql://u:s3cret@h                          | Unknown command replicat
            verify --source mysql://u@h --target mysql://u@a;b            | commas between several hosts
            verify --source mysql://u@h --target mysql://u:s3cret@a,mysql://u:s3cret@b | more than one URL
            proxy --backend a:4000,b:4000                                 | repeat the flag
            proxy --backend 127.0.0.1:99999                               | 65535
            proxy --backend 127.0.0.1:1 --statement-timeout 30            | such as 500ms
            proxy --backend 127.0.0.1:1 --tls-cert pom.xml                | together
            proxy --backend 127.0.0.1:1 --tls-cert pom.xml --tls-key none | PEM certificate
            proxy --backend 127.0.0.1:1 --backend-ca pom.xml              | authority in PEM
            """)
    void aWrongCommandLine(String line, String message) throws Exception {
        assertRefused(List.of(line.split(" ")), message);
    }
}
