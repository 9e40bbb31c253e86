/** Kafka's clients, its transactions and its errors. */
package io.tidewire.replicator.kafka.client;
