package io.tidewire.replicator.schema;

/** A foreign key, as far as a server lists it without the definition of its table. */
public record Link(TableName child, String name, TableName parent, boolean cascades) {}
