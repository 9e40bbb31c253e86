package io.tidewire.cli.dm;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.tidewire.cli.settings.UsageException;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads DM's tables in the target. It writes nothing. */
final class CheckpointReader {
    private static final Logger LOG = LoggerFactory.getLogger(CheckpointReader.class);
    private static final int READ_TIMEOUT_MILLIS = 60_000;
    private static final Duration FLUSH_MARGIN = Duration.ofSeconds(5);

    private final Session target;
    private final DmTask task;

    private CheckpointReader(Session target, DmTask task) {
        this.target = target;
        this.task = task;
    }

    /**
     * Returns the checkpoints by source id.
     *
     * @throws UsageException if they are seen to move
     */
    static Map<String, Checkpoint> read(DmTask task, ServerUrl url) throws InterruptedException {
        Map<String, Checkpoint> first = readOnce(task, url);
        Optional<Duration> wait = task.instances().stream()
                .filter(instance -> requireNonNull(first.get(instance.id())).mayBeCatchingUp())
                .map(instance -> instance.flushInterval().plus(FLUSH_MARGIN))
                .max(Comparator.naturalOrder());
        if (wait.isPresent()) {
            LOG.info(
                    "DM stopped past its checkpoint. Watching for {} s to see that it has not gone on",
                    wait.get().toSeconds());
            Thread.sleep(wait.get().toMillis());
            if (!readOnce(task, url).equals(first)) {
                throw new UsageException("DM's checkpoint still moves. Run dmctl stop-task, and import again.");
            }
        }
        return first;
    }

    private static Map<String, Checkpoint> readOnce(DmTask task, ServerUrl url) {
        try (Session target = new Session("target", url)) {
            target.setReadTimeout(READ_TIMEOUT_MILLIS);
            target.doing("reading DM's checkpoint");
            CheckpointReader reader = new CheckpointReader(target, task);
            return task.instances().stream().collect(toMap(Instance::id, instance -> reader.checkpoint(instance.id())));
        }
    }

    private Checkpoint checkpoint(String source) {
        Optional<DmPosition> global = Optional.empty();
        Optional<DmPosition> exitSafe = Optional.empty();
        Map<TableName, DmPosition> tables = new TreeMap<>();
        for (Map<String, String> row : rows("_syncer_checkpoint", "id", source)) {
            if (cell(row, "is_global").equals("1")) {
                global = position(row, "");
                exitSafe = position(row, "exit_safe_");
            } else if (!cell(row, "cp_table").isEmpty()) {
                tables.put(
                        new TableName(cell(row, "cp_schema"), cell(row, "cp_table")),
                        position(row, "").orElse(DmPosition.of("", 0, "")));
            }
        }
        return new Checkpoint(
                global,
                exitSafe,
                tables,
                rows("_lightning_checkpoint_list", "source_name", source).stream()
                        .anyMatch(row -> !cell(row, "status").equals("finished")),
                names(rows("_syncer_sharding_meta", "source_id", source), "target_table_id"),
                names(rows("_onlineddl", "id", source), "ghost_table"));
    }

    /** The columns differ between DM's releases, and a missing one reads as "". */
    private static String cell(Map<String, String> row, String column) {
        return row.getOrDefault(column, "");
    }

    private static List<String> names(List<Map<String, String>> rows, String column) {
        return rows.stream().map(row -> cell(row, column)).distinct().sorted().toList();
    }

    private static Optional<DmPosition> position(Map<String, String> row, String prefix) {
        return Optional.of(DmPosition.of(
                        cell(row, prefix + "binlog_name"),
                        Long.parseLong("0" + cell(row, prefix + "binlog_pos")),
                        cell(row, prefix + "binlog_gtid")))
                .filter(position -> !position.isEmpty());
    }

    /** Asks for the table itself, since information_schema would hide one that the account may not read. */
    private List<Map<String, String>> rows(String suffix, String column, String source) {
        if ((task.name() + suffix).length() > 64) {
            return List.of(); // DM cannot have created it
        }
        try {
            return target.queryByName("SELECT * FROM " + new TableName(task.metaSchema(), task.name() + suffix).quoted()
                    + " WHERE " + column + " = " + Sql.text(source));
        } catch (ServerError e) {
            if (e.lacksTable()) {
                return List.of();
            }
            throw e;
        }
    }
}
