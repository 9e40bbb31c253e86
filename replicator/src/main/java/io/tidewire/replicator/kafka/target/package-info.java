/** What a user says about a Kafka target. It loads none of Kafka's classes. */
package io.tidewire.replicator.kafka.target;
