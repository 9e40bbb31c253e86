package io.tidewire.replicator.kafka.target;

import io.tidewire.replicator.model.task.ServerUrl;
import java.time.ZoneId;
import java.util.Optional;

/**
 * What a task writes to Kafka.
 *
 * @param schemaServer a server of the source's kind on which to try each DDL, if the binlog does not describe its columns
 */
public record KafkaTarget(
        Cluster cluster,
        Placement placement,
        ZoneId timestampZone,
        boolean sendsDdl,
        Optional<ServerUrl> schemaServer) {}
