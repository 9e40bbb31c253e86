package io.tidewire.replicator.mysql.sink.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.ddl.DdlJobs;
import io.tidewire.replicator.mysql.sink.ddl.DdlRunner;
import io.tidewire.replicator.mysql.sink.ddl.Step;
import java.util.Collection;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Runs the DDL of a copy. It needs no journal: after a crash, the copy waits for it to end, and looks at the tables again. */
public record CopyDdl(Session session, String task, DdlRunner runner, Consumer<Collection<TableName>> awaitIndexes) {
    /** Waits for the statements that an earlier attempt has left running for {@code tables}, and for index builds on {@code altered}. */
    void awaitEarlier(Collection<TableName> tables, Collection<TableName> altered) {
        session.doing("looking at its tables");
        awaitIndexes.accept(altered);
        new DdlJobs(session)
                .await(
                        markerPrefix(),
                        Stream.concat(tables.stream(), altered.stream()).toList());
    }

    void run(String sql) {
        run(Step.of(sql));
    }

    void run(Step step) {
        runner.run(step, marker());
    }

    /** A proxy treats a repeated statement as a retry, so each statement gets a unique marker. */
    String marker() {
        return markerPrefix() + " "
                + Long.toHexString(ThreadLocalRandom.current().nextLong());
    }

    private String markerPrefix() {
        return "tidewire copy " + UUID.nameUUIDFromBytes(task.getBytes(UTF_8));
    }
}
