package io.tidewire.replicator.model.rules;

import io.tidewire.replicator.model.schema.Collations;
import java.util.stream.Stream;

/** An operator's choice of the collation that the target gives to the columns with one of the source's. */
public record CollationRule(String from, String to) {
    /** Reads OLD=NEW. */
    public static CollationRule parse(String text) {
        String[] sides = text.split("=", -1);
        if (sides.length != 2 || !Stream.of(sides).allMatch(side -> side.strip().matches("[A-Za-z0-9]+_\\w+"))) {
            throw new IllegalArgumentException("it takes two collations, such as latin1_swedish_ci=utf8mb4_unicode_ci");
        }
        return new CollationRule(Collations.canonical(sides[0].strip()), Collations.canonical(sides[1].strip()));
    }

    @Override
    public String toString() {
        return from + "=" + to;
    }
}
