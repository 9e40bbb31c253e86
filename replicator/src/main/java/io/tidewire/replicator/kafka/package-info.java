/** The second sink: rows and DDL as messages in Kafka, exactly once. */
package io.tidewire.replicator.kafka;
