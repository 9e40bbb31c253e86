package io.tidewire.cli.dm;

import static io.tidewire.cli.dm.Imported.HEAD;
import static io.tidewire.cli.dm.Imported.source;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.replicator.model.schema.TableName;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TakeoverTest {
    private static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
    private static final String TASK =
            HEAD + "mysql-instances: [{source-id: a, meta: {binlog-name: b.000001, binlog-pos: 9}}]\n";

    @TempDir
    Path folder;

    private static Optional<DmPosition> position(String text) {
        return Optional.of(text.split(":", 3))
                .filter(parts -> parts.length > 1)
                .map(parts -> DmPosition.of(
                        parts[0], Long.parseLong(parts[1]), parts.length > 2 ? UUID + ":" + parts[2] : ""));
    }

    private static Checkpoint checkpoint(String global, String exitSafe, String table) {
        return new Checkpoint(
                position(global),
                position(exitSafe),
                position(table)
                        .map(position -> Map.of(new TableName("a", "t"), position))
                        .orElse(Map.of()),
                false,
                List.of(),
                List.of());
    }

    private Imported run(Checkpoint checkpoint, String task, boolean gtid) throws IOException {
        return Imported.of(folder, Map.of("a", checkpoint), task, source("a") + "enable-gtid: " + gtid);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            b.000002:50:1-5 ; b.000002:50:1-5 ; b.000001:70 ; false ; b.000002:50 ; b.000002:50 ; ""
            b.000002:50 ; b.000003:20 ; b.000002:90 ; false ; b.000002:50 ; b.000003:20 ; ""
            b.999999:50 ; b.1000000:20 ; "" ; false ; b.999999:50 ; b.1000000:20 ; ""
            b.000002:50 ; b.000002:60 ; b.000002:90 ; false ; b.000002:50 ; now ; ""
            b.000002:50 ; b.000002:40 ; "" ; false ; b.000002:50 ; now ; ""
            b.000002:50 ; "" ; "" ; false ; b.000002:50 ; now ; still runs
            b|000001.000002:50 ; b|000001.000002:60 ; "" ; false ; b.000002:50 ; b.000002:60 ; ""
            b|000002.000002:50 ; b|000003.000002:60 ; "" ; false ; b.000002:50 ; now ; changed servers
            b|000002.000002:50:1-5 ; b|000002.000002:50:1-5 ; "" ; true ; @:1-5 ; @:1-5 ; ""
            b.000002:50:1-5 ; b.000002:90:1-5 ; "" ; true ; @:1-5 ; now ; ""
            b.000002:50 ; b.000002:50 ; "" ; true ; b.000002:50 ; b.000002:50 ; ""
            "" ; "" ; "" ; false ; "" ; "" ; still dumping or loading
            """)
    void positions(
            String global,
            String exitSafe,
            String table,
            boolean gtid,
            String startAt,
            String replayUntil,
            String decision)
            throws IOException {
        Imported imported = run(checkpoint(global, exitSafe, table), TASK, gtid);
        assertThat(imported.get("t", "start-at")).isEqualTo(startAt.replace("@", UUID));
        assertThat(imported.get("t", "replay-until")).isEqualTo(replayUntil.replace("@", UUID));
        imported.assertDecision(decision);
    }

    @Test
    void theTasksMetaCountsOnlyWithoutACheckpoint() throws IOException {
        String incremental = TASK.replace("task-mode: all", "task-mode: incremental");
        Imported fresh = run(Checkpoint.NONE, incremental, false);
        assertThat(fresh.get("t", "start-at")).isEqualTo("b.000001:9");
        fresh.assertDecision("never run");
        assertThat(run(checkpoint("b.000002:50", "b.000002:50", ""), incremental, false)
                        .get("t", "start-at"))
                .isEqualTo("b.000002:50");
    }

    @Test
    void workThatDmHasNotFinishedNeedsADecision() throws IOException {
        Optional<DmPosition> at = position("b.000002:50");
        Imported loading = run(new Checkpoint(at, at, Map.of(), true, List.of(), List.of()), TASK, false);
        loading.assertDecision("not finished its first copy");
        assertThat(loading.get("t", "start-at")).isEmpty();
        run(new Checkpoint(at, at, Map.of(), false, List.of("`s`.`o`"), List.of()), TASK, false)
                .assertDecision("some shards of `s`.`o`");
        run(new Checkpoint(at, at, Map.of(), false, List.of(), List.of("_t_gho")), TASK, false)
                .assertDecision("_t_gho");
        run(checkpoint("b.000002:50", "b.000002:90", ""), TASK + "shard-mode: optimistic", false)
                .assertDecision("shard-ddl-lock");
        run(Checkpoint.NONE, TASK.replace("task-mode: all", "task-mode: full"), false)
                .assertDecision("no binlog position");
    }
}
