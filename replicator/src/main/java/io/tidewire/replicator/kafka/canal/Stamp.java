package io.tidewire.replicator.kafka.canal;

import static java.util.Objects.requireNonNullElse;

import io.tidewire.replicator.model.change.Position;

/** Where in the binlog a message comes from. {@code gtids} is the executed set with its transaction, and empty without GTIDs. */
public record Stamp(long epochMillis, String gtids) {
    public static Stamp of(long epochSeconds, Position position) {
        return new Stamp(1000 * epochSeconds, requireNonNullElse(position.gtids(), ""));
    }
}
