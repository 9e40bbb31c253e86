package io.tidewire.replicator.schema;

/** A foreign key and the table that declares it. */
public record Link(TableName child, ForeignKey key) {}
